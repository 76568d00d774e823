package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// pages calls a tool until there is no more, and checks the size of each reply.
func pages[Reply any](t *testing.T, c httpClient, tool, inputs, cursor string) (all []Reply) {
	t.Helper()
	for paging := (api.Paging{NextCursor: cursor, More: true}); paging.More; {
		text := c.call(tool, fmt.Sprintf(`{%s"cursor":%q}`, inputs, paging.NextCursor))
		var reply Reply
		paging = api.Paging{}
		if json.Unmarshal([]byte(text), &reply) != nil || json.Unmarshal([]byte(text), &paging) != nil {
			t.Fatal(text)
		}
		expectFits(t, text)
		all = append(all, reply)
	}
	return all
}

// expectFits measures a reply in its longer form, with <, > and & escaped.
func expectFits(t *testing.T, reply string) {
	t.Helper()
	escaped, err := json.Marshal(json.RawMessage(reply))
	tk.Check(t, err)
	if len(escaped) > api.MaxReply {
		t.Fatalf("a reply of %d bytes: %.300s", len(escaped), reply)
	}
}

func TestALargeResultComesInPages(t *testing.T) {
	m := newMachine(t)
	m.configure("max_file_size: 1KB", "", "")
	awkward := strings.Repeat("<", 256)
	args := []string{"--key", awkward, "--title", strings.Repeat(awkward, 9), `mkdir 目录 big
		for i in $(seq 1000 1599); do echo "<$i>" >目录/$i.txt; done; for i in $(seq 300); do seq 1000 >big/$i; done
		seq -f '中文 <%g> "' 4000; printf 'bad \377\376 bytes \001'; head -c 100000 /dev/zero | tr '\0' '<' >&2; exit 1`}
	for i := range 12 {
		args = append(args, "--check", fmt.Sprintf("echo '%d%s'; false", i, strings.Repeat(awkward, 20)))
	}
	id := m.run(facts.Failed, args...).RunID
	c, run := m.httpClient("reviewer"), `"run_id":"`+id+`",`
	expectFits(t, c.call("poll", `{"run_id":"`+id+`"}`))

	var checks, files, omitted []string
	for _, page := range pages[api.Evidence](t, c, "evidence", run, "") {
		for _, check := range page.Checks {
			checks = append(checks, check.LogCursor)
		}
		for _, file := range page.Files {
			files = append(files, file.Path)
		}
		for _, omission := range page.Omitted {
			omitted = append(omitted, omission.Path)
		}
		tk.Equal(t, "flag codes", page.FlagCodes, []string{facts.SnapshotIncomplete})
	}
	tk.Equal(t, "checks, files and omissions", []int{len(slices.Compact(checks)), len(slices.Compact(files)), len(slices.Compact(omitted))}, []int{12, 600, 300})
	tk.Contains(t, m.deputy("evidence", id), "- added `目录/1099.txt` (+1 -0)\n- and 500 more\n")

	var diff, log strings.Builder
	for _, page := range pages[api.Evidence](t, c, "evidence", run+`"part":"diff",`, "") {
		diff.WriteString(*page.Text)
	}
	tk.Equal(t, "the pages of the diff", diff.String(), m.deputy("diff", id)+"\n")
	tk.Equal(t, "the diff of the folder", m.deputy("diff", id, "--path=./目录/")+"\n", diff.String())
	one := m.deputy("diff", id, "--path=目录/1234.txt")
	tk.Equal(t, "the diff of a file", []int{strings.Count(one, "diff --git"), strings.Count(one, "+<1234>")}, []int{1, 1})

	for _, page := range pages[api.Log](t, c, "tail", run+`"stream":"stdout","max_bytes":999999,`, "0") {
		log.WriteString(page.Text)
	}
	tk.Equal(t, "the pages of the log", log.String(), tk.Sh(t, m.home, `seq -f '中文 <%g> "' 4000`)+"\nbad \ufffd\ufffd bytes \x01")
	tk.Equal(t, "pages of the end of a log", len(pages[api.Log](t, c, "tail", run+`"stream":"stderr","max_bytes":999999,`, "")), 1)
	tk.Contains(t, c.call("tail", `{`+run+`"cursor":"99999999"}`), "invalid_argument: cursor")
}

