//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// peakMemory runs a command, and returns the most that it and its descendants
// together had resident at any one look.
func (b bench) peakMemory(args []string) (peak int, err error) {
	cmd := exec.CommandContext(b.Context, args[0], args[1:]...)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return peak, err
		case <-time.After(20 * time.Millisecond):
			peak = max(peak, resident(cmd.Process.Pid, processes()))
		}
	}
}

type process struct{ pid, parent, pages int }

// processes reads the 1st, 4th and 24th fields of every stat file.
func processes() (all []process) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file) // the process may have ended
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 21 {
			var p process
			_, _ = fmt.Sscan(filepath.Base(filepath.Dir(file))+" "+fields[1]+" "+fields[21], &p.pid, &p.parent, &p.pages)
			all = append(all, p)
		}
	}
	return all
}

func resident(pid int, all []process) (size int) {
	for _, p := range all {
		if p.pid == pid {
			size += p.pages * os.Getpagesize()
		} else if p.parent == pid {
			size += resident(p.pid, all)
		}
	}
	return size
}
