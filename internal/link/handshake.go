package link

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A Secret is known to the two ends of one boot, and to nobody else.
type Secret [32]byte

// NewSecret returns a random secret.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // it never fails
	return s
}

// Versions is the range of protocol versions that one end speaks.
type Versions struct{ Oldest, Newest uint16 }

// An Identity is what one end brings to the handshake.
type Identity struct {
	Secret   Secret
	Versions Versions
}

// ErrWrongSecret means that the peer does not know this boot's secret.
var ErrWrongSecret = errors.New("the peer does not know this boot's secret")

// A VersionError means that the peer knows the secret, but the two ends have
// no protocol version in common.
type VersionError struct{ Ours, Theirs Versions }

func (e *VersionError) Error() string {
	return fmt.Sprintf("the peer speaks protocol versions %d to %d, and this program %d to %d",
		e.Theirs.Oldest, e.Theirs.Newest, e.Ours.Oldest, e.Ours.Newest)
}

var magic = [8]byte{'H', 'A', 'T', 'C', 'H', 'E', 'R', 'Y'}

// hello opens the handshake. Its layout is the same in every version.
type hello struct {
	Magic    [8]byte
	Versions Versions
	Nonce    [32]byte
}

// greetings is what both proofs cover. Each end's fresh nonce keeps an old
// proof from being replayed to it.
type greetings struct{ Guest, Host hello }

type proof [sha256.Size]byte

// Greet runs the guest's side of the handshake, which speaks first, and
// returns the agreed version. To time it out, close the connection.
func (id Identity) Greet(conn io.ReadWriter) (uint16, error) {
	g := greetings{Guest: id.hello()}
	if err := binary.Write(conn, binary.BigEndian, g.Guest); err != nil {
		return 0, err
	}
	if err := readHello(conn, &g.Host); err != nil {
		return 0, err
	}
	if err := id.prove(conn, "guest", g); err != nil {
		return 0, err
	}
	if err := id.verify(conn, "host", g); err != nil {
		return 0, err
	}
	return id.agree(g.Host.Versions)
}

// Answer runs the host's side of the handshake, and returns the agreed
// version. It proves nothing to a peer that has not proved itself.
func (id Identity) Answer(conn io.ReadWriter) (uint16, error) {
	g := greetings{Host: id.hello()}
	if err := readHello(conn, &g.Guest); err != nil {
		return 0, err
	}
	if err := binary.Write(conn, binary.BigEndian, g.Host); err != nil {
		return 0, err
	}
	if err := id.verify(conn, "guest", g); err != nil {
		return 0, err
	}
	if err := id.prove(conn, "host", g); err != nil {
		return 0, err
	}
	return id.agree(g.Guest.Versions)
}

func (id Identity) hello() hello {
	return hello{Magic: magic, Versions: id.Versions, Nonce: NewSecret()}
}

func readHello(r io.Reader, h *hello) error {
	if err := binary.Read(r, binary.BigEndian, h); err != nil {
		return err
	}
	if h.Magic != magic {
		return errors.New("the peer is not Hatchery")
	}
	return nil
}

func (id Identity) proof(role string, g greetings) []byte {
	mac := hmac.New(sha256.New, id.Secret[:])
	mac.Write([]byte(role))
	_ = binary.Write(mac, binary.BigEndian, g) // a hash takes everything
	return mac.Sum(nil)
}

func (id Identity) prove(w io.Writer, role string, g greetings) error {
	_, err := w.Write(id.proof(role, g))
	return err
}

func (id Identity) verify(r io.Reader, role string, g greetings) error {
	var got proof
	if _, err := io.ReadFull(r, got[:]); err != nil {
		return err
	}
	if !hmac.Equal(got[:], id.proof(role, g)) {
		return ErrWrongSecret
	}
	return nil
}

func (id Identity) agree(theirs Versions) (uint16, error) {
	version := min(id.Versions.Newest, theirs.Newest)
	if version < max(id.Versions.Oldest, theirs.Oldest) {
		return 0, &VersionError{id.Versions, theirs}
	}
	return version, nil
}
