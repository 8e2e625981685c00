package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/volume"
)

// A Volume is the disk of a persistent path.
type Volume struct {
	// Path is in the guest, and File on the host.
	Path string `json:"path"`
	File string `json:"file"`
	// Size is the disk's, or 0 if it cannot be read now. FileSize is what it
	// takes on the host. Both are in bytes.
	Size     int64 `json:"size"`
	FileSize int64 `json:"file_size"`
}

// Volumes returns the context's volumes, those that have left the config too.
func (c *Context) Volumes() ([]Volume, error) {
	stored, err := c.state.Volumes()
	volumes := []Volume{}
	for _, v := range stored {
		info, _ := volume.Stat(v.File) // a running guest may have it locked
		volumes = append(volumes, Volume{v.Path, v.File, info.Size, info.FileSize})
	}
	return volumes, err
}

// Compacted is what compacting did to one volume.
type Compacted struct {
	Path string `json:"path"`
	// Before and After are the file's sizes in bytes.
	Before int64 `json:"before"`
	After  int64 `json:"after"`
	// Partial is empty, or says why the space of deleted files had to be kept.
	Partial string `json:"partial,omitempty"`
}

// Compact gives the space that a stopped guest has freed back to the host, for
// the volumes of those paths or else for all.
func (c *Context) Compact(ctx context.Context, paths ...string) (done []Compacted, err error) {
	done = []Compacted{}
	err = c.whileStopped(ctx, func() error {
		volumes, err := c.selectVolumes(paths)
		if err != nil {
			return err
		}
		for _, v := range volumes {
			result, err := volume.Compact(ctx, v.File)
			if err != nil {
				return fmt.Errorf("cannot compact the volume of %s: %w", v.Path, err)
			}
			compacted := Compacted{Path: v.Path, Before: result.Before, After: result.After}
			if result.ZerosOnly != nil {
				compacted.Partial = result.ZerosOnly.Error()
			}
			done = append(done, compacted)
		}
		return nil
	})
	return done, err
}

func (c *Context) selectVolumes(paths []string) (selected []store.Volume, err error) {
	all, err := c.state.Volumes()
	if len(paths) == 0 || err != nil {
		return all, err
	}
	for _, path := range paths {
		v := c.state.Volume(path)
		if !slices.Contains(all, v) {
			return nil, hint.Wrap(fmt.Errorf("%q has no volume for %s", c.Name(), path), "\"runtime volume ls\" lists them")
		}
		selected = append(selected, v)
	}
	return selected, nil
}
