package ext4

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// xattrHeader is struct ext4_xattr_header, which starts a block of attributes.
// In an inode only the magic number comes before the entries.
type xattrHeader struct {
	Magic      uint32
	References uint32
	Blocks     uint32
	Hash       uint32
	Checksum   crc
	_          [3]uint32
}

// xattrEntry is struct ext4_xattr_entry, which the name follows. Four zeros
// end the entries, and the values fill the same space from its end.
type xattrEntry struct {
	NameLength  uint8
	Prefix      uint8
	ValueOffset uint16
	_           uint32
	ValueSize   uint32
	Hash        uint32
}

const (
	xattrMagic      = 0xEA020000
	xattrHeaderSize = 32
	xattrEntrySize  = 16
	maxXattrName    = 255

	xattrRoomInInode = inodeSize - baseInodeSize - extraInodeSize - 4 - 4
	xattrRoomInBlock = blockSize - xattrHeaderSize - 4
)

// An xattr is an attribute as it is stored, with a number for its prefix.
type xattr struct {
	prefix uint8
	name   string
	value  []byte
}

var (
	xattrPrefixes = map[string]uint8{"user": 1, "trusted": 4, "security": 6}
	aclPrefixes   = map[string]uint8{"system.posix_acl_access": 2, "system.posix_acl_default": 3}
)

func newXattr(name string, value []byte) (xattr, error) {
	if prefix := aclPrefixes[name]; prefix != 0 {
		value, err := encodeACL(value)
		return xattr{prefix: prefix, value: value}, err
	}
	namespace, rest, _ := strings.Cut(name, ".")
	if xattrPrefixes[namespace] == 0 || rest == "" || len(name) > maxXattrName || strings.ContainsRune(name, 0) {
		return xattr{}, errors.New("not a name that Linux allows")
	}
	return xattr{xattrPrefixes[namespace], rest, value}, nil
}

func (x xattr) size() int { return xattrEntrySize + align4(len(x.name)) + align4(len(x.value)) }

// xattrs are the attributes of one inode.
type xattrs struct{ inInode, inBlock []xattr }

// packXattrs puts into the inode what fits there, and the rest into one block.
func packXattrs(values map[string][]byte) (*xattrs, error) {
	var all []xattr
	for _, name := range slices.Sorted(maps.Keys(values)) {
		x, err := newXattr(name, values[name])
		if err != nil {
			return nil, fmt.Errorf("the attribute %q is %w", name, err)
		}
		all = append(all, x)
	}
	slices.SortStableFunc(all, func(a, b xattr) int { return b.size() - a.size() })
	var packed xattrs
	inodeRoom, blockRoom := xattrRoomInInode, xattrRoomInBlock
	for _, x := range all {
		if x.size() <= inodeRoom {
			packed.inInode, inodeRoom = append(packed.inInode, x), inodeRoom-x.size()
		} else {
			packed.inBlock, blockRoom = append(packed.inBlock, x), blockRoom-x.size()
		}
	}
	if blockRoom < 0 {
		return nil, fmt.Errorf("its extended attributes are %d bytes too large for their block of 4 KiB", -blockRoom)
	}
	// The kernel stops searching a block at the first entry that sorts later.
	slices.SortFunc(packed.inBlock, func(a, b xattr) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	return &packed, nil
}

func (x *xattrs) encodeInInode(b []byte) {
	if len(x.inInode) > 0 {
		encodeXattrs(put(b, uint32(xattrMagic)), 0, x.inInode)
	}
}

func (x *xattrs) encodeBlock(number int64, seed crc) []byte {
	b := make([]byte, blockSize)
	h := xattrHeader{Magic: xattrMagic, References: 1, Blocks: 1, Hash: encodeXattrs(b, xattrHeaderSize, x.inBlock)}
	put(b, h)
	h.Checksum = seed.addUint32(uint32(number)).addUint32(uint32(number >> 32)).add(b)
	put(b, h)
	return b
}

// encodeXattrs stores entries in b from offset on, and returns their joint hash.
func encodeXattrs(b []byte, offset int, list []xattr) (hash uint32) {
	entries, values := b[offset:], len(b)
	for _, x := range list {
		e := xattrEntry{NameLength: uint8(len(x.name)), Prefix: x.prefix, ValueSize: uint32(len(x.value))}
		for _, c := range []byte(x.name) {
			e.Hash = bits.RotateLeft32(e.Hash, 5) ^ uint32(c)
		}
		if padded := align4(len(x.value)); padded > 0 {
			values -= padded
			e.ValueOffset = uint16(values)
			copy(b[values:], x.value)
			for word := range slices.Chunk(b[values:][:padded], 4) {
				e.Hash = bits.RotateLeft32(e.Hash, 16) ^ le.Uint32(word)
			}
		}
		entries = put(entries, e)
		entries = entries[align4(copy(entries, x.name)):]
		hash = bits.RotateLeft32(hash, 16) ^ e.Hash
	}
	return hash
}
