//go:build linux

// Package account reads the root's user database, and adds the sandbox's user
// to an image that lacks it. It needs none of the image's programs.
package account

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An Account is a user that commands can run as.
type Account struct {
	Name, Home, Shell string
	UID, GID          uint32
	Groups            []uint32
}

// The columns of /etc/passwd and /etc/group.
const (
	columnName    = 0
	columnID      = 2
	columnGID     = 3
	columnHome    = 5
	columnShell   = 6
	columnMembers = 3
)

// Lookup finds a user by name or number.
func Lookup(user string) (Account, error) {
	users, err := readTable("/etc/passwd", columnShell)
	if err != nil {
		return Account{}, err
	}
	i := slices.IndexFunc(users, func(row []string) bool { return row[columnName] == user || row[columnID] == user })
	if i < 0 {
		return Account{}, fmt.Errorf("the guest has no user %q", user)
	}
	row := users[i]
	a := Account{Name: row[columnName], Home: cmp.Or(row[columnHome], "/"), Shell: cmp.Or(row[columnShell], "/bin/sh")}
	if a.UID, err = number(row[columnID]); err != nil {
		return a, err
	}
	if a.GID, err = number(row[columnGID]); err != nil {
		return a, err
	}
	groups, err := readTable("/etc/group", columnMembers)
	a.Groups = []uint32{a.GID}
	for _, row := range groups {
		if gid, err := number(row[columnID]); err == nil && slices.Contains(strings.Split(row[columnMembers], ","), a.Name) {
			a.Groups = append(a.Groups, gid)
		}
	}
	return a, err
}

func number(text string) (uint32, error) {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("the guest's user database has %q for an id", text)
	}
	return uint32(n), nil
}

// readTable returns the rows that reach lastColumn. A missing file has none.
func readTable(path string, lastColumn int) (rows [][]string, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		if row := strings.Split(line, ":"); len(row) > lastColumn {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
