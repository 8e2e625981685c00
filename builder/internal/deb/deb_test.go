package deb

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/internal/debtest"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func sample(compression debtest.Compression) []byte {
	return debtest.Package{
		Name: "sample", Compression: compression,
		Control: map[string]string{"postinst": "#!/bin/sh\n"}, Files: []debtest.File{debtest.Text("file", "content")},
	}.Deb()
}

func readAll(file *io.SectionReader) (Control, []byte, error) {
	p, err := read(file)
	if err != nil {
		return nil, nil, err
	}
	stream, err := p.Data()
	if err != nil {
		return nil, nil, err
	}
	data, err := io.ReadAll(io.LimitReader(stream, 1<<20))
	return p.Control, data, errors.Join(err, stream.Close())
}

func TestEveryCompression(t *testing.T) {
	for _, compression := range []debtest.Compression{debtest.Plain, debtest.Gzip, debtest.XZ, debtest.Zstd} {
		control, data, err := readAll(section(sample(compression)))
		if err != nil {
			t.Fatalf("%s: %v", compression, err)
		}
		if diff := cmp.Diff(ControlFile{"postinst", 0o755, []byte("#!/bin/sh\n")}, control[1]); diff != "" {
			t.Errorf("%s: %s", compression, diff)
		}
		archive := tar.NewReader(bytes.NewReader(data))
		_, _ = archive.Next() // the top directory
		_, _ = archive.Next()
		if content, err := io.ReadAll(archive); string(content) != "content" {
			t.Errorf("%s: the file holds %q (%v)", compression, content, err)
		}
		again, same, err := readAll(Plain(control, section(data)))
		if err != nil || !cmp.Equal(again, control) || !bytes.Equal(same, data) {
			t.Errorf("%s: the plain package differs (%v)", compression, err)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	whole := sample(debtest.Gzip)
	for size := range len(whole) - 1 { // the last byte may be padding
		if _, _, err := readAll(section(whole[:size])); err == nil {
			t.Errorf("%d of %d bytes are accepted", size, len(whole))
		}
	}
}

func TestBadPackages(t *testing.T) {
	edited := func(old, replacement string) []byte {
		return bytes.Replace(sample(debtest.Gzip), []byte(old), []byte(replacement), 1)
	}
	damaged := sample(debtest.Gzip)
	damaged[len(damaged)-6] ^= 1
	for want, file := range map[string][]byte{
		"it is no ar archive":          []byte("<html>Please sign in</html>"),
		`has format "3.0"`:             edited("2.0\n", "3.0\n"),
		"it must hold debian-binary":   edited("data.tar.gz", "date.tar.gz"),
		`"data.tar.lz" is not support`: edited("data.tar.gz", "data.tar.lz"),
		"header at byte 8 is damaged":  edited("4         `", "-4        `"),
		"invalid checksum":             damaged,
		"is not a plain file":          debtest.Package{Name: "a", Control: map[string]string{"../../etc/passwd": ""}}.Deb(),
	} {
		if _, _, err := readAll(section(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, compression := range []debtest.Compression{debtest.Plain, debtest.Gzip, debtest.XZ, debtest.Zstd} {
		f.Add(sample(compression))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		control, _, _ := readAll(section(file))
		for _, member := range control {
			if strings.Contains(member.Name, "/") || member.Name == ".." {
				t.Errorf("%q is accepted", member.Name)
			}
		}
	})
}
