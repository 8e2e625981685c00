package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/cmd/runtime/internal/mcpserver"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "mcp [CTX...]",
		Short: "Offer contexts to an agent, as an MCP server on standard input and output",
		Long: `Offer contexts to an agent, as an MCP server on standard input and output.

The agent can boot and stop their guests, run commands, read and write files,
forward ports and use the desktop. It cannot add shares, change the network
policy or reach another context. Without CTX, it gets all of the config's.`,
		Example:           "  runtime mcp myproject\n  claude mcp add sandbox -- runtime mcp myproject",
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			server, err := mcpserver.New(cmd.Context(), host, args...)
			if err != nil {
				return err
			}
			return server.Run(cmd.Context(), &mcp.StdioTransport{})
		},
	})
}
