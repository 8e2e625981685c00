package ext4

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
)

var must = disktest.Must

func file(data []byte) *tree.Node { return &tree.Node{Mode: 0o644, Content: tree.Bytes(data)} }

func dir() *tree.Node { return &tree.Node{Mode: fs.ModeDir | 0o755} }

func symlink(target string) *tree.Node {
	return &tree.Node{Mode: fs.ModeSymlink | 0o777, Target: target}
}

func withXattr(name string, value []byte) *tree.Node {
	return &tree.Node{Mode: 0o644, Xattrs: map[string][]byte{name: value}}
}

// treeOf has a /lost+found, so that it reads back the same.
func treeOf(t testing.TB, nodes map[string]*tree.Node) *tree.Tree {
	files := tree.New()
	must(t, files.Put("lost+found", &tree.Node{Mode: fs.ModeDir | 0o700}))
	for path, n := range nodes {
		must(t, files.Put(path, n))
	}
	return files
}

// acl takes a tag, permissions and an id for each entry.
func acl(entries ...[3]int32) []byte {
	b := []byte{2, 0, 0, 0}
	for _, e := range entries {
		b = binary.LittleEndian.AppendUint32(b, uint32(e[0]|e[1]<<16))
		b = binary.LittleEndian.AppendUint32(b, uint32(e[2]))
	}
	return b
}

var (
	sampleACL = acl([3]int32{1, 6, -1}, [3]int32{2, 7, 70000}, [3]int32{4, 4, -1}, [3]int32{8, 5, 42}, [3]int32{16, 4, -1}, [3]int32{32, 4, -1})
	capNetRaw = []byte("\x01\x00\x00\x02\x00\x20\x00\x00" + strings.Repeat("\x00", 12))
)

// writeRaw writes a tree to a raw disk, and returns its path.
func writeRaw(t testing.TB, files *tree.Tree, options Options) string {
	t.Helper()
	f, err := os.Create(filepath.Join(t.TempDir(), "disk.raw"))
	must(t, err)
	defer f.Close()
	must(t, f.Truncate(options.Size))
	_, err = Write(t.Context(), f, files, options)
	must(t, err)
	return f.Name()
}

// checkMounted has the kernel look up and read every file.
func checkMounted(t *testing.T, raw string, want *tree.Tree) {
	t.Helper()
	t.Run("kernel", func(t *testing.T) {
		mounted, _ := disktest.Mount(t, raw, "ro")
		got, err := tree.ReadDir(t.Context(), mounted)
		must(t, err)
		if diff := cmp.Diff(disktest.Describe(t, want), disktest.Describe(t, got)); diff != "" {
			t.Errorf("the kernel reads another tree (-want +got):\n%.4000s", diff)
		}
	})
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), part) {
			t.Errorf("%q is not in:\n%.3000s", part, got)
		}
	}
}

// randomTree has every kind of node, with sizes that gather at the edges of the format.
func randomTree(t testing.TB, seed uint64) *tree.Tree {
	r := rand.New(rand.NewPCG(seed, 0))
	near := func(edges ...int) int { return max(edges[r.IntN(len(edges))]+r.IntN(5)-2, 0) }
	text := func(length int) string {
		b := make([]byte, length)
		for i := range b {
			if b[i] = byte(1 + r.IntN(255)); b[i] == '/' || b[i] == '.' {
				b[i] = '_'
			}
		}
		return string(b)
	}
	files, dirs, others := treeOf(t, nil), []string{"", "/lost+found"}, []*tree.Node{file(nil)}
	for i := range 1 + r.IntN(800) {
		path := dirs[r.IntN(1+r.IntN(len(dirs)))] + "/" + fmt.Sprint(i, "-") + text(near(2, 8, 28, 60, 249))
		n := &tree.Node{
			Mode: fs.FileMode(r.IntN(0o1000)) | fs.FileMode(r.Uint32())&(fs.ModeSetuid|fs.ModeSetgid|fs.ModeSticky),
			UID:  r.Uint32() >> r.IntN(33), GID: r.Uint32() >> r.IntN(33),
			ModTime: time.Unix(r.Int64N(3<<32-2)-1<<31+1, r.Int64N(1e9)), Xattrs: map[string][]byte{},
		}
		switch kind := r.IntN(14); {
		case kind == 0 && len(path) < 3000:
			n.Mode |= fs.ModeDir
			n.Xattrs["system.posix_acl_default"], dirs = sampleACL, append(dirs, path)
		case kind == 1:
			n.Mode, n.Target = fs.ModeSymlink|0o777, text(near(3, 60, 4093))
		case kind == 2:
			n.Mode |= fs.ModeDevice | fs.FileMode(r.Uint32())&fs.ModeCharDevice
			n.Major, n.Minor = uint32(near(2, 256, 4093)), uint32(near(2, 256, 1<<20-3))
		case kind == 3:
			n.Mode |= []fs.FileMode{fs.ModeNamedPipe, fs.ModeSocket}[r.IntN(2)]
		case kind == 4:
			must(t, files.Put(path, others[r.IntN(len(others))]))
			continue
		default:
			data := disktest.Noise(byte(i), near(0, 60, 1000, 4096, 8192, 50000, readSize>>r.IntN(4)))
			for range r.IntN(8) {
				from := r.IntN(len(data) + 1)
				clear(data[from:min(from+r.IntN(3*blockSize), len(data))])
			}
			n.Content = tree.Bytes(data)
			for range r.IntN(4) {
				n.Xattrs["user."+text(near(3, 40, 248))] = []byte(text(near(0, 30, 68, 700)))
			}
			if r.IntN(4) == 0 {
				n.Xattrs["security.capability"], n.Xattrs["system.posix_acl_access"] = capNetRaw, sampleACL
				n.Mode = n.Mode&^fs.ModePerm | 0o644 // what that ACL implies
			}
		}
		if r.IntN(4) == 0 {
			n.Xattrs["trusted."+text(near(3, 20))] = []byte(text(near(0, 60)))
		}
		if must(t, files.Put(path, n)); !n.Mode.IsDir() {
			others = append(others, n)
		}
	}
	return files
}
