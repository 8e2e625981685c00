// Package launcher makes executables that stand in for a guest command.
//
// A launcher is a copy of the running program with a [Spec] at its end, which
// neither Linux nor Windows minds. So it needs no compiler, and no script comes
// between its caller and its arguments.
package launcher

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/hatchery/hatchery/internal/atomicfile"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// A Spec is what a launcher runs, and where.
type Spec struct {
	Host    sandbox.Options `json:"host"`
	Context string          `json:"context"`
	// Command comes before the launcher's own arguments.
	Command []string `json:"command"`
	// Env holds NAME=VALUE to set, and NAME to take from the launcher's caller.
	Env  []string `json:"env,omitempty"`
	User string   `json:"user,omitempty"`
}

// A trailer ends a launcher. The spec's JSON comes just before it.
type trailer struct {
	Length uint32
	Magic  [16]byte
}

var magic = [16]byte([]byte("hatchery-launch\n"))

// Write makes the launcher at path.
func Write(path string, spec Spec) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	program, err := openSelf()
	if err != nil {
		return err
	}
	defer program.Close()
	return atomicfile.Write(path, 0o755, func(out *os.File) error {
		if _, err := io.Copy(out, program); err != nil {
			return err
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
		return binary.Write(out, binary.BigEndian, trailer{uint32(len(text)), magic})
	})
}

// Self returns the running program's spec, or nil if it is no launcher.
func Self() (*Spec, error) {
	program, err := openSelf()
	if err != nil {
		return nil, nil // a program that cannot be read was not written by Write
	}
	defer program.Close()
	var t trailer
	end, err := program.Seek(-int64(binary.Size(t)), io.SeekEnd)
	if err != nil || binary.Read(program, binary.BigEndian, &t) != nil || t.Magic != magic {
		return nil, nil
	}
	spec := new(Spec)
	if err := json.NewDecoder(io.NewSectionReader(program, end-int64(t.Length), int64(t.Length))).Decode(spec); err != nil {
		return spec, fmt.Errorf("this launcher is damaged: %w", err)
	}
	return spec, nil
}

func openSelf() (*os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
