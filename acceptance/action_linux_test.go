package acceptance

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/hatchery/hatchery/internal/testenv"
)

// TestAction plays the runner, for the steps that change nothing of this machine.
func TestAction(t *testing.T) {
	testenv.Slow(t)
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
	dir := filepath.Join(testenv.Root(t), ".github", "actions", "imgbuild")
	text, err := os.ReadFile(filepath.Join(dir, "action.yml"))
	if err = cmp.Or(err, yaml.Unmarshal(text, &action)); err != nil {
		t.Fatal(err)
	}
	workspace, temp := t.TempDir(), t.TempDir()
	with := map[string]string{"recipe": "my $(recipe).yaml", "out": "some images"}
	write(t, workspace, with["recipe"], "name: tools\nextends: base\npackages: [jq]\n")
	write(t, temp, "path", "")

	for _, step := range action.Runs.Steps {
		if step.ID == "" {
			continue
		}
		path := strings.TrimSpace(output(t, shell(t, temp, "cat path"))) + ":" + os.Getenv("PATH")
		env := []string{"PATH=" + path, "GITHUB_ACTION_PATH=" + dir, "RUNNER_TEMP=" + temp, "GITHUB_PATH=" + temp + "/path", "GITHUB_OUTPUT=" + temp + "/output"}
		for name, expression := range step.Env {
			input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
			env = append(env, name+"="+cmp.Or(with[input], action.Inputs[input].Default))
		}
		output(t, shell(t, workspace, step.Run, env...))
	}
	const want = "files<<END_OF_FILES\nsome images/tools.vhdx\nsome images/tools.lock.json\nEND_OF_FILES\n"
	if got := output(t, shell(t, temp, "cat output")); got != want {
		t.Errorf("the outputs are %q, want %q", got, want)
	}
	output(t, shell(t, workspace, `"$TEMP"/hatchery/imgbuild inspect --json "some images/tools.vhdx" | grep '"jq"'`, "TEMP="+temp))
}
