package cpio

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/internal/testenv"
)

var sample = []Entry{
	{Name: "tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777},
	{Name: "tmp/link", Mode: fs.ModeSymlink | 0o777, Data: []byte("/init")},
	{Name: "console", Mode: fs.ModeDevice | fs.ModeCharDevice | 0o600, Major: 5, Minor: 300},
	{Name: "secret", Mode: 0o600, Data: bytes.Repeat([]byte("x"), 201)},
	{Name: "empty é", Mode: 0o755},
}

func archive(t testing.TB, write func(io.Writer, time.Time, ...Entry) error, entries ...Entry) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, time.Date(2001, time.February, 3, 12, 0, 0, 0, time.UTC), entries...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestAgainstCpio(t *testing.T) {
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "cpio"), append([]string{"--quiet", "-i"}, args...)...)
		cmd.Stdin, cmd.Env = bytes.NewReader(archive(t, Write, sample...)), append(os.Environ(), "LC_ALL=C.UTF-8", "TZ=UTC")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	const want = `
		drwxrwxrwt 2 0 0      0 Feb 3 2001 tmp
		lrwxrwxrwx 1 0 0      5 Feb 3 2001 tmp/link -> /init
		crw------- 1 0 0 5, 300 Feb 3 2001 console
		-rw------- 1 0 0    201 Feb 3 2001 secret
		-rwxr-xr-x 1 0 0      0 Feb 3 2001 empty é`
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(run("-tvn"))); diff != "" {
		t.Error(diff)
	}
	if got := run("--to-stdout", "secret"); got != string(sample[3].Data) {
		t.Errorf("the file holds %q", got)
	}
}

func TestArchivesCanBeAppendedTo(t *testing.T) {
	for size := range 16 {
		entry := Entry{Name: "f" + strings.Repeat("g", size), Data: []byte("0123456789abcdef")[:size]}
		if plain, packed := len(archive(t, Write, entry)), len(archive(t, WriteGzip, entry)); plain%4 != 0 || packed%4 != 0 {
			t.Errorf("with %d bytes of content, the archives have %d and %d", size, plain, packed)
		}
	}
}

func TestBadEntries(t *testing.T) {
	for _, entry := range []Entry{{Name: "/init"}, {Name: "../x"}, {}, {Name: "pipe", Mode: fs.ModeNamedPipe}} {
		if err := Write(io.Discard, time.Time{}, entry); err == nil {
			t.Errorf("%+v is accepted", entry)
		}
	}
}

func TestFirstFile(t *testing.T) {
	plain, packed := archive(t, Write, sample...), archive(t, WriteGzip, sample...)
	for _, data := range [][]byte{plain, packed, append(packed, plain...)} {
		if got, err := FirstFile(bytes.NewReader(data)); err != nil || !cmp.Equal(got, sample[3]) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	large := archive(t, WriteGzip, Entry{Name: "large", Data: make([]byte, 4<<20)})
	if got, err := FirstFile(bytes.NewReader(large)); err != nil || len(got.Data) != MaxFirstFile {
		t.Errorf("got %d bytes, %v", len(got.Data), err)
	}
	for _, data := range [][]byte{nil, archive(t, Write, sample[:3]...), plain[:600], packed[:20], bytes.Repeat([]byte("text"), 99)} {
		if got, err := FirstFile(bytes.NewReader(data)); err == nil {
			t.Errorf("%.20q gives %+v", data, got)
		}
	}
}

func FuzzFirstFile(f *testing.F) {
	f.Add(archive(f, Write, sample...))
	f.Add(archive(f, WriteGzip, sample...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, _ := FirstFile(bytes.NewReader(data)); len(got.Data) > MaxFirstFile {
			t.Errorf("got %d bytes", len(got.Data))
		}
	})
}
