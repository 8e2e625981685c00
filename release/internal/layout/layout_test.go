package layout

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseChecksumsRefuses(t *testing.T) {
	line := func(name string) string { return strings.Repeat("a", 64) + "  " + name + "\n" }
	for want, text := range map[string]string{
		"line 2 is not":      line("a") + "b\n",
		"line 1 is not":      line("a")[1:],
		"a is listed twice":  line("a") + line("a"),
		`"../a" is not`:      line("../a"),
		`"C:a" is not`:       line("C:a"),
		`"a." is not a name`: line("a."),
	} {
		if _, err := ParseChecksums([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParseChecksums(f *testing.F) {
	f.Add(Checksums{"kernel": strings.Repeat("0", 64), "base.vhdx.zst": strings.Repeat("f", 64)}.Marshal())
	f.Fuzz(func(t *testing.T, text []byte) {
		sums, err := ParseChecksums(text)
		if err != nil {
			return
		}
		if again, err := ParseChecksums(sums.Marshal()); err != nil || !maps.Equal(again, sums) {
			t.Errorf("%v came back as %v: %v", sums, again, err)
		}
		for name := range sums {
			if filepath.Base(name) != name || name[0] == '.' {
				t.Errorf("the name %q was accepted", name)
			}
		}
	})
}
