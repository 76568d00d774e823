package front

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/paging"
)

// frontSource names, in a cursor, the runs that only the front can list.
const frontSource = "front"

// source is the next runs of one machine, newest first.
type source struct {
	runs []api.ListedRun
	more bool
}

// ListRuns merges a page from each machine. Its cursor has the last run that was taken from each.
func (f *Front) ListRuns(ctx context.Context, req api.ListRunsRequest) (api.RunList, error) {
	list := api.RunList{Runs: []api.ListedRun{}}
	ctx, done, err := f.admit(ctx, api.OpListRuns)
	defer done()
	if err := cmp.Or(err, req.Validate()); err != nil {
		return list, err
	}
	cursor, err := url.ParseQuery(req.Cursor)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(cursor)), func(id string) bool { return cursor.Get(id) == "" }) {
		return list, api.BadCursor(req.Cursor)
	}
	var t target
	if req.Project != "" {
		if t, err = f.target(ctx, req.Project); err != nil {
			return list, err
		}
	}
	machines, err := f.machinesOf(ctx, t.ID)
	if err != nil {
		return list, err
	}
	sources := map[string]*source{}
	for _, a := range askAll[api.RunList](ctx, f, machines, api.OpListRuns, func(m fleet.Member) any {
		own := req
		if i := slices.IndexFunc(t.clones, func(c clone) bool { return c.machine.ID == m.ID }); i >= 0 {
			own.Project = t.clones[i].ID
		}
		own.Cursor = cursor.Get(m.ID)
		return own
	}) {
		switch {
		case isSilence(a.err):
			list.UnreachableHosts = append(list.UnreachableHosts, a.Host)
		case a.err != nil:
			return list, a.err
		default:
			sources[a.ID], list.Unreadable = &source{withHost(a.Host, a.reply.Runs), a.reply.More}, append(list.Unreadable, a.reply.Unreadable...)
		}
	}
	own, err := f.ownRuns(ctx, t, req, sources)
	sources[frontSource] = &source{runs: slices.DeleteFunc(own, func(r api.ListedRun) bool { return cursor.Has(frontSource) && rank(r) >= cursor.Get(frontSource) })}
	fill(&list, req.PageSize(), sources, cursor)
	return list, err
}

func withHost(host string, runs []api.ListedRun) []api.ListedRun {
	for i := range runs {
		runs[i].Host = host
	}
	return runs
}

// rank orders runs by their time, as text.
func rank(r api.ListedRun) string { return fmt.Sprintf("%015d.%s", r.CreatedAt.UnixMilli(), r.RunID) }

func newestFirst(a, b api.ListedRun) int { return cmp.Compare(rank(b), rank(a)) }

// fill takes the newest of the sources' runs, until one source would have to be asked for more.
func fill(list *api.RunList, limit int, sources map[string]*source, cursor url.Values) {
	const perSource = 80 // bytes of the cursor
	p, _ := paging.New("", struct {
		api.RunList
		Cursor []byte
	}{*list, make([]byte, min(len(sources), len(cursor)+limit)*perSource*3/4)})
	for {
		newest, starved := "", false
		for id, s := range sources {
			starved = starved || (len(s.runs) == 0 && s.more)
			if len(s.runs) > 0 && (newest == "" || newestFirst(s.runs[0], sources[newest].runs[0]) < 0) {
				newest = id
			}
		}
		if newest == "" && (!starved || len(list.Runs) == 0) {
			return
		}
		if (starved && len(list.Runs) > 0) || len(list.Runs) == limit || !paging.Take(p, &list.Runs, sources[newest].runs[0]) {
			list.Paging = api.Paging{NextCursor: cursor.Encode(), More: true}
			return
		}
		taken := sources[newest].runs[0]
		if sources[newest].runs = sources[newest].runs[1:]; newest == frontSource {
			cursor.Set(newest, rank(taken))
		} else {
			cursor.Set(newest, taken.RunID)
		}
	}
}

// ownRuns returns the runs that no daemon has listed: those that are not placed, and the one of a key whose machine is silent.
func (f *Front) ownRuns(ctx context.Context, t target, req api.ListRunsRequest, heard map[string]*source) (runs []api.ListedRun, err error) {
	placements, err := f.ledger.unplaced()
	if req.IdempotencyKey != "" && err == nil {
		placements, err = f.placementsOfKey(ctx, req.IdempotencyKey)
	}
	for _, p := range placements {
		var silent error
		switch s := heard[p.Machine]; {
		case !p.seenBy(api.CallerOf(ctx)), p.refusedUnheard(), p.Fingerprint == commandFingerprint:
			continue
		case t.ID != "" && t.ID != p.Target && t.ID != p.Project && !slices.Contains(t.Members, p.Project):
			continue
		case s != nil && (p.placed() || slices.ContainsFunc(s.runs, func(r api.ListedRun) bool { return r.RunID == p.name() })):
			continue
		case s == nil && p.Machine != "":
			silent = offline(p.Host, fleet.Member{})
		}
		runs = append(runs, p.listed(silent)...)
	}
	runs = slices.DeleteFunc(runs, func(r api.ListedRun) bool { return req.State != "" && string(r.State) != req.State })
	slices.SortFunc(runs, newestFirst)
	return runs, err
}

func (f *Front) placementsOfKey(ctx context.Context, key string) (placements []placement, err error) {
	targets, _, err := f.visibleTargets(ctx)
	for _, t := range targets {
		if p, found, failed := f.ledger.byKey(key, t.ID); found {
			placements = append(placements, p)
		} else if failed != nil {
			err = failed
		}
	}
	return placements, err
}
