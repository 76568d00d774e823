package gateway

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/deputy/deputy/internal/equipment"
)

var errNoSession = errors.New("it refused to start a session; check its url, and whether its transport is sse")

func (u *upstream) overHTTP() error {
	origin, err := url.Parse(u.server.URL)
	if err != nil || (origin.Scheme != "http" && origin.Scheme != "https") {
		return errors.New("its url must start with http:// or https://")
	}
	client := &http.Client{Transport: headerTransport{origin, u.server.Headers}}
	if u.server.Transport == equipment.HTTP {
		u.transport, err = transport.NewStreamableHTTP(u.server.URL,
			transport.WithHTTPBasicClient(client), transport.WithHTTPLogger(quiet()), transport.WithHTTPMaxMessageBytes(maxMessage))
		return err
	}
	sse, err := transport.NewSSE(u.server.URL,
		transport.WithHTTPClient(client), transport.WithSSELogger(quiet()), transport.WithMaxMessageBytes(maxMessage), transport.WithResponseTimeout(math.MaxInt64))
	if err != nil {
		return err
	}
	sse.SetConnectionLostHandler(func(err error) { u.lose(fmt.Errorf("its event stream has ended: %w", err)) })
	u.transport = sse
	return nil
}

// headerTransport adds a server's headers to each request, and so goes nowhere but to that server.
type headerTransport struct {
	origin  *url.URL
	headers map[string]string
}

func (c headerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != c.origin.Scheme || !strings.EqualFold(r.URL.Host, c.origin.Host) {
		return nil, fmt.Errorf("it redirects to %s://%s, which is not followed; put that in its url if you trust it", r.URL.Scheme, r.URL.Host)
	}
	r = r.Clone(r.Context())
	for name, value := range c.headers {
		r.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden) {
		response.Body.Close()
		return nil, fmt.Errorf("it answered %d %s; give it a token in its headers, since deputy cannot sign in", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response, err
}

func explainHTTP(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err // without the URL, which may hold a key
	}
	switch {
	case errors.Is(err, transport.ErrLegacySSEServer):
		return errNoSession
	case errors.Is(err, transport.ErrMessageTooLarge):
		return tooLarge()
	}
	return err
}
