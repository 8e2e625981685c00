package supervisor

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// runScript saves its input as the file $0 and runs that: with the interpreter
// that it names, or else with a shell that stops at the first failure.
const runScript = `cat >"$0" && chmod 700 "$0" || exit
exec </dev/null 2>&1
read -r first <"$0"
case $first in '#!'*) exec "$0" ;; esac
[ -x /bin/bash ] && exec /bin/bash -e "$0"
exec /bin/sh -e "$0"`

// provision sees to it that the job's layer is cached, and no other.
func (s *supervisor) provision(ctx context.Context, output io.Writer) error {
	if s.job.Layer == "" {
		return s.state.DropLayers("")
	}
	if !s.job.Reprovision && s.state.ReuseLayer(ctx, s.job.Layer) {
		return nil
	}
	layout := s.job.Provisioner()
	m, err := s.boot(ctx, layout, "Booting "+s.job.Name+" to provision it")
	if err != nil {
		return err
	}
	progress.Notef(ctx, "Running the provision script")
	output = io.MultiWriter(s.state.Log(store.ProvisionLog), output)
	status, err := m.Run(ctx, guest.Command{
		Exec: protocol.Exec{
			Args: []string{protocol.BusyboxPath, "sh", "-c", runScript, "/run/hatchery/provision"},
			Env:  []string{"DEBIAN_FRONTEND=noninteractive"},
			User: "0",
		},
		Stdin: strings.NewReader(s.job.Sandbox.Provision), Stdout: output, Stderr: output,
	})
	switch {
	case err != nil:
		_ = m.halt()
		return s.withConsole(fmt.Errorf("cannot run the provision script: %w", err))
	case status != 0:
		_ = m.halt()
		return hint.Wrap(fmt.Errorf("the provision script failed with status %d", status),
			"correct sandbox.provision; nothing was cached, and \"runtime logs --provision\" shows its output again")
	}
	if err := m.shutDown(); err != nil {
		return s.withConsole(fmt.Errorf("cannot keep what was provisioned: %w", err))
	}
	return s.state.KeepLayer(ctx, layout.Upper(), s.job.Layer)
}
