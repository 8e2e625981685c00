package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/examples"
	"github.com/hatchery/hatchery/internal/faulttest"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// TestAgentExamples takes each as far as it goes without an account. The guests
// may reach only the package registries.
func TestAgentExamples(t *testing.T) {
	faulttest.SoakOnly(t) // each downloads hundreds of megabytes
	network := fmt.Sprintf("      network: {mode: allowlist, allow: %s, ca_certificates: %s}\n",
		must(json.Marshal(registries(t)))(t), must(json.Marshal(hostCAs()))(t))
	boot := func(t *testing.T, example string) session {
		p := newProject(t, offline)
		writeFile(t, filepath.Join(p.dir, "hatchery.yaml"), example+network)
		options := p.host.Options()
		p.base, options.Dir, options.Config = p.dir, p.dir, ""
		p.host = must(sandbox.Open(options))(t)
		check(t, p.host.Trust())
		p.Context = must(p.host.Context(""))(t)
		p.boot(t).sh(t, `git config --global user.name kept`)
		s := p.bootWith(t, sandbox.BootOptions{Restart: true})
		equal(t, "the git identity after a restart", s.sh(t, `git config user.name`), "kept")
		return s
	}

	t.Run("Claude Code", func(t *testing.T) {
		s := boot(t, examples.ClaudeCode)
		launcher := s.cli(t, "launcher", "claude", "claude", "--out", "../claude-sandboxed").succeeded(t)
		run := func(args ...string) result {
			cmd := exec.CommandContext(bounded(t), launcher, args...)
			cmd.Dir = s.dir
			return finish(t, cmd)
		}
		version := run("--version").succeeded(t)
		t.Log(version)
		contains(t, "its version", version, "(Claude Code)")
		// As an agent SDK starts it.
		session := run("--print", "--verbose", "--output-format", "stream-json", "hello")
		contains(t, "its session", session.stdout, `"cwd":"/workspace"`, "/login")
	})

	t.Run("OpenCode", func(t *testing.T) {
		port := freePort(t)
		s := boot(t, strings.Replace(examples.OpenCode, "ports: [4096]", `ports: ["`+port+`:4096"]`, 1))
		s.start(bounded(t), t, script(`opencode serve --port 4096`)).expect(t, "listening")
		reply, err := http.Post("http://127.0.0.1:"+port+"/session", "application/json", strings.NewReader("{}"))
		check(t, err)
		defer reply.Body.Close()
		session := string(must(io.ReadAll(reply.Body))(t))
		t.Log(session)
		contains(t, "a new session", session, `"directory":"/workspace"`)
	})
}
