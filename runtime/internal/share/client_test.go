package share

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// classified shows in a read or a listing of what lies outside the share.
const classified = "classified"

// A fixture is a share, beside a directory that no guest may reach.
type fixture struct {
	*client
	server              *Server
	dir, outside, state string
}

func newFixture(t *testing.T, readOnly bool) *fixture {
	t.Helper()
	f := newDirectories(t)
	f.reopen(t, readOnly)
	return f
}

func newDirectories(t testing.TB) *fixture {
	t.Helper()
	base, err := realPath(t.TempDir())
	must(t, err)
	f := &fixture{dir: filepath.Join(base, "a, é"), outside: filepath.Join(base, "outside"), state: filepath.Join(base, "state")}
	must(t, os.Mkdir(f.dir, 0o755))
	must(t, os.Mkdir(f.outside, 0o755))
	must(t, os.WriteFile(filepath.Join(f.outside, "secret"), []byte(classified), 0o644))
	must(t, os.WriteFile(filepath.Join(f.outside, classified), nil, 0o644))
	return f
}

// reopen serves the same directory anew, as the next boot does.
func (f *fixture) reopen(t testing.TB, readOnly bool) {
	t.Helper()
	server, err := Open(Options{Dir: f.dir, ReadOnly: readOnly, StateDir: f.state})
	must(t, err)
	f.mount(t, server)
}

// newWrappedFixture lets a test stand between the server and the host.
func newWrappedFixture(t *testing.T, wrap func(hostfs.FS) hostfs.FS) *fixture {
	t.Helper()
	f := newDirectories(t)
	fs, err := openFS(Options{Dir: f.dir, StateDir: f.state})
	must(t, err)
	f.mount(t, newServer(wrap(fs), false))
	return f
}

func (f *fixture) mount(t testing.TB, server *Server) {
	t.Cleanup(func() { server.Close() })
	f.server, f.client = server, dial(t, server)
	f.ok(wire.Tversion, uint32(wire.MaxMessage), wire.Dialect)
	f.ok(wire.Tattach, top, ^wire.Fid(0), "", "", uint32(0))
}

// eachHost runs a test as this system serves a share, and as Windows does.
func eachHost(t *testing.T, test func(*testing.T, *fixture)) {
	if hostfs.HasUnixModes {
		t.Run("native", func(t *testing.T) { test(t, newFixture(t, false)) })
	}
	t.Run("emulated", func(t *testing.T) { test(t, newEmulatedFixture(t)) })
}

func newEmulatedFixture(t *testing.T) *fixture {
	t.Setenv(EmulateVariable, "1")
	return newFixture(t, false)
}

func (f *fixture) host(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *fixture) hostWrite(name, content string) {
	f.t.Helper()
	must(f.t, os.MkdirAll(filepath.Dir(f.host(name)), 0o755))
	must(f.t, os.WriteFile(f.host(name), []byte(content), 0o644))
}

func (f *fixture) hostRead(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.host(name))
	must(f.t, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// A client speaks raw 9P, with no rule of its own about what may be sent.
type client struct {
	t       testing.TB
	conn    net.Conn
	served  chan error // what Serve returned
	lastFid wire.Fid
}

const (
	top      wire.Fid       = 0
	readOnly wire.OpenFlags = 0
	noGroup  uint32         = 0
)

var le = binary.LittleEndian

func dial(t testing.TB, server *Server) *client {
	near, far := net.Pipe()
	c := &client{t: t, conn: near, served: make(chan error, 1)}
	go func() { c.served <- server.Serve(far) }()
	t.Cleanup(func() { near.Close() })
	return c
}

// message encodes strings with their length, and all else as it lies in memory.
func message(kind wire.Type, tag wire.Tag, fields ...any) []byte {
	b := le.AppendUint16([]byte{0, 0, 0, 0, byte(kind)}, uint16(tag))
	for _, field := range fields {
		if s, ok := field.(string); ok {
			b = append(le.AppendUint16(b, uint16(len(s))), s...)
			continue
		}
		var err error
		if b, err = binary.Append(b, le, field); err != nil {
			panic(err)
		}
	}
	le.PutUint32(b, uint32(len(b)))
	return b
}

type response struct {
	kind  wire.Type
	tag   wire.Tag
	body  []byte
	errno wire.Errno
}

func readResponse(conn io.Reader) (r response, err error) {
	var header [wire.HeaderSize]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return r, err
	}
	r = response{kind: wire.Type(header[4]), tag: wire.Tag(le.Uint16(header[5:])), body: make([]byte, le.Uint32(header[:])-wire.HeaderSize)}
	if _, err = io.ReadFull(conn, r.body); r.kind == 7 {
		r.errno = wire.Errno(le.Uint32(r.body))
	}
	return r, err
}

func (c *client) send(kind wire.Type, tag wire.Tag, fields ...any) {
	c.t.Helper()
	_, err := c.conn.Write(message(kind, tag, fields...))
	must(c.t, err)
}

func (c *client) receive() response {
	c.t.Helper()
	r, err := readResponse(c.conn)
	must(c.t, err)
	return r
}

func (c *client) try(kind wire.Type, fields ...any) response {
	c.t.Helper()
	c.send(kind, 1, fields...)
	return c.receive()
}

