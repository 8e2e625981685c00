// Package store is the runtime's directory on this machine: the templates that
// all contexts boot from, each context's own files, and what the user trusts.
//
//	format                  the layout's version
//	templates/DIGEST.vhdx   local images, imported once and never written to
//	imports/KEY.json        which file each was imported from
//	releases/               verified downloads; see package releases
//	trust/KEY.json          a config as the user accepted it
//	exposed/KEY.json        a directory that some guest could write to
//	shares/                 modes and links that the host's filesystem lacks
//	contexts/NAME-KEY/      see [Context]
//	locks/                  never deleted, so that two processes cannot lock two files
//
// Every file is replaced atomically. Reading creates nothing.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/inuse"
)

// Format is the version of the layout, volumes included.
const Format = 1

// A Store is the directory. It need not exist yet.
type Store struct{ Dir string }

// Open returns the store in dir, else in HATCHERY_HOME, else in the user's
// usual place for data.
func Open(dir string) (s Store, err error) {
	if dir == "" {
		dir = os.Getenv("HATCHERY_HOME")
	}
	if dir == "" {
		if dir, err = userDataDir(); err != nil {
			return s, hint.Wrap(fmt.Errorf("cannot place the store: %w", err), "set HATCHERY_HOME to a directory for it")
		}
		dir = filepath.Join(dir, "hatchery")
	}
	if s.Dir, err = filepath.Abs(dir); err != nil {
		return s, err
	}
	return s, s.checkFormat()
}

func (s Store) checkFormat() error {
	text, err := inuse.ReadFile(s.path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot open the store: %w", err), "set HATCHERY_HOME to a directory of your own")
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case err != nil:
		return hint.Wrap(fmt.Errorf("cannot open the store: %s holds no version", s.path("format")),
			"delete that file if this is Hatchery's store, and else set HATCHERY_HOME to another directory")
	case format > Format:
		return hint.Wrap(fmt.Errorf("cannot open the store %s: it has format %d, and this runtime knows only %d", s.Dir, format, Format),
			"use the newer runtime that wrote it, or set HATCHERY_HOME to another directory")
	}
	return nil
}

// Create makes the store if it is not there.
func (s Store) Create() error {
	if _, err := os.Stat(s.path("format")); err == nil {
		return nil
	}
	err := makePrivateDir(s.Dir)
	if err == nil {
		err = atomicfile.WriteFile(s.path("format"), fmt.Appendln(nil, Format), 0o600)
	}
	if _, raced := os.Stat(s.path("format")); raced == nil {
		return nil
	}
	return hint.Wrap(fmt.Errorf("cannot create the store: %w", err), "set HATCHERY_HOME to a directory of your own")
}

// ReleasesDir is the directory of package releases.
func (s Store) ReleasesDir() string { return s.path("releases") }

// SharesDir is the state directory of package share.
func (s Store) SharesDir() string { return s.path("shares") }

func (s Store) path(parts ...string) string {
	return filepath.Join(append([]string{s.Dir}, parts...)...)
}

// makeDir makes a directory inside the store, and the store too.
func (s Store) makeDir(dir string) error {
	if err := s.Create(); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

// key turns any texts into a part of a file's name.
func key(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

func writeRecord[T any](s Store, path string, record T) error {
	text, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := s.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, append(text, '\n'), 0o600)
}

func readRecord[T any](path string) (record T, err error) {
	text, err := inuse.ReadFile(path)
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal(text, &record); err != nil {
		return record, hint.Wrap(fmt.Errorf("cannot read %s: %w", path, err), "the file is damaged: delete it")
	}
	return record, nil
}

// list returns the paths in dir that end in suffix. A missing dir has none.
func list(dir, suffix string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
