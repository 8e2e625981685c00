package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
)

// The free space below which an image does not fit, and below which a day's work may not.
const (
	leastDisk = 2 * bytesize.GiB
	ampleDisk = 10 * bytesize.GiB
)

// Probes look at a host. Tests put their own in place of [System].
type Probes struct {
	CPUs func() int
	// Memory is the host's physical memory, in bytes.
	Memory func() (int64, error)
	// FreeDisk is how many bytes this user may still write in a directory.
	FreeDisk func(dir string) (int64, error)
	// HoldsDisks fails, perhaps with a hint, if guests' disks cannot lie in a directory.
	HoldsDisks func(dir string) error
}

// System probes this machine.
var System = Probes{CPUs: runtime.NumCPU, Memory: physicalMemory, FreeDisk: freeDisk, HoldsDisks: holdsDisks}

// Needs are what the most demanding context asks of the host.
type Needs struct {
	CPUs     int
	MemoryMB int
	// Store is the store's directory, which need not exist yet.
	Store string
}

// Resources checks processors, memory, the store's place and free disk.
func (p Probes) Resources(needs Needs) []Result {
	dir := needs.Store
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	return []Result{p.processors(needs.CPUs), p.memory(int64(needs.MemoryMB) * bytesize.MiB), p.store(needs.Store, dir), p.disk(dir)}
}

func (p Probes) processors(need int) Result {
	have := p.CPUs()
	if need > have {
		return Fail("processors", fmt.Sprintf("a context asks for %d, and this host has %d", need, have), fmt.Sprintf("set sandbox.cpus to %d or fewer", have))
	}
	return Pass("processors", fmt.Sprint(have))
}

func (p Probes) memory(need int64) Result {
	have, err := p.Memory()
	switch {
	case err != nil:
		return Warn("memory", "cannot tell how much there is: "+err.Error(), "see for yourself that sandbox.memory fits")
	case need >= have:
		return Fail("memory", fmt.Sprintf("a context asks for %s, and this host has %s", bytesize.Format(need), bytesize.Format(have)),
			fmt.Sprintf("set sandbox.memory to %d or less", have/2/bytesize.MiB))
	}
	return Pass("memory", bytesize.Format(have))
}

const moveStore = "set HATCHERY_HOME to a directory of your own on a local disk"

func (p Probes) store(store, nearest string) Result {
	if err := p.HoldsDisks(nearest); err != nil {
		return FromError("store", err, moveStore)
	}
	return Pass("store", store)
}

func (p Probes) disk(dir string) Result {
	const fix = `run "runtime clean" and "runtime images prune", or set HATCHERY_HOME to a larger disk`
	free, err := p.FreeDisk(dir)
	detail := bytesize.Format(free) + " free for the store"
	switch {
	case err != nil:
		return Warn("disk", "cannot tell how much is free: "+err.Error(), moveStore)
	case free < leastDisk:
		return Fail("disk", "only "+detail, fix)
	case free < ampleDisk:
		return Warn("disk", "only "+detail, fix)
	}
	return Pass("disk", detail)
}

// FromError returns a failed check whose fix is the error's own, if it has one.
func FromError(name string, err error, fix string) Result {
	if own := hint.Of(err); own != "" {
		fix = own
	}
	return Fail(name, err.Error(), fix)
}
