package dpkg

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/internal/progress"
)

// dpkgCommand lets through what is wrong only midway: the resolver has checked
// the final set. A conffile that a parent recipe has changed stays as it is.
var dpkgCommand = []string{
	"/usr/bin/dpkg", "--abort-after=1", "--auto-deconfigure",
	"--force-unsafe-io", "--force-conflicts", "--force-confdef", "--force-confold",
}

func startStep(ctx context.Context, verb string, packages int) *progress.Step {
	return progress.Start(ctx, verb+" "+english.Plural(packages, "package", ""), int64(packages))
}

// configure runs dpkg in the session, until every package is installed.
func (in *installation) configure(ctx context.Context, plain, delicate []*Package) error {
	step := startStep(ctx, "Configuring", len(in.Packages))
	defer step.Done()
	for _, args := range in.commands(plain, delicate) {
		err := in.Session.Run(scripts.Command{Args: args, Line: func(line string) {
			if strings.HasPrefix(line, "Setting up ") {
				step.Add(1)
			}
		}})
		if err != nil {
			return blame(err)
		}
	}
	return nil
}

func (in *installation) commands(plain, delicate []*Package) (commands [][]string) {
	dpkg, rounds := dpkgCommand, []round{{unpack: delicate}}
	if in.bootstrap { // Essential packages need not wait for each other.
		dpkg = slices.Concat(dpkg, []string{"--force-depends"})
	} else {
		rounds = schedule(in.installed, plain, delicate)
	}
	add := func(action string, packages []*Package, name func(*Package) string) {
		args := slices.Concat(dpkg, []string{action})
		for _, p := range packages {
			args = append(args, name(p))
		}
		if len(packages) > 0 {
			commands = append(commands, args)
		}
	}
	for _, trigger := range in.fileTriggers(plain) {
		commands = append(commands, []string{"/usr/bin/dpkg-trigger", "--no-await", trigger})
	}
	for _, r := range rounds {
		add("--configure", r.configure, (*Package).id)
		add("--unpack", r.unpack, debPath)
	}
	return append(commands,
		slices.Concat(dpkg, []string{"--configure", "--pending"}),
		slices.Concat([]string{"/bin/rm", "-rf"}, in.temporary))
}

var (
	failureLine = regexp.MustCompile(`^dpkg: error processing (?:package |archive ` + debDir + `/)(\S+?)(?::\w+|\.deb)? \(`)
	turnLine    = regexp.MustCompile(`^(Setting up|Preparing to unpack|Processing triggers for) `)
)

// blame names the package that dpkg failed at, and keeps only its output.
func blame(err error) error {
	if exit, ok := errors.AsType[*scripts.ExitError](err); ok {
		start := 0
		for i, line := range exit.Output {
			if turnLine.MatchString(line) {
				start = i
			} else if m := failureLine.FindStringSubmatch(line); m != nil {
				exit.Output = exit.Output[start:]
				return fmt.Errorf("cannot install the package %q: dpkg: %w", m[1], err)
			}
		}
	}
	return fmt.Errorf("cannot install the packages: %w", err)
}
