package supervisor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/link"
	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// The kinds of frame in package mux.
const openFrame, dataFrame = 1, 2

func streamFrame(kind byte, stream, count uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{kind}, stream), count)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// hostileGuest fails the test if anything beside the share changes.
func hostileGuest(t *testing.T) *impostor {
	base := t.TempDir()
	check(t, errors.Join(os.Mkdir(filepath.Join(base, "share"), 0o755), os.WriteFile(filepath.Join(base, "canary"), []byte("canary"), 0o644)))
	outside := func() (state string) {
		check(t, filepath.Walk(base, func(path string, info fs.FileInfo, err error) error {
			if filepath.Base(path) == "share" {
				return filepath.SkipDir
			} else if err == nil {
				state += fmt.Sprintln(path, info.Mode(), info.Size(), info.ModTime())
			}
			return err
		}))
		return state
	}
	before := outside()
	t.Cleanup(func() {
		if after := outside(); after != before {
			t.Errorf("outside the share,\n%shas become\n%s", before, after)
		}
	})
	return bootImpostor(t, base)
}

func (g *impostor) client() *Client {
	client, err := Dial(g.t.Context(), g.job.State())
	check(g.t, err)
	g.t.Cleanup(func() { _ = client.Close() })
	return client
}

// wantServing has a request go through the supervisor to the guest and back.
func (g *impostor) wantServing() {
	g.t.Helper()
	check(g.t, g.client().Agent().Call(g.t.Context(), protocol.Request{Await: "anything"}))
}

func TestAnImpostorCannotTakeOverTheLink(t *testing.T) {
	g := hostileGuest(t)
	stranger := g.identity
	stranger.Secret = link.NewSecret()
	if _, err := stranger.Greet(g.dial()); err == nil {
		t.Error("a wrong secret was accepted")
	}
	for summary, said := range map[string][]byte{"a replayed handshake": g.handshake, "noise": noise(1 << 20)} {
		wire := g.dial()
		go wire.Write(said) //nolint:errcheck // the host hangs up
		// The host's greeting is shorter than the guest's greeting and proof.
		if heard, _ := io.ReadAll(wire); len(heard) >= len(g.handshake) {
			t.Errorf("the host has proved itself to %s", summary)
		}
	}
	g.wantServing()
}

func TestAGuestThatBreaksTheFramingIsPoweredOff(t *testing.T) {
	for _, c := range []struct {
		summary string
		harm    func(*impostor) (int, error)
		want    string
	}{
		{"an oversized frame", func(g *impostor) (int, error) { return g.wire.Write(bytes.Repeat([]byte{0xff}, 12)) }, "malformed frame on the link"},
		{"oversized data", func(g *impostor) (int, error) { return g.conn.Write(streamFrame(dataFrame, 1, 1<<31)) }, "malformed frame"},
		{"a flood of streams", func(g *impostor) (int, error) { return g.conn.Write(bytes.Repeat(streamFrame(openFrame, 99, 0), 1e5)) }, "malformed frame"},
		{"noise", func(g *impostor) (int, error) { return g.conn.Write(noise(1 << 20)) }, "malformed frame"},
	} {
		t.Run(c.summary, func(t *testing.T) {
			g := hostileGuest(t)
			_, _ = c.harm(g) // the host may hang up midway
			if err := g.outcome(); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("the supervisor ended with %v, want %q", err, c.want)
			}
			<-g.done
			if _, err := os.Stat(g.job.State().RunDir()); err == nil {
				t.Error("the guest's files are left")
			}
		})
	}
}

func TestTheSupervisorOutlastsNonsense(t *testing.T) {
	g := hostileGuest(t)
	_, err := g.client().Agent().Run(t.Context(), guest.Command{})
	if err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("an oversized reply gave %v", err)
	}
	_, _ = (<-g.network).Write(noise(4 << 20)) // the host may close the stream midway
	g.wantServing()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	unasked := append(streamFrame(dataFrame, 9999, 64<<10), noise(64<<10)...)
	for range 4096 {
		_, err := g.conn.Write(unasked)
		check(t, err)
	}
	g.wantServing()
	runtime.GC()
	runtime.ReadMemStats(&after)
	if kept := int64(after.HeapAlloc) - int64(before.HeapAlloc); kept > 32<<20 {
		t.Errorf("%d MiB are kept of 256 MiB that nobody asked for", kept>>20)
	}
	if log, _ := g.job.State().ReadLog(store.NetworkLog); bytes.Contains(log, []byte("allowed")) {
		t.Errorf("noise got through the network's policy:\n%s", log)
	}
}

func TestRaw9PStaysInTheShare(t *testing.T) {
	const rlerror, lopen, symlink, renameat, unlinkat, version, attach, walk = 7, 12, 16, 74, 76, 100, 104, 110
	g := hostileGuest(t)
	share := <-g.share
	u32 := func(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
	text := func(s string) []byte { return append([]byte{byte(len(s)), 0}, s...) }
	refused := func(kind byte, fields ...[]byte) bool {
		body := slices.Concat(fields...)
		_, err := share.Write(slices.Concat(u32(uint32(7+len(body))), []byte{kind, 1, 0}, body))
		reply := make([]byte, 4)
		if err == nil {
			_, err = io.ReadFull(share, reply)
		}
		check(t, err)
		reply = make([]byte, binary.LittleEndian.Uint32(reply)-4)
		_, err = io.ReadFull(share, reply)
		check(t, err)
		return reply[0] == rlerror
	}
	root, link, oneName := u32(0), u32(1), []byte{1, 0}
	if refused(version, u32(8192), text("9P2000.L")) || refused(attach, root, u32(^uint32(0)), text(""), text(""), u32(0)) ||
		refused(symlink, root, text("out"), text("../canary"), u32(0)) || refused(walk, root, link, oneName, text("out")) {
		t.Fatal("the share refuses what is allowed")
	}
	for summary, ok := range map[string]bool{
		"a walk upwards":        refused(walk, root, u32(2), oneName, text("../canary")),
		"a removal above":       refused(unlinkat, root, text("../canary"), u32(0)),
		"a rename to above":     refused(renameat, root, text("out"), root, text("../moved")),
		"truncating via a link": refused(lopen, link, u32(uint32(os.O_WRONLY|os.O_TRUNC))),
	} {
		if !ok {
			t.Errorf("%s was not refused", summary)
		}
	}
	_, _ = share.Write(noise(4 << 20)) // the host closes the stream midway
	g.wantServing()
}
