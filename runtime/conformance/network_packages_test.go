package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// registries returns the hosts that the image's own apt and npm install from.
func registries(t *testing.T) (hosts []string) {
	for address := range strings.FieldsSeq(shared(t).sh(t, `apt-get update --print-uris | cut -d"'" -f2; npm config get registry`)) {
		hosts = append(hosts, must(url.Parse(address))(t).Hostname())
	}
	return hosts
}

// hostCAs names the CA of this machine's network, if that has one of its own.
func hostCAs() []string {
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		return []string{file}
	}
	return []string{}
}

// This guest is on the real network, and may reach only the registries.
func TestInstallingPackages(t *testing.T) {
	ca := fakenet.NewCA(t)
	var clients sync.Map // by the first element of the paths that they asked for
	server := ca.HTTPS(t, func(w http.ResponseWriter, r *http.Request) {
		clients.Store(strings.Split(r.URL.Path, "/")[1], true)
		http.NotFound(w, r)
	}, "host.internal")
	cas := append(hostCAs(), ca.File)
	p := newProject(t, fmt.Sprintf(`
sandbox:
  network: {mode: allowlist, allow: %s, ca_certificates: %s, host_ports: [%s]}
  provision: |
    npm install -g typescript`, must(json.Marshal(registries(t)))(t), must(json.Marshal(cas))(t), portOf(server)))

	var output strings.Builder
	p.bootWith(t, sandbox.BootOptions{Output: &output})
	contains(t, "the provision script's output", output.String(), "added ")
	output.Reset()
	s := p.bootWith(t, sandbox.BootOptions{Restart: true, Output: &output})
	equal(t, "the provision script's output at the next boot", output.String(), "")
	contains(t, "tsc's answer", s.sh(t, `tsc --version`), "Version ")

	s.sh(t, `sudo apt-get update --error-on=any; sudo apt-get install -y jq`)
	equal(t, "jq's answer", s.sh(t, `jq -n '6*7'`), "42")

	// A client that has sent a request has accepted the server's certificate.
	s.sh(t, `cd /tmp; apt-get download python3-pip-whl; dpkg -x python3-pip-whl_*.deb pip`)
	for _, as := range []string{"env", "sudo"} {
		said := s.sh(t, `
			if [ $1 = sudo ]; then sudo update-ca-certificates; fi
			cd /tmp; exec 2>&1; set +e
			$1 curl -sS $2-curl/ &
			$1 git ls-remote $2-git/ &
			$1 /usr/lib/apt/apt-helper download-file $2-apt/file file &
			$1 npm view --registry $2-npm/ --fetch-retries 0 --no-update-notifier package &
			$1 python3 $(echo pip/usr/share/python-wheels/pip-*.whl)/pip index versions --disable-pip-version-check --retries 0 -i $2-pip/ package &
			wait`, as, "https://host.internal:"+portOf(server)+"/"+as)
		for _, client := range []string{"curl", "git", "apt", "npm", "pip"} {
			if _, asked := clients.Load(as + "-" + client); !asked {
				t.Errorf("%s %s does not trust the CA:\n%s", as, client, said)
			}
		}
	}
}
