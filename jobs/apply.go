package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/apply"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// application is an apply, with what it takes to undo it.
type application struct {
	facts.Applied
	Swap apply.Swap `json:"swap,omitzero"`
	// Base is the run's base at the time. In place, it moves with the user's own edits.
	Base string `json:"base,omitempty"`
	// FormerTip is where the branch was before, or "" if this made it.
	FormerTip string `json:"former_tip,omitempty"`
}

func anywhere(application) bool { return true }

func (r *Run) lastApplication(matches func(application) bool) *application {
	for i, a := range slices.Backward(r.Applications) {
		if matches(a) {
			return &r.Applications[i]
		}
	}
	return nil
}

// delivery is one call that changes the user's files or branches.
type delivery struct {
	*Service
	run Run
	w   *workspace.Workspace
	by  string
}

// Apply brings reviewed work into the project's files or onto a branch.
func (s *Service) Apply(ctx context.Context, req api.ApplyRequest) (api.Run, error) {
	return withTurn(ctx, s, api.OpApply, req.RunID, func(ctx context.Context, run Run) (api.Run, error) {
		to, err := targetOf(req)
		if err := cmp.Or(err, run.atRest("applied"), run.hasEvidence(), run.hasWorkFor(to)); err != nil {
			return api.Run{}, err
		}
		run, err = s.deliver(ctx, run, func(ctx context.Context, d *delivery) (err error) {
			if d.run, err = s.look(ctx, d.run); err != nil {
				return err
			}
			if err := d.run.passed(); err != nil {
				return err
			}
			if to == facts.ToBranch {
				return d.toBranch(ctx, req)
			}
			return d.toFiles(ctx)
		})
		return s.view(run), err
	})
}

func targetOf(req api.ApplyRequest) (string, error) {
	targets, forBranch := []string{facts.ToFiles, facts.ToBranch}, req.Branch != "" || req.Push
	switch {
	case req.To == "" && forBranch:
		return facts.ToBranch, nil
	case req.To != "" && !slices.Contains(targets, req.To):
		return "", api.Errorf(api.InvalidArgument, "cannot apply to %s; %s", text.Quote(req.To), text.Choices(req.To, targets))
	case req.To == facts.ToFiles && forBranch:
		return "", api.Errorf(api.InvalidArgument, "branch and push go with to: branch; leave them out to apply to the files")
	}
	return cmp.Or(req.To, facts.ToFiles), nil
}

func (r *Run) hasWorkFor(to string) error {
	switch {
	case r.ReadOnly:
		return api.Errorf(api.Conflict, "a read_only run has nothing to apply")
	case r.Occupies != "" && to == facts.ToFiles:
		return api.Errorf(api.Conflict, "the run worked in place, so its changes are in the project's files already; apply to branch makes a commit of them")
	}
	return nil
}

func (r *Run) passed() error {
	switch review := r.review(); {
	case !r.result().Changes.Any() && len(r.Applications) == 0:
		return api.Errorf(api.Conflict, "the diff is empty, so there is nothing to apply")
	case review == facts.ReviewStale && r.Drift == nil:
		return api.Errorf(api.Stale, "there is new evidence since the review; read it, and review the run again")
	case review == facts.ReviewStale:
		return api.Errorf(api.Stale, "the workspace has changed since the review; call verify, read the evidence, and review it again")
	case review != facts.ReviewPassed:
		return api.Errorf(api.Conflict, "the review is %s, and apply needs one that passed; read the evidence and call review (`deputy review`), or run `deputy apply` on a terminal", review)
	}
	return nil
}

// deliver runs change while nothing else of deputy's works in the project's folder.
func (s *Service) deliver(ctx context.Context, run Run, change func(context.Context, *delivery) error) (Run, error) {
	w, err := s.workspaceOf(run)
	if err != nil {
		return run, err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, api.MaxWait/2, api.Errorf(api.Busy, "another apply or a starting run is using the project's files; try again"))
	defer cancel()
	lock, err := w.LockSource(waiting)
	if err != nil {
		return run, err
	}
	defer lock.Close()
	for _, id := range s.queue.occupants(w.Source) {
		if other, err := s.run(id); err != nil || other.atWork() {
			return run, api.Errorf(api.Busy, "run %s is working in the project's folder; wait for it or cancel it, and try again", id[:api.MinPrefix])
		}
	}
	// A caller that hangs up must not stop it halfway.
	ctx = context.WithoutCancel(ctx)
	d := &delivery{Service: s, run: run, w: w, by: api.CallerOf(ctx).Name}
	if err := d.recover(ctx); err != nil {
		return run, err
	}
	err = change(ctx, d)
	if refusal, ok := errors.AsType[apply.Refusal](err); ok {
		err = api.Errorf(api.Conflict, "%v", refusal)
	}
	return d.run, err
}

func (d *delivery) files() apply.Files {
	return apply.Files{Store: d.w.Trees(), Root: d.w.Source, MaxFileSize: d.w.MaxFileSize}
}

func (d *delivery) toFiles(ctx context.Context) error {
	change := apply.Swap{Before: d.run.Changes.BaseTree, After: d.run.tree()}
	if last := d.run.lastApplication(func(a application) bool { return a.To == facts.ToFiles }); last != nil {
		if change.Before = last.Tree; change.Before == change.After {
			return nil
		}
	}
	plan, err := d.files().Plan(ctx, change)
	if err == nil {
		done := application{Applied: d.applied(facts.ToFiles), Swap: plan.Swap}
		done.Note = strings.TrimSpace(done.Note + " " + adviseInstall(plan.Files()))
		err = d.swap(ctx, plan, journal{
			Applications: append(slices.Clip(d.run.Applications), done),
			Event:        event{Kind: kindApply, Text: fmt.Sprintf("Tree %.12s to the project's files: %s changed.", done.Tree, text.Count(len(plan.Files()), "file"))},
		})
	}
	if conflict, ok := errors.AsType[*apply.ConflictError](err); ok {
		return api.Errorf(api.Conflict, "nothing was changed, because the project's files now differ in the same places: %s. "+
			"Take those edits back, merge the diff by hand, or dispatch the task again on the files as they are; if the run began from committed files, a branch also works", text.Some(conflict.Paths))
	}
	return err
}

func adviseInstall(files []facts.File) string {
	for _, file := range files {
		if workspace.DeclaresDependencies(file.Path) {
			return text.Line(file.Path, 200) + " has changed. If it asks for other dependencies, install them: none were applied."
		}
	}
	return ""
}

func (d *delivery) applied(to string) facts.Applied {
	applied := facts.Applied{To: to, Tree: d.run.tree(), At: facts.Now()}
	if d.run.result().DiffIncomplete {
		applied.Note = "What the diff leaves out was not applied; the flag snapshot_incomplete names it."
	}
	return applied
}
