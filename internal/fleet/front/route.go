package front

import (
	"cmp"
	"context"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fleet"
)

// These calls need nothing of the front but the way to their machine.

// Bootstrap is about a project.
func (f *Front) Bootstrap(ctx context.Context, req api.BootstrapRequest) (api.Bootstrap, error) {
	return onProject[api.Bootstrap](ctx, f, api.OpBootstrap, &req.Project, &req)
}

// ReadFile is about a project or a run.
func (f *Front) ReadFile(ctx context.Context, req api.ReadFileRequest) (api.FilePage, error) {
	return onEither[api.FilePage](ctx, f, api.OpReadFile, &req.Where, &req)
}

// SearchFiles is about a project or a run.
func (f *Front) SearchFiles(ctx context.Context, req api.SearchFilesRequest) (api.Matches, error) {
	return onEither[api.Matches](ctx, f, api.OpSearchFiles, &req.Where, &req)
}

// Tail is about a run.
func (f *Front) Tail(ctx context.Context, req api.TailRequest) (api.Log, error) {
	return onRun[api.Log](ctx, f, api.OpTail, &req.RunID, &req)
}

// Evidence is about a run.
func (f *Front) Evidence(ctx context.Context, req api.EvidenceRequest) (api.Evidence, error) {
	return onRun[api.Evidence](ctx, f, api.OpEvidence, &req.RunID, &req)
}

// Verify is about a run.
func (f *Front) Verify(ctx context.Context, req api.VerifyRequest) (api.Dispatched, error) {
	return onRun[api.Dispatched](ctx, f, api.OpVerify, &req.RunID, &req)
}

// Review is about a run.
func (f *Front) Review(ctx context.Context, req api.ReviewRequest) (api.Run, error) {
	return onRun[api.Run](ctx, f, api.OpReview, &req.RunID, &req)
}

// FollowUp is about a run.
func (f *Front) FollowUp(ctx context.Context, req api.FollowUpRequest) (api.Dispatched, error) {
	return onRun[api.Dispatched](ctx, f, api.OpFollowUp, &req.RunID, &req)
}

// Apply is about a run.
func (f *Front) Apply(ctx context.Context, req api.ApplyRequest) (api.Run, error) {
	return onRun[api.Run](ctx, f, api.OpApply, &req.RunID, &req)
}

// Answer is about a run.
func (f *Front) Answer(ctx context.Context, req api.AnswerRequest) (api.Run, error) {
	return onRun[api.Run](ctx, f, api.OpAnswer, &req.RunID, &req)
}

// EditFile is about a run.
func (f *Front) EditFile(ctx context.Context, req api.EditFileRequest) (api.Edited, error) {
	return onRun[api.Edited](ctx, f, api.OpEditFile, &req.RunID, &req)
}

// Timeline is about a run.
func (f *Front) Timeline(ctx context.Context, req api.TimelineRequest) (api.Timeline, error) {
	return onRun[api.Timeline](ctx, f, api.OpTimeline, &req.RunID, &req)
}

// onProject passes on a request, with the project's id in the place of ref, which points into it.
func onProject[Reply any](ctx context.Context, f *Front, op string, ref *string, req any) (reply Reply, err error) {
	ctx, done, err := f.admit(ctx, op)
	defer done()
	if err != nil {
		return reply, err
	}
	t, err := f.target(ctx, *ref)
	if err != nil {
		return reply, err
	}
	chosen, err := t.firstOnline()
	if *ref = chosen.ID; err != nil {
		return reply, err
	}
	return call[Reply](ctx, f, chosen.machine, op, req)
}

// onRun does the same for a run.
func onRun[Reply any](ctx context.Context, f *Front, op string, ref *string, req any) (reply Reply, err error) {
	ctx, done, err := f.admit(ctx, op)
	defer done()
	if err != nil {
		return reply, err
	}
	p, id, err := f.locate(ctx, *ref)
	if err == nil {
		p, err = f.awaitArrival(ctx, p)
	}
	if err != nil {
		return reply, err
	}
	if !p.placed() {
		return reply, p.notThere()
	}
	m, err := f.online(p.Machine, p.Host)
	if *ref = p.actual(id); err != nil {
		return reply, err
	}
	return call[Reply](ctx, f, m, op, req)
}

// onEither goes by whether where names a run, a project, or neither.
func onEither[Reply any](ctx context.Context, f *Front, op string, where *api.Where, req any) (reply Reply, err error) {
	switch {
	case *where == api.Where{}:
		return onAny[Reply](ctx, f, op, req)
	case where.RunID == "":
		return onProject[Reply](ctx, f, op, &where.Project, req)
	case where.Project != "": // the daemon checks that the two agree, and knows no pools
		if t, err := f.target(ctx, where.Project); err == nil && t.isPool() {
			where.Project = ""
		}
	}
	return onRun[Reply](ctx, f, op, &where.RunID, req)
}

// onAny is for a global skill's files, which need no project. The first machine that has them answers.
func onAny[Reply any](ctx context.Context, f *Front, op string, req any) (reply Reply, err error) {
	ctx, done, err := f.admit(ctx, op)
	defer done()
	if err != nil {
		return reply, err
	}
	machines, err := f.machinesOf(ctx, "")
	for _, a := range askAll[Reply](ctx, f, machines, op, func(fleet.Member) any { return req }) {
		if a.err == nil {
			return a.reply, nil
		}
		if err == nil || isSilence(err) {
			err = a.err
		}
	}
	return reply, cmp.Or(err, api.Errorf(api.NotFound, "no machine has joined the fleet"))
}
