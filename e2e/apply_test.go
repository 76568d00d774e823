package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	nineLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	// gitState is all of a repository that an apply must leave alone.
	gitState = "git symbolic-ref HEAD; git rev-parse HEAD; git ls-files --stage; git stash list"
)

func replaceLine(old, line string) string {
	return fmt.Sprintf("sed -i.bak 's/^%s$/%s/' a.txt; rm a.txt.bak\n", old, line)
}

func (m *machine) commitNineLines() {
	tk.Write(m.t, m.project, tk.Files{"a.txt": nineLines})
	tk.Sh(m.t, m.project, "git commit -qam nine")
}

func TestApplyToFilesKeepsTheUsersEdits(t *testing.T) {
	m := newMachine(t)
	m.commitNineLines()
	tk.Sh(t, m.project, "echo staged >staged.txt; git add staged.txt")
	id := m.run(facts.Finished, "case $DEPUTY_ROUND in\n1) "+replaceLine("9", "nine")+"touch kept gone ;;\n2) "+replaceLine("5", "five")+"rm gone ;; esac").RunID
	m.refused([]string{"apply", id}, "conflict", "review")
	m.deputy("review", id, "pass")
	tk.Sh(t, m.project, replaceLine("1", "mine"))
	before, git := tk.Tree(t, m.project, ".git"), tk.Sh(t, m.project, gitState)

	applied := decode[api.Run](m, "apply", id)
	tk.Equal(t, "applied", fmt.Sprintln(applied.Applied.To, applied.Applied.Tree == applied.Changes.Tree, applied.Settled, applied.Phase), "files true true DONE\n")
	tk.Equal(t, "the run after a repeat", decode[api.Run](m, "apply", id), applied)
	tk.Equal(t, "the file", tk.Read(t, m.project, "a.txt"), "mine\n2\n3\n4\n5\n6\n7\n8\nnine\n")

	// The second apply brings only what is new, so it does not put back what the user has changed since.
	tk.Sh(t, m.project, replaceLine("nine", "NINE"))
	tk.Equal(t, "settled", m.followUp(id).Settled, false)
	m.refused([]string{"apply", id}, "conflict", "review")
	m.deputy("review", id, "pass")
	m.deputy("apply", id)
	tk.Equal(t, "the files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "mine\n2\n3\n4\nfive\n6\n7\n8\nNINE\n", "kept": "", "staged.txt": "staged\n"})

	m.deputy("apply", id, "--undo", "--yes")
	m.refused([]string{"apply", id, "--undo", "--yes"}, "conflict", "a.txt")
	tk.Sh(t, m.project, replaceLine("NINE", "nine"))
	tk.Equal(t, "applied after both undos", decode[api.Run](m, "apply", id, "--undo", "--yes").Applied, nil)
	tk.Equal(t, "the files after both undos", tk.Tree(t, m.project, ".git"), before)
	tk.Equal(t, "git", tk.Sh(t, m.project, gitState), git)
	m.refused([]string{"apply", id, "--undo", "--yes"}, "nothing to undo")
}

func TestAConflictNamesTheFilesAndChangesNothing(t *testing.T) {
	m := newMachine(t)
	id := m.passed("echo theirs | tee a.txt 新.txt clean.txt")
	tk.Write(t, m.project, tk.Files{"a.txt": "mine\n", "新.txt": "mine\n"})
	before := tk.Tree(t, m.project, ".git")
	m.refused([]string{"apply", id}, "conflict", "a.txt, 新.txt.")
	tk.Equal(t, "the files", tk.Tree(t, m.project, ".git"), before)
	tk.Equal(t, "applied", m.status(id).Applied, nil)
}

func TestApplyIsBusyWhileARunWorksInPlace(t *testing.T) {
	m := newMachine(t)
	id, inPlace := m.passed("touch new"), m.start("--in-place", awaitGate+"; touch own")
	m.awaitRunning(inPlace)
	m.refused([]string{"apply", id}, "busy", inPlace[:8])
	m.openGate()
	m.wait(inPlace, facts.Finished)
	m.deputy("review", inPlace, "pass")
	m.refused([]string{"apply", inPlace}, "in the project's files already")
	m.deputy("apply", inPlace, "--branch=own")
	m.deputy("apply", id)
	tk.Equal(t, "the branch", tk.Sh(t, m.project, "git show --name-only --format= own --"), "own")
}

func TestAnApplyThatIsKilledHalfwayIsFinishedByTheNextDaemon(t *testing.T) {
	m := newMachine(t)
	for attempt := 1; ; attempt++ {
		dir := fmt.Sprint("many", attempt)
		id := m.passed(fmt.Sprintf("mkdir %s; cd %[1]s; seq 10000 12999 | xargs touch", dir))
		daemon, err := m.daemon()
		tk.Check(t, err)
		// Over HTTP, because the command would start a daemon and try again at once.
		c, replied := m.httpClient("dispatcher"), make(chan string, 1)
		go func() { replied <- c.call("apply", `{"run_id":"`+id+`"}`) }()
		for first := filepath.Join(m.project, dir, "10000"); !fsutil.Exists(first); { // no pause: the renames take milliseconds
			if len(replied) > 0 && !fsutil.Exists(first) {
				t.Fatal(<-replied)
			}
		}
		tk.Check(t, syscall.Kill(daemon.PID, syscall.SIGKILL))
		<-replied
		halfway, _ := os.ReadDir(filepath.Join(m.project, dir))

		tk.Equal(t, "settled", m.status(id).Settled, true)
		whole, _ := os.ReadDir(filepath.Join(m.project, dir))
		tk.Equal(t, "files", len(whole), 3000)
		tk.Lacks(t, tk.Sh(t, m.project, "ls -A"), ".deputy-apply")
		m.deputy("token", "revoke", "dispatcher")
		if len(halfway) < len(whole) {
			return
		} else if attempt == 10 {
			t.Fatal("the daemon was never killed halfway")
		}
	}
}

func TestApplyToABranch(t *testing.T) {
	m := newMachine(t)
	m.commitNineLines()
	tk.Sh(t, m.project, replaceLine("1", "mine")+"echo wip >wip.txt; git add wip.txt")
	id := m.passed("--title=修复第九行", "case $DEPUTY_ROUND in\n1) "+replaceLine("9", "nine")+";;\n2) echo x >new.txt ;; esac")
	files, git := tk.Tree(t, m.project, ".git"), tk.Sh(t, m.project, gitState)
	m.refused([]string{"apply", id, "--branch=main"}, "conflict", "already")
	m.refused([]string{"apply", id, "--branch=main/x"}, "conflict", "cannot set branch")
	m.refused([]string{"apply", id, "--branch=--force"}, "invalid_argument")
	m.refused([]string{"apply", id, "--to=files", "--push"}, "invalid_argument")

	run := decode[api.Run](m, "apply", id, "--to=branch")
	branch := "deputy/" + id[:8]
	tk.Equal(t, "the run after a repeat", decode[api.Run](m, "apply", id, "--to=branch"), run)
	tk.Equal(t, "the commits", tk.Sh(t, m.project, "git log --format='%H %an %s' main.."+run.Applied.Branch), run.Applied.Commit+" Test 修复第九行")
	tk.Equal(t, "the branch", tk.Sh(t, m.project, "git ls-tree --name-only "+branch+"; git show "+branch+":a.txt"), "a.txt\n1\n2\n3\n4\n5\n6\n7\n8\nnine")
	tk.Contains(t, run.Applied.Note, "uncommitted", "a.txt, wip.txt")

	m.followUp(id)
	m.deputy("review", id, "pass")
	m.deputy("apply", id, "--to=branch")
	tk.Equal(t, "the second commit", tk.Sh(t, m.project, "git diff --name-only "+run.Applied.Commit+" "+branch), "new.txt")
	m.deputy("apply", id, "--undo", "--yes")
	tk.Equal(t, "the tip after an undo", tk.Sh(t, m.project, "git rev-parse "+branch), run.Applied.Commit)
	tk.Sh(t, m.project, "git worktree add -q ../elsewhere "+branch)
	m.refused([]string{"apply", id, "--to=branch"}, "checked out")
	tk.Sh(t, m.project, "git worktree remove ../elsewhere")
	m.deputy("apply", id, "--undo", "--yes")
	tk.Equal(t, "branches", tk.Sh(t, m.project, "git branch"), "* main")
	tk.Equal(t, "the files", tk.Tree(t, m.project, ".git"), files)
	tk.Equal(t, "git", tk.Sh(t, m.project, gitState), git)
}

func TestABranchThatDependsOnUncommittedWork(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"wip.txt": "mine\n"})
	id := m.passed("echo more | tee -a wip.txt a.txt")
	m.refused([]string{"apply", id, "--branch=fix"}, "conflict", "depends on uncommitted work in wip.txt;")
	tk.Equal(t, "branches", tk.Sh(t, m.project, "git branch; git add .; git commit -qm wip"), "* main")
	tk.Equal(t, "note", decode[api.Run](m, "apply", id, "--branch=fix").Applied.Note, "")
	tk.Equal(t, "commits", tk.Sh(t, m.project, "git rev-list --count main..fix; git rev-list --count fix..main"), "1\n0")
}

