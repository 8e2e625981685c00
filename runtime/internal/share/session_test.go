package share

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func TestVersion(t *testing.T) {
	f := newFixture(t, false)
	version := func(msize uint32, dialect string) string {
		body := f.ok(wire.Tversion, msize, dialect)
		return fmt.Sprint(le.Uint32(body), " ", string(body[6:]))
	}
	equal(t, "older dialect", version(8192, "9P2000.u"), "8192 unknown")
	f.fails(wire.EINVAL, wire.Tversion, uint32(10), wire.Dialect)
	equal(t, "huge messages", version(1<<31, wire.Dialect), "1048576 9P2000.L")
	equal(t, "small messages", version(9000, wire.Dialect), "9000 9P2000.L")
	f.fails(wire.EBADF, wire.Tclunk, top)

	f.ok(wire.Tattach, top, ^wire.Fid(0), "root", "/etc", uint32(0))
	f.hostWrite("big", strings.Repeat("x", 20000))
	equal(t, "size of a reply", wire.HeaderSize+len(f.ok(wire.Tread, f.open(f.walk("big"), readOnly), uint64(0), ^uint32(0))), 9000)
	f.fails(wire.EPROTO, wire.Twalk, top, f.newFid(), uint16(17))
	f.fails(wire.EPROTO, wire.Twrite, top, uint64(0), ^uint32(0))
}

func TestBrokenFramingEndsTheConnection(t *testing.T) {
	sized := func(kind wire.Type, size uint32) []byte { return append(le.AppendUint32(nil, size), byte(kind), 0, 0) }
	for reason, frame := range map[string][]byte{
		"claims 6 bytes":          sized(wire.Tclunk, 6),
		"claims 8193 bytes":       sized(wire.Twalk, wire.MaxControl+1),
		"claims 4294967295 bytes": sized(wire.Twrite, 1<<32-1),
		"is malformed":            message(wire.Tflush, 1),
		"before a version":        append(message(wire.Tversion, 1, uint32(8192), "other"), message(wire.Tclunk, 1, top)...),
	} {
		f := newFixture(t, false)
		go io.Copy(io.Discard, f.conn) //nolint:errcheck // it ends with the connection
		_, err := f.conn.Write(frame)
		must(t, err)
		if err := <-f.served; !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("Serve returned %v, want %q", err, reason)
		}
		f.mount(t, f.server)
	}
}

// A stalledFS hangs in Space and Make until it is let go.
type stalledFS struct {
	hostfs.FS
	letGo   chan struct{}
	waiting atomic.Int32
}

func (s *stalledFS) wait() {
	s.waiting.Add(1)
	<-s.letGo
}

func (s *stalledFS) Space() (wire.Space, error) {
	s.wait()
	return s.FS.Space()
}

func (s *stalledFS) Make(path string, mode wire.Mode) error {
	s.wait()
	return s.FS.Make(path, mode)
}

func withStalledHost(t *testing.T, test func(*testing.T, *fixture, *stalledFS)) {
	synctest.Test(t, func(t *testing.T) {
		stalled := &stalledFS{letGo: make(chan struct{})}
		test(t, newWrappedFixture(t, func(fs hostfs.FS) hostfs.FS {
			stalled.FS = fs
			return stalled
		}), stalled)
	})
}

func (c *client) wantReply(kind wire.Type, tag wire.Tag) {
	c.t.Helper()
	if r := c.receive(); r.kind != kind+1 || r.tag != tag {
		c.t.Fatalf("got reply %d with tag %d, want %d with %d", r.kind, r.tag, kind+1, tag)
	}
}

func TestFlushAbandonsAQuery(t *testing.T) {
	withStalledHost(t, func(_ *testing.T, f *fixture, host *stalledFS) {
		for tag := range wire.Tag(maxInFlight) {
			f.send(wire.Tstatfs, 100+tag, top)
		}
		for tag := range wire.Tag(maxInFlight) {
			f.ok(wire.Tflush, 100+tag)
		}
		f.ok(wire.Tflush, wire.Tag(999))
		close(host.letGo)
		synctest.Wait()
		f.send(wire.Tclunk, 100, top)
		f.wantReply(wire.Tclunk, 100)
	})
}

