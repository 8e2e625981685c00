package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/blueprint"
	"github.com/hatchery/hatchery/runtime/internal/doctor"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/supervisor"
)

const (
	trialWait = 3 * time.Minute
	trialFix  = "report this, with the output of \"runtime doctor --boot --json\""
)

// A trial is a throwaway guest. Its scripts need only the initramfs's busybox,
// and it reaches nothing but the host's loopback.
type trial struct {
	*Guest
	project string
	server  net.Listener
	word    string // random, so that no answer can be left over
}

func (h *Host) trial(ctx context.Context, inputs blueprint.Options) (results []doctor.Result) {
	c := &Context{h, h.store.Context("doctor", h.store.Dir)}
	t := trial{word: rand.Text()}
	record := func(name, success string, err error) bool {
		result := doctor.Pass(name, success)
		if err != nil {
			result = doctor.FromError(name, err, trialFix)
		}
		results = append(results, result)
		return err == nil
	}
	release, err := c.state.ChangeLock().Take(ctx)
	if err != nil {
		record("boot", "", err)
		return results
	}
	defer release()
	defer c.state.Remove(true) //nolint:errcheck // the next trial tries again
	defer t.clear()

	began := time.Now()
	err = t.boot(ctx, c, inputs)
	if !record("boot", fmt.Sprintf("provisioned and ready in %.1f s", time.Since(began).Seconds()), err) {
		return results
	}
	for _, step := range []struct {
		name, success string
		try           func(context.Context) error
	}{
		{"exec", "input, output and status pass", t.exec},
		{"provision", "the layer is in the root", t.expecting("cat /provisioned")},
		{"share", "files pass both ways, with modes and links", t.share},
		{"volume", "a persistent path is on its own disk", t.expecting(`grep -q " /kept ext4 rw" /proc/mounts && echo $0 >/kept/f && sync /kept/f && cat /kept/f`)},
		{"network", "the guest reaches a host port by name", t.expecting("wget -qO- http://" + protocol.HostName + ":" + t.port())},
		{"forward", "the host reaches a guest port", t.forward},
		{"resume", "the link outlives a cut", t.resume},
	} {
		ctx, cancel := context.WithTimeout(ctx, trialWait)
		record(step.name, step.success, step.try(ctx))
		cancel()
	}
	record("stop", "the disks were cleanly unmounted", t.Close())
	return results
}

func (t *trial) boot(ctx context.Context, c *Context, inputs blueprint.Options) (err error) {
	if t.project, err = os.MkdirTemp("", "hatchery-doctor-"); err != nil {
		return err
	}
	if t.server, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go http.Serve(t.server, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, t.word) })) //nolint:errcheck // it ends with the listener

	inputs.State, inputs.Context.Directory = c.state, t.project
	sandbox := &inputs.Context.Sandbox
	sandbox.Provision, sandbox.PersistentPaths = "echo "+t.word+" >/provisioned", []string{"/kept"}
	sandbox.Network.Mode, sandbox.Network.HostPorts = "allowlist", []uint16{uint16(t.server.Addr().(*net.TCPAddr).Port)}
	t.Guest, err = c.start(ctx, inputs, BootOptions{Transient: true})
	return err
}

func (t *trial) clear() {
	if t.server != nil {
		_ = t.server.Close()
	}
	_ = os.RemoveAll(t.project)
}

func (t *trial) port() string { return fmt.Sprint(t.server.Addr().(*net.TCPAddr).Port) }

// run wants a script, whose $0 is the word, to print the word and end with that status.
func (t *trial) run(ctx context.Context, script string, stdin io.Reader, want int) error {
	out := capture.Buffer{Limit: 1 << 10}
	status, err := t.Run(ctx, Command{Args: []string{protocol.BusyboxPath, "sh", "-c", script, t.word}, Stdin: stdin, Stdout: &out, Stderr: &out})
	if got := strings.TrimSpace(out.String()); err == nil && (got != t.word || status != want) {
		err = fmt.Errorf("%q ended with status %d, and printed: %s", script, status, guest.Printable(got))
	}
	return err
}

func (t *trial) expecting(script string) func(context.Context) error {
	return func(ctx context.Context) error { return t.run(ctx, script, nil, 0) }
}

func (t *trial) exec(ctx context.Context) error {
	return t.run(ctx, "cat; exit 7", strings.NewReader(t.word), 7)
}

func (t *trial) share(ctx context.Context) error {
	err := cmp.Or(
		os.WriteFile(filepath.Join(t.project, "in"), []byte(t.word), 0o644),
		t.run(ctx, "cp in tmp && chmod 755 tmp && mv tmp out && ln -s out link && test -x link && cat link", nil, 0))
	if back, _ := os.ReadFile(filepath.Join(t.project, "out")); err == nil && string(back) != t.word {
		return errors.New("what the guest wrote did not reach the host")
	}
	return err
}

func (t *trial) forward(ctx context.Context) error {
	if err := t.run(ctx, "mkdir /tmp/www && echo $0 | tee /tmp/www/index.html && httpd -p 127.0.0.1:8080 -h /tmp/www", nil, 0); err != nil {
		return err
	}
	forward, err := t.AddForward(ctx, Forward{Guest: 8080})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/", forward.Host), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	if err == nil && strings.TrimSpace(string(page)) != t.word {
		return fmt.Errorf("the guest's server sent %q", page)
	}
	return err
}

func (t *trial) resume(ctx context.Context) error {
	if _, err := t.call(ctx, supervisor.Request{Cut: true}); err != nil {
		return err
	}
	return t.run(ctx, "echo $0 >after && cat after", nil, 0)
}
