package share

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// FuzzSession plays a sequence of requests, of which each is a length byte, a
// type and a body. Each must be answered, nothing around the share may change,
// and hanging up must release all that was held.
func FuzzSession(f *testing.F) {
	step := func(kind wire.Type, fields ...any) []byte {
		body := message(kind, 0, fields...)[wire.HeaderSize:]
		return append([]byte{byte(len(body)), byte(kind)}, body...)
	}
	const a, b = wire.Fid(1), wire.Fid(2)
	for _, emulated := range []bool{false, true} {
		f.Add(emulated, slices.Concat(
			step(wire.Twalk, top, a, uint16(0)),
			step(wire.Tlcreate, a, "f", wire.OpenReadWrite, uint32(0o755), noGroup),
			step(wire.Twrite, a, uint64(0), uint32(1), byte('x')),
			step(wire.Tlink, top, a, "g"),
			step(wire.Tunlinkat, top, "f", uint32(0)),
			step(wire.Twalk, a, b, uint16(0)),
			step(wire.Tlopen, b, readOnly),
			step(wire.Tread, b, uint64(0), uint32(9)),
			step(wire.Tsetattr, b, chmod(0o4700)),
			step(wire.Tfsync, a, uint32(0)),
			step(wire.Tremove, a)))
		f.Add(emulated, slices.Concat(
			step(wire.Tmkdir, top, "d", uint32(0o755), noGroup),
			step(wire.Twalk, top, a, uint16(3), "d", "..", "d"),
			step(wire.Tsymlink, a, "l", "../../outside", noGroup),
			step(wire.Twalk, a, b, uint16(1), "l"),
			step(wire.Tlopen, a, readOnly),
			step(wire.Trenameat, top, "d", top, "e"),
			step(wire.Treaddir, a, uint64(1), uint32(99)),
			step(wire.Trename, b, top, "d"),
			step(wire.Treadlink, b),
			step(wire.Tmknod, a, "p", wire.FIFO, uint64(0), noGroup),
			step(wire.Tgetattr, b, uint64(0)),
			step(wire.Tclunk, top)))
	}
	f.Fuzz(func(t *testing.T, emulated bool, script []byte) {
		if emulated {
			t.Setenv(EmulateVariable, "1")
		}
		share := newFixture(t, false)
		before := share.surroundings()
		for len(script) >= 2 {
			kind, end := wire.Type(script[1]), min(2+int(script[0]), len(script))
			if kind != wire.Tversion && kind != wire.Tflush {
				if r := share.try(kind, script[2:end]); r.kind != kind+1 && r.errno == 0 {
					t.Fatalf("request %d got reply %d", kind, r.kind)
				}
			}
			script = script[end:]
		}
		must(t, share.server.Close())
		equal(t, "held", share.server.inUse(), [5]int64{})
		equal(t, "surroundings", share.surroundings(), before)
		must(t, filepath.WalkDir(share.dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := entry.Info()
			if err == nil && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid|fs.ModeDevice) != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			if entry.IsDir() {
				return os.Chmod(path, 0o755) // so that it can be read and removed
			}
			return err
		}))
	})
}
