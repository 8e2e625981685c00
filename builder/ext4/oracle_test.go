package ext4

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	diskfile "github.com/diskfs/go-diskfs/backend/file"
	diskfs "github.com/diskfs/go-diskfs/filesystem/ext4"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

func TestDebugfsReadsEachFeature(t *testing.T) {
	linked := &tree.Node{Mode: fs.ModeSetuid | 0o755, UID: 70000, GID: 42, ModTime: time.Date(2100, 1, 2, 3, 4, 5, 6, time.UTC)}
	files := tree.New()
	for path, n := range map[string]*tree.Node{
		"a": linked, "b/c": linked, "text": file([]byte("hello")),
		"short": symlink(strings.Repeat("s", 59)), "long": symlink(strings.Repeat("l", 60)),
		"null": {Mode: fs.ModeDevice | fs.ModeCharDevice, Major: 1, Minor: 3}, "nvme": {Mode: fs.ModeDevice, Major: 259, Minor: 70000},
		"ping": withXattr("security.capability", capNetRaw), "acl": withXattr("system.posix_acl_access", sampleACL),
		"full": withXattr("user.a", bytes.Repeat([]byte("v"), 4040)),
		"late": {ModTime: time.Date(2400, 1, 1, 0, 0, 0, 0, time.UTC)},
		"old":  {ModTime: time.Date(1800, 1, 1, 0, 0, 0, 0, time.UTC)},
	} {
		must(t, files.Put(path, n))
	}
	raw := writeRaw(t, files, Options{Size: 1 << 30, Label: "sixteen-letters!", Time: time.Unix(1700000000, 0)})
	disktest.Fsck(t, raw)
	for request, want := range map[string][]string{
		"stats -h": {
			"Overhead clusters: 12314", "Flex block group size: 16",
			"volume name: sixteen-letters!", "state: clean", "created: Tue Nov 14 22:13:20 2023",
			"features: has_journal ext_attr dir_index filetype extent 64bit flex_bg metadata_csum_seed " +
				"sparse_super large_file huge_file dir_nlink extra_isize metadata_csum ",
		},
		"stat b/c":         {"Mode: 04755", "User: 70000 Group: 42", "Links: 2", "Jan 2 03:04:05 2100"},
		"stat late":        {"Apr 4 16:10:39 2310"},
		"stat old":         {"mtime: 0x80000000:00000000"},
		"stat lost+found":  {"Inode: 11", "Mode: 0700", "Size: 16384"},
		"stat short":       {"Fast link dest", "Blockcount: 0"},
		"cat long":         {strings.Repeat("l", 60)},
		"cat text":         {"hello"},
		"stat null":        {"character special", "01:03"},
		"stat nvme":        {"block special", "259:70000"},
		"stat ping":        {"security.capability (20) = 01 00 00 02 00 20", "File ACL: 0 "},
		"ea_list acl":      {"system.posix_acl_access (36) = 01 00 00 00 01 00 06 00 02 00 07 00 70 11 01 00"},
		"ea_list full":     {"user.a (4040)"},
		"logdump":          {"Journal starts at block 0, transaction 1"},
		"dump_extents <8>": {"0 - 4095"},
	} {
		wantText(t, disktest.Debugfs(t, raw, request), want...)
	}
}

func TestHashAgreesWithDebugfs(t *testing.T) {
	for _, length := range []int{1, 4, 5, 31, 32, 33, 64, 255} {
		name := strings.Repeat("né", 128)[:length]
		out := disktest.Run(t, "debugfs", "-R", "dx_hash -h 4 -s 01000000-0200-0000-0300-000004000000 "+name)
		wantText(t, out, fmt.Sprintf(" is %#x ", hashSeed{1, 2, 3, 4}.hash(name)))
	}
}

func TestLargeDirectories(t *testing.T) {
	testenv.Heavy(t)
	nodes := map[string]*tree.Node{}
	const perLeaf = leafRoom / (entryHeaderSize + 256)
	counts := []int{perLeaf, perLeaf + 1, rootLimit * perLeaf, rootLimit*perLeaf + 1, nodeLimit*perLeaf + 1}
	for _, count := range counts {
		n := file(nil)
		for i := range count {
			nodes[fmt.Sprintf("%d/%0255d", count, i)] = n
		}
	}
	files := treeOf(t, nodes)
	raw := writeRaw(t, files, Options{Size: 64 * mib})
	disktest.Fsck(t, raw)
	for i, want := range []string{"Not a hash-indexed", "Indirect levels: 0", "Indirect levels: 0", "Indirect levels: 1", "Indirect levels: 1"} {
		out := disktest.Debugfs(t, raw, fmt.Sprint("htree ", counts[i]))
		wantText(t, out[:min(len(out), 300)], want)
	}
	checkMounted(t, raw, files)
}

// Names of one hash that lie in two leaves can be found only through a mark in the index.
func TestHashCollisionAcrossLeaves(t *testing.T) {
	seed, name := seedsOf([16]byte{}).Hash, func(i int) string { return fmt.Sprintf("%0255d", i) }
	nodes, seen := map[string]*tree.Node{}, map[uint32]int{}
	var shared uint32
	for i := 1; len(nodes) == 0; i++ {
		if shared = seed.hash(name(i)); seen[shared] != 0 {
			nodes["d/"+name(i)], nodes["d/"+name(seen[shared])] = file(nil), file(nil)
		}
		seen[shared] = i
	}
	for i := 1; len(nodes) < 16; i++ { // a leaf takes 15
		if seed.hash(name(i)) < shared {
			nodes["d/"+name(i)] = file(nil)
		}
	}
	files := treeOf(t, nodes)
	raw := writeRaw(t, files, Options{Size: MinSize})
	disktest.Fsck(t, raw)
	wantText(t, disktest.Debugfs(t, raw, "htree d"), fmt.Sprintf("Hash 0x%08x (**)", shared|1))
	checkMounted(t, raw, files)
}

