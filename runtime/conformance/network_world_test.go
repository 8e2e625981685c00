package conformance

import (
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/runtime/conformance/internal/fakehost"
	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

// An online guest has a network, and all that it can reach is the test's own
// servers on loopback.
type online struct {
	session
	*fakenet.World
}

// bootOnline boots with no proxy but the one given, which may be empty.
func bootOnline(t *testing.T, settings, proxy string) online {
	t.Helper()
	p := newProject(t, settings)
	path := filepath.Join(p.base, "world")
	world := fakenet.Open(path)
	world.Change(t, func(s *fakenet.State) { s.Offline = true })
	t.Setenv(fakehost.Variable, path)
	for name, value := range map[string]string{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "ALL_PROXY": "", "NO_PROXY": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	s := p.boot(t)
	if !fakehost.Installed(path) {
		t.Fatal("the supervisor is on the real network")
	}
	world.Change(t, func(s *fakenet.State) { s.Offline = false })
	return online{s, world}
}

// knock reports what becomes of a TCP connection to each "host:port", a line
// for each. Only a refusal counts as one: a dropped packet would time out.
func (s session) knock(t *testing.T, addresses ...string) string {
	t.Helper()
	return s.sh(t, `for to; do
		said=$( (exec 3<>"/dev/tcp/${to%:*}/${to#*:}") 2>&1) && said=open
		echo "$to ${said%%$'\n'*}" | sed 's/ .*: / /'
	done`, addresses...)
}

// wantKnocks takes lines of "host:port outcome".
func (s session) wantKnocks(t *testing.T, table string) {
	t.Helper()
	var addresses, want []string
	for line := range strings.Lines(strings.TrimSpace(table)) {
		fields := strings.Fields(line)
		addresses, want = append(addresses, fields[0]), append(want, strings.Join(fields, " "))
	}
	equal(t, "the connections", s.knock(t, addresses...), strings.Join(want, "\n"))
}

func (p *project) networkLog(t *testing.T) string {
	t.Helper()
	return p.cli(t, "logs", "box", "--network").succeeded(t)
}

func portOf(server net.Addr) string {
	return fmt.Sprint(netip.MustParseAddrPort(server.String()).Port())
}

// freePort returns a loopback port that nothing listened on a moment ago.
func freePort(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return portOf(listener.Addr())
}
