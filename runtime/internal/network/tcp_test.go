package network

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
	"github.com/hatchery/hatchery/runtime/internal/network/relay"
)

const server = "203.0.113.1:7"

func TestParallelConnectionsWithHalfClose(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	r.Place(t, fakenet.TCP(t, fakenet.EchoAtEnd), server)
	var wg sync.WaitGroup
	for i := range 200 {
		conn := r.open("tcp", server)
		wg.Go(func() {
			defer conn.Close()
			sent := make([]byte, i*i*20)
			_, _ = rand.Read(sent)
			_, _ = conn.Write(sent)
			_ = relay.CloseWrite(conn)
			if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
				t.Errorf("sent %d bytes, and got %d others (%v)", len(sent), len(got), err)
			}
		})
	}
	wg.Wait()
}

func TestServerMayHalfCloseFirst(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	got := make(chan int64)
	r.Place(t, fakenet.TCP(t, func(conn *net.TCPConn) {
		_ = conn.CloseWrite()
		var total int64
		for n := int64(1); n > 0; total += n {
			time.Sleep(5 * time.Millisecond) // so that the guest is done first
			n, _ = io.CopyN(io.Discard, conn, 128<<10)
		}
		got <- total
	}), server)
	conn := r.open("tcp", server)
	must(io.ReadAll(conn))(t)
	must(conn.Write(make([]byte, 8<<20)))(t)
	conn.Close()
	equal(t, <-got, 8<<20)
}

func TestResetIsNotAnEnd(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	r.Place(t, fakenet.TCP(t, func(conn *net.TCPConn) {
		_, _ = conn.Read(make([]byte, 1))
		relay.Abort(conn)
	}), server)
	contains(t, r.echo("tcp", server, "x"), "reset")
}

func TestCloseCutsConnections(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	ended := make(chan struct{})
	r.Place(t, fakenet.TCP(t, func(conn *net.TCPConn) { fakenet.Echo(conn); close(ended) }), server)
	conn := r.open("tcp", server)
	must(conn.Write([]byte("x")))(t)
	must(conn.Read(make([]byte, 1)))(t)
	r.network.Close()
	<-ended
}

func TestConnectionsAreBoundedAndGivenBack(t *testing.T) {
	testenv.Heavy(t)
	r := newRig(t, withNetwork("public"))
	dns := r.network.link.DNS.String() + ":53" // it needs no descriptor
	r.Place(t, fakenet.TCP(t, fakenet.Echo), server)
	for range 2 {
		var conns []net.Conn
		eventually(t, "every slot was free", func() bool {
			for len(conns) < maxConnections {
				conn, err := r.connect(t.Context(), "tcp", dns)
				if err != nil {
					return false
				}
				conns = append(conns, conn)
			}
			return true
		})
		contains(t, r.echo("tcp", server, "hello"), refused)
		for _, conn := range conns {
			conn.Close()
		}
	}
	contains(t, r.log(), "too many connections")
	for range maxConnections + 10 {
		eventually(t, "a slot was free", func() bool { return r.echo("tcp", server, "hello") == "hello" })
	}
}

func TestUDP(t *testing.T) {
	r := newRig(t, withNetwork("public", "time.corp.test"))
	r.Place(t, fakenet.UDPEcho(t), server, "10.1.1.1:7")
	r.Name(t, "time.corp.test", "10.1.1.1")
	for _, size := range []int{1, 1500, 30000} {
		text := strings.Repeat("x", size)
		equal(t, r.echo("udp", server, text) == text, true)
	}
	equal(t, r.echo("udp", "time.corp.test:7", "hello"), "hello")
	r.takeDialled()
	must(fmt.Fprint(r.open("udp", "10.1.1.1:7"), "hello"))(t)
	eventually(t, "it was denied", func() bool { return strings.Contains(r.log(), "denied   udp   10.1.1.1:7") })
	equal(t, r.takeDialled(), "")
}

func TestIdlestFlowMakesRoom(t *testing.T) {
	r := newRig(t, withNetwork("public"))
	r.Place(t, fakenet.UDPEcho(t), server)
	ask := func(conn net.Conn) {
		must(conn.Write([]byte("x")))(t)
		must(conn.Read(make([]byte, 1)))(t)
	}
	idle, busy := r.open("udp", server), r.open("udp", server)
	ask(idle)
	for range maxFlows + 10 {
		ask(busy)
		ask(r.open("udp", server))
	}
	equal(t, strings.Count(r.takeDialled(), server), 2+maxFlows+10)
	ask(idle)
	equal(t, r.takeDialled(), server)
}

func BenchmarkDownload(b *testing.B) {
	r := newRig(b, withNetwork("public"))
	chunk := make([]byte, 1<<20)
	r.Place(b, fakenet.TCP(b, func(conn *net.TCPConn) {
		for err := error(nil); err == nil; {
			_, err = conn.Write(chunk)
		}
	}), server)
	conn, buf := r.open("tcp", server), make([]byte, len(chunk))
	b.SetBytes(int64(len(buf)))
	for b.Loop() {
		must(io.ReadFull(conn, buf))(b)
	}
}
