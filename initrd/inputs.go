package initrd

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/recipes"
)

// maxUnpacked bounds what is read into memory from the packages of one build,
// and from one module. Debian's kernel takes about 110 MiB.
const maxUnpacked = bytesize.GiB

// inputs are the downloaded packages of one build.
type inputs struct {
	builder.Layer
	lock *builder.Lock
}

// obtain locks and downloads a package from the archives of the base recipe.
func obtain(ctx context.Context, opts Options, name, pkg string) (*inputs, error) {
	source := opts.Source
	if source == nil {
		source = &builder.Source{}
	}
	base, err := recipes.Load("base", recipes.Options{Suite: opts.Suite})
	if err != nil || base.Repositories[0].Archive != recipes.Debian {
		if base, err = recipes.Load("base", recipes.Options{}); err != nil {
			return nil, err
		}
		progress.Notef(ctx, "%q is not a supported release of Debian: the %s comes from %s, and from Debian's default mirror", opts.Suite, name, base.Suite)
		source = &builder.Source{
			SecurityMirror: source.SecurityMirror, SnapshotMirror: source.SnapshotMirror,
			CacheDir: source.CacheDir, Offline: source.Offline, Reindex: source.Reindex,
		}
	}
	recipe := &recipes.Recipe{
		Name: name, Architecture: base.Architecture, Suite: base.Suite, Repositories: base.Repositories, Packages: []string{pkg},
	}
	var lock *builder.Lock
	if opts.LockFile == "" {
		lock, err = builder.ResolveBare(ctx, recipe, source)
	} else {
		lock, err = builder.Pin(ctx, recipe, opts.LockFile, source)
	}
	if err != nil {
		return nil, err
	}
	layers, err := builder.Fetch(ctx, recipe, lock, source)
	if err != nil {
		return nil, err
	}
	return &inputs{layers[0], lock}, nil
}

// readFiles returns the regular files of the packages whose paths, such as
// "usr/bin/busybox", are wanted.
func readFiles(ctx context.Context, debs []builder.Deb, wanted func(name string) bool) (map[string][]byte, error) {
	files, room := map[string][]byte{}, maxUnpacked
	for _, deb := range debs {
		err := deb.Walk(ctx, func(h *tar.Header, content io.Reader) error {
			name := path.Join("/", h.Name)[1:]
			if h.Typeflag != tar.TypeReg || !wanted(name) {
				return nil
			}
			if room -= h.Size; room < 0 {
				return fmt.Errorf("it holds more than %s", bytesize.Format(maxUnpacked))
			}
			files[name] = make([]byte, h.Size)
			_, err := io.ReadFull(content, files[name])
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// An output is one file of a build's result.
type output struct {
	name  string
	write func(io.Writer) error
}

// publish writes the outputs and the lock into dir, and returns their paths.
// Each is written within the one before, so none takes its place until all
// have been written: a full disk cannot leave a kernel with another's modules.
func (in *inputs) publish(ctx context.Context, dir string, outputs ...output) ([]string, error) {
	if err := errors.Join(ctx.Err(), os.MkdirAll(dir, 0o777)); err != nil {
		return nil, err
	}
	if len(outputs) == 0 {
		lock := filepath.Join(dir, in.Recipe.Name+".lock.json")
		return []string{lock}, in.lock.Write(lock)
	}
	paths := []string{filepath.Join(dir, outputs[0].name)}
	err := atomicfile.Write(paths[0], 0o644, func(f *os.File) error {
		w := bufio.NewWriter(f)
		if err := outputs[0].write(w); err != nil {
			return err
		} else if err := w.Flush(); err != nil {
			return err
		}
		rest, err := in.publish(ctx, dir, outputs[1:]...)
		paths = append(paths, rest...)
		return err
	})
	return paths, err
}
