package rfb

import (
	"errors"
	"io"
	"slices"
)

const securityPassed = "\x00\x00\x00\x00"

// greetServer is a client's part of sections 7.1 and 7.3.1. It never asks for
// the desktop to itself, which would cut the other clients off.
func greetServer(server io.ReadWriter) error {
	if err := expect(server, version, "the server does not speak RFB 3.8"); err != nil {
		return err
	}
	if _, err := io.WriteString(server, version); err != nil {
		return err
	}
	count, err := read[uint8](server)
	if err != nil {
		return err
	}
	offered := make([]byte, count)
	if _, err := io.ReadFull(server, offered); err != nil {
		return err
	}
	if !slices.Contains(offered, securityNone) {
		return errors.New("the server wants a password")
	}
	if _, err := server.Write([]byte{securityNone}); err != nil {
		return err
	}
	if err := expect(server, securityPassed, "the server refuses the connection"); err != nil {
		return err
	}
	_, err = server.Write([]byte{shareDesktop})
	return err
}

// greetClient is a server's part of the same.
func greetClient(client io.ReadWriter) error {
	for _, step := range []struct{ say, hear string }{
		{version, version},
		{string([]byte{1, securityNone}), string([]byte{securityNone})},
		{securityPassed, ""},
	} {
		if _, err := io.WriteString(client, step.say); err != nil {
			return err
		}
		if err := expect(client, step.hear, "the client does not speak RFB 3.8 without a password"); err != nil {
			return err
		}
	}
	_, err := read[bool](client) // whether it would share the desktop
	return err
}
