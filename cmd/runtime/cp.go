package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var options sandbox.CopyOptions
	cmd := &cobra.Command{
		Use:   "cp SRC DST",
		Short: "Copy a file or directory into or out of a running guest",
		Long: `Copy a file or directory into or out of a running guest, as cp -r does.

A guest path is CTX:/path, or CTX:path within /workspace. Write a host path that
holds a colon as ./name.`,
		Example: "  runtime cp notes.txt myproject:/home/claude\n  runtime cp myproject:/var/log/app logs",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			from, source, outward := splitGuestPath(args[0])
			to, destination, inward := splitGuestPath(args[1])
			if outward == inward {
				return cli.Usagef("exactly one of the paths must be a guest's, as CTX:/path")
			}
			return withGuest(cmd, []string{from + to}, func(guest *sandbox.Guest) error {
				if outward {
					return guest.CopyOut(cmd.Context(), source, destination, options)
				}
				return guest.CopyIn(cmd.Context(), source, destination, options)
			})
		},
	}
	cmd.Flags().StringVarP(&options.User, "user", "u", "", "read or write the guest's files as this `USER` (default claude)")
	root.AddCommand(cmd)
}

// splitGuestPath takes a drive letter, on Windows, for part of a host path.
func splitGuestPath(arg string) (context, path string, inGuest bool) {
	context, path, inGuest = strings.Cut(arg, ":")
	if !inGuest || filepath.VolumeName(arg) != "" || strings.ContainsAny(context, `/\`) {
		return "", arg, false
	}
	return context, cmp.Or(path, "."), true
}
