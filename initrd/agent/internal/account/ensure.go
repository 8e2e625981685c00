//go:build linux

package account

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hatchery/hatchery/internal/protocol"
)

// Ensure gives the root the user [protocol.User], with a home and passwordless
// sudo, unless it has one. Its id is fixed, because shares belong to that id.
// Where the image already uses the id, as Node's containers do, the two names
// share it and ours comes first.
func Ensure() error {
	if _, err := Lookup(protocol.User); err == nil {
		return nil
	}
	const name, id, home = protocol.User, protocol.UserID, "/home/" + protocol.User
	shell := "/bin/bash"
	if _, err := os.Stat(shell); err != nil {
		shell = "/bin/sh"
	}
	return errors.Join(
		addRow("/etc/passwd", 0o644, name, fmt.Sprintf("x:%d:%d::%s:%s", id, id, home, shell)),
		addRow("/etc/passwd", 0o644, "root", "x:0:0::/root:"+shell),
		addRow("/etc/group", 0o644, name, fmt.Sprintf("x:%d:", id)),
		addRow("/etc/group", 0o644, "root", "x:0:"),
		addRow("/etc/shadow", 0o600, name, "*:::::::"),
		os.MkdirAll("/etc/sudoers.d", 0o755),
		os.WriteFile("/etc/sudoers.d/"+name, fmt.Appendf(nil, "#%d ALL=(ALL:ALL) NOPASSWD: ALL\n", id), 0o440),
		os.MkdirAll(home, 0o755),
		os.Chown(home, id, id),
	)
}

// addRow puts a row at the top of a table that has none of that name.
func addRow(path string, perm fs.FileMode, name, rest string) error {
	table, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.Contains(slices.Concat([]byte("\n"), table), []byte("\n"+name+":")) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, slices.Concat([]byte(name+":"+rest+"\n"), table), perm)
}
