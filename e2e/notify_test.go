package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/notify/notifytest"
	tk "github.com/deputy/deputy/internal/testkit"
)

const hookPath = "/in/plainword"

// withHook returns a receiver, and the settings of a signed target for it.
func (m *machine) withHook() (*notifytest.Receiver, string) {
	hook := notifytest.NewReceiver(m.t)
	m.env = append(m.env, "HOOK_SECRET="+notifytest.Secret)
	return hook, fmt.Sprintf("notify:\n  hook:\n    url: %s%s\n    secret: ${HOOK_SECRET}\n    headers: {X-Team: shop}\n", hook.URL, hookPath)
}

func expectSigned(t *testing.T, request notifytest.Request) {
	t.Helper()
	verifier, err := webhooks.NewWebhook(notifytest.Secret)
	tk.Check(t, err)
	tk.Check(t, verifier.Verify(request.Body, request.Header))
}

func (m *machine) outbox() []api.Undelivered {
	return decode[api.Notifications](m, "notify").Undelivered
}

func (m *machine) awaitEmptyOutbox() {
	m.t.Helper()
	tk.Eventually(m.t, "the outbox is empty", func() bool { return len(m.outbox()) == 0 })
}

// noticesAt returns those that have arrived, each id once.
func noticesAt(t *testing.T, hook *notifytest.Receiver) (notices []api.Notice) {
	for _, request := range hook.Requests() {
		var notice api.Notice
		tk.Check(t, json.Unmarshal(request.Body, &notice))
		expectSigned(t, request)
		tk.Equal(t, "the id", request.Header.Get("webhook-id"), notice.ID)
		if !slices.ContainsFunc(notices, func(seen api.Notice) bool { return seen.ID == notice.ID }) {
			notices = append(notices, notice)
		}
	}
	return notices
}

func summaries(notices []api.Notice) (lines []string) {
	for _, n := range notices {
		lines = append(lines, fmt.Sprintf("%s %d %s", n.Type, n.Data.Round, n.Data.Summary))
	}
	return lines
}

func TestTheOwnerHearsOnceOfEachThing(t *testing.T) {
	m := newMachine(t)
	hook, settings := m.withHook()
	m.configure(settings+"  script: {command: ./tell, events: done}", direct, "twin: {backend: sh}")
	tk.Write(t, m.state, tk.Files{"tell": "#!/bin/sh\ncat >>told.json; printf '%s\\n' \"$DEPUTY_TEXT\" >>told.txt\n"})
	tk.Write(t, m.project, tk.Files{".env": "DB_PASSWORD=hunter22hunter\n", ".gitignore": ".env\n"})

	const title = `修好 $(touch pwned) "hunter22hunter"`
	id := m.run(facts.Finished, "--title", title, "--auto-fix", "--check=grep -q 2 a.txt", "echo $DEPUTY_ROUND >>a.txt").RunID
	m.deputy("review", id, "pass")
	m.followUp(id)
	m.deputy("verify", id)
	tk.Contains(t, m.httpClient("dispatcher").call("run_command", `{"project":"shop","command":"true","idempotency_key":"k"}`), `"done":true`)
	planned := decode[api.Dispatched](m, "run", "--detach", "--plan-first", "--agent=sh", "--rival=twin", "true")
	m.deputy("cancel", planned.RunID)
	m.awaitEmptyOutbox()

	notices := noticesAt(t, hook)
	tk.Equal(t, "notices", summaries(notices), []string{
		"run.done 2 Finished: 1 file changed; checks passed", "run.done 3 Finished: 1 file changed; checks passed", "run.done 3 Checked again: 1 file changed; checks passed",
		"run.waiting 1 Waiting for a plan", "run.done 1 Cancelled (cancelled by owner)",
	})
	tk.Equal(t, "requests, and the owner's header", []any{len(hook.Requests()), hook.Requests()[0].Header.Get("X-Team")}, []any{5, "shop"})
	status, err := m.daemon()
	tk.Check(t, err)
	link, masked := strings.TrimSuffix(status.URL, "mcp")+"#/runs/"+id, strings.Replace(title, "hunter22hunter", "[secret]", 1)
	tk.Equal(t, "the link and the title", []string{notices[0].Data.URL, notices[0].Data.Title}, []string{link, masked})
	told := strings.Split(strings.TrimSpace(tk.Read(t, m.state, "told.json")), "\n")
	tk.Equal(t, "what the command has read", []any{len(told), told[0]}, []any{4, string(hook.Requests()[0].Body)})
	tk.Contains(t, tk.Read(t, m.state, "told.txt"), "deputy [shop] "+masked+"\n"+notices[0].Data.Summary+"\n"+link+"\n")
}

