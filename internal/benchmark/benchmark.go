// Package benchmark times our work beside a peer's, and prints the medians.
// Start with [Main].
package benchmark

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"text/tabwriter"
	"time"
)

// A Bench is a temporary directory to work in, and a table of results.
type Bench struct {
	Context context.Context
	// Bin holds our programs, and Images what imgbuild has built.
	Bin, Images string

	dir   string
	runs  int
	only  regexp.Regexp
	table *tabwriter.Writer
}

// Main reads the command line, has rows fill the table, and prints it.
func Main(rows func(*Bench) error) {
	b := &Bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	flag.StringVar(&b.Bin, "bin", "bin", "the `directory` of the programs to time")
	flag.StringVar(&b.Images, "images", "dist", "the `directory` of imgbuild's output")
	flag.IntVar(&b.runs, "runs", 3, "how often to run each side")
	flag.TextVar(&b.only, "only", regexp.MustCompile(""), "run only the rows that match this `regexp`")
	flag.Parse()
	log.SetFlags(0)
	if err := b.run(rows); err != nil {
		log.Fatal(err)
	}
}

func (b *Bench) run(rows func(*Bench) error) (err error) {
	var stop func()
	b.Context, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, path := range []*string{&b.Bin, &b.Images} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if b.dir, err = os.MkdirTemp("", "hatchery-bench-"); err != nil {
		return err
	}
	fmt.Fprintln(b.table, "work\tours\tpeer\tratio")
	return errors.Join(rows(b), b.table.Flush(), os.RemoveAll(b.dir))
}

// Path returns a path in the bench's directory.
func (b *Bench) Path(name string) string { return filepath.Join(b.dir, name) }

// Wants reports whether any of the rows is to be run.
func (b *Bench) Wants(titles ...string) bool { return slices.ContainsFunc(titles, b.only.MatchString) }

// Output runs a program in the bench's directory.
func (b *Bench) Output(args ...string) (string, error) {
	cmd := exec.CommandContext(b.Context, args[0], args[1:]...)
	cmd.Dir = b.dir
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%q: %w\n%s%s", args, err, out, failed.Stderr)
	}
	return string(out), err
}

// Do is [Bench.Output] for a program whose output does not matter.
func (b *Bench) Do(args ...string) error {
	_, err := b.Output(args...)
	return err
}

// A Side is one way to do some work. It returns how long the part that counts took.
type Side func() (time.Duration, error)

// Timed returns a side all of which counts.
func Timed(work func() error) Side {
	return func() (time.Duration, error) {
		began := time.Now()
		err := work()
		return time.Since(began), err
	}
}

// Command returns the side that is one program.
func (b *Bench) Command(args ...string) Side { return Timed(func() error { return b.Do(args...) }) }

// Compare adds a row.
func (b *Bench) Compare(title string, ours, peer Side) error {
	return b.CompareAll(peer, []string{title}, ours)
}

// CompareAll adds a row for each side of ours. All sides take turns, so that
// whatever else the machine does affects them alike.
func (b *Bench) CompareAll(peer Side, titles []string, ours ...Side) error {
	if !b.Wants(titles...) {
		return nil
	}
	sides, times := slices.Concat(ours, []Side{peer}), make([][]time.Duration, len(ours)+1)
	for range b.runs {
		for i, side := range sides {
			if i < len(ours) && !b.Wants(titles[i]) {
				continue
			}
			took, err := side()
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	for i, title := range titles {
		if len(times[i]) > 0 {
			log.Printf("%s: ours %v, the peer %v", title, times[i], times[len(ours)])
			b.add(title, median(times[i]), median(times[len(ours)]))
		}
	}
	return nil
}

func median(times []time.Duration) (seconds float64) {
	times = slices.Sorted(slices.Values(times))
	return (times[(len(times)-1)/2] + times[len(times)/2]).Seconds() / 2
}

func (b *Bench) add(title string, ours, peer float64) {
	ratio := fmt.Sprintf("%.1fx faster", peer/ours)
	if ours > peer {
		ratio = fmt.Sprintf("%.2fx the time", ours/peer)
	}
	fmt.Fprintf(b.table, "%s\t%.3g s\t%.3g s\t%s\n", title, ours, peer, ratio)
}

// Note adds a figure that has no peer.
func (b *Bench) Note(title, figure string) { fmt.Fprintf(b.table, "%s\t%s\t\t\n", title, figure) }
