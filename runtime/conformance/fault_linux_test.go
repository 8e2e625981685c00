package conformance

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/faulttest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/internal/backend"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

const withVolume = "sandbox: {network: {mode: none}, persistent_paths: [/home/claude]}"

// Record N is N, in 9,999 digits and a line end. The writer prints its number
// once the volume and the share have both synced it.
const (
	writeRecords = `perl -MIO::Handle -e '$| = 1; open $f[$_], "+<", $ARGV[$_] or die for 0, 1;
		for ($n = $ARGV[2]; ; print $n++, "\n") { seek $_, $n * 10000, 0 and printf $_ "%09999d\n", $n and $_->flush and $_->sync or die for @f }' ~/records records "$1"`
	countRecords = `perl -ne '$_ eq sprintf "%09999d\n", $n + 0 or last; $n++; END { print $n + 0 }' "$1"`
)

func TestFaultsLoseNoSyncedWrite(t *testing.T) {
	harm, p := faulttest.New(t), newProject(t, withVolume)
	began := time.Now()
	s := p.boot(t)
	usual, synced := time.Since(began), 0
	s.sh(t, `touch records ~/records; sync`)
	killVM := func(t *testing.T) { check(t, backend.Native().Stop(bounded(t), p.stored().VMID())) }
	killSupervisor := func(t *testing.T) { check(t, p.Kill(bounded(t))) }
	kills := []func(*testing.T){killVM, killSupervisor}

	for round := range faulttest.Rounds(2, 16) {
		writer := s.start(bounded(t), t, script(writeRecords, strconv.Itoa(synced)))
		writer.expect(t, strconv.Itoa(synced))
		last := make(chan int, 1)
		go func() {
			n := synced
			for line, err := writer.output.ReadString('\n'); err == nil; line, err = writer.output.ReadString('\n') {
				if number, err := strconv.Atoi(strings.TrimSpace(line)); err == nil {
					n = number
				}
			}
			last <- n
		}()
		for range 3 {
			harm.Pause(time.Second)
			p.cutLink(t)
		}
		s.sh(t, `pgrep perl`)
		harm.Pause(time.Second)
		kills[round%2](t)
		synced = <-last + 1
		if _, err := writer.wait(); err == nil {
			t.Error("the writer has a status, although its guest died")
		}
		harm.WantNothingLeft()

		// The next boot, which has a journal to replay, is hit too.
		boot := p.command(t, "boot", "--", "true")
		if victim := harm.IntN(3); victim == len(kills) {
			harm.Kill(boot, usual)
		} else {
			check(t, boot.Start())
			harm.Pause(usual)
			kills[victim](t)
			_ = boot.Wait() // it may have come too early or too late
		}
		harm.WantNothingLeft()

		s = p.boot(t)
		for _, file := range []string{"/home/claude/records", "/workspace/records"} {
			if got := must(strconv.Atoi(s.sh(t, countRecords, file)))(t); got < synced {
				t.Fatalf("round %d: %s has %d good records of the %d that were synced", round, file, got, synced)
			}
		}
	}
	t.Logf("%d records were synced", synced)
	check(t, p.Stop(bounded(t)))
	wantClean(t, p.disk(t, "/home/claude"))
}

func TestFaultsOfTheStore(t *testing.T) {
	harm := faulttest.New(t)
	p := newProject(t, "sandbox: {network: {mode: none}, persistent_paths: [/home/claude], provision: 'echo ran | tee /stamp'}")
	p.moveStore(t, t.TempDir())
	p.boot(t).sh(t, `echo kept >~/mark`)
	template, layer, dir := p.disk(t, "template"), p.disk(t, "layer"), p.stored().Dir()
	for range faulttest.Rounds(1, 4) {
		harm.Damage(filepath.Join(dir, "run", "state.json"))
		p.cli(t, "exec", "--", "true").succeeded(t)
		p.cli(t, "stop").succeeded(t)
		harm.WantNothingLeft()

		for _, path := range []string{template, layer, filepath.Join(dir, "context.json"), harm.Pick(filepath.Join(dir, "volumes", "*.json"))} {
			harm.Damage(path)
		}
		equal(t, "the plan provisions again", p.mustProvision(t), true)
		r := p.cli(t, "boot")
		r.succeeded(t)
		contains(t, "what the boot does", r.stderr, "Importing", "ran")
		equal(t, "the layer's and the volume's files", p.boot(t).sh(t, `cat /stamp ~/mark`), "ran\nkept")
		check(t, exec.Command("cmp", template, filepath.Join(p.host.Options().Images, "base.vhdx")).Run())
	}

	// A backup that is restored has other times, and the same bytes.
	check(t, os.Chtimes(layer, time.Now(), time.Now()))
	equal(t, "the plan provisions again", p.mustProvision(t), false)
}

