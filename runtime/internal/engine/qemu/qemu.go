// Package qemu is the engine for Linux hosts. It uses KVM where the user may,
// and emulates the processor elsewhere.
package qemu

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

const (
	program   = "qemu-system-x86_64"
	kvmDevice = "/dev/kvm"
	// namePrefix and the plan's ID make the name by which a process is known as ours.
	namePrefix = "hatchery-"

	// The descriptors that QEMU inherits, and the id of the link's port.
	linkFD    = 3
	monitorFD = 4
	linkPort  = "linkport"
)

type qemu struct {
	// noKVM says why KVM cannot be used, and is nil if it can.
	noKVM error
}

// New returns the engine.
func New() engine.Engine { return qemu{probeKVM()} }

var hardwareFlags = regexp.MustCompile(` (vmx|svm)\b`)

func probeKVM() error {
	// Some hosts have a KVM device without the processor's help. It runs only
	// kernels that were made for it.
	if cpu, _ := os.ReadFile("/proc/cpuinfo"); !hardwareFlags.Match(cpu) {
		return errors.New("the processor offers neither VT-x nor AMD-V")
	}
	device, err := os.OpenFile(kvmDevice, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return device.Close()
}

func (q qemu) Capabilities() engine.Capabilities {
	return engine.Capabilities{Name: "qemu", Accelerated: q.noKVM == nil}
}

// Document is the command line.
func (q qemu) Document(plan engine.Plan) (json.RawMessage, error) {
	return json.Marshal(struct {
		Program   string   `json:"program"`
		Arguments []string `json:"arguments"`
	}{program, q.arguments(plan)})
}

// arguments keeps every path out of QEMU's comma-separated options.
func (q qemu) arguments(plan engine.Plan) []string {
	accelerator, cpu := "kvm", "host"
	cmdline := "console=ttyS0 panic=-1 loglevel=4 " + protocol.LinkParameter + "=" + protocol.LinkSerial
	if q.noKVM != nil {
		// Emulated, five-level paging is slow, "fast" string copies go a byte at
		// a time, and there is no speculation to defend against. Clearing every
		// allocation and testing ciphers would take a quarter of the guest's time.
		accelerator, cpu = "tcg", "max,la57=off,erms=off,fsrm=off"
		cmdline += " mitigations=off no_timer_check init_on_alloc=0 cryptomgr.notests audit=0"
	}
	args := []string{
		"-name", namePrefix + plan.ID,
		"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny",
		"-machine", "q35,sata=off,smbus=off,vmport=off", "-accel", accelerator, "-cpu", cpu,
		"-m", strconv.Itoa(plan.MemoryMB), "-smp", strconv.Itoa(plan.CPUs),
		"-kernel", plan.Kernel, "-initrd", plan.Initrd, "-append", cmdline,
		"-serial", "stdio",
		"-chardev", fmt.Sprintf("socket,id=monitor,fd=%d", monitorFD), "-mon", "chardev=monitor,mode=control",
		"-chardev", fmt.Sprintf("socket,id=link,fd=%d,server=on,wait=off", linkFD),
		"-device", "virtio-serial-pci,max_ports=2",
		"-device", "virtserialport,chardev=link,id=" + linkPort + ",name=" + protocol.SerialPort,
		"-device", "virtio-scsi-pci",
	}
	for lun, disk := range plan.Disks {
		node := fmt.Sprintf("disk%d", lun)
		args = append(args, "-blockdev", blockOptions(node, disk), "-device", fmt.Sprintf("scsi-hd,drive=%s,scsi-id=0,lun=%d,werror=report", node, lun))
	}
	return args
}

func blockOptions(node string, disk engine.Disk) string {
	type cache struct {
		NoFlush bool `json:"no-flush"`
	}
	type options struct {
		Driver   string   `json:"driver"`
		Node     string   `json:"node-name,omitempty"`
		Filename string   `json:"filename,omitempty"`
		ReadOnly bool     `json:"read-only"`
		Cache    cache    `json:"cache"`
		File     *options `json:"file,omitempty"`
	}
	file := options{Driver: "file", Filename: disk.Path, ReadOnly: disk.ReadOnly, Cache: cache{disk.Disposable}}
	text, _ := json.Marshal(options{Driver: "vhdx", Node: node, ReadOnly: file.ReadOnly, Cache: file.Cache, File: &file}) // plain fields cannot fail
	return string(text)
}
