package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/volume"
)

// Seed makes a machine's files. The template is not among them: it is never copied.
func Seed(ctx context.Context, b blueprint.Blueprint, layout blueprint.Machine, secret link.Secret) error {
	if err := volume.Create(ctx, layout.Upper(), "upper", b.Sandbox.RootSize); err != nil {
		return fmt.Errorf("cannot make the root's disk: %w", err)
	}
	for _, v := range layout.Volumes {
		if err := b.State().EnsureVolume(ctx, v, b.Sandbox.DiskSize); err != nil {
			return err
		}
	}
	if err := writeInitrd(layout.Plan.Initrd, secret, b.Images.Initrd, b.Images.Modules); err != nil {
		return fmt.Errorf("cannot make this boot's initrd: %w", err)
	}
	return nil
}

// writeInitrd joins archives, which the kernel unpacks one after the other.
// The secret travels this way because any process can read a command line.
func writeInitrd(path string, secret link.Secret, parts ...string) (err error) {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	for _, part := range slices.DeleteFunc(parts, func(part string) bool { return part == "" }) {
		if err := appendArchive(out, part); err != nil {
			return err
		}
	}
	return cpio.Write(out, time.Time{}, cpio.Entry{Name: protocol.SecretFile, Mode: 0o600, Data: secret[:]})
}

func appendArchive(out io.Writer, path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	size, err := io.Copy(out, in)
	if err == nil {
		_, err = out.Write(cpio.Padding(size))
	}
	return err
}
