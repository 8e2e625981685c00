package source

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
)

func (f *Files) readArchive(ctx context.Context, name, out string) (err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return errors.Unwrap(err) // the caller names the file
		}
		f.archive = file
	}
	if f.spool, err = newSpool(filepath.Dir(out)); err != nil {
		return fmt.Errorf("cannot make a temporary file: %w", err)
	}
	f.Tree, err = readTar(ctx, file, f.spool)
	switch {
	case errors.Is(err, tar.ErrHeader):
		return hint.Wrap(err, "pack takes a directory, or a tar that is plain or compressed with gzip, xz, zstd or bzip2")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return hint.Wrap(err, "the file is cut short, or is not a tar: export or download it again")
	case err != nil:
		return err
	}
	if root := f.Tree.Root(); root.Child("manifest.json") != nil && (root.Child("oci-layout") != nil || root.Child("repositories") != nil) {
		progress.Notef(ctx, `note: this looks like the layers that "docker save" writes; for a root filesystem use "docker export"`)
	}
	return nil
}

// newSpool makes a temporary file on the disk that dir is on, or will be on.
func newSpool(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, ".pack-*.partial")
	if parent := filepath.Dir(dir); errors.Is(err, os.ErrNotExist) && parent != dir {
		return newSpool(parent)
	}
	if err == nil {
		os.Remove(f.Name()) // so that not even a kill leaves it; Windows refuses until it is closed
	}
	return f, err
}

func readTar(ctx context.Context, file, spool *os.File) (*tree.Tree, error) {
	var size int64 // unknown for a pipe
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && file != os.Stdin {
		size = info.Size()
	}
	step := progress.StartBytes(ctx, "Reading the archive", size)
	defer step.Done()
	buffered := bufio.NewReaderSize(io.TeeReader(file, step), 256<<10)
	decompress := decompressorOf(buffered)
	if decompress == nil && size > 0 {
		return tree.ReadTar(ctx, io.NewSectionReader(file, 0, size), spool)
	}
	stream := io.NopCloser(buffered)
	if decompress != nil {
		var err error
		if stream, err = decompress(buffered); err != nil {
			return nil, fmt.Errorf("cannot decompress it: %w", err)
		}
	}
	defer stream.Close()
	t, err := tree.ReadTar(ctx, stream, spool)
	if err != nil {
		return nil, err
	}
	// A compressor's checksum comes after the archive's end and its padding.
	const maxPadding = 64 << 20
	if _, err := io.Copy(io.Discard, io.LimitReader(stream, maxPadding)); err != nil {
		return nil, fmt.Errorf("cannot decompress it: %w", err)
	}
	return t, nil
}
