//go:build linux

package command

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hatchery/hatchery/initrd/agent/internal/account"
	"github.com/hatchery/hatchery/internal/protocol"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// prepare fails for what the host got wrong. A missing program is left to
// Start, since that is the command's failure and has a status.
func prepare(request protocol.Exec, guestEnv []string) (*exec.Cmd, error) {
	user, err := account.Lookup(cmp.Or(request.User, protocol.User))
	if err != nil {
		return nil, err
	}
	dir := within(protocol.Workspace, request.Dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the guest has no directory %q to run in", dir)
	}
	cmd := &exec.Cmd{
		Args: request.Args,
		Dir:  dir,
		Env:  slices.Concat(environment(user), guestEnv, request.Env),
		SysProcAttr: &syscall.SysProcAttr{
			Setsid:     true,
			Credential: &syscall.Credential{Uid: user.UID, Gid: user.GID, Groups: user.Groups},
		},
	}
	if len(cmd.Args) == 0 {
		cmd.Path, cmd.Args = user.Shell, []string{"-" + filepath.Base(user.Shell)}
	} else {
		cmd.Path, cmd.Err = lookPath(cmd.Args[0], dir, cmd.Environ())
	}
	return cmd, nil
}

func environment(user account.Account) []string {
	env := []string{
		"HOME=" + user.Home,
		"USER=" + user.Name,
		"LOGNAME=" + user.Name,
		"SHELL=" + user.Shell,
		"PATH=" + filepath.Join(user.Home, ".local/bin") + ":" + systemPath,
		"LANG=C.UTF-8",
	}
	if user.UID == protocol.UserID {
		env = append(env, fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/%d", user.UID))
	}
	return env
}

// lookPath searches the command's PATH, where [exec.LookPath] would search the agent's.
func lookPath(program, dir string, env []string) (string, error) {
	if strings.Contains(program, "/") {
		return program, nil
	}
	i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
	for _, entry := range filepath.SplitList(strings.TrimPrefix(env[i], "PATH=")) {
		path := filepath.Join(within(dir, entry), program)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return program, exec.ErrNotFound
}

// within returns path as it is seen from dir.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
