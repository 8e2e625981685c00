package standin

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// A system is a VM. The service's lock guards it.
type system struct {
	owner, runtimeID, cmdline, pipe string
	plan                            engine.Plan // with Windows paths
	// listener is the loopback address that stands for the host's vsock port.
	listener string
	console  *console
	machine  engine.VM // nil until it is started
	ended    chan struct{}
	endOnce  sync.Once
}

type properties struct {
	ID        string `json:"Id"`
	RuntimeID string `json:"RuntimeId"`
	State     string
}

// properties spells the id in capitals, as Windows may do with a GUID.
func (vm *system) properties() properties {
	p := properties{strings.ToUpper(vm.plan.ID), vm.runtimeID, "Created"}
	select {
	case <-vm.ended:
		p.State = "Stopped"
	default:
		if vm.machine != nil {
			p.State = "Running"
		}
	}
	return p
}

func (s *Service) listen(service, address string) reply {
	for _, vm := range s.systems {
		if service == fmt.Sprintf("%s:%d", vm.runtimeID, protocol.VsockPort) {
			vm.listener = address
			return reply{}
		}
	}
	return s.violate(notFound, "listening at %s, which no guest dials", service)
}

func (s *Service) start(vm *system) reply {
	if state := vm.properties().State; state != "Created" {
		return refuse(invalidState, "the VM is %s", state)
	}
	if vm.listener == "" {
		return s.violate(invalidState, "a VM was started before anybody listened for it")
	}
	plan := vm.plan
	plan.Kernel, plan.Initrd, plan.Disks = s.HostPath(plan.Kernel), s.HostPath(plan.Initrd), slices.Clone(plan.Disks)
	for _, path := range []string{plan.Kernel, plan.Initrd} {
		if _, err := os.Stat(path); err != nil {
			return refuse(fileNotFound, "%v", err)
		}
	}
	for i, disk := range plan.Disks {
		if !s.grants[grant{plan.ID, disk.Path}] {
			return s.violate(accessDenied, "a VM was started without access to %s", disk.Path)
		}
		if s.inUse(disk) {
			return refuse(fileInUse, "%s is attached to another VM", disk.Path)
		}
		plan.Disks[i].Path = s.HostPath(disk.Path)
	}
	machine, err := s.Boot(context.Background(), plan, vm.cmdline, vm.console)
	if err != nil {
		return refuse(exitedAtStart, "%v", err)
	}
	vm.machine = machine
	go vm.run()
	return reply{}
}

func (s *Service) inUse(disk engine.Disk) bool {
	for _, vm := range s.systems {
		if vm.properties().State == "Running" && slices.ContainsFunc(vm.plan.Disks, func(other engine.Disk) bool {
			return other.Path == disk.Path && (!other.ReadOnly || !disk.ReadOnly)
		}) {
			return true
		}
	}
	return false
}

// run relays each connection of the guest, until the machine ends.
func (vm *system) run() {
	for {
		guest, err := vm.machine.Accept(context.Background())
		if err != nil {
			break
		}
		host, err := net.Dial("tcp", vm.listener)
		if err != nil {
			guest.Close()
			continue
		}
		for _, ends := range [][2]net.Conn{{host, guest}, {guest, host}} {
			go func() {
				_, _ = io.Copy(ends[0], ends[1])
				ends[0].Close()
			}()
		}
	}
	_ = vm.machine.Stop() // It has ended, or cannot be reached any more.
	vm.end()
}

func (vm *system) end() {
	vm.endOnce.Do(func() {
		vm.console.close()
		close(vm.ended)
	})
}

func (s *Service) stop(vm *system) {
	s.mu.Lock()
	machine := vm.machine
	if machine == nil {
		vm.end()
	}
	s.mu.Unlock()
	if machine != nil {
		_ = machine.Stop() // It is killed if it does not stop.
	}
	<-vm.ended
}

func (vm *system) exit() reply {
	<-vm.ended
	return reply{document: `{"Status":0,"ExitType":"Unknown"}`}
}
