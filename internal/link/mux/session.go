// Package mux carries many streams over one connection.
//
// It is made for a peer that is not trusted. Only the [Client] opens streams,
// each stream holds at most [Window] unread bytes, and no frame obliges its
// receiver to answer, so a [Server] cannot make its client spend memory or
// goroutines. A stream closes like a Unix socket: the peer reads what was sent
// and then EOF, and its writes fail. A dead session is an error, never an EOF.
package mux

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Window is how many bytes a stream's writer may be ahead of its reader.
const Window = 1 << 20

// A frame is a kind (u8), a stream (u32) and a count (u32). In a data frame,
// that many bytes follow.
const (
	headerSize = 9
	maxData    = 64 << 10
)

type kind byte

const (
	kindOpen   kind = iota + 1
	kindData        // count bytes follow
	kindCredit      // the receiver may send count more bytes
	kindEnd         // the sender writes no more
	kindClose       // the sender neither writes nor reads any more
)

// ErrLost is the error of streams whose session has ended.
var ErrLost = errors.New("the connection was lost")

// A Session is one end of a multiplexed connection.
type Session struct {
	conn  io.ReadWriteCloser
	serve func(*Stream) // nil in a client

	sending sync.Mutex
	frame   []byte

	mu      sync.Mutex
	streams map[uint32]*Stream
	lastID  uint32
	err     error
	done    chan struct{}
}

// Client starts the end that opens streams. It owns conn.
func Client(conn io.ReadWriteCloser) *Session { return Server(conn, nil) }

// Server starts the end that serves streams, each in its own goroutine. It
// owns conn, and closes each stream when serve returns.
func Server(conn io.ReadWriteCloser, serve func(*Stream)) *Session {
	s := &Session{conn: conn, serve: serve, streams: map[uint32]*Stream{}, done: make(chan struct{})}
	go func() { s.fail(s.receive()) }()
	return s
}

// Open starts a stream. It does not wait for the server.
func (s *Session) Open() (*Stream, error) {
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.mu.Unlock()
	stream, err := s.add(id)
	if err != nil {
		return nil, err
	}
	return stream, s.send(kindOpen, id, 0, nil)
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err returns why the session ended, or nil while it lasts.
func (s *Session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close ends the session and its streams.
func (s *Session) Close() error {
	s.fail(io.EOF)
	return nil
}

func (s *Session) fail(cause error) {
	s.mu.Lock()
	if s.err != nil {
		s.mu.Unlock()
		return
	}
	s.err = ErrLost
	if !errors.Is(cause, io.EOF) && !errors.Is(cause, io.ErrUnexpectedEOF) {
		s.err = fmt.Errorf("%w: %w", ErrLost, cause)
	}
	streams, err := s.streams, s.err
	s.streams = nil
	s.mu.Unlock()

	for _, stream := range streams {
		stream.update(func() { stream.lost = err })
	}
	_ = s.conn.Close()
	close(s.done)
}

func (s *Session) add(id uint32) (*Stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return nil, s.err
	}
	if s.streams[id] != nil {
		return nil, fmt.Errorf("stream %d is already open", id)
	}
	s.streams[id] = newStream(s, id)
	return s.streams[id], nil
}

func (s *Session) forget(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, id)
}

// send writes one frame. A failure does not end the session: the receiving
// side will, once it has read all that the peer sent before it went.
func (s *Session) send(k kind, id uint32, count int, data []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.frame = append(s.frame[:0], byte(k))
	s.frame = binary.BigEndian.AppendUint32(s.frame, id)
	s.frame = binary.BigEndian.AppendUint32(s.frame, uint32(count))
	s.frame = append(s.frame, data...)
	if _, err := s.conn.Write(s.frame); err != nil {
		return ErrLost
	}
	return nil
}

// receive never writes, so that two busy sessions cannot wait for each other.
func (s *Session) receive() error {
	in := bufio.NewReader(s.conn)
	var header [headerSize]byte
	buffer := make([]byte, maxData)
	for {
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return err
		}
		k, id, count := kind(header[0]), binary.BigEndian.Uint32(header[1:]), binary.BigEndian.Uint32(header[5:])
		var data []byte
		switch {
		case k == kindOpen && s.serve != nil:
			stream, err := s.add(id)
			if err != nil {
				return err
			}
			go func() {
				defer stream.Close()
				s.serve(stream)
			}()
			continue
		case k == kindData && count <= maxData:
			data = buffer[:count]
			if _, err := io.ReadFull(in, data); err != nil {
				return err
			}
		case k < kindCredit || k > kindClose || count > Window:
			return fmt.Errorf("malformed frame: kind %d, count %d", k, count)
		}

		s.mu.Lock()
		stream := s.streams[id]
		s.mu.Unlock()
		if stream != nil && !stream.deliver(k, int(count), data) { // a closed stream's frames are dropped
			return fmt.Errorf("the peer overran the window of stream %d", id)
		}
	}
}
