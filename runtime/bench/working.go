//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/benchmark"
	"github.com/hatchery/hatchery/runtime/internal/share"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

const (
	execRow = "exec -- true; OpenSSH"
	idleRow = "idle supervisor"
)

// makeFiles runs on the host. The repository has 10,000 files in 100 directories.
// They are backdated, since git reads every file that is as new as its index.
const makeFiles = `cd project; head -c 256M /dev/urandom >large; git init -q repo; cd repo
for dir in $(seq 100); do mkdir $dir; seq 100 | split -l 1 - $dir/; done; touch -d yesterday */*
git add .; git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit -qm files`

// inGuest are scripts whose $1 is ours in one run, and the peer's in the other.
var inGuest = []struct{ work, script, ours, peer string }{
	{"share: 256 MB read; virtio-9p", `dd if=$1/large of=/dev/null bs=1M`, "/workspace", "/peer"},
	{"share: 256 MB written; virtio-9p", `dd if=/dev/zero of=$1/written bs=1M count=256; rm $1/written`, "/workspace", "/peer"},
	// Owners and inode numbers differ between the views, and must not make git read every file.
	{"share: git status on 10,000 files; virtio-9p", `git -c 'safe.directory=*' -c core.checkStat=minimal --no-optional-locks -C $1/repo status`, "/workspace", "/peer"},
	{"network: 200 MB download; user networking", `curl -sSf -o /dev/null http://$1:$PORT/`, "host.internal", "10.0.2.2"},
}

// working measures what happens in one running guest.
func (b *bench) working() error {
	rows := []string{execRow, idleRow}
	for _, row := range inGuest {
		rows = append(rows, row.work)
	}
	if !b.Wants(rows...) {
		return nil
	}
	download := make([]byte, 200e6)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "download", time.Time{}, bytes.NewReader(download))
	}))
	defer server.Close()
	port := server.Listener.Addr().(*net.TCPAddr).Port

	defer exec.Command(b.runtime, "--config", b.Path("hatchery.yaml"), "stop").Run() //nolint:errcheck // also after an interrupt
	if err := b.bootWithPeers(port); err != nil {
		return err
	}
	if err := cmp.Or(b.idle(), b.exec()); err != nil {
		return err
	}
	for _, row := range inGuest {
		side := func(where string) benchmark.Side {
			return b.Command(b.runtime, "exec", "--user", "root", "--env", fmt.Sprint("PORT=", port), "--", "sh", "-ec", row.script, "sh", where)
		}
		if err := b.Compare(row.work, side(row.ours), side(row.peer)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) bootWithPeers(port int) error {
	settings := fmt.Sprintf("base_image: sshd.vhdx, network: {mode: allowlist, host_ports: [%d]}", port)
	if err := cmp.Or(b.configure(settings), b.preparePeers(), b.Do("sh", "-ec", makeFiles)); err != nil {
		return err
	}
	if err := b.Do(b.runtime, "boot"); err != nil {
		return err
	}
	// The peer gets our options, since those decide how fresh a share's files are.
	return b.Do(append([]string{b.runtime, "exec", "--user", "root", "--", "sh", "-ec", setUpPeers, "sh", share.MountOptions}, peerModules...)...)
}

func (b *bench) exec() error {
	address, err := b.Output(b.runtime, "forward", "add", "box", "0:22")
	if err != nil {
		return err
	}
	return b.Compare(execRow, b.Command(b.runtime, "exec", "--", "true"), b.Command("ssh", "-F", "none", "-i", "project/key",
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "ssh://root@"+strings.TrimSpace(address), "true"))
}

// idle notes what the supervisor costs while its guest does nothing.
func (b *bench) idle() error {
	const span = 20 * time.Second
	if !b.Wants(idleRow) {
		return nil
	}
	text, err := b.Output(b.runtime, "ls", "--json")
	var infos []sandbox.Info
	if err = cmp.Or(err, json.Unmarshal([]byte(text), &infos)); err != nil {
		return err
	}
	process := fmt.Sprintf("/proc/%d/", infos[0].PID)
	before, err := processorTime(process)
	time.Sleep(span)
	after, errAfter := processorTime(process)
	status, errStatus := os.ReadFile(process + "status")
	if err = cmp.Or(err, errAfter, errStatus); err != nil {
		return err
	}
	resident := regexp.MustCompile(`VmRSS:\s*(.*)`).FindSubmatch(status)[1]
	b.Note(idleRow, fmt.Sprintf("%s, %v of processor in %v", resident, after-before, span))
	return nil
}

// processorTime reads utime and stime, the 14th and 15th fields, in hundredths of a second.
func processorTime(process string) (time.Duration, error) {
	stat, err := os.ReadFile(process + "stat")
	if err != nil {
		return 0, err
	}
	var user, system int64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[11:], " "), &user, &system)
	return time.Duration(user+system) * 10 * time.Millisecond, err
}
