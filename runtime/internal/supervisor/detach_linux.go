package supervisor

import "syscall"

// detached lets a supervisor outlive the terminal that it was started from.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
