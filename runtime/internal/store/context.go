package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/inuse"
)

// A Context is the directory of one context:
//
//	context.json          its name and origin
//	logs/                 of its latest boot
//	layers/KEY.vhdx       the result of provisioning, whose digest is in KEY.json
//	volumes/LABEL.vhdx    a persistent path, which LABEL.json names
//	network/              the key of its certificate authority
//	run/                  what lasts only while a guest runs
type Context struct {
	Store Store  `json:"-"`
	Name  string `json:"name"`
	// Origin is the config file, or the directory of a context that has none.
	Origin string `json:"origin"`
}

// Context returns a context's directory, which need not exist yet.
func (s Store) Context(name, origin string) Context { return Context{s, name, origin} }

// Contexts returns all that have files in the store. One whose record is
// damaged is left out until its next boot rewrites that.
func (s Store) Contexts() (contexts []Context, err error) {
	dirs, err := list(s.path("contexts"), "")
	for _, dir := range dirs {
		if c, err := readRecord[Context](filepath.Join(dir, "context.json")); err == nil {
			contexts = append(contexts, s.Context(c.Name, c.Origin))
		}
	}
	return contexts, err
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// Hostname is the context's name, as far as a host name can hold it.
func (c Context) Hostname() string {
	name := unsafeInName.ReplaceAllString(strings.ToLower(c.Name), "-")
	if name = strings.Trim(name[:min(len(name), 32)], "-"); name == "" {
		return "hatchery"
	}
	return name
}

func (c Context) key() string { return key(c.Name, c.Origin) }

// VMPrefix begins the ID of every VM of this store and user.
func (s Store) VMPrefix() string {
	return key(s.Dir, userID())[:8] + "-"
}

// VMID is the UUID of the context's VM.
func (c Context) VMID() string {
	k := c.key()
	return c.Store.VMPrefix() + fmt.Sprintf("%s-8%s-8%s-%s", k[:4], k[4:7], k[7:10], k[10:22])
}

func (c Context) path(parts ...string) string {
	return c.Store.path(append([]string{"contexts", c.Hostname() + "-" + c.key()}, parts...)...)
}

// Dir is the context's directory.
func (c Context) Dir() string { return c.path() }

// RunDir holds the files of a running guest. It is private to the user.
func (c Context) RunDir() string { return c.path("run") }

// NetworkDir is the state directory of package network.
func (c Context) NetworkDir() string { return c.path("network") }

// RunLock is held by the context's supervisor for as long as that lives.
func (c Context) RunLock() Lock { return Lock{c.Store, c.key() + ".run"} }

// ChangeLock is held by whoever starts a supervisor or changes the files of a
// stopped context. While it is held and RunLock is free, no guest can appear.
func (c Context) ChangeLock() Lock { return Lock{c.Store, c.key() + ".change"} }

// Exists reports whether the context has files.
func (c Context) Exists() bool {
	_, err := os.Stat(c.Dir())
	return err == nil
}

// Prepare readies the directory for a boot, and clears what the last one left.
func (c Context) Prepare() error {
	if err := writeRecord(c.Store, c.path("context.json"), c); err != nil {
		return err
	}
	err := errors.Join(inuse.RemoveAll(c.RunDir()), inuse.RemoveAll(c.path("logs")))
	for _, dir := range []string{"run", "logs", "layers", "network"} {
		err = errors.Join(err, os.MkdirAll(c.path(dir), 0o700))
	}
	return err
}

// Tidy deletes what killed processes left in a stopped context, and returns its paths.
func (c Context) Tidy() ([]string, error) {
	partial, err := list(c.path("volumes"), ".partial")
	removed, failed := removeAll(append(partial, c.RunDir()))
	return removed, errors.Join(err, failed)
}

// Remove deletes a stopped context's files. Its volumes stay unless they are
// to go too.
func (c Context) Remove(volumesToo bool) error {
	volumes, err := list(c.path("volumes"), ".vhdx")
	if err != nil {
		return err
	}
	if volumesToo || len(volumes) == 0 {
		return inuse.RemoveAll(c.Dir())
	}
	_, err = removeAll([]string{c.RunDir(), c.NetworkDir(), c.path("logs"), c.path("layers")})
	return err
}

// A State is what a supervisor tells those who only look.
type State struct {
	// Phase is "starting", "running" or "stopping".
	Phase   string    `json:"phase"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	Engine  string    `json:"engine"`
	// Images are the files that must not be pruned.
	Images []string `json:"images"`
}

// WriteState is for the holder of the RunLock.
func (c Context) WriteState(state State) error {
	return writeRecord(c.Store, c.path("run", "state.json"), state)
}

// State reports whether a supervisor lives, and what it last wrote. That is
// empty in its first and last moments.
func (c Context) State() (state State, alive bool) {
	if !c.RunLock().Held() {
		return state, false
	}
	state, _ = readRecord[State](c.path("run", "state.json"))
	return state, true
}
