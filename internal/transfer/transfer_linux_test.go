package transfer

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func shell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022;"+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

const listing = `find . \( -type f -printf '%p %m %s %T@\n' \) -o -printf '%p %y %l\n' | sort`

func TestItCopiesAsCpDoes(t *testing.T) {
	const files = `mkdir -p src/sub/empty dir old/src; echo a >src/sub/a; echo longer >old/src/kept; echo b >file; echo old >other
		chmod 700 file; ln -s /etc/passwd src/out; ln -s sub/a src/in; find . -type f -exec touch -d @1000000000.5 {} +`
	for _, c := range [][2]string{{"src", "dir"}, {"src", "new"}, {"src", "old"}, {"src/.", "dir"}, {"file", "dir"}, {"file", "new"}, {"file", "other"}} {
		ours, theirs := t.TempDir(), t.TempDir()
		shell(t, ours, files)
		var stream bytes.Buffer
		if err := Pack(&stream, ours+"/"+c[0], io.Discard); err != nil {
			t.Fatal(err)
		}
		if err := Unpack(&stream, ours+"/"+c[1], filepath.Base(c[0])); err != nil {
			t.Fatal(err)
		}
		if got, want := shell(t, ours, listing), shell(t, theirs, files+"; cp -r --preserve=mode,timestamps "+c[0]+" "+c[1]+";"+listing); got != want {
			t.Errorf("%s to %s gave\n%swant\n%s", c[0], c[1], got, want)
		}
	}
}

func stream(headers ...tar.Header) []byte {
	var b bytes.Buffer
	archive := tar.NewWriter(&b)
	for _, header := range headers {
		header.Mode = 0o6755
		_ = archive.WriteHeader(&header)
	}
	_ = archive.Close()
	return b.Bytes()
}

// unpackConfined fails the test if anything but dest/name changes.
func unpackConfined(t testing.TB, input []byte) error {
	dir := t.TempDir()
	const outside = `find . -path ./dest/name -prune -o ! -type d -printf '%p %s\n' -o -print; find . -type f -perm /6000`
	before := shell(t, dir, `mkdir dest; echo secret >victim; echo near >dest/neighbour;`+outside)
	err := Unpack(bytes.NewReader(input), filepath.Join(dir, "dest"), "name")
	if after := shell(t, dir, outside); after != before {
		t.Errorf("outside the destination there was\n%sand now is\n%s", before, after)
	}
	return err
}

var top = tar.Header{Name: ".", Typeflag: tar.TypeDir}

var hostile = map[string][]byte{
	"another top":       stream(tar.Header{Name: "neighbour"}),
	"a link as the top": stream(tar.Header{Name: ".", Typeflag: tar.TypeSymlink, Linkname: ".."}),
	"a parent":          stream(top, tar.Header{Name: "../neighbour"}),
	"an absolute name":  stream(top, tar.Header{Name: "/victim"}),
	"through a link":    stream(top, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: ".."}, tar.Header{Name: "l/neighbour"}),
	"a hard link":       stream(top, tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "../../victim"}),
	"a device":          stream(top, tar.Header{Name: "d", Typeflag: tar.TypeBlock}),
}

func TestNothingLeavesTheDestination(t *testing.T) {
	for summary, input := range hostile {
		if unpackConfined(t, input) == nil {
			t.Errorf("%s was accepted", summary)
		}
	}
	// A file replaces a link of its name, and is not written through it.
	if err := unpackConfined(t, stream(top, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "../../victim"}, tar.Header{Name: "l"})); err != nil {
		t.Error(err)
	}
}

func TestACutTransferKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, `head -c 9999 /dev/zero >new; echo old >old`)
	var whole bytes.Buffer
	if err := Pack(&whole, dir+"/new", io.Discard); err != nil {
		t.Fatal(err)
	}
	err := Unpack(io.LimitReader(&whole, 5000), dir+"/old", "new")
	if old, _ := os.ReadFile(dir + "/old"); err == nil || string(old) != "old\n" || strings.Contains(shell(t, dir, "ls -A"), ".cp-") {
		t.Errorf("got %v, and the file holds %d bytes", err, len(old))
	}
}

func FuzzUnpack(f *testing.F) {
	for _, input := range hostile {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) { _ = unpackConfined(t, input) })
}
