package gui

import (
	"context"
	"errors"
	"strings"
)

// Clipboard returns the text on the guest's clipboard, which is at most 1 MiB,
// or "" if it holds no text. The host's own clipboard is never touched.
func (d *Desktop) Clipboard(ctx context.Context) (string, error) {
	text, err := d.run(ctx, "", "wl-paste", "--no-newline", "--type", "text")
	if ended, ok := errors.AsType[*programError](err); ok {
		// wl-paste has one status for all failures.
		if strings.HasPrefix(ended.complaint, "Nothing is copied") || strings.HasPrefix(ended.complaint, "Clipboard content is not available") {
			return "", nil
		}
	}
	if err != nil {
		return "", failed("read the clipboard", err)
	}
	return text, nil
}

// SetClipboard puts up to 1 MiB of text on the guest's clipboard. The empty
// text clears it.
func (d *Desktop) SetClipboard(ctx context.Context, text string) (err error) {
	switch {
	case len(text) > maxText:
		err = errTooLong
	case text == "":
		_, err = d.run(ctx, "", "wl-copy", "--clear")
	default:
		_, err = d.run(ctx, text, "wl-copy", "--type", "text/plain;charset=utf-8")
	}
	return failed("set the clipboard", err)
}
