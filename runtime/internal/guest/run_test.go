package guest

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/protocol"
)

func frame(kind protocol.Kind, payload string) string {
	var b bytes.Buffer
	_ = protocol.Write(&b, kind, []byte(payload))
	return b.String()
}

// runAgainst runs a command on an agent that says this, whatever it is asked.
func runAgainst(t *testing.T, says string) (output string, status int, err error) {
	a, b := net.Pipe()
	host := mux.Client(a)
	defer host.Close()
	mux.Server(b, func(s *mux.Stream) {
		_, _ = protocol.Receive[protocol.Request](s, protocol.KindRequest)
		_, _ = io.WriteString(s, says)
	})
	var out strings.Builder
	status, err = Client{host.Open}.Run(t.Context(), Command{Stdout: &out})
	return out.String(), status, err
}

var accepted = frame(protocol.KindReply, "{}")

func TestOnlyAnExitFrameGivesAStatus(t *testing.T) {
	if out, status, err := runAgainst(t, accepted+frame(protocol.KindStdout, "hi")+frame(protocol.KindExit, "\x07")); out != "hi" || status != 7 || err != nil {
		t.Errorf("got %q, %d, %v", out, status, err)
	}
	for _, c := range []struct{ summary, says, want string }{
		{"nothing", "", "the guest has gone"},
		{"output and then nothing", accepted + frame(protocol.KindStdout, "hi"), "the guest has gone"},
		{"half a frame", accepted + frame(protocol.KindExit, "\x00")[:5], "the guest has gone"},
		{"an empty status", accepted + frame(protocol.KindExit, ""), "unexpected frame"},
		{"a huge frame", accepted + "\x05\x7f\xff\xff\xff", "over the limit"},
		{"a huge reply", "\x01\x00\x70\x00\x00", "over the limit"},
		{"a refusal that would clear the screen", frame(protocol.KindReply, `{"error":"no\u001b[2J\u009b\r way"}`), "no[2J way"},
	} {
		if _, _, err := runAgainst(t, c.says); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.summary, err, c.want)
		}
	}
}

func FuzzRun(f *testing.F) {
	f.Add(accepted + frame(protocol.KindTaken, "") + frame(protocol.KindStderr, "x") + frame(protocol.KindExit, "\x00"))
	f.Add(frame(protocol.KindReply, `{"error":"no"}`))
	f.Fuzz(func(t *testing.T, says string) {
		if _, status, err := runAgainst(t, says); err == nil && !strings.Contains(says, frame(protocol.KindExit, string([]byte{byte(status)}))) {
			t.Errorf("status %d came from nowhere", status)
		}
	})
}
