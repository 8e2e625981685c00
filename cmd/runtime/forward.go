package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	group := &cobra.Command{
		Use:     "forward",
		Short:   "Reach a running guest's ports from the host's loopback",
		Example: "  runtime forward add myproject 8080:3000",
	}
	group.AddCommand(reporting(&cobra.Command{
		Use:               "add CTX HOSTPORT:GUESTPORT",
		Short:             "Forward a port until the guest stops; host port 0 picks a free one",
		Example:           "  runtime forward add myproject 8080:3000\n  runtime forward add myproject 5173",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeContext,
		RunE: onForward(func(cmd *cobra.Command, guest *sandbox.Guest, forward sandbox.Forward) error {
			forward, err := guest.AddForward(cmd.Context(), forward)
			if err != nil {
				return err
			}
			return report(cmd, forward, func(w io.Writer) { fmt.Fprintf(w, "127.0.0.1:%d\n", forward.Host) })
		}),
	}), &cobra.Command{
		Use:               "rm CTX HOSTPORT",
		Short:             "Free a host port, and cut its connections",
		Example:           "  runtime forward rm myproject 8080",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeContext,
		RunE: onForward(func(cmd *cobra.Command, guest *sandbox.Guest, forward sandbox.Forward) error {
			return guest.RemoveForward(cmd.Context(), forward.Host)
		}),
	}, reporting(&cobra.Command{
		Use:               "ls [CTX]",
		Short:             "List the guest's forwards",
		Example:           "  runtime forward ls myproject",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withGuest(cmd, args, func(guest *sandbox.Guest) error {
				forwards, err := guest.Forwards(cmd.Context())
				if err != nil {
					return err
				}
				return report(cmd, forwards, func(w io.Writer) {
					fmt.Fprintln(w, "HOST\tGUEST")
					for _, forward := range forwards {
						fmt.Fprintf(w, "127.0.0.1:%d\t%d\n", forward.Host, forward.Guest)
					}
				})
			})
		},
	}))
	root.AddCommand(group)
}

// onForward makes a command of "CTX HOSTPORT[:GUESTPORT]".
func onForward(use func(*cobra.Command, *sandbox.Guest, sandbox.Forward) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		hostText, guestText, both := strings.Cut(args[1], ":")
		if !both {
			guestText = hostText
		}
		host, hostErr := strconv.ParseUint(hostText, 10, 16)
		guest, guestErr := strconv.ParseUint(guestText, 10, 16)
		if hostErr != nil || guestErr != nil || guest == 0 {
			return cli.Usagef("%q is not a port or a pair of ports, such as 8080:3000", args[1])
		}
		forward := sandbox.Forward{Host: uint16(host), Guest: uint16(guest)}
		return withGuest(cmd, args, func(guest *sandbox.Guest) error { return use(cmd, guest, forward) })
	}
}
