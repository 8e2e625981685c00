package main

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"imgbuild": main})
}

// scriptSetups prepare each transcript's environment. A test file whose
// transcripts need a server or a fixture adds to them in its init.
var scriptSetups []func(*testscript.Env) error

// scriptCommands are what transcripts can run besides testscript's own
// commands. A test file adds to them in its init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"status": status,
}

// TestTranscripts runs testdata/*.txtar.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for _, setup := range scriptSetups {
				if err := setup(env); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

// status is "exec" for a program that must end with a certain exit status:
//
//	status 2 imgbuild pack
func status(ts *testscript.TestScript, negated bool, args []string) {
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
