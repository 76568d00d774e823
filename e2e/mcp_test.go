package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestTheOfficialTypeScriptClients(t *testing.T) {
	t.Parallel()
	for _, generation := range []string{"v1", "v2"} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(generation+"/"+transport, func(t *testing.T) {
				m := newMachine(t)
				nodeProgram(t, "tsc") // the packages are installed
				script, err := filepath.Abs("node/client.mjs")
				tk.Check(t, err)
				args := []string{script, generation, transport, m.program}
				if transport == "http" {
					c := m.httpClient("dispatcher")
					args = append(args[:3], c.url, c.token)
				}
				tk.Equal(t, "output", fmt.Sprintf("%+v", m.exec(m.command(realNode(t), args...))), "{stdout:all steps passed\n stderr: code:0}")
			})
		}
	}
}

// httpClient sends single JSON-RPC messages with no handshake, as ChatGPT can.
type httpClient struct{ url, token string }

func (m *machine) httpClient(role string, flags ...string) httpClient {
	token := m.deputy(append([]string{"token", "create", role, "--role", role}, flags...)...)
	status, err := m.daemon()
	tk.Check(m.t, err)
	return httpClient{status.URL, token}
}

func (c httpClient) post(message string, headers ...string) (status int, body string) {
	request, _ := http.NewRequest(http.MethodPost, c.url, strings.NewReader(message))
	request.Close = true
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + c.token}}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func toolCall(tool, inputs string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, inputs)
}

// call returns the text of a tool's result.
func (c httpClient) call(tool, inputs string) string {
	_, body := c.post(toolCall(tool, inputs))
	var response struct {
		Result struct{ Content []struct{ Text string } }
	}
	if json.Unmarshal([]byte(body), &response) != nil || len(response.Result.Content) != 1 {
		return body
	}
	return response.Result.Content[0].Text
}

func TestFiftySimultaneousDispatchesStartOneAgent(t *testing.T) {
	m := newRacingMachine(t)
	c := m.httpClient("dispatcher")
	replies, start := make([]string, 50), make(chan struct{})
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() {
			<-start
			replies[i] = c.call("dispatch", `{"project":"shop","idempotency_key":"once","goal":"echo started >>~/marks/ledger"}`)
		})
	}
	close(start)
	all.Wait()
	m.expectOneRun(replies)
}

func TestManyCommandsWithNoDaemonStartOneDaemonAndOneAgent(t *testing.T) {
	m := newMachine(t)
	replies := make([]string, 20)
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() {
			out := m.try("run", "--json", "--detach", "--key=once", "echo started >>~/marks/ledger")
			replies[i] = out.stdout + out.stderr
		})
	}
	all.Wait()
	m.expectOneRun(replies)
	tk.Equal(t, "daemons started", strings.Count(tk.Read(t, m.state, "daemon.log"), "deputy is ready"), 1)
}

func (m *machine) expectOneRun(replies []string) {
	runs := decode[api.RunList](m, "ls").Runs
	tk.Equal(m.t, "runs", len(runs), 1)
	for _, reply := range replies {
		tk.Contains(m.t, reply, `"run_id":"`+runs[0].RunID)
	}
	tk.Equal(m.t, "first replies", strings.Count(strings.Join(replies, ""), `"replayed":false`), 1)
	m.wait(runs[0].RunID, facts.Finished)
	tk.Equal(m.t, "the agent's own ledger", tk.Read(m.t, m.marks, "ledger"), "started\n")
}

