// Package gateway stands between an agent and its MCP servers. It filters their
// tools, asks for approvals, keeps their secrets and logs each call.
//
// Messages pass as raw JSON: mcp-go's types would round big numbers, and drop what they do not know.
package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/runners"
)

const (
	// startTime allows for a server that npx or uvx has to download first.
	startTime = 2 * time.Minute
	// heartbeat is well within the shortest time for which the CLIs' HTTP clients bear silence.
	heartbeat = 10 * time.Second
)

// Config is what a gateway needs of its run. The functions are called concurrently.
type Config struct {
	Servers   []equipment.Server
	Workspace string
	// OnDisk, if set, returns where a path is that the agent names.
	OnDisk func(path string) string
	// Identity is added to the environment of each server.
	Identity environ.Env
	ReadOnly bool
	// Confined says whether StartConfined, which starts a project's servers, has a sandbox for them.
	Confined      bool
	StartConfined func(*exec.Cmd) error
	Secrets       *redact.Masker

	// The errors of Ask and Approve are meant for the agent.
	Ask     func(ctx context.Context, question string) (string, error)
	Approve func(ctx context.Context, subject equipment.Subject, detail string) error
	// Log gets entries that are masked already.
	Log func(kind, message string)
	// Active is told that the agent, or a tool that it called, is at work.
	Active func()

	startTime, heartbeat time.Duration // tests shorten them
}

// Gateway serves one start of an agent.
type Gateway struct {
	// Access is how the agent reaches it.
	Access runners.Gateway
	// Notes say what the agent was meant to get, and did not.
	Notes []string

	config    Config
	host      string
	endpoints map[string]*endpoint
	hidden    hider
	http      *http.Server
	calls     atomic.Int64
	end       context.CancelFunc

	mu       sync.Mutex // guards closed and open, and orders handlers.Add before Close waits
	closed   bool
	open     map[requestKey]context.CancelFunc
	handlers sync.WaitGroup
}

// Open starts the servers and listens on the loopback address. A server that does not start is left out, with a note.
func Open(ctx context.Context, config Config) (*Gateway, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot open the gateway to the agent's tools: %w", err)
	}
	g := &Gateway{
		Access: runners.Gateway{Token: rand.Text()}, config: config, host: listener.Addr().String(),
		endpoints: map[string]*endpoint{}, hidden: newHider(config.Servers, config.Secrets), open: map[requestKey]context.CancelFunc{},
	}
	life, end := context.WithCancel(ctx)
	g.end = end
	g.http = &http.Server{
		Handler: http.HandlerFunc(g.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return life },
	}
	g.connectAll(life)
	go g.http.Serve(listener) //nolint:errcheck // it returns when it is closed
	if ctx.Err() != nil {
		g.Close()
		return nil, context.Cause(ctx)
	}
	return g, nil
}

func (g *Gateway) connectAll(ctx context.Context) {
	endpoints := make([]*endpoint, len(g.config.Servers))
	notes := make([][]string, len(endpoints))
	var starting sync.WaitGroup
	for i, server := range g.config.Servers {
		starting.Go(func() { endpoints[i], notes[i] = g.connect(ctx, server) })
	}
	starting.Wait()
	for _, note := range slices.Concat(notes...) {
		g.Notes = append(g.Notes, g.mask(note))
	}
	for _, e := range endpoints {
		if e != nil {
			g.add(e)
		}
	}
	if g.endpoints[equipment.Own] == nil {
		g.add(&endpoint{name: equipment.Own})
	}
	own := g.endpoints[equipment.Own]
	own.tools = append(own.tools, askLead())
}

func (g *Gateway) add(e *endpoint) {
	g.endpoints[e.name] = e
	g.Access.Servers = append(g.Access.Servers, runners.Endpoint{Name: e.name, URL: "http://" + g.host + pathPrefix + url.PathEscape(e.name)})
}

// Close withdraws the open calls and ends the servers. Processes that those have detached are the caller's to end.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.end()
	g.http.Close()
	g.handlers.Wait()
	var closing sync.WaitGroup
	for _, e := range g.endpoints {
		if e.upstream != nil {
			closing.Go(e.upstream.close)
		}
	}
	closing.Wait()
}

// mask is for what people read. The agent's replies lose only the servers' own secrets.
func (g *Gateway) mask(s string) string { return g.config.Secrets.String(g.hidden.text(s)) }

func (g *Gateway) log(kind, format string, args ...any) {
	g.config.Log(kind, g.mask(fmt.Sprintf(format, args...)))
}
