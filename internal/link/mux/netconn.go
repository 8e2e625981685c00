package mux

import (
	"net"
	"time"
)

var _ net.Conn = (*Stream)(nil)

// A deadline wakes a stream's waiters when it passes.
type deadline struct {
	at    time.Time
	timer *time.Timer
}

func (d *deadline) passed() bool { return !d.at.IsZero() && !time.Now().Before(d.at) }

func (s *Stream) setDeadline(at time.Time, which ...*deadline) error {
	s.update(func() {
		for _, d := range which {
			if d.timer != nil {
				d.timer.Stop()
			}
			if d.at = at; !at.IsZero() {
				d.timer = time.AfterFunc(time.Until(at), func() { s.update(func() {}) })
			}
		}
	})
	return nil
}

// SetDeadline implements [net.Conn].
func (s *Stream) SetDeadline(t time.Time) error { return s.setDeadline(t, &s.readBy, &s.writeBy) }

// SetReadDeadline implements [net.Conn].
func (s *Stream) SetReadDeadline(t time.Time) error { return s.setDeadline(t, &s.readBy) }

// SetWriteDeadline implements [net.Conn]. It bounds the wait for the peer's
// reader, and not for the session's own connection.
func (s *Stream) SetWriteDeadline(t time.Time) error { return s.setDeadline(t, &s.writeBy) }

type address struct{}

func (address) Network() string { return "mux" }
func (address) String() string  { return "stream" }

// LocalAddr implements [net.Conn]. Streams have no addresses.
func (*Stream) LocalAddr() net.Addr { return address{} }

// RemoteAddr implements [net.Conn]. Streams have no addresses.
func (*Stream) RemoteAddr() net.Addr { return address{} }
