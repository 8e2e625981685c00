package bytesize

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{
		"6G": 6 << 30, "6GB": 6 << 30, "6 gib": 6 << 30, "1.5G": 1536 << 20, "64k": 64 << 10, "2T": 2 << 40, "300": 300 << 20,
	} {
		if got, err := Parse(text, MiB); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "G", "-1G", "1,5G", "6 gigs", "1e3", "99999999999T"} {
		if got, err := Parse(text, 1); err == nil {
			t.Errorf("Parse(%q) = %d, want an error", text, got)
		}
	}
}
