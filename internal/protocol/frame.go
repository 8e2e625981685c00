package protocol

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// A Kind says what a frame holds. On a stream, a frame is its kind (u8), the
// length of its payload (u32, big-endian), and the payload.
type Kind byte

// Every stream opens with a request and its reply. Those of an [Exec] go on
// with the other kinds; some others go on with raw bytes.
const (
	KindRequest Kind = iota + 1 // a [Request]
	KindReply                   // a [Reply]
	KindStdin                   // input; an empty frame is its end
	KindTaken                   // the command has taken one frame of input
	KindStdout
	KindStderr
	KindSignal // Linux's number of a signal, in one byte
	KindResize // a [Size]
	KindExit   // the status in one byte: the last frame of a command
)

const (
	// MaxData bounds every frame but a request, and so all that a guest sends.
	MaxData = 64 << 10
	// maxRequest leaves room for as many arguments as Linux takes.
	maxRequest = 8 << 20
	// StdinWindow is how many frames of input may be on their way or waiting.
	// It keeps input that a command ignores from holding up a signal.
	StdinWindow = 8
)

// Write sends one frame in a single Write.
func Write(w io.Writer, kind Kind, payload []byte) error {
	frame := append(make([]byte, 0, 5+len(payload)), byte(kind))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(payload)))
	_, err := w.Write(append(frame, payload...))
	return err
}

// Read reads one frame of at most [MaxData] bytes, and nothing beyond it.
func Read(r io.Reader) (Kind, []byte, error) { return read(r, MaxData) }

func read(r io.Reader, limit uint32) (Kind, []byte, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	length := binary.BigEndian.Uint32(header[1:])
	if length > limit {
		return 0, nil, fmt.Errorf("a frame of %d bytes is over the limit of %d", length, limit)
	}
	payload := make([]byte, length)
	_, err := io.ReadFull(r, payload)
	return Kind(header[0]), payload, err
}

// Send writes message as a frame of JSON.
func Send[T any](w io.Writer, kind Kind, message T) error {
	payload, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return Write(w, kind, payload)
}

// Receive reads a frame of JSON that must be of that kind.
func Receive[T any](r io.Reader, kind Kind) (message T, err error) {
	limit := uint32(MaxData)
	if kind == KindRequest {
		limit = maxRequest
	}
	got, payload, err := read(r, limit)
	if err != nil {
		return message, err
	}
	if got != kind {
		return message, fmt.Errorf("got a frame of kind %d in place of kind %d", got, kind)
	}
	return message, json.Unmarshal(payload, &message)
}
