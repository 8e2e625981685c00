package apt

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/recipes"
)

// realArchive reads Debian's indexes from the mirror that imgbuild would use here.
func realArchive(t testing.TB) (*Client, *recipes.Recipe) {
	testenv.Slow(t)
	recipe, err := recipes.Load("base", recipes.Options{GUI: true})
	must(t, err)
	client := newClient(t)
	client.Mirrors = Mirrors{
		Main: os.Getenv("MIRROR"), Security: os.Getenv("SECURITY_MIRROR"), Snapshot: os.Getenv("SNAPSHOT_MIRROR"), Host: os.DirFS("/"),
	}
	_, err = client.Catalog(t.Context(), recipe.Repositories, "amd64")
	must(t, err)
	client.Offline = true
	return client, recipe
}

// An aptOracle is apt-get on an empty system, with a client's very index files.
type aptOracle struct {
	program, dir string
}

func newAptOracle(t testing.TB, client *Client, repositories []recipes.Repository) aptOracle {
	o := aptOracle{testenv.Tool(t, "apt-get"), t.TempDir()}
	write := func(name string, content []byte) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(o.dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(o.dir, name), content, 0o644))
	}
	var sources []byte
	for _, repository := range repositories {
		for _, name := range repository.Suites {
			text, _, err := client.releaseText(t.Context(), suite{repository, name, "amd64"})
			must(t, err)
			r, err := parseRelease(text)
			must(t, err)
			path, _ := client.Cache.Get(r.files["main/binary-amd64/Packages.xz"].digest)
			index, err := os.ReadFile(path)
			must(t, err)
			write(name+"/Packages.xz", index)
			sources = fmt.Appendf(sources, "deb [trusted=yes] file:%s/%s ./\n", o.dir, name)
		}
	}
	write("etc/apt/sources.list", sources)
	write("var/lib/dpkg/status", nil)
	write("var/lib/apt/lists/partial/empty", nil)
	write("var/cache/apt/archives/partial/empty", nil)
	write("apt.conf", fmt.Appendf(nil, `Dir %[1]q; Dir::State::status "%[1]s/var/lib/dpkg/status"; APT::Sandbox::User "root";
		APT::Architecture "amd64"; APT::Architectures "amd64"; APT::Install-Recommends "false"; pkgCacheGen::ForceEssential ",";`, o.dir))
	_, err := o.run(t, "update")
	must(t, err)
	return o
}

func (o aptOracle) run(t testing.TB, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), o.program, args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "APT_CONFIG="+filepath.Join(o.dir, "apt.conf"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("apt-get: %w\n%s", err, out)
	}
	return string(out), err
}

var (
	simulatedInstall = regexp.MustCompile(`(?m)^Inst (\S+) \((\S+)`)
	printedDownload  = regexp.MustCompile(`(?m)^'\S+' ([^_\s]+)_([^_\s]+)_`)
)

// install returns what apt would install, as sorted NAME=VERSION. Playing
// through an installation takes it quadratic time, so where many packages are
// expected it only lists its downloads, which are the same choice.
func (o aptOracle) install(t testing.TB, names []string, expected int) ([]string, error) {
	mode, pattern := "--simulate", simulatedInstall
	if expected > 200 {
		mode, pattern = "--print-uris", printedDownload
	}
	out, err := o.run(t, slices.Concat([]string{mode, "--yes", "install", "?essential"}, names)...)
	var chosen []string
	for _, m := range pattern.FindAllStringSubmatch(out, -1) {
		chosen = append(chosen, m[1]+"="+strings.ReplaceAll(m[2], "%3a", ":"))
	}
	slices.Sort(chosen)
	return chosen, err
}

func TestAgainstApt(t *testing.T) {
	testenv.Tool(t, "apt-get")
	client, gui := realArchive(t)
	oracle := newAptOracle(t, client, gui.Repositories)
	resolve := func(names []string) ([]string, error) {
		catalog, err := client.Catalog(t.Context(), gui.Repositories, "amd64")
		must(t, err)
		packages, err := Resolve(t.Context(), catalog, Request{Packages: names})
		return pins(packages), err
	}

	for name, request := range map[string][]string{
		"essential only":      nil,
		"base":                gui.Parent.Packages,
		"desktop":             slices.Concat(gui.Parent.Packages, gui.Packages),
		"compilers":           {"build-essential", "clang", "cmake", "golang", "rustc", "cargo"},
		"versioned provides":  {"librust-tokio-dev", "libghc-aeson-dev", "libtest-simple-perl"},
		"Multi-Arch any":      {"python3-numpy", "python3-pip", "ruby-full"},
		"qualified conflicts": {"gobjc-multilib"},
		"java":                {"default-jdk-headless", "maven"},
		"servers":             {"postgresql", "nginx", "redis-server", "openssh-server"},
		"default provider":    {"bsd-mailx"},
		"chosen provider":     {"bsd-mailx", "postfix", "gawk"},
		"other init":          {"init", "sysvinit-core"},
		"kernel":              {"linux-image-amd64"},
		"tex":                 {"texlive-latex-extra", "pandoc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := resolve(request)
			must(t, err)
			want, err := oracle.install(t, request, len(got))
			must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the choice differs (-apt +ours):\n%s", diff)
			}
		})
	}

	// Among many alternatives the two may rightly part ways. Apt must then
	// accept our set as it stands, and its own must be no smaller.
	for _, request := range [][]string{{"gnome-core"}, {"kde-plasma-desktop", "libreoffice"}, {"xfce4", "lightdm", "php", "emacs"}} {
		t.Run(strings.Join(request, " "), func(t *testing.T) {
			t.Parallel()
			got, err := resolve(request)
			must(t, err)
			own, err := oracle.install(t, request, len(got))
			completed, again := oracle.install(t, got, len(got))
			must(t, errors.Join(err, again))
			t.Logf("ours has %d packages, and apt's %d", len(got), len(own))
			if diff := cmp.Diff(completed, got); diff != "" || len(got) > len(own) {
				t.Errorf("ours has %d packages, and apt's %d; what apt makes of ours (-apt +ours):\n%s", len(got), len(own), diff)
			}
		})
	}

	for _, request := range [][]string{{"postfix", "exim4-daemon-light"}, {"systemd-sysv", "sysvinit-core"}, {"libcurl4-openssl-dev", "libcurl4-gnutls-dev"}} {
		t.Run(strings.Join(request, " "), func(t *testing.T) {
			t.Parallel()
			_, ours := resolve(request)
			if _, apts := oracle.install(t, request, 0); ours == nil || apts == nil || !strings.Contains(ours.Error(), "conflicts with") {
				t.Errorf("both should refuse; ours says %v, and apt %v", ours, apts)
			}
		})
	}
}

// BenchmarkResolve loads Debian's indexes from a warm cache, and chooses the
// packages of the desktop image.
func BenchmarkResolve(b *testing.B) {
	client, gui := realArchive(b)
	request := slices.Concat(gui.Parent.Packages, gui.Packages)
	b.Run("hatchery", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			catalog, err := (&Client{Cache: client.Cache, Offline: true}).Catalog(b.Context(), gui.Repositories, "amd64")
			must(b, err)
			_, err = Resolve(b.Context(), catalog, Request{Packages: request})
			must(b, err)
		}
	})
	b.Run("apt-get", func(b *testing.B) {
		oracle := newAptOracle(b, client, gui.Repositories)
		for b.Loop() {
			// This stops short of ordering the installation, which ours does not do either.
			_, err := oracle.run(b, slices.Concat([]string{"--print-uris", "--yes", "install", "?essential"}, request)...)
			must(b, err)
		}
	})
}
