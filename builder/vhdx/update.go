package vhdx

import "github.com/google/uuid"

// An update changes a VHDX in place, in the order that sections 2.2.2.1 and
// 2.3 demand. After the first error it does nothing more.
type update struct {
	file   File
	header header
	slot   int // of the current header
	err    error
}

func (u *update) write(p []byte, offset int64) {
	if u.err == nil {
		_, u.err = u.file.WriteAt(p, offset)
	}
}

func (u *update) truncate(size int64) {
	if u.err == nil {
		u.err = u.file.Truncate(size)
	}
}

func (u *update) sync() {
	if u.err == nil {
		u.err = u.file.Sync()
	}
}

// setLog says which log entries count, in one header and then the other.
func (u *update) setLog(id guid) {
	u.header.LogID = id
	for range headerOffsets {
		u.header.Sequence++
		u.slot = 1 - u.slot
		u.write(u.header.encode(), headerOffsets[u.slot])
		u.sync()
	}
}

// apply makes the changes that the log holds, and then closes the log.
func (u *update) apply(changes []change) {
	zeros := make([]byte, mib)
	for _, c := range changes {
		if c.data != nil {
			u.write(c.data, c.offset)
			continue
		}
		for done := int64(0); done < c.length && u.err == nil; done += mib {
			u.write(zeros[:min(mib, c.length-done)], c.offset+done)
		}
	}
	u.sync()
	u.setLog(guid{})
}

// commit makes all of the changes or, if it is interrupted early, none.
func (u *update) commit(changes []change, fileSize int64) {
	e := entry{entryHeader{Sequence: 1, LogID: guid(uuid.New()), FlushedSize: fileSize, LastSize: fileSize}, changes}
	u.write(e.encode(), u.header.LogOffset)
	u.sync()
	u.setLog(e.LogID)
	u.apply(changes)
}
