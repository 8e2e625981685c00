package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

// An mcpAgent is the SDK's client, on the standard streams of "runtime mcp box".
type mcpAgent struct{ *mcp.ClientSession }

func (p *project) mcpAgent(t *testing.T) mcpAgent {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := must(client.Connect(bounded(t), &mcp.CommandTransport{Command: p.command(t, "mcp", "box")}, nil))(t)
	t.Cleanup(func() { _ = session.Close() })
	return mcpAgent{session}
}

func (a mcpAgent) try(t *testing.T, tool, arguments string) (text string, r *mcp.CallToolResult) {
	t.Helper()
	r = must(a.CallTool(bounded(t), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}))(t)
	return strings.TrimSpace(r.Content[0].(*mcp.TextContent).Text), r
}

func (a mcpAgent) call(t *testing.T, tool, arguments string) string {
	t.Helper()
	text, r := a.try(t, tool, arguments)
	if r.IsError {
		t.Fatalf("%s: %s", tool, text)
	}
	return text
}

func (a mcpAgent) refuses(t *testing.T, tool, arguments string, parts ...string) {
	t.Helper()
	text, r := a.try(t, tool, arguments)
	equal(t, tool+" is an error", r.IsError, true)
	contains(t, tool, text, parts...)
}

func TestMCP(t *testing.T) {
	p := newProject(t, "sandbox: {network: {mode: none}}")
	config := filepath.Join(p.base, "hatchery.yaml")
	check(t, os.Mkdir(filepath.Join(p.base, "other"), 0o755))
	writeFile(t, config, readFile(t, config)+"  private: {directory: other}\n")
	a := p.mcpAgent(t)

	t.Run("only its context", func(t *testing.T) {
		for _, tool := range []string{"list", "doctor"} {
			if text := a.call(t, tool, `{}`); !strings.Contains(text, `box"`) || strings.Contains(text, `private"`) {
				t.Errorf("%s should show box alone: %s", tool, text)
			}
		}
		for _, tool := range []string{"boot", "stop", "forward_list", "desktop_screenshot"} {
			a.refuses(t, tool, `{"context": "private"}`, "name one of box")
		}
	})
	a.refuses(t, "exec", `{"command": "true"}`, "call boot")
	equal(t, "boot", a.call(t, "boot", `{}`), `{"started":true,"desktop":false}`)
	a.refuses(t, "desktop_screenshot", `{}`, "has no desktop", "hint:")

	t.Run("exec", func(t *testing.T) {
		equal(t, "exec", a.call(t, "exec", `{"command": "cat; echo $A $PWD >&2; exit 3", "stdin": "<ж>", "env": ["A=b"], "dir": "/tmp"}`),
			`{"status":3,"stdout":"<ж>","stderr":"b /tmp\n"}`)
		contains(t, "a timeout", a.call(t, "exec", `{"command": "sleep 1000", "timeout_seconds": 1}`), `"status":124,"timed_out":true`)
		long := a.call(t, "exec", `{"command": "seq 200000"}`)
		contains(t, "long output", long, `"1\n2\n`, "bytes left out", `200000\n"`)
		equal(t, "long output is bounded", len(long) < 48<<10, true)
		equal(t, "a sequence", a.call(t, "exec_sequence", `{"commands": ["echo a", "exit 2", "touch third"]}`),
			`[{"status":0,"stdout":"a\n","stderr":""},{"status":2,"stdout":"","stderr":""}]`)
		equal(t, "the third command ran", exists(filepath.Join(p.dir, "third")), false)
	})

	t.Run("files", func(t *testing.T) {
		content := strings.Repeat("日", 20_000) // the first page would end within a character
		a.call(t, "write_file", fmt.Sprintf(`{"path": "-new dir/$(x)", "content": %q}`, content))
		equal(t, "the file on the host is right", readFile(t, filepath.Join(p.dir, "-new dir", "$(x)")) == content, true)
		equal(t, "the first page is right", a.call(t, "read_file", `{"path": "-new dir/$(x)"}`) == `{"content":"`+content[:32766]+`","next_offset":32766}`, true)
		equal(t, "the last page is right", a.call(t, "read_file", `{"path": "-new dir/$(x)", "offset": 32766}`) == `{"content":"`+content[32766:]+`"}`, true)
		a.call(t, "write_file", `{"path": "/tmp/binary", "content": "AP8=", "base64": true}`)
		equal(t, "a binary file", a.call(t, "read_file", `{"path": "/tmp/binary"}`), `{"content":"AP8=","base64":true}`)
		a.refuses(t, "read_file", `{"path": "missing"}`, "No such file")
		a.refuses(t, "write_file", `{"path": "/etc/new", "content": ""}`, "Permission denied")
	})

	t.Run("forwards", func(t *testing.T) {
		a.call(t, "exec", `{"command": "echo served >page; /run/hatchery/busybox httpd -p 127.0.0.1:8000"}`)
		var forward sandbox.Forward
		check(t, json.Unmarshal([]byte(a.call(t, "forward_add", `{"guest_port": 8000}`)), &forward))
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/page", forward.Host))
		check(t, err)
		defer response.Body.Close()
		equal(t, "the page", string(must(io.ReadAll(response.Body))(t)), "served\n")
		a.call(t, "forward_remove", fmt.Sprintf(`{"host_port": %d}`, forward.Host))
		equal(t, "the forwards", a.call(t, "forward_list", `{}`), "[]")
	})

	a.call(t, "stop", `{}`)
	contains(t, "list", a.call(t, "list", `{}`), `"state":"stopped"`)
}

