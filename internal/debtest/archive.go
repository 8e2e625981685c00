package debtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hatchery/hatchery/recipes"
)

// An Archive is a signed repository on loopback. Paths in it are relative to URL.
type Archive struct {
	URL string
	Key *Key

	mu        sync.Mutex
	files     map[string][]byte
	requests  []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

// NewArchive starts an empty archive. Pass it t.Cleanup, or testscript's Defer.
func NewArchive(cleanup func(func())) *Archive {
	a := &Archive{Key: NewKey(), files: map[string][]byte{}}
	server := httptest.NewServer(http.HandlerFunc(a.serve))
	cleanup(server.Close)
	a.URL = server.URL
	return a
}

// A Suite is what to publish: the component main, for amd64.
type Suite struct {
	// Name is "stable" by default. If it ends in a slash, the suite is flat.
	Name     string
	Packages []Package
	// Below is a directory to publish in, for one server with several repositories.
	Below string
	// Fields are further lines of the release file, such as "Valid-Until: ...".
	Fields      []string
	Compression Compression
	// SHA512 makes that the only digest, in place of SHA-256.
	SHA512 bool
	// ByHash offers the index under its digest, and only so.
	ByHash bool
	// Detached writes Release and Release.gpg in place of InRelease.
	Detached bool
	// Signers take the place of the archive's key.
	Signers []*Key
}

// PoolPath returns where an archive keeps the package's file.
func (p Package) PoolPath() string {
	p = p.complete()
	return fmt.Sprintf("pool/%s_%s_%s.deb", p.Name, strings.ReplaceAll(p.Version, ":", "."), p.Architecture)
}

// Publish adds a suite, or replaces it. Earlier packages stay in the pool.
func (a *Archive) Publish(s Suite) {
	s.Name = cmp.Or(s.Name, "stable")
	algorithm, sum := "SHA256", func(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
	if s.SHA512 {
		algorithm, sum = "SHA512", func(data []byte) string { return fmt.Sprintf("%x", sha512.Sum512(data)) }
	}
	var index []byte
	for _, p := range s.Packages {
		deb := p.Deb()
		a.Put(path.Join(s.Below, p.PoolPath()), deb)
		index = fmt.Appendf(index, "%sFilename: %s\nSize: %d\n%s: %s\n\n", p.complete().paragraph(), p.PoolPath(), len(deb), algorithm, sum(deb))
	}
	packed := s.Compression.Compress(index)

	dir, indexDir := path.Join(s.Below, s.Name), "."
	fields := []string{"Origin: Test", "Date: " + Made.Format(time.RFC1123)}
	if !strings.HasSuffix(s.Name, "/") {
		dir, indexDir = path.Join(s.Below, "dists", s.Name), "main/binary-amd64"
		fields = append(fields, "Suite: "+s.Name, "Architectures: amd64", "Components: main")
	}
	name := path.Join(indexDir, "Packages"+s.Compression.ending())
	if s.ByHash {
		fields = append(fields, "Acquire-By-Hash: yes")
		a.Put(path.Join(dir, indexDir, "by-hash", algorithm, sum(packed)), packed)
	} else {
		a.Put(path.Join(dir, name), packed)
	}
	release := fmt.Appendf(nil, "%s\n%s:\n %s %d %s\n %s %d %s\n", strings.Join(append(fields, s.Fields...), "\n"), algorithm,
		sum(index), len(index), path.Join(indexDir, "Packages"), sum(packed), len(packed), name)

	if s.Signers == nil {
		s.Signers = []*Key{a.Key}
	}
	if s.Detached {
		a.Put(path.Join(dir, "Release"), release)
		a.Put(path.Join(dir, "Release.gpg"), s.Signers[0].signDetached(release))
	} else {
		a.Put(path.Join(dir, "InRelease"), signInline(release, s.Signers))
	}
}

// Repository returns the archive as a recipe names it, by default with the suite "stable".
func (a *Archive) Repository(suites ...string) recipes.Repository {
	if suites == nil {
		suites = []string{"stable"}
	}
	r := recipes.Repository{URL: a.URL, Suites: suites, Key: a.Key.Public()}
	if !strings.HasSuffix(suites[0], "/") {
		r.Components = []string{"main"}
	}
	return r
}

// Put serves content at name. Nil content removes the file.
func (a *Archive) Put(name string, content []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.files[name] = content
}

// Get returns a copy of the file at name, or nil.
func (a *Archive) Get(name string) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return bytes.Clone(a.files[name])
}

// Intercept shows each request to handle first, which reports whether it has answered.
func (a *Archive) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.intercept = handle
}

// Requests returns the paths asked for since the last call, sorted.
func (a *Archive) Requests() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	requests := slices.Sorted(slices.Values(a.requests))
	a.requests = nil
	return requests
}

func (a *Archive) serve(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	a.mu.Lock()
	a.requests = append(a.requests, name)
	content, intercept := a.files[name], a.intercept
	a.mu.Unlock()
	switch {
	case intercept != nil && intercept(w, r):
	case content == nil:
		http.NotFound(w, r)
	default:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}
