//go:build linux

package nic

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/hatchery/hatchery/internal/protocol"
)

// localCAs holds the certificates that we added to the bundle, one a file.
// There update-ca-certificates finds them again.
const localCAs = "/usr/local/share/ca-certificates/hatchery"

// writeTrust does to the bundle what update-ca-certificates would, which takes
// seconds. A certificate that the image has of its own is left to the image,
// so that taking ours away never takes one of those.
func writeTrust(root *os.Root, cas []string) error {
	if err := replace(root, protocol.CAExtras, strings.Join(cas, ""), 0o644); err != nil {
		return err
	}
	earlier, err := fs.ReadDir(root.FS(), localCAs[1:])
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(earlier)+len(cas) == 0 {
		return nil
	}
	bundle, err := read(root, protocol.CABundle)
	if err != nil {
		return err
	}
	for _, entry := range earlier {
		ca, err := read(root, localCAs+"/"+entry.Name())
		if err != nil {
			return err
		}
		bundle = strings.ReplaceAll(bundle, ca, "")
	}
	if err := root.RemoveAll("." + localCAs); err != nil {
		return err
	}
	if bundle != "" && !strings.HasSuffix(bundle, "\n") {
		bundle += "\n"
	}
	for _, ca := range cas {
		if strings.Contains(bundle, ca) {
			continue
		}
		bundle += ca
		// Named by content, so that a link to an earlier one leads nowhere.
		if err := replace(root, fmt.Sprintf("%s/%.8x.crt", localCAs, sha256.Sum256([]byte(ca))), ca, 0o644); err != nil {
			return err
		}
	}
	return replace(root, protocol.CABundle, bundle, 0o644)
}
