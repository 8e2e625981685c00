package conformance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/testenv"
)

// A browser is a page of the host's headless Chromium, driven by the DevTools
// protocol over a pair of pipes.
type browser struct {
	requests io.Writer
	replies  *bufio.Reader
	session  string
	lastID   int
}

func startBrowser(t *testing.T) *browser {
	cmd := exec.CommandContext(bounded(t), testenv.Tool(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir="+must(os.MkdirTemp(scratch, "browser"))(t))
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirIn, requests, err := os.Pipe()
	check(t, err)
	replies, theirOut, err := os.Pipe()
	check(t, err)
	defer theirIn.Close()
	defer theirOut.Close()
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	check(t, cmd.Start())
	t.Cleanup(func() { _, _, _ = cmd.Wait(), requests.Close(), replies.Close() })

	b := &browser{requests: requests, replies: bufio.NewReader(replies)}
	page := b.call(t, "Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call(t, "Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, page)).SessionID
	return b
}

type devToolsResult struct {
	TargetID, SessionID string
	Result              struct{ Value string }
}

func (b *browser) call(t *testing.T, method, params string) devToolsResult {
	t.Helper()
	b.lastID++
	must(fmt.Fprintf(b.requests, `{"id": %d, "sessionId": %q, "method": %q, "params": %s}`+"\x00", b.lastID, b.session, method, params))(t)
	for {
		var reply struct {
			ID     int
			Result devToolsResult
			Error  json.RawMessage
		}
		message := must(b.replies.ReadBytes(0))(t)
		check(t, json.Unmarshal(message[:len(message)-1], &reply))
		if reply.Error != nil {
			t.Fatalf("%s: %s", method, reply.Error)
		}
		if reply.ID == b.lastID {
			return reply.Result
		}
	}
}

// await waits until a JavaScript expression has a value.
func (b *browser) await(t *testing.T, expression, want string) {
	t.Helper()
	patiently(t, expression+" is "+want, func() bool {
		return b.call(t, "Runtime.evaluate", fmt.Sprintf(`{"expression": %q}`, "try { `${"+expression+"}` } catch { '' }")).Result.Value == want
	})
}

func (b *browser) press(t *testing.T, key, code string) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call(t, "Input.dispatchKeyEvent", fmt.Sprintf(`{"type": %q, "key": %q, "code": %q}`, kind, key, code))
	}
}

func TestDesktopView(t *testing.T) {
	d := sharedDesktop(t)
	line := d.recorder(t, "watched")
	at := middle(d.find(t, recorderColour)).Add(screen.Max.Div(10))
	pixel := fmt.Sprintf(`document.querySelector('canvas').getContext('2d').getImageData(%d, %d, 1, 1).data`, at.X, at.Y)
	// What the guest does to its copy of noVNC must not reach the browser.
	d.sh(t, `echo 'throw 1' | sudo tee /usr/share/novnc/core/rfb.js`)
	b := startBrowser(t)
	open := func(url, status string) {
		b.call(t, "Page.navigate", fmt.Sprintf(`{"url": %q}`, url))
		b.await(t, `document.getElementById('status').textContent`, status)
		b.await(t, pixel, "32,128,64,255")
	}

	view := d.command(t, "desktop", "view", "box")
	printed := bufio.NewReader(must(view.StdoutPipe())(t))
	check(t, view.Start())
	t.Cleanup(func() { _ = view.Wait() })
	url := strings.TrimSpace(must(printed.ReadString('\n'))(t))
	open(url, "Live, view only")
	b.press(t, "a", "KeyA")
	pressWithoutThePage(t, url, 'b')

	open(must(d.desktop.View(bounded(t), gui.ViewOptions{Control: true}))(t), "Live, with control")
	b.press(t, "c", "KeyC")
	b.press(t, "Enter", "Enter")
	equal(t, "the keys that arrived", line(), "c\n")
}

// pressWithoutThePage presses a key as a page that ignored "view only" would,
// and returns once the desktop has answered the request that follows it.
func pressWithoutThePage(t *testing.T, url string, key byte) {
	origin := url[:len("http://")+strings.Index(url[len("http://"):], "/")]
	socket, _, err := websocket.Dial(bounded(t), url+"socket", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // Dial does
	check(t, err)
	conn := websocket.NetConn(bounded(t), socket, websocket.MessageBinary)
	defer conn.Close()
	must(conn.Write(append([]byte("RFB 003.008\n\x01\x01"),
		2, 0, 0, 1, 0, 0, 0, 0, // the raw encoding
		4, 1, 0, 0, 0, 0, 0, key, 4, 0, 0, 0, 0, 0, 0, key,
		3, 0, 0, 0, 0, 0, 0, 64, 0, 64)))(t)
	must(io.CopyN(io.Discard, conn, 64*64*4))(t)
}
