package ext4

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
)

func openRaw(t *testing.T, raw string) (*Filesystem, error) {
	disk, err := os.ReadFile(raw)
	must(t, err)
	return Open(bytes.NewReader(disk), int64(len(disk)))
}

func TestOpenAgreesWithDebugfs(t *testing.T) {
	raw := writeRaw(t, treeOf(t, map[string]*tree.Node{"a": file([]byte("a")), "b": file([]byte("b"))}), Options{Size: MinSize, Label: "données"})
	offsetOf := func(request string) int64 {
		block, err := strconv.ParseInt(strings.TrimSpace(disktest.Debugfs(t, raw, request)), 10, 64)
		must(t, err)
		return block * blockSize
	}
	a, b, journal := offsetOf("bmap a 0"), offsetOf("bmap b 0"), offsetOf("bmap <8> 0")
	disktest.Run(t, "debugfs", "-w", "-R", "rm a", raw)

	f, err := openRaw(t, raw)
	must(t, err)
	wantText(t, disktest.Debugfs(t, raw, "stats -h"), "name: "+f.Label+" ", fmt.Sprintf("UUID: %x-", f.UUID[:4]),
		fmt.Sprintf("Inode count: %d Block count: %d ", f.Inodes, f.Size/blockSize),
		fmt.Sprintf("Free blocks: %d Free inodes: %d ", f.Free/blockSize, f.FreeInodes))
	usage, err := f.Usage()
	must(t, err)
	for offset, want := range map[int64]bool{0: false, a: true, b: false, b + blockSize: true, journal: false, journal + blockSize: true, MinSize: false} {
		if got := usage.Unused(offset); got != want {
			t.Errorf("Unused(%d) = %v", offset, got)
		}
	}
}

func TestUsageTrustsOnlySoundBitmaps(t *testing.T) {
	for request, want := range map[string]string{
		"feature needs_recovery":                     "not unmounted cleanly",
		"ssv state 3":                                "not unmounted cleanly",
		"zap_block -f <8> -o 31 -l 1 -p 1 0":         "not unmounted cleanly",
		"zap_block -f <8> 0":                         "journal has no superblock",
		"zap_block -o 30 -l 2 1":                     "checksum of group 0",
		"zap_block -o 0 -l 1 2":                      "bitmap of group 0",
		"feature inline_data":                        "not understood",
		"zap_block -o 1144 -l 1 -p 120 0":            "checksum of its superblock",
		"zap_block -o 1080 -l 2 0":                   "no ext4 filesystem",
		"ssv blocks_per_group 0":                     "impossible",
		fmt.Sprint("ssv blocks_count ", MinSize/512): "larger than its disk",
	} {
		raw := writeRaw(t, tree.New(), Options{Size: MinSize})
		disktest.Run(t, "debugfs", "-w", "-R", request, raw)
		f, err := openRaw(t, raw)
		if err == nil {
			_, err = f.Usage()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %q: got %v, want %q", request, err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	disk, err := os.ReadFile(writeRaw(f, tree.New(), Options{Size: MinSize}))
	must(f, err)
	f.Add(bytes.Clone(disk[superblockOffset:][:superblockSize]), bytes.Clone(disk[blockSize:][:descriptorSize]))
	f.Fuzz(func(t *testing.T, super, group []byte) {
		s, d := disk[superblockOffset:][:superblockSize], disk[blockSize:][:descriptorSize]
		clear(s[copy(s, super):])
		clear(d[copy(d, group):])
		// Right checksums let the damage through.
		put(s[superblockSize-4:], superblockChecksum(s))
		put(d[descriptorChecksumOffset:], descriptorChecksum(d, 0, get[superblock](s).ChecksumSeed))
		filesystem, err := Open(bytes.NewReader(disk), MinSize)
		if err != nil {
			return
		}
		if filesystem.Size > MinSize || filesystem.Free > filesystem.Size {
			t.Errorf("impossible sizes: %+v", filesystem)
		}
		if usage, err := filesystem.Usage(); err == nil && usage.Unused(MinSize) {
			t.Error("a block beyond the filesystem is called unused")
		}
	})
}

func FuzzACL(f *testing.F) {
	f.Add(sampleACL)
	f.Add(acl([3]int32{1, 7, -1}, [3]int32{4, 5, -1}, [3]int32{32, 0, -1}))
	f.Fuzz(func(t *testing.T, value []byte) {
		stored, err := encodeACL(value)
		if err != nil && !errors.Is(err, errACL) || err == nil && (len(stored) < 16 || len(stored) >= len(value)) {
			t.Errorf("%x becomes %x (%v)", value, stored, err)
		}
	})
}
