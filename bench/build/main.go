//go:build linux

// Build times imgbuild beside the usual tools: mmdebstrap, mke2fs -d and
// qemu-img convert, on the same downloaded packages with the same exclusions.
// mmdebstrap needs root.
//
//	go run ./bench/build -bin bin -images dist
package main

import (
	"cmp"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/hatchery/hatchery/internal/benchmark"
)

type bench struct{ *benchmark.Bench }

func main() {
	benchmark.Main(func(common *benchmark.Bench) error {
		if os.Geteuid() != 0 {
			log.Fatal("mmdebstrap needs root")
		}
		b := bench{common}
		for _, rows := range []func() error{b.base, b.desktop, b.pack, b.packMany} {
			if err := rows(); err != nil {
				return err
			}
		}
		return nil
	})
}

// imgbuild returns the command line of a build with the bench's own cache.
func (b bench) imgbuild(args ...string) []string {
	return append([]string{filepath.Join(b.Bin, "imgbuild")}, append(args, "--cache", b.Path("cache"), "--out", b.Path("out"))...)
}

// fresh times work that starts with the directory "out" empty, and the disk idle.
func (b bench) fresh(work func() error) benchmark.Side {
	return func() (time.Duration, error) {
		if err := cmp.Or(os.RemoveAll(b.Path("out")), os.Mkdir(b.Path("out"), 0o755), b.Do("sync")); err != nil {
			return 0, err
		}
		return benchmark.Timed(work)()
	}
}

func (b bench) freshCommand(args ...string) benchmark.Side {
	return b.fresh(func() error { return b.Do(args...) })
}
