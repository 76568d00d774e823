package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// BridgeCommand is the hidden command that runs Bridge. Its one argument is the server's URL.
	BridgeCommand = "acp-bridge"
	tokenVariable = "DEPUTY_BRIDGE_TOKEN"
)

type bridge struct {
	server  *transport.StreamableHTTP
	running sync.Map // from a request's id to the function that cancels it

	mu  sync.Mutex // guards out
	out *json.Encoder
}

// Bridge serves the MCP server at url on stdio, until in ends.
func Bridge(url string, in io.Reader, out io.Writer) error {
	server, err := transport.NewStreamableHTTP(url,
		transport.WithHTTPBasicClient(&http.Client{Transport: &http.Transport{}}), // with no proxy
		transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + os.Getenv(tokenVariable)}))
	if err != nil {
		return err
	}
	b := &bridge{server: server, out: json.NewEncoder(out)}
	server.SetNotificationHandler(func(n mcp.JSONRPCNotification) { b.send(n) })
	ctx, cancel := context.WithCancel(context.Background())
	var requests sync.WaitGroup
	defer func() { cancel(); requests.Wait(); _ = server.Close() }()

	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxLine)
	for lines.Scan() {
		var params json.RawMessage
		request := transport.JSONRPCRequest{Params: &params}
		switch err := json.Unmarshal(lines.Bytes(), &request); {
		case err != nil || request.Method == "": // the server asks nothing, so this is no answer
		case request.ID.IsNil():
			b.notify(ctx, lines.Bytes())
		default:
			if params == nil {
				request.Params = nil
			}
			ctx, cancel := context.WithCancel(ctx)
			b.running.Store(request.ID.String(), cancel)
			requests.Go(func() { defer cancel(); b.relay(ctx, request) })
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read the agent's request: %w", err)
	}
	return nil
}

func (b *bridge) relay(ctx context.Context, request transport.JSONRPCRequest) {
	defer b.running.Delete(request.ID.String())
	if request.Method == string(mcp.MethodServerDiscover) { // the agent then falls back on initialize
		b.send(mcp.NewJSONRPCError(request.ID, mcp.METHOD_NOT_FOUND, "Method not found", nil))
		return
	}
	switch response, err := b.server.SendRequest(ctx, request); {
	case ctx.Err() != nil: // a cancelled request gets no answer
	case err != nil:
		b.send(mcp.NewJSONRPCError(request.ID, mcp.INTERNAL_ERROR, "deputy's gateway: "+err.Error(), nil))
	default:
		var agreed mcp.InitializeResult
		if request.Method == string(mcp.MethodInitialize) && json.Unmarshal(response.Result, &agreed) == nil {
			b.server.SetProtocolVersion(agreed.ProtocolVersion)
		}
		b.send(response)
	}
}

func (b *bridge) notify(ctx context.Context, line []byte) {
	var notification mcp.JSONRPCNotification
	if json.Unmarshal(line, &notification) == nil {
		_ = b.server.SendNotification(ctx, notification) // the next request will tell of a broken server
	}
	var cancelled struct {
		Params struct{ RequestID mcp.RequestId }
	}
	if notification.Method == "notifications/cancelled" && json.Unmarshal(line, &cancelled) == nil {
		if cancel, found := b.running.Load(cancelled.Params.RequestID.String()); found {
			cancel.(context.CancelFunc)()
		}
	}
}

func (b *bridge) send(message any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.out.Encode(message) // if the agent is gone, so is its input
}