// moveStore gives the project a store of its own.
func (p *project) moveStore(t *testing.T, home string) {
	options := p.host.Options()
	options.Home = home
	p.host = must(sandbox.Open(options))(t)
	p.Context = must(p.host.Context("box"))(t)
	t.Cleanup(func() { check(t, p.remove()) }) // before the directory goes
}

func TestFaultOfAFullDisk(t *testing.T) {
	harm, p := faulttest.New(t), newProject(t, withVolume)
	check(t, os.MkdirAll(p.stored().Dir(), 0o700))
	// Only this script and what it starts see the small disks.
	const steps = `runtime=$1 state=$2 share=$3
		mount -t tmpfs -o size=160m none "$state"; mount -t tmpfs -o size=1m none "$share"
		trap '"$runtime" stop --force' EXIT
		fill() { cat /dev/zero >"$state/filler" 2>/dev/null || true; }
		inside() { "$runtime" exec -- sh -ec "$1"; }
		fill; if "$runtime" boot; then exit 1; fi; rm "$state/filler"
		"$runtime" boot
		inside 'seq 99999 >~/kept; echo kept >kept; sync ~ ~/kept kept; head -c 2M /dev/zero >large || echo the share is full'
		fill; inside 'dd if=/dev/urandom of=$HOME/large bs=1M count=40 conv=fsync || echo the volume is full'
		"$runtime" stop || true; rm "$state/filler"
		"$runtime" boot -- sh -ec 'seq 99999 | cmp - ~/kept; cat kept; echo again >~/new; sync ~/new; cat ~/new'`
	cmd := p.command(t)
	cmd.Path, cmd.Args = testenv.Tool(t, "unshare"), []string{"unshare", "-rm", "sh", "-ec", steps, "sh", cmd.Path, p.stored().Dir(), p.dir}
	r := finish(t, cmd)
	equal(t, "the output", r.succeeded(t), "the share is full\nthe volume is full\nkept\nagain")
	contains(t, "the errors", r.stderr, "no space left on device\nhint: free", "No space left on device")
	harm.WantNothingLeft()
}

func TestFaultOfFourGuestsAtOnce(t *testing.T) {
	harm, home := faulttest.New(t), t.TempDir() // they all import the template
	type guest struct {
		*exec.Cmd
		input  io.Closer
		output running
	}
	var guests []guest
	for i := range 4 {
		p := newProject(t, withVolume)
		p.moveStore(t, home)
		writeFile(t, filepath.Join(p.dir, "name"), fmt.Sprintln("guest", i))
		cmd := p.command(t, "boot", "--", "sh", "-ec", `cp name ~/name; echo up; cat; cat ~/name`)
		guests = append(guests, guest{cmd, must(cmd.StdinPipe())(t), running{output: bufio.NewReader(must(cmd.StdoutPipe())(t))}})
		check(t, cmd.Start())
	}
	for _, g := range guests {
		g.output.expect(t, "up")
	}
	for i, g := range guests {
		check(t, g.input.Close())
		equal(t, "what the guest saw", g.output.expect(t, "guest"), fmt.Sprint("guest ", i))
		check(t, g.Wait())
	}
	harm.WantNothingLeft()
}

func TestFaultlessCyclesLeakNothing(t *testing.T) {
	harm, p := faulttest.New(t), newProject(t, "sandbox: {network: {mode: allowlist}, persistent_paths: [/home/claude]}")
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	cycle := func() (files string) {
		guest := must(p.Boot(bounded(t), sandbox.BootOptions{}))(t)
		session{guest, p}.sh(t, `echo >>~/boots`)
		check(t, errors.Join(guest.Close(), p.Stop(context.Background())))
		p.wantStopped(t)
		harm.WantNothingLeft()
		for _, dir := range []string{p.host.Options().Home, p.base, temporary} {
			check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
				files += fmt.Sprintln(path)
				return err
			}))
		}
		return files
	}
	descriptors := func() int { return len(must(os.ReadDir("/proc/self/fd"))(t)) }
	files, open, goroutines := cycle(), descriptors(), runtime.NumGoroutine()
	for range faulttest.Rounds(2, 100) - 1 {
		equal(t, "the files", cycle(), files)
	}
	eventually(t, "descriptors and goroutines are as few as after one cycle", func() bool {
		return descriptors() <= open && runtime.NumGoroutine() <= goroutines
	})
}
