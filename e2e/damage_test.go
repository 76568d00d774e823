package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func halve(content string) string { return content[:len(content)/2] }

func TestADiffThatIsCutShortIsMadeAgain(t *testing.T) {
	m := newMachine(t)
	id := m.run(facts.Finished, "echo one >one-$DEPUTY_ROUND; echo two >two-$DEPUTY_ROUND").RunID
	m.followUp(id, "Go on")
	folder := filepath.Join(m.state, "runs", id, "2")
	firstLine := func(content string) string { return strings.SplitAfter(content, "\n")[0] }
	nothing := func(string) string { return "" }

	for part, files := range map[string][]string{"diff": {"diff.patch", "files.jsonl"}, "round_diff": {"round.patch", "round-files.jsonl"}} {
		read := func() string {
			return m.deputy("evidence", id, "--part", part, "--path", "two-2") + m.deputy("evidence", id, "--part", part)
		}
		want := read()
		tk.Contains(t, want, "one-2", "+two")
		for _, file := range files {
			for _, cut := range []func(string) string{halve, firstLine, nothing} {
				tk.Write(t, folder, tk.Files{file: cut(tk.Read(t, folder, file))})
				tk.Equal(t, "the "+part+" after damage to "+file, read(), want)
			}
		}
	}

	want := m.deputy("evidence", id, "--part=round_diff")
	tk.Check(t, os.Remove(filepath.Join(folder, "round.patch")))
	tk.Equal(t, "a round's diff that was deleted", m.deputy("evidence", id, "--part=round_diff"), want)

	tk.Write(t, folder, tk.Files{"diff.patch": halve(tk.Read(t, folder, "diff.patch"))})
	tk.Check(t, os.Rename(filepath.Join(m.state, "snapshots"), filepath.Join(m.home, "elsewhere")))
	m.refused([]string{"diff", id}, "diff.patch is damaged")
}

func TestADamagedDiffWithASecretIsNotStoredUnmasked(t *testing.T) {
	const secret = "hunter2-hunter2-hunter2"
	m := newMachine(t)
	m.configure("", "env: {SHOP_PASSWORD: "+secret+"}", "")
	id := m.run(facts.Finished, "echo $SHOP_PASSWORD >a.txt").RunID
	folder := filepath.Join(m.state, "runs", id, "1")
	tk.Write(t, folder, tk.Files{"diff.patch": halve(tk.Read(t, folder, "diff.patch"))})

	m.chat("dispatcher").refused("evidence", in{"run_id": id, "part": "diff"}, "unavailable: ", "deputy diff")
	tk.Contains(t, m.deputy("diff", id), "+"+secret)
	tk.Lacks(t, tk.Read(t, folder, "diff.patch"), secret)
}
