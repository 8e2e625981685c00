//go:build linux && amd64

package fakeroot

import (
	"maps"

	"golang.org/x/sys/unix"
)

func (s *Supervisor) rules() map[int32]rule {
	rules := maps.Clone(fileRules)
	if s.fakeIDs {
		maps.Copy(rules, idRules)
	}
	return rules
}

// fileRules hold in every namespace.
var fileRules = map[int32]rule{
	unix.SYS_STAT:       {handle: func(c *call) (int64, error) { return c.stat(named(c.Args[0]), c.Args[1]) }},
	unix.SYS_LSTAT:      {handle: func(c *call) (int64, error) { return c.stat(unfollowed(c.Args[0]), c.Args[1]) }},
	unix.SYS_FSTAT:      {handle: func(c *call) (int64, error) { return c.stat(opened(c.Args[0]), c.Args[1]) }},
	unix.SYS_NEWFSTATAT: {handle: func(c *call) (int64, error) { return c.stat(c.at(c.Args[3]), c.Args[2]) }},
	unix.SYS_STATX:      {handle: func(c *call) (int64, error) { return c.statx(c.at(c.Args[2]), c.Args[3], c.Args[4]) }},

	unix.SYS_CHOWN:    {handle: func(c *call) (int64, error) { return c.chown(named(c.Args[0]), c.Args[1], c.Args[2]) }},
	unix.SYS_LCHOWN:   {handle: func(c *call) (int64, error) { return c.chown(unfollowed(c.Args[0]), c.Args[1], c.Args[2]) }},
	unix.SYS_FCHOWN:   {handle: func(c *call) (int64, error) { return c.chown(opened(c.Args[0]), c.Args[1], c.Args[2]) }},
	unix.SYS_FCHOWNAT: {handle: func(c *call) (int64, error) { return c.chown(c.at(c.Args[4]), c.Args[2], c.Args[3]) }},

	unix.SYS_MKNOD:   {handle: func(c *call) (int64, error) { return c.mknod(named(c.Args[0]), c.Args[1], c.Args[2]) }},
	unix.SYS_MKNODAT: {handle: func(c *call) (int64, error) { return c.mknod(c.at(0), c.Args[2], c.Args[3]) }},

	unix.SYS_SETXATTR:     onFile(named, (*call).setxattr),
	unix.SYS_LSETXATTR:    onFile(unfollowed, (*call).setxattr),
	unix.SYS_FSETXATTR:    onFile(opened, (*call).setxattr),
	unix.SYS_GETXATTR:     onFile(named, (*call).getxattr),
	unix.SYS_LGETXATTR:    onFile(unfollowed, (*call).getxattr),
	unix.SYS_FGETXATTR:    onFile(opened, (*call).getxattr),
	unix.SYS_LISTXATTR:    onFile(named, (*call).listxattr),
	unix.SYS_LLISTXATTR:   onFile(unfollowed, (*call).listxattr),
	unix.SYS_FLISTXATTR:   onFile(opened, (*call).listxattr),
	unix.SYS_REMOVEXATTR:  onFile(named, (*call).removexattr),
	unix.SYS_LREMOVEXATTR: onFile(unfollowed, (*call).removexattr),
	unix.SYS_FREMOVEXATTR: onFile(opened, (*call).removexattr),

	unix.SYS_RT_SIGACTION: {handle: (*call).restartAfterSIGCHLD, only: equals(0, uint32(unix.SIGCHLD))},

	// These would go around the listener. Programs do without them, as they
	// must on older kernels.
	unix.SYS_IO_URING_SETUP: {errno: unix.ENOSYS},
	unix.SYS_OPENAT2:        {errno: unix.ENOSYS},
	unix.SYS_SETXATTRAT:     {errno: unix.ENOSYS},
	unix.SYS_GETXATTRAT:     {errno: unix.ENOSYS},
	unix.SYS_LISTXATTRAT:    {errno: unix.ENOSYS},
	unix.SYS_REMOVEXATTRAT:  {errno: unix.ENOSYS},

	// The files are temporary, so waiting for the disk is a waste.
	unix.SYS_FSYNC:           {},
	unix.SYS_FDATASYNC:       {},
	unix.SYS_SYNC:            {},
	unix.SYS_SYNCFS:          {},
	unix.SYS_SYNC_FILE_RANGE: {},
}

