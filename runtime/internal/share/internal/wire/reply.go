package wire

import (
	"encoding/binary"
	"time"
)

// A Reply builds one message in a buffer, so that it goes out in one write.
// With no field added, it is the bare acknowledgement of its request.
type Reply struct{ buf []byte }

// NewReply starts the reply to a request, in buf's capacity.
func NewReply(buf []byte, request Header) Reply {
	r := Reply{append(buf[:0], 0, 0, 0, 0, byte(request.Type+1))}
	r.u16(uint16(request.Tag))
	return r
}

// Bytes returns the finished message.
func (r *Reply) Bytes() []byte {
	binary.LittleEndian.PutUint32(r.buf, uint32(len(r.buf)))
	return r.buf
}

// Fail turns the reply, whatever it held, into an error.
func (r *Reply) Fail(e Errno) {
	r.buf = r.buf[:HeaderSize]
	r.buf[4] = byte(rlerror)
	r.u32(uint32(e))
}

// Version answers [Version].
func (r *Reply) Version(msize uint32, dialect string) {
	r.u32(msize)
	r.Text(dialect)
}

// Text answers [Readlink].
func (r *Reply) Text(s string) {
	r.u16(uint16(len(s)))
	r.buf = append(r.buf, s...)
}

// Qid answers [Attach], [Make] and [Symlink].
func (r *Reply) Qid(q Qid) {
	var kind byte
	switch q.Type {
	case Directory:
		kind = 0x80
	case Link:
		kind = 0x02
	}
	r.buf = append(r.buf, kind, 0, 0, 0, 0)
	r.u64(q.ID)
}

// Walked answers [Walk].
func (r *Reply) Walked(qids []Qid) {
	r.u16(uint16(len(qids)))
	for _, q := range qids {
		r.Qid(q)
	}
}

// Opened answers [Open] and [Create], and lets transfers fill whole messages.
func (r *Reply) Opened(q Qid) {
	r.Qid(q)
	r.u32(0)
}

// Written answers [Write].
func (r *Reply) Written(n int) { r.u32(uint32(n)) }

// Data answers [Read] and [Readdir]. It lends fill count bytes of the message
// itself, which must fit the buffer, and keeps as many as fill reports.
func (r *Reply) Data(count uint32, fill func([]byte) (int, error)) error {
	n, err := fill(r.buf[DataOverhead : DataOverhead+count : DataOverhead+count])
	r.u32(uint32(n))
	r.buf = r.buf[:DataOverhead+n]
	return err
}

// PutEntry encodes an entry at the start of b, with the offset at which the
// listing resumes after it. It returns the size, or 0 if b is too small.
func PutEntry(b []byte, e Entry, next uint64) int {
	const fixed = 13 + 8 + 1 + 2
	if len(b) < fixed+len(e.Name) {
		return 0
	}
	r := Reply{b[:0]}
	r.Qid(e.Qid)
	r.u64(next)
	r.buf = append(r.buf, byte(e.Qid.Type>>12)) // d_type
	r.Text(e.Name)
	return len(r.buf)
}

// Attr answers [Getattr]. The owner is both user and group, and blockSize is
// the transfer size that programs should prefer.
func (r *Reply) Attr(a Attr, owner uint32, blockSize uint64) {
	const basicFields = 0x7ff
	r.u64(basicFields)
	r.Qid(a.Qid())
	r.u32(uint32(a.Mode))
	r.u32(owner)
	r.u32(owner)
	r.u64(a.Links, 0, uint64(a.Size), blockSize, uint64(a.Blocks)) // no device number
	for _, t := range []time.Time{a.Atime, a.Mtime, a.Ctime} {
		r.u64(uint64(t.Unix()), uint64(t.Nanosecond()))
	}
	r.u64(0, 0, 0, 0) // birth time, generation, data version
}

// Space answers [Statfs].
func (r *Reply) Space(s Space, maxName uint32) {
	const v9fsMagic = 0x01021997
	r.u32(v9fsMagic)
	r.u32(s.BlockSize)
	r.u64(s.Blocks, s.Free, s.Available, s.Files, s.FreeFiles, 0) // no fsid
	r.u32(maxName)
}

// Granted answers [Lock] with success.
func (r *Reply) Granted() { r.buf = append(r.buf, 0) }

// Unlocked answers [Getlock]: nobody holds the range.
func (r *Reply) Unlocked(asked Range) {
	const typeUnlocked = 2
	r.buf = append(r.buf, typeUnlocked)
	r.u64(asked.Start, asked.Length)
	r.u32(asked.Process)
	r.Text(asked.Client)
}

func (r *Reply) u16(v uint16) { r.buf = binary.LittleEndian.AppendUint16(r.buf, v) }
func (r *Reply) u32(v uint32) { r.buf = binary.LittleEndian.AppendUint32(r.buf, v) }

func (r *Reply) u64(values ...uint64) {
	for _, v := range values {
		r.buf = binary.LittleEndian.AppendUint64(r.buf, v)
	}
}
