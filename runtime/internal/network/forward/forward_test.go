package forward

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
	"github.com/hatchery/hatchery/runtime/internal/network/relay"
)

// newSet leads to a guest that echoes at port 7, and after a half-close at 8.
func newSet(t *testing.T) *Set {
	guest := fakenet.Open(filepath.Join(t.TempDir(), "guest"))
	guest.Place(t, fakenet.TCP(t, fakenet.Echo), "7")
	guest.Place(t, fakenet.TCP(t, fakenet.EchoAtEnd), "8")
	s := New(func(ctx context.Context, port uint16) (net.Conn, error) {
		return guest.Dial(ctx, "tcp", fmt.Sprint(port))
	})
	t.Cleanup(func() { s.Close() })
	return s
}

func dial(port config.Port) (net.Conn, error) {
	return net.Dial("tcp", fmt.Sprint("127.0.0.1:", port.Host))
}

func TestHalfClose(t *testing.T) {
	conn := fakenet.Must(dial(fakenet.Must(newSet(t).Add(config.Port{Guest: 8}))(t)))(t)
	defer conn.Close()
	sent := strings.Repeat("hello", 1<<18)
	fmt.Fprint(conn, sent)
	_ = relay.CloseWrite(conn)
	if got, err := io.ReadAll(conn); string(got) != sent || err != nil {
		t.Errorf("got %d bytes of %d, %v", len(got), len(sent), err)
	}
}

func TestNoServerInTheGuest(t *testing.T) {
	conn, err := dial(fakenet.Must(newSet(t).Add(config.Port{Guest: 9}))(t))
	if err == nil {
		defer conn.Close()
		_, err = io.ReadAll(conn)
	}
	if err == nil {
		t.Error("the connection ended as if a server had closed it")
	}
}

func TestAddListRemove(t *testing.T) {
	s, other := newSet(t), newSet(t)
	port := fakenet.Must(s.Add(config.Port{Guest: 7}))(t)
	fakenet.Must(s.Add(port))(t)
	if got := s.List(); !slices.Equal(got, []config.Port{port}) {
		t.Errorf("List = %v, want only %v", got, port)
	}
	for _, set := range []*Set{s, other} {
		_, err := set.Add(config.Port{Host: port.Host, Guest: 8})
		if !strings.Contains(fmt.Sprint(err), fmt.Sprint("port ", port.Host)) || hint.Of(err) == "" {
			t.Errorf("a busy port gave %v, want its number and a hint", err)
		}
	}

	conn := fakenet.Must(dial(port))(t)
	defer conn.Close()
	fmt.Fprint(conn, "x")
	fakenet.Must(conn.Read(make([]byte, 1)))(t)
	if err := s.Remove(port.Host); err != nil || len(s.List()) > 0 || s.Remove(port.Host) == nil {
		t.Errorf("Remove = %v, leaving %v", err, s.List())
	}
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("a connection outlived its forward")
	}
	fakenet.Must(other.Add(port))(t)
	s.Close()
	if _, err := s.Add(config.Port{Guest: 7}); err == nil {
		t.Error("a closed set took a forward")
	}
}
