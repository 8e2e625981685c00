package store

import (
	"errors"
	"io/fs"

	"github.com/hatchery/hatchery/internal/inuse"
)

// trustRecord keeps the whole config, so that a change can be shown.
type trustRecord struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`
}

func (s Store) trustPath(config string) string { return s.path("trust", key(config)+".json") }

// Trust records that the user accepts this content at that path.
func (s Store) Trust(config string, content []byte) error {
	return writeRecord(s, s.trustPath(config), trustRecord{config, content})
}

// Trusted returns the content that the user last accepted at that path, if any.
func (s Store) Trusted(config string) (content []byte, found bool, err error) {
	record, err := readRecord[trustRecord](s.trustPath(config))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return record.Content, err == nil, err
}

// Forget drops what the user accepted at that path.
func (s Store) Forget(config string) error { return inuse.RemoveAll(s.trustPath(config)) }

type exposedRecord struct {
	Dir string `json:"dir"`
}

// Expose records that a guest is about to get write access to dir. The record
// is for good, since what the guest leaves there outlasts it.
func (s Store) Expose(dir string) error {
	path := s.path("exposed", key(dir)+".json")
	if _, err := readRecord[exposedRecord](path); err == nil {
		return nil
	}
	return writeRecord(s, path, exposedRecord{dir})
}

// Exposed returns every directory that a guest has been able to write to.
func (s Store) Exposed() (dirs []string, err error) {
	paths, err := list(s.path("exposed"), ".json")
	for _, path := range paths {
		record, err := readRecord[exposedRecord](path)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, record.Dir)
	}
	return dirs, err
}
