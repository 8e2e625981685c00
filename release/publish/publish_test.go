package publish_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/publish"
)

var debDigest = strings.Repeat("ab", 32)

var baseFiles = map[string]string{"trixie": "13.8", "noble": "13ubuntu10"}

func lock(suite string) []byte {
	return fmt.Appendf(nil, `{"format": 1, "suite": %q, "architecture": "amd64", "layers": [{}], "packages": [
		{"name": "base-files", "version": %q, "architecture": "amd64", "path": "pool/b.deb", "size": 1, "digest": "sha256:%[3]s"},
		{"name": "libstdc++6", "version": "1:14.2+dfsg-1~1", "architecture": "amd64", "source": "gcc-14",
		 "path": "pool/l.deb", "size": 1, "digest": "sha256:%[3]s"}]}`, suite, baseFiles[suite], debDigest)
}

func built() releasetest.Files {
	return releasetest.Files{
		"base.vhdx":  slices.Concat(releasetest.Noise(1, 300<<10), make([]byte, 1<<20)),
		"tools.vhdx": []byte("packed, so without a lock"),
		"initrd.img": []byte("initrd"), "kernel": []byte("kernel"), "modules.img": []byte("modules"),
		"base.lock.json": lock("trixie"), "initrd.lock.json": lock("trixie"), "kernel.lock.json": lock("trixie"),
		"cosign.key": []byte("never to be published"), "unbuilt.lock.json": lock("trixie"),
	}
}

func TestWrite(t *testing.T) {
	p, in := releasetest.NewPublisher(t), built()
	dir := p.Publish(t, "v1.2.3", in)
	got := releasetest.Read(t, dir)
	want := strings.Fields(`SHA256SUMS SHA256SUMS.sig SHA256SUMS.sigstore.json
		base.cdx.json base.lock.json base.vhdx.index base.vhdx.zst initrd.cdx.json initrd.img initrd.lock.json
		kernel kernel.cdx.json kernel.lock.json manifest.json modules.img tools.vhdx.index tools.vhdx.zst`)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(got))); diff != "" {
		t.Error(diff)
	}
	if !maps.EqualFunc(got, releasetest.Read(t, p.Publish(t, "v1.2.3", in)), bytes.Equal) {
		t.Error("the same inputs gave another release")
	}
	var m release.Manifest
	if err := json.Unmarshal(got["manifest.json"], &m); err != nil {
		t.Fatal(err)
	}
	if m.Images[0] != releasetest.Describe("base.vhdx", in["base.vhdx"]) || m.Imgbuild == "" || !strings.HasPrefix(m.Go, "go") {
		t.Errorf("the manifest is %+v", m)
	}

	sums := exec.Command(testenv.Tool(t, "sha256sum"), "--check", "--strict", "SHA256SUMS")
	sums.Dir = dir
	if out, err := sums.CombinedOutput(); err != nil || bytes.Count(out, []byte(": OK\n")) != len(want)-3 {
		t.Errorf("sha256sum: %v\n%s", err, out)
	}
	image, err := exec.Command(testenv.Tool(t, "zstd"), "-dc", filepath.Join(dir, "base.vhdx.zst")).Output()
	if err != nil || !bytes.Equal(image, in["base.vhdx"]) {
		t.Errorf("zstd gave %d other bytes: %v", len(image), err)
	}
}

func TestSBOM(t *testing.T) {
	testenv.Heavy(t)
	p := releasetest.NewPublisher(t)
	for suite, vendor := range map[string]string{"trixie": "debian", "noble": "ubuntu"} {
		image := []byte("image")
		files := releasetest.Read(t, p.Publish(t, "v1", releasetest.Files{"base.vhdx": image, "base.lock.json": lock(suite)}))
		var bom cdx.BOM
		if err := json.Unmarshal(files["base.cdx.json"], &bom); err != nil {
			t.Fatal(err)
		}
		purl := "pkg:deb/" + vendor + "/libstdc%2B%2B6@1:14.2%2Bdfsg-1~1?arch=amd64&distro=" + suite + "&upstream=gcc-14"
		if diff := cmp.Diff([]cdx.Component{{
			BOMRef: purl, Type: "library", Name: "libstdc++6", Version: "1:14.2+dfsg-1~1", PackageURL: purl,
			Hashes: &[]cdx.Hash{{Algorithm: "SHA-256", Value: debDigest}},
		}}, (*bom.Components)[1:]); diff != "" {
			t.Error(diff)
		}
		if subject := bom.Metadata.Component; bom.BOMFormat != "CycloneDX" || (*subject.Hashes)[0].Value != releasetest.Describe("", image).SHA256 {
			t.Errorf("the %s document describes %+v", bom.BOMFormat, subject)
		}
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	testenv.Heavy(t)
	p := releasetest.NewPublisher(t)
	out := p.Publish(t, "v1", built())
	before := releasetest.Read(t, out)
	extra := releasetest.Dir(t, releasetest.Files{"Kernel": {1}, "SHA256SUMS": {1}, "base.vhdx": {1}, "notes": {}})
	image := releasetest.Files{"base.vhdx": {1}}
	for _, test := range []struct {
		in           releasetest.Files
		attach, want string
	}{
		{releasetest.Files{"notes.txt": {1}}, "", "holds no image, initrd or kernel"},
		{releasetest.Files{"kernel": {1}}, "", "modules.img"},
		{releasetest.Files{"base.vhdx": {}}, "", "base.vhdx is empty"},
		{releasetest.Files{"my image.vhdx": {1}}, "", `"my image.vhdx" is not a name`},
		{releasetest.Files{"base.vhdx": {1}, "base.lock.json": []byte("{")}, "", "cannot read the lock"},
		{built(), "Kernel", "two of its files would be named kernel"},
		{image, "SHA256SUMS", "two of its files would be named SHA256SUMS"},
		{image, "base.vhdx", "base.vhdx is listed twice"},
		{image, "notes", "notes is empty"},
		{image, "absent", "absent"},
	} {
		opts := publish.Options{In: releasetest.Dir(t, test.in), Out: out, Version: "v2", Signer: p.Signer}
		if test.attach != "" {
			opts.Attach = []string{filepath.Join(extra, test.attach)}
		}
		if _, err := publish.Write(t.Context(), opts); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if !maps.EqualFunc(before, releasetest.Read(t, out), bytes.Equal) {
			t.Fatalf("%s: the earlier release has changed", test.want)
		}
	}
}
