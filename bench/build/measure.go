package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/internal/buildpeer"
	"github.com/hatchery/hatchery/recipes"
)

// A row is one way to run imgbuild.
type row struct {
	title, flag string
	times       []time.Duration
}

// measure times the builds of one image, by imgbuild and by the peer.
func measure(ctx context.Context, desktop bool) (rows []row, peerTimes []time.Duration, err error) {
	recipe, err := recipes.Load("base", recipes.Options{GUI: desktop})
	if err != nil {
		return nil, nil, err
	}
	lockFile := filepath.Join(*images, recipe.Name+".lock.json")
	lock, err := builder.ReadLock(lockFile)
	if err != nil {
		return nil, nil, err
	}
	debs, err := os.MkdirTemp("", "hatchery-bench-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(debs)
	peer, err := buildpeer.New(ctx, debs, recipe, lock, &builder.Source{Mirror: os.Getenv("MIRROR")})
	if err != nil {
		return nil, nil, err
	}
	rows = []row{
		{title: recipe.Name + " from downloaded packages", flag: "--rebuild=true"},
		{title: recipe.Name + ", nothing changed, output deleted", flag: "--rebuild=false"},
	}
	for range *runs {
		for i := range rows {
			err := timed(&rows[i].times, rows[i].title, func(out string) error {
				cmd := exec.CommandContext(ctx, *imgbuild, "rootfs", "--offline", "--lock", lockFile, "--out", out, fmt.Sprint("--gui=", desktop), rows[i].flag)
				if output, err := cmd.CombinedOutput(); err != nil {
					return fmt.Errorf("cannot run imgbuild: %w\n%s", err, output)
				}
				return nil
			})
			if err != nil {
				return nil, nil, err
			}
		}
		if err := timed(&peerTimes, "the peer", func(out string) error { return peer.Image(ctx, out) }); err != nil {
			return nil, nil, err
		}
	}
	return rows, peerTimes, nil
}

// timed adds to times how long build takes to fill a new directory.
func timed(times *[]time.Duration, title string, build func(out string) error) error {
	out, err := os.MkdirTemp("", "hatchery-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(out)
	began := time.Now()
	err = build(out)
	*times = append(*times, time.Since(began))
	log.Printf("%s: %.1f s", title, time.Since(began).Seconds())
	return err
}
