package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func openHost() (*sandbox.Host, error) { return sandbox.Open(hostOptions) }

// openContext returns the context that the first of args names, if there is one.
func openContext(args []string) (*sandbox.Context, error) {
	host, err := openHost()
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return host.Context("")
	}
	return host.Context(args[0])
}

// withGuest runs use on the running guest of the context that args name.
func withGuest(cmd *cobra.Command, args []string, use func(*sandbox.Guest) error) error {
	context, err := openContext(args)
	if err != nil {
		return err
	}
	guest, err := context.Connect(cmd.Context())
	if err != nil {
		return err
	}
	return errors.Join(use(guest), guest.Close())
}

// completeContext completes a command's first argument.
func completeContext(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	host, err := openHost()
	if len(args) > 0 || err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	infos, _ := host.List(cmd.Context(), sandbox.ListOptions{}) // a shell has no place for the error
	for _, info := range infos {
		names = append(names, cobra.CompletionWithDesc(info.Name, string(info.State)))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
