//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/benchmark"
)

func (b bench) packing(dir string) benchmark.Side {
	return b.freshCommand(filepath.Join(b.Bin, "imgbuild"), "pack", dir, "--size", "6G", "--out", "out/image.vhdx")
}

func (b bench) pack() error {
	const title = "pack of the base tree"
	if !b.Wants(title) {
		return nil
	}
	base, err := b.image(false)
	if err != nil {
		return err
	}
	if err := base.peer.Tree(b.Context, b.Path("tree")); err != nil {
		return err
	}
	return b.Compare(title, b.packing("tree"), b.fresh(func() error { return base.peer.Pack(b.Context, b.Path("tree"), b.Path("out")) }))
}

func (b bench) packMany() error {
	const title = "pack of 200,000 files; of 20,000"
	if !b.Wants(title) {
		return nil
	}
	for i := range 200_000 {
		dir := b.Path(fmt.Sprintf("many/%d/%d", i%10, i/1000))
		if err := cmp.Or(os.MkdirAll(dir, 0o755), os.WriteFile(fmt.Sprint(dir, "/", i), fmt.Appendf(nil, "%01000d", i), 0o644)); err != nil {
			return err
		}
	}
	return b.Compare(title, b.packing("many"), b.packing("many/0"))
}
