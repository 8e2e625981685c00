package packages

import (
	"slices"
	"strings"
	"testing"
)

const sampleStatus = `Package: zlib1g
Status: hold ok installed
Installed-Size: 3
Architecture: amd64
Version: 1:1.3-1
Description: compression
 Package: not-a-field
 .
 Version: 9

Package: removed
Status: deinstall ok config-files

Package: wanted
Status: install ok not-installed

package: adduser
status: install ok unpacked
version: 3`

func TestParseStatus(t *testing.T) {
	want := []Package{{"adduser", "3", "", 0}, {"zlib1g", "1:1.3-1", "amd64", 3072}}
	for _, status := range []string{sampleStatus, strings.ReplaceAll(sampleStatus+"\n\n\n", "\n", "\r\n")} {
		if got := parseStatus(status); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func FuzzParseStatus(f *testing.F) {
	f.Add(sampleStatus)
	f.Fuzz(func(t *testing.T, status string) {
		for _, p := range parseStatus(status) {
			if p.Name == "" || p.Size < 0 || strings.Contains(p.Name+p.Version+p.Architecture, "\n") {
				t.Errorf("got %+v", p)
			}
		}
	})
}
