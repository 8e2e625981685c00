package modes

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

const (
	format = 1
	// maxLine holds two of the longest paths, even with every byte escaped.
	maxLine = 256 << 10
	// slack is how much a journal may outgrow twice its last rewrite.
	slack = 1 << 20
)

// A header is the journal's first line.
type header struct {
	Format int    `json:"format"`
	Share  string `json:"share"`
	// Edition is new whenever the journal is rewritten.
	Edition string `json:"edition"`
}

// A journal is the file, and how far this process has read it.
type journal struct {
	path    string
	file    *os.File // only while locked
	edition string
	offset  int64
	base    int64       // about the size that a rewrite would have
	seen    fs.FileInfo // as the file was when last unlocked
}

// changed reports whether another process may have written.
func (j *journal) changed() bool {
	now, err := os.Stat(j.path)
	return err != nil || j.seen == nil || now.Size() != j.seen.Size() || !now.ModTime().Equal(j.seen.ModTime())
}

func (t *Table) withJournal(do func() error) (err error) {
	if err := t.lock.Lock(); err != nil {
		return err
	}
	defer t.lock.Close()
	j := &t.journal
	j.seen = nil
	if _, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) {
		t.tree = tree{}
		if err := t.rewrite(); err != nil {
			return err
		}
	}
	if j.file, err = os.OpenFile(j.path, os.O_RDWR, 0); err != nil {
		return err
	}
	if err := t.catchUp(); err != nil {
		j.file.Close()
		return err
	}
	err = errors.Join(do(), j.file.Close())
	if t.tree.moving == nil && j.offset > 2*j.base+slack {
		_ = t.rewrite() // on a full disk the long journal is still right
	}
	j.seen, _ = os.Stat(j.path)
	return err
}

// catchUp applies what others have written, and mends what a crash has left.
func (t *Table) catchUp() error {
	j := &t.journal
	var h header
	decoder := json.NewDecoder(io.LimitReader(j.file, maxLine))
	switch err := decoder.Decode(&h); {
	case err != nil || h.Format < 1 || h.Edition == "":
		return hint.Wrap(fmt.Errorf(`cannot read the table of modes "%s": it is damaged`, j.path),
			"delete it; the share's symbolic links then become plain files, and its modes the defaults")
	case h.Format > format:
		return hint.Wrap(fmt.Errorf(`cannot read the table of modes "%s": its format is %d, and this version knows only %d`, j.path, h.Format, format),
			"upgrade Hatchery")
	case h.Edition != j.edition:
		t.tree, j.edition, j.offset = tree{}, h.Edition, decoder.InputOffset()
		defer func() { j.base = max(j.base, min(j.offset, int64(t.tree.cost))) }()
	}
	if err := t.replay(); err != nil {
		return err
	}
	if t.tree.moving != nil {
		return t.settle(!t.exists(t.tree.moving.Path))
	}
	return nil
}

// replay skips lines that make no sense, so that damage costs only the records
// that it touched, and cuts off a last line that was never finished.
func (t *Table) replay() error {
	j := &t.journal
	info, err := j.file.Stat()
	if err != nil || info.Size() == j.offset {
		return err
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(j.file, j.offset, info.Size()-j.offset), maxLine)
	for {
		line, err := lines.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF) && len(line) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return j.file.Truncate(j.offset)
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
		j.offset += int64(len(line))
		if c := (change{}); json.Unmarshal(line, &c) == nil && t.tree.cost < 2*t.maxCost {
			t.tree.apply(c)
		}
	}
}

func (t *Table) append(c change) error {
	line, err := json.Marshal(c)
	if err != nil {
		return err
	}
	n, err := t.journal.file.WriteAt(append(line, '\n'), t.journal.offset)
	if err != nil {
		return err
	}
	t.journal.offset += int64(n)
	t.unsynced = true
	t.tree.apply(c)
	return nil
}

// settle records the outcome of the move under way.
func (t *Table) settle(moved bool) error {
	if moved {
		return t.append(change{Op: opDone})
	}
	return t.append(change{Op: opUndone})
}

// makeRoom sees to it that path can have a record. Only a full table looks for
// files that the host has deleted, and not more than once a minute.
func (t *Table) makeRoom(path string) error {
	fits := func() bool { return t.tree.cost < t.maxCost || t.tree.find(path) != nil }
	if !fits() && time.Since(t.prunedAt) > time.Minute {
		var err error
		t.tree.walk(func(path string, _ *node) bool {
			if err != nil || t.exists(path) {
				return err == nil
			}
			err = t.append(change{Op: opRemove, Path: path})
			return false
		})
		if t.prunedAt = time.Now(); err != nil {
			return err
		}
	}
	if !fits() {
		return wire.ENOSPC
	}
	return nil
}

// rewrite replaces the journal, which is not open, by the shortest that gives
// the same tree. The next update loads that, which also frees the room that
// deleted records still take in maps.
func (t *Table) rewrite() error {
	h := header{Format: format, Share: t.share, Edition: rand.Text()}
	var size int64
	err := atomicfile.Write(t.journal.path, 0o600, func(f *os.File) (err error) {
		w := bufio.NewWriter(f)
		lines := json.NewEncoder(w)
		err = lines.Encode(h)
		t.tree.walk(func(path string, n *node) bool {
			if err == nil && n.record != (Record{}) {
				err = lines.Encode(change{Op: opSet, Path: path, Record: n.record})
			}
			return err == nil
		})
		if err = errors.Join(err, w.Flush()); err == nil {
			size, err = f.Seek(0, io.SeekCurrent)
		}
		return err
	})
	if err == nil {
		t.journal.base = size
	}
	return err
}
