package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

var realProjects = map[string]func(*developer) realProject{
	"pnpm":             pnpmWorkspace,
	"python":           editablePython,
	"activated python": activatedPython,
	"go":               goModule,
	"cargo":            cargoPackage,
}

type parityCase struct {
	project string
	way     viewWay
	kind    userKind
	mode    workMode
}

// paritySample has every project, way, kind of user and mode.
var paritySample = []parityCase{
	{"pnpm", withOverlays, ordinaryUser, isolatedMode},
	{"python", withoutNesting, ordinaryUser, inPlaceMode},
	{"activated python", withoutOverlays, ownKind(), isolatedMode},
	{"go", withoutSandbox, ownKind(), inPlaceMode},
	{"cargo", withOverlays, ownKind(), isolatedMode},
}

func parityCases() (cases []parityCase) {
	if testing.Short() {
		return paritySample
	}
	for _, project := range slices.Sorted(maps.Keys(realProjects)) {
		for _, way := range []viewWay{withOverlays, withoutNesting, withoutOverlays, withoutSandbox} {
			for _, kind := range availableKinds() {
				for _, mode := range workModes {
					cases = append(cases, parityCase{project, way, kind, mode})
				}
			}
		}
	}
	return cases
}

func TestARunSeesWhatTheUserSees(t *testing.T) {
	t.Parallel()
	for _, c := range parityCases() {
		t.Run(fmt.Sprintf("%s,%s,%s,%s", c.project, c.way, c.kind, c.mode), func(t *testing.T) {
			d := newDeveloper(t, c.way, c.kind)
			project := realProjects[c.project](d)
			passedAtHome := strings.Count(d.atHome(project.check), project.passMark)
			tk.Equal(t, "several tests pass at home", passedAtHome > 1, true)
			if c.mode == isolatedMode {
				defer d.expectUntouched(d.belongings())
			}

			// The agent runs the tests too, and fails its run if they fail.
			_, e := d.delegate(c.mode, project.check+"\necho more >>a.txt", project.check)
			d.expectChecks(e, facts.CheckPassed)
			tk.Equal(t, "the check on the base", e.Checks[0].BaseStatus, facts.CheckPassed)
			tk.Equal(t, "the tests", e.Tests.TestCounts, facts.TestCounts{Passed: passedAtHome})
			tk.Equal(t, "the tests that differ from the base", slices.Concat(e.Tests.Fixed, e.Tests.Added, e.Tests.Vanished), nil)
			tk.Equal(t, "the changes", d.files(e.RunID), []string{"modified a.txt"})
			tk.Equal(t, "the blockers", e.Blockers, nil)

			run, e := d.delegate(c.mode, flipSign(project.source), project.check)
			d.expectAddsRegressed(e)
			d.expectAddsRegressed(d.verifyAgain(run.RunID))

			if c.mode == inPlaceMode {
				d.atHome("git checkout -q " + project.source)
				d.backdate(project.source)
				d.atHome(project.check)
				// This agent builds, so the user's own products become those of the broken code.
				run, e = d.delegate(c.mode, flipSign(project.source)+"if "+project.check+"; then exit 1; fi", project.check)
				d.expectAddsRegressed(e)
				d.expectAddsRegressed(d.verifyAgain(run.RunID))
			}
		})
	}
}
