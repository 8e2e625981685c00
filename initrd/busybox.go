package initrd

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/hatchery/hatchery/builder"
)

type busybox struct {
	program []byte
	applets []string
}

func readBusybox(ctx context.Context, debs []builder.Deb) (busybox, error) {
	files, err := readFiles(ctx, debs, func(name string) bool { return name == "usr/bin/busybox" || name == "bin/busybox" })
	if err != nil {
		return busybox{}, err
	}
	for _, program := range files {
		if applets := appletsOf(program); applets != nil {
			return busybox{program, applets}, nil
		}
	}
	return busybox{}, errors.New("the packages hold no busybox with a shell")
}

var appletName = regexp.MustCompile(`^[a-z\[][\w.\[-]*$`)

// appletsOf returns what "busybox --list" would print, without running it,
// which not every host can. The program has the names in one table: sorted,
// each ended by a zero byte, and starting with "[" and "[[".
func appletsOf(program []byte) []string {
	for {
		start := bytes.Index(program, []byte("[\x00[[\x00"))
		if start < 0 {
			return nil
		}
		var names []string
		for name := range bytes.SplitSeq(program[start:], []byte{0}) {
			if !appletName.Match(name) || names != nil && string(name) <= names[len(names)-1] {
				break
			}
			names = append(names, string(name))
		}
		if slices.Contains(names, "sh") {
			return names
		}
		program = program[start+1:]
	}
}
