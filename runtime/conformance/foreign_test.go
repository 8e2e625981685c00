package conformance

import (
	"archive/tar"
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/rootfs"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// packImage packs executable files, by their paths, as a container's export.
func packImage(t *testing.T, out string, files map[string]string) {
	t.Helper()
	var export bytes.Buffer
	archive := tar.NewWriter(&export)
	check(t, archive.WriteHeader(&tar.Header{Name: "etc/resolv.conf", Typeflag: tar.TypeSymlink, Linkname: "../run/nowhere"}))
	for name, content := range files {
		check(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		must(archive.Write([]byte(content)))(t)
	}
	check(t, archive.Close())
	writeFile(t, out+".tar", export.String())
	check(t, rootfs.Pack(bounded(t), rootfs.PackOptions{Source: out + ".tar", Out: out, Size: 64 << 20}))
}

func TestAContainersExportBoots(t *testing.T) {
	files := map[string]string{
		"bin/sh":      shared(t).try(t, sandbox.Command{Args: []string{"cat", protocol.BusyboxPath}}).stdout,
		"etc/passwd":  "root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n",
		"etc/version": "one",
	}
	p := newProject(t, "sandbox: {base_image: own.vhdx, network: {mode: allowlist, host_ports: [9]}}")
	image := filepath.Join(p.base, "own.vhdx")
	packImage(t, image, files)
	s := p.boot(t)
	ask := func() string {
		return s.try(t, sandbox.Command{Args: []string{"sh", "-c", `touch ~/x x && echo $(id -un) $(id -u) $HOME $(cat /etc/version)`}}).succeeded(t)
	}
	template := p.disk(t, "template")

	// Whatever becomes of the image, the running guest has its own.
	writeFile(t, image, "half written")
	if removed := must(p.host.Clean(bounded(t)))(t); strings.Contains(strings.Join(removed, "\n"), template) {
		t.Errorf("clean removed a template in use: %q", removed)
	}
	equal(t, "the answer", ask(), "claude 1000 /home/claude one")
	_, err := p.Boot(bounded(t), sandbox.BootOptions{Restart: true})
	failsWith(t, err, "cannot boot the image "+image)
	equal(t, "the answer after a refused restart", ask(), "claude 1000 /home/claude one")

	files["etc/version"] = "two"
	packImage(t, image, files)
	s = p.bootWith(t, sandbox.BootOptions{Restart: true})
	equal(t, "the answer of the new image", ask(), "claude 1000 /home/claude two")
	contains(t, "what clean removes", strings.Join(must(p.host.Clean(bounded(t)))(t), "\n"), template)
}