func (c *client) ok(kind wire.Type, fields ...any) []byte {
	c.t.Helper()
	r := c.try(kind, fields...)
	if r.kind != kind+1 {
		c.t.Fatalf("request %d %.60v: reply %d, errno %d", kind, fields, r.kind, r.errno)
	}
	return r.body
}

func (c *client) fails(want wire.Errno, kind wire.Type, fields ...any) {
	c.t.Helper()
	if got := c.try(kind, fields...).errno; got != want {
		c.t.Errorf("request %d %.60v: errno %d, want %d", kind, fields, got, want)
	}
}

func (c *client) newFid() wire.Fid {
	c.lastFid++
	return c.lastFid
}

func (c *client) clone(fid wire.Fid) wire.Fid {
	c.t.Helper()
	c.ok(wire.Twalk, fid, c.newFid(), uint16(0))
	return c.lastFid
}

// walk goes a name at a time, as Linux does.
func (c *client) walk(path string) wire.Fid {
	c.t.Helper()
	fid := c.clone(top)
	for name := range strings.SplitSeq(path, "/") {
		if name != "." {
			c.ok(wire.Twalk, fid, fid, uint16(1), name)
		}
	}
	return fid
}

func (c *client) missing(name string) {
	c.t.Helper()
	c.fails(wire.ENOENT, wire.Twalk, top, c.newFid(), uint16(1), name)
}

func (c *client) open(fid wire.Fid, flags wire.OpenFlags) wire.Fid {
	c.t.Helper()
	fid = c.clone(fid)
	c.ok(wire.Tlopen, fid, flags)
	return fid
}

func (c *client) create(dir wire.Fid, name string, perm wire.Mode, content string) {
	c.t.Helper()
	fid := c.clone(dir)
	c.ok(wire.Tlcreate, fid, name, wire.OpenReadWrite|wire.OpenExclusive, perm, noGroup)
	c.write(fid, 0, content)
	c.ok(wire.Tclunk, fid)
}

func (c *client) mkdir(dir wire.Fid, name string) wire.Fid {
	c.t.Helper()
	c.ok(wire.Tmkdir, dir, name, wire.Mode(0o755), noGroup)
	c.ok(wire.Twalk, dir, c.newFid(), uint16(1), name)
	return c.lastFid
}

func (c *client) write(fid wire.Fid, offset uint64, data string) {
	c.t.Helper()
	equal(c.t, "bytes written", int(le.Uint32(c.ok(wire.Twrite, fid, offset, uint32(len(data)), []byte(data)))), len(data))
}

func (c *client) read(fid wire.Fid) string {
	c.t.Helper()
	return string(c.ok(wire.Tread, fid, uint64(0), uint32(4096))[4:])
}

func (c *client) readFile(fid wire.Fid) string {
	c.t.Helper()
	fid = c.open(fid, readOnly)
	defer c.ok(wire.Tclunk, fid)
	return c.read(fid)
}

func (c *client) readlink(path string) string {
	c.t.Helper()
	return string(c.ok(wire.Treadlink, c.walk(path))[2:])
}

type stat struct {
	Valid                                 uint64
	QidType                               uint8
	QidVersion                            uint32
	ID                                    uint64
	Mode                                  wire.Mode
	UID, GID                              uint32
	Links, Device, Size, Transfer, Blocks uint64
	Atime, Mtime, Ctime                   [2]uint64
}

func (c *client) stat(fid wire.Fid) (s stat) {
	c.t.Helper()
	_, err := binary.Decode(c.ok(wire.Tgetattr, fid, ^uint64(0)), le, &s)
	must(c.t, err)
	return s
}

func (c *client) wantMode(path string, want wire.Mode) {
	c.t.Helper()
	if got := c.stat(c.walk(path)).Mode; got != want {
		c.t.Errorf("mode of %q: got %o, want %o", path, got, want)
	}
}

// setattr is the body of Tsetattr after the fid.
type setattr struct {
	Valid        uint32
	Mode         wire.Mode
	UID, GID     uint32
	Size         uint64
	Atime, Mtime [2]uint64
}

func chmod(perm wire.Mode) setattr { return setattr{Valid: 0x1, Mode: perm} }
func resize(size uint64) setattr   { return setattr{Valid: 0x8, Size: size} }
func touch(seconds uint64) setattr { return setattr{Valid: 0x120, Mtime: [2]uint64{seconds, 500}} }

type dirent struct {
	name     string
	id, next uint64
	kind     uint8
}

func (c *client) readdir(fid wire.Fid, offset uint64, count uint32) (entries []dirent) {
	c.t.Helper()
	for b := c.ok(wire.Treaddir, fid, offset, count)[4:]; len(b) > 0; {
		end := 24 + int(le.Uint16(b[22:]))
		entries = append(entries, dirent{string(b[24:end]), le.Uint64(b[5:]), le.Uint64(b[13:]), b[21]})
		b = b[end:]
	}
	return entries
}

// list returns a small directory's entries, without the dots.
func (c *client) list(path string) map[string]dirent {
	c.t.Helper()
	fid := c.open(c.walk(path), readOnly)
	defer c.ok(wire.Tclunk, fid)
	entries := map[string]dirent{}
	for _, e := range c.readdir(fid, 2, wire.MaxMessage) {
		entries[e.name] = e
	}
	return entries
}
