package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/oauth/oauthtest"
	tk "github.com/deputy/deputy/internal/testkit"
)

var pageOperations = strings.Fields("board list_projects bootstrap list_runs poll timeline tail evidence dispatch cancel answer verify review follow_up apply sign_out")

func (m *machine) pageOrigin() string {
	status, err := m.daemon()
	tk.Check(m.t, err)
	return strings.TrimSuffix(status.URL, "/mcp")
}

// callPage does what the page's script does, with headers written as "Name: value".
func (m *machine) callPage(op, inputs string, headers ...string) oauthtest.Reply {
	m.t.Helper()
	return oauthtest.Send(m.t, &http.Transport{DisableKeepAlives: true}, http.MethodPost, m.pageOrigin()+"/api/"+op, strings.NewReader(inputs), headers...)
}

// signInRequest returns what the page sends for a new link.
func (m *machine) signInRequest() string {
	_, code, _ := strings.Cut(m.deputy("ui"), "?code=")
	return fmt.Sprintf(`{"code":%q}`, code)
}

// signIn returns the header of a new session.
func (m *machine) signIn(request string, headers ...string) string {
	m.t.Helper()
	reply := m.callPage("sign_in", request, headers...)
	tk.Equal(m.t, "signing in: "+reply.Body, reply.Status, http.StatusOK)
	var body struct{ Session string }
	tk.Check(m.t, json.Unmarshal([]byte(reply.Body), &body))
	return "Deputy-Session: " + body.Session
}

func TestThePageGivesNothingWithoutASession(t *testing.T) {
	m := newMachine(t)
	request, token := m.signInRequest(), m.httpClient("dispatcher").token
	tk.Equal(t, "signing in from another port", m.callPage("sign_in", request, "Sec-Fetch-Site: same-site").Status, 403)
	session := m.signIn(request)
	secret := strings.TrimPrefix(session, "Deputy-Session: ")
	tk.Contains(t, m.callPage("sign_in", request).Body, "has been used", "deputy ui")
	tk.Contains(t, m.callPage("sign_in", `{"code":"`+strings.Repeat("x", 2000)+`"}`).Body, `"limit"`)

	for _, op := range pageOperations {
		for _, header := range []string{"Accept: */*", "Deputy-Session: " + token, "Authorization: Bearer " + token, "Cookie: session=" + secret} {
			reply := m.callPage(op, "{}", header)
			tk.Equal(t, op+" with "+header, fmt.Sprint(reply.Status, reply.Body), `401{"code":"forbidden","message":"this browser is not signed in; run `+"`deputy ui`"+` for a link"}`)
		}
		for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://127.0.0.1:3000", "Host: rebound.example"} {
			tk.Equal(t, op+" with a session and "+header, m.callPage(op, "{}", session, header).Status, 403)
		}
	}
	for _, op := range []string{api.OpCreateToken, api.OpSignInLink, api.OpPatch, api.OpStop, api.OpBackup} {
		tk.Equal(t, op, m.callPage(op, "{}", session).Status, 404)
	}
	for _, op := range []string{api.OpSignInLink, api.OpSignOutAll, api.OpBoard, api.OpTimeline} {
		tk.Contains(t, m.overSocket("dispatcher", op, "{}"), `"code":"forbidden"`)
	}
	status, _ := httpClient{m.pageOrigin() + "/mcp", secret}.post(listTools)
	tk.Equal(t, "a session as a token", status, 401)
	tk.Equal(t, "files that hold the secret", tk.Sh(t, m.state, "grep -rlD skip "+secret+" . || true"), "")

	shell := oauthtest.Send(t, http.DefaultTransport, http.MethodGet, m.pageOrigin()+"/", nil)
	for _, reply := range []oauthtest.Reply{shell, m.callPage("list_projects", "{}", session)} {
		tk.Equal(t, "status", reply.Status, 200)
		tk.Contains(t, fmt.Sprint(reply.Header), "default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for", "no-store", "nosniff", "no-referrer")
		tk.Lacks(t, fmt.Sprint(reply.Header), "unsafe", "Set-Cookie", "Access-Control")
	}
}

