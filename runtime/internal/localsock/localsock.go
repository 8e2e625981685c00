// Package localsock gives a private directory an address that only the
// directory's user can connect to: a Unix socket in it, or on Windows a named
// pipe that is named after it. The directory's path may be of any length.
package localsock
