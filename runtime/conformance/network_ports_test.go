package conformance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/hatchery/hatchery/runtime/internal/network/fakenet"
)

// guestServer listens on the guest's loopback only. It repeats a WebSocket's
// first message, and anything else after the client's half-close.
const guestServer = `
import base64, hashlib, re, socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("ready", flush=True)
while True:
    with server.accept()[0] as conn, conn.makefile("rb") as stream:
        head = stream.readline()
        if not head.startswith(b"GET "):
            conn.sendall(head + stream.read())
            continue
        key = re.search(rb"(?i)websocket-key: (\S+)", b"".join(iter(stream.readline, b"\r\n")))[1]
        accept = base64.b64encode(hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
        conn.sendall(b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: " + accept + b"\r\n\r\n")
        _, size, *mask = stream.read(6)
        conn.sendall(bytes([0x81, size - 128] + [b ^ mask[i % 4] for i, b in enumerate(stream.read(size - 128))]))
`

// serveInGuest runs guestServer until the test ends.
func (s session) serveInGuest(t *testing.T, port int) {
	t.Helper()
	out, in := io.Pipe()
	command := script(`exec python3 -c "$@"`, guestServer, fmt.Sprint(port))
	command.Stdout, command.Stderr = in, in
	ctx, stop := context.WithCancel(bounded(t))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, err := s.Run(ctx, command)
		in.CloseWithError(err)
	}()
	t.Cleanup(func() { stop(); out.Close(); <-ended })
	equal(t, "the server's greeting", must(bufio.NewReader(out).ReadString('\n'))(t), "ready\n")
}

func wantEchoAtEnd(t *testing.T, hostPort string) {
	t.Helper()
	conn := must(net.Dial("tcp", "127.0.0.1:"+hostPort))(t).(*net.TCPConn)
	defer conn.Close()
	defer context.AfterFunc(bounded(t), func() { conn.Close() })()
	sent := strings.Repeat("hello\n", 500_000)
	must(io.WriteString(conn, sent))(t)
	check(t, conn.CloseWrite())
	equal(t, "the reply is what was sent", string(must(io.ReadAll(conn))(t)) == sent, true)
}

// The shared guest has no network, which forwards do not need.
func TestForwards(t *testing.T) {
	s, port := shared(t), freePort(t)
	s.serveInGuest(t, 7101)
	s.cli(t, "forward", "add", "box", port+":7101").succeeded(t)
	contains(t, "the list", s.cli(t, "forward", "ls", "box").succeeded(t), "127.0.0.1:"+port, "7101")
	wantEchoAtEnd(t, port)

	socket, _, err := websocket.Dial(bounded(t), "ws://127.0.0.1:"+port, //nolint:bodyclose // the socket owns it
		&websocket.DialOptions{HTTPClient: &http.Client{Transport: new(http.Transport)}})
	check(t, err)
	check(t, socket.Write(bounded(t), websocket.MessageText, []byte("hello")))
	_, reply, err := socket.Read(bounded(t))
	equal(t, "the WebSocket's reply", string(must(reply, err)(t)), "hello")
	_ = socket.CloseNow()

	busy := portOf(fakenet.TCP(t, fakenet.Echo))
	refusal := s.cli(t, "forward", "add", "box", busy+":7101")
	equal(t, "the status for a busy port", refusal.status, 1)
	contains(t, "the error", refusal.stderr, "cannot forward port "+busy, "hint: choose another")

	s.cli(t, "forward", "rm", "box", port).succeeded(t)
	equal(t, "the forwards left", len(must(s.Forwards(bounded(t)))(t)), 0)
	must(net.Listen("tcp", "127.0.0.1:"+port))(t).Close()
}
