//go:build linux

package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/deputy/deputy/internal/api"
)

func measureHistory(r *rig) {
	dir := r.project(100)
	type subject struct {
		*deputy
		runID string
	}
	few, many := subject{deputy: r.deputy("few", dir, "")}, subject{deputy: r.deputy("many", dir, "")}
	few.runID, many.runID = few.withHistory(100), many.withHistory(100_000)
	compare := func(what string, rounds int, take func(subject) time.Duration) {
		small, large := of(func() time.Duration { return take(few) }), of(func() time.Duration { return take(many) })
		interleave(rounds, small, large)
		r.target(what+", 100,000 stored runs", large.ms(), 1.5*small.ms(), "ms", fmt.Sprintf("1.5 × %s with 100", small))
	}
	compare("`poll`", 3*r.samples, func(s subject) time.Duration { return s.poll(s.runID) })
	compare("`list_runs`", 3*r.samples, func(s subject) time.Duration {
		_, took := call[api.RunList](r.ctx, s.client, api.OpListRuns, api.ListRunsRequest{})
		return took
	})
	compare("Daemon start", r.samples, func(s subject) time.Duration { s.stop(); return s.start() })
	compare("`dispatch`", r.samples, func(s subject) time.Duration { return s.acknowledgement() }) // last, since it adds runs
}

const (
	line      = "a line of output, as a build prints many: 0123456789 中文"
	smallSize = 100 << 10 // several full pages
)

func measurePages(r *rig) {
	d := r.deputy("deputy", r.project(100), "max_log_size: 1GB\n")
	lines := func(size int) string { return fmt.Sprintf("yes '%s' | head -c %d", line, size) }
	logOf := func(printer string) *series {
		id := d.runScript("echo >notes.txt; " + printer)
		return of(func() time.Duration {
			page, took := call[api.Log](r.ctx, d.client, api.OpTail, api.TailRequest{RunID: id, Stream: "stdout"})
			checkFull(page.Text)
			return took
		})
	}
	diffOf := func(files, size int) *series {
		id := d.runScript(fmt.Sprintf("for n in $(seq %d); do { echo $n; %s; } >data$n.txt; done", files, lines(size)))
		return of(func() time.Duration {
			page, took := call[api.Evidence](r.ctx, d.client, api.OpEvidence, api.EvidenceRequest{RunID: id, Part: api.PartDiff, Cursor: strconv.Itoa(files * size / 2)})
			checkFull(*page.Text)
			return took
		})
	}
	smallLog, largeLog, oneLine := logOf(lines(smallSize)), logOf(lines(200<<20)), logOf(lines(200<<20)+` | tr '\n' ' '`)
	smallDiff, largeDiff := diffOf(1, smallSize), diffOf(4, 25<<20)

	interleave(2*r.samples, smallLog, smallDiff)
	before := megabytes(d.pid, "Rss")
	smallLog.samples, smallDiff.samples = nil, nil
	interleave(2*r.samples, smallLog, largeLog, oneLine, smallDiff, largeDiff)

	r.target("`tail` of a 200 MB log", largeLog.ms(), 2*smallLog.ms(), "ms", fmt.Sprintf("2 × %s for 100 KB", smallLog))
	r.target("The same, as one line", oneLine.ms(), 2*smallLog.ms(), "ms", "the same")
	r.target("A page in the middle of a 100 MB diff", largeDiff.ms(), 2*smallDiff.ms(), "ms", fmt.Sprintf("2 × %s for 100 KB", smallDiff))
	r.target("The daemon's RSS after those pages", megabytes(d.pid, "Rss"), 1.05*before, "MB", fmt.Sprintf("%s after small ones, and 5 %% for noise", figure(before)))
}

func checkFull(page string) {
	if len(page) < 7<<10 {
		check(fmt.Errorf("a page that should be full has %d bytes", len(page)))
	}
}
