// Package initrd builds what a guest boots from: with [Build] the initramfs,
// whose first process is our agent, and with [BuildKernel] Debian's kernel and
// the few modules that a guest needs. Neither runs anything from a package.
package initrd

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/protocol"
)

// Options say what to build from, and where to.
type Options struct {
	// Out is the directory for the results. It is created if need be.
	Out string
	// LockFile names the packages to use. If it is empty, the newest are.
	LockFile string
	// Suite is the release of the root filesystem. If it is not one of
	// Debian's, the default is used in its place, and Source's mirror is not.
	Suite string
	// Work is where temporary files go, by default [os.TempDir].
	Work string
	// Source is where packages come from. Nil means the defaults.
	Source *builder.Source
}

// Build writes initrd.img and initrd.lock.json, and returns their paths.
//
// The agent is the static program guest-agent beside the running one. Without
// that, Build compiles it from embedded source, and needs the go command.
func Build(ctx context.Context, opts Options) ([]string, error) {
	paths, err := build(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot build the initrd: %w", err)
	}
	return paths, nil
}

func build(ctx context.Context, opts Options) ([]string, error) {
	in, err := obtain(ctx, opts, "initrd", "busybox-static")
	if err != nil {
		return nil, err
	}
	busybox, err := readBusybox(ctx, in.Debs)
	if err != nil {
		return nil, err
	}
	agent, err := findAgent(ctx, opts)
	if err != nil {
		return nil, err
	}
	return in.publish(ctx, opts.Out, output{"initrd.img", func(w io.Writer) error {
		return cpio.WriteGzip(w, in.Epoch, layout(agent, busybox)...)
	}})
}

func layout(agent []byte, busybox busybox) []cpio.Entry {
	var entries []cpio.Entry
	for _, name := range []string{
		"bin", "dev", "etc", "mnt", "mnt/cfg", "mnt/home", "mnt/root", "mnt/tasktmp", "mnt/ws", "proc", "run", "sys",
	} {
		entries = append(entries, directory(name))
	}
	entries = append(entries,
		cpio.Entry{Name: "tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777},
		// The kernel opens this for init's standard streams before devtmpfs is there.
		cpio.Entry{Name: "dev/console", Mode: fs.ModeDevice | fs.ModeCharDevice | 0o600, Major: 5, Minor: 1},
		cpio.Entry{Name: protocol.AgentMarker, Mode: 0o644, Data: fmt.Appendln(nil, protocol.Version)},
		cpio.Entry{Name: "init", Mode: 0o755, Data: agent},
		link("bin/labelfind", "/init"),
		cpio.Entry{Name: "bin/busybox", Mode: 0o755, Data: busybox.program},
	)
	for _, applet := range busybox.applets {
		if applet != "busybox" {
			entries = append(entries, link("bin/"+applet, "busybox"))
		}
	}
	return entries
}

func directory(name string) cpio.Entry { return cpio.Entry{Name: name, Mode: fs.ModeDir | 0o755} }

func link(name, target string) cpio.Entry {
	return cpio.Entry{Name: name, Mode: fs.ModeSymlink | 0o777, Data: []byte(target)}
}
