package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/deputy/deputy/internal/equipment"
)

const (
	maxMessage = 32 << 20
	// partingTime is how long a server may take over its end, or over the news of a cancelled call.
	partingTime = time.Second
)

// upstream is the connection to a server.
type upstream struct {
	server    equipment.Server
	transport transport.Interface
	process   *process // of a stdio server
	greeting  greeting
	modern    bool // it knows no handshake
	// definitions has a modern server's tools by name, since their schemas say which arguments go into headers.
	definitions map[string]json.RawMessage
	lastID      atomic.Int64
	greeter     sync.Mutex // held while a session that the server forgot is made again
	// alive ends, with the reason, when no more answers can come.
	alive context.Context
	lose  context.CancelCauseFunc
}

// rpcError is an error in the protocol's own terms, which passes to the agent as it is.
type rpcError mcp.JSONRPCErrorDetails

func (e *rpcError) Error() string { return e.Message }

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

// dial connects within ctx, for as long as life lasts.
func (g *Gateway) dial(ctx, life context.Context, server equipment.Server) (_ *upstream, err error) {
	u := &upstream{server: server}
	u.alive, u.lose = context.WithCancelCause(life)
	if server.Transport == equipment.HTTP || server.Transport == equipment.SSE {
		err = u.overHTTP()
	} else {
		err = g.overStdio(u)
	}
	if err != nil {
		u.lose(err)
		return nil, err
	}
	u.transport.SetNotificationHandler(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/progress" {
			g.config.Active()
		}
	})
	defer context.AfterFunc(ctx, func() { u.lose(context.Cause(ctx)) })()
	if err = u.transport.Start(u.alive); err != nil {
		err = u.explain(ctx, err)
	} else {
		err = u.introduce(ctx)
	}
	if err != nil {
		u.close()
		return nil, err
	}
	return u, nil
}

// request returns a result. If the server has forgotten the session, it did not act, so it is asked again in a new one.
func (u *upstream) request(ctx context.Context, method string, params any) (json.RawMessage, error) {
	result, err := u.send(ctx, method, params)
	if !errors.Is(err, transport.ErrSessionTerminated) {
		return result, err
	}
	u.greeter.Lock()
	if err = nil; u.transport.GetSessionId() == "" { // or another call was faster
		_, err = u.greet(ctx)
	}
	u.greeter.Unlock()
	if err != nil {
		return nil, err
	}
	return u.send(ctx, method, params)
}

func (u *upstream) send(ctx context.Context, method string, params any) (json.RawMessage, error) {
	if cmp.Or(ctx.Err(), u.alive.Err()) != nil {
		return nil, u.explain(ctx, nil)
	}
	sending, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(u.alive, stop)()
	request := transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(u.lastID.Add(1)), Method: method, Params: params}
	if u.modern {
		u.stamp(&request)
	}
	response, err := u.transport.SendRequest(sending, request)
	switch {
	case err != nil && ctx.Err() != nil && method != "initialize":
		parting, stop := context.WithTimeout(u.alive, partingTime)
		defer stop()
		_ = u.notify(parting, "notifications/cancelled", map[string]any{"requestId": request.ID}) // it may be gone
		return nil, u.explain(ctx, err)
	case err != nil:
		return nil, u.explain(ctx, err)
	case response.Error != nil:
		return nil, (*rpcError)(response.Error)
	case len(response.Result) == 0:
		return nil, errors.New("its answer has no result")
	case u.modern && !isComplete(response.Result):
		return nil, errors.New("it wants more input, which deputy cannot give")
	}
	return response.Result, nil
}

func (u *upstream) notify(ctx context.Context, method string, params map[string]any) error {
	return u.transport.SendNotification(ctx, mcp.JSONRPCNotification{
		JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{Method: method, Params: mcp.NotificationParams{AdditionalFields: params}},
	})
}

// explain says why a message failed, in words about the server.
func (u *upstream) explain(ctx context.Context, err error) error {
	err = cmp.Or(context.Cause(ctx), context.Cause(u.alive), err)
	if u.process != nil {
		return u.process.explain(err, ctx.Err() == nil)
	}
	return explainHTTP(err)
}

func (u *upstream) close() {
	u.lose(errors.New("the gateway is closed"))
	_ = u.transport.Close()
	if u.process != nil {
		u.process.end()
	}
}
