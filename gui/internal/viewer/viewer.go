// Package viewer shows a desktop in a browser. [New] returns the web server's
// handler: a page of ours, noVNC's modules, and a WebSocket that carries RFB.
package viewer

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed" // for the page
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/hatchery/hatchery/gui/internal/rfb"
)

var (
	//go:embed page.html
	page []byte
	//go:embed page.js
	script []byte
)

const javaScript = "text/javascript; charset=utf-8"

// Options are the arguments of [New].
type Options struct {
	// Host is the address and port that the handler is served on.
	Host string
	// NoVNC holds the directories "core" and "vendor" of noVNC.
	NoVNC fs.FS
	// Control lets keys and the pointer through.
	Control bool
	// Dial connects to the desktop's RFB server.
	Dial func(context.Context) (net.Conn, error)
}

type viewer struct {
	Options
	token string
}

// New returns a handler and the URL of its page, which holds a new secret. A
// cookie would not do for that: browsers send those to every port of a host.
func New(options Options) (handler http.Handler, url string) {
	v := &viewer{options, rand.Text()}
	return v, fmt.Sprintf("http://%s/%s/", v.Host, v.token)
}

func (v *viewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	origin := r.Header.Get("Origin")
	switch {
	case subtle.ConstantTimeCompare([]byte(token), []byte(v.token)) != 1:
		http.Error(w, "This is not the address that the viewer printed.", http.StatusForbidden)
	case r.Host != v.Host, origin != "http://"+v.Host && (origin != "" || name == "socket"):
		http.Error(w, "Only the viewer's own page may ask for this.", http.StatusForbidden)
	case r.URL.Path == "/"+token:
		http.Redirect(w, r, r.URL.Path+"/", http.StatusFound)
	case name == "socket":
		v.relay(w, r)
	case name == "":
		v.send(w, "text/html; charset=utf-8", page)
	case name == "page.js":
		v.send(w, javaScript, fmt.Appendf(nil, "const control = %t;\n%s", v.Control, script))
	default:
		v.sendModule(w, r, name)
	}
}

func (v *viewer) sendModule(w http.ResponseWriter, r *http.Request, name string) {
	if top, _, _ := strings.Cut(name, "/"); (top == "core" || top == "vendor") && strings.HasSuffix(name, ".js") {
		if module, err := fs.ReadFile(v.NoVNC, name); err == nil {
			v.send(w, javaScript, module)
			return
		}
	}
	http.NotFound(w, r)
}

func (v *viewer) send(w http.ResponseWriter, contentType string, content []byte) {
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "+
		"img-src data:; connect-src ws://"+v.Host+"; frame-ancestors 'none'")
	header.Set("Permissions-Policy", "clipboard-read=(), clipboard-write=()")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	_, _ = w.Write(content) // the browser may have gone
}

func (v *viewer) relay(w http.ResponseWriter, r *http.Request) {
	desktop, err := v.Dial(r.Context())
	if err != nil {
		http.Error(w, "The desktop is not running.", http.StatusBadGateway)
		return
	}
	defer desktop.Close()
	defer context.AfterFunc(r.Context(), func() { _ = desktop.Close() })()
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	// However it ends, the page says so and connects again.
	_ = rfb.Relay(websocket.NetConn(r.Context(), socket, websocket.MessageBinary), desktop, v.Control)
}