func TestABranchHoldsFilesAsGitWouldStoreThem(t *testing.T) {
	m := newMachine(t)
	m.link(tk.Need(t, "git-lfs"))
	tk.Write(t, m.project, tk.Files{".gitattributes": "*.bin filter=lfs -text\n*.txt text eol=crlf\n", "a.txt": "a\r\n"})
	tk.Sh(t, m.project, "git lfs install --local >/dev/null; git add .; git commit -qm filters; git init -q --bare ../remote; git remote add origin file://$PWD/../remote")
	m.configure("", "allow: [push]", "")
	m.deputy("apply", m.passed(`printf 'b\r\n' >>a.txt; echo large >new.bin`), "--branch=fix", "--push")
	tk.Equal(t, "line ends", tk.Sh(t, m.project, "git cat-file blob fix:a.txt"), "a\nb")
	tk.Contains(t, tk.Sh(t, m.project, "git cat-file blob fix:new.bin"), "git-lfs")
	tk.Equal(t, "what the remote's LFS store holds", tk.Sh(t, m.home, "cat remote/lfs/objects/*/*/*"), "large")
}

func TestPush(t *testing.T) {
	m := newMachine(t)
	tk.Sh(t, m.project, "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main main:release; git tag -am v1 v1; git config push.followTags true")
	remote := func() string {
		return strings.Join(strings.Fields(tk.Sh(t, m.home, "git -C remote for-each-ref --format='%(refname:short)'")), " ")
	}
	id := m.passed("touch new")
	m.refused([]string{"apply", id, "--branch=fix", "--push"}, "forbidden", "allow: [push]")
	m.configure("", "allow: [push]", "")
	m.refused([]string{"apply", id, "--branch=release", "--push"}, "conflict", "not this run's")
	tk.Equal(t, "branches after the refusals", tk.Sh(t, m.project, "git branch"), "* main")

	tk.Write(t, m.project, tk.Files{".git/hooks/pre-push": "#!/bin/sh\necho not today >&2; exit 1\n"})
	m.refused([]string{"apply", id, "--branch=fix", "--push"}, "was made, but not pushed", "not today")
	tk.Check(t, os.Remove(m.project+"/.git/hooks/pre-push"))
	applied := decode[api.Run](m, "apply", id, "--branch=fix", "--push").Applied
	tk.Equal(t, "the remote", []string{remote(), applied.PushedTo, tk.Sh(t, m.home, "git -C remote rev-parse fix")}, []string{"fix main release", "origin", applied.Commit})
}

func TestWhereThereCanBeNoBranch(t *testing.T) {
	m := newMachine(t)
	tk.Repo(t, m.project+"/inner", tk.Files{"i.txt": "i\n"})
	id := m.passed("echo more >>inner/i.txt")
	m.refused([]string{"apply", id, "--to=branch"}, "nested repository: inner/i.txt")
	m.deputy("apply", id)
	tk.Equal(t, "the file", tk.Read(t, m.project, "inner/i.txt"), "i\nmore\n")

	tk.Sh(t, m.project, "rm -rf .git inner")
	m.refused([]string{"apply", m.passed("touch new"), "--to=branch"}, "not a git repository")
	tk.Sh(t, m.project, "git init -q")
	m.deputy("apply", m.passed("touch new"), "--branch=first")
	tk.Equal(t, "a first commit", tk.Sh(t, m.project, "git ls-tree --name-only first"), "new")
}
