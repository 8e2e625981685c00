package conformance

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// BenchmarkScreenshot times a PNG of the whole 1280x720 screen: on a connection
// that is open, and on a new one, as a command or an MCP tool takes it.
func BenchmarkScreenshot(b *testing.B) {
	succeed := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	images, base := testenv.Images(b, "base-gui.vhdx"), b.TempDir()
	succeed(os.Mkdir(filepath.Join(base, "work"), 0o755))
	config := "contexts: {box: {directory: work, sandbox: {computer_use: true, network: {mode: none}}}}"
	succeed(os.WriteFile(filepath.Join(base, "hatchery.yaml"), []byte(config), 0o644))
	host, err := sandbox.Open(sandbox.Options{Dir: base, Home: filepath.Join(scratch, "store"), Images: images})
	succeed(err)
	box, err := host.Context("box")
	succeed(err)
	guest, err := box.Boot(b.Context(), sandbox.BootOptions{Transient: true})
	succeed(err)
	defer guest.Close()
	desktop, err := guest.Desktop()
	succeed(err)
	defer desktop.Close()
	succeed(desktop.WaitStill(b.Context(), 10*time.Second))

	shoot := func(ctx context.Context) {
		picture, err := desktop.Screenshot(ctx, gui.ScreenshotOptions{})
		succeed(err)
		succeed(png.Encode(new(bytes.Buffer), picture))
	}
	b.Run("connected", func(b *testing.B) {
		for b.Loop() {
			shoot(b.Context())
		}
	})
	b.Run("connecting", func(b *testing.B) {
		for b.Loop() {
			succeed(desktop.Close())
			shoot(b.Context())
		}
	})
}
