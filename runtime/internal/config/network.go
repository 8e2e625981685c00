package config

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
	"github.com/hatchery/hatchery/runtime/internal/network/policy"
)

var (
	readEnvName = yamlfile.Matching(`[A-Za-z_]\w*`, "the name of an environment variable")
	readForward = yamlfile.Matching(`\d+(?::\d+)?`, "PORT or HOSTPORT:GUESTPORT")
)

func (r *reader) network(v yamlfile.Value) (Network, error) {
	network := defaultSandbox.Network
	err := v.Decode(yamlfile.Keys{
		"mode":            yamlfile.Into(&network.Mode, yamlfile.OneOf("public", "allowlist", "none")),
		"allow":           yamlfile.Into(&network.Allow, yamlfile.ListOf(readDestination)),
		"host_ports":      yamlfile.Into(&network.HostPorts, yamlfile.ListOf(readPortNumber)),
		"subnet":          yamlfile.Into(&network.Subnet, readSubnet),
		"ca_certificates": yamlfile.Into(&network.CACertificates, yamlfile.ListOf(r.path)),
	})
	if len(network.Allow) > 0 && v.Get("mode").IsNull() {
		r.note(v.Get("allow"), "adds to the whole internet; set \"mode: allowlist\" to allow only these")
	}
	return network, err
}

func readDestination(v yamlfile.Value) (string, error) {
	text, err := v.Text()
	if err != nil {
		return "", err
	}
	if _, err := policy.ParseRule(text); err != nil {
		return "", v.Errorf("%w", err)
	}
	return text, nil
}

func readPortNumber(v yamlfile.Value) (uint16, error) {
	n, err := yamlfile.Between(1, 65535)(v)
	return uint16(n), err
}

func readSubnet(v yamlfile.Value) (netip.Prefix, error) {
	text, err := v.Text()
	if err != nil {
		return netip.Prefix{}, err
	}
	subnet, err := netip.ParsePrefix(text)
	if err != nil || !subnet.Addr().Is4() || !subnet.Masked().Addr().IsGlobalUnicast() || subnet.Bits() < 8 || subnet.Bits() > 30 {
		return netip.Prefix{}, v.Errorf("%q is not an IPv4 network from /8 to /30, such as 10.77.0.0/24", text)
	}
	return subnet.Masked(), nil
}

func readPorts(v yamlfile.Value) ([]Port, error) {
	taken := map[uint16]bool{}
	return yamlfile.ListOf(func(v yamlfile.Value) (Port, error) {
		port, err := readPort(v)
		if err == nil && taken[port.Host] {
			return port, v.Errorf("the host's port %d is already forwarded", port.Host)
		}
		taken[port.Host] = true
		return port, err
	})(v)
}

func readPort(v yamlfile.Value) (Port, error) {
	text, err := readForward(v)
	if err != nil {
		return Port{}, hint.Wrap(err, "write 3000, or 8080:80 with no space")
	}
	hostText, guestText, _ := strings.Cut(text, ":")
	host, errHost := strconv.ParseUint(hostText, 10, 16)
	guest, errGuest := strconv.ParseUint(cmp.Or(guestText, hostText), 10, 16)
	if errHost != nil || errGuest != nil || host == 0 || guest == 0 {
		return Port{}, v.Errorf("%q has a port that is not from 1 to 65535", text)
	}
	return Port{uint16(host), uint16(guest)}, nil
}

func readSecrets(v yamlfile.Value) ([]Secret, error) {
	taken := map[string]bool{}
	return yamlfile.ListOf(func(v yamlfile.Value) (Secret, error) {
		var secret Secret
		err := v.Decode(yamlfile.Keys{
			"env":   yamlfile.Into(&secret.Env, readSecretName),
			"hosts": yamlfile.Into(&secret.Hosts, yamlfile.ListOf(readSecretHost)),
		})
		switch {
		case err != nil:
			return secret, err
		case secret.Env == "" || len(secret.Hosts) == 0:
			return secret, hint.Wrap(v.Errorf("a secret needs env and hosts"), "write {env: API_KEY, hosts: [api.example.com]}")
		case taken[secret.Env]:
			return secret, v.Errorf("%s is already a secret", secret.Env)
		}
		taken[secret.Env] = true
		return secret, nil
	})(v)
}

// readSecretName does not repeat a bad name, which may be the secret itself.
func readSecretName(v yamlfile.Value) (string, error) {
	name, err := readEnvName(v)
	if err != nil {
		return "", hint.Wrap(v.Errorf("this is not the name of an environment variable"), "give the name alone, such as API_KEY")
	}
	return name, nil
}

func readSecretHost(v yamlfile.Value) (string, error) {
	text, err := readDestination(v)
	if rule, _ := policy.ParseRule(text); err == nil && rule.Domain() == "" {
		return "", v.Errorf("a secret goes only to named hosts, not to %q", text)
	}
	return text, err
}
