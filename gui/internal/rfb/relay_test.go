package rfb

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

const (
	aRequest   = "\x03\x01\x00\x00\x00\x00\x00\x03\x00\x02"
	aKey       = "\x04\x01\x00\x00\x00\x00\x00a"
	aClick     = "\x05\x01\x00\x01\x00\x01"
	aClipboard = "\x06\x00\x00\x00\x00\x00\x00\x06secret"
	// Tight, the extended clipboard, QEMU's keys, resizing, and the cursor.
	encodings     = "\x02\x00\x00\x05\x00\x00\x00\x07\xc0\xa1\xe5\xce\xff\xff\xfe\xfe\xff\xff\xfe\xcc\xff\xff\xff\x11"
	safeEncodings = "\x02\x00\x00\x02\x00\x00\x00\x07\xff\xff\xff\x11"
)

func filtered(says string, control bool) (string, error) {
	var passed strings.Builder
	err := filter(&passed, bufio.NewReader(strings.NewReader(says)), control)
	return passed.String(), err
}

func TestFilter(t *testing.T) {
	const all = encodings + aKey + aClipboard + aClick + aRequest
	for _, test := range []struct {
		summary, says string
		control       bool
		passes, ends  string
	}{
		{"view only", all, false, safeEncodings + aRequest, "EOF"},
		{"control", all, true, safeEncodings + aKey + aClick + aRequest, "EOF"},
		{"an extension's key", "\xff\x00\x00\x01\x00\x00\x00a\x00\x00\x00\x1e" + aRequest, false, "", "unknown type 255"},
		{"half a message", aKey[:5], true, "", "unexpected EOF"},
	} {
		if passed, err := filtered(test.says, test.control); passed != test.passes || !strings.HasSuffix(err.Error(), test.ends) {
			t.Errorf("%s: got %q and %v, want %q and %s", test.summary, passed, err, test.passes, test.ends)
		}
	}
}

// FuzzViewOnly reads what has passed as a server would, and finds no input in it.
func FuzzViewOnly(f *testing.F) {
	f.Add(encodings + aKey + aClipboard + aClick + aRequest + strings.Repeat("\x00", 20))
	f.Fuzz(func(t *testing.T, says string) {
		passed, _ := filtered(says, false)
		for r := strings.NewReader(passed); r.Len() > 0; {
			start := make([]byte, 4)
			_, err := io.ReadFull(r, start)
			rest, allowed := map[byte]int64{0: 16, 2: 4 * (int64(start[2])<<8 + int64(start[3])), 3: 6}[start[0]]
			if _, short := io.CopyN(io.Discard, r, rest); err != nil || short != nil || !allowed {
				t.Fatalf("%q has passed", passed)
			}
		}
	})
}
