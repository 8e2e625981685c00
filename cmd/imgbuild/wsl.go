package main

import (
	"errors"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatchery/hatchery/internal/hint"
)

// needLinux stops a command that runs packages' scripts on Windows, and says
// how to run it in WSL.
func needLinux(cmd *cobra.Command) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	return hint.Wrap(errors.New("cannot run the scripts of Linux packages on Windows"),
		"install the Linux imgbuild in WSL 2, and run this there, in the same directory:\n    %s", wslCommand(cmd, os.Getenv))
}

var (
	// pathFlags name files. The cache and the work directory are not among
	// them, and are dropped: they must be on Linux's own disk.
	pathFlags    = []string{"out", "recipe", "lock", "locks"}
	droppedFlags = []string{"cache", "work"}

	drivePath = regexp.MustCompile(`^[A-Za-z]:/`)
	plainWord = regexp.MustCompile(`^[\w./:=+@%,-]+$`)
)

// wslCommand returns the command line of cmd for a shell in WSL.
func wslCommand(cmd *cobra.Command, getenv func(string) string) string {
	var words []string
	for _, variable := range []string{"SOURCE_DATE_EPOCH", "SUITE", "MIRROR", "SECURITY_MIRROR", "SIZE"} {
		if value := getenv(variable); value != "" {
			words = append(words, variable+"="+shellWord(value))
		}
	}
	words = append(words, cmd.CommandPath())
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if slices.Contains(pathFlags, flag.Name) {
			value = drivePath.ReplaceAllStringFunc(strings.ReplaceAll(value, `\`, "/"), func(drive string) string {
				return "/mnt/" + strings.ToLower(drive[:1]) + "/"
			})
		}
		switch {
		case slices.Contains(droppedFlags, flag.Name):
		case flag.NoOptDefVal == "":
			words = append(words, "--"+flag.Name, shellWord(value))
		case value == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		}
	})
	return strings.Join(words, " ")
}

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
