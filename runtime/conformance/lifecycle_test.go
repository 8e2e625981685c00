package conformance

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/runtime/internal/backend"
	"github.com/hatchery/hatchery/runtime/internal/store"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

const offline = "sandbox: {network: {mode: none}}"

func (p *project) info(t *testing.T) sandbox.Info {
	t.Helper()
	return must(p.host.List(bounded(t), sandbox.ListOptions{}))(t)[0]
}

func (p *project) stored() store.Context {
	options := p.host.Options()
	return store.Store{Dir: options.Home}.Context(p.Name(), options.Config)
}

func (p *project) vms(t *testing.T) int {
	t.Helper()
	ids := must(backend.Native().Running(bounded(t)))(t)
	return len(slices.DeleteFunc(ids, func(id string) bool { return !strings.EqualFold(id, p.stored().VMID()) }))
}

// wantStopped wants no supervisor, no VM, and none of a running guest's files.
func (p *project) wantStopped(t *testing.T) {
	t.Helper()
	equal(t, "the state", p.info(t).State, sandbox.Stopped)
	equal(t, "VMs", p.vms(t), 0)
	equal(t, "the running guest's files exist", exists(p.stored().RunDir()), false)
}

func (p *project) killSupervisor(t *testing.T) {
	t.Helper()
	check(t, must(os.FindProcess(p.info(t).PID))(t).Kill())
	eventually(t, "the VM has died with its supervisor", func() bool { return p.vms(t) == 0 && p.info(t).State == sandbox.Stopped })
}

func (p *project) cutLink(t *testing.T) {
	t.Helper()
	client := must(supervisor.Dial(bounded(t), p.stored()))(t)
	defer client.Close()
	must(client.Call(bounded(t), supervisor.Request{Cut: true}))(t)
}

func TestLifecycle(t *testing.T) {
	neighbour := shared(t)
	p := newProject(t, offline)
	equal(t, "exec before boot", p.cli(t, "exec", "box", "--", "true").status, 125)

	first := p.command(t, "boot")
	var firstSays strings.Builder
	first.Stderr = &firstSays
	check(t, first.Start())
	second := p.cli(t, "boot", "box")
	check(t, first.Wait())
	second.succeeded(t)
	contains(t, "two boots at once", firstSays.String()+second.stderr, "box is ready", "box is already running")
	equal(t, "VMs", p.vms(t), 1)

	var listed []struct {
		Name, State string
		PID         int
	}
	check(t, json.Unmarshal([]byte(p.cli(t, "ls", "--json").succeeded(t)), &listed))
	if len(listed) != 1 || listed[0].Name != "box" || listed[0].State != "running" || listed[0].PID == 0 {
		t.Errorf("ls --json gave %+v", listed)
	}
	var size int64
	check(t, filepath.WalkDir(p.stored().Dir(), func(_ string, entry fs.DirEntry, err error) error {
		size += must(entry.Info())(t).Size()
		return err
	}))
	if size >= 32e6 {
		t.Errorf("a new context takes %d bytes", size)
	}
	equal(t, "the template", p.disk(t, "template"), neighbour.disk(t, "template"))

	p.configure(t, "sandbox: {network: {mode: none}, memory: 1GB, cpus: 1, root_size: 2}")
	contains(t, "boot after a change", p.cli(t, "boot").stderr, "--restart")
	s := p.boot(t)
	equal(t, "its processors so far", s.sh(t, `echo private >/tmp/mine; nproc`), "2")
	neighbour.sh(t, `test ! -e /tmp/mine`)
	doomed := s.start(bounded(t), t, script(`trap 'echo bye; exit 3' TERM; trap '' HUP; echo waiting; while :; do sleep 0.2 || true; done`))
	doomed.expect(t, "waiting")
	go doomed.end() //nolint:errcheck // it drains the output; the status is taken below
	p.cli(t, "boot", "--restart").succeeded(t)
	equal(t, "the status of a command that was asked to stop", must(doomed.wait())(t), 3)
	s = p.boot(t)
	equal(t, "the new settings", s.sh(t, `test ! -e /tmp/mine; echo $(nproc) $(free --giga | awk 'NR==2 {print $2}') $(df -BG --output=size / | tail -n 1)`), "1 1 2G")

	// A command whose guest dies never reports success.
	cmd := p.command(t, "exec", "box", "--", "sh", "-c", "echo waiting; sleep 999")
	output := running{output: bufio.NewReader(must(cmd.StdoutPipe())(t))}
	check(t, cmd.Start())
	output.expect(t, "waiting")
	check(t, backend.Native().Stop(bounded(t), p.stored().VMID()))
	_ = cmd.Wait()
	equal(t, "the status when the VM dies", cmd.ProcessState.ExitCode(), 125)
	eventually(t, "the supervisor has followed its VM", func() bool { return p.info(t).State == sandbox.Stopped })
	p.wantStopped(t)

	s = p.boot(t)
	orphan := s.start(bounded(t), t, script(`echo to the log | sudo tee /dev/console; sleep 999`))
	orphan.expect(t, "to the log")
	eventually(t, "the console is in the log", func() bool { return strings.Contains(p.cli(t, "logs").stdout, "to the log") })
	p.killSupervisor(t)
	_, err := orphan.end()
	failsWith(t, err, "the guest has gone")
	contains(t, "what clean removes", p.cli(t, "clean").succeeded(t), p.stored().RunDir())
	p.wantStopped(t)
	neighbour.sh(t, "true")
}

