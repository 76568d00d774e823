package runners

import (
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// The real CLIs are driven in e2e. These are the streams that they cannot be made to print on demand.

var successes = map[string]string{
	"codex": `{"type":"thread.started","thread_id":"s1"}
{"type":"error","message":"Reconnecting... 1/5"}
{"type":"item.completed","item":{"type":"agent_message","text":"好了"}}
{"type":"turn.completed","usage":{"input_tokens":5,"output_tokens":1}}`,
	"claude": `{"type":"system","subtype":"api_retry","error":"overloaded","session_id":"s1"}
{"type":"user","message":{"content":"a string, not blocks"}}
{"result":"好了","is_error":false,"usage":{"input_tokens":5,"output_tokens":1},"type":"result"}`,
	"opencode": `{"type":"text","sessionID":"s1","part":{"text":"好了"}}
{"type":"step_finish","part":{"reason":"stop","cost":"free","tokens":{"input":5,"output":1}}}`,
}

func read(name, stdout, stderr string, chunk, code int) (Report, string) {
	var activity strings.Builder
	runner, _ := Lookup(name)
	r := runner.NewReader("/repo", func(kind, text string) { activity.WriteString(kind + ": " + text + "\n") })
	for part := range slices.Chunk([]byte(stdout), chunk) {
		r.Stdout(part)
	}
	r.Stderr([]byte(stderr))
	return r.Finish(&facts.Exit{ExitCode: &code}), activity.String()
}

func TestUnknownAndOversizedEventsDoNotStopARun(t *testing.T) {
	noise := "a banner\n{broken\n[1]\n{\"type\":\"from_the_future\",\"item\":7}\n{\"type\":\"" + strings.Repeat("x", maxEvent) + "\"}\n\xff\xfe\n\n"
	for _, name := range CLIs() {
		report, activity := read(name, noise+successes[name], "", 4096, 0)
		tk.Equal(t, name, report, Report{SessionID: "s1", Claim: "好了", TurnEnded: true, Usage: &facts.Usage{InputTokens: 5, OutputTokens: 1}})
		tk.Contains(t, activity, "output: a banner", "skipped an event of 83")
	}
}

func TestTheCauseOfFailure(t *testing.T) {
	for _, c := range []struct {
		runner, stdout, stderr string
		code                   int
		want                   string
	}{
		{"codex", `{"type":"turn.started"}`, "", 0, "the agent exited with code 0 without ending its turn"},
		{"codex", "", "\x1b[31merror:\x1b[0m unexpected argument\n", 2, "the agent exited with code 2: error: unexpected argument"},
		{"codex", successes["codex"], "", 1, "the agent exited with code 1"},
		{"claude", `{"type":"result","subtype":"success","is_error":true,"result":"Credit balance is too low"}`, "", 0, "Credit balance is too low"},
		{"claude", `{"type":"result","is_error":true,"terminal_reason":"aborted_tools","errors":["interrupted"]}`, "", 0, "aborted_tools interrupted"},
		{"claude", successes["claude"] + "\n" + `{"type":"system","subtype":"init"}`, "", 0, "the agent exited with code 0 without ending its turn"},
		{"opencode", `{"type":"tool_use","part":{"tool":"read","state":{"status":"error","error":"The user rejected permission","input":{"filePath":"/etc/x"}}}}
{"type":"step_finish","part":{"reason":"tool-calls"}}`, "", 0, "the agent exited with code 0 without ending its turn: OpenCode was refused permission for read /etc/x"},
		{"opencode", `{"type":"step_finish","part":{"reason":"length"}}`, "", 0, "the agent exited with code 0 without ending its turn: the model stopped for the reason length"},
		{Command, "anything", "only a warning", 0, ""},
	} {
		report, _ := read(c.runner, c.stdout, c.stderr, 7, c.code)
		tk.Equal(t, c.stdout, report.Failure, c.want)
	}
}

func TestClaudeWithSeveralResults(t *testing.T) {
	report, _ := read("claude", `{"type":"result","result":"first","total_cost_usd":1,"usage":{"input_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":4}}
{"type":"system","subtype":"init"}
{"type":"result","result":"second","total_cost_usd":3,"usage":{"input_tokens":10}}`, "", 100, 0)
	tk.Equal(t, "report", report, Report{Claim: "second", TurnEnded: true, Usage: &facts.Usage{InputTokens: 17, CachedInputTokens: 2, CostUSD: 3}})
}

func TestACommandsClaimIsTheEndOfItsOutput(t *testing.T) {
	report, activity := read(Command, strings.Repeat("中", 1<<20)+"\nthe end\n", "", 1000, 0)
	tk.Equal(t, "claim", report.Claim, "the end")
	tk.Contains(t, activity, "中… (3141632 more bytes)\noutput: the end\n")
}

func FuzzHowOutputIsSplitDoesNotMatter(f *testing.F) {
	for _, stream := range successes {
		f.Add(stream, uint8(2))
	}
	f.Fuzz(func(t *testing.T, stream string, chunk uint8) {
		for _, name := range append(CLIs(), Command) {
			whole, wholeActivity := read(name, stream, stream, len(stream)+1, 0)
			split, splitActivity := read(name, stream, stream, int(chunk)+1, 0)
			tk.Equal(t, "report", split, whole)
			tk.Equal(t, "activity", splitActivity, wholeActivity)
		}
	})
}
