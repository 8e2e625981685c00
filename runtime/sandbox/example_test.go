package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// Run one command in the sandbox of the current directory.
func Example() {
	ctx := context.Background()
	host, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	project, err := host.Context("")
	if err != nil {
		log.Fatal(err)
	}
	guest, err := project.Boot(ctx, sandbox.BootOptions{Transient: true})
	if err != nil {
		log.Fatal(err, "\n", sandbox.Hint(err))
	}
	defer guest.Close() // and the guest stops, unless others are using it

	status, err := guest.Run(ctx, sandbox.Command{Args: []string{"python3", "-c", "print(6*7)"}, Stdout: os.Stdout})
	fmt.Println("status", status, err)
}

// The example has no "Output:" comment, since it cannot skip itself where there are no images.
func TestExample(t *testing.T) {
	t.Setenv("HATCHERY_IMAGES", testenv.Images(t, "base.vhdx"))
	for _, variable := range []string{"HATCHERY_HOME", "XDG_CONFIG_HOME", "APPDATA"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Chdir(t.TempDir())
	out, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out
	Example()
	if got, _ := os.ReadFile(out.Name()); string(got) != "42\nstatus 0 <nil>\n" {
		t.Errorf("it printed %q", got)
	}
}
