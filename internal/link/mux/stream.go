package mux

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
)

// A Stream is a [net.Conn] that can also be half closed.
type Stream struct {
	session *Session
	id      uint32
	writing sync.Mutex // keeps each Write in one piece, and before the end

	mu      sync.Mutex
	changed sync.Cond
	unread  bytes.Buffer
	owed    int // bytes read that the peer has no new credit for yet
	credit  int // bytes that we may send

	ended, closed         bool
	peerEnded, peerClosed bool
	lost                  error
	readBy, writeBy       deadline
}

func newStream(session *Session, id uint32) *Stream {
	s := &Stream{session: session, id: id, credit: Window}
	s.changed.L = &s.mu
	return s
}

func (s *Stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// deliver applies a frame, and reports whether the peer kept to the window.
func (s *Stream) deliver(k kind, count int, data []byte) (ok bool) {
	s.update(func() {
		switch k {
		case kindData:
			s.unread.Write(data)
		case kindCredit:
			s.credit += count
		default:
			s.peerEnded, s.peerClosed = true, s.peerClosed || k == kindClose
		}
		ok = s.unread.Len()+s.owed <= Window && s.credit <= Window
	})
	return ok
}

func (s *Stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	if err := s.awaitData(); err != nil {
		s.mu.Unlock()
		return 0, err
	}
	n, _ := s.unread.Read(p)
	grant := 0
	if s.owed += n; s.owed >= Window/4 {
		grant, s.owed = s.owed, 0
	}
	s.mu.Unlock()
	if grant > 0 {
		_ = s.session.send(kindCredit, s.id, grant, nil) // a later Read reports a lost session
	}
	return n, nil
}

func (s *Stream) awaitData() error {
	for ; ; s.changed.Wait() {
		switch {
		case s.closed:
			return net.ErrClosed
		case s.readBy.passed():
			return os.ErrDeadlineExceeded
		case s.unread.Len() > 0:
			return nil
		case s.peerEnded:
			return io.EOF
		case s.lost != nil:
			return s.lost
		}
	}
}

func (s *Stream) Write(p []byte) (written int, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for written < len(p) {
		n, err := s.takeCredit(min(len(p)-written, maxData))
		if err == nil {
			err = s.session.send(kindData, s.id, n, p[written:written+n])
		}
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

func (s *Stream) takeCredit(most int) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.changed.Wait() {
		switch {
		case s.closed:
			return 0, net.ErrClosed
		case s.ended || s.peerClosed:
			return 0, io.ErrClosedPipe
		case s.lost != nil:
			return 0, s.lost
		case s.writeBy.passed():
			return 0, os.ErrDeadlineExceeded
		case s.credit > 0:
			n := min(most, s.credit)
			s.credit -= n
			return n, nil
		}
	}
}

// CloseWrite tells the peer that no more data will come.
func (s *Stream) CloseWrite() error { return s.finish(kindEnd, &s.ended) }

// Close ends both directions. The peer still reads what was written.
func (s *Stream) Close() error {
	s.session.forget(s.id)
	_ = s.finish(kindClose, &s.closed) // a lost session has closed it too
	return nil
}

func (s *Stream) finish(k kind, done *bool) error {
	var again bool
	s.update(func() { again, *done = *done, true })
	if again {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.session.send(k, s.id, 0, nil)
}
