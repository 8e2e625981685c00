package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "format"), []byte("2\n"), 0o600))
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "format 2") || !strings.Contains(hint.Of(err), "newer runtime") {
		t.Errorf("Open = %v", err)
	}
}

func TestNamesNeverShareFiles(t *testing.T) {
	s := Store{t.TempDir()}
	seen := map[string]bool{}
	for _, c := range []Context{s.Context("a", "x"), s.Context("A", "x"), s.Context("a", "y"), s.Context("../..", "x"), s.Context("日本", "x"), Store{s.Dir + "2"}.Context("a", "x")} {
		if seen[strings.ToLower(c.Dir())] || seen[c.VMID()] || filepath.Dir(c.Dir()) != c.Store.path("contexts") || len(c.VMID()) != 36 {
			t.Errorf("%+v has the directory %s and the id %s", c, c.Dir(), c.VMID())
		}
		seen[strings.ToLower(c.Dir())], seen[c.VMID()] = true, true
	}
}

func TestImport(t *testing.T) {
	s, source := Store{t.TempDir()}, filepath.Join(t.TempDir(), "base.vhdx")
	check(t, os.WriteFile(source, []byte("abc"), 0o644))
	var templates [4]Template
	var group sync.WaitGroup
	for i := range templates {
		group.Go(func() { templates[i], _ = s.Import(t.Context(), source) })
	}
	group.Wait()
	first := templates[0]
	if len(slices.Compact(templates[:])) != 1 || !strings.HasPrefix(first.Digest, "ba7816bf") {
		t.Fatalf("four imports at once gave %v", templates)
	}

	// A template that was written to is not booted, but imported again.
	check(t, os.Chmod(first.Path, 0o600))
	check(t, os.WriteFile(first.Path, []byte("xyz"), 0o600))
	again, err := s.Import(t.Context(), source)
	if content, _ := os.ReadFile(again.Path); err != nil || string(content) != "abc" {
		t.Errorf("the template holds %q (%v)", content, err)
	}

	check(t, os.WriteFile(source, []byte("new"), 0o644))
	check(t, os.Chtimes(source, time.Time{}, time.Now().Add(time.Hour)))
	second, err := s.Import(t.Context(), source)
	check(t, err)
	if removed, err := s.PruneTemplates(t.Context(), []string{first.Path}); len(removed) > 0 || err != nil || second == first {
		t.Errorf("with one template in use and one current, pruning removed %q (%v)", removed, err)
	}
	if removed, err := s.PruneTemplates(t.Context(), nil); !slices.Equal(removed, []string{first.Path}) || err != nil {
		t.Errorf("pruning removed %q (%v), want the old one", removed, err)
	}
}

func TestAnUnreadableVolumeIsNeverReplaced(t *testing.T) {
	c := Store{t.TempDir()}.Context("box", "origin")
	v := c.Volume("/data")
	check(t, c.EnsureVolume(t.Context(), v, 64<<20))
	check(t, os.WriteFile(v.File, []byte("damaged, but the user's"), 0o600))
	err := c.EnsureVolume(t.Context(), v, 128<<20)
	if content, _ := os.ReadFile(v.File); err == nil || string(content) != "damaged, but the user's" {
		t.Errorf("got %v, and the file has %d bytes", err, len(content))
	}
}

func TestALogKeepsItsEndWithinItsBound(t *testing.T) {
	c := Store{t.TempDir()}.Context("box", "origin")
	check(t, c.Prepare())
	log, noise := c.Log(ConsoleLog), make([]byte, 64<<10)
	for range 5 * logLimit / len(noise) {
		_, _ = log.Write(noise)
	}
	_, _ = log.Write([]byte("the end"))
	defer log.(*logFile).file.Close()
	if text, err := c.ReadLog(ConsoleLog); err != nil || len(text) < logLimit || len(text) > 2*logLimit || !bytes.HasSuffix(text, []byte("the end")) {
		t.Errorf("the log has %d bytes (%v)", len(text), err)
	}
}