func TestFlushWaitsForAChange(t *testing.T) {
	withStalledHost(t, func(_ *testing.T, f *fixture, host *stalledFS) {
		f.send(wire.Tmkdir, 10, top, "dir", uint32(0o755), noGroup)
		f.send(wire.Tflush, 11, wire.Tag(10))
		f.send(wire.Tflush, 12, wire.Tag(11))
		f.stat(top) // others are served meanwhile
		close(host.letGo)
		f.wantReply(wire.Tmkdir, 10)
		f.wantReply(wire.Tflush, 11)
		f.wantReply(wire.Tflush, 12)
	})
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	withStalledHost(t, func(t *testing.T, f *fixture, host *stalledFS) {
		const flood = 1000
		go func() {
			for tag := range wire.Tag(flood) {
				f.send(wire.Tstatfs, tag, top)
			}
		}()
		synctest.Wait()
		equal(t, "requests begun", host.waiting.Load(), maxInFlight)
		close(host.letGo)
		for range flood {
			equal(t, "errno", f.receive().errno, 0)
		}
	})
}

func TestATagInUseEndsTheConnection(t *testing.T) {
	withStalledHost(t, func(t *testing.T, f *fixture, host *stalledFS) {
		defer close(host.letGo)
		f.send(wire.Tstatfs, 5, top)
		f.send(wire.Tstatfs, 5, top)
		equal(t, "error", fmt.Sprint(<-f.served), "cannot serve a share: tag 5 is already in use")
	})
}

// halfClosing is a stream whose Close does not wake its reader.
type halfClosing struct{ net.Conn }

func (halfClosing) Close() error { return nil }

func TestCloseWaitsForNeitherHostNorGuest(t *testing.T) {
	withStalledHost(t, func(t *testing.T, f *fixture, host *stalledFS) {
		defer close(host.letGo)
		near, far := net.Pipe()
		defer near.Close()
		served := make(chan error)
		go func() { served <- f.server.Serve(halfClosing{far}) }()
		f.send(wire.Tstatfs, 1, top)
		synctest.Wait()
		must(t, f.server.Close())
		must(t, <-served)
		must(t, <-f.served)
		must(t, <-dial(t, f.server).served)
	})
}

func (s *Server) inUse() [5]int64 {
	return [5]int64{s.connections.used.Load(), s.fids.used.Load(), s.names.count.used.Load(), s.files.used.Load(), s.dirs.used.Load()}
}

func TestLimitsRefuseAndRecover(t *testing.T) {
	f := newFixture(t, false)
	f.hostWrite("a/b/c/file", "")
	const limit = 6
	s := f.server
	s.files.max, s.dirs.max, s.names.count.max, s.fids.max = limit, limit, limit, 20

	for _, fid := range []wire.Fid{f.walk("a/b/c/file"), top} {
		var last wire.Fid
		for range limit {
			last = f.open(fid, readOnly)
		}
		refused := f.clone(fid)
		f.fails(wire.ENFILE, wire.Tlopen, refused, readOnly)
		f.ok(wire.Tclunk, last)
		f.ok(wire.Tlopen, refused, readOnly)
	}
	f.fails(wire.ENFILE, wire.Tmkdir, f.mkdir(f.mkdir(top, "5th"), "6th"), "7th", uint32(0o755), noGroup)
	for s.fids.used.Load() < s.fids.max {
		f.clone(top)
	}
	f.fails(wire.ENFILE, wire.Twalk, top, f.newFid(), uint16(0))

	others := make([]*client, maxConnections-1)
	for i := range others {
		others[i] = dial(t, s)
		others[i].ok(wire.Tversion, uint32(8192), wire.Dialect)
	}
	equal(t, "one more connection", fmt.Sprint(<-dial(t, s).served), "cannot serve a share on more than 8 connections")
	for _, c := range append(others, f.client) {
		c.conn.Close()
		must(t, <-c.served)
	}
	equal(t, "held after hanging up", s.inUse(), [5]int64{})
}
