package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/release/publish"
)

// password returns COSIGN_PASSWORD if it is set, and else asks at the terminal.
// With neither, the password is empty.
func password(cmd *cobra.Command, prompt string) publish.Password {
	return func() ([]byte, error) {
		fd := int(os.Stdin.Fd())
		if text, set := os.LookupEnv("COSIGN_PASSWORD"); set || !term.IsTerminal(fd) {
			return []byte(text), nil
		}
		// In raw mode Ctrl-C is a key, so it ends the prompt with echo restored.
		state, err := term.MakeRaw(fd)
		if err != nil {
			return nil, err
		}
		defer func() { _ = term.Restore(fd, state) }()
		text, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, cmd.ErrOrStderr()}, "").ReadPassword(prompt)
		if err != nil {
			return nil, fmt.Errorf("no password was typed: %w", err)
		}
		return []byte(text), nil
	}
}

// newPassword is [password] for a new key: one that is typed is typed twice.
func newPassword(cmd *cobra.Command) publish.Password {
	return func() ([]byte, error) {
		first, err := password(cmd, "Password for the new key: ")()
		if err != nil {
			return nil, err
		}
		second, err := password(cmd, "The same again: ")()
		if err == nil && !bytes.Equal(first, second) {
			err = errors.New("the two passwords differ")
		}
		if err == nil && len(first) == 0 {
			progress.Notef(cmd.Context(), "The password is empty: whoever can read cosign.key can sign with it")
		}
		return first, err
	}
}

// addSignerFlag adds --key to cmd. The result loads that key, once RunE starts.
func addSignerFlag(cmd *cobra.Command) func() (*publish.Signer, error) {
	ref := cmd.Flags().String("key", "", "use the private key in `FILE`, or in env://NAME")
	_ = cmd.MarkFlagRequired("key") // fails only for a flag that does not exist
	return func() (*publish.Signer, error) {
		return publish.LoadSigner(*ref, password(cmd, "Password of the key: "))
	}
}
