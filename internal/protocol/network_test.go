package protocol

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func FuzzNetworkFrames(f *testing.F) {
	f.Add(AppendFrame(AppendFrame(nil), []byte("head"), []byte("body")))
	f.Add(AppendFrame(nil, make([]byte, MaxPacket)))
	f.Add([]byte{0})
	f.Add([]byte{0, 5})
	f.Fuzz(func(t *testing.T, stream []byte) {
		var again []byte
		r, buf := bytes.NewReader(stream), new([MaxPacket]byte)
		packet, err := ReadFrame(r, buf)
		for ; err == nil; packet, err = ReadFrame(r, buf) {
			again = AppendFrame(again, packet)
		}
		if !bytes.HasPrefix(stream, again) || errors.Is(err, io.EOF) != (len(again) == len(stream)) {
			t.Errorf("read %d of %d bytes, and then %v", len(again), len(stream), err)
		}
	})
}
