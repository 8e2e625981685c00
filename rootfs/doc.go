// Package rootfs makes a guest's root filesystem: ext4 in a dynamic VHDX.
//
// [Build] makes one from a recipe, [Pack] from a directory or a tar archive,
// and [Inspect] says what an image is and holds.
package rootfs
