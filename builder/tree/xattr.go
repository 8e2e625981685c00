package tree

import "strings"

// The extended attributes that hold POSIX ACLs.
const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// isPortableXattr reports whether an attribute means the same on any Linux
// filesystem. The others, such as com.apple.provenance and btrfs.compression,
// describe the disk that a file came from.
func isPortableXattr(name string) bool {
	namespace, _, _ := strings.Cut(name, ".")
	return namespace == "user" || namespace == "trusted" || namespace == "security" || name == accessACL || name == defaultACL
}

func (n *Node) setXattr(name string, value []byte) {
	if n.Xattrs == nil {
		n.Xattrs = map[string][]byte{}
	}
	n.Xattrs[name] = value
}
