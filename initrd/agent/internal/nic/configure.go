//go:build linux

package nic

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/protocol"
)

// Configure writes the network's files in the root filesystem at dir: the
// resolver's, the host's entry in /etc/hosts, the trusted CAs, and what keeps
// the network's variables under sudo. It replaces all that an earlier call
// wrote, since that may have been kept in a provisioned layer.
func Configure(dir string, network protocol.Network) error {
	root, err := os.OpenRoot(dir)
	if err == nil {
		defer root.Close()
		err = errors.Join(writeNames(root, network.Interface), writeTrust(root, network.CAs), writeSudoers(root, network.Env))
	}
	if err != nil {
		return fmt.Errorf("cannot write the network's settings: %w", err)
	}
	return nil
}

func writeNames(root *os.Root, link *protocol.Interface) error {
	old, err := read(root, "/etc/hosts")
	if err != nil {
		return err
	}
	var hosts strings.Builder
	for line := range strings.Lines(old) {
		if !slices.Contains(strings.Fields(line), protocol.HostName) {
			hosts.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	resolver := "# This guest has no network.\n"
	if link != nil {
		fmt.Fprintf(&hosts, "%s\t%s\n", link.Gateway, protocol.HostName)
		// The host answers within this time, if only with a failure.
		resolver = fmt.Sprintf("nameserver %s\noptions timeout:10\n", link.DNS)
	}
	return errors.Join(replace(root, "/etc/hosts", hosts.String(), 0o644), replace(root, "/etc/resolv.conf", resolver, 0o644))
}

func writeSudoers(root *os.Root, env []string) error {
	var rules strings.Builder
	for _, variable := range env {
		name, _, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&rules, "Defaults env_keep += \"%s\"\n", name)
	}
	return replace(root, "/etc/sudoers.d/hatchery-network", rules.String(), 0o440)
}

// read returns the content of a file, which is empty if there is none.
func read(root *os.Root, file string) (string, error) {
	content, err := root.ReadFile("." + file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// replace removes what is at file, which may be a link, and puts content there
// unless that is empty.
func replace(root *os.Root, file, content string, mode fs.FileMode) error {
	file = "." + file
	if err := root.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if content == "" {
		return nil
	}
	if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	return root.WriteFile(file, []byte(content), mode)
}
