package vhdx

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
)

// Limits on a log. Hyper-V and QEMU write 1 MiB of log, and a few changes.
const (
	maxLogLength = 32 * mib
	maxChanges   = 1 << 16
	maxFileSize  = 2 * MaxSize
)

// replayed reads a file as it is once its log has been replayed.
type replayed struct {
	file    io.ReaderAt
	stored  int64 // the length of file
	size    int64 // its length after the replay
	changes []change
}

// replay finds the changes that the log of file still holds (2.3.3).
func replay(file io.ReaderAt, fileSize int64, h header) (*replayed, error) {
	r := &replayed{file: file, stored: fileSize, size: fileSize}
	if h.LogID == (guid{}) {
		return r, nil
	}
	if err := h.log().check(fileSize); err != nil {
		return nil, err
	}
	if h.LogLength > maxLogLength {
		return nil, errLongLog
	}
	ring, err := readAt(file, h.LogOffset, int64(h.LogLength))
	if err != nil {
		return nil, err
	}
	entries, err := scanLog(ring, h.LogID)
	if err != nil {
		return nil, err
	}
	// None is active if the writer died between opening the log and filling it.
	for _, e := range activeSequence(entries, h.LogLength) {
		if e.FlushedSize > fileSize {
			return nil, errCutShort
		}
		r.size = max(r.size, e.LastSize)
		r.changes = append(r.changes, e.changes...)
	}
	if len(r.changes) > maxChanges || r.size > maxFileSize {
		return nil, errLongLog
	}
	for _, c := range r.changes {
		inLog := c.offset < h.LogOffset+int64(h.LogLength) && c.offset+c.length > h.LogOffset
		if c.offset < regionTableOffsets[0] || c.length < 0 || c.offset > r.size-c.length || inLog {
			return nil, damaged("its log changes %d bytes at offset %d", c.length, c.offset)
		}
	}
	return r, nil
}

var errLongLog = errors.New("its log is too large to replay")

// scanLog returns the intact entries of a log, by their offsets in it.
func scanLog(ring []byte, id guid) (map[uint32]*entry, error) {
	entries := map[uint32]*entry{}
	twice := slices.Concat(ring, ring) // an entry may wrap around the end
	budget := 4 * len(ring)            // real entries overlap only where one has overwritten another
	for offset := 0; offset < len(ring); offset += pageSize {
		h := decode[entryHeader](ring[offset:])
		length := int(h.Length)
		if h.Signature != entrySignature || h.LogID != id || length == 0 || length%pageSize != 0 || length > len(ring) {
			continue
		}
		if budget -= length; budget < 0 {
			return nil, damaged("the entries of its log overlap")
		}
		if e, ok := parseEntry(twice[offset:][:length]); ok {
			entries[uint32(offset)] = &e
		}
	}
	return entries, nil
}

// activeSequence returns the entries to replay: the newest run of consecutive
// ones that reaches from the tail which its last one names.
func activeSequence(entries map[uint32]*entry, ringLength uint32) (run []*entry) {
	newestFirst := slices.SortedFunc(maps.Keys(entries), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(entries[b].Sequence, entries[a].Sequence), cmp.Compare(a, b))
	})
	for _, offset := range newestFirst {
		head := entries[offset]
		run = run[:0]
		for at := head.Tail; entries[at] != nil; at = (at + entries[at].Length) % ringLength {
			if len(run) > 0 && entries[at].Sequence != run[len(run)-1].Sequence+1 {
				break
			}
			if run = append(run, entries[at]); at == offset {
				return run
			}
		}
	}
	return nil
}

// ReadAt reads a part that the caller knows to be within r.size.
func (r *replayed) ReadAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	stored := max(min(end, r.stored)-offset, 0)
	if n, err := r.file.ReadAt(p[:stored], offset); int64(n) < stored {
		if errors.Is(err, io.EOF) {
			err = errCutShort
		}
		return n, err
	}
	clear(p[stored:])
	for _, c := range r.changes {
		switch from, to := max(offset, c.offset), min(end, c.offset+c.length); {
		case from >= to:
		case c.data == nil:
			clear(p[from-offset : to-offset])
		default:
			copy(p[from-offset:to-offset], c.data[from-c.offset:])
		}
	}
	return len(p), nil
}
