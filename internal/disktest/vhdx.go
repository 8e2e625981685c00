package disktest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const mib = 1 << 20

// Raw has qemu-img convert a VHDX, and returns the path of the result.
func Raw(t testing.TB, vhdx string) string {
	t.Helper()
	raw := filepath.Join(t.TempDir(), "disk.raw")
	Run(t, "qemu-img", "convert", "-f", "vhdx", "-O", "raw", vhdx, raw)
	return raw
}

// Update has QEMU write into a VHDX what a raw disk holds, as if a guest had.
func Update(t testing.TB, vhdx, raw string) {
	t.Helper()
	// An empty overlay on raw, rebased onto the VHDX, is just their difference.
	overlay := filepath.Join(t.TempDir(), "difference.qcow2")
	Run(t, "qemu-img", "create", "-f", "qcow2", "-b", raw, "-F", "raw", overlay)
	Run(t, "qemu-img", "rebase", "-b", vhdx, "-F", "vhdx", overlay)
	Run(t, "qemu-img", "commit", overlay)
}

// Crash has QEMU run a qemu-io command that adds a block to a VHDX, and fail
// between logging the block's entry and putting it in the table. Only a reader
// that replays the log sees the data.
func Crash(t testing.TB, vhdx, command string, diskOffset int64) {
	t.Helper()
	f := readStructure(t, vhdx)
	entry := f.batOffset + 8*(diskOffset/mib+diskOffset/mib/chunkRatio)
	name, _ := json.Marshal(vhdx)
	// The raw driver raises the event on which blkdebug starts to refuse that sector.
	spec := fmt.Sprintf(`json:{"driver": "vhdx", "file": {"driver": "raw", "file": {"driver": "blkdebug",
		"inject-error": [{"event": "write_aio", "iotype": "write", "sector": %d}],
		"image": {"driver": "file", "filename": %s}}}}`, entry/512, name)
	if out, _ := Try(t, "qemu-io", "-c", command, spec); !strings.Contains(out, "Input/output error") {
		t.Fatalf("qemu-io did not meet the error:\n%s", out)
	}
	if out, _ := Try(t, "qemu-img", "info", vhdx); !strings.Contains(out, "log that needs to be replayed") {
		t.Fatalf("QEMU left no log:\n%s", out)
	}
}

// CheckVHDX fails the test unless qemu-img and libvhdi accept a VHDX with
// blocks of 1 MiB as a dynamic disk of this size, and it keeps the rules that
// Windows has beyond theirs.
func CheckVHDX(t testing.TB, path string, size int64) {
	t.Helper()
	CheckWindowsRules(t, path, size)
	if out := Run(t, "qemu-img", "check", "-f", "vhdx", path); !strings.Contains(out, "No errors") {
		t.Errorf("qemu-img check:\n%s", out)
	}
	want := fmt.Sprintf("(%d bytes)", size)
	if out := Run(t, "qemu-img", "info", path); !strings.Contains(out, want) || !strings.Contains(out, "cluster_size: 1048576") {
		t.Errorf("qemu-img info does not show %s in blocks of 1 MiB:\n%s", want, out)
	}
	if out := Run(t, "vhdiinfo", path); !strings.Contains(out, want) || !strings.Contains(out, "Dynamic") {
		t.Errorf("vhdiinfo does not show a dynamic disk of %s:\n%s", want, out)
	}
}

const chunkRatio = 4096

// structure is read by offsets, so that it shares no mistake with the writer.
type structure struct {
	head, bat []byte
	batOffset int64
	fileSize  int64
	optional  bool       // a region is not marked as required
	parts     [][2]int64 // the offset and length of the log and the regions
}

func readStructure(t testing.TB, path string) structure {
	t.Helper()
	file, err := os.Open(path)
	Must(t, err)
	defer file.Close()
	read := func(offset, length int64) []byte {
		b := make([]byte, length)
		_, err := file.ReadAt(b, offset)
		Must(t, err)
		return b
	}
	le := binary.LittleEndian
	s := structure{head: read(0, mib)}
	s.fileSize, err = file.Seek(0, io.SeekEnd)
	Must(t, err)
	header, regions := s.head[64<<10:], s.head[192<<10:]
	s.parts = append(s.parts, [2]int64{int64(le.Uint64(header[72:])), int64(le.Uint32(header[68:]))})
	for i := range le.Uint32(regions[8:]) {
		entry := regions[16+32*i:]
		offset, length := int64(le.Uint64(entry[16:])), int64(le.Uint32(entry[24:]))
		s.optional = s.optional || le.Uint32(entry[28:]) != 1
		if s.parts = append(s.parts, [2]int64{offset, length}); le.Uint32(entry) == 0x2DC27766 {
			s.batOffset, s.bat = offset, read(offset, length)
		}
	}
	return s
}

// CheckWindowsRules is the part of [CheckVHDX] that needs no program.
func CheckWindowsRules(t testing.TB, path string, size int64) {
	t.Helper()
	s := readStructure(t, path)
	if s.optional {
		t.Error("a region is not marked as required")
	}
	if !bytes.Equal(s.head[192<<10:256<<10], s.head[256<<10:320<<10]) {
		t.Error("the region tables differ")
	}
	for _, header := range [][]byte{s.head[64<<10:], s.head[128<<10:]} {
		if string(header[:4]) != "head" || [16]byte(header[48:]) != [16]byte{} {
			t.Error("a header is missing, or has an open log")
		}
	}
	blocks := (size + mib - 1) / mib
	for i := range int64(len(s.bat) / 8) {
		entry := int64(binary.LittleEndian.Uint64(s.bat[8*i:]))
		isBlock := i%(chunkRatio+1) != chunkRatio && i-i/(chunkRatio+1) < blocks
		if isBlock && entry%mib == 6 {
			s.parts = append(s.parts, [2]int64{entry - 6, mib})
		} else if isBlock && entry != 2 || !isBlock && entry != 0 {
			t.Fatalf("entry %d of the table is %#x", i, entry)
		}
	}
	taken := map[int64]bool{0: true}
	for _, part := range s.parts {
		for at := part[0]; at < part[0]+part[1]; at += mib {
			if at%mib != 0 || taken[at] || at+mib > s.fileSize {
				t.Fatalf("the MiB at %d is misaligned, used twice or cut short", at)
			}
			taken[at] = true
		}
	}
}
