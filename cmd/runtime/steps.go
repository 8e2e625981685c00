package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

// stepOutputLimit is how much of each stream of each step a JSON report holds.
const stepOutputLimit = 1 << 20

type stepReport struct {
	Command string `json:"command"`
	// Status is null for a step that did not run to its end.
	Status *int   `json:"status"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

func runSteps(cmd *cobra.Command, guest *sandbox.Guest, flags commandFlags, steps []string) error {
	commands := make([]sandbox.Command, len(steps))
	outputs := make([][2]capture.Buffer, len(steps))
	for i, step := range steps {
		commands[i] = flags.command([]string{"/bin/sh", "-c", step})
		commands[i].Stdout, commands[i].Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		if wantsJSON(cmd) {
			outputs[i] = [2]capture.Buffer{{Limit: stepOutputLimit}, {Limit: stepOutputLimit}}
			commands[i].Stdout, commands[i].Stderr = &outputs[i][0], &outputs[i][1]
		}
	}
	ctx, cancel := flags.limit(cmd.Context())
	defer cancel()
	statuses, err := guest.RunAll(ctx, commands...)

	reports := make([]stepReport, len(steps))
	for i, step := range steps {
		reports[i] = stepReport{Command: step, Stdout: outputs[i][0].String(), Stderr: outputs[i][1].String()}
		verdict := "not run"
		if i < len(statuses) {
			reports[i].Status, verdict = &statuses[i], fmt.Sprintf("status %d", statuses[i])
			err = errors.Join(err, outcome(statuses[i], nil))
		} else if i == len(statuses) && (i == 0 || statuses[i-1] == 0) {
			verdict = "did not finish"
		}
		if !wantsJSON(cmd) {
			notef(cmd, "step %d, %s: %s", i+1, verdict, step)
		}
	}
	if wantsJSON(cmd) {
		err = errors.Join(err, cli.PrintJSON(cmd, reports))
	}
	return err
}