func TestMCPDesktop(t *testing.T) {
	d := sharedDesktop(t)
	a := d.mcpAgent(t)
	line := d.recorder(t, "for the agent")
	at := middle(d.find(t, recorderColour))
	contains(t, "the windows", a.call(t, "desktop_windows", `{}`), `"title":"for the agent"`)
	a.call(t, "desktop_focus", `{"name": "foot"}`)
	equal(t, "focus", a.call(t, "desktop_focus", `{"name": "agent"}`), `{"app":"foot","title":"for the agent","focused":true}`)
	a.call(t, "desktop_click", fmt.Sprintf(`{"x": %d, "y": %d}`, at.X, at.Y))
	a.call(t, "desktop_type", `{"text": "日本 😀"}`)
	a.call(t, "desktop_key", `{"keys": ["!", "enter"]}`)
	equal(t, "the line", line(), "日本 😀!\n")
	a.call(t, "desktop_set_clipboard", `{"text": "ж"}`)
	equal(t, "the clipboard", a.call(t, "desktop_get_clipboard", `{}`), "ж")
	a.call(t, "desktop_wait", `{"timeout_seconds": 300}`)

	_, r := a.try(t, "desktop_screenshot", fmt.Sprintf(`{"region": {"x": %d, "y": %d, "width": 40, "height": 30}, "scale": 2}`, at.X+50, at.Y+50))
	picture := must(png.Decode(bytes.NewReader(r.Content[1].(*mcp.ImageContent).Data)))(t)
	equal(t, "the window in the picture", patchOf(picture, recorderColour), image.Rect(0, 0, 80, 60))
	a.refuses(t, "desktop_move", `{"x": -1, "y": 0}`, "off the screen")
	a.refuses(t, "desktop_scroll", `{"x": 0, "y": 750, "down": 1}`, "0,750 is off the screen")
	a.refuses(t, "desktop_drag", `{"from": {"x": 0, "y": 0}, "to": {"x": 5000, "y": 0}}`, "5000,0 is off the screen")

	descriptions := map[string]string{}
	for _, tool := range must(a.ListTools(bounded(t), nil))(t).Tools {
		descriptions[tool.Name] = tool.Description
	}
	contains(t, "desktop_type", descriptions["desktop_type"], "prefer exec")
	contains(t, "desktop_screenshot", descriptions["desktop_screenshot"], "untrusted")
}
