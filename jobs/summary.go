package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/paging"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxCommandShown = 1 << 10
	// summaryReserve is for the cursor, the advice, and the names of lists that are left out when empty.
	summaryReserve = 1900
	// leadingBytes of the findings are enough for a prompt or an error message.
	leadingBytes = 48 << 10
)

// summarize fills a page with the checks and then the findings. Its cursor
// counts checks and then dropped checks, and past those the bytes of the findings file.
func (s *Service) summarize(e *api.Evidence, run Run, w *work, cursor string, blind error) error {
	at, err := paging.Number(cursor)
	if err != nil {
		return err
	}
	found, all, err := s.findings(run, e.Round, w)
	if err != nil {
		return err
	}
	if e.Findings = found; blind != nil {
		found.Notes = append(found.Notes, text.Line("It is unknown whether the files have changed since: "+blind.Error(), round.MaxNote))
	}
	found.Notes = fitNotes(found.Notes)
	if cursor != "" { // to leave room for the longest item
		found.Notes, found.Verdict, found.Reason = nil, nil, ""
	}
	room, started := api.MaxReply-api.Size(e)-summaryReserve, at
	fits := func(item any) bool {
		room -= api.Size(item) + 1
		if e.More = room < 0 && (cursor == "" || at > started); e.More {
			e.NextCursor = strconv.FormatInt(at, 10)
		}
		return !e.More
	}
	for ; at < int64(len(all.checks)); at++ {
		if !fits(all.checks[at]) {
			return nil
		}
		found.Checks = append(found.Checks, all.checks[at])
	}
	listed := int64(len(all.checks) + len(all.dropped))
	for ; at < listed; at++ {
		dropped := all.dropped[at-int64(len(all.checks))]
		if !fits(dropped) {
			return nil
		}
		found.DroppedChecks = append(found.DroppedChecks, dropped)
	}
	for record, err := range round.Records[facts.Finding](all.file, at-listed) {
		if cursor != "" && (errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError))) {
			return api.BadCursor(cursor)
		}
		if err != nil || !fits(record.Item) {
			return err
		}
		found.Add(record.Item)
		at += record.Size
	}
	return nil
}

// pagedFindings is what findings leaves for its caller to take from.
type pagedFindings struct {
	checks  []facts.Check
	dropped []facts.DroppedCheck
	file    string
}

// findings returns a round's evidence with its lists still empty.
func (s *Service) findings(run Run, n int, w *work) (*api.Findings, pagedFindings, error) {
	dir := s.folder(run, cmp.Or(w.evidenceFolder(), round.Name(n, w.Verifications)))
	status, dropped, err := s.recorded(run, dir, w)
	if err != nil {
		return nil, pagedFindings{}, err
	}
	result := w.result()
	found := &api.Findings{
		Root: status.Root, Agent: w.Agent, Reason: w.Reason, Usage: w.Usage, Allowed: run.Allowed,
		Changes: result.Changes, DiffIncomplete: result.DiffIncomplete, CheckStatus: result.CheckStatus, FaultyChecks: result.FaultyChecks,
		FlagCodes: orEmpty(result.FlagCodes), Blockers: orEmpty(result.Blockers()), Review: w.review(), Verdict: w.Verdict,
		ListCounts: status.ListCounts, Notes: slices.Concat(status.Notes, status.Caveats), Checks: []facts.Check{}, Lists: facts.NoLists(),
	}
	if result.Tests != nil {
		found.Tests.TestTotals = *result.Tests
	}
	if w.VerifyError != "" {
		found.Notes = append(found.Notes, text.Line(w.VerifyError, round.MaxNote))
	}
	if w.Drift != nil && w.State.Done() {
		found.Notes = append(found.Notes, driftNote(w.Drift))
	}
	all := pagedFindings{checks: status.Checks, dropped: dropped}
	if result.Changes != nil {
		if all.file = dir.Path(round.FindingsFile); status.FlagCodes == nil && status.State.Done() {
			if err := dir.AddFindings(); err != nil {
				return nil, all, err
			}
		}
	}
	for i := range all.dropped {
		all.dropped[i].Command = text.Abridge(all.dropped[i].Command, maxCommandShown)
	}
	for i := range all.checks {
		check := &all.checks[i]
		if check.Command = text.Abridge(check.Command, maxCommandShown); check.LogCursor != "" && run.Round > 1 {
			check.LogCursor = logCursor(filepath.Base(string(s.folder(run, cmp.Or(w.Folder, round.Name(n, 0))).Round())), check.LogCursor)
		}
	}
	return found, all, nil
}

// recorded reads the status in a round's folder of evidence, and adds what its orders say of the checks.
func (s *Service) recorded(run Run, dir round.Dir, w *work) (round.Status, []facts.DroppedCheck, error) {
	status, err := dir.Status()
	if err != nil {
		return status, nil, err
	}
	if w.Drift != nil && w.State.Done() {
		status.Outdate()
		dir = s.folder(run, w.Folder) // a drift has no orders of its own
	}
	spec, _ := dir.Spec() // a step in the queue has none, and the evidence is worth reading without it
	// By position, since the status has its commands masked.
	for i, command := range spec.Checks {
		if i < len(status.Checks) && slices.Contains(spec.Droppable, command) {
			status.Checks[i].Requested = true
		}
	}
	return status, spec.Dropped, nil
}

// checksOf returns a round's checks with their whole commands, or none if they cannot be read.
func (s *Service) checksOf(run Run, w *work) []facts.Check {
	if w.evidenceFolder() == "" {
		return nil
	}
	status, _, _ := s.recorded(run, s.folder(run, w.evidenceFolder()), w) // evidence reports the damage
	return status.Checks
}

func driftNote(d *drift) string {
	if d.Folder == "" {
		return "The project's files have changed since this was recorded; verify records them again."
	}
	return "The workspace was edited after the round. The diff and the flags include those edits; verify runs the checks on them."
}

// leadingFindings returns the checks, and the most important of the findings.
func (s *Service) leadingFindings(run Run, w *work) (*api.Findings, error) {
	found, all, err := s.findings(run, run.Round, w)
	if err != nil {
		return nil, err
	}
	found.Checks, found.DroppedChecks = all.checks, all.dropped
	var read int64
	for record, err := range round.Records[facts.Finding](all.file, 0) {
		if read += record.Size; err != nil || read > leadingBytes {
			return found, err
		}
		found.Add(record.Item)
	}
	return found, nil
}

func orEmpty(list []string) []string { return append([]string{}, list...) }
