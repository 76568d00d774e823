package runners

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/deputy/deputy/internal/acp"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
)

// acpAgent runs any program that speaks the Agent Client Protocol.
type acpAgent struct {
	cli // the built-in agent whose program it is, or else the runner for any program
}

// For returns the runner for an agent's command. If an ACP agent's program is a built-in
// agent's, it has that one's variables, settings and leftovers.
func (r Runner) For(command []string) Runner {
	if _, isACP := r.cli.(acpAgent); isACP && len(command) > 0 && slices.Contains(CLIs(), filepath.Base(command[0])) {
		known, _ := Lookup(filepath.Base(command[0]))
		return Runner{acpAgent(known)}
	}
	return r
}

// native returns the CLI whose program runs, whichever way deputy talks to it.
func (r Runner) native() cli {
	if a, isACP := r.cli.(acpAgent); isACP {
		return a.cli
	}
	return r.cli
}

func (a acpAgent) newDecoder() decoder { return &acpDecoder{native: a.cli.newDecoder()} }
func (acpAgent) resuming() resuming    { return resuming{totalCost: true} }

func (a acpAgent) launch(req Request) Launch {
	turn := &acp.Turn{Dir: req.Dir, Session: req.Session, Model: req.Model, Effort: req.Effort}
	// OpenCode has the servers in its settings, which can give a time-out, as the protocol cannot.
	if _, hasThem := a.cli.(opencode); !hasThem {
		for _, server := range req.Gateway.Servers {
			turn.Servers = append(turn.Servers, acp.Server{Name: server.Name, URL: server.URL, Token: req.Gateway.Token})
		}
	}
	native := a.cli.launch(req)
	return Launch{Args: req.Args, Env: environ.Env{}.With(native.Env), Tidy: native.Tidy, Turn: turn}
}

// EndTurn tells the reader of an ACP agent how the conversation ended. A nil cause means well.
func (r *Reader) EndTurn(cause error) {
	r.report.TurnEnded, r.report.SessionGone = true, errors.Is(cause, acp.ErrSessionGone)
	if cause != nil {
		r.failed(cause.Error())
	}
}

// Refused tells the reader of an ACP agent of a permission that deputy did not give.
func (r *Reader) Refused(what string, why error) {
	r.obstructed("the agent was refused permission to " + strings.ReplaceAll(what, r.dir+"/", "") + ": " + why.Error())
}

// acpDecoder reads the transcript that acp.Client writes.
type acpDecoder struct {
	native decoder
	calls  acp.Calls
}

func (d *acpDecoder) complaint(line string, r *Reader) {
	if native, ok := d.native.(complainer); ok {
		native.complaint(line, r)
	}
}

func (d *acpDecoder) decode(raw []byte, r *Reader) {
	var line acp.Line
	if !parse(raw, &line) {
		return
	}
	var result struct {
		SessionID string     `json:"sessionId"`
		Usage     *sdk.Usage `json:"usage"`
	}
	_ = json.Unmarshal(line.Result, &result) // most lines have none
	r.report.SessionID = cmp.Or(r.report.SessionID, result.SessionID)
	if result.Usage != nil {
		r.addUsage(acpTokens(*result.Usage))
	}
	switch u := line.Update().Update; {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		r.said(u.AgentMessageChunk.Content.Text.Text)
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil && u.UsageUpdate.Cost.Currency == "USD":
		r.addUsage(facts.Usage{})
		r.report.Usage.CostUSD = u.UsageUpdate.Cost.Amount
	default:
		if call := d.calls.Follow(u); call != nil {
			logCall(call, r)
		}
	}
}

// acpTokens goes by the total to tell whether the cached and thought tokens are counted apart. Agents differ in that.
func acpTokens(u sdk.Usage) facts.Usage {
	count := func(n *int64) int64 { return *cmp.Or(n, new(int64)) }
	usage := facts.Usage{InputTokens: u.InputTokens, CachedInputTokens: count(u.CachedReadTokens), OutputTokens: u.OutputTokens}
	apart := u.TotalTokens - u.InputTokens - u.OutputTokens
	if cached := count(u.CachedReadTokens) + count(u.CachedWriteTokens); apart >= cached {
		usage.InputTokens, apart = usage.InputTokens+cached, apart-cached
	}
	if thought := count(u.ThoughtTokens); apart >= thought {
		usage.OutputTokens += thought
	}
	return usage
}

// logCall logs a command or tool once it is under way, when its input is whole, and an edit once it is made.
func logCall(call *acp.Call, r *Reader) {
	failed := call.Status == sdk.ToolCallStatusFailed
	switch {
	case call.Logged || (!call.Ended() && (call.Status != sdk.ToolCallStatusInProgress || call.Edits())):
	case call.Kind == sdk.ToolKindExecute:
		command, _ := call.Command()
		r.ran(command)
		call.Logged = true
	case call.Edits() && !failed && len(call.Paths) > 0:
		for _, path := range call.Paths {
			r.edited(path)
		}
	default:
		r.usedTool(call.Title, strings.Join(call.Paths[:min(1, len(call.Paths))], ""))
		call.Logged = true
	}
	switch {
	case call.Ended() && call.ExitCode != nil:
		r.commandEnded(facts.Exit{ExitCode: call.ExitCode}.Describe(), call.Output)
	case failed || (call.Ended() && call.Kind == sdk.ToolKindExecute):
		r.commandEnded(string(call.Status), call.Output)
	}
}
