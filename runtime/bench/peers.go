//go:build linux

package main

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/recipes"
)

// peerModules are the drivers of QEMU's own devices, in the order to load.
var peerModules = []string{"9pnet_virtio", "failover", "net_failover", "virtio_net"}

// withPeerDevices stands in for QEMU. The guest gets the project a second time
// over virtio-9p, and a second interface, which reaches the host at 10.0.2.2.
const withPeerDevices = `#!/bin/sh
exec "$BENCH_QEMU" "$@" -virtfs "local,path=$BENCH_PROJECT,mount_tag=peer,security_model=none" \
	-netdev user,id=peer -device virtio-net-pci,netdev=peer,romfile=
`

// setUpPeers runs in the guest, as root. $1 is the 9p options, and the rest the modules.
const setUpPeers = `options=$1; shift
for module; do xz -dc "peer/$module.ko.xz" >/tmp/module && /run/hatchery/busybox insmod /tmp/module; done
mkdir /peer; mount -t 9p -o "trans=virtio,$options" peer /peer
ip address add 10.0.2.15/24 dev eth1; ip link set eth1 up
ssh-keygen -A; install -D -m 600 key.pub /root/.ssh/authorized_keys; mkdir -p /run/sshd; /usr/sbin/sshd`

// preparePeers builds an image with an sshd, and has later guests get QEMU's devices.
func (b *bench) preparePeers() error {
	qemu, err := exec.LookPath("qemu-system-x86_64")
	if err != nil {
		return err
	}
	imgbuild := filepath.Join(b.Bin, "imgbuild")
	return errors.Join(
		os.WriteFile(b.Path("sshd.yaml"), []byte("{name: sshd, extends: base, packages: [openssh-server]}\n"), 0o644),
		b.Do(imgbuild, "rootfs", "--recipe", "sshd.yaml", "--out", "."),
		b.Do("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "project/key"),
		b.extractModules(b.Path("project/peer")),
		os.WriteFile(b.Path(filepath.Base(qemu)), []byte(withPeerDevices), 0o755),
		os.Setenv("BENCH_QEMU", qemu), os.Setenv("BENCH_PROJECT", b.Path("project")), os.Setenv("PATH", b.Path("")+":"+os.Getenv("PATH")),
	)
}

func (b *bench) extractModules(dir string) error {
	base, err := recipes.Load("base", recipes.Options{})
	if err != nil {
		return err
	}
	lock, err := builder.ReadLock(filepath.Join(b.Images, "kernel.lock.json"))
	if err != nil {
		return err
	}
	kernel := &recipes.Recipe{Name: "kernel", Suite: lock.Suite, Architecture: lock.Architecture, Repositories: base.Repositories, Packages: lock.Layers[0].Requested}
	layers, err := builder.Fetch(b.Context, kernel, lock, &builder.Source{Mirror: os.Getenv("MIRROR")})
	if err = errors.Join(err, os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	for _, deb := range layers[0].Debs {
		err = errors.Join(err, deb.Walk(b.Context, func(header *tar.Header, content io.Reader) error {
			if !slices.Contains(peerModules, strings.TrimSuffix(path.Base(header.Name), ".ko.xz")) {
				return nil
			}
			module, err := io.ReadAll(content)
			return errors.Join(err, os.WriteFile(filepath.Join(dir, path.Base(header.Name)), module, 0o644))
		}))
	}
	return err
}
