package network

import (
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

func TestCheck(t *testing.T) {
	t.Setenv("SET", "value")
	t.Setenv("UNSET", "")
	t.Setenv("LINES", "one\ntwo")
	secret := func(env string, hosts ...string) config.Sandbox {
		return config.Sandbox{Secrets: []config.Secret{{Env: env, Hosts: hosts}}}
	}
	subnet := func(text string) config.Sandbox {
		return config.Sandbox{Network: config.Network{Subnet: netip.MustParsePrefix(text)}}
	}
	for _, c := range []struct {
		sandbox config.Sandbox
		want    string
	}{
		{secret("SET", "api.test"), "<nil>"},
		{secret("UNSET", "api.test"), "cannot use the secret UNSET: the variable is not set"},
		{secret("LINES", "api.test"), "line break"},
		{secret("SET"), "names no host"},
		{secret("SET", "*"), "not a host name"},
		{secret("SET", "10.0.0.1"), "not a host name"},
		{withNetwork("public", "https://example.com"), "it is a URL"},
		{withNetwork("open"), `mode "open"`},
		{subnet("192.168.7.0/30"), "<nil>"},
		{subnet("192.168.7.0/31"), "subnet"},
		{subnet("127.0.0.0/24"), "subnet"},
		{subnet("198.18.0.0/15"), "subnet"},
		{subnet("fd00::/16"), "subnet"},
		{config.Sandbox{Network: config.Network{Mode: "none", HostPorts: []uint16{80}}}, "no interface"},
		{config.Sandbox{Network: config.Network{CACertificates: []string{"missing.pem"}}}, `"missing.pem"`},
	} {
		contains(t, fmt.Sprint(Check(c.sandbox)), c.want)
	}
}

func TestGuestIsTold(t *testing.T) {
	ca := fakenet.NewCA(t)
	network := config.Network{Subnet: netip.MustParsePrefix("172.30.5.9/24"), CACertificates: []string{ca.File, ca.File}}
	told := must(New(Options{Sandbox: config.Sandbox{Network: network}, Log: io.Discard}))(t).Guest()
	equal(t, fmt.Sprint(*told.Interface), "{172.30.5.2/24 172.30.5.1 172.30.5.1 65520}")
	network.Mode = "none"
	told = must(New(Options{Sandbox: config.Sandbox{Network: network}, Log: io.Discard}))(t).Guest()
	equal(t, told.Interface, nil)
	equal(t, strings.Join(told.CAs, ""), ca.PEM)
}

func TestCAFilesAsPeopleSaveThem(t *testing.T) {
	ca := fakenet.NewCA(t).PEM
	const key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"
	for name, c := range map[string]struct{ content, failure string }{
		"Notepad":    {content: "\ufeff" + strings.ReplaceAll(strings.TrimSpace(ca), "\n", "\r\n")},
		"PowerShell": {content: must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ca))(t)},
		"with a key": {content: "Bag Attributes\n    name: Caf\xe9\n" + key + ca},
		"only a key": {key, "no PEM certificate"},
		"binary":     {"\x30\x82\x01\x00", "no PEM certificate"},
		"cut short":  {ca + ca[:200], "cut short"},
		"damaged":    {strings.ReplaceAll(key, "PRIVATE KEY", "CERTIFICATE"), "certificate 1"},
		"huge":       {strings.Repeat(ca, 4000), "larger than"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "ca.pem")
			equal(t, os.WriteFile(path, []byte(c.content), 0o600), nil)
			cas, err := TrustedCAs(config.Network{CACertificates: []string{path}})
			if c.failure != "" {
				contains(t, fmt.Sprint(err), c.failure)
			} else {
				equal(t, strings.Join(must(cas, err)(t), ""), ca)
			}
		})
	}
}
