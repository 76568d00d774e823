package store

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/jobs"
)

func encode(runs ...jobs.Run) string {
	data, _ := json.Marshal(append([]jobs.Run{}, runs...))
	return string(data)
}

func TestTheIndexAgreesWithAScan(t *testing.T) {
	dir, databases := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		databases++
		db, err := Open(filepath.Join(dir, fmt.Sprint(databases)))
		tk.Check(t, err)
		defer func() { tk.Check(t, db.Close()) }()
		db.bolt.NoSync = true
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "choice") }
		var all []jobs.Run // newest first
		t.Repeat(map[string]func(*rapid.T){
			"create": func(t *rapid.T) {
				run := jobs.Run{ID: fmt.Sprint("run", len(all)), ProjectID: pick("p", "pq"), Key: pick("k", "k2", "键", "p"), Seq: uint64(len(all) + 1), Round: 1}
				run.State = facts.Queued
				stored, err := db.CreateRuns([]jobs.Run{run})
				tk.Check(t, err)
				if at := slices.IndexFunc(all, func(r jobs.Run) bool { return r.ProjectID == run.ProjectID && r.Key == run.Key }); at >= 0 {
					run = all[at]
				} else {
					all = slices.Insert(all, 0, run)
				}
				tk.Equal(t, "the run of the key", encode(stored...), encode(run))
			},
			"update": func(t *rapid.T) {
				if len(all) == 0 {
					t.Skip()
				}
				run := &all[rapid.IntRange(0, len(all)-1).Draw(t, "run")]
				run.State = facts.State(pick("running", "lost"))
				_, err := db.UpdateRun(run.ID, func(r *jobs.Run) bool { r.State = run.State; return true })
				tk.Check(t, err)
			},
			"list": func(t *rapid.T) {
				f := jobs.Filter{
					ProjectID: pick("", "p", "pq"), State: pick("", "queued", "running"), Key: pick("", "", "k", "键"),
					Before: rapid.Uint64Range(0, 8).Draw(t, "before"), Limit: rapid.IntRange(0, 3).Draw(t, "limit"),
				}
				matches := func(want, got string) bool { return want == "" || want == got }
				var want []jobs.Run
				for _, r := range all {
					if matches(f.ProjectID, r.ProjectID) && matches(f.State, string(r.State)) && matches(f.Key, r.Key) &&
						(f.Before == 0 || r.Seq < f.Before) && (f.Limit == 0 || len(want) < f.Limit) {
						want = append(want, r)
					}
				}
				got, err := db.ListRuns(f)
				tk.Check(t, err)
				tk.Equal(t, "runs", encode(got...), encode(want...))
			},
		})
	})
}
