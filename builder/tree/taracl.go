package tree

import (
	"archive/tar"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A textACL is an ACL as "tar --acls" stores it. It may name users whom only a
// later entry of the archive, /etc/passwd, gives a number.
type textACL struct {
	path  string
	node  *Node
	xattr string
	text  string
}

func (a *archive) noteACLs(h *tar.Header) error {
	for xattr, key := range map[string]string{accessACL: "SCHILY.acl.access", defaultACL: "SCHILY.acl.default"} {
		if h.PAXRecords[key] == "" {
			continue
		}
		n, err := a.tree.Lstat(h.Name)
		if err != nil {
			return err
		}
		if n.Xattrs[xattr] == nil {
			a.acls = append(a.acls, textACL{h.Name, n, xattr, h.PAXRecords[key]})
		}
	}
	return nil
}

func (a *archive) applyACLs() error {
	if len(a.acls) == 0 {
		return nil
	}
	users, groups := a.accounts("/etc/passwd"), a.accounts("/etc/group")
	for _, acl := range a.acls {
		entries, err := parseACL(acl.text, users, groups)
		if err != nil {
			return fmt.Errorf("cannot read the ACL of %q: %w", acl.path, err)
		}
		// The three entries of owner, group and others only repeat the mode.
		if acl.xattr == defaultACL || len(entries) > 3 {
			value, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, entries)
			acl.node.setXattr(acl.xattr, value)
		}
	}
	return nil
}

const maxAccountsFile = 16 << 20

// accounts returns the numbers of the names in the tree's passwd or group file.
func (a *archive) accounts(path string) map[string]string {
	ids := map[string]string{}
	if n, err := a.tree.Stat(path); err == nil && n.Content.Size() <= maxAccountsFile {
		data, _ := n.Content.ReadAll() // a name that is missing is reported where it is needed
		for line := range strings.Lines(string(data)) {
			if fields := strings.Split(line, ":"); len(fields) > 3 {
				ids[fields[0]] = fields[2]
			}
		}
	}
	return ids
}

// An aclEntry is a posix_acl_xattr_entry of Linux.
type aclEntry struct {
	Tag, Perm uint16
	ID        uint32
}

// aclTags are the tags of entries without a name. Twice the tag of a user or
// a group is that of a named one.
var aclTags = map[string]uint16{"user": 0x01, "group": 0x04, "mask": 0x10, "other": 0x20}

// parseACL reads entries such as "user:alice:rw-", to which star and bsdtar
// add the number as a fourth field.
func parseACL(text string, users, groups map[string]string) ([]aclEntry, error) {
	var entries []aclEntry
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) < 3 || aclTags[fields[0]] == 0 {
			return nil, fmt.Errorf("%q is not an entry", line)
		}
		e := aclEntry{Tag: aclTags[fields[0]], ID: math.MaxUint32}
		for bit, letter := range "xwr" {
			if strings.ContainsRune(fields[2], letter) {
				e.Perm |= 1 << bit
			}
		}
		if name := fields[1]; name != "" && e.Tag < aclTags["mask"] {
			known := users
			if fields[0] == "group" {
				known = groups
			}
			id, err := strconv.ParseUint(cmp.Or(strings.Join(fields[3:], ""), known[name], name), 10, 32)
			if err != nil {
				return nil, fmt.Errorf("the archive's /etc has no %s %q", fields[0], name)
			}
			e.Tag, e.ID = 2*e.Tag, uint32(id)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b aclEntry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return entries, nil
}
