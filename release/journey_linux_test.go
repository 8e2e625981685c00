package release_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
)

const smallRecipe = `name: base
size: 1G
packages: [passwd]
files:
  - {path: /etc/motd, content: "from the recipe\n"}
  - {path: /etc/later, content: "still here\n"}
run:
  - useradd --uid 1000 --user-group --create-home claude
`

// holds checks the names and states that "runtime images" reports.
func (d *desk) holds(verb string, want ...string) {
	d.Helper()
	var images []struct{ Name, State string }
	if err := json.Unmarshal([]byte(d.run("runtime", "images", verb, "--json")), &images); err != nil {
		d.Fatal(err)
	}
	var got []string
	for _, image := range images {
		got = append(got, image.Name+" "+image.State)
	}
	if !slices.Equal(got, want) {
		d.Fatalf("images %s: got %q, want %q", verb, got, want)
	}
}

func (d *desk) prints(want, program string, args ...string) {
	d.Helper()
	if got := d.run(program, args...); !strings.Contains(got, want) {
		d.Fatalf("%s %q printed %q, want %q", program, args, got, want)
	}
}

func TestFromARecipeToACommandInAGuest(t *testing.T) {
	locks := testenv.Images(t, "initrd.lock.json", "kernel.lock.json")
	testenv.Tool(t, "qemu-system-x86_64")
	d := newDesk(t)
	releasetest.Write(t, d.dir, releasetest.Files{"small.yaml": []byte(smallRecipe)})
	d.run("imgbuild", "rootfs", "--recipe", "small.yaml")
	d.run("imgbuild", "initrd", "--lock", filepath.Join(locks, "initrd.lock.json"))
	d.run("imgbuild", "kernel", "--lock", filepath.Join(locks, "kernel.lock.json"))
	first := d.release("dist", "v1")
	server := releasetest.Serve(t, first)

	d.prints("same bytes: initrd.img, kernel, modules.img, base.vhdx.",
		"imgbuild", "verify", server.URL, "--key", "keys/cosign.pub", "--rebuild", "--recipe", "small.yaml")

	d.fails("imgbuild all", "runtime", "boot")
	config := fmt.Appendf(nil, "release: {url: %q, key: keys/cosign.pub}\ncontexts:\n  work: {directory: %q}\n", server.URL, t.TempDir())
	releasetest.Write(t, d.dir, releasetest.Files{"hatchery.yaml": config})
	t.Cleanup(func() { _ = d.command(context.Background(), "runtime", "stop", "work").Run() })
	d.run("runtime", "boot", "work")
	d.prints("from the recipe", "runtime", "exec", "work", "--", "cat", "/etc/motd")

	// A tampered update changes nothing, and a good one spares the running guest.
	second := d.release(releasetest.Dir(t, releasetest.Files{"base.vhdx": releasetest.Noise(1, mib)}), "v2")
	tampered := releasetest.Dir(t, releasetest.Read(t, second))
	releasetest.Flip(t, filepath.Join(tampered, "base.vhdx.zst"))
	d.fails("differs from its signed digest", "runtime", "pull", "--from", tampered)
	d.holds("ls", "base.vhdx current", "initrd.img current", "kernel current", "modules.img current")
	d.prints("Pulled release v2", "runtime", "pull", "--from", second)
	d.holds("prune")
	d.prints("still here", "runtime", "exec", "work", "--", "cat", "/etc/later")
	d.run("runtime", "stop", "work")

	d.fails("older than the cached release v2", "runtime", "pull")
	d.prints("0 B downloaded", "runtime", "pull", "--allow-older")
	d.holds("prune", "base.vhdx superseded")
	server.Reset(first, releasetest.Fault{})
	d.prints("from the recipe", "runtime", "boot", "work", "--", "cat", "/etc/motd")
	if n := server.Requests(""); n != 0 {
		t.Errorf("a boot with a full cache made %d requests", n)
	}
}

