package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hatchery/hatchery/internal/clitest"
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
	"status": clitest.Status,
}

// TestTranscripts runs testdata/*.txtar.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			clitest.ExitAtOnce(env)
			for _, setup := range scriptSetups {
				if err := setup(env); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

func TestReference(t *testing.T) { clitest.Reference(t, root) }

func TestTheManualsCommandLines(t *testing.T) { clitest.Examples(t, root) }
