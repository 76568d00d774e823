package jobs

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/paging"
)

const (
	// boardWait is below the 30 seconds after which some proxies give up.
	boardWait = 25 * time.Second
	// maxDoneOnBoard keeps a refresh cheap for an owner who leaves runs unreviewed.
	maxDoneOnBoard = 100
)

// Board returns the runs that are at work or need a person. Its cursor is a sequence number.
func (s *Service) Board(ctx context.Context, req api.BoardRequest) (api.Board, error) {
	board := api.Board{Runs: []api.ListedRun{}}
	_, err := s.traffic.Authorize(ctx, api.OpBoard)
	before, badCursor := paging.Number(req.Cursor)
	if err := cmp.Or(err, badCursor); err != nil {
		return board, err
	}
	// The mark is taken before the runs are read, so that no change falls between two boards.
	if board.Mark = s.awaitOtherMark(ctx, req.Mark); board.Mark == req.Mark {
		return board, nil
	}
	runs, err := s.recentAndUnfinished("")
	if err != nil {
		return board, err
	}
	runs = slices.DeleteFunc(onBoard(runs), func(r Run) bool { return before > 0 && r.Seq >= uint64(before) })
	p, _ := paging.New("", board)
	for i, run := range runs {
		if !paging.Take(p, &board.Runs, run.listed()) {
			board.Paging = api.Paging{NextCursor: strconv.FormatUint(runs[i-1].Seq, 10), More: true}
			break
		}
	}
	return board, nil
}

// onBoard leaves out the runs that nobody has touched for as long as the setting keep allows.
func onBoard(runs []Run) (kept []Run) {
	done := 0
	for _, run := range runs {
		if !run.State.Done() {
			kept = append(kept, run)
		} else if run.needs() != "" && !run.Tidy && done < maxDoneOnBoard {
			kept, done = append(kept, run), done+1
		}
	}
	return kept
}

func (s *Service) awaitOtherMark(ctx context.Context, known string) string {
	changed, forget := s.waiters.watch(anyRun)
	defer forget()
	if s.waiters.currentMark() == known {
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(boardWait):
		}
	}
	return s.waiters.currentMark()
}

// needs says what a person has to do next, or is empty.
func (r *Run) needs() string {
	switch {
	case r.Request != nil:
		return r.Request.Kind
	case !r.State.Done(), r.Discarded:
		return ""
	case r.settled() && r.brokeOff():
		return api.NeedsFollowUp
	case r.settled() && !r.unfinishedInPlace():
		return ""
	case r.phase() == facts.Blocked:
		return api.NeedsDecision
	case r.phase() == facts.Executing: // it is its executor's turn
		return ""
	case r.review() == facts.ReviewPassed:
		return api.NeedsApply
	case r.review() == facts.ReviewFailed:
		return api.NeedsFollowUp
	}
	return api.NeedsReview
}

// brokeOff reports whether an agent did not finish, though nobody asked it to stop, and nobody has looked at that.
func (r *Run) brokeOff() bool {
	return r.State != facts.Finished && r.State != facts.Cancelled && r.Verdict == nil && !r.external()
}
