//go:build linux

package dropin

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/link/mux"
	"github.com/hatchery/hatchery/internal/testenv"
)

const (
	rdpPort       = 3389
	width, height = 1280, 720
)

// A viewer is FreeRDP's own client, on an X server that keeps its screen in a file.
type viewer struct{ screen string }

// view connects as OpenShrimp's helper does, until the test ends.
func (g *guest) view(t *testing.T) viewer {
	t.Helper()
	dir := t.TempDir()
	server := exec.Command(testenv.Tool(t, "Xvfb"), "-displayfd", "3", "-nolisten", "tcp", "-screen", "0", "1280x720x24", "-fbdir", dir)
	ready := inherit(t, server)
	start(t, server, filepath.Join(dir, "server.log"))
	display, err := bufio.NewReader(ready).ReadString('\n')
	check(t, err)

	client := exec.Command(freeRDP(t), "/v:"+g.forward(t, rdpPort), "/sec:tls", "/cert:ignore", "/u:dummy", "/p:dummy", "/size:1280x720", "/timeout:600000")
	client.Env = []string{"HOME=" + dir, "DISPLAY=:" + strings.TrimSpace(display)}
	start(t, client, filepath.Join(dir, "client.log"))
	return viewer{filepath.Join(dir, "Xvfb_screen0")}
}

func freeRDP(t *testing.T) string {
	t.Helper()
	if path, err := exec.LookPath("xfreerdp3"); err == nil {
		return path
	}
	return testenv.Tool(t, "xfreerdp")
}

// forward returns a loopback address that leads to a vsock port of the guest.
func (g *guest) forward(t *testing.T, port uint32) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			if stream, err := g.dial(port); err == nil {
				go mux.Splice(conn, stream)
			} else {
				_ = conn.Close()
			}
		}
	}()
	return listener.Addr().String()
}

// picture reads the screen. An XWD file ends in its pixels, here four bytes each.
func (v viewer) picture(t *testing.T) *image.RGBA {
	t.Helper()
	data := []byte(readFile(t, v.screen))
	data = data[len(data)-4*width*height:]
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		pixel := binary.NativeEndian.Uint32(data[4*i:])
		binary.BigEndian.PutUint32(picture.Pix[4*i:], pixel<<8|0xff)
	}
	return picture
}

// await waits until a good part of the screen has about that colour, as RDP's
// compression is lossy. With -artifacts, the test keeps the last picture.
func (v viewer) await(t *testing.T, name string, want color.RGBA) {
	t.Helper()
	defer func() {
		var file bytes.Buffer
		check(t, png.Encode(&file, v.picture(t)))
		check(t, os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), file.Bytes(), 0o644))
	}()
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) < 24 }
	eventually(t, "the client shows the "+name, func() bool {
		picture, count := v.picture(t), 0
		for i := range width * height {
			if got := picture.RGBAAt(i%width, i/width); near(got.R, want.R) && near(got.G, want.G) && near(got.B, want.B) {
				count++
			}
		}
		return count > width*height/20
	})
}
