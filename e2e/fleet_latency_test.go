package e2e

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

var latencyCalls = flag.Int("fleet-latency", 0, "time so many `calls` of each kind, to a daemon and through a fleet in turn")

// This is the method of the figures in docs/performance.md.
func TestTheLatencyOfAFleet(t *testing.T) {
	if *latencyCalls == 0 {
		t.Skip("it only measures; ask for it with -fleet-latency")
	}
	f := newFleet(t, ownTemporal, "")
	remote, shop := f.machines[1], f.shop(1)
	id := remote.run(facts.Finished, "seq 20000 >numbers.txt").RunID
	direct, through := remote.chat("dispatcher"), f.lead().chat("dispatcher")
	for _, kind := range []struct {
		name, tool string
		inputs     func() in
	}{
		{"poll", "poll", func() in { return in{"run_id": id} }},
		{"a 16 KB page of a diff", "evidence", func() in { return in{"run_id": id, "part": "diff"} }},
		{"read_file", "read_file", func() in { return in{"project": shop, "path": "a.txt"} }},
		{"list_projects", "list_projects", func() in { return in{} }},
		{"list_runs", "list_runs", func() in { return in{} }},
		{"dispatch", "dispatch", func() in { return keyed(in{"project": shop, "goal": "true", "plan_first": true}) }}, // so that no agent competes
	} {
		var times [2][]time.Duration
		for range *latencyCalls {
			for i, c := range []chat{direct, through} {
				began := time.Now()
				must[api.Paging](c, kind.tool, kind.inputs())
				times[i] = append(times[i], time.Since(began))
			}
			time.Sleep(20 * time.Millisecond) // a chat's calls are far apart, and find nothing busy
		}
		at := func(i, percent int) float64 {
			return slices.Sorted(slices.Values(times[i]))[len(times[i])*percent/100].Seconds() * 1000
		}
		fmt.Printf("| %s | %.1f | %.1f | %.0f | %.0f |\n", kind.name, at(0, 50), at(1, 50), at(1, 50)-at(0, 50), at(1, 95))
	}
}
