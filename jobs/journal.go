package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/apply"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// journal is written before the user's files or branches change, and removed
// once the run says so. One that is found tells what was interrupted.
type journal struct {
	Delivery int `json:"delivery"` // the run's Deliveries once this one is made

	Swap   *apply.Swap `json:"swap,omitempty"`
	Branch string      `json:"branch,omitempty"`
	From   string      `json:"from,omitempty"`
	To     string      `json:"to,omitempty"`

	// What the run becomes.
	Applications []application `json:"applications"`
	Discards     bool          `json:"discards,omitempty"`
	Event        event         `json:"event"`
}

const journalSuffix = ".json"

func (d *delivery) journalFile() string {
	return filepath.Join(d.home.Journals(), d.run.ID+journalSuffix)
}

func (d *delivery) begin(j *journal) error {
	j.Delivery, j.Event.By = d.run.Deliveries+1, d.by
	if err := os.MkdirAll(d.home.Journals(), 0o700); err != nil {
		return err
	}
	return errors.Join(round.WriteJSON(d.journalFile(), j), fsutil.SyncDir(d.home.State))
}

// enter makes the run say what the journal does.
func (d *delivery) enter(j journal) error {
	run, err := d.update(d.run.ID, func(r *Run) bool {
		r.Applications, r.Discarded = j.Applications, r.Discarded || j.Discards
		r.Deliveries, r.Revision = j.Delivery, r.Revision+1
		r.record(j.Event)
		return true
	})
	if err != nil {
		return fmt.Errorf("the change was made, but could not be recorded; repeat the call: %w", err)
	}
	d.run = run
	return fsutil.RemoveFile(d.journalFile())
}

func (d *delivery) swap(ctx context.Context, plan *apply.Plan, j journal) error {
	j.Swap = &plan.Swap
	if err := d.begin(&j); err != nil {
		return err
	}
	err := plan.Write(ctx)
	if err == nil {
		return d.enter(j)
	}
	if !errors.As(err, new(*apply.ConflictError)) {
		if stuck, backErr := d.files().TakeBack(ctx, plan.Swap); backErr != nil || len(stuck) > 0 {
			return fmt.Errorf("the project's files are partly changed; remove the cause and repeat the call: %w", errors.Join(err, backErr))
		}
		err = fmt.Errorf("nothing was changed: %w", err)
	}
	return errors.Join(err, fsutil.RemoveFile(d.journalFile()))
}

func (d *delivery) move(ctx context.Context, j journal) error {
	if err := d.begin(&j); err != nil {
		return err
	}
	if err := d.repo().Move(ctx, j.Branch, j.From, j.To); err != nil {
		return errors.Join(err, fsutil.RemoveFile(d.journalFile()))
	}
	return d.enter(j)
}

// recover finishes or takes back what the run's journal, if it has one, had begun.
func (d *delivery) recover(ctx context.Context) error {
	var j journal
	if err := round.ReadJSON(d.journalFile(), &j); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if j.Delivery <= d.run.Deliveries {
		return fsutil.RemoveFile(d.journalFile())
	}
	finished, stuck, err := d.resolve(ctx, j)
	if err != nil {
		return fmt.Errorf("cannot finish an interrupted %s: %w", j.Event.Kind, err)
	}
	if !finished {
		j.Applications, j.Discards = d.run.Applications, false
		if j.Event.Text = "It was interrupted, and has been taken back."; len(stuck) > 0 {
			j.Event.Text += " These files were edited since, and are left as they are: " + text.Some(stuck)
		}
	}
	return d.enter(j)
}

func (d *delivery) resolve(ctx context.Context, j journal) (finished bool, stuck []string, err error) {
	if j.Swap != nil {
		return d.files().Recover(ctx, *j.Swap)
	}
	tip, err := d.repo().Tip(ctx, j.Branch)
	return tip != j.From && (tip == j.To || d.repo().Contains(ctx, tip, j.To)), nil, err
}

// recoverDeliveries runs before any run starts. A journal that cannot be dealt with stays for the next try.
func (s *Service) recoverDeliveries() {
	entries, _ := fsutil.ReadDir(s.home.Journals()) // there is no folder before the first apply
	for _, entry := range entries {
		id, isJournal := strings.CutSuffix(entry.Name(), journalSuffix)
		if !isJournal {
			continue
		}
		run, err := s.run(id)
		if err == nil {
			_, err = s.deliver(s.ctx, run, func(context.Context, *delivery) error { return nil })
		}
		if err != nil {
			s.log.Error("cannot finish an interrupted apply", "run", id, "error", err)
		}
	}
}
