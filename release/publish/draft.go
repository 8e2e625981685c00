package publish

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/internal/chunk"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// A draft is a release that is being written.
type draft struct {
	dir      string
	manifest release.Manifest
}

func (d *draft) addProduct(ctx context.Context, p product) error {
	var files []release.File
	for _, name := range p.files {
		add := d.addFile
		if strings.HasSuffix(name, layout.Image) {
			add = d.addImage
		}
		file, err := add(ctx, filepath.Join(p.dir, name))
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if p.lock == nil {
		return nil
	}
	if _, err := d.addFile(ctx, filepath.Join(p.dir, p.name+lockSuffix)); err != nil {
		return err
	}
	var sbom bytes.Buffer
	if err := writeSBOM(&sbom, d.manifest, files[0], p.lock); err != nil {
		return fmt.Errorf("cannot describe %s: %w", files[0].Name, err)
	}
	return d.addBytes(p.name+sbomSuffix, sbom.Bytes())
}

func (d *draft) addImage(ctx context.Context, path string) (release.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return release.File{}, err
	}
	step := progress.StartBytes(ctx, "Compressing "+info.Name(), info.Size())
	defer step.Done()
	var index chunk.Index
	image, err := readFile(ctx, path, func(in io.Reader) error {
		return d.add(info.Name()+layout.Frames, func(out io.Writer) (err error) {
			index, err = chunk.Compress(ctx, out, io.TeeReader(in, step))
			return err
		})
	})
	if err != nil {
		return image, err
	}
	d.manifest.Images = append(d.manifest.Images, image)
	data, err := index.MarshalBinary()
	if err != nil {
		return image, err
	}
	return image, d.addBytes(image.Name+layout.Index, data)
}

func (d *draft) addFile(ctx context.Context, path string) (release.File, error) {
	return readFile(ctx, path, func(in io.Reader) error { return d.addFrom(filepath.Base(path), in) })
}

func (d *draft) addBytes(name string, data []byte) error {
	return d.addFrom(name, bytes.NewReader(data))
}

func (d *draft) addFrom(name string, in io.Reader) error {
	return d.add(name, func(out io.Writer) error {
		_, err := io.Copy(out, in)
		return err
	})
}

// add has fill write an asset, and enters that in the manifest.
func (d *draft) add(name string, fill func(io.Writer) error) error {
	if err := layout.CheckName(name); err != nil {
		return err
	}
	// Windows, where releases are copied to, does not tell names apart by case.
	if slices.ContainsFunc(d.manifest.Assets, func(f release.File) bool { return strings.EqualFold(f.Name, name) }) {
		return fmt.Errorf("two of its files would be named %s", name)
	}
	out, err := os.Create(filepath.Join(d.dir, name))
	if err != nil {
		return err
	}
	m := meter{sum: sha256.New()}
	if err := errors.Join(fill(io.MultiWriter(out, &m)), out.Sync(), out.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if m.size == 0 {
		return fmt.Errorf("%s is empty", name)
	}
	d.manifest.Assets = append(d.manifest.Assets, m.file(name))
	return nil
}

// readFile has consume read the whole file at path, and describes what it read.
func readFile(ctx context.Context, path string, consume func(io.Reader) error) (release.File, error) {
	in, err := os.Open(path)
	if err != nil {
		return release.File{}, err
	}
	defer in.Close()
	m := meter{sum: sha256.New()}
	err = cmp.Or(consume(io.TeeReader(in, &m)), ctx.Err())
	return m.file(filepath.Base(path)), err
}

// A meter takes the size and digest of what is written to it.
type meter struct {
	size int64
	sum  hash.Hash
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	return m.sum.Write(p)
}

func (m *meter) file(name string) release.File {
	return release.File{Name: name, Size: m.size, SHA256: hex.EncodeToString(m.sum.Sum(nil))}
}
