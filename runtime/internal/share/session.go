package share

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// A session is one connection. One goroutine reads its requests, and each is
// carried out and answered by a goroutine of its own.
type session struct {
	server  *Server
	conn    io.ReadWriteCloser
	ctx     context.Context
	end     context.CancelCauseFunc
	fids    fidTable
	replies replies
	running sync.WaitGroup
	msize   uint32 // 0 until a version is agreed; changes only while nothing runs
}

func newSession(server *Server, conn io.ReadWriteCloser) *session {
	s := &session{server: server, conn: conn}
	s.ctx, s.end = context.WithCancelCause(server.closing)
	s.fids = fidTable{server: server, byID: map[wire.Fid]*fid{}}
	s.replies = replies{conn: conn, fail: s.end, owed: map[wire.Tag]*debt{}}
	return s
}

// run does not wait for the reader: closing a multiplexed stream leaves a Read
// blocked until the peer closes too.
func (s *session) run() error {
	go func() {
		in := bufio.NewReaderSize(s.conn, wire.MaxControl)
		for s.ctx.Err() == nil {
			if err := s.receive(in); err != nil {
				s.end(err)
			}
		}
	}()
	<-s.ctx.Done()
	s.conn.Close()
	s.fids.close()
	if err := context.Cause(s.ctx); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrClosedPipe) && s.server.closing.Err() == nil {
		return err
	}
	return nil
}

// receive reads one request and sets it going. An error ends the session.
func (s *session) receive(in io.Reader) error {
	var raw [wire.HeaderSize]byte
	if _, err := io.ReadFull(in, raw[:]); err != nil {
		return err
	}
	header, err := wire.ParseHeader(raw, max(s.msize, wire.MaxControl))
	if err != nil {
		return err
	}
	// A flush must get through when the requests that it withdraws fill every slot.
	if header.Type == wire.Tflush || header.Type == wire.Tversion {
		return s.control(header, in)
	}
	if s.msize == 0 {
		return fmt.Errorf("a message of type %d came before a version was agreed", header.Type)
	}
	select {
	case s.server.inFlight <- struct{}{}:
	case <-s.ctx.Done():
		return nil
	}
	body := newBuffer(header.Size)
	release := func() {
		body.free()
		<-s.server.inFlight
	}
	var owed *debt
	if _, err = io.ReadFull(in, body.bytes[:header.Size-wire.HeaderSize]); err == nil {
		owed, err = s.replies.owe(header)
	}
	if err != nil {
		release()
		return err
	}
	s.running.Go(func() {
		defer release()
		s.answer(header, body.bytes[:header.Size-wire.HeaderSize], owed)
	})
	return nil
}

func (s *session) answer(header wire.Header, body []byte, owed *debt) {
	request, err := wire.Parse(header.Type, body)
	out := newBuffer(s.replySize(request))
	defer out.free()
	c := call{Server: s.server, session: s, reply: wire.NewReply(out.bytes, header)}
	if err == nil {
		err = c.do(request)
	}
	if err != nil {
		c.reply.Fail(hostfs.Errno(err))
	}
	s.replies.pay(owed, c.reply.Bytes())
}

func (s *session) replySize(request wire.Request) uint32 {
	switch m := request.(type) {
	case wire.Read:
		return wire.DataOverhead + s.clamp(m.Count)
	case wire.Readdir:
		return wire.DataOverhead + s.clamp(m.Count)
	}
	return wire.MaxControl
}

// clamp returns how many of the bytes asked for fit in one reply.
func (s *session) clamp(count uint32) uint32 { return min(count, s.msize-wire.DataOverhead) }

// control handles the requests that concern the session itself.
func (s *session) control(header wire.Header, in io.Reader) error {
	body := make([]byte, header.Size-wire.HeaderSize)
	if _, err := io.ReadFull(in, body); err != nil {
		return err
	}
	request, _ := wire.Parse(header.Type, body)
	switch m := request.(type) {
	case wire.Flush:
		return s.replies.flush(header.Tag, m.Old)
	case wire.Version:
		s.running.Wait()
		s.fids.clear()
		reply := wire.NewReply(nil, header)
		s.msize = 0
		switch {
		case !strings.HasPrefix(m.Dialect+".", wire.Dialect+"."): // a suffix names extensions
			reply.Version(min(m.Msize, wire.MaxMessage), "unknown")
		case m.Msize < wire.MaxControl:
			reply.Fail(wire.EINVAL)
		default:
			s.msize = min(m.Msize, wire.MaxMessage)
			reply.Version(s.msize, wire.Dialect)
		}
		_, err := s.conn.Write(reply.Bytes())
		return err
	}
	return fmt.Errorf("a message of type %d is malformed", header.Type)
}
