package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/deputy/deputy/internal/text"
)

const (
	// MaxLine bounds the memory for one line of output. The SDK hangs up on one of 10 MB.
	MaxLine       = 8 << 20
	maxMessage    = 1 << 20
	maxUnanswered = 128
)

// Line is one line of an agent's output.
type Line struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// Update returns the session update that the line holds, if any.
func (l Line) Update() (n sdk.SessionNotification) {
	if l.Method != sdk.ClientMethodSessionUpdate || json.Unmarshal(l.Params, &n) != nil {
		return sdk.SessionNotification{}
	}
	return n
}

// Write takes the next bytes of the agent's standard output.
func (c *Client) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		var err error
		switch c.line = append(c.line, part...); {
		case c.overlong || len(c.line) > MaxLine:
			err = c.passOverlong()
		case bytes.HasSuffix(part, []byte("\n")):
			err = c.endLine()
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// passOverlong writes the next part of a line that is too long to hold to the transcript, unread.
func (c *Client) passOverlong() error {
	line := c.line
	if !c.overlong && line[0] == '{' && !bytes.Contains(line[:256], []byte(sdk.ClientMethodSessionUpdate)) {
		// It may be a request or an answer, and then each side would wait for the other.
		c.stop(fmt.Errorf("the agent sent a message of more than %s; it is in the stdout log", text.Size(MaxLine)))
	}
	c.line, c.overlong = nil, !bytes.HasSuffix(line, []byte("\n"))
	_, err := c.host.Transcript.Write(line)
	return err
}

// endLine deals with updates here, at the agent's pace: the SDK would queue them, and hang up once 1024 are waiting.
func (c *Client) endLine() error {
	raw := c.line
	c.line = nil
	var line Line
	if json.Unmarshal(raw, &line) != nil {
		line = Line{}
	}
	if line.Method == sdk.ClientMethodSessionUpdate {
		return c.update(line.Update(), raw)
	}
	var err error
	if line.ID != nil {
		err = c.endMessages()
	}
	if err := cmp.Or(err, c.record(raw)); err != nil {
		return err
	}
	return c.passToSDK(line, raw)
}

// passToSDK passes on requests, answers and their cancellations. The SDK has no use for the rest.
func (c *Client) passToSDK(line Line, raw []byte) error {
	if line.ID == nil && line.Method != sdk.ProtocolMethodCancelRequest {
		return nil
	}
	if isRequest := line.ID != nil && line.Method != ""; isRequest && c.unanswered.Add(1) > maxUnanswered {
		c.stop(fmt.Errorf("the agent made more than %d requests without waiting for the answers", maxUnanswered))
		return nil
	}
	_, err := c.toSDK.Write(terminated(raw))
	return err
}

func (c *Client) record(line []byte) (err error) {
	if len(line) > 0 {
		_, err = c.host.Transcript.Write(terminated(line))
	}
	return err
}

func terminated(line []byte) []byte { return append(bytes.TrimSuffix(line, []byte("\n")), '\n') }

func (c *Client) update(n sdk.SessionNotification, raw []byte) error {
	switch u := n.Update; {
	case !c.prompted.Load(): // the history of a session that is being loaded
		return nil
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		return c.extend(&c.said, n.SessionId, u.AgentMessageChunk.MessageId, u.AgentMessageChunk.Content.Text.Text)
	case u.AgentThoughtChunk != nil && u.AgentThoughtChunk.Content.Text != nil:
		return c.extend(&c.thought, n.SessionId, u.AgentThoughtChunk.MessageId, u.AgentThoughtChunk.Content.Text.Text)
	case u.ToolCall != nil:
		if err := c.endMessages(); err != nil {
			return err
		}
	}
	c.mu.Lock()
	c.calls.Follow(n.Update)
	c.mu.Unlock()
	return c.record(raw)
}

// message gathers the chunks of a text, since a secret in it cannot be found in any one of them.
type message struct {
	update  func(string) sdk.SessionUpdate
	session sdk.SessionId
	id      sdk.MessageId
	text    strings.Builder
}

func (c *Client) extend(m *message, session sdk.SessionId, id *sdk.MessageId, chunk string) (err error) {
	if (id != nil && *id != m.id) || m.text.Len()+len(chunk) > maxMessage {
		err = c.endMessage(m)
	}
	if m.session = session; id != nil {
		m.id = *id
	}
	m.text.WriteString(chunk)
	return err
}

func (c *Client) endMessages() error { return cmp.Or(c.endMessage(&c.thought), c.endMessage(&c.said)) }

func (c *Client) endMessage(m *message) error {
	if m.text.Len() == 0 {
		return nil
	}
	defer m.text.Reset()
	params, err := json.Marshal(sdk.SessionNotification{SessionId: m.session, Update: m.update(c.host.Mask(m.text.String()))})
	if err != nil {
		return err
	}
	return c.record(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":%s}`, sdk.ClientMethodSessionUpdate, params))
}