func TestWhoGetsInOverHTTP(t *testing.T) {
	m := newMachine(t)
	c := m.httpClient("dispatcher")
	expect := func(want int, headers ...string) {
		t.Helper()
		status, body := c.post(listTools, headers...)
		tk.Equal(t, fmt.Sprint(headers, body), status, want)
	}
	expect(200)
	expect(200, "Origin: http://localhost:6274", "Host: localhost")
	expect(200, "Host: [::1]:7433", "Authorization: bearer "+c.token)
	expect(401, "Authorization: ")
	expect(401, "Authorization: Bearer dpy_WRONG")
	expect(401, "Authorization: Basic "+c.token)
	expect(403, "Origin: https://evil.example")
	expect(403, "Origin: http://localhost.evil.example")
	expect(403, "Origin: null")
	expect(403, "Host: deputy.example")
	m.configure("allowed_hosts: [deputy.example]", "", "")
	expect(200, "Host: Deputy.example:443")

	health, err := http.Get(strings.Replace(c.url, "/mcp", "/healthz", 1))
	tk.Check(t, err)
	health.Body.Close()
	tk.Equal(t, "healthz without a token", health.StatusCode, 200)

	tk.Equal(t, "files that hold the token", tk.Sh(t, m.state, "grep -rlD skip "+c.token+" . || true"), "")
	m.deputy("stop")
	m.deputy("ls")
	status, err := m.daemon()
	tk.Check(t, err)
	c.url = status.URL
	expect(200)
	m.deputy("token", "revoke", "dispatcher")
	expect(401)
}

func TestRolesAndProjectLimits(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{"secret/s.txt": "s\n"})
	m.deputy("project", "add", m.home+"/secret")
	open, hidden := m.run(facts.Finished, "true").RunID, m.run(facts.Finished, "--project=secret", "--key=k", "true").RunID
	dispatch := `{"project":"shop","idempotency_key":"k","goal":"true"}`

	for _, role := range []string{"reviewer", "executor"} {
		c := m.httpClient(role)
		c.call("review", `{"run_id":"`+open+`","verdict":"fail","tree":"`+m.status(open).Changes.Tree+`"}`)
		tk.Equal(t, "the reviewer", m.status(open).Verdict.By, role)
		tk.Equal(t, "it shows as the executor's", strings.Contains(m.deputy("evidence", open), "own executor"), role == "executor")
		tk.Contains(t, c.call("poll", `{"run_id":"`+hidden+`"}`), `"state":"finished"`)
	}

	stdio := m.command(binary, "mcp", "--role", "reviewer")
	stdio.Stdin = strings.NewReader(toolCall("dispatch", dispatch) + "\n")
	tk.Contains(t, m.exec(stdio).stdout, "forbidden: ")

	c := m.httpClient("dispatcher", "--project", "shop")
	tk.Lacks(t, c.call("list_projects", `{}`), "secret")
	tk.Contains(t, c.call("list_runs", `{}`), open)
	tk.Lacks(t, c.call("list_runs", `{}`)+c.call("list_runs", `{"idempotency_key":"k"}`)+c.call("list_runs", `{"state":"finished"}`), hidden)
	for _, project := range []string{"secret", m.home + "/secret", "../secret"} {
		tk.Contains(t, c.call("dispatch", strings.Replace(dispatch, "shop", project, 1)), "not_found: ")
	}
	tk.Contains(t, c.call("dispatch", dispatch), `"replayed":false`) // the other project's key is its own
}

func TestOneCallersCancellationDoesNotEndAnothersWait(t *testing.T) {
	m := newMachine(t)
	c := m.httpClient("dispatcher")
	id := m.start(awaitGate)
	m.awaitRunning(id)
	polled := make(chan string)
	go func() { polled <- c.call("poll", `{"run_id":"`+id+`","wait_seconds":45}`) }()
	for range 200 {
		status, _ := c.post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		tk.Equal(t, "status", status, http.StatusAccepted)
	}
	m.openGate()
	tk.Contains(t, <-polled, `"state":"finished"`)
}

func TestTheListenAddressChangesWithoutARestart(t *testing.T) {
	m := newMachine(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	tk.Check(t, err)
	defer taken.Close()
	c := m.httpClient("reviewer")

	m.configure("listen: "+taken.Addr().String(), "", "")
	tk.Eventually(t, "doctor names the taken port", func() bool { return strings.Contains(m.try("doctor").stdout, "address already in use") })
	m.run(facts.Finished, "true") // the socket still serves

	taken.Close()
	c.url = "http://" + taken.Addr().String() + "/mcp"
	tk.Eventually(t, "the daemon has the port", func() bool {
		status, _ := c.post(listTools)
		return status == http.StatusOK
	})
}
