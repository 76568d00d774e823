package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/deputy/deputy/internal/api"
)

const maxAnswer = 4 << 10

// message is a request in the form of Standard Webhooks.
type message struct {
	url, id string
	secrets []string // it is signed with each
	headers map[string]string
	body    []byte
}

// statusError is an answer other than 2xx.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e statusError) Error() string {
	answer := strings.TrimSpace(fmt.Sprintf("it answered %d %s", e.code, http.StatusText(e.code)))
	if e.code/100 == 3 {
		return answer + ", and no redirect is followed; give the final address"
	}
	return answer
}

// final reports whether the recipient has said that another attempt is no use.
func (e statusError) final() bool {
	return e.code == http.StatusGone || e.code == http.StatusRequestEntityTooLarge
}

func newClient(transport *http.Transport) *http.Client {
	transport.IdleConnTimeout, transport.MaxResponseHeaderBytes = 30*time.Second, 64<<10
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// post sends a message, and returns the start of the answer. Its error leaves out the URL.
func post(ctx context.Context, client *http.Client, m message) (answer []byte, err error) {
	request, err := m.request(ctx)
	if err != nil {
		return nil, withoutURL(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, statusError{response.StatusCode, retryAfter(response.Header.Get("Retry-After"))}
	}
	answer, _ = io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status has said that it arrived
	return answer, nil
}

func (m message) request(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(m.body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "deputy")
	request.Header.Set(webhooks.HeaderWebhookID, m.id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	for name, value := range m.headers {
		request.Header.Set(name, value)
	}
	signatures := make([]string, len(m.secrets))
	for i, secret := range m.secrets {
		if signatures[i], err = m.sign(secret, now); err != nil {
			return nil, err
		}
	}
	if len(signatures) > 0 {
		request.Header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	}
	return request, nil
}

func (m message) sign(secret string, at time.Time) (string, error) {
	key, err := api.WebhookKey(secret)
	if err != nil {
		return "", err
	}
	signer, err := webhooks.NewWebhookRaw(key)
	if err != nil {
		return "", err
	}
	return signer.Sign(m.id, at, m.body)
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// retryAfter reads a number of seconds or a date, and returns 0 for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
