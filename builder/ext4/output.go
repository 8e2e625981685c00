package ext4

import (
	"crypto/sha256"
	"hash"
	"hash/crc32"
	"io"
)

// An output gathers blocks into writes of up to 1 MiB, which another goroutine
// makes, in order, while the next files are read.
type output struct {
	current chunk
	full    chan chunk
	spare   chan []byte
	done    chan struct{} // closed when the goroutine has ended
	err     error         // why it ended, if early
	digest  hash.Hash
}

// A chunk is bytes for one place on the disk.
type chunk struct {
	offset int64
	data   []byte
}

const outputBuffers = 8

func newOutput(disk io.WriterAt) *output {
	o := &output{
		full: make(chan chunk, outputBuffers), spare: make(chan []byte, outputBuffers),
		done: make(chan struct{}), digest: sha256.New(),
	}
	for range outputBuffers {
		o.spare <- make([]byte, 0, mib)
	}
	go func() {
		defer close(o.done)
		for c := range o.full {
			if _, o.err = disk.WriteAt(c.data, c.offset); o.err != nil {
				return
			}
			o.spare <- c.data[:0]
		}
	}()
	return o
}

// put writes whole blocks. The caller may reuse data at once.
func (o *output) put(block int64, data []byte) error {
	for offset := block * blockSize; len(data) > 0; {
		if offset != o.current.offset+int64(len(o.current.data)) || offset%mib == 0 {
			o.flush()
		}
		if len(o.current.data) == 0 {
			select {
			case buf := <-o.spare:
				o.current = chunk{offset, buf}
			case <-o.done:
				return o.err
			}
		}
		n := min(int64(len(data)), mib-offset%mib)
		o.current.data = append(o.current.data, data[:n]...)
		offset, data = offset+n, data[n:]
	}
	return nil
}

func (o *output) flush() {
	if len(o.current.data) == 0 {
		return
	}
	// The sum only has to tell images apart, so a fast one will do. It cannot be
	// CRC-32C: that is the same for all blocks that end in their own.
	o.digest.Write(le.AppendUint32(le.AppendUint64(nil, uint64(o.current.offset)), crc32.ChecksumIEEE(o.current.data)))
	o.full <- o.current
	o.current = chunk{}
}

// fingerprint returns a digest of extra, and of all that has been put so far.
func (o *output) fingerprint(extra []byte) []byte {
	o.flush()
	o.digest.Write(extra)
	return o.digest.Sum(nil)
}

// close waits until everything has been written.
func (o *output) close() error {
	o.flush()
	close(o.full)
	<-o.done
	return o.err
}
