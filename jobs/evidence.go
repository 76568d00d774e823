package jobs

import (
	"cmp"
	"context"
	"io"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

const (
	readOn = "Call evidence again with this next_cursor for the rest."
	// These keep any one item within a reply.
	maxCommandShown = 1 << 10
	maxPathShown    = 3 << 10
)

// Evidence returns a page of what deputy recorded of a run.
func (s *Service) Evidence(ctx context.Context, req api.EvidenceRequest) (api.Evidence, error) {
	run, err := s.lookUp(ctx, api.OpEvidence, req.RunID, req.Round)
	if err != nil {
		return api.Evidence{}, err
	}
	e := api.Evidence{RunID: run.ID, Round: run.Round, Part: cmp.Or(req.Part, api.PartSummary), State: run.State, Done: run.State.Done()}
	if run.Changes != nil {
		e.Tree = run.Changes.Tree
	}
	if req.Path != "" && e.Part != api.PartDiff {
		return e, api.Errorf(api.InvalidArgument, "path narrows only the diff; add part diff, or leave path out")
	}
	if e.Part == api.PartSummary {
		err = s.summarize(&e, run, req.Cursor)
	} else {
		err = s.readPart(&e, run, req)
	}
	switch {
	case e.More:
		e.Next = readOn
	case !e.Done:
		e.Next = keepPolling
	case e.Part == api.PartSummary && run.changedFiles():
		e.Next = "Call evidence with part diff to review the change; tail with stream checks has the checks' output."
	default:
		e.Next = "Report the state, the changes and the check results as deputy recorded them."
	}
	return e, err
}

// Patch returns a run's diff byte for byte, which pages of text cannot do for
// a file that is not UTF-8.
func (s *Service) Patch(ctx context.Context, req api.EvidenceRequest) (io.ReadCloser, error) {
	run, err := s.lookUp(ctx, api.OpEvidence, req.RunID, req.Round)
	if err != nil {
		return nil, err
	}
	return s.openDiff(run, req.Path)
}

func (s *Service) summarize(e *api.Evidence, run Run, cursor string) error {
	dir := s.roundDir(run)
	status, err := dir.Status()
	if err != nil {
		return err
	}
	e.Findings = &api.Findings{
		Root: status.Root, Reason: run.Reason, Changes: run.Changes, DiffIncomplete: run.DiffIncomplete,
		CheckStatus: run.CheckStatus, OmittedCount: status.OmittedCount, Notes: status.Notes,
		Checks: []facts.Check{}, Files: []facts.File{},
	}
	p, err := newPager(cursor, e)
	if err != nil {
		return err
	}
	defer func() { e.Paging = p.paging() }()
	for _, check := range status.Checks {
		check.Command = text.Abridge(check.Command, maxCommandShown)
		if !take(p, &e.Checks, check) {
			return nil
		}
	}
	if run.Changes == nil {
		return nil
	}
	for file, err := range round.Records[facts.File](dir.Path(round.FilesFile), p.skipOver(run.Changes.FilesChanged)) {
		file.Path, file.OldPath = text.Abridge(file.Path, maxPathShown), text.Abridge(file.OldPath, maxPathShown)
		if err != nil || !take(p, &e.Files, file) {
			return err
		}
	}
	for omission, err := range round.Records[facts.Omission](dir.Path(round.OmittedFile), p.skipOver(status.OmittedCount)) {
		omission.Path = text.Abridge(omission.Path, maxPathShown)
		if err != nil || !take(p, &e.Omitted, omission) {
			return err
		}
	}
	return nil
}

func (s *Service) readPart(e *api.Evidence, run Run, req api.EvidenceRequest) (err error) {
	var content textFile
	switch e.Part {
	case api.PartDiff:
		content, err = s.openDiff(run, req.Path)
	case api.PartClaim:
		content, err = openText(s.roundDir(run).Path(round.ClaimFile))
	case api.PartBrief:
		content, err = s.openPrompt(run)
	default:
		err = api.Errorf(api.InvalidArgument, "unknown part %s; %s", text.Quote(e.Part), text.Choices(e.Part, api.Parts))
	}
	if err != nil {
		return err
	}
	defer content.Close()
	page, err := content.pageAt(req.Cursor, text.PageLimit)
	e.Text, e.Paging = &page.Text, pagingOf(page)
	return err
}

func (s *Service) openPrompt(run Run) (textFile, error) {
	if file := s.roundDir(run).Path(round.PromptFile); fsutil.Exists(file) {
		return openText(file)
	}
	o, err := s.order(run.ID) // it has not left the queue
	return textOf(o.Brief.Prompt()), err
}
