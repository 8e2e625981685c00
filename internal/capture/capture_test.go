package capture

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestBuffer(t *testing.T) {
	for input, want := range map[string]string{"": "", "abcdef": "abcdef", "abcdefghij": "abc\n[4 bytes left out]\nhij"} {
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			b := Buffer{Limit: 6}
			if _, err := io.Copy(&b, r); err != nil || b.String() != want {
				t.Errorf("%q became %q, %v", input, &b, err)
			}
		}
	}
}
