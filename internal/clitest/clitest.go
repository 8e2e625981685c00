// Package clitest holds what the tests of both commands do alike.
package clitest

import (
	"errors"
	"os/exec"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

// Status is a transcript's "exec" for a program that must end with a certain
// exit status:
//
//	status 2 imgbuild pack
func Status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program [argument...]")
	}
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}

// ExitAtOnce spares each command of a transcript the second for which the race
// detector sleeps before a program exits.
func ExitAtOnce(env *testscript.Env) { env.Setenv("GORACE", "atexit_sleep_ms=0") }
