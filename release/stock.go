package release

import (
	"errors"
	"os"

	"github.com/hatchery/hatchery/release/internal/chunk"
)

var errStale = errors.New("a chunk on this machine is not what its index says")

type place struct {
	file   *os.File
	offset int64
}

// A stock knows where on this machine each chunk of an image can be read: in
// another image, or else at its first place in the one being written.
type stock struct {
	out    *os.File
	places map[chunk.Digest]place
	opened []*os.File
	buffer []byte
}

func newStock(out *os.File, index chunk.Index) *stock {
	s := &stock{out: out, places: make(map[chunk.Digest]place, len(index)), buffer: make([]byte, chunk.MaxSize)}
	for _, c := range index {
		if _, repeated := s.places[c.Plain.Digest]; !repeated {
			s.places[c.Plain.Digest] = place{out, c.Plain.Offset}
		}
	}
	return s
}

// add takes in the chunks of the image at path. An image that cannot be read
// only means more to download, so it is no error.
func (s *stock) add(path string, audit bool) {
	data, err := os.ReadFile(path + IndexSuffix)
	if err != nil {
		return
	}
	index, err := chunk.ParseIndex(data)
	if err != nil {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	s.opened = append(s.opened, file)
	for _, c := range index {
		if s.places[c.Plain.Digest].file != s.out {
			continue // not wanted, or found already
		}
		found := place{file, c.Plain.Offset}
		if audit {
			if _, err := s.readFrom(found, c.Plain); err != nil {
				continue
			}
		}
		s.places[c.Plain.Digest] = found
	}
}

// lacks reports whether c has to be fetched.
func (s *stock) lacks(c chunk.Chunk) bool {
	return s.places[c.Plain.Digest] == place{s.out, c.Plain.Offset}
}

// read returns the checked content of c, which is valid until the next read.
func (s *stock) read(c chunk.Chunk) ([]byte, error) {
	return s.readFrom(s.places[c.Plain.Digest], c.Plain)
}

func (s *stock) readFrom(p place, want chunk.Extent) ([]byte, error) {
	data := s.buffer[:want.Size]
	if _, err := p.file.ReadAt(data, p.offset); err != nil || !want.Matches(data) {
		return nil, errStale
	}
	return data, nil
}

func (s *stock) close() {
	for _, file := range s.opened {
		_ = file.Close()
	}
}
