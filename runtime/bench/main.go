//go:build linux

// Bench times the runtime beside its peers: a bare QEMU, OpenSSH, and QEMU's own
// virtio-9p and user networking. Where it can, it gives one guest both ours and
// the peer, so that nothing else differs.
//
//	go run ./runtime/bench -bin bin -images dist
package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/hatchery/hatchery/internal/benchmark"
)

// A bench has a store and a config of its own.
type bench struct {
	*benchmark.Bench
	runtime string
}

func main() {
	benchmark.Main(func(common *benchmark.Bench) error {
		b := &bench{common, filepath.Join(common.Bin, "runtime")}
		err := errors.Join(os.Setenv("HATCHERY_HOME", b.Path("store")), os.Setenv("HATCHERY_IMAGES", b.Images), os.Mkdir(b.Path("project"), 0o755))
		if err == nil {
			err = b.booting()
		}
		if err == nil {
			err = b.working()
		}
		return err
	})
}

// configure makes the context "box" have these settings.
func (b *bench) configure(sandbox string) error {
	return os.WriteFile(b.Path("hatchery.yaml"), []byte("contexts: {box: {directory: project, sandbox: {"+sandbox+"}}}\n"), 0o644)
}
