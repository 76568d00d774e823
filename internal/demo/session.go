package demo

import (
	"context"
	"encoding/json"
	"errors"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/home"
)

// session is the demo's own daemon, and an MCP client of it.
type session struct {
	home home.Home
	url  string
	mcp  *mcpclient.Client
}

func connect(ctx context.Context, dir string) (*session, error) {
	s := &session{home: home.At(dir)}
	if err := s.open(ctx); err != nil {
		s.close(ctx)
		return nil, err
	}
	return s, nil
}

func (s *session) open(ctx context.Context) error {
	owner := client.New(s.home)
	// Not to be interrupted, or the daemon might come up after close has looked for it.
	status, err := owner.Status(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	token, err := owner.CreateToken(ctx, api.Token{Name: "demo", Role: api.Dispatcher})
	if err != nil {
		return err
	}
	s.url = status.URL
	s.mcp, err = mcpclient.NewStreamableHttpClient(s.url, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token}))
	if err != nil {
		return err
	}
	if err := s.mcp.Start(ctx); err != nil {
		return err
	}
	_, err = s.mcp.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "deputy-demo", Version: status.Version}}})
	return err
}

// close leaves no process behind, even after Ctrl-C.
func (s *session) close(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	if s.mcp != nil {
		_ = s.mcp.Close()
	}
	owner := client.Existing(s.home)
	list, _ := owner.ListRuns(ctx, api.ListRunsRequest{}) // without a daemon there is nothing to end
	for _, run := range list.Runs {
		_, _ = owner.Cancel(ctx, api.CancelRequest{RunID: run.RunID})
	}
	_, _ = owner.Stop(ctx)
}

func call[Reply any](ctx context.Context, s *session, tool string, request any) (reply Reply, err error) {
	result, err := s.mcp.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: request}})
	if err != nil {
		return reply, err
	}
	text := mcp.GetTextFromContent(result.Content[0])
	if result.IsError {
		return reply, errors.New(text)
	}
	err = json.Unmarshal([]byte(text), &reply)
	return reply, err
}
