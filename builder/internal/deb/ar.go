package deb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	arMagic    = "!<arch>\n"
	maxMembers = 64
)

// arHeader precedes each member of an ar archive. Its fields are text, padded
// with spaces.
type arHeader struct {
	Name    [16]byte
	ModTime [12]byte
	UID     [6]byte
	GID     [6]byte
	Mode    [8]byte
	Size    [10]byte
	End     [2]byte
}

type member struct {
	name    string
	content *io.SectionReader
}

// readAr lists an ar archive, without the members that deb(5) says to ignore.
func readAr(file *io.SectionReader) ([]member, error) {
	magic := make([]byte, len(arMagic))
	if _, err := file.ReadAt(magic, 0); err != nil || string(magic) != arMagic {
		return nil, errors.New("not a Debian package: it is no ar archive")
	}
	var members []member
	for offset, count := int64(len(arMagic)), 0; offset < file.Size(); count++ {
		if count == maxMembers {
			return nil, fmt.Errorf("the package has more than %d members", maxMembers)
		}
		var h arHeader
		headerSize := int64(binary.Size(h))
		if err := binary.Read(io.NewSectionReader(file, offset, headerSize), binary.LittleEndian, &h); err != nil {
			return nil, fmt.Errorf("the package is truncated: %w", err)
		}
		name := strings.TrimSuffix(strings.TrimRight(string(h.Name[:]), " "), "/")
		size, err := strconv.ParseInt(strings.TrimRight(string(h.Size[:]), " "), 10, 64)
		if err != nil || size < 0 || string(h.End[:]) != "`\n" {
			return nil, fmt.Errorf("the ar header at byte %d is damaged", offset)
		}
		offset += headerSize
		if left := file.Size() - offset; size > left {
			return nil, fmt.Errorf("the package is truncated: %q has %d of its %d bytes", name, left, size)
		}
		if !strings.HasPrefix(name, "_") {
			members = append(members, member{name, io.NewSectionReader(file, offset, size)})
		}
		offset += size + size%2
	}
	return members, nil
}
