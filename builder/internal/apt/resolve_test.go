package apt

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
)

func TestResolve(t *testing.T) {
	for _, test := range []struct {
		summary, request string
		index            []string
		want             string
	}{
		{"dependencies, and no recommendations", "a", []string{"a 1; Depends: b; Pre-Depends: c; Recommends: d", "b 1", "c 1", "d 1"}, "a=1 b=1 c=1"},
		{"the essential set", "", []string{"a 1; Essential: yes; Depends: b", "b 1", "c 1"}, "a=1 b=1"},
		{"essential no longer", "", []string{"a 1; Essential: yes", "a 2"}, ""},
		{"a cycle", "a", []string{"a 1; Depends: b", "b 1; Depends: a"}, "a=1 b=1"},
		{"the newest version", "a", []string{"a 1.9", "a 1.10", "a 1.10~rc1"}, "a=1.10"},
		{"an epoch", "a", []string{"a 9", "a 1:1"}, "a=1:1"},
		{"a pin", "a=1", []string{"a 1; Depends: b (= 1)", "a 2; Depends: b (= 2)", "b 1", "b 2"}, "a=1 b=1"},
		{"every operator", "a", []string{
			"a 1; Depends: b (<< 2), c (<= 2), d (>> 1), d (<< 3), e (>= 3)", "b 1", "b 2", "c 2", "c 3", "d 1", "d 2", "d 3", "e 3",
		}, "a=1 b=1 c=2 d=2 e=3"},
		{"the first alternative", "a", []string{"a 1; Depends: missing | c | b", "b 1", "c 1"}, "a=1 c=1"},
		{"an alternative that is there anyway", "a", []string{"a 1; Depends: b | c, d", "b 1", "c 1", "d 1; Depends: c"}, "a=1 c=1 d=1"},
		{"a real package before a provider", "a", []string{"a 1; Depends: z", "b 1; Provides: z; Priority: required", "z 1"}, "a=1 z=1"},
		{"the most basic provider", "a", []string{"a 1; Depends: awk", "gawk 1; Provides: awk; Priority: optional", "mawk 1; Provides: awk; Priority: required"}, "a=1 mawk=1"},
		{"only a versioned provider meets a version", "a", []string{"a 1; Depends: v (>= 2)", "b 9; Provides: v", "c 9; Provides: v (= 1)", "d 1; Provides: v (= 2)"}, "a=1 d=1"},
		{"a request means the real package", "a z", []string{"a 1; Provides: z", "z 1"}, "a=1 z=1"},
		{"a virtual package with one provider", "v", []string{"a 1; Provides: v"}, "a=1"},
		{"a virtual package, and its provider", "v b", []string{"a 1; Provides: v", "b 1; Provides: v"}, "b=1"},
		{"any needs consent", "a", []string{"a 1; Depends: b:any | c:any", "b 1", "c 1; Multi-Arch: allowed"}, "a=1 c=1"},
		{"qualifiers", "a c", []string{"a 1; Depends: c:i386 | b:amd64; Conflicts: c:i386", "b 1", "c 1"}, "a=1 b=1 c=1"},
		{"other architectures on the same processor", "a b", []string{
			"a 1; Depends: c:x32 | d:native; Conflicts: b:x32, b:musl-linux-amd64, b:hurd-amd64", "b 1", "c 1", "d 1",
		}, "a=1 b=1 d=1"},
		{"other architectures", "a", []string{"a 1; Architecture: all", "a 2; Architecture: arm64"}, "a=1"},
		{"a conflict with what it provides", "a", []string{"a 1; Provides: mta; Conflicts: mta"}, "a=1"},
		{"a versioned conflict spares a plain provider", "a b", []string{"a 1; Breaks: v (<< 2)", "b 1; Provides: v"}, "a=1 b=1"},
		{"Breaks in both directions", "a", []string{"a 1; Depends: b | c | d; Breaks: b", "b 1", "c 1; Breaks: a (<< 2)", "d 1"}, "a=1 d=1"},
		{"back from a deep failure", "a", []string{"a 1; Depends: b | e", "b 1; Depends: c, d", "c 1", "d 1; Depends: missing", "e 1"}, "a=1 e=1"},
		{"back to an earlier choice", "a", []string{"a 1; Depends: b | c, d | e", "b 1", "c 1", "d 1; Conflicts: b", "e 1; Conflicts: b"}, "a=1 c=1 d=1"},
		{"back to an older version", "a z", []string{"a 1", "a 2", "z 1; Depends: a (<< 2)"}, "a=1 z=1"},
		{"another choice before an older version", "a", []string{"a 1; Depends: b | c", "b 1; Depends: d", "c 1", "d 1", "d 2; Conflicts: b"}, "a=1 c=1"},
		{"a bad entry that can be avoided", "a", []string{"a 1; Depends: b | c", "b 1; Depends: x (! 1)", "c 1"}, "a=1 c=1"},
		{"a merged /usr", "a", []string{"a 1; Depends: usrmerge | usr-is-merged", "usrmerge 1", "usr-is-merged 1"}, "a=1 usr-is-merged=1"},
		{"folded and oddly written fields", "a", []string{"a 1; depends:b,\n\tc(>=1)\n ,d", "b 1", "c 1", "d 1"}, "a=1 b=1 c=1 d=1"},
		{"a very long line", "v", []string{"a 1; Provides: " + strings.Repeat("x (= 1), ", 10_000) + "v"}, "a=1"},
	} {
		t.Run(test.summary, func(t *testing.T) {
			got, err := Resolve(t.Context(), catalogOf(t, test.index...), Request{Packages: strings.Fields(test.request)})
			must(t, err)
			if got := strings.Join(pins(got), " "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestResolveExplains(t *testing.T) {
	for _, test := range []struct {
		summary, request string
		index            []string
		want, hint       string
	}{
		{"a typo", "pyhton3", []string{"python3 1", "perl 1"}, `cannot install "pyhton3": no repository has such a package`, "did you mean python3?"},
		{"several providers", "v", []string{"a 1; Provides: v", "b 1; Provides: v"}, `cannot install "v": it is a virtual package, which several provide`, "a, b"},
		{"a missing pin", "a=3", []string{"a 1", "a 2"}, `cannot install "a":
  no repository has a (= 3), only 2, 1`, "check the version"},
		{"a chain", "a", []string{"a 1; Depends: b", "b 2; Depends: c (>= 2) | d | e:any | f:i386", "c 1", "e 1"}, `cannot install "a":
  a 1 needs b
  b 2 needs c (>= 2) | d | e:any | f:i386
  no repository has c (>= 2), only 1
  no repository has d
  e is not marked Multi-Arch: allowed
  f:i386 is for another architecture than amd64`, "add the repository"},
		{"two chains that meet", "a x", []string{"a 1; Depends: b", "b 1; Depends: c", "c 1", "x 1; Depends: y", "y 1; Depends: z", "z 1; Conflicts: c"}, `cannot install "x":
  x 1 needs y
  y 1 needs z
  z 1 conflicts with c 1, which is needed by a -> b`, "drop one"},
		{"two providers", "a b", []string{"a 1; Provides: v; Conflicts: v", "b 1; Provides: v"}, `cannot install "b":
  b 1 conflicts with a 1, which the recipe asks for`, "drop one"},
		{"two versions", "a b", []string{"a 1; Depends: c (= 1)", "b 1; Depends: c (= 2)", "c 1", "c 2"}, `cannot install "b":
  b 1 needs c (= 2)
  c 2 cannot replace c 1, which is needed by a`, "drop one"},
		{"against the essential set", "a", []string{"a 1; Conflicts: e", "e 1; Essential: yes"}, `cannot install "a":
  a 1 conflicts with e 1, which is essential`, "drop one"},
		{"a path that leaves the repository", "a", []string{"a 1; Filename: ../a.deb"}, `cannot install "a":
  a 1 has a bad entry in the index: "../a.deb" is not a path within the repository`, "owner"},
		{"no strong digest", "a", []string{"a 1; SHA256:; MD5sum: 00"}, `cannot install "a":
  a 1 has a bad entry in the index: it has no SHA-256 or SHA-512 digest`, "owner"},
	} {
		t.Run(test.summary, func(t *testing.T) {
			_, err := Resolve(t.Context(), catalogOf(t, test.index...), Request{Packages: strings.Fields(test.request)})
			if err == nil || err.Error() != test.want || !strings.Contains(hint.Of(err), test.hint) {
				t.Errorf("got\n%v\nhint: %s\nwant\n%s\nhint: ...%s...", err, hint.Of(err), test.want, test.hint)
			}
		})
	}
}

func TestResolveOnAParent(t *testing.T) {
	parent := []string{"app 1; Depends: lib (= 1)", "lib 1", "node 1", "npm 1", "old 2", "other 1"}
	catalog := catalogOf(t, append(parent, "app 2; Depends: lib (= 2), extra", "lib 2", "extra 1", "other 2", "old 1", "node 2; Conflicts: npm",
		"either 1; Depends: lib (>= 2) | extra", "modern 1; Depends: lib (>= 2)", "strict 1; Breaks: other (<< 2)")...)
	installed, err := Resolve(t.Context(), catalogOf(t, parent...), Request{Packages: strings.Fields("app node npm old other")})
	must(t, err)
	for request, want := range map[string]string{
		"other":  "",
		"either": "either=1 extra=1",
		"modern": "app=2 extra=1 lib=2 modern=1",
		"strict": "other=2 strict=1",
		"old=1":  "cannot install \"old\":\n  old 1 cannot replace old 2, which the parent recipe installs",
		"node=2": "cannot keep or upgrade \"npm\", which the parent recipe installs:\n  npm 1 conflicts with node 2, which upgrades the parent recipe's version",
	} {
		added, err := Resolve(t.Context(), catalog, Request{Packages: []string{request}, Installed: installed, Inherited: 1})
		got := strings.Join(pins(added), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", request, got, want)
		}
	}
}

func TestResolveBare(t *testing.T) {
	catalog := catalogOf(t, "meta 2; Depends: image (= 2)", "image 2; Depends: kmod", "kmod 1", "bash 1; Essential: yes")
	got, err := Resolve(t.Context(), catalog, Request{Packages: []string{"meta"}, Bare: true})
	must(t, err)
	if got := strings.Join(pins(got), " "); got != "image=2 meta=2" {
		t.Errorf("got %q", got)
	}
}

func TestResolveIsInterruptible(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Resolve(ctx, catalogOf(t, "a 1"), Request{Packages: []string{"a"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
