//go:build linux && amd64

package fakeroot

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// The attributes that hold ACLs, whose value is a version and then entries.
const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
	aclVersion = "\x02\x00\x00\x00"
)

// aclEntry is posix_acl_xattr_entry.
type aclEntry struct {
	Tag, Perm uint16
	ID        uint32
}

// The tags of the entries that mirror the mode.
const (
	aclOwner = 0x01
	aclGroup = 0x04
	aclMask  = 0x10
	aclOther = 0x20
)

func isACL(name string) bool { return name == accessACL || name == defaultACL }

func parseACL(value []byte) ([]aclEntry, error) {
	if len(value) == 0 {
		return nil, nil
	}
	size := binary.Size(aclEntry{})
	if len(value)%size != len(aclVersion) || string(value[:len(aclVersion)]) != aclVersion {
		return nil, unix.EINVAL
	}
	entries := make([]aclEntry, len(value)/size)
	_, err := binary.Decode(value[len(aclVersion):], binary.LittleEndian, entries)
	return entries, err
}

// modeEntries returns the entries that mirror a part of the mode, by the
// position of that part's lowest bit. The mask, if any, stands for the group.
func modeEntries(entries []aclEntry) map[int]*aclEntry {
	mirrors := map[int]*aclEntry{}
	for _, part := range []struct {
		tag   uint16
		shift int
	}{{aclOwner, 6}, {aclGroup, 3}, {aclMask, 3}, {aclOther, 0}} {
		if i := slices.IndexFunc(entries, func(e aclEntry) bool { return e.Tag == part.tag }); i >= 0 {
			mirrors[part.shift] = &entries[i]
		}
	}
	return mirrors
}

// applyACL checks an ACL, and gives the file the mode that it implies. It
// reports whether the ACL says more than that mode.
func (f *file) applyACL(name string, value []byte) (needed bool, err error) {
	entries, err := parseACL(value)
	mirrors := modeEntries(entries)
	switch {
	case err != nil || len(entries) == 0:
		return false, err
	case len(mirrors) != 3:
		return false, unix.EINVAL
	case f.is(unix.S_IFLNK):
		return false, unix.ENOTSUP
	case name == defaultACL && !f.is(unix.S_IFDIR):
		return false, unix.EACCES
	case name == defaultACL:
		return true, nil
	}
	mode := f.Mode & 0o7000
	for shift, entry := range mirrors {
		mode |= uint32(entry.Perm&7) << shift
	}
	return len(entries) > len(mirrors), unix.Chmod(fdPath(f.fd), mode)
}

// aclWithMode returns a stored access ACL as chmod(2) would have left it.
func aclWithMode(value []byte, mode uint32) []byte {
	entries, _ := parseACL(value) // It was checked before it was stored.
	for shift, entry := range modeEntries(entries) {
		entry.Perm = uint16(mode >> shift & 7)
	}
	return append([]byte(aclVersion), bytesOf(entries...)...)
}
