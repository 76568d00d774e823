package jobs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/crash"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

const maxDiffShown = 8 << 10

// editRecord is written before a file changes, so that a repeat after a crash can tell whether it did.
type editRecord struct {
	Fingerprint string `json:"fingerprint"`
	Path        string `json:"path"`
	After       string `json:"after"`
	Diff        string `json:"diff"`
}

// editing is one call of edit_file.
type editing struct {
	*Service
	ctx     context.Context
	edit    files.Edit
	request event
	reply   api.Edited
}

// EditFile changes one file of an external run.
func (s *Service) EditFile(ctx context.Context, req api.EditFileRequest) (api.Edited, error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait)
	defer cancel()
	run, err := s.lookUp(ctx, api.OpEditFile, req.RunID)
	if err != nil {
		return api.Edited{}, err
	}
	asked := withoutBlanks(req)
	e := &editing{
		Service: s, ctx: ctx,
		edit:    files.Edit{Path: req.Path, OldText: req.OldText, NewText: asked.NewText, Content: asked.Content, Delete: req.Delete, SHA256: req.SHA256},
		request: event{By: api.CallerOf(ctx).Name, Kind: kindEdit, Key: req.IdempotencyKey, Fingerprint: fingerprint(api.OpEditFile, asked)},
	}
	err = s.inOpenRound(ctx, run.ID, directCall{request: e.request, rehearse: e.rehearse, do: e.do})
	return e.reply, err
}

// withoutBlanks drops the empty inputs that a model sends for a kind of edit which it does not mean.
func withoutBlanks(req api.EditFileRequest) api.EditFileRequest {
	if req.NewText != nil && *req.NewText == "" && req.OldText == "" {
		req.NewText = nil
	}
	if req.Content != nil && *req.Content == "" && (req.OldText != "" || req.Delete) {
		req.Content = nil
	}
	req.RunID, req.IdempotencyKey = "", ""
	return req
}

func (e *editing) rehearse(run Run) error {
	if run.ReadOnly {
		return api.Errorf(api.Conflict, "the run is read_only; dispatch an external run without that to edit files")
	}
	if !run.State.Done() { // nothing has to be reopened
		return nil
	}
	if root, err := e.root(run); err == nil {
		_, err = e.plan(root)
		return err
	}
	return nil // then only trying tells
}

func (e *editing) do(run Run, replayed bool) error {
	var record editRecord
	file := filepath.Join(e.home.RunDir(run.ID), "edits", idOfKey(e.request.Key)+".json")
	if err := round.ReadJSON(file, &record); err != nil && (replayed || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	if !replayed {
		var err error
		if record, err = e.change(run, file, record); err != nil {
			return err
		}
		e.request.Text = record.Path
		if _, err := e.update(run.ID, func(r *Run) bool { r.Direct = true; r.record(e.request); return true }); err != nil {
			return err
		}
		e.sayInLog(run, "edit", record.Path)
	}
	e.reply = api.Edited{
		RunID: run.ID, Path: record.Path, Diff: record.Diff, SHA256: record.After, Replayed: replayed,
		Next: "When all edits are made, call verify: until then nothing is checked.",
	}
	return nil
}

// change edits the file, unless an interrupted call has done so.
func (e *editing) change(run Run, file string, begun editRecord) (editRecord, error) {
	root, err := e.root(run)
	if err != nil {
		return begun, err
	}
	if begun.Fingerprint == e.request.Fingerprint {
		if now, err := root.Sum(begun.Path); err == nil && now == begun.After {
			return begun, nil
		}
	}
	change, err := e.plan(root)
	if err != nil {
		return begun, err
	}
	record := editRecord{Fingerprint: e.request.Fingerprint, Path: change.Path, After: change.After, Diff: text.Abridge(change.Diff, maxDiffShown)}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), round.WriteJSON(file, record)); err != nil {
		return record, err
	}
	defer crash.Point("edited a file")
	return record, change.Commit()
}

// plan does not take a call whose inputs are all blank for the wish to empty a file.
func (e *editing) plan(root files.Root) (*files.Change, error) {
	change, err := root.Plan(e.ctx, e.edit)
	if err == nil && e.edit.Content != nil && *e.edit.Content == "" && e.edit.SHA256 == "" && change.Before != "" && change.Before != change.After {
		return nil, api.Errorf(api.InvalidArgument, "content is empty, which would wipe %s; give the text, or if you mean that, also the file's sha256", text.Quote(change.Path))
	}
	return change, err
}

func (e *editing) root(run Run) (files.Root, error) {
	w, err := e.workspaceOf(run)
	if err != nil {
		return files.Root{}, err
	}
	root, intact := e.workspaceFiles(w)
	root.Secrets = e.SecretsOf(run.ProjectID)
	if !intact {
		return root, api.Errorf(api.Unavailable, "the run's folder %s is gone; cancel the run, and follow up or dispatch again", w.Root)
	}
	return root, nil
}
