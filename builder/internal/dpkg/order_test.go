package dpkg

import (
	"fmt"
	"strings"
	"testing"
)

// parse reads packages of the form "name version; Field: value; ...".
func parse(t *testing.T, descriptions ...string) []*Package {
	t.Helper()
	var text strings.Builder
	for _, description := range descriptions {
		head, fields, _ := strings.Cut(description, "; ")
		name, version, _ := strings.Cut(head, " ")
		fmt.Fprintf(&text, "Package: %s\nVersion: %s\nArchitecture: all\n%s\n\n", name, version, strings.ReplaceAll(fields, "; ", "\n"))
	}
	packages, err := parseParagraphs([]byte(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

func names(packages []*Package) (names []string) {
	for _, p := range packages {
		names = append(names, p.name)
	}
	return names
}

func TestSchedule(t *testing.T) {
	for _, c := range []struct {
		summary                       string
		configured, unpacked, waiting []string
		want                          string // each round, as what is configured and what is unpacked
	}{
		{"met already", []string{"a 2"}, nil, []string{"b 1; Pre-Depends: a (>= 2)"}, "[][b]"},
		{"only what is needed goes early", nil, []string{"a 1; Depends: lib", "lib 1", "other 1"},
			[]string{"b 1; Pre-Depends: a"}, "[][] [lib a][b]"},
		{"a chain", nil, nil, []string{"a 1", "b 1; Pre-Depends: a", "c 1; Pre-Depends: b"}, "[][a] [a][b] [b][c]"},
		{"an upgrade", []string{"a 1"}, nil, []string{"a 2", "b 1; Pre-Depends: a (>= 2)"}, "[][a] [a][b]"},
		{"a versioned provider", nil, []string{"old 1; Provides: v", "new 1; Provides: v (= 3)"},
			[]string{"b 1; Pre-Depends: v (>> 2)"}, "[][] [new][b]"},
		{"an alternative that leads back", nil, []string{"x 1; Depends: y | z", "y 1; Depends: b", "z 1"},
			[]string{"b 1; Pre-Depends: x"}, "[][] [z x][b]"},
		{"no order", nil, nil, []string{"a 1; Pre-Depends: b", "b 1; Pre-Depends: a"}, "[][] [][a b]"},
	} {
		var got []string
		for _, r := range schedule(newSet(parse(t, c.configured...)...), parse(t, c.unpacked...), parse(t, c.waiting...)) {
			got = append(got, fmt.Sprintf("%v%v", names(r.configure), names(r.unpack)))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.summary, got, c.want)
		}
	}
}

func TestEssential(t *testing.T) {
	essential, rest := Essential(parse(t, "files 1; Essential: yes; Pre-Depends: awk", "git 1; Depends: libc", "libc 1", "mawk 1; Provides: awk; Depends: libc"))
	if got := fmt.Sprint(names(essential), names(rest)); got != "[files libc mawk] [git]" {
		t.Errorf("got %s", got)
	}
}

func FuzzParseParagraphs(f *testing.F) {
	f.Add([]byte("Package: a\nVersion: 1:2-3\nArchitecture: all\nDepends: b (>= 1) | c:any\nDescription: x\n y\n\n"))
	f.Add([]byte("Package: ../a\nVersion: 1\nArchitecture: all\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		packages, _ := parseParagraphs(text)
		for _, p := range packages {
			if strings.ContainsAny(p.id(), "/ \n") || p.id()[0] == '-' {
				t.Errorf("%q is accepted", p.id())
			}
		}
	})
}
