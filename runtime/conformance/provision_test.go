package conformance

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func (p *project) mustProvision(t *testing.T) bool {
	t.Helper()
	return slices.Contains(must(p.Plan(bounded(t), ""))(t).Steps, "run the provision script")
}

func (p *project) disk(t *testing.T, role string) string {
	t.Helper()
	disks := must(p.Plan(bounded(t), ""))(t).Disks
	return disks[slices.IndexFunc(disks, func(d sandbox.Disk) bool { return d.Role == role })].File
}

func TestProvisioning(t *testing.T) {
	const settings = `
sandbox:
  network: {mode: none}
  persistent_paths: [/srv/kept]
  provision: |
    echo "as $(id -un), reading $(cat input)"
    if touch /workspace/new 2>/dev/null || grep -q /srv/kept /proc/mounts; then exit 9; fi
    cat /proc/sys/kernel/random/uuid >/stamp
    rm /usr/bin/nano; mv /usr/share/nano /usr/share/moved
    install -d -o www-data -m 750 /srv/kept; echo seeded >/srv/kept/file
    sleep 999 &
    test -e works
    echo finished`
	p := newProject(t, settings)
	writeFile(t, filepath.Join(p.dir, "input"), "the share")

	_, err := p.Boot(bounded(t), sandbox.BootOptions{})
	failsWith(t, err, "failed with status 1", "as root, reading the share")
	if strings.Contains(err.Error(), "finished") || !p.mustProvision(t) {
		t.Errorf("a failed script went on, or was cached: %v", err)
	}
	p.wantStopped(t)

	writeFile(t, filepath.Join(p.dir, "works"), "")
	var output strings.Builder
	s := p.bootWith(t, sandbox.BootOptions{Output: &output})
	equal(t, "the live output", output.String(), "as root, reading the share\nfinished\n")
	stamp := s.sh(t, `test ! -e /usr/bin/nano -a ! -e /usr/share/nano -a -e /usr/share/moved/sh.nanorc; cat /stamp`)
	equal(t, "the seeded volume", s.sh(t, `stat -c '%U %a' /srv/kept; sudo cat /srv/kept/file; sudo ls -A /srv/kept`), "www-data 750\nseeded\nfile")
	t.Run("the layer was cleanly unmounted", func(t *testing.T) { wantClean(t, p.disk(t, "layer")) })

	_, err = p.Boot(bounded(t), sandbox.BootOptions{Reprovision: true})
	failsWith(t, err, "while it is running")
	output.Reset()
	s = p.bootWith(t, sandbox.BootOptions{Restart: true, Output: &output})
	equal(t, "the stamp and the output after a reboot", s.sh(t, `cat /stamp`)+output.String(), stamp)

	s = p.bootWith(t, sandbox.BootOptions{Restart: true, Reprovision: true})
	if s.sh(t, `cat /stamp`) == stamp {
		t.Error("the script did not run again")
	}

	writeFile(t, filepath.Join(p.base, "ca.pem"), newAuthority(t))
	otherImage := filepath.Join(p.base, "other.vhdx")
	packImage(t, otherImage, nil)
	for change, want := range map[string]bool{
		settings + "\n  memory: 1024":           false,
		settings + "\n    echo more":            true,
		settings + "\n  base_image: other.vhdx": true,
		strings.Replace(settings, "mode: none", "mode: none, ca_certificates: [ca.pem]", 1): true,
	} {
		p.configure(t, change)
		equal(t, "provisioning again for "+change, p.mustProvision(t), want)
	}
}

// newAuthority returns the PEM of a certificate that nobody has seen before.
func newAuthority(t *testing.T) string {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)}))
}