func TestRebuildFindsWhatTheLocksDoNotGive(t *testing.T) {
	images := testenv.Images(t, "kernel", "modules.img", "kernel.lock.json")
	d := newDesk(t)
	files := releasetest.Files{}
	for _, name := range []string{"kernel", "modules.img", "kernel.lock.json"} {
		var err error
		if files[name], err = os.ReadFile(filepath.Join(images, name)); err != nil {
			t.Fatal(err)
		}
	}
	files["modules.img"][1000] ^= 1
	d.fails("other bytes for modules.img\n", "imgbuild", "verify", d.release(releasetest.Dir(t, files), "v1"), "--key", "keys/cosign.pub", "--rebuild")

	unknown := releasetest.Dir(t, releasetest.Files{"tools.vhdx": {1}, "tools.lock.json": files["kernel.lock.json"]})
	d.fails("no recipe for the image tools", "imgbuild", "verify", d.release(unknown, "v2"), "--key", "keys/cosign.pub", "--rebuild")
}

func TestAKilledPullResumes(t *testing.T) {
	d := newDesk(t)
	dir := d.release(releasetest.Dir(t, releasetest.Files{"base.vhdx": releasetest.Noise(1, 8*mib)}), "v1")
	server := releasetest.Serve(t, dir)
	args := []string{"pull", "--from", server.URL, "--key", "keys/cosign.pub"}
	ctx, kill := context.WithCancel(t.Context())
	server.Reset(dir, releasetest.Fault{After: 6 * mib, Then: func() {
		releasetest.AwaitSize(t, filepath.Join(d.store, "releases", "partial", "*.vhdx"), 5*mib)
		kill()
	}})
	if err := d.command(ctx, "runtime", args...).Run(); err == nil {
		t.Fatal("the pull outlived its killing")
	}
	d.holds("ls", "base.vhdx partial")
	server.Reset(dir, releasetest.Fault{})
	d.run("runtime", args...)
	d.holds("verify", "base.vhdx current")
	if server.Sent() > 3*mib+mib/4 {
		t.Errorf("resuming took %d bytes", server.Sent())
	}
}

func TestPullWritesImagesForOpenShrimp(t *testing.T) {
	d := newDesk(t)
	files := releasetest.Files{"base.vhdx": []byte("base"), "base-gui.vhdx": []byte("desktop"), "initrd.img": []byte("initrd")}
	d.fails("no release of the guest images is set", "runtime", "pull")
	d.run("runtime", "pull", "--gui", "--from", d.release(releasetest.Dir(t, files), "v1"), "--key", "keys/cosign.pub")
	d.holds("ls", "base-gui.vhdx current", "initrd.img current")

	out := d.path("it's here")
	writes := func(want ...string) {
		t.Helper()
		got := releasetest.Read(t, out)
		if len(got) != len(want) || slices.ContainsFunc(want, func(name string) bool { return !slices.Equal(got[name], files[name]) }) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	d.prints("base_image: '"+d.dir+"/it''s here/base.vhdx'\n", "runtime", "pull", "--out", "it's here")
	writes("base.vhdx", "initrd.img")
	d.prints("OPENSHRIMP_HCS_INITRD="+out+"/initrd.img\n", "runtime", "pull", "--out", out, "--gui")
	writes("base.vhdx", "base-gui.vhdx", "initrd.img")
	files["base-gui.vhdx"] = []byte("a newer desktop")
	d.run("runtime", "pull", "--out", out, "--from", d.release(releasetest.Dir(t, files), "v2"))
	writes("base.vhdx", "base-gui.vhdx", "initrd.img")

	cached, _ := filepath.Glob(filepath.Join(d.store, "releases", "files", "*-initrd.img"))
	releasetest.Flip(t, cached[0])
	d.fails("initrd.img has changed since it was fetched", "runtime", "images", "verify")
	d.prints("6 B downloaded", "runtime", "pull")
	d.holds("verify", "base-gui.vhdx current", "base-gui.vhdx superseded", "base.vhdx current", "initrd.img current")
}
