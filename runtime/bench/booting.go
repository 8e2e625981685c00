//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	newc "github.com/cavaliergopher/cpio"

	"github.com/hatchery/hatchery/internal/benchmark"
	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

const (
	seedingRow = "seeding a new context; copying the template"
	bootRow    = "boot -- true, provision cached; QEMU and a bare init"
)

func (b *bench) booting() error {
	if err := b.Compare(seedingRow, b.seed, b.copyTemplate); err != nil || !b.Wants(bootRow) {
		return err
	}
	if err := b.configure(`provision: "true"`); err != nil {
		return err
	}
	busybox, err := b.Output(b.runtime, "boot", "--", "cat", protocol.BusyboxPath)
	if err != nil {
		return err
	}
	bare, err := b.bareQEMU([]byte(busybox))
	if err != nil {
		return err
	}
	return b.Compare(bootRow, b.Command(b.runtime, "boot", "--", "true"), bare)
}

// seed makes every file that a context needs before its VM starts.
func (b *bench) seed() (time.Duration, error) {
	drawn := blueprint.Blueprint{
		StoreDir: b.Path("store"), Name: "new", Sandbox: config.Default(b.Path("")).Contexts[0].Sandbox,
		Images: blueprint.Images{Initrd: filepath.Join(b.Images, "initrd.img"), Modules: filepath.Join(b.Images, "modules.img")},
	}
	defer os.RemoveAll(drawn.State().Dir())
	return benchmark.Timed(func() error {
		return errors.Join(drawn.State().Prepare(), supervisor.Seed(b.Context, drawn, drawn.Guest(), link.Secret{}))
	})()
}

func (b *bench) copyTemplate() (time.Duration, error) {
	defer os.Remove(b.Path("copy.vhdx"))
	return b.Command("cp", filepath.Join(b.Images, "base.vhdx"), "copy.vhdx")()
}

const bareInit = `#!/busybox sh
/busybox mount -t devtmpfs dev /dev
for module in %s; do /busybox insmod $module; done
until [ -e /dev/sda ]; do /busybox usleep 5000; done
/busybox mount -t ext4 -o ro /dev/sda /root && echo MOUNTED
/busybox reboot -f
`

// bareQEMU returns our own command line, less all that the root does not need.
func (b *bench) bareQEMU(busybox []byte) (benchmark.Side, error) {
	text, err := b.Output(b.runtime, "plan", "--json")
	var plan sandbox.Plan
	var ours struct {
		Program   string
		Arguments []string
	}
	if err = errors.Join(err, json.Unmarshal([]byte(text), &plan), json.Unmarshal(plan.Document, &ours)); err != nil {
		return nil, err
	}
	if err := b.writeBareInitrd(busybox); err != nil {
		return nil, err
	}
	needless := regexp.MustCompile(`^(socket,|chardev=|virtio-serial|virtserialport|hatchery-)|\bdisk[1-9]\b`)
	args := []string{ours.Program}
	for _, arg := range ours.Arguments {
		switch {
		case needless.MatchString(arg):
			args = args[:len(args)-1] // and its flag
		case args[len(args)-1] == "-initrd":
			args = append(args, "bare.img")
		default:
			args = append(args, arg)
		}
	}
	return benchmark.Timed(func() error {
		console, err := b.Output(args...)
		if err == nil && !strings.Contains(console, "MOUNTED") {
			err = fmt.Errorf("the bare init did not mount the root:\n%s", console)
		}
		return err
	}), nil
}

func (b *bench) writeBareInitrd(busybox []byte) error {
	bundle, err := os.ReadFile(filepath.Join(b.Images, "modules.img"))
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for archive := newc.NewReader(bytes.NewReader(bundle)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			files[filepath.Base(header.Name)], err = io.ReadAll(archive)
		}
		if err != nil {
			return err
		}
	}
	entries := []cpio.Entry{{Name: "busybox", Mode: 0o755, Data: busybox}, {Name: "root", Mode: fs.ModeDir | 0o755}}
	needless := regexp.MustCompile(`^(9p|netfs|overlay|veth|virtio_console)`)
	var modules []string
	for _, name := range strings.Fields(string(files[string(protocol.ModulesVirtio)]) + string(files[string(protocol.ModulesCommon)])) {
		if files[name] != nil && !needless.MatchString(name) {
			entries, modules = append(entries, cpio.Entry{Name: name, Mode: 0o644, Data: files[name]}), append(modules, name)
			delete(files, name)
		}
	}
	var initrd bytes.Buffer
	entries = append(entries, cpio.Entry{Name: "init", Mode: 0o755, Data: fmt.Appendf(nil, bareInit, strings.Join(modules, " "))})
	return errors.Join(cpio.Write(&initrd, time.Time{}, entries...), os.WriteFile(b.Path("bare.img"), initrd.Bytes(), 0o644))
}
