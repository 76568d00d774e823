package front

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/sdk/client"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fleet"
)

// silence is why a machine has not answered, as opposed to its daemon's refusal.
type silence struct{ error }

func (s silence) Unwrap() error { return s.error }

func isSilence(err error) bool { return errors.As(err, new(silence)) }

func offline(host string, m fleet.Member) error {
	since := ""
	if !m.LastSeen.IsZero() {
		since = " since " + m.LastSeen.Format(time.RFC3339)
	}
	return silence{api.Errorf(api.Unavailable, "%s is unreachable%s; its runs stay there, so call again when list_projects shows it online", host, since)}
}

// online returns a machine that can be called.
func (f *Front) online(id, host string) (fleet.Member, error) {
	m, err := f.roster.Get(id)
	if err != nil {
		return m, silence{err}
	}
	if !m.Online {
		return m, offline(host, m)
	}
	return m, nil
}

// call has a machine's daemon answer a request, for the context's caller.
func call[Reply any](ctx context.Context, f *Front, m fleet.Member, op string, req any) (reply Reply, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go f.watch(ctx, m, cancel)
	message, err := callFor(ctx, op, req)
	if err != nil {
		return reply, err
	}
	pending, err := f.start(ctx, client.StartWorkflowOptions{
		ID: f.link.Name(fleet.CallWorkflow, uuid.NewString()), TaskQueue: f.link.MachineQueue(m.ID),
		WorkflowExecutionTimeout: fleet.CallTime,     // or a machine that returns would carry out a call that was given up long ago
		WorkflowTaskTimeout:      2 * fleet.CallTime, // one task lasts the whole call
	}, fleet.CallWorkflow, message)
	if err != nil {
		return reply, err
	}
	var answer fleet.Answer
	if err := pending.Get(ctx, &answer); err != nil {
		advice := "try again"
		if !api.OnlyReads(op) {
			advice = "it may have been carried out, so repeat the very same call"
		}
		return reply, silence{api.Errorf(api.Unavailable, "%s became unreachable before it answered; %s", m.Host, advice)}
	}
	if answer.Refusal != nil {
		return reply, answer.Refusal
	}
	err = json.Unmarshal(answer.Reply, &reply)
	if located, ok := any(&reply).(interface{ SetHost(string) }); ok {
		located.SetHost(m.Host)
	}
	return reply, err
}

func callFor(ctx context.Context, op string, req any) (fleet.Call, error) {
	request, err := json.Marshal(req)
	message := fleet.Call{Op: op, Caller: api.CallerOf(ctx), Request: request}
	return message, cmp.Or(err, fleet.Fits(message))
}

func (f *Front) start(ctx context.Context, options client.StartWorkflowOptions, workflow string, input any) (client.WorkflowRun, error) {
	ctx, cancel := context.WithTimeout(ctx, fleet.AskTime)
	defer cancel()
	started, err := f.link.ExecuteWorkflow(ctx, options, workflow, input)
	if err != nil {
		return nil, silence{f.link.Failed(err)}
	}
	return started, nil
}

// watch gives a call up as soon as its worker is gone.
func (f *Front) watch(ctx context.Context, m fleet.Member, giveUp context.CancelCauseFunc) {
	for fleet.Pause(ctx, fleet.Beat/2) {
		if now, err := f.online(m.ID, m.Host); err != nil || now.Worker != m.Worker {
			giveUp(err)
		}
	}
}

// answered is what one machine said.
type answered[Reply any] struct {
	fleet.Member
	reply Reply
	err   error
}

// askAll calls all the machines at the same time, and returns their answers in the same order.
func askAll[Reply any](ctx context.Context, f *Front, machines []fleet.Member, op string, request func(fleet.Member) any) []answered[Reply] {
	answers := make([]answered[Reply], len(machines))
	var calls sync.WaitGroup
	for i, m := range machines {
		if answers[i].Member = m; !m.Online {
			answers[i].err = offline(m.Host, m)
			continue
		}
		calls.Go(func() { answers[i].reply, answers[i].err = call[Reply](ctx, f, m, op, request(m)) })
	}
	calls.Wait()
	return answers
}
