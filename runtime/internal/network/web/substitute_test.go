package web

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// The scrubber must give what strings.Replacer does, however a body is cut up.
func FuzzScrubber(f *testing.F) {
	for _, seed := range []string{"", "abab", "x aab ababc abababc ab", "aba", "ababababab"} {
		f.Add(seed)
	}
	pairs := []pair{{"<long>", "ababc"}, {"<short>", "abab"}}
	f.Fuzz(func(t *testing.T, body string) {
		want := strings.NewReplacer("ababc", "<long>", "abab", "<short>").Replace(body)
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			got, err := io.ReadAll(&scrubber{body: io.NopCloser(cut(strings.NewReader(body))), pairs: pairs, atEnd: func() {}})
			if string(got) != want || err != nil {
				t.Errorf("got %q, %v, want %q", got, err, want)
			}
		}
	})
}
