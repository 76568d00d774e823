package flags

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

var (
	historyDir     = flag.String("history", "", "a git directory whose commits TestHistory examines")
	historyCheck   = flag.String("check", "go test ./...", "the check command that TestHistory assumes")
	historyCommits = flag.Int("commits", 400, "how many commits TestHistory examines")
)

// TestHistory measures how often real commits get a tampering flag.
func TestHistory(t *testing.T) {
	if *historyDir == "" {
		t.Skip("it measures a repository given with -history")
	}
	git := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "git", append([]string{"--git-dir", *historyDir}, args...)...)
	}
	output := func(args ...string) string {
		out, err := git(args...).Output()
		tk.Check(t, err)
		return string(out)
	}
	treeAt := objectReader(t, git("cat-file", "--batch"))
	commits := strings.Fields(output("rev-list", "--no-merges", "--min-parents=1", "-n", strconv.Itoa(*historyCommits), "HEAD"))
	if len(commits) == 0 {
		t.Fatal("the repository has no commit with a parent")
	}
	flagged, byCode := 0, map[string]int{}
	for _, commit := range commits {
		files := parseNameStatus(output("diff-tree", "-r", "-M", "-z", "--name-status", commit+"^", commit))
		codes := map[string]bool{}
		for _, found := range Find(Input{Files: files, Base: treeAt(commit + "^"), Result: treeAt(commit), Checks: []Check{{Command: *historyCheck}}}) {
			if facts.IsTampering(found.Code) && !codes[found.Code] {
				codes[found.Code] = true
				byCode[found.Code]++
				t.Logf("%.8s %s: %s", commit, found.Code, found.Detail)
			}
		}
		flagged += min(1, len(codes))
	}
	t.Logf("%d of %d commits (%.8s to %.8s): %v", flagged, len(commits), commits[len(commits)-1], commits[0], byCode)
}

func objectReader(t *testing.T, batch *exec.Cmd) func(commit string) Tree {
	requests, err := batch.StdinPipe()
	tk.Check(t, err)
	pipe, err := batch.StdoutPipe()
	tk.Check(t, err)
	tk.Check(t, batch.Start())
	t.Cleanup(func() { _ = batch.Wait() }) // the test's context has ended it
	replies := bufio.NewReader(pipe)
	return func(commit string) Tree {
		return func(path string) ([]byte, bool) {
			fmt.Fprintln(requests, commit+":"+path)
			header, err := replies.ReadString('\n')
			tk.Check(t, err)
			var id, kind string
			var size int
			if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
				return nil, false
			}
			data := make([]byte, size+1)
			_, err = io.ReadFull(replies, data)
			tk.Check(t, err)
			return data[:size], kind == "blob"
		}
	}
}

func parseNameStatus(listing string) (files []facts.File) {
	statuses := map[byte]string{'A': "added", 'D': "deleted", 'M': "modified", 'T': "modified", 'R': "renamed"}
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		file := facts.File{Status: statuses[fields[0][0]], Path: fields[1]}
		if file.Status == "renamed" {
			file.OldPath, file.Path, fields = fields[1], fields[2], fields[1:]
		}
		files = append(files, file)
	}
	return files
}
