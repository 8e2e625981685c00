package wire

import (
	"errors"
	"reflect"
	"testing"
	"time"
)

const (
	fid1, fid2 = "\x01\x00\x00\x00", "\x02\x00\x00\x00"
	zero4      = "\x00\x00\x00\x00"
	seven8     = "\x07\x00\x00\x00" + zero4
	nameA      = "\x01\x00a"
)

var samples = []struct {
	kind Type
	body string
	want Request
}{
	{Tversion, "\x00\x20\x00\x00\x08\x009P2000.L", Version{Msize: 8192, Dialect: Dialect}},
	{Tflush, "\x05\x01", Flush{Old: 0x105}},
	{Twalk, fid1 + fid2 + "\x02\x00" + nameA + "\x00\x00", Walk{Fid: 1, New: 2, Names: []string{"a", ""}}},
	{Tlcreate, fid1 + nameA + "\x82\x00\x00\x00\xa4\x81\x00\x00" + zero4, Create{At: Place{1, "a"}, Flags: OpenReadWrite | OpenExclusive, Perm: 0o644}},
	{Tmkdir, fid1 + nameA + "\xed\x21\x00\x00" + zero4, Make{At: Place{1, "a"}, Mode: Directory | 0o755}},
	{Tlink, fid1 + fid2 + nameA, Hardlink{At: Place{1, "a"}, Fid: 2}},
	{Tunlinkat, fid1 + nameA + "\x00\x02\x00\x00", Unlink{At: Place{1, "a"}, IsDir: true}},
	{Twrite, fid1 + seven8 + fid2 + "hi", Write{Fid: 1, Offset: 7, Data: []byte("hi")}},
	{Tgetlock, fid1 + "\x01" + seven8 + seven8 + fid2 + nameA, Getlock{Fid: 1, Range: Range{7, 7, 2, "a"}}},
	{
		Tsetattr, fid1 + "\x28\x01\x00\x00" + zero4 + zero4 + zero4 + seven8 + seven8 + seven8 + seven8 + seven8,
		Setattr{Fid: 1, Size: new(uint64(7)), Mtime: new(time.Unix(7, 7))},
	},
}

func TestParse(t *testing.T) {
	for _, s := range samples {
		if got, err := Parse(s.kind, []byte(s.body)); err != nil || !reflect.DeepEqual(got, s.want) {
			t.Errorf("type %d: got %+v, %v; want %+v", s.kind, got, err, s.want)
		}
		padded := s.body + "x"
		for size := range len(padded) + 1 {
			if _, err := Parse(s.kind, []byte(padded[:size])); size != len(s.body) && !errors.Is(err, EPROTO) {
				t.Errorf("type %d with %d of %d bytes: got %v, want EPROTO", s.kind, size, len(s.body), err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples {
		f.Add(uint8(s.kind), []byte(s.body))
	}
	f.Fuzz(func(t *testing.T, kind uint8, body []byte) {
		request, err := Parse(Type(kind), body)
		if (request == nil) == (err == nil) {
			t.Fatalf("got %+v and %v", request, err)
		}
		if walk, ok := request.(Walk); ok && len(walk.Names) > MaxWalkNames {
			t.Fatalf("a walk of %d names", len(walk.Names))
		}
	})
}
