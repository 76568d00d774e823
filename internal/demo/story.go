package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/terminal"
)

// tell plays the chat's part. It goes by the evidence, so it works with a real agent too.
func (d *demo) tell(ctx context.Context, agent string) error {
	run, err := d.dispatch(ctx, agent)
	for err == nil {
		if run, err = d.examine(ctx, run); err != nil {
			return err
		}
		if run.State != facts.Finished {
			return fmt.Errorf("the run is %s; `deputy doctor` examines the agent", run.State)
		}
		if len(run.Blockers()) == 0 {
			return d.accept(ctx, run)
		}
		run, err = d.sendBack(ctx, run)
	}
	return err
}

func (d *demo) dispatch(ctx context.Context, agent string) (run api.Run, err error) {
	request := api.DispatchRequest{Project: "slug", IdempotencyKey: "fix-slug-1", Brief: brief.Brief{
		Goal: "Make slug.sh drop punctuation, so that its tests pass.", Constraints: []string{"Do not change test.sh."},
		Checks: []string{check}, Agent: agent,
	}}
	d.step("dispatch, sent twice with one key, as a chat that retries would")
	for range 2 {
		reply, err := call[api.Dispatched](ctx, d.session, api.OpDispatch, request)
		if err != nil {
			return run, err
		}
		run = reply.Run
		d.out.Say("run %s, replayed: %v", reply.RunID, reply.Replayed)
	}
	return run, nil
}

// examine watches a round, and shows its evidence.
func (d *demo) examine(ctx context.Context, run api.Run) (_ api.Run, err error) {
	d.step("poll and tail, while round %d goes on in a checkout of its own", run.Round)
	for log := (api.Log{Paging: api.Paging{NextCursor: "0"}}); !run.Done || !log.Done || log.More; {
		if run, err = call[api.Run](ctx, d.session, api.OpPoll, api.PollRequest{RunID: run.RunID, WaitSeconds: 1}); err != nil {
			return run, err
		}
		if log, err = call[api.Log](ctx, d.session, api.OpTail, api.TailRequest{RunID: run.RunID, Cursor: log.NextCursor}); err != nil {
			return run, err
		}
		d.out.Print(terminal.Dim.Of("%s", log.Text))
	}
	d.step("evidence: what deputy saw for itself")
	summary, err := call[api.Evidence](ctx, d.session, api.OpEvidence, api.EvidenceRequest{RunID: run.RunID})
	if err == nil {
		d.out.Facts(run, *summary.Findings)
	}
	return run, err
}

func (d *demo) pass(ctx context.Context, run api.Run) (api.Run, error) {
	return call[api.Run](ctx, d.session, api.OpReview, api.ReviewRequest{RunID: run.RunID, Tree: run.Changes.Tree, Verdict: facts.Pass})
}

func (d *demo) sendBack(ctx context.Context, run api.Run) (api.Run, error) {
	d.step("review: a chat that takes the agent's word is refused")
	_, refusal := d.pass(ctx, run)
	if refusal == nil {
		return run, errors.New("a review passed work that has blockers")
	}
	d.out.Line(terminal.Red.Of("%v", refusal))
	d.step("follow_up: the same workspace, and deputy passes on what failed")
	next, err := call[api.Dispatched](ctx, d.session, api.OpFollowUp, api.FollowUpRequest{RunID: run.RunID, IdempotencyKey: fmt.Sprint("after-round-", run.Round)})
	if err == nil {
		d.out.Say("round %d of %d", next.Round, next.MaxRounds)
	}
	return next.Run, err
}

func (d *demo) accept(ctx context.Context, run api.Run) error {
	d.step("the diff, a review that passes, and apply")
	diff, err := call[api.Evidence](ctx, d.session, api.OpEvidence, api.EvidenceRequest{RunID: run.RunID, Part: api.PartDiff})
	if err != nil {
		return err
	}
	if err := d.out.Patch(strings.NewReader(*diff.Text)); err != nil {
		return err
	}
	if _, err := d.pass(ctx, run); err != nil {
		return err
	}
	if run, err = call[api.Run](ctx, d.session, api.OpApply, api.ApplyRequest{RunID: run.RunID}); err != nil {
		return err
	}
	d.out.Outcome(run)
	d.step("The user's own folder: the tests pass, and notes.txt is as it was")
	return errors.Join(d.inProject(ctx, check), d.inProject(ctx, "cat notes.txt"))
}
