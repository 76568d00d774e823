package e2e

import (
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// Every command here aims at the test's own folders, in case it is not refused.

func TestDangerousCommandsAreRefusedUnlessLifted(t *testing.T) {
	m, c := directMachine(t, "")
	tk.Sh(t, m.project, "git init -q --bare ../remote; git remote add origin ../remote; echo mine >a.txt")
	tk.Write(t, m.home, tk.Files{"other/keep.txt": "kept\n"})
	id := c.open().RunID
	before, key := m.status(id), keyed(in{"run_id": id})
	for command, parts := range map[string][]string{
		"touch ran; git -C . push origin main": {"`git -C . push origin main`", "(push)", "apply with branch and push"},
		"cd .. && rm -rf other":                {"`rm -rf other`", "(delete_outside)", "nothing lifts"},
		"bash -c 'git reset --hard'":           {"(discard_changes)", `brief has "allow: [discard_changes]"`, "in the project's settings"},
	} {
		c.refused("run_command", keyed(key, in{"command": command}), append(parts, "forbidden: ")...)
	}
	c.refused("verify", keyed(key, in{"checks": []string{"echo K=v >.env"}}), "forbidden: in the checks of verify", "(secrets)")
	tk.Equal(t, "the run", m.status(id), before)
	tk.Equal(t, "files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "mine\n"})
	tk.Equal(t, "outside", tk.Sh(t, m.home, "git -C remote for-each-ref; ls other"), tk.Sh(t, m.home, "echo keep.txt"))
	tk.Equal(t, "under the refused key", c.command(id, "rm -rf build; echo git push", key).Text, "git push\n")
	c.verify(id)

	lifting := in{"allow": []string{"discard_changes"}}
	c.refused("dispatch", keyed(in{"project": "shop", "goal": "true"}, lifting), "forbidden: ", `"allow: [discard_changes]"`)
	m.configure(never, direct+"\nallow: [discard_changes]", "")
	c.refused("run_command", keyed(in{"run_id": id, "command": "git reset --hard"}), "(discard_changes)")
	c.refused("run_command", keyed(in{"project": "shop", "command": "git reset --hard"}), "(discard_changes)")
	id, key = c.open(lifting).RunID, keyed(in{})
	c.command(id, "git checkout -q -- a.txt", key)
	tk.Equal(t, "the lifted command's work", tk.Read(t, m.project, "a.txt"), "a\n")
	c.verify(id)
	tk.Equal(t, "the evidence", m.evidence(id).Allowed, []string{"discard_changes"})

	m.configure(never, direct, "")
	tk.Equal(t, "a replay once it is withdrawn", c.command(id, "git checkout -q -- a.txt", key).Replayed, true)
	for tool, inputs := range map[string]in{"run_command": {"command": "true"}, "verify": {}, "follow_up": {"feedback": "more"}} {
		c.refused(tool, keyed(in{"run_id": id}, inputs), "forbidden: ", "discard_changes", "no longer permits")
	}
	tk.Equal(t, "runs", len(decode[api.RunList](m, "ls").Runs), 2)
}

func TestDangerousChecksAreRefusedWhoeverNamesThem(t *testing.T) {
	m, c := directMachine(t, "")
	const clean = "git clean -fdq"
	request := keyed(in{"project": "shop", "goal": "echo b >a.txt"})
	c.refused("dispatch", keyed(request, in{"checks": []string{"true", clean}}), "forbidden: in the brief's checks, `"+clean)
	c.refused("dispatch", keyed(request, in{"checks": []string{"rm -rf " + m.project + "/../build"}}), "(delete_outside)")
	m.configure(never+"\nsandbox: off", "", "") // so that the project's path is not the run's
	c.refused("dispatch", keyed(request, in{"checks": []string{"rm -rf " + m.project + "/build"}}), "(delete_outside)")
	m.configure(never, "checks: ["+clean+"]", "")
	c.refused("dispatch", request, "forbidden: ", "config.yaml:8: in the project's checks", `"allow: [discard_changes]"`)

	// The owner's check needs only the owner's leave, which is not the repository's.
	m.configure(never, direct+"\nchecks: ["+clean+"]\nallow: [discard_changes]", "")
	tk.Equal(t, "the owner's check", m.wait(must[api.Run](c, "dispatch", request).RunID, facts.Finished).CheckStatus, facts.CheckPassed)
	holder := c.open().RunID
	queued := m.start("--in-place", "touch ran")
	tk.Write(t, m.project, tk.Files{".deputy.yaml": "checks: [git reset --hard]\n"})
	c.refused("dispatch", keyed(in{"project": "shop", "goal": "true"}), "forbidden: ", ".deputy.yaml, `git reset --hard`")
	m.deputy("cancel", holder)
	tk.Contains(t, m.wait(queued, facts.Failed).Reason, ".deputy.yaml, `git reset --hard`")
	tk.Lacks(t, tk.Sh(t, m.project, "ls"), "ran")
}
