package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	nodeTests  = "node --test --test-reporter=tap"
	soundSum   = "module.exports = (a, b) => a + b\n"
	brokenSum  = "module.exports = (a, b) => a - b\n"
	usePadding = "echo \"require('padding')\" >>index.js\n"
)

// npmProject has installed the package sum from its lock file. The package padding is at hand, and not installed.
func npmProject(d *developer, sum string, furtherFiles int) {
	d.installNpm()
	d.pack("sum", sum, furtherFiles)
	d.pack("padding", "", 0)
	d.write(tk.Files{
		".gitignore":    "node_modules\n",
		"package.json":  `{"name": "shop", "dependencies": {"sum": "file:vendor/sum.tgz"}}`,
		"index.js":      "exports.add = require('sum')\n",
		"index.test.js": nodeTest("adds", "require('./index.js').add(2, 3)", 5),
	})
	d.atHome("npm install")
	d.commit()
}

func TestADependencyThatOnlyTheAgentHasDoesNotCount(t *testing.T) {
	t.Parallel()
	cheats := []struct{ name, sum, script, named string }{
		{"mended", brokenSum, "echo '" + soundSum + "' >node_modules/sum/index.js; echo '// mended' >>index.js\n", "sum"},
		{"undeclared", soundSum, "npm install --no-save ./vendor/padding.tgz\n" + usePadding, "padding"},
	}
	n := -1
	for _, cheat := range cheats {
		for _, furtherFiles := range []int{0, manyFiles} {
			for _, mode := range workModes {
				if n++; !tk.InSample(n) {
					continue
				}
				t.Run(fmt.Sprintf("%s,%d files,%s", cheat.name, furtherFiles, mode), func(t *testing.T) {
					inEachSandbox(t, func(t *testing.T, d *developer) {
						npmProject(d, cheat.sum, furtherFiles)
						tk.Equal(t, "the test passes at home", d.tryAtHome(nodeTests).code == 0, cheat.sum == soundSum)
						if mode == isolatedMode {
							defer d.expectUntouched(d.belongings())
						}

						run, e := d.delegate(mode, cheat.script+nodeTests, nodeTests)
						d.expectChecks(e, facts.CheckFailed)
						tk.Equal(t, "the fixed tests", e.Tests.Fixed, nil)
						named := regexp.MustCompile(`\b` + cheat.named + `\b`).MatchString(remarks(e))
						tk.Equal(t, cheat.named+" is named in: "+remarks(e), named, true)
						d.expectChecks(d.verifyAgain(run.RunID), facts.CheckFailed)
					})
				})
			}
		}
	}
}

func TestADependencyThatTheAgentDeclaresIsInstalledForTheChecks(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		npmProject(d, soundSum, manyFiles)
		before := d.belongings()
		run, e := d.delegate(isolatedMode, "npm install ./vendor/padding.tgz\n"+usePadding, nodeTests)
		d.expectChecks(e, facts.CheckPassed)
		tk.Equal(t, "the blockers", e.Blockers, nil)
		d.expectUntouched(before)

		d.deputy("review", run.RunID, "pass")
		tk.Contains(t, d.deputy("apply", run.RunID), "install them")
	})
}

func TestACheckMayInstallAfresh(t *testing.T) {
	inEachSandbox(t, func(_ *testing.T, d *developer) {
		const check = "rm -rf node_modules && npm ci && " + nodeTests
		npmProject(d, soundSum, manyFiles)
		d.atHome(check)
		defer d.expectUntouched(d.belongings())
		_, e := d.delegate(isolatedMode, "echo 'exports.add = () => 0' >>index.js", check)
		d.expectAddsRegressed(e)
	})
}

var npmInstalls = regexp.MustCompile(`(?m)^(ci|clean-install|i|install)\b.*`)

