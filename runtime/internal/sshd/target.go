package sshd

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"unicode"

	"github.com/hatchery/hatchery/internal/protocol"
)

// A Target is a guest as an OpenSSH client sees it.
type Target struct {
	// Context is the name of the guest's context.
	Context string
	// Proxy is the program, and its arguments, that runs [Serve] for the guest.
	Proxy []string
}

var notInHost = regexp.MustCompile(`[^a-z0-9_.-]`)

// Host returns the name to give to ssh.
func (t Target) Host() string {
	return "hatchery-" + notInHost.ReplaceAllString(strings.ToLower(t.Context), "-")
}

// Config returns a section for the user's ssh config.
func (t Target) Config() (string, error) {
	options, err := t.options()
	return "Host " + t.Host() + "\n    " + strings.Join(options, "\n    ") + "\n", err
}

// Args returns the arguments with which ssh needs no such section.
func (t Target) Args() ([]string, error) {
	options, err := t.options()
	var args []string
	for _, option := range options {
		args = append(args, "-o", option)
	}
	return append(args, t.Host()), err
}

func (t Target) options() ([]string, error) {
	command, err := proxyCommand(t.Proxy, runtime.GOOS == "windows")
	return []string{
		"User " + protocol.User,
		"ProxyCommand " + command,
		// No network lies between the two, and the key is new each time.
		"StrictHostKeyChecking no",
		"UserKnownHostsFile " + os.DevNull,
		"LogLevel ERROR",
	}, err
}

// proxyCommand quotes words for ssh, which expands % and then gives the line
// to the user's shell or, on Windows, to CreateProcess.
func proxyCommand(words []string, windows bool) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case strings.ContainsFunc(word, unicode.IsControl), windows && strings.Contains(word, `"`):
			return "", fmt.Errorf("cannot write %q in an ssh config: it has a character that cannot be quoted there", word)
		case plainWord.MatchString(word):
			quoted[i] = word
		case windows:
			// Forward slashes also survive the shell of Git's ssh.
			quoted[i] = `"` + strings.ReplaceAll(word, `\`, "/") + `"`
		default:
			// Within quotes, ssh's own parser and fish take a backslash as an escape.
			quoted[i] = "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
		}
	}
	return strings.ReplaceAll(strings.Join(quoted, " "), "%", "%%"), nil
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./-]+$`)
