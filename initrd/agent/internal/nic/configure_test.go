//go:build linux

package nic

import (
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/internal/protocol"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func certificate(body string) string {
	return "-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n"
}

func link(own, gateway string) *protocol.Interface {
	return &protocol.Interface{
		Address: netip.MustParsePrefix(own), Gateway: netip.MustParseAddr(gateway), DNS: netip.MustParseAddr(gateway), MTU: 65520,
	}
}

// configured returns the files of a small image after a boot with each network.
func configured(t *testing.T, networks ...protocol.Network) map[string]string {
	dir := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(dir, "etc/ssl/certs"), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, protocol.CABundle), []byte(certificate("public")), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "etc/hosts"), []byte("127.0.0.1 localhost"), 0o644))
	check(t, os.Symlink("/run/systemd/resolve/stub-resolv.conf", filepath.Join(dir, "etc/resolv.conf")))
	for _, network := range networks {
		check(t, Configure(dir, network))
	}
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, err := os.ReadFile(filepath.Join(dir, path))
			files["/"+path] = string(content)
			return err
		}
		return err
	}))
	return files
}

var corporate = protocol.Network{
	Interface: link("10.0.0.2/24", "10.0.0.1"),
	CAs:       []string{certificate("private"), certificate("public")},
	Env:       []string{"KEY=a=b"},
}

func TestConfigure(t *testing.T) {
	want := map[string]string{
		"/etc/hosts":                       "127.0.0.1 localhost\n10.0.0.1\thost.internal\n",
		"/etc/resolv.conf":                 "nameserver 10.0.0.1\noptions timeout:10\n",
		"/etc/sudoers.d/hatchery-network":  "Defaults env_keep += \"KEY\"\n",
		protocol.CABundle:                  certificate("public") + certificate("private"),
		protocol.CAExtras:                  certificate("private") + certificate("public"),
		localCAs + "/c8e2d87c13da4128.crt": certificate("private"),
	}
	if diff := cmp.Diff(want, configured(t, corporate)); diff != "" {
		t.Error(diff)
	}
}

func TestEarlierBootLeavesNoTrace(t *testing.T) {
	for _, now := range []protocol.Network{{}, corporate, {Interface: link("10.9.0.2/24", "10.9.0.1"), CAs: []string{certificate("new")}}} {
		if diff := cmp.Diff(configured(t, now), configured(t, corporate, now)); diff != "" {
			t.Error(diff)
		}
	}
}