func TestBootWithACommand(t *testing.T) {
	// With no config at all, as on a first run.
	p := newProject(t, offline)
	writeFile(t, filepath.Join(p.dir, "answer.py"), "print(6*7); raise SystemExit(4)")
	inWorkspace := func(args ...string) result {
		cmd := p.command(t, args...)
		cmd.Dir, cmd.Env = p.dir, append(cmd.Env, "XDG_CONFIG_HOME="+p.base, "APPDATA="+p.base)
		return finish(t, cmd)
	}
	r := inWorkspace("boot", "--images", p.host.Options().Images, "--", "python3", "answer.py")
	if r.stdout != "42\n" || r.status != 4 {
		t.Errorf("got %+v", r)
	}
	contains(t, "afterwards", inWorkspace("ls").succeeded(t), "default  stopped")
}

func TestACancelledBootRollsBack(t *testing.T) {
	p := newProject(t, offline)
	ctx, cancel := context.WithCancel(bounded(t))
	booted := make(chan error)
	go func() {
		_, err := p.Boot(ctx, sandbox.BootOptions{})
		booted <- err
	}()
	eventually(t, "the VM runs", func() bool { return p.vms(t) == 1 })
	cancel()
	if err := <-booted; !errors.Is(err, context.Canceled) {
		t.Errorf("Boot = %v, want the context's error", err)
	}
	p.wantStopped(t)
}

func TestTheLinkResumes(t *testing.T) {
	s := shared(t)
	onHost, inGuest := s.subdir(t)
	r := s.start(bounded(t), t, script(`cd "$1"; exec 3>lines; n=0
		until [ -e enough ]; do seq -f "$((++n)) %g" 5000 >&3; echo "round $n"; done; echo "rounds $n"`, inGuest))
	for range 4 {
		r.expect(t, "round")
		s.cutLink(t)
		s.sh(t, "true")
	}
	writeFile(t, filepath.Join(onHost, "enough"), "")
	rounds := must(strconv.Atoi(strings.TrimPrefix(r.expect(t, "rounds"), "rounds ")))(t)
	equal(t, "the status", must(r.end())(t), 0)
	var want strings.Builder
	for n := range rounds * 5000 {
		want.WriteString(strconv.Itoa(n/5000+1) + " " + strconv.Itoa(n%5000+1) + "\n")
	}
	if got := readFile(t, filepath.Join(onHost, "lines")); got != want.String() {
		t.Errorf("the file has %d bytes, and differs from the %d that were written", len(got), want.Len())
	}
	contains(t, "the console", s.cli(t, "logs").stdout, "the link was cut")
}

// A host that sleeps leaves the guest's clock behind, just as setting it back does.
func TestTheClockFollowsTheHost(t *testing.T) {
	s := shared(t)
	s.sh(t, `sudo date --set '-3 hours'`)
	eventually(t, "the guest's clock has caught up", func() bool {
		before := time.Now().Unix()
		now := must(strconv.ParseInt(s.sh(t, `sleep 1; date +%s`), 10, 64))(t)
		return before-2 <= now && now <= time.Now().Unix()+2
	})
}

func TestDoctorBoots(t *testing.T) {
	p := newProject(t, offline)
	verdicts := map[string]sandbox.Verdict{}
	for _, c := range p.host.Doctor(bounded(t), sandbox.DoctorOptions{Boot: true}) {
		if verdicts[c.Name] = c.Status; c.Status == sandbox.Failed {
			t.Errorf("%+v", c)
		}
	}
	for _, name := range []string{"context box", "boot", "exec", "provision", "share", "volume", "network", "forward", "resume", "stop"} {
		equal(t, name, verdicts[name], sandbox.OK)
	}
	for _, info := range must(p.host.List(bounded(t), sandbox.ListOptions{All: true}))(t) {
		if info.Name == "doctor" {
			t.Errorf("the throwaway guest is left: %+v", info)
		}
	}
}
