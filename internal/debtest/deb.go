// Package debtest makes Debian packages and signed archives for tests.
//
// [Package.Deb] returns a .deb file, and [NewArchive] starts a server on
// loopback to publish packages on. What cannot be made causes a panic.
package debtest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Made is when a package was made, unless it says otherwise.
var Made = time.Date(2025, time.June, 1, 12, 0, 0, 0, time.UTC)

// A Compression is the ending of a compressed file's name.
type Compression string

// The compressions. Where none is given, it is Gzip.
const (
	Gzip  Compression = ".gz"
	XZ    Compression = ".xz"
	Zstd  Compression = ".zst"
	Plain Compression = "plain"
)

// A Package describes a .deb. It needs no more than a name.
type Package struct {
	Name         string
	Version      string // by default 1.0
	Architecture string // by default amd64
	// Fields are further lines of the control file, such as "Depends: a | b".
	Fields []string
	// Control holds further files of the control archive, such as "postinst"
	// or "conffiles". Those that start with "#!" are executable.
	Control map[string]string
	// Files are the data archive. Missing directories are added before them.
	Files       []File
	Compression Compression
	Time        time.Time
}

// A File is an entry of the data archive. By default it is a regular file of
// mode 0644, or a directory of mode 0755 if its name ends in a slash.
type File struct {
	tar.Header
	Content string
}

// Text returns a regular file.
func Text(name, content string) File { return File{tar.Header{Name: name}, content} }

func (p Package) complete() Package {
	p.Version, p.Architecture = cmp.Or(p.Version, "1.0"), cmp.Or(p.Architecture, "amd64")
	p.Time = cmp.Or(p.Time, Made)
	return p
}

func (p Package) paragraph() string {
	return strings.Join(slices.Concat(
		[]string{"Package: " + p.Name, "Version: " + p.Version, "Architecture: " + p.Architecture},
		p.Fields,
		[]string{"Maintainer: Test <test@example.org>", "Description: a package for tests\n"},
	), "\n")
}

// Deb returns the package's file.
func (p Package) Deb() []byte {
	p = p.complete()
	control := []File{Text("control", p.paragraph())}
	for _, name := range slices.Sorted(maps.Keys(p.Control)) {
		f := Text(name, p.Control[name])
		if strings.HasPrefix(f.Content, "#!") {
			f.Mode = 0o755
		}
		control = append(control, f)
	}
	deb := []byte("!<arch>\n")
	add := func(name string, content []byte) {
		deb = fmt.Appendf(deb, "%-16s%-12d%-6d%-6d%-8s%-10d`\n%s", name, p.Time.Unix(), 0, 0, "100644", len(content), content)
		if len(content)%2 == 1 {
			deb = append(deb, '\n')
		}
	}
	add("debian-binary", []byte("2.0\n"))
	add("control.tar"+p.Compression.ending(), p.Compression.Compress(p.tar(control)))
	add("data.tar"+p.Compression.ending(), p.Compression.Compress(p.tar(p.Files)))
	return deb
}

func (p Package) tar(files []File) []byte {
	var out bytes.Buffer
	w, written := tar.NewWriter(&out), map[string]bool{}
	var add func(f File)
	add = func(f File) {
		name := strings.Trim(f.Name, "/")
		if parent := path.Dir(name); name != "." && !written[parent] && !strings.Contains(name, "..") {
			add(Text(parent+"/", ""))
		}
		written[path.Clean(name)] = true
		h, mode := f.Header, int64(0o644)
		h.Name = "./" + strings.TrimPrefix(name, "./")
		if h.Typeflag == tar.TypeDir || strings.HasSuffix(f.Name, "/") {
			h.Typeflag, h.Name, mode = tar.TypeDir, strings.TrimSuffix(h.Name+"/", "./"), 0o755
		}
		h.Mode, h.ModTime, h.Size = cmp.Or(h.Mode, mode), cmp.Or(h.ModTime, p.Time), int64(len(f.Content))
		if len(h.PAXRecords) == 0 {
			h.Format = tar.FormatGNU // dpkg reads no PAX headers
		}
		check(w.WriteHeader(&h))
		must(io.WriteString(w, f.Content))
	}
	add(Text("./", ""))
	for _, f := range files {
		add(f)
	}
	check(w.Close())
	return out.Bytes()
}

func (c Compression) ending() string {
	if c == Plain {
		return ""
	}
	return string(cmp.Or(c, Gzip))
}

// Compress returns data in the compression's format.
func (c Compression) Compress(data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch c {
	case Plain:
		return data
	case XZ:
		w = must(xz.WriterConfig{DictCap: 64 << 10}.NewWriter(&out))
	case Zstd:
		w = must(zstd.NewWriter(&out))
	default:
		w = must(gzip.NewWriterLevel(&out, gzip.HuffmanOnly))
	}
	must(w.Write(data))
	check(w.Close())
	return out.Bytes()
}

func check(err error) {
	if err != nil {
		panic("debtest: " + err.Error())
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
