package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/internal/transfer"
	"github.com/hatchery/hatchery/runtime/internal/guest"
)

// CopyOptions are the arguments of [Guest.CopyIn] and [Guest.CopyOut].
type CopyOptions struct {
	// User reads or writes the guest's files. The default is "claude".
	User string
}

// CopyIn copies a file or directory of the host into the guest, as cp -r
// would. Permissions, files' times and links are kept.
func (g *Guest) CopyIn(ctx context.Context, hostPath, guestPath string, options CopyOptions) error {
	var skipped strings.Builder
	r, w := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := transfer.Pack(w, g.context.host.absolute(hostPath), &skipped)
		packed <- err
		_ = w.CloseWithError(err)
	}()
	err := g.runAgent(ctx, Command{Args: []string{"unpack", guestPath, filepath.Base(hostPath)}, User: options.User, Stdin: r})
	_ = r.Close()
	if failed := <-packed; failed != nil && !errors.Is(failed, io.ErrClosedPipe) {
		err = failed
	}
	noteSkipped(ctx, skipped.String())
	if err != nil {
		return fmt.Errorf("cannot copy %s into the guest: %w", hostPath, err)
	}
	return nil
}

// CopyOut copies a file or directory of the guest to the host, as cp -r would.
// Whatever the guest sends, nothing outside the destination is written.
func (g *Guest) CopyOut(ctx context.Context, guestPath, hostPath string, options CopyOptions) error {
	r, w := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := g.runAgent(ctx, Command{Args: []string{"pack", guestPath}, User: options.User, Stdout: w})
		packed <- err
		_ = w.CloseWithError(err)
	}()
	destination := g.context.host.absolute(hostPath)
	if strings.HasSuffix(filepath.ToSlash(hostPath), "/") {
		destination += "/"
	}
	err := transfer.Unpack(r, destination, path.Base(guestPath))
	_ = r.Close()
	if failed := <-packed; failed != nil && !errors.Is(failed, io.ErrClosedPipe) {
		err = failed
	}
	if err != nil {
		return fmt.Errorf("cannot copy %s out of the guest: %w", guestPath, err)
	}
	return nil
}

// runAgent runs one of the agent's own commands, whose complaint is the error.
func (g *Guest) runAgent(ctx context.Context, cmd Command) error {
	complaint := capture.Buffer{Limit: 4 << 10}
	cmd.Args, cmd.Stderr = append([]string{protocol.AgentPath}, cmd.Args...), &complaint
	status, err := g.Run(ctx, cmd)
	text := strings.TrimSpace(guest.Printable(complaint.String()))
	if err == nil && status != 0 {
		return errors.New(text)
	}
	noteSkipped(ctx, text)
	return err
}

func noteSkipped(ctx context.Context, lines string) {
	for line := range strings.Lines(lines) {
		progress.Notef(ctx, "note: %s", strings.TrimSpace(line))
	}
}
