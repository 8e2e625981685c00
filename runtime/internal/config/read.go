package config

import (
	"fmt"
	"io"
	"os"
)

// readLimit is past the size that [Parse] refuses.
const readLimit = 16 << 20

// Read returns the content of a config. A guest may have put anything at the
// path, so it opens only a regular file, and reads only so much.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot read the config: %s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, readLimit))
}
