package sandbox

import (
	"context"
	"io"

	"github.com/hatchery/hatchery/runtime/internal/sshd"
)

// ServeSSH acts as the guest's ssh server for one client, until that leaves.
// It asks for no credentials, so in and out must be private, as the standard
// streams of a ProxyCommand are.
func (g *Guest) ServeSSH(ctx context.Context, in io.Reader, out io.Writer) error {
	return sshd.Serve(ctx, in, out, g.agent)
}

// SSHConfig returns the section of an OpenSSH config for the context's guest.
// Proxy is a program, and its arguments, that calls [Guest.ServeSSH].
func (c *Context) SSHConfig(proxy []string) (string, error) {
	return sshd.Target{Context: c.Name(), Proxy: proxy}.Config()
}

// SSHArgs is like [Context.SSHConfig], but returns arguments for ssh: the
// options, and then the destination.
func (c *Context) SSHArgs(proxy []string) ([]string, error) {
	return sshd.Target{Context: c.Name(), Proxy: proxy}.Args()
}
