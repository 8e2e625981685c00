package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release/internal/layout"
)

// What follows a product's name in the names of its lock and its SBOM.
const (
	lockSuffix = ".lock.json"
	sbomSuffix = ".cdx.json"
)

// The products that are not disk images.
const (
	initrdProduct = "initrd"
	kernelProduct = "kernel"
)

// A product is what one build makes from one lock.
type product struct {
	name  string
	files []string
	// dir and lock are set for a product on this machine. It may lack the lock.
	dir  string
	lock *builder.Lock
}

// products returns the products that have a file among names.
func products(names []string) []product {
	var found []product
	for _, p := range []product{
		{name: initrdProduct, files: []string{"initrd.img"}},
		{name: kernelProduct, files: []string{"kernel", "modules.img"}},
	} {
		if slices.ContainsFunc(p.files, func(file string) bool { return slices.Contains(names, file) }) {
			found = append(found, p)
		}
	}
	for _, file := range names {
		if name, ok := strings.CutSuffix(file, layout.Image); ok && !strings.HasPrefix(name, ".") {
			found = append(found, product{name: name, files: []string{file}})
		}
	}
	return found
}

// findProducts returns the products in dir, having checked all that is quick to check.
func findProducts(ctx context.Context, dir string) ([]product, error) {
	const remedy = `"imgbuild all" writes the files to publish`
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, hint.Wrap(err, remedy)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	found := products(names)
	if len(found) == 0 {
		return nil, hint.Wrap(fmt.Errorf("%s holds no image, initrd or kernel", dir), remedy)
	}
	for i := range found {
		p := &found[i]
		for _, file := range p.files {
			if err := layout.CheckName(file); err != nil {
				return nil, hint.Wrap(err, "rename the file")
			}
			if info, err := os.Stat(filepath.Join(dir, file)); err != nil {
				return nil, hint.Wrap(err, remedy)
			} else if !info.Mode().IsRegular() || info.Size() == 0 {
				return nil, hint.Wrap(fmt.Errorf("%s is empty, or not a file", filepath.Join(dir, file)), remedy)
			}
		}
		p.dir = dir
		if p.lock, err = builder.ReadLock(filepath.Join(dir, p.name+lockSuffix)); errors.Is(err, fs.ErrNotExist) {
			progress.Notef(ctx, "%s has no lock, so it gets no SBOM and cannot be rebuilt", p.files[0])
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}