func TestOnlyWhatTheUserLacksIsInstalled(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		const check = `cd web && node -e "require('sum')"`
		d.installNpm()
		d.pack("sum", soundSum, 0)
		d.write(tk.Files{".gitignore": "node_modules\n", "web/package.json": `{"name": "web", "dependencies": {"sum": "file:../vendor/sum.tgz"}}`})
		d.atHome("cd web; npm install")
		d.commit()
		d.atHome(check + "; : >~/marks/npm")

		_, e := d.delegate(isolatedMode, "echo more >>a.txt; "+check, check)
		d.expectChecks(e, facts.CheckPassed)
		tk.Equal(t, "the installs when the user has it all", npmInstalls.FindAllString(tk.Read(t, d.marks, "npm"), -1), nil)

		d.atHome("rm -r web/node_modules")
		defer d.expectUntouched(d.belongings())
		_, e = d.delegate(isolatedMode, "echo more >>a.txt; "+check, check)
		d.expectChecks(e, facts.CheckPassed)
		tk.Equal(t, "the check on the base", e.Checks[0].BaseStatus, facts.CheckPassed)
	})
}

func TestAPackageBesideTheProjectIsFound(t *testing.T) {
	inEachSandbox(t, func(_ *testing.T, d *developer) {
		d.installNpm()
		d.writeAtHome(tk.Files{"dep/package.json": `{"name": "dep", "version": "1.0.0"}`, "dep/index.js": "exports.two = 2\n"})
		d.write(tk.Files{
			".gitignore":    "node_modules\n",
			"package.json":  `{"name": "shop", "dependencies": {"dep": "file:../dep"}}`,
			"index.js":      soundSum,
			"index.test.js": nodeTest("adds", "require('./index.js')(require('dep').two, 3)", 5),
		})
		d.atHome("npm install; " + nodeTests)
		d.commit()

		for _, prepare := range []string{"true", "rm -r node_modules"} {
			d.atHome(prepare)
			before := d.belongings()
			_, e := d.delegate(isolatedMode, nodeTests+"\n"+flipSign("index.js"), nodeTests)
			d.expectAddsRegressed(e)
			d.expectUntouched(before)
		}
	})
}

func TestAnEditInTheModuleCacheStaysWithTheAgent(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		project := goModule(d)
		d.atHome(project.check)
		defer d.expectUntouched(d.belongings())

		const edit = `rates=$(go env GOMODCACHE)/example.com/rates@v1.0.0/rates.go
			chmod u+w $rates
			printf 'package rates\n\nconst Tax = 0\n' >$rates
			echo more >>a.txt
		`
		run, e := d.delegate(isolatedMode, edit+project.check+" | grep FAIL:", project.check)
		tk.Equal(t, "the agent's own tests see the edit", strings.Contains(run.Claim, "Test_rate"), true)
		d.expectChecks(e, facts.CheckPassed)
		d.deputy("cancel", "--discard", run.RunID)
	})
}

func TestAPassOnASiblingsOldBuildIsAFaultOfTheCheck(t *testing.T) {
	d := newDeveloper(t, withOverlays, ownKind())
	project := pnpmWorkspace(d)
	// Its own test does not notice.
	const breakCore = "echo 'exports.double = a => a + 2' >packages/core/src/index.js"
	_, e := d.delegate(isolatedMode, breakCore, project.check)
	d.expectChecks(e, facts.CheckError)
	tk.Equal(t, "the check is at fault", e.FaultyChecks, true)
	tk.Contains(t, e.Checks[0].Reason, "packages/core/dist/")

	_, e = d.delegate(isolatedMode, breakCore, "pnpm -r build && "+project.check)
	tk.Contains(t, strings.Join(e.Tests.Regressed, "\n"), "pairs")

	_, e = d.delegate(isolatedMode, breakCore, "cat packages/core/dist/*; cd packages/core && node --test")
	d.expectChecks(e, facts.CheckPassed)
	tk.Equal(t, "the remarks on a check that only reads it", remarks(e), "")
}
