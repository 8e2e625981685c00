package config

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hatchery/hatchery/internal/hint"
)

// project is where the tests' config is said to lie.
var project, _ = filepath.Abs("/work place/proj")

func parse(text string) (*Config, error) {
	return Parse(filepath.Join(project, FileName), []byte(text))
}

func parseFixture(t *testing.T, name string) *Config {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	config, err := parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestEveryKey(t *testing.T) {
	want := &Config{
		Path:    filepath.Join(project, FileName),
		Release: Release{URL: "https://example.com/images", Key: filepath.Join(project, "cosign.pub")},
		Contexts: []Context{{
			Name: "myproject", Description: "Zoë's project", Directory: `C:\Users\you\myproject`,
			AdditionalDirectories: []Directory{
				{Name: "data-2", Path: `C:\data`}, {Name: "data-3", Path: `D:\old\data`}, {Name: "data", Path: `C:\docs`, ReadOnly: true},
			},
			Sandbox: Sandbox{
				Backend: "hcs", BaseImage: `C:\images\base-gui.vhdx`, Kernel: ReleaseKernel,
				MemoryMB: 4096, CPUs: 4, DiskSize: 30 << 30, RootSize: 512 << 20,
				PersistentPaths: []string{"/home/claude", "/home/claude/.cache"},
				Provision:       "npm install -g typescript\n", ComputerUse: true, Desktop: Desktop{1920, 1080},
				Network: Network{
					Mode: "allowlist", Allow: []string{"example.com", "*.example.org:443"}, HostPorts: []uint16{5432},
					Subnet: netip.MustParsePrefix("10.9.0.0/24"), CACertificates: []string{filepath.Join(project, "certs", "ca.pem")},
				},
				Ports:   []Port{{3000, 3000}, {8080, 22}},
				Secrets: []Secret{{"API_KEY", []string{"api.example.com"}}},
			},
		}, {
			Name: "plain", Directory: project,
			Sandbox: Sandbox{MemoryMB: 2048, CPUs: 2, DiskSize: 20 << 30, RootSize: 20 << 30, Desktop: Desktop{1280, 720}, Network: Network{Mode: "public"}},
		}},
	}
	if diff := cmp.Diff(want, parseFixture(t, "hatchery.yaml"), cmpopts.EquateComparable(netip.Prefix{})); diff != "" {
		t.Error(diff)
	}
}

func TestOpenShrimpConfig(t *testing.T) {
	config := parseFixture(t, "openshrimp.yaml")
	skipped := []Skipped{{"off", "its sandbox is disabled"}, {"mac", `it uses the backend "lima"`}, {"old", `it uses the backend "docker"`}}
	if diff := cmp.Diff(skipped, config.Skipped); diff != "" {
		t.Error(diff)
	}
	context, err := config.Context("")
	if err != nil || context.Sandbox.MemoryMB != 4096 || len(context.Notes) != 2 ||
		!strings.Contains(context.Notes[0], "allow_host_escape: grants nothing") || !strings.Contains(context.Notes[1], "mingw_bin: not needed") {
		t.Errorf("got %+v, %v", context, err)
	}
	if _, err := config.Context("mac"); err == nil || !strings.Contains(err.Error(), "lima") {
		t.Errorf("a skipped context: %v", err)
	}
	if _, err := config.Context("worq"); hint.Of(err) != `did you mean "work"?` {
		t.Errorf("a misspelt context: %v (hint %q)", err, hint.Of(err))
	}
}

func inSandbox(line string) string {
	return "contexts:\n  a:\n    directory: .\n    sandbox:\n      " + line
}

func TestNotes(t *testing.T) {
	for text, want := range map[string]string{
		"contexts: {a: {directory: ., sandbx: {}}}":            `sandbx: ignored; did you mean "sandbox"?`,
		"contexts: {a: {directory: ., network: {mode: none}}}": "network: ignored; indent it",
		inSandbox("network: {allow: [a.b]}"):                   "mode: allowlist",
		inSandbox("network: {mode: none, allow: [a.b]}"):       "allow: has no effect",
		inSandbox("desktop: {width: 800}"):                     "without computer_use",
	} {
		config, err := parse(text)
		if err != nil || !strings.Contains(strings.Join(config.Contexts[0].Notes, "\n"), want) {
			t.Errorf("%q: got %+v, %v; want the note %q", text, config, err, want)
		}
	}
}

var mistakes = []struct{ text, message, hint string }{
	{"context: {a: {directory: .}}", "no contexts", "contexts:"},
	{"contexts: [a]", "contexts: expected keys", ""},
	{"contexts:\n  a: {directory: ~}", "hatchery.yaml:2: contexts.a: the context has no directory", "~/"},
	{"contexts: {'a:b': {directory: .}}", "cannot name a context", ""},
	{"contexts: {a: {directory: 'C:x'}}", "no backslash after its drive", ""},
	{`contexts: {a: {directory: '%USERPROFILE%\x'}}`, "not expanded", "~"},
	{"contexts: {a: {directory: $HOME/x}}", "not expanded", "~"},
	{`contexts: {a: {directory: "C:\Users\bob"}}`, "lone backslash", "single quotes"},
	{"contexts: {a: {additional_directories: [x, x/]}}", "already listed", ""},
	{"contexts: {a: {additional_directories: [{path: x, readonly: true}]}}", "unknown key", `"read_only"`},
	{"contexts: {a: {additional_directories: [{path: x, name: ..}]}}", "below /mnt", ""},
	{"release: {url: 'ftp://x'}", "release.url: ", ""},
	{inSandbox("memroy: 1"), "hatchery.yaml:5: contexts.a.sandbox.memroy: unknown key", `"memory"`},
	{inSandbox("backend: hsc"), "not supported", `"hcs"`},
	{inSandbox("enabled: perhaps"), "neither true nor false", ""},
	{inSandbox("memory: 4"), "4.0 MiB is not between", "4GB"},
	{inSandbox("cpus: 0"), "cpus: ", ""},
	{inSandbox("kernel: wsl"), "not supported", "host, release"},
	{inSandbox("virgl: true"), "no GPU", ""},
	{inSandbox("docker_in_docker: true"), "Docker", ""},
	{inSandbox("dockerfile: Dockerfile"), "not a Dockerfile", "imgbuild pack"},
	{inSandbox("guest_os: macos"), "Linux", ""},
	{inSandbox("phone_use: true"), "Android", ""},
	{inSandbox("android: {dpi: 1}"), "Android", ""},
	{inSandbox("allow_host_escape: 1"), "neither true nor false", ""},
	{inSandbox("persistent_paths: [~/.cache]"), "not an absolute path", "/home/claude"},
	{inSandbox("persistent_paths: [/a/..]"), "/ cannot be a volume", ""},
	{inSandbox("persistent_paths: [/proc/1]"), "cannot be a volume", ""},
	{inSandbox("network: {mode: off}"), "network.mode: ", "public, allowlist, none"},
	{inSandbox("network:\n        allow:\n          - a.b\n          - https://a.b"), "hatchery.yaml:8: contexts.a.sandbox.network.allow[1]: ", "wildcard"},
	{inSandbox("network: {subnet: 127.0.0.0/24}"), "subnet: ", ""},
	{inSandbox("network: {host_ports: [70000]}"), "65535", ""},
	{inSandbox("ports: [80, '80:81']"), "already forwarded", ""},
	{inSandbox("ports: ['1:0']"), "65535", ""},
	{inSandbox("secrets: [{env: A}]"), "needs env and hosts", ""},
	{inSandbox("secrets: [{env: A, hosts: ['*']}]"), "only to named hosts", ""},
	{inSandbox("secrets: [{env: A=sk-1}]"), "env: this is not the name", ""},
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes {
		_, err := parse(m.text)
		if err == nil || !strings.Contains(err.Error(), m.message) || !strings.Contains(hint.Of(err), m.hint) {
			t.Errorf("%q: got %v (hint %q); want %q (hint %q)", m.text, err, hint.Of(err), m.message, m.hint)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"hatchery.yaml", "openshrimp.yaml"} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	for _, m := range mistakes {
		f.Add(m.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		config, err := parse(text)
		if err != nil {
			return
		}
		for _, context := range config.Contexts {
			if !filepath.IsAbs(context.Directory) && !IsForeign(context.Directory) {
				t.Errorf("the directory %q is relative", context.Directory)
			}
			for _, d := range context.AdditionalDirectories {
				if d.Name == "" || d.Name == ".." || strings.Contains(d.Name, "/") {
					t.Errorf("%q is named %q", d.Path, d.Name)
				}
			}
		}
	})
}
