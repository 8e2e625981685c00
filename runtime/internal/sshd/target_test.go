package sshd

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

var hostile = []string{"", "two words", "it's", `"quoted"`, `ends\`, `\'`, "100%h", "$HOME `id` ${x}", "a;b&c|d #e", "*", "~", "né,日本", "a=b"}

func TestRealClientRunsTheProxyWordForWord(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in proxy is a shell script")
	}
	ssh := testenv.Tool(t, "ssh")
	dir := t.TempDir()
	proxy, config := filepath.Join(dir, strings.Join(hostile, " ")), filepath.Join(dir, "config")
	target := Target{Context: "My Project*", Proxy: append([]string{proxy}, hostile...)}
	section, err := target.Config()
	if err != nil {
		t.Fatal(err)
	}
	args, _ := target.Args()
	for file, content := range map[string]string{proxy: "#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$OUT\"\n", config: section} {
		if err := os.WriteFile(file, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"-F", config, "hatchery-my-project-"}, slices.Concat([]string{"-F", "none"}, args)} {
		out := filepath.Join(t.TempDir(), "out")
		cmd := exec.Command(ssh, args...)
		cmd.Env = append(os.Environ(), "OUT="+out)
		said, _ := cmd.CombinedOutput() // it fails, for the proxy is no server
		if got, _ := os.ReadFile(out); string(got) != strings.Join(hostile, "\n")+"\n" {
			t.Errorf("ssh %q gave the proxy %q, and said %s", args, got, said)
		}
	}
}

func TestWindowsCommandLine(t *testing.T) {
	got, err := proxyCommand([]string{`C:\Program Files\runtime.exe`, "--config", `D:\100%\it's\`}, true)
	if want := `"C:/Program Files/runtime.exe" --config "D:/100%%/it's/"`; got != want || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}

func TestLineBreakCannotAddAnOption(t *testing.T) {
	if section, err := (Target{Proxy: []string{"a\nLocalCommand b"}}).Config(); err == nil {
		t.Errorf("got the section %q", section)
	}
}
