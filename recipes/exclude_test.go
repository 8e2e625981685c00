package recipes

import "testing"

func TestExcludes(t *testing.T) {
	r := &Recipe{PathRules: []PathRule{
		{false, "/usr/share/doc/*"}, {false, "/usr/share/man/*"}, {false, "/lib/[!a-c]?.s[[:alpha:]]"}, {false, `/a.\*[`},
		{true, "/usr/share/doc/*/copyright"}, {false, "/usr/share/doc/big/*"},
	}}
	for _, c := range []struct {
		path                string
		dirOrLink, excluded bool
	}{
		{"/usr/share/doc", true, false},
		{"/usr/share/doc/jq", true, false},
		{"/usr/share/doc/jq/deep/README", false, true},
		{"/usr/share/doc/jq/new\nline", false, true},
		{"/usr/share/doc/jq/copyright", false, false},
		{"/usr/share/doc/big/copyright", false, true},
		{"/usr/share/man/man1", true, true},
		{"/opt/usr/share/man/x", false, false},
		{"/lib/dx.so", false, true},
		{"/lib/bx.so", false, false},
		{"/a.*[", false, true},
		{"/a.b[", false, false},
	} {
		if got := r.Excludes(c.path, c.dirOrLink); got != c.excluded {
			t.Errorf("Excludes(%q, %v) = %v", c.path, c.dirOrLink, got)
		}
	}
}
