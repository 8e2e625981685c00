package chunk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hatchery/hatchery/internal/testenv"
)

// prose returns bytes that compress, though no two chunks of them are alike.
func prose(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "line %d of %d\n", random.IntN(5000), random.IntN(9))
	}
	return text[:size]
}

func compress(t testing.TB, image io.Reader) ([]byte, Index) {
	t.Helper()
	var frames bytes.Buffer
	index, err := Compress(t.Context(), &frames, image)
	if err != nil {
		t.Fatal(err)
	}
	return frames.Bytes(), index
}

func TestRoundTrip(t *testing.T) {
	expander, err := NewExpander()
	if err != nil {
		t.Fatal(err)
	}
	for _, image := range [][]byte{nil, {7}, prose(shortest), make([]byte, 2*longest+1), prose(1 << 20)} {
		frames, made := compress(t, bytes.NewReader(image))
		data, _ := made.MarshalBinary()
		index, err := ParseIndex(data)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		for i, c := range index {
			plain, err := expander.Expand(c, frames[c.Frame.Offset:c.Frame.End()])
			if err != nil || len(plain) > longest || len(plain) < shortest && i < len(index)-1 {
				t.Fatalf("chunk %d has %d bytes: %v", i, len(plain), err)
			}
			got = append(got, plain...)
		}
		if !bytes.Equal(got, image) {
			t.Errorf("an image of %d bytes came back changed", len(image))
		}
	}
}

func TestAnInsertionChangesFewChunks(t *testing.T) {
	testenv.Heavy(t)
	image := prose(3 << 20)
	_, before := compress(t, bytes.NewReader(image))
	_, after := compress(t, bytes.NewReader(slices.Insert(image, 1<<20, []byte("new")...)))
	changed := slices.DeleteFunc(after, func(a Chunk) bool {
		// The frames must match too: what an encoder saw earlier may not count.
		return slices.ContainsFunc(before, func(b Chunk) bool { return a.Frame.Digest == b.Frame.Digest })
	})
	if len(before) < 10 || len(changed) != 1 {
		t.Errorf("%d of %d chunks changed", len(changed), len(before))
	}
}

func TestCoresAndReadSizesChangeNothing(t *testing.T) {
	image := prose(2 << 20)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want, _ := compress(t, bytes.NewReader(image))
	runtime.GOMAXPROCS(3)
	if got, _ := compress(t, iotest.HalfReader(bytes.NewReader(image))); !bytes.Equal(got, want) {
		t.Error("the frames differ")
	}
}

func TestCompressFails(t *testing.T) {
	broken := errors.New("broken")
	image := func() io.Reader { return bytes.NewReader(make([]byte, 40*longest)) }
	if _, err := Compress(t.Context(), io.Discard, io.MultiReader(image(), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("reading: %v", err)
	}
	r, w := io.Pipe()
	_ = r.CloseWithError(broken)
	if _, err := Compress(t.Context(), w, image()); !errors.Is(err, broken) {
		t.Errorf("writing: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Compress(ctx, io.Discard, image()); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
}

func TestParseIndexRefuses(t *testing.T) {
	marshal := func(r record) string {
		data, _ := Index{}.with(r).MarshalBinary()
		return string(data)
	}
	good := marshal(record{Size: 1, FrameSize: 1})
	for want, data := range map[string]string{
		"not an index":                 magic,
		"it has format 2":              magic + "\x02",
		"within the record of chunk 0": good[:len(good)-1],
		"chunk 0 is not between 1":     marshal(record{Size: 0, FrameSize: 1}),
		"and 4194304 bytes":            marshal(record{Size: 1, FrameSize: MaxSize + 1}),
		"more than 262144 chunks":      good + strings.Repeat(good[len(magic)+1:], MaxCount),
	} {
		if _, err := ParseIndex([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParseIndex(f *testing.F) {
	seed, _ := Index{}.with(record{Size: 9, FrameSize: 5}).with(record{Size: MaxSize, FrameSize: 1}).MarshalBinary()
	f.Add(seed)
	f.Add(seed[:len(magic)+1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := ParseIndex(data); err == nil {
			if again, _ := index.MarshalBinary(); !bytes.Equal(again, data) {
				t.Errorf("%x came back as %x", data, again)
			}
		}
	})
}
