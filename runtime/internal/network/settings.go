package network

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/config"
	"github.com/hatchery/hatchery/runtime/internal/network/hostproxy"
	"github.com/hatchery/hatchery/runtime/internal/network/policy"
	"github.com/hatchery/hatchery/runtime/internal/network/web"
)

// mtu is close to the most that IPv4 allows. A packet costs the guest far
// more than its bytes do, and none travels beyond the host.
const mtu = 65520

// defaultSubnet is small, and far from what routers and Docker choose.
var defaultSubnet = netip.MustParsePrefix("10.213.87.0/29")

// settings are a sandbox's, checked, with the files and variables they name.
type settings struct {
	link      *protocol.Interface // nil in mode none
	policy    policy.Policy
	hostPorts []uint16
	cas       []string
	secrets   []web.Secret
	proxy     hostproxy.Finder
}

// Check returns the error that [New] would give for a sandbox's settings in
// this process's environment. It changes nothing.
func Check(sandbox config.Sandbox) error {
	_, err := newSettings(sandbox, os.Getenv)
	return err
}

func newSettings(sandbox config.Sandbox, getenv func(string) string) (s settings, err error) {
	network := sandbox.Network
	s.hostPorts = network.HostPorts
	if s.policy.Allow, err = policy.ParseRules(network.Allow); err != nil {
		return s, err
	}
	if s.cas, err = TrustedCAs(network); err != nil {
		return s, err
	}
	for _, entry := range sandbox.Secrets {
		secret, err := newSecret(entry, getenv)
		if err != nil {
			return s, fmt.Errorf("cannot use the secret %s: %w", entry.Env, err)
		}
		s.secrets = append(s.secrets, secret)
	}
	switch network.Mode {
	case "public", "":
		s.policy.Public = true
	case "allowlist":
	case "none":
		if len(s.hostPorts) > 0 {
			return s, hint.Wrap(errors.New("cannot offer host_ports in network mode none: the guest has no interface"),
				"use mode allowlist with nothing in allow")
		}
		return s, nil
	default:
		return s, fmt.Errorf("cannot use the network mode %q: it is not public, allowlist or none", network.Mode)
	}
	if s.link, err = newInterface(cmp.Or(network.Subnet, defaultSubnet).Masked()); err != nil {
		return s, err
	}
	s.proxy, err = hostproxy.New(getenv, hostproxy.System)
	return s, err
}

func newInterface(subnet netip.Prefix) (*protocol.Interface, error) {
	first := subnet.Addr()
	if !first.Is4() || subnet.Bits() > 30 || !first.Next().IsGlobalUnicast() || first.As4()[0] == 0 || subnet.Overlaps(standIns) {
		return nil, hint.Wrap(fmt.Errorf("cannot use %s as the guest's subnet", subnet),
			"choose at least four unicast IPv4 addresses outside %s, such as %s", standIns, defaultSubnet)
	}
	gateway := first.Next()
	return &protocol.Interface{Address: netip.PrefixFrom(gateway.Next(), subnet.Bits()), Gateway: gateway, DNS: gateway, MTU: mtu}, nil
}

func newSecret(entry config.Secret, getenv func(string) string) (web.Secret, error) {
	secret := web.Secret{Env: entry.Env, Value: strings.TrimSpace(getenv(entry.Env))}
	hosts, err := policy.ParseRules(entry.Hosts)
	switch {
	case err != nil:
		return secret, err
	case len(hosts) == 0:
		return secret, errors.New("it names no host")
	case secret.Value == "":
		return secret, hint.Wrap(errors.New("the variable is not set on the host"), "set %s where you run runtime boot", entry.Env)
	case !httpguts.ValidHeaderFieldValue(secret.Value):
		return secret, errors.New("its value has a line break or control character, which no header can carry")
	}
	for i, host := range hosts {
		if host.Domain() == "" {
			return secret, hint.Wrap(fmt.Errorf("%q is not a host name", entry.Hosts[i]), "write a name, such as api.example.com or *.example.com")
		}
		secret.Hosts = append(secret.Hosts, host.OrPort(443))
	}
	return secret, nil
}
