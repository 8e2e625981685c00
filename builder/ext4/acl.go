package ext4

import (
	"errors"
	"slices"
)

// The tags of an ACL's entries, in the order in which they must come.
const (
	aclOwner = 1 << iota
	aclNamedUser
	aclGroup
	aclNamedGroup
	aclMask
	aclOther

	aclNamed    = aclNamedUser | aclNamedGroup
	aclRequired = aclOwner | aclGroup | aclOther
)

var errACL = errors.New("not a valid ACL")

// encodeACL converts an ACL from the form of getxattr(2), version 2, to that
// of ext4, version 1, in which only the named entries have an id. It refuses
// what the kernel would: a file with such an ACL could not be opened.
func encodeACL(value []byte) ([]byte, error) {
	const entrySize = 8 // tag, permissions, id
	if len(value)%entrySize != 4 || le.Uint32(value) != 2 {
		return nil, errACL
	}
	out := le.AppendUint32(nil, 1)
	var seen, last uint16
	for e := range slices.Chunk(value[4:], entrySize) {
		tag, named := le.Uint16(e), le.Uint16(e)&aclNamed != 0
		if tag&(tag-1) != 0 || tag > aclOther || tag < last || tag == last && !named || le.Uint16(e[2:]) > 7 {
			return nil, errACL
		}
		if seen, last = seen|tag, tag; !named {
			e = e[:4]
		}
		out = append(out, e...)
	}
	if seen&aclRequired != aclRequired || seen&aclNamed != 0 && seen&aclMask == 0 {
		return nil, errACL
	}
	return out, nil
}