func TestListsComeInPages(t *testing.T) {
	m := newMachine(t)
	var projects strings.Builder
	for i := range 300 {
		fmt.Fprintf(&projects, "  项目%03d: {path: ~/shop}\n", i)
	}
	tk.Write(t, m.state, tk.Files{"config.yaml": "listen: 127.0.0.1:0\nmax_parallel: 1\nagents: {sh: {command: sh-agent}}\nprojects:\n" + projects.String()})
	c := m.httpClient("dispatcher")
	var ids []string
	for _, page := range pages[api.ProjectList](t, c, "list_projects", "", "") {
		for _, project := range page.Projects {
			ids = append(ids, project.ID)
		}
	}
	tk.Equal(t, "projects", len(slices.Compact(ids)), 300)

	var want, got []string
	for i := range 60 {
		want = slices.Insert(want, 0, fmt.Sprint("key", i))
		tk.Contains(t, c.call("dispatch", fmt.Sprintf(`{"project":%q,"agent":"sh","idempotency_key":%q,"goal":"sleep 600","title":%q}`, ids[i%2], want[0], strings.Repeat("长", 99))), "run_id")
	}
	listed := pages[api.RunList](t, c, "list_runs", `"limit":100,`, "")
	for _, page := range listed {
		for _, run := range page.Runs {
			got = append(got, run.IdempotencyKey)
		}
	}
	tk.Equal(t, "runs", got, want)
	tk.Equal(t, "lines of ls", strings.Count(m.deputy("ls", "--limit=50", "--state=queued"), "\n"), 50)
	tk.Equal(t, "pages of 7 of one project's queued runs", len(pages[api.RunList](t, c, "list_runs", `"limit":7,"state":"queued","project":"项目000",`, "")), 5)
	for _, page := range listed {
		for _, run := range page.Runs {
			tk.Contains(t, c.call("cancel", `{"run_id":"`+run.RunID+`"}`), `"state":"cancelled"`)
		}
	}
}

func TestPollWakesOnARevisionAndShowsActivity(t *testing.T) {
	m := newMachine(t)
	c := m.httpClient("reviewer")
	id := m.start("echo thinking hard; "+awaitGate, "--check", forever)
	tk.Eventually(t, "the activity shows", func() bool { return m.status(id).Activity == "output: thinking hard" })
	m.awaitRunning(id)
	tk.Contains(t, c.call("evidence", `{"run_id":"`+id+`","part":"diff"}`), "conflict: the run is running")

	revision, polled := m.status(id).Revision, make(chan string)
	go func() {
		polled <- c.call("poll", fmt.Sprintf(`{"run_id":%q,"wait_seconds":45,"after_revision":%d}`, id, revision))
	}()
	m.openGate()
	tk.Contains(t, <-polled, `"state":"verifying"`, fmt.Sprintf(`"revision":%d`, revision+1))
}

func TestTheFirstPageOfAHugeSummaryHasTheStartOfEveryList(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"test.sh": `echo TAP version 13; [ -d many ] && not="not "; seq 10000 | sed "s/.*/${not}ok & - 测试 &/"; echo 1..10000; [ ! -d many ]`})
	id := m.run(facts.Finished, "mkdir many; cd many; seq 5000 | xargs touch; echo All tests pass.", "--check=sh test.sh", "--scope=src/**").RunID
	c := m.httpClient("reviewer")
	all := pages[api.Evidence](t, c, "evidence", `"run_id":"`+id+`",`, "")

	first := all[0]
	tk.Equal(t, "totals", []int{first.Changes.FilesChanged, first.Tests.Failed, first.Tests.RegressedCount, first.FailureCount}, []int{5000, 10000, 10000, 10000})
	tk.Equal(t, "the first flags", []string{first.Flags[0].Code, first.Flags[1].Code}, []string{facts.ClaimContradicted, facts.OutOfScope})
	tk.Equal(t, "the first failure", []string{first.Failures[0].Test, first.Tests.Regressed[0], first.Files[0].Path}, []string{"测试 1", "测试 1", "many/1"})

	joined := facts.NoLists()
	for _, page := range all {
		joined.Append(page.Lists)
	}
	tk.Equal(t, "the joined lists", []int{len(joined.Files), len(joined.Failures), len(joined.Flags)}, []int{5000, 10000, first.FlagCount})
	tk.Equal(t, "regressed tests", len(slices.Compact(slices.Sorted(slices.Values(joined.Tests.Regressed)))), 10000)
	tk.Equal(t, "the report fits a pull request", len(m.deputy("evidence", id)) < 65536, true)
	tk.Contains(t, c.call("evidence", `{"run_id":"`+id+`","cursor":"7"}`), "invalid_argument: cursor")
}
