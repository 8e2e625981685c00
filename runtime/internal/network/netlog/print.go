package netlog

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hatchery/hatchery/internal/hint"
)

// Print writes a log as text, each line as soon as it is read. It skips lines
// that a crash cut short, and fails on one of more than 64 KiB.
func Print(w io.Writer, log io.Reader) error {
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		var entry Entry
		err := json.Unmarshal(lines.Bytes(), &entry)
		if entry.Format > format {
			return hint.Wrap(fmt.Errorf("cannot read the network log: it has format %d, and this version reads up to %d", entry.Format, format),
				"use the version of runtime that booted the guest")
		}
		if err != nil {
			continue
		}
		if _, err := io.WriteString(w, entry.text()); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read the network log: %w", err)
	}
	return nil
}

func (e Entry) text() (text string) {
	start := fmt.Sprintf("%s  %-7s  ", e.Time.Local().Format(time.DateTime), e.Verdict)
	if e.Omitted > 0 {
		text = printable(fmt.Sprintf("%s%d more, too fast to list", start, e.Omitted)) + "\n"
	}
	if e.Protocol == "" {
		return text
	}
	line := e.Host
	if e.Port != 0 {
		line = net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))
	}
	if e.Detail != "" {
		line += "  (" + e.Detail + ")"
	}
	return text + printable(fmt.Sprintf("%s%-4s  %s", start, e.Protocol, line)) + "\n"
}

// printable keeps what a guest or a server chose from driving the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}
