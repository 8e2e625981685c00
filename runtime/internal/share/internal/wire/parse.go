package wire

import (
	"encoding/binary"
	"time"
)

// Parse decodes the body of a request. It fails with EOPNOTSUPP for a type that
// is not understood, which includes authentication and extended attributes,
// and with EPROTO for a body that is too short or too long.
func Parse(t Type, body []byte) (Request, error) {
	d := &decoder{rest: body}
	request := d.request(t)
	switch {
	case request == nil:
		return nil, EOPNOTSUPP
	case d.malformed || len(d.rest) > 0:
		return nil, EPROTO
	}
	return request, nil
}

// Fields that are dropped, by their size.
const (
	uidField    = 4
	gidField    = 4
	deviceField = 8
)

func (d *decoder) request(t Type) Request {
	switch t {
	case Tversion:
		return Version{Msize: d.u32(), Dialect: d.text()}
	case Tflush:
		return Flush{Old: Tag(d.u16())}
	case Tattach:
		fid, _, _, _ := d.fid(), d.fid(), d.text(), d.text() // afid, uname, aname
		return d.skip(Attach{Fid: fid}, uidField)
	case Twalk:
		return Walk{Fid: d.fid(), New: d.fid(), Names: d.names()}
	case Tlopen:
		return Open{Fid: d.fid(), Flags: OpenFlags(d.u32())}
	case Tlcreate:
		return d.skip(Create{At: d.place(), Flags: OpenFlags(d.u32()), Perm: Mode(d.u32()).Perm()}, gidField)
	case Tmkdir:
		return d.skip(Make{At: d.place(), Mode: Directory | Mode(d.u32()).Perm()}, gidField)
	case Tmknod:
		return d.skip(Make{At: d.place(), Mode: Mode(d.u32())}, deviceField+gidField)
	case Tsymlink:
		return d.skip(Symlink{At: d.place(), Target: d.text()}, gidField)
	case Tlink:
		dir, fid, name := d.fid(), d.fid(), d.text()
		return Hardlink{At: Place{dir, name}, Fid: fid}
	case Trename:
		return Rename{Fid: d.fid(), To: d.place()}
	case Trenameat:
		return RenameAt{From: d.place(), To: d.place()}
	case Tunlinkat:
		const removeDir = 0x200
		return Unlink{At: d.place(), IsDir: d.u32()&removeDir != 0}
	case Tread:
		return Read{Fid: d.fid(), Offset: d.u64(), Count: d.u32()}
	case Treaddir:
		return Readdir{Fid: d.fid(), Offset: d.u64(), Count: d.u32()}
	case Twrite:
		return Write{Fid: d.fid(), Offset: d.u64(), Data: d.take(d.u32())}
	case Tsetattr:
		return d.setattr()
	case Tlock:
		fid, _ := d.fid(), d.take(1+4) // type, flags
		return Lock{Fid: fid, Range: d.lockRange()}
	case Tgetlock:
		fid, _ := d.fid(), d.take(1) // type
		return Getlock{Fid: fid, Range: d.lockRange()}
	case Tgetattr:
		return d.skip(Getattr{Fid: d.fid()}, 8) // the mask: all is always sent
	case Tfsync:
		// Linux adds a datasync flag that the protocol's description lacks.
		return d.skip(Fsync{Fid: d.fid()}, uint32(min(len(d.rest), 4)))
	case Tstatfs:
		return Statfs{Fid: d.fid()}
	case Treadlink:
		return Readlink{Fid: d.fid()}
	case Tclunk:
		return Clunk{Fid: d.fid()}
	case Tremove:
		return Remove{Fid: d.fid()}
	}
	return nil
}

func (d *decoder) setattr() Setattr {
	const hasMode, hasSize, hasAtime, hasMtime, atimeGiven, mtimeGiven = 0x1, 0x8, 0x10, 0x20, 0x80, 0x100
	m, valid := Setattr{Fid: d.fid()}, d.u32()
	if perm := Mode(d.u32()).Perm(); valid&hasMode != 0 {
		m.Perm = &perm
	}
	d.take(uidField + gidField)
	if size := d.u64(); valid&hasSize != 0 {
		m.Size = &size
	}
	timestamp := func(has, given uint32) *time.Time {
		seconds, nanoseconds := d.u64(), d.u64()
		switch {
		case valid&has == 0:
			return nil
		case valid&given == 0:
			return new(time.Now())
		}
		return new(time.Unix(int64(seconds), int64(nanoseconds%1e9)))
	}
	m.Atime, m.Mtime = timestamp(hasAtime, atimeGiven), timestamp(hasMtime, mtimeGiven)
	return m
}

// A decoder consumes a body. Past the end it yields zeros and sets malformed.
type decoder struct {
	rest      []byte
	malformed bool
}

var zeros [8]byte

func (d *decoder) take(n uint32) (b []byte) {
	if uint64(n) > uint64(len(d.rest)) {
		d.rest, d.malformed = nil, true
		return zeros[:]
	}
	b, d.rest = d.rest[:n], d.rest[n:]
	return b
}

// skip drops the n bytes that follow a request's useful fields.
func (d *decoder) skip(r Request, n uint32) Request {
	d.take(n)
	return r
}

func (d *decoder) u16() uint16      { return binary.LittleEndian.Uint16(d.take(2)) }
func (d *decoder) u32() uint32      { return binary.LittleEndian.Uint32(d.take(4)) }
func (d *decoder) u64() uint64      { return binary.LittleEndian.Uint64(d.take(8)) }
func (d *decoder) fid() Fid         { return Fid(d.u32()) }
func (d *decoder) text() string     { return string(d.take(uint32(d.u16()))) }
func (d *decoder) place() Place     { return Place{d.fid(), d.text()} }
func (d *decoder) lockRange() Range { return Range{d.u64(), d.u64(), d.u32(), d.text()} }

func (d *decoder) names() []string {
	n := d.u16()
	if n > MaxWalkNames {
		d.malformed = true
		return nil
	}
	names := make([]string, n)
	for i := range names {
		names[i] = d.text()
	}
	return names
}
