package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/volume"
)

// A Volume is the disk of one persistent path. Its label and its file's name
// follow from that path alone, so the config's order means nothing.
type Volume struct {
	// Path is the persistent path, in the guest.
	Path  string `json:"path"`
	Label string `json:"label"`
	File  string `json:"-"`
}

// Volume returns the volume of a guest path, which need not exist yet.
func (c Context) Volume(path string) Volume {
	label := "pv-" + key(path)[:13]
	return Volume{path, label, c.path("volumes", label+".vhdx")}
}

// Volumes returns the volumes that exist, in the config or not, by path.
func (c Context) Volumes() (volumes []Volume, err error) {
	files, err := list(c.path("volumes"), ".vhdx")
	for _, file := range files {
		v, _ := readRecord[Volume](recordOf(file)) // without its record it is still listed
		v.File = file
		volumes = append(volumes, v)
	}
	slices.SortFunc(volumes, func(a, b Volume) int { return strings.Compare(a.Path, b.Path) })
	return volumes, err
}

func recordOf(file string) string { return strings.TrimSuffix(file, ".vhdx") + ".json" }

// EnsureVolume creates the volume, or grows it to size. It never shrinks one,
// and never replaces one that it cannot read.
func (c Context) EnsureVolume(ctx context.Context, v Volume, size int64) error {
	if err := writeRecord(c.Store, recordOf(v.File), v); err != nil {
		return err
	}
	if _, err := os.Stat(v.File); errors.Is(err, fs.ErrNotExist) {
		return volume.Create(ctx, v.File, v.Label, size)
	}
	info, err := volume.Stat(v.File)
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot read the volume of %s: %w", v.Path, err),
			"restore %s from a backup, or move it away to start that path afresh", v.File)
	}
	if info.Size < size {
		return volume.Grow(ctx, v.File, size)
	}
	return nil
}
