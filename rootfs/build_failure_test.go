//go:build linux

package rootfs_test

import (
	"bufio"
	"bytes"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/internal/disktest"
	"github.com/hatchery/hatchery/internal/testenv"
)

// smallRecipe has only the essential packages, for speed.
const smallRecipe = "size: 256M\nexclude: [/usr/share/doc/*, /usr/share/locale/*, /usr/share/man/*/*]\n"

func TestFailuresKeepTheImage(t *testing.T) {
	u, mount, unshare := newUser(t), testenv.Tool(t, "mount"), testenv.Tool(t, "unshare")
	u.write(t, "small.yaml", []byte(smallRecipe))
	u.write(t, "child.yaml", []byte("extends: small.yaml\nrun: ['mkdir -p /closed/below; chmod 0 /closed']\n"))
	u.imgbuild(t, "rootfs", "--recipe", "child.yaml")
	image := digest(t, u.path("dist/child.vhdx"))
	if u.imgbuild(t, "rootfs", "--recipe", "child.yaml", "--offline", "--rebuild"); digest(t, u.path("dist/child.vhdx")) != image {
		t.Error("--rebuild gives other bytes")
	}

	vendor := debtest.NewArchive(t.Cleanup)
	vendor.Publish(debtest.Suite{Packages: []debtest.Package{
		{Name: "failing", Control: map[string]string{"postinst": "#!/bin/sh\necho no luck\nexit 1\n"}},
	}})
	u.write(t, "vendor.gpg", vendor.Key.Public())
	repository := "repositories: [{url: " + vendor.URL + ", suites: [stable], key: vendor.gpg}]\n"

	const build = "exec imgbuild rootfs --recipe child.yaml"
	// inNamespace runs a command where it can change nothing of the host's.
	inNamespace := func(first string) string {
		return "exec " + unshare + " -rm /bin/sh -ec '" + first + "; " + build + "'"
	}
	for _, c := range []struct{ summary, recipe, script, want string }{
		{"a failing script", repository + "packages: [failing]", build, `cannot install the package "failing": (?s:.*)no luck`},
		{"a failing command", "run: ['true', 'echo said; false; true']", build, `cannot run command 2 of the recipe "child", .*status 1\n +said`},
		{"an unknown owner", "files: [{path: /f, content: x, owner: ghost}]", build, `/etc/passwd has no "ghost"\nhint: `},
		{"too small", "", build + " --size 16M", `hint: pass --size \d+M`},
		{"a full work directory", "run: ['true']", inNamespace(mount + " -t tmpfs -o size=8m none $WORK"), `no space left on device\nhint: .*--work`},
		{"a work directory that a command fills", "run: ['head -c 1G /dev/zero >/big']",
			inNamespace(mount + " -t tmpfs -o size=200m none $WORK"), `No space left on device\nhint: .*--work`},
		{"a full output directory", "", inNamespace(mount + " -t tmpfs -o size=8m none dist"), `no space left on device\nhint: free`},
		{"noexec", "", inNamespace(mount + " -t tmpfs -o noexec none $WORK"), `^imgbuild: .*mounted noexec\nhint: .*--work`},
		{"no user namespaces", repository, inNamespace("echo 0 >/proc/sys/user/max_user_namespaces"),
			`^imgbuild: cannot create a user namespace.*\nhint: .*sysctl -w user.max_user_namespaces=`},
		{"an interrupt", "run: ['sleep 1000']", build, `imgbuild: interrupted\n$`},
	} {
		t.Run(c.summary, func(t *testing.T) {
			u.write(t, "child.yaml", []byte("extends: small.yaml\n"+c.recipe+"\n"))
			output := runToFailure(t, u.command(t, c.script), strings.Contains(c.recipe, "sleep"))
			if !regexp.MustCompile(c.want).MatchString(output) {
				t.Errorf("got:\n%s\nwant %s", output, c.want)
			}
			if u.wantNoDebris(t); digest(t, u.path("dist/child.vhdx")) != image {
				t.Error("the previous image is lost")
			}
		})
	}
}

// runToFailure returns what a command that ends with status 1 has said. It can
// press Ctrl-C when the recipe's commands begin.
func runToFailure(t *testing.T, cmd *exec.Cmd, interrupt bool) string {
	stderr, err := cmd.StderrPipe()
	disktest.Must(t, err)
	cmd.SysProcAttr.Setpgid = true
	disktest.Must(t, cmd.Start())
	var output bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(stderr, &output)); lines.Scan(); {
		if interrupt && lines.Text() == "Applying the recipe child" {
			disktest.Must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v, want exit status 1", err)
	}
	return output.String()
}
