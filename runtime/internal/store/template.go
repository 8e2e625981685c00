package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/inuse"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/runtime/internal/seal"
)

// A Template is a root image that is never written to.
type Template struct {
	Path   string `json:"path"`
	Digest string `json:"digest,omitempty"`
}

// A stamp tells cheaply whether a file has changed.
type stamp struct {
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

func stampOf(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{info.Size(), info.ModTime()}, nil
}

func (s stamp) matches(path string) bool {
	now, err := stampOf(path)
	return err == nil && now.Size == s.Size && now.Modified.Equal(s.Modified)
}

type importRecord struct {
	Source      string `json:"source"`
	SourceStamp stamp  `json:"source_stamp"`
	Digest      string `json:"digest"`
}

func (s Store) importPath(source string) string { return s.path("imports", key(source)+".json") }

func (s Store) template(digest string) Template {
	return Template{s.path("templates", digest+".vhdx"), digest}
}

func (s Store) templateLock() Lock { return Lock{s, "templates"} }

// Imported returns the store's copy of a local image, if it has a current one.
func (s Store) Imported(source string) (Template, bool) {
	record, err := readRecord[importRecord](s.importPath(source))
	template := s.template(record.Digest)
	return template, err == nil && record.SourceStamp.matches(source) && seal.Intact(template.Path)
}

// Import returns the store's copy of a local image, making it if need be.
// Guests boot from the copy, so the image can be rebuilt while they run.
func (s Store) Import(ctx context.Context, source string) (Template, error) {
	if template, ok := s.Imported(source); ok {
		return template, nil
	}
	release, err := s.templateLock().Take(ctx)
	if err != nil {
		return Template{}, err
	}
	defer release()
	if template, ok := s.Imported(source); ok {
		return template, nil
	}
	record, err := s.copyIn(ctx, source)
	if err != nil {
		return Template{}, fmt.Errorf("cannot import %s: %w", source, err)
	}
	return s.template(record.Digest), writeRecord(s, s.importPath(source), record)
}

func (s Store) copyIn(ctx context.Context, source string) (record importRecord, err error) {
	record.Source = source
	if record.SourceStamp, err = stampOf(source); err != nil {
		return record, err
	}
	if err := s.makeDir(s.path("templates")); err != nil {
		return record, err
	}
	temp := s.path("templates", "partial")
	defer os.Remove(temp)
	step := progress.StartBytes(ctx, "Importing "+source, record.SourceStamp.Size)
	defer step.Done()
	hash := sha256.New()
	if err := copyFile(ctx, temp, source, io.MultiWriter(hash, step)); err != nil {
		return record, err
	}
	if !record.SourceStamp.matches(source) {
		return record, hint.Wrap(errors.New("it changed while it was being read"), "wait for whatever is writing it, then try again")
	}
	record.Digest = hex.EncodeToString(hash.Sum(nil))
	template := s.template(record.Digest)
	if seal.Intact(template.Path) {
		return record, nil
	}
	if err := errors.Join(seal.Apply(temp), os.Chmod(temp, 0o400)); err != nil {
		return record, err
	}
	_ = os.Remove(template.Path) // Windows does not rename over a read-only file
	return record, inuse.Rename(temp, template.Path)
}

func copyFile(ctx context.Context, path, source string, also io.Writer) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	defer context.AfterFunc(ctx, func() { _ = in.Close() })()
	_ = os.Remove(path) // left by a killed import
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(io.MultiWriter(out, also), struct{ io.Reader }{in}, make([]byte, 1<<20))
	return errors.Join(ctx.Err(), err, out.Sync(), out.Close())
}

// PruneTemplates deletes the templates whose source has changed or gone,
// unless they are in use, and returns their paths.
func (s Store) PruneTemplates(ctx context.Context, inUse []string) (removed []string, err error) {
	templates, err := list(s.path("templates"), "")
	if len(templates) == 0 {
		return nil, err
	}
	release, err := s.templateLock().Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	keep := slices.Clone(inUse)
	records, err := list(s.path("imports"), "")
	for _, path := range records {
		record, _ := readRecord[importRecord](path) // a damaged one names no source
		if template, ok := s.Imported(record.Source); ok {
			keep = append(keep, template.Path)
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	removed, failed := removeAll(slices.DeleteFunc(templates, func(path string) bool { return slices.Contains(keep, path) }))
	return removed, errors.Join(err, failed)
}

// removeAll returns those of paths that existed and are now gone.
func removeAll(paths []string) (removed []string, err error) {
	for _, path := range paths {
		if _, missing := os.Lstat(path); missing != nil {
			continue
		}
		if failed := inuse.RemoveAll(path); failed != nil {
			err = errors.Join(err, failed)
		} else {
			removed = append(removed, path)
		}
	}
	return removed, err
}
