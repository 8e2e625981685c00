package modes

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

var (
	program = Record{Mode: wire.Regular | 0o755}
	link    = Record{Mode: wire.Link | 0o777, Digest: "0123456789abcdef"}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func all(string) bool { return true }

func open(t testing.TB, dir string, exists func(string) bool) *Table {
	t.Helper()
	table, err := Open(dir, `C:\project`, exists)
	must(t, err)
	return table
}

// load opens a table whose journal has that content.
func load(t testing.TB, content []byte, exists func(string) bool) (*Table, error) {
	dir := t.TempDir()
	must(t, os.WriteFile(open(t, dir, all).journal.path, content, 0o600))
	return Open(dir, `c:\PROJECT`, exists)
}

func fixture(t testing.TB) []byte {
	content, err := os.ReadFile("testdata/format1.jsonl")
	must(t, err)
	return content
}

func records(t testing.TB, table *Table) map[string]Record {
	t.Helper()
	_, err := table.Get(".")
	must(t, err)
	found := map[string]Record{}
	table.tree.walk(func(path string, n *node) bool {
		if n.record != (Record{}) {
			found[path] = n.record
		}
		return true
	})
	if cost := table.tree.top.costBelow(); cost != table.tree.cost {
		t.Errorf("the tree costs %d and is booked at %d", cost, table.tree.cost)
	}
	return found
}

func want(t testing.TB, table *Table, want map[string]Record) {
	t.Helper()
	if got := records(t, table); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFormat1(t *testing.T) {
	table, err := load(t, fixture(t), all)
	must(t, err)
	want(t, table, map[string]Record{"pkg/Run.sh": program, "pkg/link": link})
	if r, err := table.Get("PKG/run.SH"); err != nil || r != program {
		t.Errorf("in another case: %v, %v", r, err)
	}
}

func TestUnreadableTablesAreRefusedAndKept(t *testing.T) {
	for content, reason := range map[string]string{`{"format":2,"edition":"X"}`: "its format is 2", "": "damaged", "\x00\x00": "damaged"} {
		table, err := load(t, []byte(content), all)
		if !strings.Contains(fmt.Sprint(err), reason) || hint.Of(err) == "" {
			t.Errorf("%q: got %v, want %q with a hint", content, err, reason)
		}
		if kept, _ := os.ReadFile(table.journal.path); string(kept) != content {
			t.Errorf("%q became %q", content, kept)
		}
	}
}

// A kill can leave any prefix of a move, before or after the rename itself.
func TestKillDuringAMove(t *testing.T) {
	table := open(t, t.TempDir(), all)
	must(t, table.Set("from/run", program))
	start, intent := table.journal.offset, int64(0)
	must(t, table.Move("from", "to", func() error {
		intent = table.journal.offset
		return nil
	}))
	journal, err := os.ReadFile(table.journal.path)
	must(t, err)
	check := func(size int64, files string) {
		table, err := load(t, journal[:size], func(path string) bool { return path == files })
		must(t, err)
		must(t, table.Set("later", link))
		table.journal.edition, table.journal.seen = "", nil // read it all again
		want(t, table, map[string]Record{files + "/run": program, "later": link})
	}
	for size := start; size <= intent; size++ {
		check(size, "from")
	}
	for size := intent; size <= int64(len(journal)); size++ {
		check(size, "to")
	}
}

func TestMove(t *testing.T) {
	table := open(t, t.TempDir(), all)
	must(t, errors.Join(table.Set("a", program), table.Set("b", link)))
	if err := table.Move("a", "b", func() error { return wire.EBUSY }); !errors.Is(err, wire.EBUSY) {
		t.Errorf("got %v", err)
	}
	want(t, table, map[string]Record{"a": program, "b": link})
	must(t, table.Move("unrecorded", "b", func() error { return nil }))
	want(t, table, map[string]Record{"a": program})
}

func TestDamageCostsOneRecord(t *testing.T) {
	table, err := load(t, bytes.Replace(fixture(t), []byte("41471"), make([]byte, 2*maxLine), 1), all)
	must(t, err)
	want(t, table, map[string]Record{"pkg/Run.sh": program})
}

func TestSharingAcrossRewrites(t *testing.T) {
	dir := t.TempDir()
	tables := []*Table{open(t, dir, all), open(t, dir, all), open(t, dir, all)}
	expected := map[string]Record{}
	var group errgroup.Group
	for i, table := range tables[:2] {
		const rounds = 60
		for round := range rounds {
			expected[fmt.Sprint(i, "/", round)] = program
		}
		group.Go(func() (err error) {
			churn := fmt.Sprint(i, strings.Repeat("x", 16<<10))
			for round := range rounds {
				err = errors.Join(err, table.Set(fmt.Sprint(i, "/", round), program), table.Set(churn, link), table.Remove(churn))
			}
			return errors.Join(err, table.Sync())
		})
	}
	must(t, group.Wait())
	for _, table := range tables {
		want(t, table, expected)
	}
	if size := tables[2].journal.offset; size > 2*slack {
		t.Errorf("the journal has grown to %d bytes", size)
	}
}

func TestFullTable(t *testing.T) {
	deleted := ""
	table := open(t, t.TempDir(), func(path string) bool { return path != deleted })
	table.maxCost = 2 * nodeCost
	must(t, errors.Join(table.Set("a", program), table.Set("b", program), table.Set("b", link)))
	if err := table.Set("c", program); !errors.Is(err, wire.ENOSPC) {
		t.Errorf("got %v, want ENOSPC", err)
	}
	deleted, table.prunedAt = "a", time.Time{}
	must(t, table.Set("c", program))
	want(t, table, map[string]Record{"b": link, "c": program})
}

func FuzzJournal(f *testing.F) {
	f.Add(fixture(f))
	f.Add(append(fixture(f), `{"op":"move","path":"pkg","to":"pkg/in"}`+"\n"+`{"op":"done"}`+"\n{"...))
	f.Fuzz(func(t *testing.T, content []byte) {
		table, err := load(t, content, all)
		if err != nil {
			return
		}
		before := records(t, table)
		table.journal.edition, table.journal.seen = "", nil
		want(t, table, before)
	})
}
