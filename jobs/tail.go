package jobs

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/paging"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

const (
	defaultTailBytes = 8 << 10
	// upTo stands before an offset at which a page is to end.
	upTo = ".."
)

// Tail returns a page of a log. Unless a round is named, reading on leads from the end of one round's log into the next.
func (s *Service) Tail(ctx context.Context, req api.TailRequest) (api.Log, error) {
	// The state is read before the log, so that "done" means the log is whole.
	run, err := s.lookUp(ctx, api.OpTail, req.RunID)
	if err != nil {
		return api.Log{}, err
	}
	n, offset, err := parseLogCursor(req.Cursor, req.Round)
	if err != nil {
		return api.Log{}, err
	}
	if req.MaxBytes < 0 {
		return api.Log{}, api.Errorf(api.InvalidArgument, "max_bytes is negative; give 1 to %d", text.PageLimit)
	}
	limit := min(cmp.Or(req.MaxBytes, defaultTailBytes), text.PageLimit)
	if req.CommandID != "" {
		return s.tailCommand(ctx, run, req, offset, limit)
	}
	n, w, err := run.roundToRead(n)
	if err != nil {
		return api.Log{}, err
	}
	log := api.Log{RunID: run.ID, Round: n, Stream: cmp.Or(req.Stream, round.ActivityLog), State: w.State, Done: w.State.Done()}
	if !slices.Contains(round.Logs, log.Stream) {
		return log, api.Errorf(api.InvalidArgument, "unknown stream %s; %s", text.Quote(log.Stream), text.Choices(log.Stream, round.Logs))
	}
	if err := logsKept(run, s.roundDir(run, n), log.Done); err != nil {
		return log, err
	}
	page, err := readLog(s.roundDir(run, n).Log(log.Stream), offset, limit, !log.Done)
	log.Text, log.Paging = page.Text, pagingOf(page)
	log.NextCursor = logCursor(strconv.Itoa(n), log.NextCursor)
	if page.Start > 0 {
		log.PreviousCursor = logCursor(strconv.Itoa(n), upTo+strconv.FormatInt(page.Start, 10))
	}
	if req.Round == 0 && n < run.Round {
		if log.Done = false; !log.More {
			log.Paging = api.Paging{NextCursor: logCursor(strconv.Itoa(n+1), "0"), More: true}
		}
	}
	return log, err
}

// tailCommand reads a command's one log, which has both its outputs.
func (s *Service) tailCommand(ctx context.Context, run Run, req api.TailRequest, offset string, limit int) (api.Log, error) {
	dir, err := s.findCommand(run, req.CommandID)
	if err != nil {
		return api.Log{}, err
	}
	status, err := s.awaitCommand(ctx, run, req.CommandID, 0)
	if err := cmp.Or(err, logsKept(run, dir, status.State.Done())); err != nil {
		return api.Log{}, err
	}
	page, err := readLog(dir.Log(round.StdoutLog), offset, limit, !status.State.Done())
	return api.Log{
		RunID: run.ID, Round: run.Round, Stream: round.StdoutLog, CommandID: req.CommandID,
		State: cmp.Or(status.State, facts.Running), Done: status.State.Done(), Text: page.Text, Paging: pagingOf(page),
	}, err
}

func logsKept(run Run, dir round.Dir, done bool) error {
	if run.LogsRemoved > 0 && done && !fsutil.Exists(dir.Log(round.ActivityLog)) {
		return api.Errorf(api.NotFound, "the logs of this round were deleted after the time that the setting keep allows; evidence still has its diff and results")
	}
	return nil
}

func readLog(file, cursor string, limit int, growing bool) (text.Page, error) {
	log, err := logfile.Open(file)
	if err != nil {
		return text.Page{}, err
	}
	defer log.Close()
	if log.Growing = growing; cursor == "" {
		return log.LastPage(0, limit)
	}
	end, backwards := strings.CutPrefix(cursor, upTo)
	if !backwards {
		return pageAt(log, cursor, limit)
	}
	offset, err := paging.Number(end)
	if err != nil || offset > log.Size() {
		return text.Page{}, api.BadCursor(cursor)
	}
	return log.PageBefore(offset, limit)
}

// logCursor names a place in the log of a round. A bare "0" would mean the start of whichever round is the current one.
func logCursor(round, offset string) string {
	if round == "1" && offset != "0" {
		return offset
	}
	return round + ":" + offset
}

func parseLogCursor(cursor string, asked int) (round int, offset string, err error) {
	number, offset, named := strings.Cut(cursor, ":")
	if !named {
		if cursor == "" || cursor == "0" {
			return asked, cursor, nil
		}
		return cmp.Or(asked, 1), cursor, nil
	}
	if round, err = strconv.Atoi(number); err != nil || round < 1 || (asked != 0 && asked != round) {
		return 0, "", api.BadCursor(cursor)
	}
	return round, offset, nil
}
