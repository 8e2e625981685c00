package volume

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/cpio"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

// guestInit runs /work with the base image's programs under /base, and with
// the volumes as $first and $second.
const guestInit = `#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
mkdir -p /proc /sys /base /mnt
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
cd /modules/$(uname -r)
for module in $(cat common.list virtio.list); do insmod $module 2>/dev/null || true; done
disk() { until ls /sys/bus/scsi/devices/*:0:$1:0/block >/name 2>/dev/null && [ -b /dev/$(cat /name) ]; do sleep 0.1; done; echo /dev/$(cat /name); }
mount -o ro -t ext4 $(disk 0) /base
for dir in dev proc sys mnt; do mount -o bind /$dir /base/$dir; done
first=$(disk 1) second=$(disk 2)
. /work
if dmesg | grep -E 'EXT4-fs.*(warning|error|Invalid)|JBD2'; then exit 1; fi
echo "the work is done"
poweroff -f
`

// inGuest has the real kernel, under QEMU, run a script on two volumes.
func inGuest(t *testing.T, first, second, script string) {
	t.Helper()
	images := testenv.Images(t, "kernel", "modules.img", "initrd.img", "base.vhdx")
	var initrd bytes.Buffer
	initrd.Write(read(t, filepath.Join(images, "initrd.img")))
	initrd.Write(read(t, filepath.Join(images, "modules.img")))
	must(t, cpio.Write(&initrd, time.Time{},
		cpio.Entry{Name: "test", Mode: 0o755, Data: []byte(guestInit)}, cpio.Entry{Name: "work", Data: []byte(script)},
		cpio.Entry{Name: "kept", Mode: 0o644, Data: kept}))
	initrdPath := filepath.Join(t.TempDir(), "initrd")
	must(t, os.WriteFile(initrdPath, initrd.Bytes(), 0o600))

	args := []string{
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot", "-m", "512", "-device", "virtio-scsi-pci",
		"-kernel", filepath.Join(images, "kernel"), "-initrd", initrdPath, "-append", "console=ttyS0 quiet panic=-1 rdinit=/test",
	}
	for i, path := range []string{filepath.Join(images, "base.vhdx"), first, second} {
		id := string(rune('0' + i))
		drive := "if=none,format=vhdx,cache=unsafe,id=d" + id + ",file=" + strings.ReplaceAll(path, ",", ",,")
		if i == 0 {
			drive += ",readonly=on"
		}
		args = append(args, "-drive", drive, "-device", "scsi-hd,drive=d"+id+",scsi-id="+id)
	}
	if console := disktest.Run(t, "qemu-system-x86_64", args...); !strings.Contains(console, "the work is done") {
		t.Fatalf("the guest failed:\n%s", console)
	}
}

func TestInAGuest(t *testing.T) {
	testenv.Slow(t)
	scratch, grown := create(t, 20*gib), create(t, gib)
	const size = 9 * gib // more than one block of descriptors can describe
	must(t, Grow(t.Context(), grown, size))
	inGuest(t, scratch, grown, `
		mount -t ext4 $first /mnt
		for dir in upper/etc upper/home/claude work/work; do mkdir -p /mnt/$dir; echo x >/mnt/$dir/file; done
		umount /mnt

		mount -t ext4 $second /base/mnt
		cp /kept /base/mnt
		chroot /base resize2fs $second # with EXT4_IOC_RESIZE_FS, since it is mounted
		for i in $(seq 24); do cp /kept /base/mnt/gone$i; done; sync; rm /base/mnt/gone*
		umount /base/mnt`)

	t.Run("a scratch disk stays small", func(t *testing.T) {
		if info, err := Stat(scratch); err != nil || info.FileSize > 16*mib {
			t.Errorf("got %+v, %v", info, err)
		}
		raw := disktest.Raw(t, scratch)
		disktest.Fsck(t, raw)
		// Otherwise the kernel would go on to zero them in the background.
		if n := strings.Count(disktest.Run(t, "dumpe2fs", raw), "ITABLE_ZEROED"); n != 160 {
			t.Errorf("%d of 160 inode tables are known to be zeros", n)
		}
	})
	t.Run("a volume grows online, and can then be compacted", func(t *testing.T) {
		if _, filesystem := identity(t, grown); filesystem.Size != size {
			t.Errorf("the filesystem has %d bytes", filesystem.Size)
		}
		if got, err := Compact(t.Context(), grown); err != nil || got.ZerosOnly != nil || got.Before-got.After < 20*mib {
			t.Errorf("got %+v, %v", got, err)
		}
		wantKept(t, grown, size)
	})
}

// What only the journal knows of lies in blocks that the bitmaps call free.
func TestCompactKeepsWhatTheJournalNeeds(t *testing.T) {
	path := create(t, 64*mib)
	raw := disktest.Raw(t, path)
	root, unmount := disktest.Mount(t, raw, "rw")
	must(t, os.WriteFile(root+"/kept", kept, 0o644))
	disktest.Run(t, "sync", root+"/kept")
	disktest.Update(t, path, raw) // still mounted, as after a power cut
	unmount()

	if got, err := Compact(t.Context(), path); err != nil || !errors.Is(got.ZerosOnly, ErrNotClean) {
		t.Errorf("got %+v, %v", got, err)
	}
	root, _ = disktest.Mount(t, disktest.Raw(t, path), "rw")
	if !bytes.Equal(read(t, root+"/kept"), kept) {
		t.Error("the file has changed")
	}
}

func TestRefusesAVolumeThatQEMUHasOpen(t *testing.T) {
	path := create(t, gib)
	qemu := exec.CommandContext(t.Context(), testenv.Tool(t, "qemu-io"), path)
	stdin, err := qemu.StdinPipe()
	must(t, err)
	stdout, err := qemu.StdoutPipe()
	must(t, err)
	must(t, qemu.Start())
	_, err = bufio.NewReader(stdout).ReadString('>') // its prompt
	must(t, err)

	_, compactErr := Compact(t.Context(), path)
	if growErr := Grow(t.Context(), path, 2*gib); !errors.Is(compactErr, ErrInUse) || !errors.Is(growErr, ErrInUse) {
		t.Errorf("got %v and %v", compactErr, growErr)
	}
	if info, err := Stat(path); err != nil || info.Size != gib {
		t.Errorf("Stat: %+v, %v", info, err)
	}
	_, err = io.WriteString(stdin, "quit\n")
	must(t, errors.Join(err, qemu.Wait()))
}
