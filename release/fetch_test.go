package release_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hatchery/hatchery/internal/releasetest"
	"github.com/hatchery/hatchery/internal/testenv"
	"github.com/hatchery/hatchery/release"
)

const mib = 1 << 20

// fetch fetches a file to path, and checks that it is the one that was published.
func fetch(t *testing.T, location, key, path string, want []byte, reuse ...string) release.Transfer {
	t.Helper()
	r, err := open(t.Context(), location, key)
	if err != nil {
		t.Fatal(err)
	}
	transfer, err := r.Fetch(t.Context(), filepath.Base(path), path, reuse)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s has other bytes than were published (%v)", path, err)
	}
	return transfer
}

func TestFetchReusesChunks(t *testing.T) {
	p := releasetest.NewPublisher(t)
	old, added := releasetest.Noise(1, 8*mib), releasetest.Noise(2, mib/4)
	updated := slices.Concat(old[:2*mib], added, old[2*mib:6*mib], old[6*mib+999:])
	first := p.Publish(t, "v1", releasetest.Files{"base.vhdx": old})
	second := p.Publish(t, "v2", releasetest.Files{"base.vhdx": updated})

	for _, test := range []struct {
		summary  string
		fault    releasetest.Fault
		damage   func(cached string)
		most     int64
		requests int
	}{
		{summary: "two changes take two requests", most: mib, requests: 2},
		{summary: "or one, if Range is ignored", fault: releasetest.Fault{IgnoreRange: true}, most: 7 * mib, requests: 1},
		{summary: "a damaged chunk takes one more", damage: func(cached string) { releasetest.Flip(t, cached) }, most: 3 * mib / 2, requests: 3},
		{summary: "so does a lost end", damage: func(cached string) { _ = os.Truncate(cached, 8*mib-1) }, most: 3 * mib / 2, requests: 3},
		{summary: "without an index all is fetched", damage: func(cached string) { _ = os.Remove(cached + release.IndexSuffix) }, most: 9 * mib, requests: 1},
	} {
		t.Run(test.summary, func(t *testing.T) {
			cached := filepath.Join(t.TempDir(), "base.vhdx")
			fetch(t, first, p.Key, cached, old)
			if test.damage != nil {
				test.damage(cached)
			}
			server := releasetest.Serve(t, second)
			server.Reset(second, test.fault)
			got := fetch(t, server.URL, p.Key, filepath.Join(t.TempDir(), "base.vhdx"), updated, cached)
			if n := server.Requests("base.vhdx.zst"); got.Downloaded > test.most || n != test.requests {
				t.Errorf("%+v in %d requests, want at most %d bytes in %d", got, n, test.most, test.requests)
			}
			if extra := server.Sent() - got.Downloaded; !test.fault.IgnoreRange && (extra < 0 || extra > 2000) {
				t.Errorf("%+v, but the server sent %d", got, server.Sent())
			}
		})
	}
}

func TestFetchTakesARepeatedChunkOnce(t *testing.T) {
	testenv.Heavy(t)
	p := releasetest.NewPublisher(t)
	image := bytes.Repeat(releasetest.Noise(1, mib), 5)
	dir := p.Publish(t, "v1", releasetest.Files{"base.vhdx": image})
	if got := fetch(t, dir, p.Key, filepath.Join(t.TempDir(), "base.vhdx"), image); got.Downloaded > 2*mib {
		t.Errorf("got %+v", got)
	}
}

func TestFetchKeepsWhatIsGood(t *testing.T) {
	testenv.Heavy(t)
	p := releasetest.NewPublisher(t)
	content := releasetest.Noise(1, 4*mib)
	dir := p.Publish(t, "v1", releasetest.Files{"base.vhdx": content, "initrd.img": content})
	for _, test := range []struct {
		summary      string
		left         []byte
		image, asset int64 // the most that each may download, in MiB
	}{
		{"a prefix", content[:3*mib+5], 2, 1},
		{"all of it", content, 1, 0},
		{"too much", slices.Concat(content, []byte("more")), 1, 0},
		{"zeros after a power cut", slices.Concat(content[:3*mib], make([]byte, mib/2)), 2, 5},
	} {
		for name, most := range map[string]int64{"base.vhdx": test.image, "initrd.img": test.asset} {
			path := filepath.Join(releasetest.Dir(t, releasetest.Files{name: test.left}), name)
			if got := fetch(t, dir, p.Key, path, content); got.Downloaded > most*mib {
				t.Errorf("%s, with %s left: %+v", name, test.summary, got)
			}
		}
	}
}
