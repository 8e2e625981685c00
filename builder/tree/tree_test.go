package tree_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
)

var must = disktest.Must

func link(target string) *tree.Node { return &tree.Node{Mode: fs.ModeSymlink | 0o777, Target: target} }

func file(text string) *tree.Node { return &tree.Node{Mode: 0o644, Content: tree.Bytes([]byte(text))} }

func wantTree(t *testing.T, got *tree.Tree, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, disktest.Describe(t, got)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func Example() {
	t := tree.New()
	_ = t.Put("/bin", &tree.Node{Mode: fs.ModeSymlink | 0o777, Target: "usr/bin"})
	_ = t.Put("/bin/hello", &tree.Node{Mode: 0o755, Content: tree.Bytes([]byte("#!/bin/sh\n"))})
	for path, node := range t.All() {
		fmt.Println(node.Mode, path)
	}
	// Output:
	// drwxr-xr-x /
	// Lrwxrwxrwx /bin
	// drwxr-xr-x /usr
	// drwxr-xr-x /usr/bin
	// -rwxr-xr-x /usr/bin/hello
}

func TestResolve(t *testing.T) {
	files := tree.New()
	for path, n := range map[string]*tree.Node{
		"usr/bin/sh": file(""), "bin": link("usr/bin"), "usr/lib/abs": link("/bin/sh"),
		"loop": link("loop"), "out": link("usr/../.."), "dangling": link("/run/x"),
	} {
		must(t, files.Put(path, n))
	}
	for path, want := range map[string]string{
		"":                        "/",
		"./bin//sh":               "/usr/bin/sh",
		"/bin/../lib/abs":         "/usr/bin/sh",
		"dangling/y":              "/run/x/y",
		`a\..\b`:                  `/a\..\b`,
		"..":                      "it leaves the root",
		"missing/../../etc":       "it leaves the root",
		"out/etc":                 "it leaves the root",
		"loop":                    "too many levels of symbolic links",
		"bin/sh/x":                `"/usr/bin/sh" is not a directory`,
		"a\x00b":                  "holds a NUL",
		strings.Repeat("a", 256):  "holds a NUL",
		strings.Repeat("a/", 3e3): "directories deep",
	} {
		if got, err := files.Resolve(path); got != want && (err == nil || !strings.HasSuffix(err.Error(), want)) {
			t.Errorf("Resolve(%.40q) = %q, %.200v; want %q", path, got, err, want)
		}
	}
	if _, err := files.Stat("dangling"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Stat of a dangling link: %v", err)
	}
	if n, err := files.Lstat("dangling"); err != nil || n.Target != "/run/x" {
		t.Errorf("Lstat of a dangling link: %v", err)
	}
}

func TestEdits(t *testing.T) {
	files := tree.New()
	must(t, errors.Join(
		files.Put("d/f", file("old")), files.Link("d/f", "hard"), files.Put("d/f", file("new")),
		files.Put("d", &tree.Node{Mode: fs.ModeDir | 0o700, UID: 7}),
		files.Put("l", link("d")), files.Put("l/gone/deep", file("")), files.Remove("l/gone"),
		files.Remove("l"), files.Remove("missing/x"), files.Remove("hard/x"),
	))
	for name, err := range map[string]error{
		"a file over a directory":    files.Put("d", file("")),
		"a file over the root":       tree.New().Put("/", file("")),
		"a hard link to a directory": files.Link("d", "e"),
		"a hard link to nothing":     files.Link("missing", "e"),
		"a path that leaves":         files.Put("new/../../x", file("")),
		"removing the root":          files.Remove("d/.."),
	} {
		if err == nil {
			t.Errorf("%s was allowed", name)
		}
	}
	wantTree(t, files, `"/" drwxr-xr-x 0:0`, `"/d" drwx------ 7:0`, `"/d/f" -rw-r--r-- 0:0 "new"`, `"/hard" -rw-r--r-- 0:0 "old"`)
}

func TestCloneIsIndependent(t *testing.T) {
	files := tree.New()
	must(t, files.Put("d/a", &tree.Node{ModTime: time.Unix(9, 0), Xattrs: map[string][]byte{"user.a": nil}}))
	must(t, errors.Join(files.Link("d/a", "z"), files.Put("d/old", &tree.Node{ModTime: time.Unix(1, 0)})))
	before := disktest.Describe(t, files)
	clone := files.Clone()
	clone.ClampTimes(time.Unix(5, 0))
	clear(clone.Root().Child("z").Xattrs)
	must(t, clone.Put("d/b", file("")))
	wantTree(t, files, before...)
	wantTree(t, clone, `"/" drwxr-xr-x 0:0`, `"/d" drwxr-xr-x 0:0`,
		`"/d/a" ---------- 0:0 @5.0`, `"/d/b" -rw-r--r-- 0:0`, `"/d/old" ---------- 0:0 @1.0`, `"/z" = "/d/a"`)
}

func TestRemovingWhileWalking(t *testing.T) {
	files := tree.New()
	must(t, errors.Join(files.Put("a/b", file("")), files.Put("c", file(""))))
	var seen []string
	for path := range files.All() {
		if seen = append(seen, path); path == "/a" {
			must(t, files.Remove(path))
		}
	}
	if got := strings.Join(seen, " "); got != "/ /a /c" {
		t.Errorf("walked %s", got)
	}
}