func TestASessionOutlivesTheDaemonUntilItEnds(t *testing.T) {
	m := newMachine(t)
	statuses := func(sessions ...string) (all []int) {
		m.deputy("ls")
		for _, session := range sessions {
			all = append(all, m.callPage("list_runs", "{}", session).Status)
		}
		return all
	}
	first, second := m.signIn(m.signInRequest()), m.signIn(m.signInRequest())
	replaced := second
	second = m.signIn(m.signInRequest(), replaced)
	m.killDaemon()
	tk.Equal(t, "after a restart", statuses(first, second, replaced), []int{200, 200, 401})
	m.callPage("sign_out", "{}", first)
	tk.Equal(t, "after one has signed out", statuses(first, second), []int{401, 200})

	m.withDatabase(func(tx *bolt.Tx) error {
		hash, _ := tx.Bucket([]byte("sessions")).Cursor().First()
		return tx.Bucket([]byte("sessions")).Put(slices.Clone(hash), []byte(`{"expires_at":"2020-01-01T00:00:00Z"}`))
	})
	tk.Equal(t, "after its expiry", statuses(second), []int{401})

	third, unused := m.signIn(m.signInRequest()), m.signInRequest()
	tk.Equal(t, "output", m.deputy("ui", "--sign-out"), "Signed out 1 browser.")
	tk.Equal(t, "after all were signed out", append(statuses(third), m.callPage("sign_in", unused).Status), []int{401, 400})
}

func TestARunCannotSignInOrActThroughThePage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says which process is behind a TCP connection")
	}
	m := newMachine(t)
	m.configure("sandbox: off", "", "") // in one, it would not find the socket
	m.link(realNode(t))
	target, found := m.run(facts.Finished, "touch x"), m.signInRequest()
	claim := m.run(facts.Finished, fmt.Sprintf(`DEPUTY_HOME=~/deputy deputy ui 2>&1
		node -e 'const [origin, session, ...calls] = process.argv.slice(1);
		(async () => { while (calls.length) console.log(await (await fetch(origin + "/api/" + calls.shift(), {method: "POST", body: calls.shift(), headers: [session.split(": ")]})).text()) })()
		' %s '%s' sign_in '%s' review '{"run_id":"%s","tree":"%s","verdict":"pass"}'`, m.pageOrigin(), m.signIn(m.signInRequest()), found, target.RunID, target.Changes.Tree)).Claim
	tk.Equal(t, "the refusals in "+claim, strings.Count(claim, "may only read"), 3)
	tk.Equal(t, "review", m.status(target.RunID).Review, facts.ReviewPending)
	m.signIn(found)
}

func TestUIPrintsALinkAndKeepsItOffTheCommandLine(t *testing.T) {
	m := newMachine(t)
	id := m.start("--plan-first", "x")
	out := m.try("ui", id[:8])
	tk.Contains(t, out.stdout, m.pageOrigin()+"/#/runs/"+id+"?code=")
	tk.Contains(t, out.stderr, "works once", "ssh -L")
	m.refused([]string{"ui", "00000000"}, "there is no run")
	m.refused([]string{"ui", id, "--sign-out"}, "takes no run")

	m.withBrowserOpener()
	link := m.deputy("ui")
	m.awaitFile(m.home, "opened")
	file := strings.TrimSpace(tk.Read(t, m.home, "opened"))
	info, err := os.Stat(file)
	tk.Check(t, err)
	tk.Equal(t, "the file's mode", info.Mode().Perm(), 0o600)
	tk.Contains(t, tk.Read(t, file), link)

	proxy := m.publish()
	public := decode[api.SignInLink](m, "ui").PublicURL
	code, found := strings.CutPrefix(public, proxy.URL+"/#/?code=")
	tk.Equal(t, "the address of "+public, found, true)
	tk.Contains(t, oauthtest.Send(t, proxy.Client().Transport, http.MethodPost, proxy.URL+"/api/sign_in", strings.NewReader(`{"code":"`+code+`"}`), "Origin: "+proxy.URL).Body, `"session"`)
}

