package qemu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is a QEMU that this user started through this package.
type process struct {
	pid int
	id  string
}

func processes() (found []process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if id, ok := identify(pid); ok {
				found = append(found, process{pid, id})
			}
		}
	}
	return found, err
}

func identify(pid int) (id string, ok bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	cmdline, _ := os.ReadFile(dir + "/cmdline") // it may have ended
	args := strings.Split(string(cmdline), "\x00")
	if len(args) < 3 || filepath.Base(args[0]) != program || args[1] != "-name" {
		return "", false
	}
	if info, err := os.Stat(dir); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", false
	}
	return strings.CutPrefix(args[2], namePrefix)
}

func (qemu) Running(context.Context) (ids []string, err error) {
	found, err := processes()
	for _, p := range found {
		ids = append(ids, p.id)
	}
	return ids, err
}

func (qemu) Stop(ctx context.Context, id string) error {
	found, err := processes()
	for _, p := range found {
		if p.id == id {
			err = errors.Join(err, p.kill(ctx))
		}
	}
	return err
}

func (p process) kill(ctx context.Context) error {
	if err := syscall.Kill(p.pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("cannot end QEMU (process %d): %w", p.pid, err)
	}
	for id, _ := identify(p.pid); id == p.id; id, _ = identify(p.pid) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
