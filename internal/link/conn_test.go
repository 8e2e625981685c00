package link

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// A fragile wire breaks after so many bytes, and swallows the write that it broke in.
type fragile struct {
	net.Conn
	left int
}

func (f *fragile) Write(p []byte) (int, error) {
	if f.left -= len(p); f.left >= 0 {
		return f.Conn.Write(p)
	}
	_, _ = f.Conn.Write(p[:max(0, len(p)+f.left)])
	return len(p), f.Close()
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestNoByteIsLostOrRepeatedAcrossCuts(t *testing.T) {
	ends := [2]*Conn{NewConn(), NewConn()}
	sent := [2][]byte{noise(1, 3*maxUnacked), noise(2, 2*maxUnacked)}
	var readers sync.WaitGroup
	for i, end := range ends {
		go io.Copy(end, struct{ io.Reader }{bytes.NewReader(sent[i])}) //nolint:errcheck // the peer checks what came
		readers.Go(func() {
			got := make([]byte, len(sent[1-i]))
			if _, err := io.ReadFull(end, got); err != nil || !bytes.Equal(got, sent[1-i]) {
				t.Errorf("end %d did not get what was sent (%v)", i, err)
			}
			go io.Copy(io.Discard, end) //nolint:errcheck // it takes the acknowledgements
		})
	}
	go func() {
		readers.Wait()
		_, _ = ends[0].Close(), ends[1].Close()
	}()

	cuts, random := 0, rand.New(rand.NewPCG(1, 2))
	for ; ; cuts++ {
		a, b := net.Pipe()
		wires := [2]*fragile{{a, random.IntN(1 << random.IntN(21))}, {b, random.IntN(1 << 20)}}
		var other sync.WaitGroup
		other.Go(func() { _ = ends[1].Carry(wires[1]) })
		_ = ends[0].Carry(wires[0])
		other.Wait()
		if _, err := ends[0].Read(nil); err != nil {
			break
		}
	}
	readers.Wait()
	if cuts < 20 {
		t.Errorf("there were only %d cuts", cuts)
	}
}

func TestANewWireTakesOverFromASilentOne(t *testing.T) {
	host, guest := NewConn(), NewConn()
	defer host.Close()
	defer guest.Close()
	go io.Copy(io.Discard, host) //nolint:errcheck // it takes the acknowledgements
	silent, peer := net.Pipe()
	replaced := make(chan error)
	go func() { replaced <- host.Carry(silent) }()
	_, _ = peer.Read(make([]byte, 1))
	_, _ = host.Write([]byte("hello"))

	a, b := net.Pipe()
	go host.Carry(a)                           //nolint:errcheck // it ends with the test
	go guest.Carry(b)                          //nolint:errcheck // likewise
	if err := <-replaced; err != errReplaced { //nolint:errorlint // it is returned as it is
		t.Errorf("the old wire ended with %v", err)
	}
	if got, _ := io.ReadAll(io.LimitReader(guest, 5)); string(got) != "hello" {
		t.Errorf("got %q", got)
	}
}

func TestAPeerThatNeverAcknowledgesCostsBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewConn()
		go io.Copy(c, rand.NewChaCha8([32]byte{})) //nolint:errcheck // Close ends it
		synctest.Wait()
		c.mu.Lock()
		held := c.unacked.Len()
		c.mu.Unlock()
		if _ = c.Close(); held < maxUnacked || held > maxUnacked+maxPayload {
			t.Errorf("it holds %d bytes, want about %d", held, maxUnacked)
		}
	})
}

// feed gives a Conn these bytes on a wire, and returns what it made of them.
func feed(input string) (payload []byte, err error) {
	c := NewConn()
	ours, theirs := net.Pipe()
	go io.Copy(io.Discard, theirs) //nolint:errcheck // it ends with the pipe
	go func() {
		_, _ = io.WriteString(theirs, input)
		_ = theirs.Close()
	}()
	go func() {
		_ = c.Carry(ours)
		_ = c.Close()
	}()
	return io.ReadAll(c)
}

func TestMalformedFramesEndTheLink(t *testing.T) {
	for summary, input := range map[string]string{
		"acknowledges what was never sent": "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00",
		"too long":                         "\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff\xff",
	} {
		if _, err := feed(input); !strings.Contains(err.Error(), "malformed frame") {
			t.Errorf("%s: %v", summary, err)
		}
	}
}

func FuzzConn(f *testing.F) {
	f.Add("\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02hi")
	f.Add("\xff\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x01x")
	f.Fuzz(func(t *testing.T, input string) {
		if payload, err := feed(input); err == nil || len(payload) > len(input) {
			t.Errorf("%d bytes became %d, and ended with %v", len(input), len(payload), err)
		}
	})
}
