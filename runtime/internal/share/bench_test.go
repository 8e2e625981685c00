package share

import (
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// BenchmarkServer measures the server's own part, with no guest and no link.
func BenchmarkServer(b *testing.B) {
	f := newDirectories(b)
	f.reopen(b, false)
	f.hostWrite("src/lib/file", "")
	lib := f.walk("src/lib")
	file := f.open(f.walk("src/lib/file"), wire.OpenReadWrite)
	const size = wire.MaxMessage - 24
	reply := make([]byte, wire.MaxMessage)
	run := func(name string, bytes int64, requests ...[]byte) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(bytes)
			b.ReportAllocs()
			for b.Loop() {
				for _, request := range requests {
					_, _ = f.conn.Write(request)
					// One Read of a pipe gets one Write, and so a whole reply.
					if n, err := f.conn.Read(reply); err != nil || n != int(le.Uint32(reply)) || reply[4] != request[4]+1 {
						b.Fatalf("reply %x, error %v", reply[:11], err)
					}
				}
			}
		})
	}
	run("write", size, message(wire.Twrite, 1, file, uint64(0), uint32(size), make([]byte, size)))
	run("read", size, message(wire.Tread, 1, file, uint64(0), uint32(size)))
	fid := f.newFid()
	getattr := message(wire.Tgetattr, 1, fid, uint64(0))
	run("lstat", 0, message(wire.Twalk, 1, lib, fid, uint16(1), "file"), getattr, getattr, message(wire.Tclunk, 1, fid))
}
