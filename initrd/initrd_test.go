package initrd

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/testenv"
)

// ok returns a value, or ends the test on the error that came with it.
func ok[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// realOptions build from Debian's archive, through the user's cache.
func realOptions(t *testing.T) Options {
	testenv.Slow(t)
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the oracles need linux/amd64")
	}
	source := &builder.Source{Mirror: os.Getenv("MIRROR"), SecurityMirror: os.Getenv("SECURITY_MIRROR"), SnapshotMirror: os.Getenv("SNAPSHOT_MIRROR")}
	return Options{Out: t.TempDir(), Work: t.TempDir(), Source: source}
}

// run returns the output of a program, run in dir.
func run(t *testing.T, dir string, input []byte, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return string(out)
}

func TestInitrd(t *testing.T) {
	opts := realOptions(t)
	paths := ok(Build(t.Context(), opts))(t)
	image := ok(os.ReadFile(paths[0]))(t)

	marker := ok(cpio.FirstFile(bytes.NewReader(image)))(t)
	if marker.Name != protocol.AgentMarker || string(marker.Data) != fmt.Sprintln(protocol.Version) || len(image)%4 != 0 {
		t.Errorf("the image has %d bytes, and starts with %+v", len(image), marker)
	}
	if left := ok(os.ReadDir(opts.Work))(t); len(left) > 0 {
		t.Errorf("the work directory still holds %v", left)
	}

	zip := ok(gzip.NewReader(bytes.NewReader(image)))(t)
	zip.Multistream(false)
	plain, tool, root := ok(io.ReadAll(zip))(t), testenv.Tool(t, "cpio"), t.TempDir()
	var applets, others []string
	for line := range strings.Lines(run(t, root, plain, tool, "-itvn")) {
		words := strings.Fields(line)
		if applet, found := strings.CutSuffix(line, " -> busybox\n"); found {
			applets = append(applets, applet[strings.LastIndex(applet, " bin/")+len(" bin/"):])
		} else if words[0][0] == 'c' {
			others = append(others, strings.Join(slices.Concat(words[:1], words[4:6], words[9:]), " "))
		} else {
			others = append(others, strings.Join(slices.Concat(words[:1], words[8:]), " "))
		}
	}
	var want []string
	for dir := range strings.FieldsSeq("bin dev etc mnt mnt/cfg mnt/home mnt/root mnt/tasktmp mnt/ws proc run sys") {
		want = append(want, "drwxr-xr-x "+dir)
	}
	want = append(want, "drwxrwxrwt tmp", "crw------- 5, 1 dev/console", "-rw-r--r-- "+protocol.AgentMarker,
		"-rwxr-xr-x init", "lrwxrwxrwx bin/labelfind -> /init", "-rwxr-xr-x bin/busybox")
	if diff := cmp.Diff(want, others); diff != "" {
		t.Error(diff)
	}

	run(t, root, plain, tool, "-id", "init", "bin/*")
	ok(readAgent(filepath.Join(root, "init")))(t)
	listed := strings.Fields(run(t, root, nil, filepath.Join(root, "bin/busybox"), "--list"))
	if diff := cmp.Diff(slices.DeleteFunc(listed, func(name string) bool { return name == "busybox" }), applets); diff != "" {
		t.Errorf("the links differ from busybox's own list:\n%s", diff)
	}

	// Again from the lock, with an empty cache, and settings that must not matter.
	t.Setenv("GOFLAGS", "-tags=other")
	t.Setenv("GOAMD64", "v3")
	t.Setenv("CGO_ENABLED", "1")
	opts = realOptions(t)
	opts.LockFile, opts.Source.CacheDir = paths[1], t.TempDir()
	for i, again := range ok(Build(t.Context(), opts))(t) {
		if !bytes.Equal(ok(os.ReadFile(again))(t), ok(os.ReadFile(paths[i]))(t)) {
			t.Errorf("the second %s differs from the first", filepath.Base(again))
		}
	}
}

func FuzzApplets(f *testing.F) {
	f.Add([]byte("[\x00[[\x00x\x00\x00[\x00[[\x00ls\x00sh\x00zcat\x00/var/log\x00"))
	f.Fuzz(func(t *testing.T, program []byte) {
		names := appletsOf(program)
		if !slices.IsSorted(names) || strings.Contains(strings.Join(names, ""), "/") {
			t.Errorf("got %q", names)
		}
	})
}
