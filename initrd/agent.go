package initrd

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hatchery/hatchery"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
)

const (
	agentName    = "guest-agent"
	agentPackage = "github.com/hatchery/hatchery/cmd/" + agentName
)

// The Makefile builds the agent in the same way, so that both give the same
// bytes. The environment overrides whatever of the user's would change them.
var (
	agentFlags       = []string{"-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid="}
	agentEnvironment = []string{
		"CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64", "GOAMD64=v1", "GOEXPERIMENT=", "GOFIPS140=off", "GOFLAGS=-mod=readonly", "GOWORK=off",
	}
)

// findAgent returns the prebuilt agent if there is a usable one, or builds one.
func findAgent(ctx context.Context, opts Options) ([]byte, error) {
	if path, err := besideProgram(agentName); err == nil {
		agent, err := readAgent(path)
		if err == nil {
			return agent, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			progress.Notef(ctx, "Passing over %s: %v", path, err)
		}
	}
	agent, err := compileAgent(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot compile the guest agent: %w", err)
	}
	return agent, nil
}

func besideProgram(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Join(filepath.Dir(self), name), err
}

// readAgent returns the program at path, if it could be a guest's first process.
func readAgent(path string) ([]byte, error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || f.Machine != elf.EM_X86_64 || f.OSABI != elf.ELFOSABI_NONE && f.OSABI != elf.ELFOSABI_LINUX {
		return nil, errors.New("it is not a whole program for linux/amd64")
	}
	if slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, errors.New("it is linked dynamically, and an initramfs has no C library")
	}
	if info, err := buildinfo.Read(bytes.NewReader(program)); err != nil || info.Path != agentPackage {
		return nil, errors.New("it is not Hatchery's agent")
	}
	return program, nil
}

func compileAgent(ctx context.Context, opts Options) ([]byte, error) {
	goCommand, err := exec.LookPath("go")
	if err != nil {
		return nil, hint.Wrap(err, "install Go, or put the %s of this release beside imgbuild", agentName)
	}
	step := progress.Start(ctx, "Compiling the guest agent", 0)
	defer step.Done()
	if opts.Work != "" {
		if err := os.MkdirAll(opts.Work, 0o777); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp(opts.Work, "hatchery-agent-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	module, result := filepath.Join(dir, "module"), filepath.Join(dir, agentName)
	if err := os.CopyFS(module, hatchery.AgentSource()); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, goCommand, slices.Concat([]string{"build", "-o", result}, agentFlags, []string{agentPackage})...)
	cmd.Dir = module
	// With its temporary files in ours, an interrupted go leaves none behind.
	cmd.Env = slices.Concat(cmd.Environ(), agentEnvironment, []string{"GOTMPDIR=" + dir})
	if opts.Source != nil && opts.Source.Offline {
		cmd.Env = append(cmd.Env, "GOPROXY=off")
	}
	if out, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, hint.Wrap(fmt.Errorf("%w\n%s", err, bytes.TrimSpace(out)), "with the %s of this release beside it, imgbuild needs no compiler", agentName)
	}
	return readAgent(result)
}
