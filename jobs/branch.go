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
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

func (d *delivery) repo() apply.Repo { return apply.Repo{Root: d.w.Source} }

func onBranch(name string) func(application) bool {
	return func(a application) bool { return a.To == facts.ToBranch && (name == "" || a.Branch == name) }
}

func (d *delivery) toBranch(ctx context.Context, req api.ApplyRequest) error {
	if d.w.Heads == nil {
		return api.Errorf(api.Conflict, "the deputy that made this run did not record which commit it began from; apply to files")
	}
	if _, isRepo := d.w.Heads[""]; !isRepo {
		return api.Errorf(api.Conflict, "%s is not a git repository, so it has no branches; apply to files", d.w.Source)
	}
	name := req.Branch
	if last := d.run.lastApplication(onBranch("")); last != nil {
		name = cmp.Or(name, last.Branch)
	}
	if name = cmp.Or(name, "deputy/"+d.run.ID[:api.MinPrefix]); !d.repo().ValidBranch(ctx, name) {
		return api.Errorf(api.InvalidArgument, "%s cannot be the name of a branch; write it like fix/login-timeout", text.Quote(name))
	}
	if !req.Push {
		return d.commit(ctx, name)
	}
	online, cancel := context.WithTimeoutCause(ctx, api.MaxWait-api.MaxWait/9, errors.New("it took too long; push by hand"))
	defer cancel()
	remote, err := d.admitPush(online, name)
	if err != nil {
		return err
	}
	if err := d.commit(ctx, name); err != nil {
		return err
	}
	return d.push(online, remote, name)
}

// commit puts the change on a new branch, or what is new of it on this run's branch.
func (d *delivery) commit(ctx context.Context, name string) error {
	tip, err := d.repo().Tip(ctx, name)
	if err != nil {
		return err
	}
	change, parents := apply.Swap{Before: d.run.Changes.BaseTree, After: d.run.tree()}, []string{tip}
	switch last := d.run.lastApplication(onBranch(name)); {
	case tip == "":
		if parents, err = d.startingPoints(ctx); err != nil {
			return err
		}
	case last == nil || !d.repo().Contains(ctx, tip, last.Commit):
		return api.Errorf(api.Conflict, "there is a branch %s already that is not this run's; name another", text.Quote(name))
	case last.Tree == change.After:
		return nil
	default:
		var mixed []string
		if change.Before, mixed, err = d.w.Trees().Carry(ctx, last.Base, change.Before, last.Tree); err != nil {
			return err
		} else if len(mixed) > 0 {
			return api.Errorf(api.Conflict, "the user's own edits overlap the agent's in %s; name a new branch", text.Some(mixed))
		}
	}
	if err := d.refuseSubmodules(ctx, change); err != nil {
		return err
	}
	done := application{Applied: d.applied(facts.ToBranch), Base: d.run.Changes.BaseTree, FormerTip: tip}
	done.Branch = name
	if err := d.makeCommit(ctx, &done, change, parents); err != nil {
		return err
	}
	return d.move(ctx, journal{
		Branch: name, From: tip, To: done.Commit, Applications: append(slices.Clip(d.run.Applications), done),
		Event: event{Kind: kindApply, Text: strings.TrimSpace(fmt.Sprintf("Tree %.12s to branch %s, as commit %.12s. %s", done.Tree, name, done.Commit, done.Note))},
	})
}

// startingPoints are the commits that a new branch may start from, the best
// first: the user may since have committed the work that the run built on.
func (d *delivery) startingPoints(ctx context.Context) ([]string, error) {
	began := d.w.Heads[""]
	tip, err := d.repo().Tip(ctx, began.Branch)
	if began.Commit == "" {
		tip, err = d.repo().Head(ctx)
	}
	if err != nil || tip == "" || tip == began.Commit || (began.Commit != "" && !d.repo().Contains(ctx, tip, began.Commit)) {
		return []string{began.Commit}, err
	}
	return []string{tip, began.Commit}, nil
}

func (d *delivery) refuseSubmodules(ctx context.Context, change apply.Swap) error {
	paths, err := d.w.Differences(ctx, change.Before, change.After)
	if inner := slices.DeleteFunc(paths, func(path string) bool { return d.w.RepoOf(path) == "" }); len(inner) > 0 {
		return api.Errorf(api.Conflict, "one commit cannot hold files of a submodule or nested repository: %s; apply to files", text.Some(inner))
	}
	return err
}

// makeCommit fills in the commit, on the first of parents that takes the change.
func (d *delivery) makeCommit(ctx context.Context, done *application, change apply.Swap, parents []string) (err error) {
	message := fmt.Sprintf("%s\n\nDeputy-Run: %s\nDeputy-Round: %d\n", d.Secrets().String(d.run.Title), d.run.ID, d.run.Round)
	var conflict *apply.ConflictError
	for _, parent := range parents {
		if done.Commit, err = d.repo().Commit(ctx, d.w.Trees(), change, parent, message); errors.As(err, &conflict) {
			continue
		} else if err != nil {
			return err
		}
		lacking, err := d.repo().Uncommitted(ctx, d.w.Trees(), done.Tree, done.Commit)
		if len(lacking) > 0 {
			done.Note = strings.TrimSpace(done.Note + " The change was made and checked on top of uncommitted work that the branch lacks, and may depend on it: " + text.Some(lacking))
		}
		return err
	}
	if done.FormerTip != "" {
		return api.Errorf(api.Conflict, "the new changes overlap later commits on branch %s, or uncommitted work, in %s; name a new branch, or apply to files", text.Quote(done.Branch), text.Some(conflict.Paths))
	}
	return api.Errorf(api.Conflict, "no branch was made, because the change depends on uncommitted work in %s; commit that work as the run found it and try again", text.Some(conflict.Paths))
}

// admitPush asks today's settings, so that the owner can allow it, or stop it, for a run that is already done.
func (d *delivery) admitPush(ctx context.Context, name string) (remote string, err error) {
	_, project, _, err := d.settingsFor(d.run)
	if err != nil {
		return "", err
	}
	if !slices.Contains(project.Allow, config.AllowPush) {
		return "", api.Errorf(api.Forbidden, "project %s does not allow a push; leave push out, or have the owner add \"allow: [push]\" to its settings", text.Quote(project.Name))
	}
	if remote, err = d.repo().Remote(ctx); err != nil {
		return "", err
	}
	var own []string
	for _, a := range d.run.Applications {
		own = append(own, a.Commit)
	}
	return remote, d.repo().CheckNew(ctx, remote, name, own)
}

func (d *delivery) push(ctx context.Context, remote, name string) (err error) {
	last := d.run.lastApplication(onBranch(name))
	if last.PushedTo == remote {
		return nil
	}
	if err := d.repo().Push(ctx, remote, name, last.Commit); err != nil {
		return fmt.Errorf("branch %s was made, but not pushed; repeat this call to try again: %w", name, err)
	}
	d.run, err = d.update(d.run.ID, func(r *Run) bool {
		r.lastApplication(onBranch(name)).PushedTo, r.Revision = remote, r.Revision+1
		r.record(event{By: d.by, Kind: kindPush, Text: name + " to " + remote})
		return true
	})
	return err
}
