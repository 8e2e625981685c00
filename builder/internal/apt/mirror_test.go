package apt

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hatchery/hatchery/internal/debtest"
	"github.com/hatchery/hatchery/recipes"
)

const (
	classicSources = `# deb http://off.test/debian trixie main
deb cdrom:[Debian 13]/ trixie main
deb-src http://source.test/debian trixie main
deb http://vendor.test/debian trixie main
	deb [ arch=amd64 ] http://host.test/debian/ trixie contrib main # ours
deb http://host.test/debian/ trixie-updates main` + "\r\n"
	modernSources = `Enabled: no
Types: deb
URIs: http://off.test/debian
Suites: trixie trixie-updates
Components: main

Types: deb
URIs: http://vendor.test/debian
Suites: trixie trixie-updates
Components: main
Signed-By: /etc/apt/keyrings/vendor.asc

types: deb-src deb
# a comment
URIs: http://host.test/proxy
Suites: trixie
 trixie-backports
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.pgp

Types: deb
URIs: http://security.test/
Suites: trixie-security
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.pgp
`
)

var moment = regexp.MustCompile(`20[2-9]\d{5}T\d{6}Z`)

func TestMirrorOrder(t *testing.T) {
	host := func(namesAndTexts ...string) Mirrors {
		files := fstest.MapFS{}
		for i := 0; i < len(namesAndTexts); i += 2 {
			files["etc/apt/"+namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
		}
		return Mirrors{Host: files, Snapshot: "http://snap.test"}
	}
	modern := host("sources.list.d/debian.sources", modernSources)
	const snapshot, securitySnapshot = "http://snap.test/archive/debian/NOW", "http://snap.test/archive/debian-security/NOW"
	for _, test := range []struct {
		summary                  string
		mirrors                  Mirrors
		debian, security, ubuntu string
	}{
		{"the user's, before the host's", Mirrors{Main: "http://m.test/debian/", Host: modern.Host},
			"http://m.test/debian", "http://m.test/debian-security http://m.test/debian", "http://m.test/debian"},
		{"no path", Mirrors{Main: "http://m.test:81"}, "http://m.test:81", "http://m.test:81/debian-security http://m.test:81", "http://m.test:81"},
		{"a snapshot", Mirrors{Main: "http://m.test/debian/20100101T000000Z"}, "http://m.test/debian/20100101T000000Z",
			"http://m.test/debian-security/20100101T000000Z http://m.test/debian/20100101T000000Z", "http://m.test/debian/20100101T000000Z"},
		{"security alone", Mirrors{Security: "http://s.test", Host: modern.Host}, "http://host.test/proxy", "http://s.test", ""},
		{"paragraphs", modern, "http://host.test/proxy", "http://security.test", ""},
		{"lines", host("sources.list", classicSources), "http://host.test/debian", "http://host.test/debian-security http://host.test/debian", ""},
		{"a cloud image", host("sources.list.d/a.list", "deb mirror+file:/etc/apt/debian.list trixie main", "debian.list", "# first\nhttps://cloud.test/debian\tpriority:1\n"),
			"https://cloud.test/debian", "https://cloud.test/debian-security https://cloud.test/debian", ""},
		{"Ubuntu", host("sources.list", "deb http://u.test/ubuntu noble main\ndeb http://v.test/linux/debian trixie stable"), snapshot, securitySnapshot, "http://u.test/ubuntu"},
		{"a file that apt ignores", host("sources.list.d/a.list.bak", classicSources), snapshot, securitySnapshot, ""},
		{"no apt", host(), snapshot, securitySnapshot, ""},
	} {
		for archive, want := range map[recipes.Archive]string{recipes.Debian: test.debian, recipes.DebianSecurity: test.security, recipes.Ubuntu: test.ubuntu} {
			mirrors, err := test.mirrors.of(recipes.Repository{Archive: archive})
			var addresses []string
			for _, m := range mirrors {
				addresses = append(addresses, moment.ReplaceAllString(m.address, "NOW"))
			}
			if got := strings.Join(addresses, " "); got != want || (err != nil) != (want == "") {
				t.Errorf("%s: %s is at %q (%v), want %q", test.summary, archive, got, err, want)
			}
		}
	}
}

func TestBadMirrors(t *testing.T) {
	for _, address := range []string{"m.test/debian", "ftp://m.test", "http://", "/srv/debian", "http://m.test/?x", "http://m .test"} {
		wantError(t, Mirrors{Main: address}.Check(), "cannot use the mirror")
	}
}

func official(archive *debtest.Archive, name recipes.Archive) recipes.Repository {
	repository := archive.Repository()
	repository.URL, repository.Archive = "", name
	return repository
}

func TestSecurityBesideOrWithin(t *testing.T) {
	for below, ok := range map[string]bool{"debian-security": true, "debian": true, "elsewhere": false} {
		archive, client := publishHello(t, debtest.Suite{Below: below}), newClient(t)
		client.Mirrors.Main = archive.URL + "/debian"
		if err := getHello(t, client, official(archive, recipes.DebianSecurity)); ok {
			must(t, err)
		} else {
			wantError(t, err, "/debian-security/dists/stable/InRelease: not found", "--security-mirror")
		}
	}
}

func TestSnapshotAsTheMirror(t *testing.T) {
	archive := publishHello(t, debtest.Suite{Below: "archive/debian/latest", Fields: []string{"Valid-Until: Mon, 02 Jun 2025 00:00:00 UTC"}})
	archive.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if moment.MatchString(r.URL.Path) {
			http.Redirect(w, r, moment.ReplaceAllString(r.URL.Path, "latest"), http.StatusFound)
			return true
		}
		return false
	})
	client := newClient(t)
	client.Mirrors.Snapshot = archive.URL
	must(t, getHello(t, client, official(archive, recipes.Debian)))
}

func TestSnapshotHasWhatLeftThePool(t *testing.T) {
	archive, snapshot := publishHello(t, debtest.Suite{}), debtest.NewArchive(t.Cleanup)
	archive.Put(hello.PoolPath(), nil)
	client := newClient(t)
	client.Mirrors = Mirrors{Main: archive.URL, Snapshot: snapshot.URL}

	wantError(t, getHello(t, client, archive.Repository()), "not found")
	if asked := snapshot.Requests(); asked != nil {
		t.Errorf("the service was told of a vendor's package: %q", asked)
	}

	debian := official(archive, recipes.Debian)
	wantError(t, getHello(t, client, debian), "binfiles: not found", "build without a lock")
	snapshot.Put("mr/binary/hello/"+hello.Version+"/binfiles", []byte(`{"binary": "hello", "result": [
		{"architecture": "arm64", "hash": "aa"}, {"architecture": "amd64", "hash": "bb"}, {"architecture": "amd64", "hash": "cc"}]}`))
	snapshot.Put("file/bb", []byte("another build"))
	wantError(t, getHello(t, client, debian), "file/bb is not the file that was signed")
	snapshot.Put("file/cc", hello.Deb())
	must(t, getHello(t, client, debian))
}
