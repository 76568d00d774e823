package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// caller lets the agent sh use its gateway: call SERVER TOOL JSON.
const caller = `#!/usr/bin/env node
const [server, name, input] = process.argv.slice(2);
const { url, headers } = require(process.env.DEPUTY_MCP_CONFIG).mcpServers[server];
const body = JSON.stringify({ jsonrpc: "2.0", id: process.pid, method: "tools/call", params: { name, arguments: JSON.parse(input) } });
fetch(url, { method: "POST", body, headers: { ...headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" } })
  .then((reply) => reply.text()).then(console.log);
`

func writeNote(text string) string { return `call notes write_note '{"text":"` + text + `"}'; ` }

// withNotes sets up the agent scribe, which has the mock server. That records its calls in ~/calls.
func withNotes(m *machine, top, profile string) {
	m.link(realNode(m.t))
	tk.Write(m.t, m.home, tk.Files{"bin/call": caller, "calls": ""})
	tk.Write(m.t, m.state, tk.Files{"resources/servers.yaml": harness +
		fmt.Sprintf("kind: McpServers\nspec: [{id: notes, command: node, args: [%q], env: {MOCK_CALLS: %q}}]\n", mockServer(m.t), m.home+"/calls")})
	m.configure(top, "", "scribe: {backend: sh, mcpServers: [notes]"+profile+"}")
}

func TestAnApprovalIsTheOwnersAndSurvivesTheDaemon(t *testing.T) {
	m := newRacingMachine(t)
	withNotes(m, "", "")
	id := m.start("--agent=scribe", `call notes read_note {}; `+writeNote("one")+writeNote("two")+writeNote("three")+writeNote("four")+`call notes delete_note {}`)
	request := m.nextRequest(id, "one")
	tk.Equal(t, "state", m.status(id).State, facts.Waiting)
	m.killDaemon()
	tk.Equal(t, "the request after a restart", m.nextRequest(id, "one"), request)

	c, approval := m.chat("dispatcher"), in{"run_id": id, "request_id": request.ID, "approve": true}
	c.refused("answer", approval, "forbidden", "deputy answer "+id[:8])
	c.refused("answer", in{"run_id": id, "request_id": request.ID, "text": "yes"}, "words do not settle")
	m.chat("reviewer").refused("answer", approval, "forbidden")
	tk.Equal(t, "calls before the approval", tk.Read(t, m.home, "calls"), "read_note {}\n")
	m.deputy("answer", id, "--approve", "--request", request.ID)

	second := m.nextRequest(id, "two")
	m.deputy("answer", id, "--approve", "--request", request.ID) // a repeat, which must not settle the next one
	m.refused([]string{"answer", id, "--deny", "--request", request.ID}, "was already approved once")
	must[api.Run](c, "answer", in{"run_id": id, "request_id": second.ID, "approve": false, "text": "不行"})
	m.nextRequest(id, "three")
	m.deputy("answer", id, "--for-run")
	tk.Equal(t, "another tool", m.nextRequest(id, "{}").Subject, "notes/delete_note")
	m.deputy("cancel", id)
	m.wait(id, facts.Cancelled)
	tk.Equal(t, "calls", strings.Fields(tk.Read(t, m.home, "calls")), strings.Fields(`read_note {} write_note {"text":"one"} write_note {"text":"three"} write_note {"text":"four"}`))
	tk.Contains(t, m.deputy("logs", id), "The reason: 不行")
	tk.Contains(t, m.deputy("evidence", id, "-p", "history"), "approved once by", "denied by dispatcher", "approved for the run by")
}

func TestAProfileSaysWhoApproves(t *testing.T) {
	m := newMachine(t)
	withNotes(m, "", ", approve: [notes/write_note], approver: dispatcher")
	id := m.start("--agent=scribe", writeNote("unasked")+`call notes delete_note {}; call deputy ask_lead '{"question":"哪个？"}'`)
	c, request := m.chat("dispatcher"), m.nextRequest(id, "{}")
	tk.Equal(t, "what waits", request.Subject, "notes/delete_note")
	must[api.Run](c, "answer", in{"run_id": id, "request_id": request.ID, "approve": true})
	must[api.Run](c, "answer", in{"run_id": id, "request_id": m.nextRequest(id, "哪个？").ID, "text": "第二个"})
	tk.Contains(t, m.wait(id, facts.Finished).Claim, "wrote", "deleted", "第二个")
}

func TestSilenceDeniesEvenWithoutADaemon(t *testing.T) {
	m := newMachine(t)
	withNotes(m, "approval_timeout: 1s", "")
	id := m.start("--agent=scribe", awaitGate+"; "+writeNote("late")+`call deputy ask_lead '{"question":"Anyone?"}'; touch ~/marks/done`)
	m.awaitRunning(id)
	m.killDaemon()
	m.openGate()
	m.awaitFile(m.marks, "done")
	tk.Contains(t, m.wait(id, facts.Finished).Claim, "nobody approved it within 1s", "decide for yourself")
	tk.Equal(t, "calls", tk.Read(t, m.home, "calls"), "")
	m.refused([]string{"answer", id, "--approve", "--request", facts.RequestID(facts.ApprovalRequest, 1, 1)}, "is over")
}

func TestAServerOutsideTheSandboxIsNotSentToTheUsersFiles(t *testing.T) {
	m := newMachine(t)
	withNotes(m, "", ", approve: [notes/write_note]")
	run := m.run(facts.Finished, "--agent=scribe", `for text in $PWD/a.txt file://$PWD "see $PWD" $PWD-other; do call notes write_note "{\"text\":\"$text\"}"; done`)
	tk.Contains(t, tk.Read(t, m.home, "calls"), `"`+run.WorkspacePath+`/a.txt"`, `"file://`+run.WorkspacePath+`"`, `"see `+m.project+`"`, `"`+m.project+`-other"`)
}
