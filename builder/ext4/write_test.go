package ext4

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
)

func TestRandomTrees(t *testing.T) {
	seeds := uint64(16)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			files := randomTree(t, seed)
			raw := writeRaw(t, files, Options{Size: []int64{64 * mib, 129 * mib, 9<<30 + blockSize, 385 * mib}[seed%4]})
			disktest.Fsck(t, raw)
			checkMounted(t, raw, files)
		})
	}
}

func TestSizes(t *testing.T) {
	const group = blocksPerGroup * blockSize
	for _, size := range []int64{MinSize, MinSize + 513, group, group + blockSize, group + 3*blockSize, 2*group + blockSize, 6 << 30, 64*group + mib, 1 << 40} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			if size > 1<<36 && testing.Short() {
				t.Skip("too slow for -short")
			}
			disktest.Fsck(t, writeRaw(t, tree.New(), Options{Size: size}))
		})
	}
}

// A recorder is a disk that keeps only a digest of the calls made to it.
type recorder struct {
	calls  int
	digest [sha256.Size]byte
	err    error
}

func (r *recorder) WriteAt(p []byte, offset int64) (int, error) {
	r.calls++
	r.digest = sha256.Sum256(fmt.Append(r.digest[:], offset, sha256.Sum256(p)))
	return len(p), r.err
}

func TestSameTreeSameWrites(t *testing.T) {
	write := func(files *tree.Tree, label string) (disk recorder, uuid [16]byte) {
		uuid, err := Write(t.Context(), &disk, files, Options{Size: 1 << 30, Label: label})
		must(t, err)
		return disk, uuid
	}
	first, uuid := write(randomTree(t, 1), "a")
	if second, _ := write(randomTree(t, 1).Clone(), "a"); first != second {
		t.Error("one tree was written in two ways")
	}
	seen := map[[16]byte]bool{uuid: true}
	for _, other := range []struct{ name, data, label string }{{"a", "x", "a"}, {"b", "x", "a"}, {"a", "y", "a"}, {"a", "x", "b"}} {
		_, uuid := write(treeOf(t, map[string]*tree.Node{other.name: file([]byte(other.data))}), other.label)
		if seen[uuid] {
			t.Errorf("%v has the UUID of another filesystem", other)
		}
		seen[uuid] = true
	}
}

func TestHolesOfTheSourceDoNotMatter(t *testing.T) {
	data := make([]byte, 5*mib+17)
	sparse, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	must(t, err)
	for _, offset := range []int64{readSize - 1, 2*mib + 5, 3 * mib} {
		data[offset] = 1
		_, err := sparse.WriteAt([]byte{1}, offset)
		must(t, err)
	}
	must(t, errors.Join(sparse.Truncate(int64(len(data))), sparse.Close()))
	var disks [2]recorder
	for i, content := range []tree.Content{tree.Bytes(data), tree.HostFile(sparse.Name(), int64(len(data)))} {
		_, err := Write(t.Context(), &disks[i], treeOf(t, map[string]*tree.Node{"f": {Content: content}}), Options{Size: MinSize})
		must(t, err)
	}
	if disks[0] != disks[1] {
		t.Error("a sparse file is written otherwise than its dense copy")
	}
}

// Updates are small only if the data of files stays in one piece.
func TestAddingAFileLeavesOtherDataAlone(t *testing.T) {
	nodes := map[string]*tree.Node{}
	var before, after []byte
	for i := range 40 {
		data := disktest.Noise(byte(i), (1+i)*blockSize)
		nodes[fmt.Sprintf("%02d/file", i)], nodes[fmt.Sprintf("%02d/link", i)] = file(data), symlink(strings.Repeat("x", 100))
		if i < 20 {
			before = append(before, data...)
		} else {
			after = append(after, data...)
		}
	}
	nodes["19/new/file"] = file([]byte("new"))
	disk, err := os.ReadFile(writeRaw(t, treeOf(t, nodes), Options{Size: 16 * mib}))
	must(t, err)
	if at := bytes.Index(disk, before); at < 0 || bytes.Index(disk, after) != at+len(before)+blockSize {
		t.Error("the data is not in the order of its paths, with only the new block between")
	}
}

