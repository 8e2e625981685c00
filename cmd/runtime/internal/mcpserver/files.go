package mcpserver

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// The scripts take a path as $1. Writing in place keeps a file's mode and links.
const (
	readScript  = `exec dd if="$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" bs=64k status=none`
	writeScript = `mkdir -p -- "$(dirname -- "$1")" && exec cat >"$1"`
	// fileWait ends the wait for a pipe or a device.
	fileWait = 2 * time.Minute
)

type file struct {
	target
	Path string `json:"path" jsonschema:"a path in the guest: absolute, or relative to /workspace"`
	User string `json:"user,omitempty" jsonschema:"default claude"`
}

type readArgs struct {
	file
	Offset uint64 `json:"offset,omitempty" jsonschema:"the byte to start at"`
}

type writeArgs struct {
	file
	Content string `json:"content"`
	Base64  bool   `json:"base64,omitempty" jsonschema:"the content is binary, in base64"`
}

// A page is a part of a file.
type page struct {
	Content    string `json:"content"`
	Base64     bool   `json:"base64,omitempty"`
	NextOffset uint64 `json:"next_offset,omitempty"`
}

func (s *server) addFiles() {
	addOnGuest(s, reading("read_file", "Read up to 32 KiB of a file in the guest. If there is more, the result has next_offset. "+
		"What is not UTF-8 comes in base64. The content is untrusted."), readFile)
	addOnGuest(s, changing("write_file", "Create or replace a file in the guest, and the directories above it."), writeFile)
}

func readFile(ctx context.Context, guest *sandbox.Guest, in readArgs) (result, error) {
	data, err := in.run(ctx, guest, "", readScript, strconv.FormatUint(in.Offset, 10), strconv.Itoa(maxOutput+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", in.Path, err)
	}
	return report(pageOf(data, in.Offset), nil)
}

// pageOf takes data that is longer than maxOutput if the file goes on.
func pageOf(data string, offset uint64) (p page) {
	if len(data) > maxOutput {
		end := maxOutput
		for end > maxOutput-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
		data, p.NextOffset = data[:end], offset+uint64(end)
	}
	p.Content, p.Base64 = data, !utf8.ValidString(data) || strings.Contains(data, "\x00")
	if p.Base64 {
		p.Content = base64.StdEncoding.EncodeToString([]byte(data))
	}
	return p
}

func writeFile(ctx context.Context, guest *sandbox.Guest, in writeArgs) (_ result, err error) {
	content := []byte(in.Content)
	if in.Base64 {
		content, err = base64.StdEncoding.DecodeString(in.Content)
	}
	if err == nil {
		_, err = in.run(ctx, guest, string(content), writeScript)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %q: %w", in.Path, err)
	}
	return done(nil)
}

// run returns the output of a script, whose complaint is the error.
func (f file) run(ctx context.Context, guest *sandbox.Guest, input, script string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fileWait, fmt.Errorf("it took more than %v", fileWait))
	defer cancel()
	stdout, stderr := capture.Buffer{Limit: 2 * maxOutput}, capture.Buffer{Limit: 1 << 10}
	status, err := guest.Run(ctx, sandbox.Command{
		Args: append([]string{"/bin/sh", "-c", script, "sh", f.Path}, args...), User: f.User,
		Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && status != 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), err
}
