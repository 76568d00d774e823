package jobs

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// A working agent's questions and approvals are its supervisor's, and are settled in the round's
// folder. The run only mirrors them, so they outlast the daemon and time out without one.

const maxAnswer = 64 << 10

func (r *Run) openRequest(request *facts.Request) bool {
	if request == nil || r.State != facts.Running {
		return false
	}
	r.State, r.Request, r.Revision = facts.Waiting, request, r.Revision+1
	r.record(event{By: r.Agent, Kind: kindRequest, Text: strings.TrimSpace(request.ID+" "+request.Subject) + "\n" + request.Text})
	return true
}

func (r *Run) closeRequest(answer round.Answer) bool {
	if !r.Request.FromAgent() {
		return false
	}
	entry := event{By: answer.By, Kind: kindAnswer, Text: r.Request.ID + ": " + answer.Describe(r.Request.Kind)}
	if answer.By == "" {
		entry.By = byDeputy
	}
	r.State, r.Request, r.Revision = facts.Running, nil, r.Revision+1
	r.record(entry)
	return true
}

// mirror takes over a supervisor's progress and requests. It reads the
// requests within the run's transaction, so that a late look cannot reopen one.
func (r *Run) mirror(dir round.Dir, status round.Status) (changed bool) {
	if r.Request.FromAgent() {
		if answer, err := dir.Answer(r.Request.ID); err == nil {
			changed = r.closeRequest(answer)
			dir.Knock() // a crash may have come between the answer and its knock
		}
	}
	changed = r.advance(status) || changed
	return (r.State == facts.Running && r.openRequest(dir.OpenRequest())) || changed
}

// Answer gives a waiting run its plan, the answer to its question, or a decision on its approval.
func (s *Service) Answer(ctx context.Context, req api.AnswerRequest) (api.Run, error) {
	return withTurn(ctx, s, api.OpAnswer, req.RunID, func(ctx context.Context, run Run) (_ api.Run, err error) {
		kind, n, fromAgent := facts.ParseRequestID(req.RequestID)
		switch caller := api.CallerOf(ctx); {
		case req.RequestID == "":
			err = api.Errorf(api.InvalidArgument, "request_id is missing; poll shows it in the run's request")
		case fromAgent:
			run, err = s.answerAgent(caller, run, kind, s.roundDir(run, n), req)
		case run.Request.FromAgent() && (run.Plan == nil || run.Plan.RequestID != req.RequestID):
			err = run.whyNoAnswer(req, "")
		default:
			run, err = s.answerWithPlan(caller, run, req)
		}
		if err != nil {
			return api.Run{}, err
		}
		return s.view(run), nil
	})
}

func (s *Service) answerAgent(caller api.Caller, run Run, kind string, dir round.Dir, req api.AnswerRequest) (Run, error) {
	given, err := answerOf(caller, kind, req)
	if err != nil {
		return run, err
	}
	counts, err := dir.Answer(req.RequestID)
	if errors.Is(err, fs.ErrNotExist) {
		if run = s.absorb(run); run.Request == nil || run.Request.ID != req.RequestID || run.CancelReason != "" {
			return run, run.whyNoAnswer(req, "")
		}
		if given.Approved && caller.Role != api.Owner && run.Request.Approver != facts.DispatcherApproves {
			return run, api.Errorf(api.Forbidden, "only the owner may approve this; ask the user to run `%s`, or deny it with approve false", run.approveCommand())
		}
		counts, err = dir.Settle(req.RequestID, given)
		dir.Knock()
	}
	if err != nil {
		return run, err
	}
	switch given.By = counts.By; {
	case counts.By == "":
		return run, api.Errorf(api.Conflict, "%s is over: it was withdrawn or timed out (approval_timeout), and the agent went on without it; say what you want in a follow_up", req.RequestID)
	case counts != given:
		return run, api.Errorf(api.Conflict, "%s was already %s; put corrections in a follow_up", req.RequestID, text.Line(counts.Describe(kind), 300))
	}
	return s.absorb(run), nil
}

func answerOf(caller api.Caller, kind string, req api.AnswerRequest) (answer round.Answer, err error) {
	answer = round.Answer{By: caller.Name, Text: req.Text}
	switch {
	case caller.Role != api.Owner && caller.Role != api.Dispatcher:
		err = api.Errorf(api.Forbidden, "the role %q answers only a request for a plan; leave this %s to the dispatcher or the owner", caller.Role, kind)
	case len(req.Text) > maxAnswer:
		err = api.Errorf(api.Limit, "text has %d bytes, and the limit is 64 KB; shorten it", len(req.Text))
	case kind == facts.QuestionRequest && strings.TrimSpace(req.Text) == "":
		err = api.Errorf(api.InvalidArgument, "%s is a question, and text is empty; give the answer in words", req.RequestID)
	case kind == facts.QuestionRequest:
	case req.Approve == nil:
		err = api.Errorf(api.InvalidArgument, "%s is an approval, which words do not settle; set approve to true or false (--approve, --deny)", req.RequestID)
	default:
		answer.Approved, answer.ForRun = *req.Approve, *req.Approve && req.ForRun
	}
	return answer, err
}

func (r *Run) approveCommand() string {
	return "deputy answer " + r.ID[:api.MinPrefix] + " --approve --request " + r.Request.ID
}

// requestText is the whole of what the run waits with.
func (s *Service) requestText(run Run) (textFile, error) {
	switch {
	case run.Request == nil:
		return textOf(""), api.Errorf(api.Conflict, "the run is %s, and waits for no answer; part history has its earlier requests", run.State)
	case run.Request.Abridged:
		return openText(s.stepDir(run).RequestFile(run.Request.ID))
	}
	return textOf(run.Request.Text), nil
}
