// Package wine holds the tests that run the Windows build under Wine 10: every
// package's unit tests, and the conformance suite against a stand-in for the
// Host Compute System. docs/windows.md says what that does and does not show.
package wine
