//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
)

// report collects the rows of two tables: deputy against its targets, and beside its peers.
type report struct{ targets, peers []string }

// target records a figure that should be at most bound, which comes about as how says.
func (r *report) target(what string, got, bound float64, unit, how string) {
	verdict := "met"
	if got > bound && bound == 0 {
		verdict = "**missed**"
	} else if got > bound {
		verdict = fmt.Sprintf("**missed**: %.2f ×", got/bound)
	}
	r.targets = append(r.targets, row(what, figure(got)+" "+unit, strings.TrimSuffix(figure(bound)+" "+unit+": "+how, ": "), verdict))
}

type standing struct{ deputy, pueue, spooler, nohup string }

func (r *report) beside(what string, s standing) {
	r.peers = append(r.peers, row(what, s.deputy, s.pueue, s.spooler, cmp.Or(s.nohup, "none")))
}

func (s *series) String() string { return figure(s.ms()) }

// figure keeps three digits, which is more than the noise leaves.
func figure(x float64) string {
	if x == 0 {
		return "0"
	}
	return fmt.Sprintf("%.*f", min(2, max(0, 2-int(math.Floor(math.Log10(math.Abs(x)))))), x)
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func (r *report) print(w io.Writer) {
	table := func(rows []string, header ...string) {
		if len(rows) > 0 {
			fmt.Fprint(w, "\n", row(header...), "\n|", strings.Repeat("---|", len(header)), "\n", strings.Join(rows, "\n"), "\n")
		}
	}
	table(r.peers, "", "deputy", "pueue", "task-spooler", "`nohup`")
	table(r.targets, "", "deputy", "Target: at most", "")
}
