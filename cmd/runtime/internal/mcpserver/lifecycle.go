package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

type bootArgs struct {
	target
	Restart bool `json:"restart,omitempty" jsonschema:"stop a running guest first"`
}

func (s *server) addLifecycle() {
	add(s, reading("doctor", "Say what the host lacks to boot guests, and how the user can fix it."), s.doctor)
	add(s, reading("list", "List the contexts that you may use, and whether their guests are running."), s.list)
	add(s, changing("boot", "Start a context's guest unless it is running, and wait until it is ready."), s.boot)
	add(s, changing("stop", "Shut a guest down. Only what is in /workspace, other shares and persistent paths is kept."), s.stop)
}

func (s *server) doctor(ctx context.Context, _ struct{}) (result, error) {
	return report(slices.DeleteFunc(s.host.Doctor(ctx, sandbox.DoctorOptions{}), func(check sandbox.Check) bool {
		name, ofContext := strings.CutPrefix(check.Name, "context ")
		return ofContext && !slices.Contains(s.given, name)
	}), nil)
}

func (s *server) list(ctx context.Context, _ struct{}) (result, error) {
	infos, err := s.host.List(ctx, sandbox.ListOptions{})
	return report(slices.DeleteFunc(infos, func(info sandbox.Info) bool { return !slices.Contains(s.given, info.Name) }), err)
}

func (s *server) boot(ctx context.Context, in bootArgs) (result, error) {
	c, err := s.open(in.Context)
	if err != nil {
		return nil, err
	}
	guest, err := c.Boot(ctx, sandbox.BootOptions{Restart: in.Restart})
	if err != nil {
		return nil, err
	}
	defer guest.Close()
	_, noDesktop := guest.Desktop()
	return report(struct {
		Started bool `json:"started"`
		Desktop bool `json:"desktop"`
	}{guest.Started(), noDesktop == nil}, nil)
}

func (s *server) stop(ctx context.Context, in target) (result, error) {
	c, err := s.open(in.Context)
	if err != nil {
		return nil, err
	}
	return done(c.Stop(ctx))
}
