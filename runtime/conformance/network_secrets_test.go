package conformance

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

const secretValue = "sk-5b1e9c7d-the-real-value"

func (g online) testSecrets(t *testing.T, ca *fakenet.CA) {
	seen := make(chan struct{})
	var lastKey atomic.Value
	g.Name(t, "api.test", "203.0.113.2")
	g.Name(t, "other.test", "203.0.113.2")
	g.Place(t, ca.HTTPS(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/stream":
			fmt.Fprintln(w, "first")
			w.(http.Flusher).Flush()
			select {
			case <-seen:
				fmt.Fprintln(w, "second")
			case <-r.Context().Done():
			}
		case "/seen":
			close(seen)
		default:
			lastKey.Store(r.Header.Get("X-Key"))
			fmt.Fprintln(w, "you sent", r.Header.Get("X-Key"))
		}
	}, "api.test", "other.test"), "203.0.113.2:443")

	placeholder := g.sh(t, `sudo printenv API_KEY`)
	for _, c := range []struct{ client, arrives string }{
		{`curl -fsS -H "X-Key: $API_KEY" https://other.test`, placeholder},
		{`curl -fsS -H "X-Key: $API_KEY" https://api.test`, secretValue},
		{`node -e 'fetch("https://api.test", {headers: {"X-Key": process.env.API_KEY}}).then(r => r.text()).then(console.log)'`, secretValue},
		{`python3 -c 'import os, urllib.request as u
print(u.urlopen(u.Request("https://api.test", headers={"X-Key": os.environ["API_KEY"]})).read().decode())'`, secretValue},
	} {
		equal(t, c.client, g.sh(t, c.client), "you sent "+placeholder)
		equal(t, "the key that arrived", fmt.Sprint(lastKey.Swap("")), c.arrives)
	}
	equal(t, "the stream", g.sh(t, `curl -fsSN https://api.test/stream | { read -r first; curl -fsS https://api.test/seen; echo $first; cat; }`), "first\nsecond")

	// The store has the guest's disks and logs.
	g.sh(t, `env >~/environment; sync`)
	told := g.cli(t, "plan", "box", "--json").succeeded(t) + g.sh(t, `sudo sh -c 'cat /proc/[0-9]*/environ; grep -rs "PRIVATE KEY" /etc/ssl /usr/local/share /run; true'`)
	if strings.Contains(told, secretValue) || strings.Contains(told, "-----BEGIN") {
		t.Errorf("a secret is in:\n%s", told)
	}
	found := filesWith(t, filepath.Join(g.host.Options().Home, "contexts"), secretValue, "API_KEY="+placeholder)
	if len(found[0]) > 0 || len(found[1]) == 0 {
		t.Errorf("the value is in %q, and the placeholder in %q; want it alone to be found", found[0], found[1])
	}
}

// filesWith returns, for each text, the files below dir that hold it.
func filesWith(t *testing.T, dir string, texts ...string) [][]string {
	found := make([][]string, len(texts))
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		for i, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				found[i] = append(found[i], path)
			}
		}
		return err
	}))
	return found
}
