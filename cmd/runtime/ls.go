package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var options sandbox.ListOptions
	cmd := reporting(&cobra.Command{
		Use:     "ls",
		Short:   "List the contexts and their guests",
		Example: "  runtime ls\n  runtime ls --all --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			infos, err := host.List(cmd.Context(), options)
			if err != nil {
				return err
			}
			return report(cmd, infos, func(w io.Writer) {
				fmt.Fprintln(w, "NAME\tSTATE\tPID\tWHERE")
				for _, info := range infos {
					pid := "-"
					if info.PID != 0 {
						pid = strconv.Itoa(info.PID)
					}
					fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", info.Name, info.State, pid, cmp.Or(info.Directory, info.Origin))
				}
			})
		},
	})
	cmd.Flags().BoolVarP(&options.All, "all", "a", false, "also list those of other configs and directories")
	root.AddCommand(cmd)
}
