// Build times imgbuild beside the usual tools: mmdebstrap, mke2fs -d and
// qemu-img convert, on the same downloaded packages with the same exclusions.
// It alternates the two, and prints medians and ratios. mmdebstrap needs root.
//
//	go run ./bench/build -imgbuild bin/imgbuild -images dist
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"text/tabwriter"
	"time"
)

var (
	imgbuild = flag.String("imgbuild", "bin/imgbuild", "the `program` to time")
	images   = flag.String("images", "dist", "the `directory` with the locks")
	runs     = flag.Int("runs", 3, "how often to run each side")
	gui      = flag.Bool("gui", false, "time the desktop image too")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *runs < 1 || os.Geteuid() != 0 {
		log.Fatal("the benchmark needs root, and at least one run")
	}
	if err := report(); err != nil {
		log.Fatal(err)
	}
}

func report() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "work\timgbuild\tpeer\tratio")
	for _, desktop := range slices.Compact([]bool{false, *gui}) {
		rows, peer, err := measure(ctx, desktop)
		if err != nil {
			return err
		}
		for _, r := range rows {
			ours, theirs := median(r.times).Seconds(), median(peer).Seconds()
			_, _ = fmt.Fprintf(table, "%s\t%.1f s\t%.1f s\t%.1fx\n", r.title, ours, theirs, theirs/ours)
		}
	}
	return table.Flush()
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
