//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// client is the least of an MCP client, so that its own work flatters no ratio.
type client struct {
	url, token string
	http       *http.Client
}

func newClient(url, token string) client {
	return client{url, token, &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: waitingPolls}}}
}

type toolCall struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

type request struct {
	JSONRPC string   `json:"jsonrpc"`
	ID      int      `json:"id"`
	Method  string   `json:"method"`
	Params  toolCall `json:"params"`
}

type response[Reply any] struct {
	Result *struct {
		IsError bool  `json:"isError"`
		Reply   Reply `json:"structuredContent"`
	} `json:"result"`
}

// call returns a tool's reply, and the time from sending the request to having the last byte.
func call[Reply any](ctx context.Context, c client, tool string, arguments any) (Reply, time.Duration) {
	body := must(json.Marshal(request{"2.0", 1, "tools/call", toolCall{tool, arguments}}))
	post := must(http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body)))
	post.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + c.token}}

	start := time.Now()
	answer, err := c.http.Do(post)
	check(err)
	body, err = io.ReadAll(answer.Body)
	took := time.Since(start)
	check(cmp.Or(err, answer.Body.Close()))

	var decoded response[Reply]
	if json.Unmarshal(body, &decoded) != nil || decoded.Result == nil || decoded.Result.IsError {
		check(fmt.Errorf("%s: %s: %.500s", tool, answer.Status, body))
	}
	return decoded.Result.Reply, took
}
