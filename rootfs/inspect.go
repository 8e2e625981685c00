package rootfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/uuid"

	"github.com/hatchery/hatchery/builder/ext4"
	"github.com/hatchery/hatchery/builder/vhdx"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/rootfs/internal/packages"
)

// An Inspection says what an image is and holds. Sizes are in bytes.
type Inspection struct {
	// Format is "vhdx", and Type is "dynamic" or "fixed".
	Format      string `json:"format"`
	Type        string `json:"type"`
	VirtualSize int64  `json:"virtual_size"`
	FileSize    int64  `json:"file_size"`
	BlockSize   int64  `json:"block_size"`

	// Filesystem is "ext4".
	Filesystem string `json:"filesystem"`
	Label      string `json:"label"`
	UUID       string `json:"uuid"`
	// Used includes the filesystem's own tables and journal.
	Used       int64 `json:"used"`
	Free       int64 `json:"free"`
	UsedInodes int64 `json:"used_inodes"`
	FreeInodes int64 `json:"free_inodes"`

	// Packages are those that dpkg has installed, sorted by name.
	Packages []InstalledPackage `json:"packages"`
	// Warnings say why the rest may be incomplete or out of date.
	Warnings []string `json:"warnings,omitempty"`
}

// An InstalledPackage is an entry of an image's dpkg database.
type InstalledPackage struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Architecture string `json:"architecture"`
	// Size is what the package says it takes when installed.
	Size int64 `json:"size"`
}

// Inspect describes the VHDX at path, which it does not change.
func Inspect(path string) (*Inspection, error) {
	report, err := inspect(path)
	if err == nil {
		return report, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, vhdx.ErrNotVHDX) || errors.Is(err, ext4.ErrNotExt4) {
		err = hint.Wrap(err, `inspect reads ext4 in a VHDX without partitions, as "imgbuild rootfs" and "imgbuild pack" write`)
	}
	return nil, fmt.Errorf("cannot inspect %q: %w", path, err)
}

func inspect(path string) (*Inspection, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, vhdx.ErrNotVHDX
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	disk, err := vhdx.Open(f, info.Size())
	if err != nil {
		return nil, err
	}
	filesystem, err := ext4.Open(disk, disk.Size())
	if err != nil {
		return nil, err
	}
	report := &Inspection{
		Format: "vhdx", Type: "dynamic", VirtualSize: disk.Size(), FileSize: info.Size(), BlockSize: disk.BlockSize(),
		Filesystem: "ext4", Label: filesystem.Label, UUID: uuid.UUID(filesystem.UUID).String(),
		Used: filesystem.Size - filesystem.Free, Free: filesystem.Free,
		UsedInodes: filesystem.Inodes - filesystem.FreeInodes, FreeInodes: filesystem.FreeInodes,
		Packages: []InstalledPackage{},
	}
	if disk.Fixed() {
		report.Type = "fixed"
	}
	if disk.Dirty() {
		report.Warnings = append(report.Warnings, "the VHDX was not closed, so its log was replayed in memory")
	}
	if !filesystem.Clean {
		report.Warnings = append(report.Warnings, "the filesystem was not unmounted cleanly, so its latest changes may be missing")
	}
	installed, err := packages.Read(disk, filesystem.Size)
	if err != nil {
		report.Warnings = append(report.Warnings, err.Error())
	}
	for _, p := range installed {
		report.Packages = append(report.Packages, InstalledPackage(p))
	}
	return report, nil
}
