package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/hatchery/hatchery/internal/inuse"
	"github.com/hatchery/hatchery/runtime/internal/seal"
)

type layerRecord struct {
	Digest string `json:"digest"`
}

// LayerPath is where the provision layer for these inputs is cached.
func (c Context) LayerPath(inputs ...string) string { return c.path("layers", key(inputs...)+".vhdx") }

// HasLayer reports whether the layer at path is as it was kept. It changes nothing.
func (c Context) HasLayer(ctx context.Context, path string) bool {
	return seal.Holds(ctx, path, layerDigest(path))
}

// ReuseLayer is HasLayer for a boot, after which the answer comes at once.
func (c Context) ReuseLayer(ctx context.Context, path string) bool {
	return seal.Renew(ctx, path, layerDigest(path))
}

func layerDigest(path string) string {
	record, _ := readRecord[layerRecord](recordOf(path)) // without one, only the seal counts
	return record.Digest
}

// KeepLayer moves a cleanly unmounted disk to path, as the context's only layer.
func (c Context) KeepLayer(ctx context.Context, disk, path string) error {
	digest, err := seal.Digest(ctx, disk)
	if err = cmp.Or(err, syncFile(disk), seal.Apply(disk)); err != nil {
		return err
	}
	if err := inuse.Rename(disk, path); err != nil {
		return err
	}
	return cmp.Or(writeRecord(c.Store, recordOf(path), layerRecord{digest}), c.DropLayers(path))
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// DropLayers deletes every provision layer but keep.
func (c Context) DropLayers(keep string) error {
	files, err := list(c.path("layers"), "")
	_, failed := removeAll(slices.DeleteFunc(files, func(path string) bool { return path == keep || path == recordOf(keep) }))
	return errors.Join(err, failed)
}
