package mux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"golang.org/x/net/nettest"
)

func pair(t *testing.T, serve func(*Stream)) (client, server *Session) {
	a, b := net.Pipe()
	client, server = Client(a), Server(b, serve)
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}

func open(t *testing.T, s *Session) *Stream {
	t.Helper()
	stream, err := s.Open()
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func echo(s *Stream) { _, _ = io.Copy(s, s) }

func TestAStreamIsANetConn(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		served, stop := make(chan *Stream), make(chan struct{})
		client, _ := pair(t, func(s *Stream) {
			served <- s
			<-stop
		})
		ours := open(t, client)
		return ours, <-served, func() { close(stop); _ = ours.Close() }, nil
	})
}

func TestAStalledStreamHoldsUpNoOther(t *testing.T) {
	client, _ := pair(t, echo)
	go open(t, client).Write(make([]byte, 8*Window)) //nolint:errcheck // nobody reads its echo

	var group sync.WaitGroup
	for i := range byte(8) {
		stream, data := open(t, client), bytes.Repeat([]byte{i, 1, 2}, Window)
		go func() {
			_, _ = stream.Write(data)
			_ = stream.CloseWrite()
		}()
		group.Go(func() {
			if got, err := io.ReadAll(stream); err != nil || !bytes.Equal(got, data) {
				t.Errorf("stream %d: %d bytes, %v", i, len(got), err)
			}
		})
	}
	group.Wait()
}

func TestCloseKeepsLastWordsAndStopsTheWriter(t *testing.T) {
	inner, _ := pair(t, func(s *Stream) { _, _ = io.WriteString(s, "last words") })
	outer, _ := pair(t, func(s *Stream) { Splice(s, open(t, inner)) })
	for name, session := range map[string]*Session{"direct": inner, "spliced": outer} {
		stream := open(t, session)
		if _, err := stream.Write(make([]byte, 4*Window)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: Write = %v", name, err)
		}
		if got, err := io.ReadAll(stream); string(got) != "last words" || err != nil {
			t.Errorf("%s: read %q, %v", name, got, err)
		}
	}
}

func TestADeadSessionIsNoEOF(t *testing.T) {
	client, server := pair(t, func(s *Stream) { _, _ = s.Read(make([]byte, 1)) })
	stream := open(t, client)
	_ = server.Close()
	if _, err := io.ReadAll(stream); !errors.Is(err, ErrLost) {
		t.Errorf("ReadAll = %v", err)
	}
	if _, err := client.Open(); !errors.Is(err, ErrLost) {
		t.Errorf("Open = %v", err)
	}
}

func frame(k kind, id, count uint32) []byte {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{byte(k)}, id), count)
	if k == kindData && count <= maxData {
		return append(header, make([]byte, count)...)
	}
	return header
}

// attack gives a client with one open stream these bytes, and returns why it ended.
func attack(t *testing.T, input []byte) (held int, err error) {
	ours, theirs := net.Pipe()
	go io.Copy(io.Discard, theirs) //nolint:errcheck // it ends with the pipe
	client := Client(ours)
	stream := open(t, client)
	_, _ = theirs.Write(input)
	_ = theirs.Close()
	<-client.Done()
	return stream.unread.Len(), client.Err()
}

func TestAHostileServer(t *testing.T) {
	for _, c := range []struct {
		summary string
		input   []byte
		want    string
	}{
		{"opens a stream", frame(kindOpen, 2, 0), "malformed"},
		{"sends an unknown frame", frame(99, 1, 0), "malformed"},
		{"sends a huge frame", frame(kindData, 1, 1<<31), "malformed"},
		{"ignores the window", bytes.Repeat(frame(kindData, 1, maxData), Window/maxData+1), "overran"},
		{"gives credit that it does not have", frame(kindCredit, 1, 1), "overran"},
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := attack(t, c.input); !strings.Contains(err.Error(), c.want) {
				t.Errorf("one that %s: %v", c.summary, err)
			}
		})
	}
}

func FuzzClient(f *testing.F) {
	f.Add(append(frame(kindData, 1, 5), frame(kindEnd, 1, 0)...))
	f.Add(append(frame(kindData, 7, 3), frame(kindClose, 1, 0)...))
	f.Fuzz(func(t *testing.T, input []byte) {
		if held, err := attack(t, input); !errors.Is(err, ErrLost) || held > Window+maxData {
			t.Errorf("it holds %d bytes, and ended with %v", held, err)
		}
	})
}
