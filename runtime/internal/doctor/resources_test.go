package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/hint"
)

func TestResources(t *testing.T) {
	free := func(n int64) func(string) (int64, error) { return func(string) (int64, error) { return n, nil } }
	for _, c := range []struct {
		change func(*Probes)
		want   Result // with a part of the reason and of the fix
	}{
		{func(p *Probes) { p.CPUs = func() int { return 2 } }, Fail("processors", "asks for 4", "sandbox.cpus to 2")},
		{func(p *Probes) { p.Memory = func() (int64, error) { return 4 << 30, nil } }, Fail("memory", "4.0 GiB", "sandbox.memory to 2048")},
		{func(p *Probes) { p.FreeDisk = free(bytesize.GiB) }, Fail("disk", "1.0 GiB free", "runtime clean")},
		{func(p *Probes) { p.FreeDisk = free(5 * bytesize.GiB) }, Warn("disk", "5.0 GiB free", "runtime clean")},
		{func(p *Probes) { p.HoldsDisks = func(string) error { return os.ErrPermission } }, Fail("store", "permission", "HATCHERY_HOME")},
		{func(p *Probes) {
			p.HoldsDisks = func(string) error { return hint.Wrap(errors.New("compressed"), "compact /u") }
		}, Fail("store", "compressed", "compact /u")},
	} {
		probes := Probes{func() int { return 8 }, func() (int64, error) { return 16 << 30, nil }, free(bytesize.TiB), func(string) error { return nil }}
		c.change(&probes)
		var found []Result
		for _, r := range probes.Resources(Needs{CPUs: 4, MemoryMB: 4096, Store: t.TempDir()}) {
			if r.Status != OK {
				found = append(found, r)
			}
		}
		if len(found) != 1 || found[0].Name != c.want.Name || found[0].Status != c.want.Status ||
			!strings.Contains(found[0].Detail, c.want.Detail) || !strings.Contains(found[0].Fix, c.want.Fix) {
			t.Errorf("got %+v, want only %+v", found, c.want)
		}
	}
}

func TestTheRealProbesCreateNothing(t *testing.T) {
	dir := t.TempDir()
	for _, r := range System.Resources(Needs{CPUs: 1, MemoryMB: 64, Store: filepath.Join(dir, "not", "yet")}) {
		if r.Status != OK && !strings.HasPrefix(r.Detail, "only ") {
			t.Errorf("%+v", r)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("it made %s", entries[0].Name())
	}
}
