package rfb

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Relay joins a client to a server until either ends, and closes both. Of what
// the client sends, keys and the pointer pass only with control, and its
// clipboard never does.
func Relay(client, server io.ReadWriteCloser, control bool) error {
	ended := make(chan error, 2)
	defer client.Close()
	defer server.Close()
	if err := greetServer(server); err != nil {
		return err
	}
	if err := greetClient(client); err != nil {
		return err
	}
	go func() {
		_, err := io.Copy(client, server)
		ended <- err
	}()
	go func() { ended <- filter(server, bufio.NewReader(client), control) }()
	if err := <-ended; !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func filter(server io.Writer, client *bufio.Reader, control bool) error {
	for {
		kind, err := client.ReadByte()
		if err != nil {
			return err
		}
		input := io.Discard
		if control {
			input = server
		}
		switch kind {
		case setPixelFormat:
			err = pass[[19]byte](server, client, kind)
		case updateRequest:
			err = pass[[9]byte](server, client, kind)
		case keyEvent:
			err = pass[[7]byte](input, client, kind)
		case pointerEvent:
			err = pass[[5]byte](input, client, kind)
		case setEncodings:
			err = passEncodings(server, client)
		case clientCutText:
			err = skipCutText(client)
		default:
			err = fmt.Errorf("the client sent a message of the unknown type %d", kind)
		}
		if err != nil {
			return err
		}
	}
}

func pass[Body any](server io.Writer, client io.Reader, kind byte) error {
	body, err := read[Body](client)
	if err != nil {
		return err
	}
	return write(server, kind, body)
}

// passEncodings leaves out the extensions, since most give a client new
// messages: to resize the screen, to send raw keys, to share a clipboard.
func passEncodings(server io.Writer, client io.Reader) error {
	const tight, zrle, desktopSize, lastRectangle, cursor = 7, 16, -223, -224, -239
	header, err := read[struct {
		_     byte
		Count uint16
	}](client)
	if err != nil {
		return err
	}
	encodings := make([]int32, header.Count)
	if err := binary.Read(client, binary.BigEndian, encodings); err != nil {
		return err
	}
	return writeEncodings(server, slices.DeleteFunc(encodings, func(encoding int32) bool {
		return !slices.Contains([]int32{encodingRaw, tight, zrle, desktopSize, lastRectangle, cursor}, encoding)
	}))
}
