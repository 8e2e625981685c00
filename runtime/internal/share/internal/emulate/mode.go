package emulate

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/hostfs"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/modes"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/winname"
	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

const (
	defaultFile = wire.Regular | 0o644
	defaultDir  = wire.Directory | 0o755
	keptBits    = wire.Sticky | 0o777
	ownerWrite  = 0o200
	maxTarget   = 4095
)

// stat returns the file as the guest sees it, and a record that would make
// another name look the same.
func (e *emulated) stat(name string) (wire.Attr, modes.Record, error) {
	a, err := e.host.Stat(name)
	if err != nil {
		return a, modes.Record{}, err
	}
	r, err := e.table.Get(name)
	if err != nil {
		return a, r, err
	}
	switch kind := a.Mode.Type(); {
	case kind == wire.Link:
		target, _ := e.hostLink(name) // one that cannot be read can still be deleted
		a.Size, r = int64(len(target)), modes.Record{Mode: a.Mode}
	case kind == r.Mode.Type() && r.Digest == "":
	case kind == wire.Directory:
		r = modes.Record{Mode: defaultDir}
	case kind != wire.Regular:
		r = modes.Record{Mode: a.Mode}
	default:
		if _, ok := e.standsIn(name, r); !ok {
			r = modes.Record{Mode: e.guessMode(name, a)}
		}
	}
	hostForbidsWrites := r.Mode.Type() == wire.Regular && a.Mode&ownerWrite == 0
	if a.Mode = r.Mode; hostForbidsWrites {
		a.Mode &^= 0o222
	}
	return a, r, nil
}

// guessMode is the mode of a file that came from the host, so that ./configure
// and ./gradlew run straight from a checkout made on Windows.
func (e *emulated) guessMode(name string, a wire.Attr) wire.Mode {
	if mayBeProgram(name) && a.Size > 0 && !a.Remote {
		if start, _ := e.head(name, 4); strings.HasPrefix(start, "#!") || start == "\x7fELF" {
			return defaultFile | 0o111
		}
	}
	return defaultFile
}

// mayBeProgram picks the few files whose content is worth a look at each stat.
func mayBeProgram(name string) bool {
	return slices.Contains([]string{"", ".SH", ".BASH"}, winname.Fold(path.Ext(name)))
}

// remember stores a record, unless the file would look the same without one.
func (e *emulated) remember(name string, r modes.Record) error {
	if r.Mode == defaultDir || r.Mode == defaultFile && !mayBeProgram(name) {
		r = modes.Record{}
	}
	return e.table.Set(name, r)
}

// adopt gives a name that was just made its record, in place of any that an
// earlier file left. If it cannot, it deletes the name again.
func (e *emulated) adopt(name string, r modes.Record) error {
	err := e.table.Remove(name)
	if err == nil {
		err = e.remember(name, r)
	}
	if err != nil {
		_ = e.host.Remove(name, r.Mode.Type() == wire.Directory)
	}
	return err
}

// create makes a regular file, given in the guest's spelling.
func (e *emulated) create(name string, r modes.Record, content string) (hostfs.File, error) {
	if err := respell(&name); err != nil {
		return nil, err
	}
	f, err := e.host.Create(name, defaultFile.Perm())
	if err != nil {
		return nil, err
	}
	if _, err = f.WriteAt([]byte(content), 0); err != nil {
		_ = e.host.Remove(name, false)
	} else {
		err = e.adopt(name, r)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (e *emulated) makeStandIn(name string, mode wire.Mode, content string) error {
	f, err := e.create(name, modes.Record{Mode: mode, Digest: digest(content)}, content)
	if err != nil {
		return err
	}
	return f.Close()
}

// standsIn reports whether the file is still the stand-in that r describes.
func (e *emulated) standsIn(name string, r modes.Record) (content string, ok bool) {
	if r.Digest == "" {
		return "", false
	}
	content, err := e.head(name, maxTarget+1)
	return content, err == nil && digest(content) == r.Digest
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:8])
}

// head returns up to n bytes from the start of a file.
func (e *emulated) head(name string, n int) (string, error) {
	f, err := e.host.Open(name, hostfs.Read)
	if err != nil {
		return "", err
	}
	defer f.Close()
	buf := make([]byte, n)
	if n, err = f.ReadAt(buf, 0); errors.Is(err, io.EOF) {
		err = nil
	}
	return string(buf[:n]), err
}

// hostLink reads a real symbolic link or junction.
func (e *emulated) hostLink(name string) (string, error) {
	target, err := e.host.Readlink(name)
	if err != nil {
		return "", err
	}
	return winname.LinkTarget(e.dir, name, target), nil
}
