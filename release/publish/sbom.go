package publish

import (
	"io"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"
	"github.com/package-url/packageurl-go"

	"github.com/hatchery/hatchery/builder"
	"github.com/hatchery/hatchery/release"
)

var hashAlgorithms = map[string]cdx.HashAlgorithm{"sha256": cdx.HashAlgoSHA256, "sha512": cdx.HashAlgoSHA512}

// writeSBOM writes a CycloneDX document that lists the packages of subject. It
// has no time, and its serial number follows from the subject.
func writeSBOM(w io.Writer, m release.Manifest, subject release.File, lock *builder.Lock) error {
	vendor := distribution(lock)
	var components []cdx.Component
	for _, p := range lock.Installed() {
		qualifiers := map[string]string{"arch": p.Architecture, "distro": lock.Suite}
		if p.Source != "" {
			qualifiers["upstream"] = p.Source // advisories name source packages
		}
		purl := packageurl.NewPackageURL(packageurl.TypeDebian, vendor, p.Name, p.Version, packageurl.QualifiersFromMap(qualifiers), "").ToString()
		algorithm, digest, _ := strings.Cut(p.Digest, ":")
		components = append(components, cdx.Component{
			BOMRef: purl, Type: cdx.ComponentTypeLibrary, Name: p.Name, Version: p.Version, PackageURL: purl,
			Hashes: &[]cdx.Hash{{Algorithm: hashAlgorithms[algorithm], Value: digest}},
		})
	}
	bom := cdx.NewBOM()
	bom.SerialNumber = uuid.NewSHA1(uuid.NameSpaceURL, []byte("hatchery:"+m.Version+":"+subject.Name+":"+subject.SHA256)).URN()
	bom.Components = &components
	bom.Metadata = &cdx.Metadata{
		Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "imgbuild", Version: m.Imgbuild}}},
		Component: &cdx.Component{
			BOMRef: subject.Name, Type: cdx.ComponentTypeFile, Name: subject.Name, Version: m.Version,
			Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: subject.SHA256}},
		},
	}
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).EncodeVersion(bom, cdx.SpecVersion1_6)
}

// distribution names the one that a lock is of, as package URLs do. A lock
// names no archive, but Ubuntu always has a base-files of its own.
func distribution(lock *builder.Lock) string {
	for _, p := range lock.Packages {
		if p.Name == "base-files" && strings.Contains(p.Version, "ubuntu") {
			return "ubuntu"
		}
	}
	return "debian"
}
