package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

const maxProblem = 500

var errNoTarget = errors.New("the settings no longer have this target")

// sendToTarget makes one attempt. Its error has no secret.
func (n *Notifier) sendToTarget(ctx context.Context, t config.Target, notice api.Notice) error {
	t, err := t.Expand(n.o.Env)
	if err != nil {
		return err
	}
	secrets := n.o.Secrets(notice.Data.Project)
	secrets.Add(slices.Concat(t.Secret, redact.Values(t.Env), redact.Values(t.Headers), redact.Values(map[string]string{"url": t.URL}))...)
	if notice, err = redact.Fields(secrets, notice, handles...); err != nil {
		return err
	}
	notice.Data.Summary, notice.Data.URL = summarize(notice), n.o.Link(notice.Data.RunID)
	body, err := api.Encode(notice)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(t.Timeout), fmt.Errorf("it took over %s (timeout)", text.Duration(time.Duration(t.Timeout))))
	defer cancel()
	if len(t.Command) > 0 {
		err = runCommand(ctx, t, n.o.Env.With(t.Env, variables(notice)), body)
	} else {
		_, err = post(ctx, n.webhooks, message{url: t.URL, id: notice.ID, secrets: t.Secret, headers: t.Headers, body: body})
	}
	if err == nil {
		return nil
	}
	return maskedError{err, text.Line(secrets.String(withoutPaths(err.Error())), maxProblem)}
}

// handles are the fields that a recipient passes back or compares, so that they must stay as they are.
var handles = []string{"id", "run_id", "project", "tree", "base_tree"}

type maskedError struct {
	cause   error
	message string
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }

// withoutPaths cuts each URL in a text down to its host, since the rest of a webhook's address is its password.
func withoutPaths(s string) string {
	return regexp.MustCompile(`(?i)https?://[^\s"]+`).ReplaceAllStringFunc(s, origin)
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return redact.Mask
	}
	return u.Scheme + "://" + u.Host
}

// Describe returns what may be shown of targets, by name, and what keeps each from working in an environment.
func Describe(targets map[string]config.Target, env environ.Env) []api.Target {
	described := []api.Target{}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		t, err := targets[name].Expand(env)
		d := api.Target{Name: name, Events: t.Events, Projects: t.Projects}
		switch {
		case err != nil:
			d.Problem = err.Error()
		case len(t.Command) > 0:
			d.Destination = t.Command[0]
		case len(t.Secret) == 0:
			d.Destination = origin(t.URL) + ", unsigned"
		default:
			d.Destination = origin(t.URL)
		}
		described = append(described, d)
	}
	return described
}
