package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
)

// in is the inputs of a tool.
type in map[string]any

// chat calls tools over HTTP, as a model would.
type chat struct {
	m *machine
	httpClient
}

func (m *machine) chat(role string) chat {
	return chat{m, m.httpClient(role)}
}

// reconnect starts a daemon if there is none, and finds its port.
func (c *chat) reconnect() {
	c.m.deputy("ls")
	status, err := c.m.daemon()
	tk.Check(c.m.t, err)
	c.url = status.URL
}

var keys atomic.Int64

// keyed adds a new idempotency key.
func keyed(inputs in, more ...in) in {
	all := in{"idempotency_key": fmt.Sprint("key-", keys.Add(1))}
	for _, some := range append([]in{inputs}, more...) {
		maps.Copy(all, some)
	}
	return all
}

func (c chat) text(tool string, inputs in) string {
	encoded, _ := json.Marshal(inputs)
	return c.call(tool, string(encoded))
}

// must calls a tool that must succeed.
func must[Reply any](c chat, tool string, inputs in) (reply Reply) {
	c.m.t.Helper()
	text := c.text(tool, inputs)
	if json.Unmarshal([]byte(text), &reply) != nil || len(text) > api.MaxReply {
		c.m.t.Fatalf("%s %v gave %d bytes: %.2000s", tool, inputs, len(text), text)
	}
	return reply
}

func (c chat) refused(tool string, inputs in, parts ...string) {
	c.m.t.Helper()
	text := c.text(tool, inputs)
	tk.Equal(c.m.t, "an error, not "+text, json.Valid([]byte(text)), false)
	tk.Contains(c.m.t, text, parts...)
}

// open dispatches an external run.
func (c chat) open(more ...in) api.Run {
	c.m.t.Helper()
	return must[api.Run](c, "dispatch", keyed(in{"project": "shop", "goal": "改一下", "agent": "external"}, more...))
}

// edit replaces text in a.txt.
func (c chat) edit(id, from, to string) {
	c.m.t.Helper()
	must[api.Edited](c, "edit_file", keyed(in{"run_id": id, "path": "a.txt", "old_text": from, "new_text": to}))
}

func (c chat) command(id, command string, more ...in) api.Command {
	c.m.t.Helper()
	return must[api.Command](c, "run_command", keyed(in{"run_id": id, "command": command, "wait_seconds": 45}, more...))
}

// verify returns the run once it is done.
func (c chat) verify(id string, more ...in) api.Run {
	c.m.t.Helper()
	must[api.Run](c, "verify", keyed(in{"run_id": id}, more...))
	return decode[api.Run](c.m, "wait", id)
}
