package supervisor

import "context"

// desktopEnv returns the variables with which commands find the desktop.
func (s *supervisor) desktopEnv() []string { return nil }

// startDesktop runs once everything is mounted, in a guest with computer_use.
func (s *supervisor) startDesktop(context.Context, *machine) error { return nil }
