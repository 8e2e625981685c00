package volume

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/disktest"
)

const mib, gib = bytesize.MiB, bytesize.GiB

var must = disktest.Must

func create(t testing.TB, size int64) string {
	path := filepath.Join(t.TempDir(), "données, 1.vhdx")
	must(t, Create(t.Context(), path, "cache", size))
	return path
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func identity(t *testing.T, path string) (diskID [16]byte, filesystem *ext4.Filesystem) {
	f, err := os.Open(path)
	must(t, err)
	defer f.Close()
	disk, _, err := openDisk(f)
	must(t, err)
	filesystem, err = ext4.Open(disk, disk.Size())
	must(t, err)
	return disk.ID(), filesystem
}

func TestCreate(t *testing.T) {
	path := create(t, 20*gib-1)
	info, err := Stat(path)
	if want := (Info{Size: 20 * gib, FileSize: 8 * mib, Label: "cache"}); err != nil || info != want {
		t.Errorf("got %+v (%v), want %+v", info, err, want)
	}
	id, filesystem := identity(t, path)
	must(t, Create(t.Context(), path, "cache", 20*gib))
	if otherID, other := identity(t, path); otherID == id || other.UUID == filesystem.UUID {
		t.Error("two volumes share a disk id or a UUID")
	}
	if filesystem.FreeInodes < 1_300_000 {
		t.Errorf("it has only %d inodes", filesystem.FreeInodes)
	}
	disktest.CheckVHDX(t, path, 20*gib)
	raw := disktest.Raw(t, path)
	disktest.Fsck(t, raw)
	if out := disktest.Run(t, "dumpe2fs", "-h", "-o", "superblock=32768", raw); !strings.Contains(out, "cache") {
		t.Errorf("the backup superblock lacks the label:\n%s", out)
	}
}

// This needs no other program, so it also runs where open files cannot be replaced.
func TestGrowThenCompact(t *testing.T) {
	path := create(t, gib)
	must(t, Grow(t.Context(), path, 200*gib))
	got, err := Compact(t.Context(), path)
	if err != nil || got.ZerosOnly != nil || got.After != got.Before-mib { // growing had left the old table behind
		t.Errorf("got %+v, %v", got, err)
	}
	if info, err := Stat(path); err != nil || info != (Info{Size: 200 * gib, FileSize: got.After, Label: "cache"}) {
		t.Errorf("got %+v, %v", info, err)
	}
	disktest.CheckWindowsRules(t, path, 200*gib)
}

func BenchmarkCreate(b *testing.B) {
	for b.Loop() {
		create(b, 20*gib)
	}
}

// used returns a volume to which QEMU has added the file "kept", and 8 MiB that
// have been deleted since. debugfs makes the further requests.
func used(t *testing.T, requests ...string) string {
	path, dir := create(t, 64*mib), t.TempDir()
	raw := disktest.Raw(t, path)
	must(t, os.WriteFile(filepath.Join(dir, "gone"), disktest.Noise(1, 8<<20), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "kept"), kept, 0o600))
	for _, request := range append([]string{"write " + dir + "/gone gone", "write " + dir + "/kept kept", "rm gone"}, requests...) {
		disktest.Run(t, "debugfs", "-w", "-R", request, raw)
	}
	disktest.Update(t, path, raw)
	return path
}

var kept = disktest.Noise(2, 1<<20+5)

func wantKept(t *testing.T, path string, size int64) {
	t.Helper()
	disktest.CheckVHDX(t, path, size)
	raw := disktest.Raw(t, path)
	disktest.Fsck(t, raw)
	if disktest.Debugfs(t, raw, "cat kept") != string(kept) {
		t.Error("the file has changed")
	}
}

func TestCompactDropsFreeSpace(t *testing.T) {
	path := used(t)
	id, _ := identity(t, path)
	before := int64(len(read(t, path)))
	got, err := Compact(t.Context(), path)
	must(t, err)
	if want := (Compacted{Before: before, After: int64(len(read(t, path)))}); got != want || got.Before-got.After < 7*mib {
		t.Errorf("got %+v, want %+v and 7 MiB less", got, want)
	}
	if now, _ := identity(t, path); now != id {
		t.Error("the disk id has changed")
	}
	wantKept(t, path, 64*mib)
}

func TestCompactAfterAHardKill(t *testing.T) {
	path := used(t, "feature needs_recovery")
	disktest.Run(t, "qemu-io", "-c", "write -P 0 50M 3M", path)
	disktest.Crash(t, path, "write -P 9 60M 4k", 60*mib) // the bitmaps do not know of this block
	repaired := filepath.Join(t.TempDir(), "repaired.vhdx")
	must(t, os.WriteFile(repaired, read(t, path), 0o600))
	disktest.Run(t, "qemu-img", "check", "-r", "all", repaired)

	got, err := Compact(t.Context(), path)
	if err != nil || !errors.Is(got.ZerosOnly, ErrNotClean) || got.Before-got.After < 3*mib {
		t.Errorf("got %+v (%v), want only the zeros dropped", got, err)
	}
	disktest.CheckVHDX(t, path, 64*mib)
	disktest.Run(t, "qemu-img", "compare", repaired, path)
	disktest.Run(t, "qemu-io", "-r", "-c", "read -P 9 60M 4k", path)
}

func TestGrowWithADirtyLog(t *testing.T) {
	path := used(t)
	disktest.Crash(t, path, "write -P 9 60M 4k", 60*mib)
	if info, err := Stat(path); err != nil || info.Label != "cache" {
		t.Errorf("with a dirty log: %+v, %v", info, err)
	}
	must(t, Grow(t.Context(), path, 5*gib))
	disktest.Run(t, "qemu-io", "-r", "-c", "read -P 9 60M 4k", "-c", "read -P 0 4G 1M", path)
	wantKept(t, path, 5*gib)

	grown := read(t, path)
	must(t, Grow(t.Context(), path, gib))
	if !bytes.Equal(read(t, path), grown) {
		t.Error("a smaller size has changed the volume")
	}
}

func TestFailuresLoseNothing(t *testing.T) {
	path := create(t, gib)
	whole := read(t, path)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	compact := func(ctx context.Context) error {
		_, err := Compact(ctx, path)
		return err
	}
	grow := func(ctx context.Context) error { return Grow(ctx, path, 2*gib) }
	check := func(content []byte, err error, want string) {
		t.Helper()
		left, _ := os.ReadDir(filepath.Dir(path))
		if err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 || !bytes.Equal(read(t, path), content) {
			t.Errorf("got %v and the files %v, want %q and no change", err, left, want)
		}
	}
	check(whole, Create(t.Context(), path, "a label that is too long", gib), "at most 16 bytes")
	check(whole, Create(t.Context(), path, "cache", 0), "from 8 MiB")
	check(whole, Create(cancelled, path, "cache", gib), "canceled")
	for _, change := range []func(context.Context) error{compact, grow} {
		must(t, os.WriteFile(path, whole, 0o600))
		check(whole, change(cancelled), "canceled")

		holder, err := openExclusive(path)
		must(t, err)
		err = change(t.Context())
		holder.Close()
		check(whole, err, "in use")

		must(t, os.Truncate(path, 5*mib))
		check(whole[:5*mib], change(t.Context()), "cut short")

		must(t, os.Remove(path))
		if err := change(t.Context()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("without a file: %v", err)
		}
	}
}