func TestMoreSubdirectoriesThanLinksCanCount(t *testing.T) {
	testenv.Slow(t)
	files := tree.New()
	for i := range maxLinks - 1 {
		must(t, files.Put(fmt.Sprint("d/", i), dir()))
	}
	raw := writeRaw(t, files, Options{Size: 512 * mib})
	disktest.Fsck(t, raw)
	wantText(t, disktest.Debugfs(t, raw, "stat d"), "Links: 1 ")
}

// repeated is endless content.
type repeated []byte

func (r repeated) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], r[(offset+int64(n))%int64(len(r)):])
	}
	return n, nil
}

func TestExtentTrees(t *testing.T) {
	testenv.Slow(t)
	stripe := repeated(append(disktest.Noise(1, blockSize), zeroBlock[:]...))
	nodes := map[string]*tree.Node{"dense": {Content: tree.Section(repeated(disktest.Noise(2, 100_003)), 0, 420*mib+1)}}
	depths := map[int64]int{4: 0, 5: 1, 4 * extentsInBlock: 1, 4*extentsInBlock + 1: 2}
	for extents := range depths {
		nodes[fmt.Sprint("striped", extents)] = &tree.Node{Content: tree.Section(stripe, 0, extents*2*blockSize)}
	}
	files := treeOf(t, nodes)
	raw := writeRaw(t, files, Options{Size: 1 << 30})
	disktest.Fsck(t, raw)
	// The large file had to go around this backup, which can stand in for the superblock.
	disktest.Run(t, "debugfs", "-w", "-R", "zap_block 1", raw)
	repair, _ := disktest.Try(t, "e2fsck", "-p", "-b", "98304", raw)
	wantText(t, repair, " 16/131072 files")
	disktest.Fsck(t, raw)
	for extents, depth := range depths {
		wantText(t, disktest.Debugfs(t, raw, fmt.Sprint("dump_extents striped", extents)), fmt.Sprintf(" 0/ %d 1/", depth))
	}
	wantText(t, disktest.Debugfs(t, raw, "dump_extents dense"), " 32768 ")
	checkMounted(t, raw, files)
}

func TestSparseFileLargerThanTheDisk(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the host's holes are known only on Linux")
	}
	f, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	must(t, err)
	defer f.Close()
	const size = 1 << 40
	_, err = f.WriteAt([]byte("far"), size/2)
	must(t, err)
	must(t, f.Truncate(size))
	raw := writeRaw(t, treeOf(t, map[string]*tree.Node{"f": {Content: tree.HostFile(f.Name(), size)}}), Options{Size: MinSize})
	disktest.Fsck(t, raw)
	wantText(t, disktest.Debugfs(t, raw, "stat f"), "Size: 1099511627776", "Blockcount: 8 ", "EXTENTS: (134217728):")
}

func TestSecondReader(t *testing.T) {
	want, nodes := map[string][]byte{}, map[string]*tree.Node{"ping": withXattr("security.capability", capNetRaw)}
	for i := range 400 {
		path := fmt.Sprint("usr/lib/résumé ", i)
		want[path] = disktest.Noise(byte(i), 1+37*i)
		nodes[path] = file(want[path])
	}
	disk, err := diskfile.OpenFromPath(writeRaw(t, treeOf(t, nodes), Options{Size: 32 * mib, Label: "second"}), true)
	must(t, err)
	defer disk.Close()
	filesystem, err := diskfs.Read(disk, 32*mib, 0, 0)
	must(t, err)
	for path, data := range want {
		if got, err := filesystem.ReadFile(path); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%s has other content (%v)", path, err)
		}
	}
	xattrs, err := filesystem.GetXattr("ping")
	if err != nil || !bytes.Equal(xattrs["security.capability"], capNetRaw) || filesystem.Label() != "second" {
		t.Errorf("got the attributes %q (%v) and the label %q", xattrs, err, filesystem.Label())
	}
}

func TestResize2fs(t *testing.T) {
	files := randomTree(t, 5)
	raw := writeRaw(t, files, Options{Size: 1 << 30, Time: time.Unix(1700000000, 0)})
	for _, size := range []string{"20G", "900M"} {
		wantText(t, disktest.Run(t, "resize2fs", raw, size), "is now")
		disktest.Fsck(t, raw)
	}
	checkMounted(t, raw, files)
}

func TestKernelWrites(t *testing.T) {
	nodes := map[string]*tree.Node{}
	for i := range 3000 {
		nodes[fmt.Sprint("big/old-", i)] = file([]byte("x"))
	}
	raw := writeRaw(t, treeOf(t, nodes), Options{Size: 2 << 30})
	mounted, unmount := disktest.Mount(t, raw, "rw")
	for i := range 3000 {
		must(t, os.WriteFile(fmt.Sprint(mounted, "/big/new-", i), []byte("y"), 0o644))
		if i%2 == 0 {
			must(t, os.Remove(fmt.Sprint(mounted, "/big/old-", i)))
			must(t, os.Mkdir(fmt.Sprint(mounted, "/", i), 0o755))
		}
	}
	unmount()
	disktest.Fsck(t, raw)
}
