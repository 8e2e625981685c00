package tree_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hatchery/hatchery/builder/tree"
)

// tarOf takes the content of a regular file from its Linkname.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, h := range headers {
		var content string
		if h.Typeflag == 0 {
			content, h.Size, h.Linkname = h.Linkname, int64(len(h.Linkname)), ""
		}
		must(t, w.WriteHeader(&h))
		_, err := io.WriteString(w, content)
		must(t, err)
	}
	must(t, w.Close())
	return b.Bytes()
}

func newSpool(t testing.TB) *os.File {
	f, err := os.Create(filepath.Join(t.TempDir(), "spool"))
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// eachWay reads an archive in place, and as a stream.
func eachWay(t *testing.T, archive []byte, check func(*tree.Tree, error)) {
	t.Helper()
	check(tree.ReadTar(t.Context(), io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive))), newSpool(t)))
	check(tree.ReadTar(t.Context(), iotest.DataErrReader(bytes.NewReader(archive)), newSpool(t)))
}

var sampleEntries = []tar.Header{
	{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "from git archive"}},
	{Typeflag: tar.TypeDir, Name: "./", Mode: 0o1777},
	{Typeflag: tar.TypeSymlink, Name: "bin", Linkname: "/usr/bin", Mode: 0o777},
	{Name: "bin/su", Linkname: "old"},
	{Name: "/bin/su", Linkname: "new", Mode: 0o104755, Uid: 3000000, Gid: 42},
	{Typeflag: tar.TypeLink, Name: "z", Linkname: "./bin/su"},
	{Typeflag: tar.TypeChar, Name: "null", Devmajor: 1, Devminor: 3},
	{Typeflag: tar.TypeFifo, Name: "fifo"},
	{Name: "acl", PAXRecords: map[string]string{
		"SCHILY.acl.access":   "user::rw-\nuser:ann:r--\ngroup::---\ngroup:staff:--x:9\nmask::r-x\nother::---\n",
		"SCHILY.xattr.user.a": "b", "SCHILY.xattr.com.apple.provenance": "x",
	}},
	{Name: "etc/passwd", Linkname: "ann:x:65:1::/:\n"},
}

func TestReadTar(t *testing.T) {
	eachWay(t, tarOf(t, sampleEntries...), func(got *tree.Tree, err error) {
		must(t, err)
		wantTree(t, got,
			`"/" dtrwxrwxrwx 0:0`,
			`"/acl" ---------- 0:0 map["system.posix_acl_access":"\x02\x00\x00\x00`+
				`\x01\x00\x06\x00\xff\xff\xff\xff\x02\x00\x04\x00A\x00\x00\x00\x04\x00\x00\x00\xff\xff\xff\xff`+
				`\b\x00\x01\x00\t\x00\x00\x00\x10\x00\x05\x00\xff\xff\xff\xff \x00\x00\x00\xff\xff\xff\xff" "user.a":"b"]`,
			`"/bin" Lrwxrwxrwx 0:0 -> "/usr/bin"`,
			`"/etc" drwxr-xr-x 0:0`, `"/etc/passwd" ---------- 0:0 "ann:x:65:1::/:\n"`,
			`"/fifo" p--------- 0:0`, `"/null" Dc--------- 0:0 1,3`,
			`"/usr" drwxr-xr-x 0:0`, `"/usr/bin" drwxr-xr-x 0:0`, `"/usr/bin/su" urwxr-xr-x 3000000:42 "new"`,
			`"/z" = "/usr/bin/su"`)
	})
}

func TestReadTarRefuses(t *testing.T) {
	up := tar.Header{Typeflag: tar.TypeSymlink, Name: "up", Linkname: "../.."}
	for _, test := range []struct {
		entries []tar.Header
		want    string
	}{
		{[]tar.Header{{Name: "a/../../evil"}}, `"a/../../evil": it leaves the root`},
		{[]tar.Header{up, {Name: "up/evil"}}, `"up/evil": it leaves the root`},
		{[]tar.Header{{Typeflag: tar.TypeLink, Name: "a", Linkname: "../etc/shadow"}}, "it leaves the root"},
		{[]tar.Header{{Typeflag: tar.TypeLink, Name: "a", Linkname: "b"}}, "does not exist"},
		{[]tar.Header{{Name: "a"}, {Name: "a/b"}}, "not a directory"},
		{[]tar.Header{{Typeflag: 'M', Name: "a"}}, "unknown type"},
		{[]tar.Header{{Name: "a", Uid: -1}}, "impossible owner"},
		{[]tar.Header{{Name: "a", PAXRecords: map[string]string{"SCHILY.acl.access": "user:ann:rw-"}}}, `has no user "ann"`},
	} {
		eachWay(t, tarOf(t, test.entries...), func(_ *tree.Tree, err error) {
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestArchiveCutAnywhere(t *testing.T) {
	whole := tarOf(t, tar.Header{Name: "a", Linkname: strings.Repeat("x", 600)}, tar.Header{Name: "b", Linkname: strings.Repeat("y", 512)})
	for length := 0; length < len(whole); length += 256 {
		eachWay(t, whole[:length], func(_ *tree.Tree, err error) {
			if !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("cut at %d: %v", length, err)
			}
		})
	}
}

func FuzzReadTar(f *testing.F) {
	f.Add(tarOf(f, sampleEntries...))
	f.Add(tarOf(f, sampleEntries[8:]...))
	spool := newSpool(f)
	f.Fuzz(func(t *testing.T, archive []byte) {
		if bytes.Contains(archive, []byte("GNU.sparse")) {
			t.Skip("holes may rightly take minutes to read")
		}
		must(t, spool.Truncate(0))
		files, err := tree.ReadTar(t.Context(), bytes.NewReader(archive), spool)
		if err != nil {
			return
		}
		for path, n := range files.All() {
			if found, err := files.Lstat(path); found != n {
				t.Errorf("%q does not lead to its node (%v)", path, err)
			}
		}
	})
}
