package link

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
)

type duplex struct {
	io.Reader
	io.Writer
}

type meeting struct {
	version           uint16
	hostErr, guestErr error
	// The bytes that each end sent.
	fromHost, fromGuest bytes.Buffer
}

func meet(host, guest Identity) *meeting {
	m := new(meeting)
	a, b := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer b.Close()
		_, m.guestErr = guest.Greet(duplex{b, io.MultiWriter(b, &m.fromGuest)})
	}()
	m.version, m.hostErr = host.Answer(duplex{a, io.MultiWriter(a, &m.fromHost)})
	_ = a.Close()
	<-done
	return m
}

func TestHandshake(t *testing.T) {
	secret := NewSecret()
	host := Identity{secret, Versions{2, 4}}

	good := meet(host, Identity{secret, Versions{1, 3}})
	if good.version != 3 || good.hostErr != nil || good.guestErr != nil {
		t.Fatalf("got version %d, %v, %v; want the newest in common", good.version, good.hostErr, good.guestErr)
	}
	if bytes.Contains(append(good.fromHost.Bytes(), good.fromGuest.Bytes()...), secret[:]) {
		t.Error("the secret was sent")
	}

	wrong := meet(host, Identity{NewSecret(), Versions{1, 3}})
	if !errors.Is(wrong.hostErr, ErrWrongSecret) || wrong.guestErr == nil || wrong.fromHost.Len() >= good.fromHost.Len() {
		t.Errorf("with a wrong secret: %v, %v, and the host sent %d bytes", wrong.hostErr, wrong.guestErr, wrong.fromHost.Len())
	}

	old := meet(host, Identity{secret, Versions{1, 1}})
	for _, err := range []error{old.hostErr, old.guestErr} {
		if _, ok := errors.AsType[*VersionError](err); !ok {
			t.Errorf("with no version in common: %v", err)
		}
	}

	if _, err := host.Answer(duplex{&good.fromGuest, io.Discard}); !errors.Is(err, ErrWrongSecret) {
		t.Errorf("a replayed guest: %v", err)
	}
	if _, err := host.Greet(duplex{&good.fromHost, io.Discard}); !errors.Is(err, ErrWrongSecret) {
		t.Errorf("a replayed host: %v", err)
	}
	mirror := new(bytes.Buffer)
	if _, err := host.Greet(mirror); !errors.Is(err, ErrWrongSecret) {
		t.Errorf("a peer that only echoes: %v", err)
	}
}
