// Package acp is the client's side of the Agent Client Protocol, for one round of one agent.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// cancelGrace is how long an agent has to wind up after session/cancel.
	cancelGrace = 2 * time.Second
	// lastAnswerTime lets an answer count that came just before the agent exited.
	lastAnswerTime = 500 * time.Millisecond
)

var (
	// ErrExited means that the agent's output ended before its turn did.
	ErrExited = errors.New("the agent exited")
	// ErrSessionGone means that the agent cannot go on with the session that it was given.
	ErrSessionGone = errors.New("the agent cannot resume its session")
)

// Turn is what a round asks of an agent, apart from the prompt.
type Turn struct {
	Dir           string
	Session       string // an earlier round's, to go on with
	Model, Effort string
	Servers       []Server
}

// Server is an MCP server on streamable HTTP.
type Server struct{ Name, URL, Token string }

// Host is what a Client needs of its owner.
type Host struct {
	// Permit returns nil if the agent may make a call, and otherwise an error that is meant for the agent.
	Permit func(context.Context, Call) error
	// Denied is told of each call that the agent was refused.
	Denied func(Call, error)
	Note   func(string)
	Mask   func(string) string
	// Transcript gets the agent's output, less its replayed history, and with each message in one piece.
	Transcript io.Writer
	// Bridge is the program that has BridgeCommand.
	Bridge string
}

// Client talks to one agent process. Write that process's standard output to it.
type Client struct {
	host Host
	conn *sdk.Connection
	ctx  context.Context // ends with the conversation
	stop context.CancelCauseFunc
	done chan struct{}

	// These belong to Write.
	toSDK         *io.PipeWriter
	line          []byte
	overlong      bool // the rest of the line goes straight to the transcript
	thought, said message

	greeted, prompted atomic.Bool
	unanswered        atomic.Int64 // the agent's requests
	deciding          sync.RWMutex // read-locked during each call of host.Permit

	mu      sync.Mutex // guards the two below
	calls   Calls
	denials []string // those that the agent has not been given the reason for
}

// Connect returns a client for the agent that reads stdin. The end of ctx cancels its turn.
func Connect(ctx context.Context, stdin io.Writer, host Host) *Client {
	c := &Client{host: host, done: make(chan struct{})}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	c.thought.update, c.said.update = sdk.UpdateAgentThoughtText, sdk.UpdateAgentMessageText
	fromAgent, toSDK := io.Pipe()
	c.toSDK, c.conn = toSDK, sdk.NewConnection(c.handle, input{stdin, &c.unanswered}, fromAgent)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	return c
}

// input is the agent's standard input. The SDK writes one message at a time, so each write counts as an answer.
type input struct {
	to         io.Writer
	unanswered *atomic.Int64
}

func (in input) Write(p []byte) (int, error) {
	_, _ = in.to.Write(p) // it fails if the agent has exited, and how it did says more
	in.unanswered.Add(-1) // the client's own requests are too few to matter
	return len(p), nil
}

// Converse returns nil once the agent has ended its turn. Call it once.
func (c *Client) Converse(turn Turn, prompt string) (err error) {
	defer close(c.done)
	ended := make(chan error, 1)
	go func() { ended <- c.converse(turn, prompt) }() // apart, since an agent that does not read would block it
	select {
	case err = <-ended:
	case <-c.ctx.Done():
		select {
		case err = <-ended:
		case <-time.After(cancelGrace):
			err = c.ctx.Err()
		}
	}
	if err != nil && c.ctx.Err() != nil {
		err = context.Cause(c.ctx)
	}
	c.stop(nil)
	c.deciding.Lock() // the open requests are being withdrawn
	defer c.deciding.Unlock()
	return err
}

// Greeted reports whether the agent has answered as one that speaks the protocol.
func (c *Client) Greeted() bool { return c.greeted.Load() }

// Close ends the agent's output, and with it Converse.
func (c *Client) Close() error {
	err := errors.Join(c.endLine(), c.endMessages())
	select {
	case <-c.done:
	case <-time.After(lastAnswerTime):
	}
	c.stop(ErrExited)
	return errors.Join(err, c.toSDK.Close())
}
