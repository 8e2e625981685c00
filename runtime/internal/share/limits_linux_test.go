package share

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The guest takes all that it may of everything, in the costliest way, and
// then stops reading.
func TestMemoryAtTheLimits(t *testing.T) {
	testenv.Slow(t)
	const documented = 80 << 20
	f := newFixture(t, false)
	for i := range 400 {
		f.hostWrite(fmt.Sprintf("wide/%04d", i), "")
	}
	must(t, os.WriteFile(f.host("big"), make([]byte, wire.MaxMessage), 0o644))
	wide, big := f.walk("wide"), f.open(f.walk("big"), readOnly)
	before := liveHeap()

	for range maxOpenDirs {
		f.readdir(f.open(wide, readOnly), 2, 30)
	}
	f.fails(wire.ENFILE, wire.Tlopen, wide, readOnly)
	for i := 0; ; i++ {
		name := fmt.Sprintf("%0255d", i)
		f.hostWrite(name, "")
		if f.try(wire.Twalk, top, f.newFid(), uint16(1), name).errno == wire.ENFILE {
			break
		}
		f.try(wire.Tlopen, f.lastFid, readOnly)
	}
	equal(t, "fids", f.server.fids.used.Load(), maxFids)
	equal(t, "open files", f.server.files.used.Load(), maxOpenFiles)
	idle := liveHeap()
	for tag := range wire.Tag(maxInFlight) {
		f.send(wire.Tread, tag, big, uint64(0), uint32(wire.MaxMessage))
	}
	for liveHeap()-idle < (maxInFlight-1)*wire.MaxMessage {
		time.Sleep(10 * time.Millisecond) // until the reads have their buffers
	}
	used := liveHeap() - before
	t.Logf("%d MiB in use", used>>20)
	if used > documented {
		t.Errorf("that is more than %d MiB", documented>>20)
	}
}
