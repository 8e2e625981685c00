package layout

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
)

// bundleText is the Bundle message of Sigstore's protobuf specifications, for
// a blob that a plain key has signed, with no entry in a transparency log.
const bundleText = `{
  "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
  "verificationMaterial": {"publicKey": {"hint": "%s"}},
  "messageSignature": {
    "messageDigest": {"algorithm": "SHA2_256", "digest": "%s"},
    "signature": "%s"
  }
}
`

// MarshalBundle returns the Sigstore bundle for a signature of message by the
// public key whose PKIX encoding is given. The bundle says nothing else, so it
// is checked by making it again.
func MarshalBundle(publicKey, message, signature []byte) []byte {
	hint, digest := sha256.Sum256(publicKey), sha256.Sum256(message)
	encode := base64.StdEncoding.EncodeToString
	return fmt.Appendf(nil, bundleText, encode(hint[:]), encode(digest[:]), encode(signature))
}
