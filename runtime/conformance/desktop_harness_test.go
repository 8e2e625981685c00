package conformance

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/testenv"
)

// screen is not the default size, to show that the config's is used.
var screen = image.Rect(0, 0, 1200, 750)

// A desk is a guest with a desktop.
type desk struct {
	session
	desktop *gui.Desktop
}

var sharedDesk desk

// sharedDesktop returns the guest that the desktop's cases share. It has no
// network, and trusts the CA behind its workspace's server.pem.
func sharedDesktop(t *testing.T) desk {
	t.Helper()
	if sharedDesk.desktop == nil {
		testenv.Images(t, "base-gui.vhdx")
		p := lastingProject(t, `
sandbox:
  computer_use: true
  desktop: {width: 1200, height: 750}
  network: {mode: none, ca_certificates: [ca.pem]}`)
		ca, server := certifyLocalhost(t)
		writeFile(t, filepath.Join(p.base, "ca.pem"), ca)
		writeFile(t, filepath.Join(p.dir, "server.pem"), server)
		s := p.boot(t)
		sharedDesk = desk{s, must(s.Desktop())(t)}
		atExit = append(atExit, sharedDesk.desktop.Close)
		sharedDesk.awaitWindow(t, "foot") // the session's own terminal must not take the focus later
	}
	return sharedDesk
}

// certifyLocalhost returns a new CA, and a server's certificate and key.
func certifyLocalhost(t *testing.T) (ca, server string) {
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	caKey, key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	from, to := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Desktop test CA"}, NotBefore: from, NotAfter: to,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}, NotBefore: from, NotAfter: to}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, root, root, caKey.Public(), caKey))(t)),
		encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, leaf, root, key.Public(), caKey))(t)) +
			encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))(t))
}

// patiently is [eventually] for a question that costs the guest some work.
func patiently(t *testing.T, what string, happened func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		if happened() {
			return true
		}
		time.Sleep(time.Second)
		return false
	})
}

func (d desk) awaitWindow(t *testing.T, title string) {
	t.Helper()
	patiently(t, "the window "+title+" opens", func() bool {
		windows, _ := d.desktop.Windows(t.Context()) // a session that is restarting has none
		return slices.ContainsFunc(windows, func(w gui.Window) bool { return w.Title == title })
	})
}

// find waits for a patch of a colour, and returns its bounds.
func (d desk) find(t *testing.T, colour color.RGBA) (patch image.Rectangle) {
	t.Helper()
	patiently(t, "the colour shows", func() bool {
		patch = patchOf(must(d.desktop.Screenshot(bounded(t), gui.ScreenshotOptions{}))(t), colour)
		return !patch.Empty()
	})
	return patch
}

// patchOf passes over single pixels, which the edges of letters have in any colour.
func patchOf(picture image.Image, colour color.RGBA) (patch image.Rectangle) {
	is := func(x, y int) bool { return color.RGBAModel.Convert(picture.At(x, y)) == colour }
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if is(x, y) && is(x+1, y) && is(x, y+1) && is(x+1, y+1) {
				patch = patch.Union(image.Rect(x, y, x+2, y+2))
			}
		}
	}
	return patch
}

func middle(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

// recorderColour is the background of a recorder's window.
var recorderColour = color.RGBA{0x20, 0x80, 0x40, 0xff}

// recorder opens a terminal until the test ends, and returns a function that
// waits for the first line that is typed into it.
func (d desk) recorder(t *testing.T, title string) (line func() string) {
	t.Helper()
	onHost, inGuest := d.subdir(t)
	pid := d.sh(t, `cd "$1"; foot --title "$2" -o colors.background=208040 sh -c 'head -n 1 >part; mv part line; exec cat' >/dev/null 2>&1 & echo $!`, inGuest, title)
	t.Cleanup(func() { check(t, d.endProcess(pid)) })
	d.awaitWindow(t, title)
	return func() string {
		t.Helper()
		return awaitFile(t, filepath.Join(onHost, "line"))
	}
}

// awaitFile returns what a file holds once it appears, and removes it.
func awaitFile(t *testing.T, path string) string {
	t.Helper()
	eventually(t, filepath.Base(path)+" is written", func() bool { return exists(path) })
	defer os.Remove(path)
	return readFile(t, path)
}

// endProcess serves in a cleanup, where the test's context has ended.
func (d desk) endProcess(pid string) error {
	_, err := d.Run(context.Background(), script(`kill "$1"; while kill -0 "$1"; do sleep 0.2; done`, pid))
	return err
}
