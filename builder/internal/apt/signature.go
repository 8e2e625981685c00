package apt

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/hatchery/hatchery/internal/hint"
)

const maxSignatures = 32

var errUnsigned = hint.Wrap(errors.New("its release file has no signature"),
	"check that the address is a signed repository's, and that no proxy answers in its place")

// verifyInline returns the signed text of an InRelease file, and nothing that
// stands before or after it.
func verifyInline(signed, key []byte) ([]byte, error) {
	block, _ := clearsign.Decode(signed)
	if block == nil {
		return nil, errUnsigned
	}
	if err := verify(block.Bytes, block.ArmoredSignature.Body, key); err != nil {
		return nil, err
	}
	return block.Plaintext, nil
}

func verifyDetached(text, signatures, key []byte) error {
	if block, err := armor.Decode(bytes.NewReader(signatures)); err == nil {
		return verify(text, block.Body, key)
	}
	return verify(text, bytes.NewReader(signatures), key)
}

// verify wants one good signature by one of the keys. It judges them one at a
// time, since the library stops at the first whose key it knows, and an expired
// key would then hide its successor.
func verify(text []byte, signatures io.Reader, key []byte) error {
	keyring, err := openpgp.ReadKeyRing(bytes.NewReader(key))
	if err != nil {
		return fmt.Errorf("cannot read its key: %w", err)
	}
	var strangers []string
	var refusal error
	packets := packet.NewOpaqueReader(signatures)
	for range maxSignatures {
		opaque, err := packets.Next()
		if err != nil {
			break
		}
		parsed, err := opaque.Parse()
		signature, ok := parsed.(*packet.Signature)
		if err != nil || !ok || signature.IssuerKeyId == nil {
			continue
		}
		var alone bytes.Buffer
		if err := opaque.Serialize(&alone); err != nil {
			return err
		}
		issuer := fmt.Sprintf("%016X", *signature.IssuerKeyId)
		_, err = openpgp.CheckDetachedSignature(keyring, bytes.NewReader(text), &alone, nil)
		if err == nil && signature.Hash == crypto.SHA1 {
			err = errors.New("it rests on SHA-1")
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(err, pgperrors.ErrUnknownIssuer):
			strangers = append(strangers, issuer)
		default:
			refusal = fmt.Errorf("its release file has a bad signature by the key %s: %w", issuer, err)
		}
	}
	switch {
	case errors.Is(refusal, pgperrors.ErrKeyExpired), errors.Is(refusal, pgperrors.ErrSignatureExpired):
		return hint.Wrap(refusal, "check this machine's clock; if that is right, put the repository's current key in the recipe")
	case refusal != nil:
		return hint.Wrap(refusal, "the file was damaged or changed after signing: try again later, or use another mirror")
	case len(strangers) > 0:
		return hint.Wrap(fmt.Errorf("its release file has no signature by the recipe's key, only by %s", strings.Join(strangers, ", ")),
			"if the repository has changed its key, put the new one in the recipe")
	}
	return errUnsigned
}