func TestWhatHappensWithoutADaemonIsToldByTheNext(t *testing.T) {
	m := newMachine(t)
	hook, settings := m.withHook()
	m.link(realNode(t))
	tk.Write(t, m.home, tk.Files{"bin/call": caller})
	m.configure(settings, "", "")
	hook.AnswerWith(notifytest.Status(http.StatusServiceUnavailable))
	id := m.start(`call deputy ask_lead '{"question":"哪个？"}'; call deputy ask_lead '{"question":"And then?"}'; ` + awaitGate)
	first := m.nextRequest(id, "哪个？")
	tk.Eventually(t, "an attempt has failed", func() bool { return m.outbox()[0].Attempts > 0 })
	failed := m.outbox()[0]
	shown := m.deputy("notify") + m.try("doctor").stdout
	tk.Contains(t, shown, "pending", "1 notice not delivered", "503")

	m.killDaemon()
	hook.AnswerWith(nil)
	m.deputy("answer", id, "--request", first.ID, "这个")
	m.deputy("answer", id, "--request", m.nextRequest(id, "And then?").ID, "stop")
	m.awaitEmptyOutbox()
	m.killDaemon()
	m.openGate()
	tk.Eventually(t, "the supervisor has ended", func() bool { return len(m.processes("supervise "+m.state)) == 0 })
	m.awaitEmptyOutbox()

	notices := noticesAt(t, hook)
	tk.Equal(t, "notices", summaries(notices), []string{
		"run.waiting 1 Waiting for an answer: 哪个？", "run.waiting 1 Waiting for an answer: And then?", "run.done 1 Finished: 0 files changed; no checks; flags no_changes",
	})
	tk.Equal(t, "the id and the request of the first", []string{notices[0].ID, notices[0].Data.RequestID}, []string{failed.NoticeID, first.ID})
	tk.Lacks(t, shown+tk.Read(t, m.state, "daemon.log"), hookPath, notifytest.Secret)
}

func TestNoNoticeIsLostToACrashAfterAnyStep(t *testing.T) {
	t.Parallel()
	program := crashingBinary(t)
	life := func(m *machine, _ bool) {
		hook, settings := m.withHook()
		m.configure(settings, "", "")
		m.try("ls") // a crash may keep the first daemon from starting
		m.deputy("cancel", m.start("--key=k", "--plan-first", "true"))
		m.awaitEmptyOutbox()
		tk.Equal(m.t, "notices", summaries(noticesAt(m.t, hook)), []string{"run.waiting 1 Waiting for a plan", "run.done 1 Cancelled (cancelled by owner)"})
		m.deputy("stop") // so that its steps are all counted
		m.deputy("ls")
	}
	var steps []string
	t.Run("counting", func(t *testing.T) { steps = crashDuring(life, setUpMachine(t), program, "serve", 0) })
	tk.Equal(t, "there are steps to crash after", len(steps) >= 4, true)
	for i, step := range steps {
		t.Run(fmt.Sprint(i+1, " ", step), func(t *testing.T) { crashDuring(life, newMachine(t), program, "serve", i+1) })
	}
}

func TestARestoredBackupSendsNothingAgain(t *testing.T) {
	m := newMachine(t)
	hook, settings := m.withHook()
	m.configure(settings, "", "")
	hook.AnswerWith(notifytest.Status(http.StatusBadGateway))
	id := m.start("--plan-first", "true")
	m.deputy("backup", m.home+"/backup.tar.gz")
	tk.Equal(t, "pending at the backup", len(m.outbox()), 1)
	m.deputy("stop")
	tk.Check(t, os.RemoveAll(m.state))
	tk.Sh(t, m.home, "mkdir -m 700 deputy; tar -xzf backup.tar.gz -C deputy")

	m.wait(id, facts.Lost)
	tk.Equal(t, "the outbox", m.outbox(), nil)
	m.deputy("follow-up", "--detach", id)
	tk.Equal(t, "the outbox after something new", len(m.outbox()), 1)
}

func TestTryingTargetsFromTheCommandLine(t *testing.T) {
	m := newMachine(t)
	hook, settings := m.withHook()
	m.refused([]string{"notify", "test"}, "there is no target")
	m.configure(settings+"  unset: ${NOT_SET}\n  closed: http://127.0.0.1:0"+hookPath, "", "")
	tk.Contains(t, m.deputy("notify", "test", "hook"), "sent", hook.URL)
	tk.Equal(t, "notices", summaries(noticesAt(t, hook)), []string{"test 0 Notices arrive here."})
	all := m.try("notify", "test")
	tk.Equal(t, "the exit code", all.code, 1)
	tk.Contains(t, all.stdout, "failed  closed  dial tcp", "config.yaml:6: ${NOT_SET} is not set")
	tk.Lacks(t, all.stdout, hookPath)
	tk.Contains(t, m.try("doctor").stdout, "notify unset", "${NOT_SET} is not set")
	m.refused([]string{"notify", "test", "hok"}, `did you mean "hook"`)
	m.refused([]string{"notify", "remove", "hook"}, "a target is removed in the settings")
}
