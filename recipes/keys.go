package recipes

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

func (o origin) readKey(v yamlfile.Value) ([]byte, error) {
	data, err := o.content(v)
	if err != nil {
		return nil, err
	}
	var keys openpgp.EntityList
	if data, err = dearmor(data); err == nil {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	const export = "export the public key with gpg --export --armor"
	switch {
	case err != nil:
		return nil, hint.Wrap(v.Errorf("the file is not an OpenPGP public key: %w", err), export)
	case len(keys) == 0:
		return nil, hint.Wrap(v.Errorf("the file holds no key"), export)
	case slices.ContainsFunc(keys, func(key *openpgp.Entity) bool { return key.PrivateKey != nil }):
		return nil, hint.Wrap(v.Errorf("the file holds a private key"), export)
	}
	return data, nil
}

// dearmor returns the packets of every armoured public key in data, or data
// itself if it has none.
func dearmor(data []byte) ([]byte, error) {
	begin := "-----BEGIN " + openpgp.PublicKeyType + "-----"
	text, err := yamlfile.Text(data)
	if err != nil || !strings.Contains(text, begin) {
		return data, err
	}
	var packets bytes.Buffer
	for _, rest := range strings.Split(text, begin)[1:] {
		block, err := armor.Decode(strings.NewReader(begin + rest))
		if err != nil {
			return nil, err
		}
		if _, err := io.Copy(&packets, block.Body); err != nil {
			return nil, err
		}
	}
	return packets.Bytes(), nil
}
