package chunk

import (
	"crypto/sha256"
	"encoding/binary"
)

// Where chunks end. Larger chunks compress better, and smaller ones make
// smaller updates. Readers do not depend on these numbers or on the gear
// table, but changing one costs every user a whole download.
const (
	shortest = 48 << 10
	longest  = 512 << 10
	// cutBits makes one position in 2^cutBits a boundary.
	cutBits = 16
)

// gear gives each byte value a fixed, random-looking number.
var gear = func() (table [256]uint64) {
	for b := range table {
		sum := sha256.Sum256([]byte{byte(b)})
		table[b] = binary.LittleEndian.Uint64(sum[:])
	}
	return table
}()

// cut is a [bufio.SplitFunc] that ends a chunk where a rolling hash of the
// last 64 bytes says so. Boundaries thus move with the content, and an
// insertion changes only the chunks around it.
func cut(data []byte, atEOF bool) (advance int, chunk []byte, err error) {
	if len(data) == 0 || len(data) < longest && !atEOF {
		return 0, nil, nil
	}
	data = data[:min(len(data), longest)]
	var hash uint64
	for i := shortest - 64; i < len(data); i++ {
		if hash = hash<<1 + gear[data[i]]; hash>>(64-cutBits) == 0 && i >= shortest {
			return i + 1, data[:i+1], nil
		}
	}
	return len(data), data, nil
}
