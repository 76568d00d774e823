package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/paging"
	"github.com/deputy/deputy/internal/text"
)

const maxAsksShown = 200

// ListRuns returns runs, newest first. Its cursor is a sequence number, so runs
// dispatched between two pages shift nothing.
func (s *Service) ListRuns(ctx context.Context, req api.ListRunsRequest) (api.RunList, error) {
	list := api.RunList{Runs: []api.ListedRun{}}
	caller, err := s.traffic.Authorize(ctx, api.OpListRuns)
	if err != nil {
		return list, err
	}
	before, err := s.listedBefore(caller, req.Cursor)
	if err := cmp.Or(err, req.Validate()); err != nil {
		return list, err
	}
	projects := caller.Projects
	if req.Project != "" {
		project, err := findProject(s.settings.LastGood(), caller, req.Project)
		if err != nil {
			return list, err
		}
		projects = []string{project.ID}
	} else if len(projects) == 0 {
		projects = []string{""} // any
	}

	limit := req.PageSize()
	s.awaitSalvage(ctx, "")
	var runs []Run
	for _, id := range projects {
		some, err := s.store.ListRuns(Filter{ProjectID: id, State: req.State, Key: req.IdempotencyKey, Before: uint64(before), Limit: limit + 1})
		if err != nil {
			return list, err
		}
		runs = append(runs, some...)
	}
	slices.SortFunc(runs, newestFirst)

	p, _ := paging.New("", list)
	for i, run := range runs {
		if i == limit || (run.Damage != nil && !paging.Take(p, &list.Unreadable, run.ID)) || (run.Damage == nil && !paging.Take(p, &list.Runs, run.listed())) {
			list.Paging = api.Paging{NextCursor: strconv.FormatUint(runs[i-1].Seq, 10), More: true}
			break
		}
	}
	return list, nil
}

// listedBefore also takes a run's id, since a fleet's front uses only the start of a page.
func (s *Service) listedBefore(caller api.Caller, cursor string) (seq int64, err error) {
	if uuid.Validate(cursor) != nil || !strings.Contains(cursor, "-") {
		return paging.Number(cursor)
	}
	run, err := s.run(cursor)
	if err != nil || !caller.Sees(run.ProjectID) {
		return 0, api.BadCursor(cursor)
	}
	return int64(run.Seq), nil
}

// listed is a run in short.
func (r *Run) listed() api.ListedRun {
	result := r.result()
	listed := api.ListedRun{
		Identity: r.identity(), State: r.State, Done: r.State.Done(), CheckStatus: result.CheckStatus, Changes: result.Changes,
		Round: r.Round, FlagCodes: orEmpty(result.FlagCodes), Review: r.review(), Settled: r.settled(), Phase: r.phase(),
		Needs: r.needs(), FaultyChecks: result.FaultyChecks, HiddenFailures: result.HiddenFailures,
		Discarded: r.Discarded, RivalCount: max(0, len(r.Group)-1),
	}
	if r.Request.FromAgent() {
		listed.Asks = text.Line(cmp.Or(r.Request.Subject, r.Request.Text), maxAsksShown)
	}
	if last := r.lastApplication(anywhere); last != nil {
		listed.AppliedTo = last.To
	}
	return listed
}

// unfinished returns the runs that are not done, oldest first.
func (s *Service) unfinished() ([]Run, error) {
	runs, err := s.inStates(Filter{}, unfinishedStates())
	slices.Reverse(runs)
	return runs, err
}

// recentAndUnfinished returns the runs that may still be open, newest first.
func (s *Service) recentAndUnfinished(projectID string) ([]Run, error) {
	const anyState = ""
	return s.inStates(Filter{ProjectID: projectID, Limit: openRunsWindow}, slices.Insert(unfinishedStates(), 0, anyState))
}

func unfinishedStates() []facts.State {
	return slices.DeleteFunc(slices.Clone(facts.States), facts.State.Done)
}

// inStates joins the lists of some states, newest first. It leaves out damaged records, with which nothing can be done.
func (s *Service) inStates(f Filter, states []facts.State) ([]Run, error) {
	bySeq := map[uint64]Run{} // a run that moves on meanwhile is listed under two states
	for _, state := range states {
		f.State = string(state)
		some, err := s.store.ListRuns(f)
		if err != nil {
			return nil, err
		}
		for _, run := range some {
			if run.Damage == nil {
				bySeq[run.Seq] = run
			}
		}
	}
	return slices.SortedFunc(maps.Values(bySeq), newestFirst), nil
}

func newestFirst(a, b Run) int { return cmp.Compare(b.Seq, a.Seq) }
