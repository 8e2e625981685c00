//go:build linux

package openshrimp

import (
	"strings"
	"testing"

	"github.com/mdlayher/vsock"
)

func TestOnlyTheHostAndTheGuestItselfAreServed(t *testing.T) {
	for cid, want := range map[uint32]bool{0: false, 1: true, 2: true, 3: false, 77: false} {
		if got := admitted(&vsock.Addr{ContextID: cid}); got != want {
			t.Errorf("CID %d: admitted = %v", cid, got)
		}
	}
}

func TestOnlyWholeLinesAreRequests(t *testing.T) {
	longest := strings.Repeat("x", 4095)
	for input, want := range map[string]string{"echo a\r\nrest": "echo a", longest + "\n": longest, "": ""} {
		if got, err := readRequest(strings.NewReader(input)); got != want || err != nil {
			t.Errorf("%.20q gave %.20q, %v", input, got, err)
		}
	}
	for _, input := range []string{"rm -rf /mnt/ws", longest + "x\n"} {
		if got, err := readRequest(strings.NewReader(input)); got != "" || err == nil {
			t.Errorf("%.20q gave %.20q, %v", input, got, err)
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add("564 ws /mnt/ws version=9p2000.L,msize=262144,cache=mmap\n")
	f.Add("99999999999 ws /mnt/ws\n")
	f.Fuzz(func(t *testing.T, input string) {
		line, _ := readRequest(strings.NewReader(input))
		if len(line) >= maxRequest || !strings.HasPrefix(input, line) || line != "" && !strings.Contains(input, "\n") {
			t.Errorf("%q gave %q", input, line)
		}
		if request, err := parseMount(strings.Fields(line)); err == nil && (request.aname == "" || request.target == "") {
			t.Errorf("%q gave %+v", line, request)
		}
	})
}
