package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const maxFeedback = 1 << 20

// FollowUp starts the next round in the same workspace.
func (s *Service) FollowUp(ctx context.Context, req api.FollowUpRequest) (api.Dispatched, error) {
	asked := req
	asked.RunID, asked.IdempotencyKey = "", ""
	request := event{Key: req.IdempotencyKey, Fingerprint: fingerprint(api.OpFollowUp, asked), Text: req.Feedback}
	return s.once(ctx, api.OpFollowUp, req.RunID, request, func(ctx context.Context, run Run, request event) (func(*Run) bool, error) {
		if len(req.Feedback) > maxFeedback {
			return nil, api.Errorf(api.Limit, "feedback has %d bytes, and the limit is 1 MiB; shorten it", len(req.Feedback))
		}
		caller, agent := api.CallerOf(ctx), cmp.Or(req.Agent, run.Agent)
		if err := cmp.Or(caller.Drives(agent), run.inRound(req.Round), run.atRest("followed up")); err != nil {
			return nil, err
		}
		c, project, o, err := s.settingsFor(run)
		if err != nil {
			return nil, err
		}
		if _, err := s.admitAgent(c, project, agent, o.Brief); err != nil {
			return nil, err
		}
		if err := s.admitLaterStep(c, project, run, o, config.Repo{}); err != nil {
			return nil, err
		}
		if run, err = s.look(ctx, run); err != nil {
			return nil, err
		}
		if err := s.admitRound(run, req.MaxRounds, c); err != nil {
			return nil, err
		}
		return func(r *Run) bool {
			if r.MaxRounds = cmp.Or(req.MaxRounds, r.MaxRounds); agent != r.Agent {
				o.Spec.Agent = o.agentSpec(c, agent)
				r.setOrder(o)
			}
			return r.followUp(request, agent)
		}, nil
	})
}

func (s *Service) admitRound(run Run, asked int, c *config.Config) error {
	if err := validMaxRounds(asked, c); err != nil || run.Round < cmp.Or(asked, run.MaxRounds) {
		return err
	}
	var remains []string
	if run.State != facts.Finished {
		remains = append(remains, fmt.Sprintf("the round ended as %s (%s)", run.State, text.Line(run.Reason, 300)))
	}
	if blockers := run.result().Blockers(); len(blockers) > 0 {
		remains = append(remains, s.whatRemains(run, blockers, facts.Blocking(s.checksOf(run, &run.work))))
	}
	if v := run.Verdict; v != nil && v.Verdict != facts.Pass {
		remains = append(remains, "the review says "+v.Verdict+" "+text.Quote(v.Notes))
	}
	fix := fmt.Sprintf("if the user wants another, repeat this with max_rounds %d (--max-rounds)", run.Round+1)
	if run.Round >= c.MaxRoundsLimit {
		fix = "no more are allowed unless the owner raises max_rounds_limit"
	}
	return api.Errorf(api.Limit, "the run has used its %s. What remains: %s. Report that; %s",
		text.Count(run.Round, "round"), cmp.Or(strings.Join(remains, "; "), "no failing check and no tampering flag"), fix)
}

func validMaxRounds(asked int, c *config.Config) error {
	switch {
	case asked < 0:
		return api.Errorf(api.InvalidArgument, "max_rounds is %d; give 1 to %d, or leave it out", asked, c.MaxRoundsLimit)
	case asked > c.MaxRoundsLimit:
		return api.Errorf(api.Limit, "max_rounds is %d, and the owner's max_rounds_limit is %d; ask for fewer", asked, c.MaxRoundsLimit)
	}
	return nil
}
