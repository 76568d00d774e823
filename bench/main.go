//go:build linux

// Command bench measures deputy beside its peers and the floors, and prints
// Markdown tables. scripts/bench installs what it needs.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

type part struct {
	name    string
	measure func(*rig)
}

var parts = []part{
	{"ack", measureAcknowledgement},
	{"commands", measureCommands},
	{"start", measureStartInPlace},
	{"isolated", measureStartIsolated},
	{"views", measureViews},
	{"end", measureEnd},
	{"history", measureHistory},
	{"pages", measurePages},
	{"memory", measureMemory},
	{"load", measureLoad},
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == echoCommand {
		serveEcho()
	}
	deputy := flag.String("deputy", "deputy", "the `program` to measure")
	samples := flag.Int("n", 51, "samples for each median; slow rows take fewer and quick ones more")
	flag.Parse()

	chosen := parts
	if flag.NArg() > 0 {
		chosen = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !slices.Contains(flag.Args(), p.name) })
	}
	if len(chosen) < flag.NArg() || *samples < 1 {
		fmt.Fprint(os.Stderr, "bench: -n is at least 1, and the parts are")
		for _, p := range parts {
			fmt.Fprint(os.Stderr, " ", p.name)
		}
		fmt.Fprintln(os.Stderr)
		os.Exit(2)
	}
	if !run(chosen, *deputy, *samples) {
		os.Exit(1)
	}
}

// run reports whether every part could be measured. A missed target is a result, and no failure.
func run(chosen []part, deputy string, samples int) (measured bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	results := &report{}
	defer results.print(os.Stdout)
	for _, p := range chosen {
		fmt.Fprintln(os.Stderr, "Measuring", p.name)
		if err := withRig(ctx, deputy, samples, results, p.measure); err != nil {
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", p.name, cmp.Or(context.Cause(ctx), err))
			return false
		}
	}
	return true
}
