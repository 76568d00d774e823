package jobs

import (
	"cmp"
	"context"
	"strings"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
)

const (
	maxExternalClaim = 16 << 10
	maxDropped       = 200
)

// Verify records the workspace and runs the checks, in the background. That also ends an external round.
func (s *Service) Verify(ctx context.Context, req api.VerifyRequest) (api.Dispatched, error) {
	asked := req
	asked.RunID, asked.IdempotencyKey = "", ""
	request := event{Key: req.IdempotencyKey, Fingerprint: fingerprint(api.OpVerify, asked), Text: strings.Join(req.Checks, "\n")}
	reply, err := s.once(ctx, api.OpVerify, req.RunID, request, func(ctx context.Context, run Run, request event) (func(*Run) bool, error) {
		change, err := s.verification(run, request, req.Claim)
		if err != nil {
			return nil, err
		}
		c, project, o, err := s.settingsFor(run)
		if err != nil {
			return nil, err
		}
		_, err = s.commandEnvironment(c, project)
		if err := cmp.Or(validVerify(run, req), c.CheckSandbox(s.env), err); err != nil {
			return nil, err
		}
		edited, err := s.editChecks(run, o, req, api.CallerOf(ctx))
		if err != nil {
			return nil, err
		}
		if err := s.admitLaterStep(c, project, run, edited, config.Repo{}); err != nil {
			return nil, err
		}
		return func(r *Run) bool {
			r.ChatURL = cmp.Or(req.ChatURL, r.ChatURL)
			if len(req.Checks)+len(req.DropChecks) > 0 {
				r.setOrder(edited)
				r.recordDrops(o, edited)
			}
			return change(r)
		}, nil
	})
	if reply.Replayed && reply.Agent == brief.External && reply.State == facts.Running {
		reply.Next = "This key belongs to an earlier verify, so nothing was checked now; call verify with a new idempotency_key."
	}
	return reply, err
}

// verification returns what verify does to a run in its state.
func (s *Service) verification(run Run, request event, claim string) (func(*Run) bool, error) {
	if run.isOpen() || s.mayReopen(run) {
		return s.finishExternal(run, request, claim)
	}
	if err := run.atRest("verified"); err != nil {
		return nil, err
	}
	if !s.wasWorkedOn(run) {
		return nil, api.Errorf(api.Conflict, "no agent has started in this run, so there is nothing to verify; call follow_up to try again")
	}
	return func(r *Run) bool { return r.verify(request) }, nil
}

func validVerify(run Run, req api.VerifyRequest) error {
	switch {
	case run.ReadOnly && len(req.Checks) > 0:
		return api.Errorf(api.InvalidArgument, "a read_only run runs no checks; leave checks out")
	case len(req.DropChecks) > maxDropped:
		return api.Errorf(api.Limit, "drop_checks has %d items, and the limit is %d; name each check once", len(req.DropChecks), maxDropped)
	case req.Claim != "" && !run.external():
		return api.Errorf(api.InvalidArgument, "claim is the report of an external executor, and this run has agent %s's own; leave it out", run.Agent)
	case len(req.Claim) > maxExternalClaim:
		return api.Errorf(api.Limit, "claim has %d bytes, and the limit is 16 KB; shorten it", len(req.Claim))
	}
	return api.ValidBrief(brief.Brief{Goal: "-", Checks: req.Checks, ChatURL: req.ChatURL})
}
