package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deputy/deputy/e2e/internal/model"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// installStranger sets up OpenCode under another name, so that deputy has only the protocol to go by.
func installStranger(m *machine, script ...model.Step) *model.Endpoint {
	before := len(m.env)
	endpoint := realAgents[2].install(m, model.Key, script...)
	var env []string
	for _, variable := range m.env[before:] {
		name, value, _ := strings.Cut(variable, "=")
		env = append(env, fmt.Sprintf("%s: %q", name, value))
	}
	tk.Write(m.t, m.home, tk.Files{
		"bin/stranger":                    "#!/bin/sh\nexec opencode acp\n",
		".config/opencode/opencode.jsonc": `{"permission": {"bash": "ask", "edit": "ask"}}`,
	})
	m.configure("", "", "stranger: {runner: acp, command: [stranger], env: {"+strings.Join(env, ", ")+"}}")
	return endpoint
}

// lastRequest is for an ACP agent, which makes a further one at some point, for a title.
func lastRequest(endpoint *model.Endpoint) string {
	requests := endpoint.Requests()
	return requests[len(requests)-1]
}

func TestAgentOverACPAsksResumesAndIsCancelled(t *testing.T) {
	m := newMachine(t)
	sleeper := m.sleeper()
	endpoint := installStranger(m,
		model.Step{Run: "echo approved >>a.txt"},
		model.Step{Write: "denied.txt", Line: "你好"},
		model.Step{Run: "touch unrefused; git -C . push"},
		model.Step{Server: "deputy", Tool: "ask_lead", Input: `{"question":"Which colour?"}`},
		model.Step{Say: "Half of it is done."},
		model.Step{Run: "touch begun; " + sleeper},
		model.Step{Say: "too late"},
	)
	id := m.start("--agent=stranger", "--model=scripted/other-model", "--effort=high", "Paint it pineapple.")
	tk.Equal(t, "what waits", m.nextRequest(id, "echo approved").Subject, "acp/execute")
	tk.Equal(t, "the file before the approval", tk.Read(t, m.status(id).WorkspacePath, "a.txt"), "a\n")
	m.deputy("answer", id, "--for-run")
	tk.Equal(t, "what waits", m.nextRequest(id, "+你好").Subject, "acp/edit")
	m.deputy("answer", id, "--deny", "Not that one")
	m.nextRequest(id, "Which colour?")
	m.deputy("answer", id, "Yellow, of course")
	first := m.wait(id, facts.Finished)
	tk.Equal(t, "files", m.files(id), []string{"modified a.txt"})
	tk.Equal(t, "the file", tk.Read(t, first.WorkspacePath, "a.txt"), "a\napproved\n")
	tk.Equal(t, "claim", first.Claim, "Half of it is done.")
	tk.Contains(t, lastRequest(endpoint), `"model":"other-model"`, realAgents[2].effort, "Not that one", "Yellow, of course")
	tk.Contains(t, m.deputy("logs", id), "run: echo approved >>a.txt\n", "refused permission to edit denied.txt", "refused permission to execute touch unrefused; git -C . push")

	m.deputy("follow-up", "--detach", id, "Now the other half.")
	m.awaitFile(first.WorkspacePath, "begun") // unasked, since commands are approved for the run
	tk.Contains(t, lastRequest(endpoint), "Half of it is done.", "Now the other half.")
	m.deputy("cancel", id, "--reason", "changed my mind")
	second := m.wait(id, facts.Cancelled)
	tk.Equal(t, "session", second.SessionID, first.SessionID)
	tk.Contains(t, second.Reason, "changed my mind")
	tk.Contains(t, m.deputy("logs", id, "--stream", "stdout"), `"stopReason":"cancelled"`)
	tk.Equal(t, "commands left", m.processes(sleeper), nil)
}

func TestAgentOverACPThatCannotStartSaysWhy(t *testing.T) {
	m := newMachine(t)
	installStranger(m, model.Step{Say: "unreachable"})
	tk.Contains(t, m.run(facts.Failed, "--agent=stranger", "--model=scripted/other-model2", "anything").Reason, "has no model", `did you mean "scripted/other-model"`)

	tk.Write(t, m.home, tk.Files{"bin/stranger": "#!/bin/sh\necho 'unknown command: acp' >&2; exit 2\n"})
	tk.Contains(t, m.run(facts.Failed, "--agent=stranger", "anything").Reason, "exited with code 2", "unknown command: acp", "must start an agent that speaks")
}

// stdioAgent speaks just enough ACP, and no MCP over HTTP. It reports what the first server that it is given lists.
const stdioAgent = `
const lines = (input, take) => require("readline").createInterface({ input }).on("line", (line) => take(JSON.parse(line)));
const send = (output, message) => output.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
let server;
lines(process.stdin, ({ id, method, params }) => {
  const reply = (result) => send(process.stdout, { id, result });
  if (method === "initialize") reply({ protocolVersion: 1, agentCapabilities: {} });
  if (method === "session/new") { server = params.mcpServers[0]; reply({ sessionId: "s" }); }
  if (method !== "session/prompt") return;
  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
  const child = require("child_process").spawn(server.command, server.args, { env, stdio: ["pipe", "pipe", "inherit"] });
  child.on("exit", (code) => code && process.exit(code));
  send(child.stdin, { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "agent", version: "1" } } });
  lines(child.stdout, (answer) => {
    if (answer.id === 1) return send(child.stdin, { id: 2, method: "tools/list" });
    const text = answer.result.tools.map((tool) => tool.name).join();
    send(process.stdout, { method: "session/update", params: { sessionId: "s", update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } } } });
    child.stdin.end();
    reply({ stopReason: "end_turn" });
  });
});
`

func TestAnACPAgentWithoutHTTPGetsItsToolsOnStdio(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{"agent.cjs": stdioAgent})
	m.configure("", "", fmt.Sprintf("plain: {runner: acp, command: [%q, %q]}", realNode(t), m.home+"/agent.cjs"))
	tk.Equal(t, "its tools", m.run(facts.Finished, "--agent=plain", "anything").Claim, "ask_lead")
}
