package rootfs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/testenv"
)

func packSample(t *testing.T) (dir string) {
	dir = t.TempDir()
	disktest.Must(t, os.Mkdir(filepath.Join(dir, "etc"), 0o755))
	disktest.Must(t, os.WriteFile(filepath.Join(dir, "etc", "noise"), disktest.Noise(1, 300_000), 0o644))
	return dir
}

func packOptions(source, out string) PackOptions {
	return PackOptions{Source: source, Out: out, Size: 64 * bytesize.MiB, Label: "sample", Epoch: time.Unix(1700000000, 0)}
}

func packed(t *testing.T, source, out string) []byte {
	t.Helper()
	disktest.Must(t, Pack(t.Context(), packOptions(source, out)))
	image, err := os.ReadFile(out)
	disktest.Must(t, err)
	return image
}

func TestPackGivesOneImageFromEverySource(t *testing.T) {
	dir, work := packSample(t), t.TempDir()
	out := filepath.Join(work, "new", "dir", "image.vhdx")
	want := packed(t, dir, out)
	disktest.CheckWindowsRules(t, out, 64*bytesize.MiB)
	for range 2 { // the second time, the first image lies in the directory
		if !bytes.Equal(packed(t, dir, filepath.Join(dir, "self.vhdx")), want) {
			t.Error("packing into the directory itself gives another image")
		}
	}
	disktest.Must(t, os.Remove(filepath.Join(dir, "self.vhdx")))

	disktest.CheckVHDX(t, out, 64*bytesize.MiB)
	raw := disktest.Raw(t, out)
	disktest.Fsck(t, raw)
	if disktest.Debugfs(t, raw, "cat etc/noise") != string(disktest.Noise(1, 300_000)) {
		t.Error("the file has other content")
	}
	for _, compressor := range []string{"cat", "gzip", "xz", "zstd", "pzstd", "bzip2"} {
		archive := filepath.Join(work, compressor) // no extension to go by
		disktest.Run(t, "sh", "-c", `tar -cf - -C "$0" . | "$1" >"$2"`, dir, testenv.Tool(t, compressor), archive)
		if !bytes.Equal(packed(t, archive, out), want) {
			t.Errorf("the archive through %s gives another image", compressor)
		}
		whole, err := os.ReadFile(archive)
		disktest.Must(t, err)
		damaged := [][]byte{whole[:len(whole)/2]}
		if compressor != "cat" {
			flipped := bytes.Clone(whole)
			flipped[len(whole)/2]++
			damaged = append(damaged, flipped, whole[:len(whole)-3])
		}
		for i, data := range damaged {
			disktest.Must(t, os.WriteFile(archive, data, 0o600))
			if err := Pack(t.Context(), packOptions(archive, out)); err == nil {
				t.Errorf("damage %d of the archive through %s went unnoticed", i, compressor)
			}
		}
	}
	wantOnly(t, out, want)
}

// Every host must write these bytes. A change of the format changes the digest
// on purpose, and with it every image that a lock describes.
func TestPackWritesTheSameBytesEverywhere(t *testing.T) {
	testenv.Heavy(t)
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	entries := tar.NewWriter(compressed)
	for i := range 300 {
		data := disktest.Noise(byte(i), 50*i)
		disktest.Must(t, entries.WriteHeader(&tar.Header{Name: fmt.Sprint("usr/aux: \\é", i), Mode: 0o4755, Gid: i, Size: int64(len(data))}))
		_, err := entries.Write(data)
		disktest.Must(t, err)
	}
	source, out := filepath.Join(t.TempDir(), "source.tgz"), filepath.Join(t.TempDir(), "image.vhdx")
	disktest.Must(t, errors.Join(entries.Close(), compressed.Close(), os.WriteFile(source, archive.Bytes(), 0o600)))
	image := packed(t, source, out)
	wantOnly(t, out, image)
	if got := fmt.Sprintf("%x", sha256.Sum256(image)); got != "a76c0c717fdd4e440905d177a70b391be9abf8a795f8f1af18c1b79276f18cfb" {
		t.Errorf("the image's SHA-256 is %s", got)
	}
	disktest.Fsck(t, disktest.Raw(t, out))
}

// wantOnly checks that an image is unchanged, and alone in its directory.
func wantOnly(t *testing.T, out string, want []byte) {
	t.Helper()
	left, _ := os.ReadDir(filepath.Dir(out))
	if got, err := os.ReadFile(out); err != nil || !bytes.Equal(got, want) || len(left) != 1 {
		t.Errorf("the earlier image has changed (%v), or more is left: %v", err, left)
	}
}

func TestPackKeepsTheEarlierImage(t *testing.T) {
	dir, out := packSample(t), filepath.Join(t.TempDir(), "image.vhdx")
	want := packed(t, dir, out)
	disktest.Must(t, os.WriteFile(filepath.Join(dir, "large"), disktest.Noise(2, 5<<20), 0o644))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Pack(cancelled, packOptions(dir, out)); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	if err := Pack(t.Context(), packOptions(filepath.Join(dir, "missing"), out)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("without a source: %v", err)
	}
	if err := Pack(t.Context(), packOptions(out, out)); err == nil || !strings.Contains(err.Error(), "the archive being packed") {
		t.Errorf("onto its source: %v", err)
	}
	small := packOptions(dir, out)
	small.Size = 8 * bytesize.MiB
	if err := Pack(t.Context(), small); !strings.HasPrefix(hint.Of(err), "pass --size 10M,") {
		t.Errorf("when too small: %v, with the hint %q", err, hint.Of(err))
	}
	wantOnly(t, out, want)
	small.Size = 10 * bytesize.MiB
	disktest.Must(t, Pack(t.Context(), small))
}

func TestPackOnAFullDisk(t *testing.T) {
	small := filepath.Join(t.TempDir(), "small.vhdx")
	disktest.Must(t, Pack(t.Context(), PackOptions{Source: t.TempDir(), Out: small, Size: 8 * bytesize.MiB}))
	mounted, _ := disktest.Mount(t, disktest.Raw(t, small), "rw")
	dir, out := packSample(t), filepath.Join(mounted, "out", "image.vhdx")
	want := packed(t, dir, out)
	disktest.Must(t, os.WriteFile(filepath.Join(dir, "large"), disktest.Noise(2, 12<<20), 0o644))
	archive := filepath.Join(t.TempDir(), "large.tar.gz")
	disktest.Run(t, "tar", "-czf", archive, "-C", dir, ".")
	for _, source := range []string{dir, archive} {
		if err := Pack(t.Context(), packOptions(source, out)); err == nil || !strings.Contains(err.Error(), "no space left") {
			t.Errorf("got %v", err)
		}
		wantOnly(t, out, want)
	}
}
