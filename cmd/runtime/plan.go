package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var engine string
	cmd := reporting(&cobra.Command{
		Use:               "plan [CTX]",
		Short:             "Show what a boot would do, changing nothing",
		Long:              "Show what a boot would do, changing nothing. With --json, \"document\" is what the hypervisor would be told.",
		Example:           "  runtime plan myproject\n  runtime plan myproject --engine hcs --json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContext,
		RunE: func(cmd *cobra.Command, args []string) error {
			context, err := openContext(args)
			if err != nil {
				return err
			}
			plan, err := context.Plan(cmd.Context(), engine)
			if err != nil {
				return err
			}
			return report(cmd, plan, func(w io.Writer) { printPlan(w, plan) })
		},
	})
	cmd.Flags().StringVar(&engine, "engine", "", "plan for this `ENGINE`, hcs or qemu, on any system")
	root.AddCommand(cmd)
}

func printPlan(w io.Writer, plan *sandbox.Plan) {
	fmt.Fprintf(w, "context\t%s\nengine\t%s, %d processors, %d MB\n", plan.Context, plan.Engine, plan.CPUs, plan.MemoryMB)
	fmt.Fprintf(w, "kernel\t%s\ninitrd\t%s\nnetwork\t%s\n", plan.Kernel, plan.Initrd, plan.Network)
	for _, disk := range plan.Disks {
		fmt.Fprintf(w, "disk\t%s, %s: %s\n", disk.Role, access(disk.ReadOnly), disk.File)
	}
	for _, share := range plan.Shares {
		fmt.Fprintf(w, "share\t%s, %s: %s\n", share.Path, access(share.ReadOnly), share.Dir)
	}
	for _, step := range plan.Steps {
		fmt.Fprintf(w, "first\t%s\n", step)
	}
	for _, note := range plan.Notes {
		fmt.Fprintf(w, "note\t%s\n", note)
	}
}
