// Package conformance is the one test suite that every engine must pass. It
// boots the real images with this system's engine, through package sandbox and
// the runtime command.
//
// Most cases work in one guest that they share. Those that stop, kill or
// reconfigure a guest have their own, and check as much as they can per boot.
package conformance
