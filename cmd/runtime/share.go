package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	group := &cobra.Command{
		Use:     "share",
		Short:   "Change which host directories a running guest sees",
		Example: "  runtime share add myproject ~/datasets",
	}
	group.AddCommand(shareAdd(), &cobra.Command{
		Use:               "rm CTX NAME",
		Short:             "Take a directory away at once",
		Example:           "  runtime share rm myproject datasets",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withGuest(cmd, args, func(guest *sandbox.Guest) error { return guest.RemoveShare(cmd.Context(), args[1]) })
		},
	}, reporting(&cobra.Command{
		Use:               "ls [CTX]",
		Short:             "List what the guest sees of the host",
		Example:           "  runtime share ls myproject",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withGuest(cmd, args, func(guest *sandbox.Guest) error {
				shares, err := guest.Shares(cmd.Context())
				if err != nil {
					return err
				}
				return report(cmd, shares, func(w io.Writer) {
					fmt.Fprintln(w, "GUEST\tACCESS\tHOST")
					for _, share := range shares {
						fmt.Fprintf(w, "%s\t%s\t%s\n", share.Path, access(share.ReadOnly), share.Dir)
					}
				})
			})
		},
	}))
	root.AddCommand(group)
}

func shareAdd() *cobra.Command {
	var options sandbox.ShareOptions
	cmd := reporting(&cobra.Command{
		Use:               "add CTX DIR",
		Short:             "Show a directory under /mnt until the guest stops, and print its path there",
		Example:           "  runtime share add myproject ~/datasets\n  runtime share add myproject ../out --name results --writable",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withGuest(cmd, args, func(guest *sandbox.Guest) error {
				share, err := guest.AddShare(cmd.Context(), args[1], options)
				if err != nil {
					return err
				}
				return report(cmd, share, func(w io.Writer) { fmt.Fprintln(w, share.Path) })
			})
		},
	})
	cmd.Flags().StringVar(&options.Name, "name", "", "its `NAME` under /mnt (default the directory's own)")
	cmd.Flags().BoolVar(&options.Writable, "writable", false, "let the guest change it")
	return cmd
}
