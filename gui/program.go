package gui

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/hatchery/hatchery/internal/capture"
)

// maxText bounds the clipboard, and any other output of a program.
const maxText = 1 << 20

var errTooLong = fmt.Errorf("it is longer than %d MiB", maxText>>20)

// A programError is the end of a program with a status other than 0.
type programError struct {
	program   string
	status    int
	complaint string
}

func (e *programError) Error() string {
	return fmt.Sprintf("%s ended with status %d: %s", e.program, e.status, e.complaint)
}

// run returns the output of one of the session's programs.
func (d *Desktop) run(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	var output boundedText
	complaint := capture.Buffer{Limit: 1 << 10}
	status, err := d.machine.Run(ctx, args, strings.NewReader(input), &output, &complaint)
	switch {
	case output.exceeded:
		err = errTooLong
	case err == nil && status != 0:
		err = &programError{args[0], status, oneLine(complaint.String())}
	}
	return output.text.String(), err
}

type boundedText struct {
	text     strings.Builder
	exceeded bool
}

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxText {
		b.exceeded = true
		return 0, errTooLong
	}
	return b.text.Write(p)
}

// oneLine makes a guest's text safe to print.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}
