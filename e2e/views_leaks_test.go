package e2e

import (
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// These are the ways beside the diff by which an agent's work, or a user's secret, could get into a view.

func TestTheChecksDoNotHaveTheAgentsTempFolder(t *testing.T) {
	inEachSandbox(t, func(_ *testing.T, d *developer) {
		for _, mode := range workModes {
			_, e := d.delegate(mode, "echo more >>a.txt; touch /tmp/fix /var/tmp/fix", "! ls /tmp/fix && ! ls /var/tmp/fix && mkdir /tmp/once")
			d.expectChecks(e, facts.CheckPassed)
		}
	})
}

func TestADeletionOrMoveAmongDependenciesIsNamed(t *testing.T) {
	for script, named := range map[string]string{
		"rm node_modules/0/0": "the agent changed 0 in node_modules/",
		"rm -r node_modules/0; mv node_modules/1 node_modules/0": "the agent changed 0",
		"rm -r node_modules/0":                " in node_modules/",
		"echo patched >vendor/x/a.php":        "the agent changed x in vendor/",
		"mkdir bin; echo true >bin/deploy.sh": "bin/deploy.sh was created",
		"mkdir -p node_modules/.cache/x bin/Debug; touch node_modules/.cache/x/y bin/Debug/app.json; cp /bin/true bin/app; ln -s app bin/libz.so.1": "",
	} {
		t.Run(script, func(t *testing.T) {
			d := newDeveloper(t, withOverlays, ownKind())
			d.write(tk.Files{".gitignore": "node_modules\nvendor\nbin\n", "vendor/x/a.php": "<?php\n"})
			d.write(largeFolder("node_modules"))
			for _, mode := range workModes {
				e := d.evidence(d.run(facts.Finished, mode.flag(), "echo more >>a.txt; "+script).RunID)
				tk.Equal(t, "it is flagged, in "+remarks(e), len(e.Flags) > 0, named != "")
				tk.Contains(t, remarks(e), named)
			}
		})
	}
}

func TestAnEditThatReachesACacheIsNotInstalledAgain(t *testing.T) {
	d := newDeveloper(t, withOverlays, ownKind())
	d.write(tk.Files{".gitignore": "node_modules\n"})
	d.write(largeFolder("node_modules"))
	d.atHome("ln node_modules/0/0 ~/in-store")
	_, e := d.delegate(inPlaceMode, "echo more >>a.txt; echo fix >>node_modules/0/0", "grep fix node_modules/0/0")
	tk.Equal(t, "the check passed", e.CheckStatus == facts.CheckPassed, false)
	tk.Contains(t, remarks(e), "edited node_modules/0/0", "Clean that cache")
}

func TestSecretsInUnusualPlacesStayOut(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		d.write(tk.Files{".gitignore": "out\ndata\nvendor\ndist\nclone\n"})
		d.write(largeFolder("out"))
		d.write(largeFolder("data"))
		d.write(tk.Files{"out/CACHEDIR.TAG": "", "out/.env": "A=1\n", "vendor/grpc/credentials/tls.go": "", "dist/secrets/index.js": ""})
		d.atHome("git init -q clone; git -C clone remote add origin https://me:word@example.invalid/x; git init -q data/clone; cp clone/.git/config data/clone/.git")
		const look = "ls out/.env data/.env vendor/*/*/* dist/*/* 2>/dev/null | xargs; cat clone/.git/config data/clone/.git/config | grep -c ://example"
		const want = "dist/secrets/index.js vendor/grpc/credentials/tls.go\n2"
		run := d.run(facts.Finished, look)
		tk.Equal(t, "what the agent finds", run.Claim, want)

		d.write(tk.Files{"data/.env": "B=2\n"})
		tk.Equal(t, "and after the user has added one", d.followUp(run.RunID).Claim, want)
	})
}

func TestAKeyAtTheTopOfAProjectInASubfolderStaysOut(t *testing.T) {
	m := newMachine(t)
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("A", 64) + "\n"
	tk.Write(t, m.project, tk.Files{".gitignore": "deploy_*\n", "web/b.txt": "", "web/deploy_key": key, "web/deploy_notes": ""})
	settings := strings.Replace(tk.Read(t, m.state, "config.yaml"), "~/shop", "~/shop/web", 1)
	tk.Write(t, m.state, tk.Files{"config.yaml": settings})
	m.project += "/web"
	tk.Equal(t, "what the agent finds", m.run(facts.Finished, "ls deploy_*").Claim, "deploy_notes")
}
