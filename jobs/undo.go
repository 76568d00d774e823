package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/apply"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// Undo takes back a run's last apply, or else what it did in place. Without a
// delivery number it only says what that would do, so that a repeat can never undo a second thing.
func (s *Service) Undo(ctx context.Context, req api.UndoRequest) (api.Undone, error) {
	return withTurn(ctx, s, api.OpUndo, req.RunID, func(ctx context.Context, run Run) (undone api.Undone, err error) {
		switch {
		case !run.State.Done():
			return undone, api.Errorf(api.Conflict, "the run is %s; wait for it or cancel it first", run.State)
		case len(run.Applications) == 0 && (run.Occupies == "" || (run.lastRecorded() == nil && run.UnrecordedSince.IsZero())):
			return undone, api.Errorf(api.Conflict, "nothing of this run is applied, so there is nothing to undo")
		}
		run, err = s.deliver(ctx, run, func(ctx context.Context, d *delivery) error {
			if req.Delivery != 0 && req.Delivery != d.run.Deliveries+1 {
				return api.Errorf(api.Stale, "the run has been applied or undone meanwhile; look at it again")
			}
			undone.Delivery = d.run.Deliveries + 1
			if last := d.run.lastApplication(anywhere); last != nil && last.To == facts.ToBranch {
				return d.undoCommit(ctx, *last, req.Delivery != 0, &undone)
			}
			return d.undoFiles(ctx, req.Delivery != 0, &undone)
		})
		undone.Run = s.view(run)
		return undone, err
	})
}

func (d *delivery) withoutLast() []application {
	return slices.Clone(d.run.Applications[:max(0, len(d.run.Applications)-1)])
}

func (d *delivery) undoFiles(ctx context.Context, really bool, undone *api.Undone) error {
	change, err := d.changeToUndo()
	if err != nil {
		return err
	}
	plan, err := d.files().Plan(ctx, change.Reversed())
	if err == nil {
		inPlace := len(d.run.Applications) == 0
		if undone.Root, undone.Files = d.w.Source, plan.Files(); inPlace && len(undone.Files) == 0 {
			return api.Errorf(api.Conflict, "none of this run's changes are in the project's files, so there is nothing to undo")
		}
		if really {
			what := text.Count(len(undone.Files), "file") + " of the project changed back."
			err = d.swap(ctx, plan, journal{Applications: d.withoutLast(), Discards: inPlace, Event: event{Kind: kindUndo, Text: what}})
		}
	}
	if conflict, ok := errors.AsType[*apply.ConflictError](err); ok {
		return api.Errorf(api.Conflict, "nothing was changed, because later edits overlap the run's in %s; take those back first, or undo it by hand with `deputy diff`", text.Some(conflict.Paths))
	}
	return err
}

// changeToUndo refuses an in-place run whose diff holds edits that the user made after a round.
func (d *delivery) changeToUndo() (apply.Swap, error) {
	if last := d.run.lastApplication(anywhere); last != nil {
		return last.Swap, nil
	}
	if !d.run.UnrecordedSince.IsZero() {
		return apply.Swap{}, api.Errorf(api.Conflict, "the agent's last changes are not recorded; run `deputy verify` first")
	}
	status, err := d.folder(d.run, d.run.lastRecorded().Folder).Status()
	if status.AgentFolder != "" { // what a later verification found is the user's
		status, err = d.folder(d.run, status.AgentFolder).Status()
	}
	switch {
	case err != nil || status.Changes == nil:
		return apply.Swap{}, cmp.Or(err, api.Errorf(api.NotFound, "the run's evidence was deleted from %s", d.home.RunDir(d.run.ID)))
	case len(status.Mixed) > 0:
		return apply.Swap{}, api.Errorf(api.Conflict, "nothing was changed, because your own edits cannot be told from the agent's in %s; undo it by hand with `deputy diff`", text.Some(status.Mixed))
	}
	return apply.Swap{Before: status.Changes.BaseTree, After: status.Changes.Tree}, nil
}

func (d *delivery) undoCommit(ctx context.Context, last application, really bool, undone *api.Undone) error {
	tip, err := d.repo().Tip(ctx, last.Branch)
	if err != nil {
		return err
	}
	j := journal{Branch: last.Branch, From: tip, To: last.FormerTip, Applications: d.withoutLast()}
	switch {
	case tip == "":
		undone.Branch = fmt.Sprintf("Branch %s is gone already.", last.Branch)
	case tip != last.Commit:
		return api.Errorf(api.Conflict, "branch %s has moved on from the run's commit %.12s; undo it with git revert", text.Quote(last.Branch), last.Commit)
	case last.FormerTip == "":
		undone.Branch = fmt.Sprintf("Delete branch %s, which is at commit %.12s.", last.Branch, tip)
	default:
		undone.Branch = fmt.Sprintf("Move branch %s back from commit %.12s to %.12s.", last.Branch, tip, last.FormerTip)
	}
	if last.PushedTo != "" {
		undone.Branch += " What was pushed to " + last.PushedTo + " stays there."
	}
	j.Event = event{Kind: kindUndo, Text: undone.Branch, By: d.by}
	switch {
	case !really:
		return nil
	case tip == "":
		j.Delivery = undone.Delivery
		return d.enter(j)
	}
	return d.move(ctx, j)
}
