package front

import (
	"context"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/text"
)

// locate returns a run's placement and its whole id.
func (f *Front) locate(ctx context.Context, ref string) (p placement, id string, err error) {
	prefix, err := api.RunPrefix(ref)
	if err != nil {
		return p, "", err
	}
	ids, p, err := f.ledger.byRun(prefix)
	switch {
	case err != nil:
		return p, "", err
	case len(ids) == 0:
		return f.search(ctx, ref)
	case len(ids) > 1:
		return p, "", api.AmbiguousRun(prefix)
	case !p.seenBy(api.CallerOf(ctx)):
		return p, "", api.NoSuchRun(ref)
	}
	return p, ids[0], nil
}

// search asks the machines for a run that was started on one of them, and notes where it is.
func (f *Front) search(ctx context.Context, ref string) (p placement, id string, err error) {
	machines, err := f.machinesOf(ctx, "")
	if err != nil {
		return p, "", err
	}
	var found []placement
	var silent []string
	for _, a := range askAll[api.Run](ctx, f, machines, api.OpPoll, func(fleet.Member) any { return api.PollRequest{RunID: ref} }) {
		switch {
		case a.err == nil:
			found = append(found, placement{
				RunIDs: []string{a.reply.RunID}, Machine: a.ID, Host: a.Host, Project: a.reply.Project, ProjectName: a.reply.ProjectName, CreatedAt: a.reply.CreatedAt,
			})
		case isSilence(a.err):
			silent = append(silent, a.Host)
		case api.AsError(a.err).Code != api.NotFound:
			err = a.err
		}
	}
	switch {
	case len(found) > 1:
		return p, "", api.AmbiguousRun(strings.TrimSpace(ref))
	case len(found) == 1:
		p, err = f.ledger.add(found[0])
		return p, found[0].name(), err
	case err != nil:
		return p, "", err
	case len(silent) > 0:
		return p, "", api.Errorf(api.NotFound, "there is no run %s, unless it was started on an unreachable machine (%s); list_runs shows the others", text.Quote(ref), text.Some(silent))
	}
	return p, "", api.NoSuchRun(ref)
}

// machinesOf returns the machines on which the caller has projects, or only those of one project or pool.
func (f *Front) machinesOf(ctx context.Context, ref string) (machines []fleet.Member, err error) {
	targets, all, err := f.visibleTargets(ctx)
	if err != nil || (ref == "" && len(api.CallerOf(ctx).Projects) == 0) {
		return all, err
	}
	known := map[string]bool{}
	for _, t := range targets {
		for _, c := range t.clones {
			if (ref == "" || t.ID == ref) && !known[c.machine.ID] {
				known[c.machine.ID], machines = true, append(machines, c.machine)
			}
		}
	}
	return machines, nil
}
