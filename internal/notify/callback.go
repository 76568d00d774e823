package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/redact"
)

const callbackTime = 15 * time.Second

var errEnded = errors.New("the subscription has ended")

// occurrence is the body of an MCP event.
type occurrence struct {
	EventID   string       `json:"eventId"`
	Name      string       `json:"name"`
	Timestamp time.Time    `json:"timestamp"`
	Data      api.RunFacts `json:"data"`
	Cursor    *string      `json:"cursor"` // always null, which says that nothing can be replayed
}

type verification struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
}

// sendToSubscriber makes one attempt, if the subscription and its token are still in force.
func (n *Notifier) sendToSubscriber(ctx context.Context, d Delivery) (patience time.Duration, err error) {
	live, err := n.live()
	s, found := find(live, d.To)
	if !found {
		return 0, cmp.Or(err, errEnded)
	}
	run, err := redact.Fields(n.o.Secrets(d.Notice.Data.Project), d.Notice.Data.RunFacts, handles...)
	if err == nil {
		_, err = n.callBack(ctx, s, d.Notice.ID, occurrence{EventID: d.Notice.ID, Name: d.Notice.Type, Timestamp: d.Notice.Timestamp, Data: run})
	}
	return config.DefaultGiveUpAfter, err
}

// challenge has a callback prove that it wants the events, so that nobody can aim them at a stranger.
func (n *Notifier) challenge(ctx context.Context, s Subscription) error {
	asked := verification{Type: "verification", Challenge: rand.Text()}
	answer, err := n.callBack(ctx, s, "msg_verification_"+rand.Text(), asked)
	if err != nil {
		n.o.Log.Warn("a callback has failed its challenge", "by", s.Token, "host", s.Host, "error", withoutPaths(err.Error()))
		return categorize(err)
	}
	var echo verification
	if json.Unmarshal(answer, &echo) != nil || subtle.ConstantTimeCompare([]byte(echo.Challenge), []byte(asked.Challenge)) != 1 {
		return &api.CallbackError{Reason: "challenge_failed", Message: `the callback did not return the challenge; it must answer with {"challenge": "the one it was sent"}`}
	}
	return nil
}

func (n *Notifier) callBack(ctx context.Context, s Subscription, id string, payload any) (answer []byte, err error) {
	m := message{url: s.Callback, id: id, secrets: []string{s.Secret}, headers: map[string]string{"X-MCP-Subscription-Id": s.ID}}
	if time.Now().Before(s.OldSecretUntil) {
		m.secrets = append(m.secrets, s.OldSecret)
	}
	if m.body, err = api.Encode(payload); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callbackTime)
	defer cancel()
	return post(ctx, n.callbacks, m)
}

// categorize tells a client little, so that it cannot explore a network through deputy.
// A private name looks the same as an unknown one.
func categorize(err error) *api.CallbackError {
	status, answered := errors.AsType[statusError](err)
	failure, isNet := errors.AsType[net.Error](err)
	switch {
	case answered && status.code >= 500:
		return &api.CallbackError{Reason: "http_5xx", Message: "the callback answered its challenge with a server error; try again later"}
	case answered && status.code >= 400:
		return &api.CallbackError{Reason: "http_4xx", Message: "the callback refused its challenge; check the URL and the secret"}
	case answered:
		return &api.CallbackError{Reason: "challenge_failed", Message: "the callback answered with a redirect, which is not followed; give the final URL"}
	case isNet && failure.Timeout():
		return &api.CallbackError{Reason: "timeout", Message: "the callback did not answer in time; deputy's machine must reach it without a proxy"}
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch):
		return &api.CallbackError{Reason: "tls_error", Message: "the callback has no valid certificate for its name"}
	}
	return &api.CallbackError{Reason: "connection_refused", Message: "the callback cannot be reached at a public address; the daemon's log has the cause"}
}
