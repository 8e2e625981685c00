package apt

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatchery/hatchery/builder/internal/cache"
	"github.com/hatchery/hatchery/internal/hint"
)

// A blob is a file whose content is known before it is fetched.
type blob struct {
	size   int64
	digest cache.Digest
}

// A release is what a suite's signed file says.
type release struct {
	names        []string // Suite and Codename
	validUntil   time.Time
	byHash       bool
	notAutomatic bool
	// allApart says that the packages for "all" are not in each architecture's
	// index, but in one of their own.
	allApart bool
	files    map[string]blob
}

func parseRelease(text []byte) (*release, error) {
	const suite, codename, validUntil, byHash, notAutomatic, architectures, allIncluded, sha256, sha512 = 0, 1, 2, 3, 4, 5, 6, 7, 8
	names := []string{
		suite: "Suite", codename: "Codename", validUntil: "Valid-Until", byHash: "Acquire-By-Hash", notAutomatic: "NotAutomatic",
		architectures: "Architectures", allIncluded: "No-Support-for-Architecture-all", sha256: "SHA256", sha512: "SHA512",
	}
	var r *release
	err := scanParagraphs(bytes.NewReader(text), names, func(v [][]byte) (err error) {
		if r != nil {
			return nil // as apt, which reads only the first paragraph
		}
		r = &release{
			names:        strings.Fields(string(v[suite]) + " " + string(v[codename])),
			byHash:       string(v[byHash]) == "yes",
			notAutomatic: string(v[notAutomatic]) == "yes",
			allApart:     slices.Contains(strings.Fields(string(v[architectures])), "all") && string(v[allIncluded]) != "Packages",
			files:        map[string]blob{},
		}
		if len(v[validUntil]) > 0 {
			r.validUntil, err = parseDate(string(v[validUntil]))
		}
		// The stronger comes last and wins: by-hash may have no other.
		return errors.Join(err, r.addFiles("sha256", string(v[sha256])), r.addFiles("sha512", string(v[sha512])))
	})
	if err == nil && (r == nil || len(r.files) == 0) {
		err = errors.New("it has no SHA-256 or SHA-512 digests")
	}
	return r, err
}

func (r *release) addFiles(algorithm, list string) error {
	for line := range strings.Lines(strings.TrimSpace(list)) {
		words := strings.Fields(line)
		if len(words) != 3 {
			return fmt.Errorf("%.80q is not a digest, a size and a name", line)
		}
		size, err := strconv.ParseUint(words[1], 10, 62)
		digest := cache.Digest(algorithm + ":" + strings.ToLower(words[0]))
		if err = errors.Join(err, digest.Check()); err != nil {
			return fmt.Errorf("%q: %w", words[2], err)
		}
		r.files[path.Clean(words[2])] = blob{int64(size), digest}
	}
	return nil
}

// parseDate also takes days and hours that are padded with a space, as Ubuntu's are.
func parseDate(text string) (time.Time, error) {
	text = strings.Join(strings.Fields(text), " ")
	for _, zone := range []string{"MST", "-0700"} {
		if t, err := time.Parse("Mon, 2 Jan 2006 15:04:05 "+zone, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date", text)
}

// describes guards against a mirror that serves one suite's genuine release
// file in place of another's.
func (r *release) describes(suite string) bool {
	return len(r.names) == 0 || slices.ContainsFunc(r.names, func(name string) bool {
		return suite == name || strings.HasPrefix(suite, name+"/")
	})
}

func (r *release) hasIndex(dir string) bool {
	return slices.ContainsFunc(compressions, func(compression string) bool {
		_, ok := r.files[path.Join(dir, "Packages"+compression)]
		return ok
	})
}

// indexDirs returns the directories, within the suite, of the indexes to read.
func (r *release) indexDirs(s suite) ([]string, error) {
	if s.flat() {
		if !r.hasIndex(".") {
			return nil, errors.New("its release file lists no Packages file")
		}
		return []string{"."}, nil
	}
	var dirs []string
	for _, component := range s.Components {
		own, all := path.Join(component, "binary-"+s.architecture), path.Join(component, "binary-all")
		before := len(dirs)
		if r.hasIndex(own) {
			dirs = append(dirs, own)
		}
		if r.allApart && r.hasIndex(all) {
			dirs = append(dirs, all)
		}
		if len(dirs) == before {
			return nil, hint.Wrap(fmt.Errorf("it has no component %q for %s", component, s.architecture),
				"check the repository's components, and the recipe's architecture")
		}
	}
	return dirs, nil
}
