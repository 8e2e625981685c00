package layout

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hatchery/hatchery/internal/hint"
)

// PublicKeyType is the PEM type of a public key.
const PublicKeyType = "PUBLIC KEY"

// maxKey is the most bytes of a key file that are read.
const maxKey = 64 << 10

// ReadKey returns the PEM block that ref stands for. As with cosign, that is a
// file's path or env://NAME; it may also be the PEM text itself, which no
// error repeats.
func ReadKey(ref string) (*pem.Block, error) {
	if strings.Contains(ref, "-----BEGIN") {
		return decodeKey("the text given", strings.NewReader(ref))
	}
	if name, ok := strings.CutPrefix(ref, "env://"); ok {
		if os.Getenv(name) == "" {
			return nil, fmt.Errorf("the environment variable %s is empty", name)
		}
		return decodeKey(ref, strings.NewReader(os.Getenv(name)))
	}
	if scheme, _, ok := strings.Cut(ref, "://"); ok {
		return nil, hint.Wrap(fmt.Errorf("keys at %s:// are not supported", scheme), "give a file, or env://NAME")
	}
	if ref == "" {
		return nil, errors.New("none is given")
	}
	f, err := os.Open(ref)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return decodeKey(ref, f)
}

func decodeKey(place string, r io.Reader) (*pem.Block, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxKey), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, fmt.Errorf("%s holds no key in PEM form", place)
	}
	return block, nil
}
