package initrd

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/testenv"
)

func TestAgent(t *testing.T) {
	opts := realOptions(t)
	compiled := ok(findAgent(t.Context(), opts))(t)

	// The embedded source is whole, and gives what the checkout does.
	prebuilt := ok(besideProgram(agentName))(t)
	t.Cleanup(func() { _ = os.Remove(prebuilt) })
	run(t, testenv.Root(t), nil, "env", slices.Concat(agentEnvironment, []string{"go", "build", "-o", prebuilt}, agentFlags, []string{agentPackage})...)
	t.Setenv("PATH", t.TempDir())
	if !bytes.Equal(ok(findAgent(t.Context(), opts))(t), compiled) {
		t.Error("the agent from the embedded source differs from the checkout's")
	}

	// A prebuilt agent that is of no use counts as none.
	if err := os.WriteFile(prebuilt, compiled[:1000], 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := findAgent(t.Context(), opts); !strings.Contains(hint.Of(err), "install Go, or put the guest-agent") {
		t.Errorf("without a compiler: %v, with the hint %q", err, hint.Of(err))
	}
}

func TestOtherProgramsAreNoAgent(t *testing.T) {
	realOptions(t)
	goRoot := strings.TrimSpace(run(t, ".", nil, "go", "env", "GOROOT"))
	for path, want := range map[string]string{
		testenv.Tool(t, "cpio"):            "linked dynamically",
		"agent.go":                         "not a whole program",
		filepath.Join(goRoot, "bin/gofmt"): "not Hatchery's agent",
	} {
		if _, err := readAgent(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", path, err, want)
		}
	}
}