func TestTooLargeSaysWhatIsNeeded(t *testing.T) {
	empties := map[string]*tree.Node{}
	for i := range 40000 {
		empties[fmt.Sprint(i%100, "/", i)] = file(nil)
	}
	striped := bytes.Repeat(append(disktest.Noise(1, blockSize), zeroBlock[:]...), 3000)
	for name, nodes := range map[string]map[string]*tree.Node{
		"data":   {"a": file(disktest.Noise(1, 9*mib))},
		"holes":  {"a": file(striped)},
		"inodes": empties,
	} {
		t.Run(name, func(t *testing.T) {
			files := treeOf(t, nodes)
			need := func(size int64) int64 {
				var disk recorder
				_, err := Write(t.Context(), &disk, files, Options{Size: size})
				large, ok := errors.AsType[*TooLargeError](err)
				if !ok || disk.calls > 0 {
					t.Fatalf("in %d bytes: got %v after %d writes, want a TooLargeError before any", size, err, disk.calls)
				}
				return large.Need
			}
			size := need(MinSize)
			if again := need(size - mib); again != size {
				t.Errorf("it needs %d bytes, and then %d", size, again)
			}
			disktest.Fsck(t, writeRaw(t, files, Options{Size: size}))
		})
	}
}

func TestRefusals(t *testing.T) {
	shared, many := dir(), map[string]*tree.Node{}
	for i, n := 0, file(nil); i <= maxLinks; i++ {
		many[fmt.Sprint("d/", i)] = n
	}
	for _, test := range []struct {
		nodes   map[string]*tree.Node
		options Options
		want    string
	}{
		{options: Options{Size: MinSize - 1}, want: "from 8 MiB to 16 TiB"},
		{options: Options{Size: MaxSize + 1}, want: "from 8 MiB to 16 TiB"},
		{options: Options{Size: MinSize, Label: "seventeen-letters"}, want: "at most 16 bytes"},
		{nodes: map[string]*tree.Node{"lost+found": file(nil)}, want: "needs that name for a directory"},
		{nodes: map[string]*tree.Node{"a": shared, "b": shared}, want: `"/a": a directory has a second name`},
		{nodes: many, want: "more than 65000 hard links"},
		{nodes: map[string]*tree.Node{"a/b": symlink("")}, want: `"/a/b": a link's target`},
		{nodes: map[string]*tree.Node{"a": symlink(strings.Repeat("x", 4096))}, want: "1 to 4095 bytes"},
		{nodes: map[string]*tree.Node{"a": {Mode: fs.ModeDevice, Major: 4096}}, want: "no device 4096:0"},
		{nodes: map[string]*tree.Node{"a": {Mode: fs.ModeIrregular}}, want: "cannot have the mode"},
		{nodes: map[string]*tree.Node{"a": {Content: tree.HostFile("none", 1<<44)}}, want: "smaller than 16 TiB"},
		{nodes: map[string]*tree.Node{"a": withXattr("user.a", make([]byte, 4041))}, want: "4 bytes too large"},
		{nodes: map[string]*tree.Node{"a": withXattr("com.apple.x", nil)}, want: "not a name that Linux allows"},
		{nodes: map[string]*tree.Node{"a": withXattr("system.posix_acl_access", sampleACL[:20])}, want: "not a valid ACL"},
	} {
		if test.options.Size == 0 {
			test.options.Size = 1 << 30
		}
		var disk recorder
		_, err := Write(t.Context(), &disk, treeOf(t, test.nodes), test.options)
		if err == nil || !strings.Contains(err.Error(), test.want) || disk.calls > 0 {
			t.Errorf("got %v after %d writes, want %q before any", err, disk.calls, test.want)
		}
	}
}

func TestFailuresOnTheWay(t *testing.T) {
	large := treeOf(t, map[string]*tree.Node{"a": file(disktest.Noise(1, 12*mib))})
	options := Options{Size: 1 << 30, Time: time.Now()}
	for _, files := range []*tree.Tree{tree.New(), large} {
		if _, err := Write(t.Context(), &recorder{err: syscall.ENOSPC}, files, options); err != syscall.ENOSPC { //nolint:errorlint // no file is to blame
			t.Errorf("on a full disk: %v", err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Write(ctx, &recorder{}, large, options); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	short := treeOf(t, map[string]*tree.Node{"a": {Content: tree.Section(strings.NewReader("abc"), 0, 4)}})
	if _, err := Write(t.Context(), &recorder{}, short, options); err == nil || err.Error() != `cannot store "/a": unexpected EOF` {
		t.Errorf("with content cut short: %v", err)
	}
}
