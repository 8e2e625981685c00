package hatchery

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

func TestImportsPointOneWay(t *testing.T) {
	for _, c := range []struct{ from, banned string }{
		{"./cmd/runtime", `sigstore|ProtonMail|pault\.ag.*dependency|hatchery/(builder/internal|recipes|initrd|release/publish)|^testing$`},
		{"./cmd/guest-agent", `hatchery/(runtime|builder|recipes|rootfs|release|gui)|gvisor|cobra|^net/http$|^testing$`},
		{"./cmd/imgbuild", `hatchery/(runtime|gui)|gvisor|^testing$`},
		{"./builder/tree ./builder/ext4 ./builder/vhdx", `hatchery/(builder/internal|recipes|rootfs|runtime)`},
	} {
		list := exec.Command(testenv.Tool(t, "go"), append([]string{"list", "-deps"}, strings.Fields(c.from)...)...)
		list.Env, list.Stderr = append(os.Environ(), "GOOS=linux"), os.Stderr
		imports, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		if found := regexp.MustCompile(`(?m)^.*(?:`+c.banned+`).*$`).FindAll(imports, 3); found != nil {
			t.Errorf("%s imports %q", c.from, found)
		}
	}
}
