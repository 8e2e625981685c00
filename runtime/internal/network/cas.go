package network

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/config"
)

// maxCAFile is several times the size of a system's whole bundle.
const maxCAFile = 1 << 20

// TrustedCAs returns the certificates in the files of network.ca_certificates,
// one PEM block each, sorted and without repeats. Whatever else the files
// hold, such as a private key, is left out.
func TrustedCAs(network config.Network) ([]string, error) {
	var cas []string
	for _, path := range network.CACertificates {
		found, err := readCAs(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the CA certificates in %q: %w", path, err)
		}
		cas = append(cas, found...)
	}
	slices.Sort(cas)
	return slices.Compact(cas), nil
}

func readCAs(path string) ([]string, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, hint.Wrap(errors.Unwrap(err), "correct the path in network.ca_certificates")
	}
	defer f.Close()
	return parseCAs(f)
}

func parseCAs(r io.Reader) (cas []string, err error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxCAFile+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxCAFile {
		return nil, errors.New("the file is larger than 1 MiB")
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("certificate %d: %w", len(cas)+1, err)
		}
		cas = append(cas, string(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})))
	}
	switch begun := bytes.Count(text, []byte("-----BEGIN CERTIFICATE-----")); {
	case begun == 0:
		return nil, hint.Wrap(errors.New("the file has no PEM certificate"),
			`export it as "Base-64 encoded X.509", or convert it: openssl x509 -inform der -in ca.cer -out ca.pem`)
	case begun != len(cas):
		return nil, errors.New("a certificate is cut short or damaged")
	}
	return cas, nil
}

// rootsWith returns what the host trusts, and cas.
func rootsWith(cas []string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("cannot load the host's CA certificates: %w", err)
	}
	for _, ca := range cas {
		roots.AppendCertsFromPEM([]byte(ca))
	}
	return roots, nil
}
