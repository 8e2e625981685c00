//go:build standin

package hcs

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/doctor"
	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/standin"
)

func start(t *testing.T, plan engine.Plan, console io.Writer) engine.VM {
	t.Helper()
	vm, err := New().Start(t.Context(), plan, console)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = vm.Stop() })
	return vm
}

// say sends a line on the guest's next connection, cuts that, and returns the answer.
func say(t *testing.T, vm engine.VM, line string) string {
	t.Helper()
	conn, err := vm.Accept(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, line)
	answer, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(answer)
}

func running(t *testing.T, want ...string) {
	t.Helper()
	if ids, err := New().Running(t.Context()); err != nil || !slices.Equal(ids, want) {
		t.Errorf("running: %q, %v; want %q", ids, err, want)
	}
}

func TestLifecycle(t *testing.T) {
	plan := newPlan(t)
	console, log := io.Pipe()
	vm := start(t, plan, log)
	lines := bufio.NewReader(console)
	if line, _ := lines.ReadString('\n'); line != "booted with 512 MB\n" {
		t.Errorf("the console says %q", line)
	}
	go io.Copy(io.Discard, lines) //nolint:errcheck // It ends with the pipe.
	defer log.Close()
	for _, line := range []string{"first", "after a cut"} {
		if answer := say(t, vm, line); answer != line {
			t.Errorf("the guest answered %q to %q", answer, line)
		}
	}
	running(t, plan.ID)

	var stops sync.WaitGroup
	for range 8 {
		stops.Go(func() {
			if err := vm.Stop(); err != nil {
				t.Error(err)
			}
		})
	}
	stops.Wait()
	if conn, err := vm.Accept(t.Context()); err == nil {
		t.Errorf("a stopped VM connected from %v", conn.RemoteAddr())
	}
	running(t)
}

func TestEndsOtherThanStop(t *testing.T) {
	for name, end := range map[string]func(*testing.T, engine.Plan) engine.VM{
		"the guest powers off": func(t *testing.T, plan engine.Plan) engine.VM {
			vm := start(t, plan, io.Discard)
			say(t, vm, "off")
			return vm
		},
		"it is stopped by its id": func(t *testing.T, plan engine.Plan) engine.VM {
			vm := start(t, plan, io.Discard)
			for _, id := range []string{plan.ID, "no such VM"} {
				if err := New().Stop(t.Context(), id); err != nil {
					t.Error(err)
				}
			}
			return vm
		},
		"the service goes away": func(t *testing.T, plan engine.Plan) engine.VM {
			inject(t, standin.Fault{Verb: "exit", Status: uint32(errDisconnected)})
			return start(t, plan, io.Discard)
		},
	} {
		t.Run(name, func(t *testing.T) {
			vm := end(t, newPlan(t))
			<-vm.Done()
			if err := vm.Stop(); err != nil {
				t.Error(err)
			}
			running(t)
		})
	}
}

// Whichever call fails, and however, the error names the step and newPlan's
// audit finds nothing left behind.
func TestAFailedStartRollsBack(t *testing.T) {
	for _, c := range []struct {
		verb string
		skip int
		step string
	}{
		{"grant", 0, "give the VM access"}, {"grant", 1, "scratch.vhdx"}, {"operation", 0, "create the VM"},
		{"handle", 0, "create the VM"}, {"create", 0, "create the VM"}, {"properties", 0, "properties"},
		{"listen", 0, "listen for the guest"}, {"start", 0, "start the VM"},
	} {
		for _, atOnce := range []bool{false, true} {
			t.Run(fmt.Sprint(c.verb, c.skip, atOnce), func(t *testing.T) {
				plan := newPlan(t)
				inject(t, standin.Fault{Verb: c.verb, Skip: c.skip, AtOnce: atOnce, Status: uint32(errNoResources)})
				if _, err := New().Start(t.Context(), plan, io.Discard); !errors.Is(err, errNoResources) || !strings.Contains(err.Error(), c.step) {
					t.Errorf("got %v", err)
				}
			})
		}
	}
}

func TestEveryFailureReachesTheUser(t *testing.T) {
	plan := newPlan(t)
	for _, f := range failures {
		if f.status == errTimeout || f.status == errPending {
			continue // See TestAnUnfinishedOperationIsAwaited.
		}
		inject(t, standin.Fault{Verb: "start", Status: uint32(f.status), Result: f.result})
		_, err := New().Start(t.Context(), plan, io.Discard)
		if !errors.Is(err, f.status) || !strings.Contains(err.Error(), f.meaning) || !strings.Contains(hint.Of(err), f.fix) {
			t.Errorf("%v: got %v (hint %q)", f.status, err, hint.Of(err))
		}
	}
}

func TestAnUnfinishedOperationIsAwaited(t *testing.T) {
	plan := newPlan(t)
	inject(t, standin.Fault{Verb: "wait", Status: uint32(errTimeout)})
	inject(t, standin.Fault{Verb: "wait", Status: uint32(errPending)})
	inject(t, standin.Fault{Verb: "exit", Status: uint32(errTimeout)})
	if answer := say(t, start(t, plan, io.Discard), "alive"); answer != "alive" {
		t.Errorf("the guest answered %q", answer)
	}
}

func TestASecondStartLeavesTheFirstAlone(t *testing.T) {
	plan := newPlan(t)
	first := start(t, plan, io.Discard)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := New().Start(ctx, plan, io.Discard); !errors.Is(err, errIDInUse) {
		t.Errorf("got %v", err)
	}
	if answer := say(t, first, "alive"); answer != "alive" {
		t.Errorf("the guest answered %q", answer)
	}
}

func TestAFailedStopIsReported(t *testing.T) {
	plan := newPlan(t)
	vm := start(t, plan, io.Discard)
	inject(t, standin.Fault{Verb: "terminate", Status: uint32(errNoRights)})
	if err := vm.Stop(); !errors.Is(err, errNoRights) {
		t.Errorf("got %v", err)
	}
	say(t, vm, "off")
	<-vm.Done()
}

func TestAVMDiesWithItsProcess(t *testing.T) {
	const variable = "HATCHERY_TEST_HOLD_VM"
	if os.Getenv(variable) != "" {
		var plan engine.Plan
		_ = json.Unmarshal([]byte(os.Getenv(variable)), &plan)
		fmt.Println(say(t, start(t, plan, io.Discard), "started"))
		time.Sleep(time.Hour)
	}
	plan := newPlan(t)
	text, _ := json.Marshal(plan)
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	holder.Env = append(os.Environ(), variable+"="+string(text))
	out, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "started\n" {
		t.Fatalf("the other process says %q", line)
	}
	running(t, plan.ID)
	if err := holder.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	start(t, plan, io.Discard)
	_ = holder.Wait()
}

func TestCheckReadsThisMachine(t *testing.T) {
	for _, result := range New().Check(t.Context()) {
		if want := result.Name != "kernel"; (result.Status == doctor.OK) != want {
			t.Errorf("got %+v", result)
		}
	}
}
