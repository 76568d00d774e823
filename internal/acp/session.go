package acp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/text"
)

const (
	// greetingTime leaves room for npx to download the agent.
	greetingTime = 5 * time.Minute
	maxPrompts   = 20
	// maxError is how much of an agent's words goes into a message.
	maxError = 1000
)

// Hint is for the owner of a program that has not answered as an agent.
const Hint = "its command must start an agent that speaks the Agent Client Protocol, such as [opencode, acp]"

// session is an agent's conversation, with the settings that it offers.
type session struct {
	id      sdk.SessionId
	options []sdk.SessionConfigOption
}

func (c *Client) converse(turn Turn, prompt string) error {
	agent, err := c.greet()
	if err != nil {
		return err
	}
	s, err := c.open(turn, agent.AgentCapabilities)
	if err == nil {
		err = c.configure(s, turn)
	}
	if err == nil {
		err = c.work(s.id, prompt)
	}
	if needsLogin(err) {
		return fmt.Errorf("the agent needs a login (%w); %s", err, loginAdvice(agent.AuthMethods))
	}
	return err
}

// greet offers neither files nor terminals: deputy would serve them from outside the sandbox.
func (c *Client) greet() (sdk.InitializeResponse, error) {
	ctx, cancel := awake.WithTimeout(c.ctx, greetingTime, fmt.Errorf("no answer within %s", text.Duration(greetingTime)))
	defer cancel()
	agent, err := request[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return agent, fmt.Errorf("%w; %s", cmp.Or(context.Cause(ctx), err), Hint)
	}
	c.greeted.Store(true)
	if agent.ProtocolVersion != sdk.ProtocolVersionNumber {
		return agent, fmt.Errorf("the agent speaks version %d of the Agent Client Protocol, and deputy speaks version %d; upgrade the older of the two", agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	return agent, nil
}

func (c *Client) open(turn Turn, can sdk.AgentCapabilities) (session, error) {
	servers := c.describeServers(turn.Servers, can.McpCapabilities.Http)
	if turn.Session == "" {
		opened, err := request[sdk.NewSessionResponse](c.ctx, c, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: turn.Dir, McpServers: servers})
		return session{opened.SessionId, opened.ConfigOptions}, err
	}
	method := sdk.AgentMethodSessionResume // it is session/load without the replay
	if can.SessionCapabilities.Resume == nil {
		if method = sdk.AgentMethodSessionLoad; !can.LoadSession {
			return session{}, ErrSessionGone
		}
	}
	id := sdk.SessionId(turn.Session)
	opened, err := request[sdk.LoadSessionResponse](c.ctx, c, method, sdk.LoadSessionRequest{SessionId: id, Cwd: turn.Dir, McpServers: servers})
	if err != nil && !needsLogin(err) { // agents have no common code for an unknown session
		err = fmt.Errorf("%w: %w", ErrSessionGone, err)
	}
	return session{id, opened.ConfigOptions}, err
}

// describeServers tells an agent how to reach servers. Every agent has stdio, and HTTP is optional.
func (c *Client) describeServers(servers []Server, overHTTP bool) []sdk.McpServer {
	described := make([]sdk.McpServer, len(servers))
	for i, s := range servers {
		if overHTTP {
			described[i].Http = &sdk.McpServerHttpInline{Name: s.Name, Url: s.URL, Headers: []sdk.HttpHeader{{Name: "Authorization", Value: "Bearer " + s.Token}}}
		} else {
			described[i].Stdio = &sdk.McpServerStdio{Name: s.Name, Command: c.host.Bridge, Args: []string{BridgeCommand, s.URL}, Env: []sdk.EnvVariable{{Name: tokenVariable, Value: s.Token}}}
		}
	}
	return described
}

// work prompts again after a denial: the protocol has no place for the reason, and some agents end their turn at a denial.
func (c *Client) work(id sdk.SessionId, prompt string) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.prompted.Store(true)
	defer context.AfterFunc(c.ctx, func() {
		_ = c.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: id}) // its processes are ended next
	})()
	for range maxPrompts {
		end, err := request[sdk.PromptResponse](context.WithoutCancel(c.ctx), c, sdk.AgentMethodSessionPrompt, // so that it can wind up
			sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}})
		denials := c.takeDenials()
		stoppedByDenial := len(denials) > 0 && end.StopReason == sdk.StopReasonCancelled
		switch {
		case err != nil || c.ctx.Err() != nil:
			return cmp.Or(err, c.ctx.Err())
		case end.StopReason != sdk.StopReasonEndTurn && !stoppedByDenial:
			return stoppedShort(end.StopReason)
		case len(denials) == 0:
			return nil
		}
		prompt = "You were refused permission:\n- " + strings.Join(denials, "\n- ") + "\n\nFinish what is left of the task, if anything, and end with your whole report."
	}
	return fmt.Errorf("the agent was refused permission in %d turns in a row", maxPrompts)
}

func stoppedShort(reason sdk.StopReason) error {
	why := map[sdk.StopReason]string{
		sdk.StopReasonRefusal:         "the model refused to go on",
		sdk.StopReasonMaxTokens:       "the model reached its limit of tokens",
		sdk.StopReasonMaxTurnRequests: "it reached its limit of requests for one turn",
		sdk.StopReasonCancelled:       "it cancelled its own turn",
	}[reason]
	return fmt.Errorf("the agent stopped short: %s (stop reason %s)", cmp.Or(why, "its reason is unknown"), text.Quote(string(reason)))
}

func loginAdvice(methods []sdk.AuthMethod) string {
	var ways []string
	for _, method := range methods {
		if m := method.Agent; m != nil {
			ways = append(ways, *cmp.Or(m.Description, &m.Name))
		}
	}
	advice := "log in with its own program, or give it a key in its env setting"
	if len(ways) > 0 {
		advice += ". It offers: " + text.Line(strings.Join(ways, "; "), maxError)
	}
	return advice
}
