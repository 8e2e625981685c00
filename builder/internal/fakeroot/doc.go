// Package fakeroot gives programs in a user namespace the parts of root that
// the kernel withholds there. A seccomp listener answers their system calls,
// so it works for static programs too, and needs nothing in their filesystem.
//
// Devices and extended attributes are always kept here, per inode, and never
// reach the host's disk. Where only one id is mapped, so are the owners of
// files, and the ids and groups of processes.
//
// Start with New, in a process that is root of the namespace and shares the
// programs' root directory and /proc. It works on Linux for x86-64.
package fakeroot