func TestTheBoardSaysWhatEachRunNeeds(t *testing.T) {
	m := newMachine(t)
	daemon := client.New(home.At(m.state))
	id := m.run(facts.Finished, "echo $DEPUTY_ROUND >>a.txt").RunID
	m.run(facts.Finished, "true")
	var mark string
	expect := func(needs ...string) {
		t.Helper()
		board, err := daemon.Board(t.Context(), api.BoardRequest{Mark: mark})
		tk.Check(t, err)
		var got []string
		for _, run := range board.Runs {
			got = append(got, run.Needs)
		}
		tk.Equal(t, "needs", got, needs)
		mark = board.Mark
	}
	expect("review")
	for _, step := range [][2]string{{"fail", "follow_up"}, {"blocked", "decision"}, {"pass", "apply"}} {
		m.deputy("review", id, step[0])
		expect(step[1])
	}
	m.deputy("apply", id)
	expect()
	failed := m.run(facts.Failed, "exit 1").RunID
	expect("follow_up")
	m.deputy("cancel", failed, "--discard")
	expect()
	m.run(facts.Finished, "touch forgotten")
	expect("review")
	m.configure("keep: 1ms", "", "")
	m.gc()
	mark = ""
	expect()
	go m.try("run", "-d", "--plan-first", "x")
	expect("plan")

	const many = 24
	for i := range many {
		req := api.DispatchRequest{Project: "shop", IdempotencyKey: fmt.Sprint(i, strings.Repeat("<", 200))}
		req.Goal, req.PlanFirst = "x", true
		_, err := daemon.Dispatch(t.Context(), req)
		tk.Check(t, err)
	}
	var ids []string
	for page := (api.Board{Paging: api.Paging{More: true}}); page.More; {
		var err error
		page, err = daemon.Board(t.Context(), api.BoardRequest{Cursor: page.NextCursor})
		tk.Check(t, err)
		tk.Equal(t, "a page fits", api.Size(page) <= api.MaxReply, true)
		for _, run := range page.Runs {
			ids = append(ids, run.RunID)
			_, err := daemon.Cancel(t.Context(), api.CancelRequest{RunID: run.RunID})
			tk.Check(t, err)
		}
	}
	tk.Equal(t, "runs on all pages", []int{len(ids), len(slices.Compact(slices.Sorted(slices.Values(ids))))}, []int{many + 1, many + 1})
}

func TestTheTimelineHasPhasesThatNoDaemonSaw(t *testing.T) {
	m := newMachine(t)
	m.configure("", "setup: ['touch ~/marks/begun; "+awaitGate+"']", "")
	id := m.start("--plan-first", "touch x", "--check=touch ~/marks/checked")
	m.deputy("answer", id, strings.Repeat("计划", 20_000))
	m.awaitFile(m.marks, "begun")
	m.killDaemon()
	m.openGate()
	m.awaitFile(m.marks, "checked")
	run := m.wait(id, facts.Finished)
	for i := range 8 {
		m.deputy("review", id, "fail", "--notes", fmt.Sprint(i, strings.Repeat("<", 9000)))
	}
	m.deputy("verify", id)

	var whole api.Timeline
	for page := (api.Timeline{Paging: api.Paging{More: true}}); page.More; {
		var err error
		page, err = client.New(home.At(m.state)).Timeline(t.Context(), api.TimelineRequest{RunID: id, Cursor: page.NextCursor})
		tk.Check(t, err)
		tk.Equal(t, "a page fits", api.Size(page) <= api.MaxReply, true)
		whole.Rounds, whole.Events = append(whole.Rounds, page.Rounds...), append(whole.Events, page.Events...)
	}
	var states, kinds []string
	var total int64
	for _, span := range whole.Rounds[0].Spent {
		states, total = append(states, string(span.State)), total+span.MS
	}
	for _, event := range whole.Events {
		kinds = append(kinds, event.Kind)
	}
	tk.Equal(t, "phases", strings.Join(states, " "), "queued preparing running waiting verifying")
	tk.Equal(t, "their sum, which a later verification leaves alone", total, run.EndedAt.Sub(run.CreatedAt).Milliseconds())
	tk.Equal(t, "events", strings.Join(kinds, " "), "dispatch request plan finished "+strings.Repeat("review ", 8)+"verify verified")
}