// idRules are added where ids are faked.
var idRules = map[int32]rule{
	unix.SYS_MKDIR:     {handle: func(c *call) (int64, error) { return c.mkdir(named(c.Args[0]), c.Args[1]) }},
	unix.SYS_MKDIRAT:   {handle: func(c *call) (int64, error) { return c.mkdir(c.at(0), c.Args[2]) }},
	unix.SYS_SYMLINK:   {handle: func(c *call) (int64, error) { return c.symlink(c.Args[0], named(c.Args[1])) }},
	unix.SYS_SYMLINKAT: {handle: func(c *call) (int64, error) { return c.symlink(c.Args[0], operand{int32(c.Args[1]), c.Args[2], 0}) }},
	unix.SYS_CREAT: {handle: func(c *call) (int64, error) {
		return c.openNew(named(c.Args[0]), unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, c.Args[1])
	}},
	unix.SYS_OPEN: {only: hasAny(1, unix.O_CREAT|anonymous), handle: func(c *call) (int64, error) {
		return c.openNew(named(c.Args[0]), c.Args[1], c.Args[2])
	}},
	unix.SYS_OPENAT: {only: hasAny(2, unix.O_CREAT|anonymous), handle: func(c *call) (int64, error) {
		return c.openNew(c.at(0), c.Args[2], c.Args[3])
	}},

	unix.SYS_GETUID:    {handle: idKind(userIDs).getReal},
	unix.SYS_GETGID:    {handle: idKind(groupIDs).getReal},
	unix.SYS_GETEUID:   {handle: idKind(userIDs).getEffective},
	unix.SYS_GETEGID:   {handle: idKind(groupIDs).getEffective},
	unix.SYS_GETRESUID: {handle: idKind(userIDs).getRES},
	unix.SYS_GETRESGID: {handle: idKind(groupIDs).getRES},
	unix.SYS_SETUID:    {handle: idKind(userIDs).set},
	unix.SYS_SETGID:    {handle: idKind(groupIDs).set},
	unix.SYS_SETREUID:  {handle: idKind(userIDs).setRE},
	unix.SYS_SETREGID:  {handle: idKind(groupIDs).setRE},
	unix.SYS_SETRESUID: {handle: idKind(userIDs).setRES},
	unix.SYS_SETRESGID: {handle: idKind(groupIDs).setRES},
	unix.SYS_SETFSUID:  {handle: idKind(userIDs).setFS},
	unix.SYS_SETFSGID:  {handle: idKind(groupIDs).setFS},
	unix.SYS_GETGROUPS: {handle: (*call).getGroups},
	unix.SYS_SETGROUPS: {handle: (*call).setGroups},

	unix.SYS_PRCTL:     {handle: (*call).keepCaps, only: equals(0, unix.PR_SET_KEEPCAPS)},
	unix.SYS_EXECVE:    {handle: (*call).exec},
	unix.SYS_EXECVEAT:  {handle: (*call).exec},
	unix.SYS_PRLIMIT64: {handle: (*call).lockLimit, only: equals(1, unix.RLIMIT_LOCKS)},
	unix.SYS_SETRLIMIT: {only: equals(0, unix.RLIMIT_LOCKS)},
}

// onFile is the rule for a call whose first argument names its file.
func onFile(form func(uint64) operand, handle func(*call, operand) (int64, error)) rule {
	return rule{handle: func(c *call) (int64, error) { return handle(c, form(c.Args[0])) }}
}
