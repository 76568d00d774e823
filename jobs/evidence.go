package jobs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// Evidence returns a page of what deputy recorded of a run.
func (s *Service) Evidence(ctx context.Context, req api.EvidenceRequest) (api.Evidence, error) {
	req.Part = cmp.Or(req.Part, api.PartSummary)
	run, blind, err := s.runForEvidence(ctx, req)
	if err != nil {
		return api.Evidence{}, err
	}
	n, w, err := run.roundToRead(req.Round)
	if err != nil {
		return api.Evidence{}, err
	}
	secrets := s.SecretsOf(run.ProjectID)
	e := api.Evidence{RunID: run.ID, Round: n, Part: req.Part, State: w.State, Done: w.State.Done()}
	if changes := w.result().Changes; changes != nil {
		e.Tree = changes.Tree
	}
	if req.Path != "" && e.Part != api.PartDiff && e.Part != api.PartRoundDiff {
		return e, api.Errorf(api.InvalidArgument, "path narrows only the diff; add part diff, or leave path out")
	}
	if e.Part == api.PartSummary {
		err = s.summarize(&e, run, w, req.Cursor, blind)
	} else {
		err = s.readPart(&e, run, w, req, secrets)
	}
	switch {
	case e.More && e.Part == api.PartSummary:
		e.Next = "The most important of each list comes first; call evidence with this next_cursor for the rest, or with part diff to read the change."
	case e.More:
		e.Next = "Call evidence again with this next_cursor for the rest."
	case e.Part == api.PartHandoff:
		e.Next = fmt.Sprintf("Have this text pasted into the chat, and then poll with after_revision %d and wait_seconds 45.", run.Revision)
	case n < run.Round:
		e.Next = "This is an earlier round; leave round out for the current one."
	case e.Part == api.PartCompare && e.Done:
		e.Next = "Read the evidence of the best run, review and apply it, and cancel the others with discard."
	case e.Part == api.PartCompare:
		e.Next = "Not all are done; poll each rival with wait_seconds 45, and then compare again."
	default:
		e.Next = s.next(run, e.Part)
	}
	if (e.Part == api.PartDiff || e.Part == api.PartRoundDiff) && e.Text != nil && strings.ContainsRune(*e.Text, utf8.RuneError) {
		e.Next = "Some lines are not UTF-8; read_file with this run_id decodes GBK. " + e.Next
	}
	return e, err
}

// runForEvidence looks at the workspace before a first page. If it cannot, what
// was recorded is still worth reading, and blind says why.
func (s *Service) runForEvidence(ctx context.Context, req api.EvidenceRequest) (run Run, blind, err error) {
	if req.Cursor != "" || !slices.Contains([]string{api.PartSummary, api.PartDiff, api.PartRoundDiff, api.PartHandoff}, req.Part) {
		run, err = s.lookUp(ctx, api.OpEvidence, req.RunID)
		return run, nil, err
	}
	run, err = withTurn(ctx, s, api.OpEvidence, req.RunID, func(ctx context.Context, run Run) (Run, error) {
		if req.Round == 0 || req.Round == run.Round {
			run, blind = s.look(ctx, run)
		}
		return run, nil
	})
	return run, blind, err
}

// Patch gives the owner a run's diff byte for byte, which pages of text cannot do for
// a secret, or a file that is not UTF-8.
func (s *Service) Patch(ctx context.Context, req api.EvidenceRequest) (io.ReadCloser, error) {
	req.Part = cmp.Or(req.Part, api.PartDiff)
	run, _, err := s.runForEvidence(ctx, req)
	if err != nil {
		return nil, err
	}
	n, w, err := run.roundToRead(req.Round)
	if err != nil {
		return nil, err
	}
	return s.openTrueDiff(ctx, run, n, w, req)
}

func (s *Service) readPart(e *api.Evidence, run Run, w *work, req api.EvidenceRequest, secrets *redact.Masker) (err error) {
	var content textFile
	var written string
	switch e.Part {
	case api.PartDiff, api.PartRoundDiff:
		content, err = s.openDiff(run, e.Round, w, req)
	case api.PartClaim:
		content, err = openText(s.roundDir(run, e.Round).Path(round.ClaimFile))
	case api.PartBrief:
		content, err = s.openPrompt(run, e.Round)
	case api.PartHistory:
		written, err = s.historyText(run.ID)
		content = textOf(written)
	case api.PartPlan:
		var o order
		o, err = s.order(run.ID)
		content = textOf(o.Plan)
	case api.PartRequest:
		content, err = s.requestText(run)
	case api.PartHandoff:
		written, err = s.handoff(run)
		content = textOf(written)
	case api.PartCompare:
		written, err = s.compare(e, run)
		content = textOf(written)
	default:
		err = api.Errorf(api.InvalidArgument, "unknown part %s; %s", text.Quote(e.Part), text.Choices(e.Part, api.Parts))
	}
	if err != nil {
		return err
	}
	defer content.Close()
	page, err := pageAt(maskedText{content.Source, secrets}, req.Cursor, text.PageLimit)
	e.Text, e.Paging = &page.Text, pagingOf(page)
	return err
}

func (s *Service) openPrompt(run Run, n int) (textFile, error) {
	if file := s.roundDir(run, n).Path(round.PromptFile); fsutil.Exists(file) {
		return openText(file)
	}
	o, err := s.order(run.ID) // it has not left the queue
	return textOf(o.prompt()), err
}
