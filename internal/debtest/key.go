package debtest

import (
	"bytes"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// A Key signs archives.
type Key struct {
	entity *openpgp.Entity
	config *packet.Config
}

// NewKey returns a key that never expires.
func NewKey() *Key { return newKey(0) }

// NewExpiredKey returns a key that expired a day after [Made].
func NewExpiredKey() *Key { return newKey(24 * 60 * 60) }

func newKey(lifetime uint32) *Key {
	config := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: lifetime, Time: func() time.Time { return Made }}
	return &Key{must(openpgp.NewEntity("Test archive", "", "archive@example.org", config)), config}
}

// Public returns the public key in binary form, which a recipe's key file may have.
func (k *Key) Public() []byte {
	var out bytes.Buffer
	check(k.entity.Serialize(&out))
	return out.Bytes()
}

func signInline(text []byte, keys []*Key) []byte {
	var private []*packet.PrivateKey
	for _, k := range keys {
		private = append(private, k.entity.PrivateKey)
	}
	var out bytes.Buffer
	w := must(clearsign.EncodeMulti(&out, private, keys[0].config))
	must(w.Write(text))
	check(w.Close())
	return append(out.Bytes(), '\n')
}

func (k *Key) signDetached(text []byte) []byte {
	var out bytes.Buffer
	check(openpgp.ArmoredDetachSign(&out, k.entity, bytes.NewReader(text), k.config))
	return out.Bytes()
}
