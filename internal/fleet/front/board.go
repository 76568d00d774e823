package front

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/paging"
)

// boardWait ends a wait when no machine is there to do so.
const boardWait = 25 * time.Second

// Board joins the machines' boards. Its mark holds theirs, and one for the runs that no machine has.
func (f *Front) Board(ctx context.Context, req api.BoardRequest) (api.Board, error) {
	board := api.Board{Runs: []api.ListedRun{}}
	ctx, done, err := f.admit(ctx, api.OpBoard)
	defer done()
	if err != nil {
		return board, err
	}
	if known, err := url.ParseQuery(req.Mark); req.Mark != "" && err == nil && !f.awaitNews(ctx, known) {
		board.Mark = req.Mark
		return board, nil
	}
	machines, err := f.roster.All()
	if err != nil {
		return board, err
	}
	marks, heard := url.Values{frontSource: {f.ownMark()}}, map[string]*source{}
	var runs []api.ListedRun
	for _, a := range askAll[api.Board](ctx, f, machines, api.OpBoard, func(fleet.Member) any { return api.BoardRequest{} }) {
		mark, own := a.reply.Mark, a.reply.Runs
		for a.err == nil && a.reply.More {
			a.reply, a.err = call[api.Board](ctx, f, a.Member, api.OpBoard, api.BoardRequest{Cursor: a.reply.NextCursor})
			own = append(own, a.reply.Runs...)
		}
		if a.err != nil {
			board.UnreachableHosts = append(board.UnreachableHosts, a.Host)
			continue
		}
		marks.Set(a.ID, mark)
		heard[a.ID], runs = &source{runs: own}, append(runs, withHost(a.Host, own)...)
	}
	unplaced, err := f.ownRuns(ctx, target{}, api.ListRunsRequest{}, heard)
	if err != nil {
		return board, err
	}
	runs = append(runs, slices.DeleteFunc(unplaced, func(r api.ListedRun) bool { return r.Done })...)
	slices.SortFunc(runs, newestFirst)
	if board.Mark = marks.Encode(); board.Mark == req.Mark {
		return board, nil
	}
	p, err := paging.New(req.Cursor, board)
	for _, run := range runs {
		paging.Take(p, &board.Runs, run)
	}
	board.Paging = p.End()
	return board, err
}

// ownMark changes with the runs that are not placed, and with the machines that are online.
func (f *Front) ownMark() string {
	sum := sha256.New()
	machines, _ := f.roster.All() // a failure makes another mark, and the next board reports it
	for _, m := range machines {
		fmt.Fprintln(sum, m.ID, m.Online)
	}
	placements, _ := f.ledger.unplaced()
	for _, p := range placements {
		fmt.Fprintln(sum, p.name(), p.Machine, p.Stub.State)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// awaitNews reports whether anything has changed since the marks, as soon as it has.
func (f *Front) awaitNews(ctx context.Context, known url.Values) bool {
	ctx, cancel := context.WithTimeout(ctx, boardWait)
	defer cancel()
	machines, _ := f.roster.All() // as in ownMark
	news := make(chan struct{}, len(machines))
	for _, m := range slices.DeleteFunc(machines, func(m fleet.Member) bool { return !m.Online }) {
		go func() {
			mark := known.Get(m.ID)
			if board, err := call[api.Board](ctx, f, m, api.OpBoard, api.BoardRequest{Mark: mark}); ctx.Err() == nil && (err != nil || board.Mark != mark) {
				news <- struct{}{}
			}
		}()
	}
	for changed := f.ledger.changed(); f.ownMark() == known.Get(frontSource); changed = f.ledger.changed() {
		select {
		case <-news:
			return true
		case <-ctx.Done():
			return false
		case <-changed:
		case <-time.After(fleet.Beat):
		}
	}
	return true
}
