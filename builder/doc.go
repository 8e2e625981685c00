// Package builder turns a recipe into a configured Debian file tree, with no
// privilege and no program of the host.
//
// [Pin] chooses the packages, or reads the choice from a [Lock]. [Build] then
// downloads and installs them, and [Check] says beforehand whether this machine
// can. [Fetch] only downloads.
package builder
