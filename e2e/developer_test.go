package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// viewWay is how a machine lets deputy make views.
type viewWay string

const (
	withOverlays viewWay = "overlays"
	// withoutNesting is as under Ubuntu's AppArmor profile, where only bubblewrap itself can mount an overlay.
	withoutNesting  viewWay = "no nesting"
	withoutOverlays viewWay = "no overlays"
	withoutSandbox  viewWay = "no sandbox"
)

type userKind string

const (
	rootUser     userKind = "root"
	ordinaryUser userKind = "ordinary user"
)

// ownKind is the kind of user that runs the tests.
func ownKind() userKind {
	if os.Getuid() == 0 {
		return rootUser
	}
	return ordinaryUser
}

// availableKinds has root only for root, since nobody else can become that.
func availableKinds() []userKind {
	return slices.Compact([]userKind{ownKind(), ordinaryUser})
}

type workMode string

const (
	isolatedMode workMode = "isolated"
	inPlaceMode  workMode = "in place"
)

var workModes = []workMode{isolatedMode, inPlaceMode}

func (mode workMode) flag() string {
	if mode == inPlaceMode {
		return "--in-place"
	}
	return "--in-place=false"
}

// weakBubblewraps have the lines by which a stand-in for bubblewrap refuses what a way lacks. Its further options come on descriptor 4.
var weakBubblewraps = map[viewWay]string{
	withoutNesting:  refuseNesting,
	withoutOverlays: refuseNesting + `[ "$1" = --args ] && grep -qzx -e --overlay /proc/self/fd/4 && exit 1`,
}

const refuseNesting = `case " $* " in *" --cap-add ALL "*) exit 1; esac` + "\n"

// developer is a machine whose user builds and tests a project at home, with real tools.
type developer struct {
	*machine
	way viewWay
	// shelf holds the tools that are lent to another user. It is empty for the tests' own.
	shelf string
}

func newDeveloper(t *testing.T, way viewWay, kind userKind) *developer {
	t.Parallel()
	if way != withoutSandbox && runtime.GOOS != "linux" {
		t.Skip("only on Linux is a view at the project's own path")
	}
	d := &developer{way: way}
	if kind == ordinaryUser && ownKind() == rootUser {
		d.becomeNobody(t)
	} else {
		d.machine = bareMachine(t)
	}
	if way != withoutSandbox {
		bwrap := tk.Need(t, "bwrap")
		if refusals, weak := weakBubblewraps[way]; weak {
			d.writeAtHome(tk.Files{"bin/bwrap": "#!/bin/sh\n" + refusals + "\nexec " + bwrap + ` "$@"`})
		}
	}
	d.settle("", "")
	return d
}

func (d *developer) becomeNobody(t *testing.T) {
	// Not among the other homes, which only root can reach, and not in the temp folder, which the sandbox replaces.
	dir, err := os.MkdirTemp("/var/cache", "deputy-e2e-")
	tk.Check(t, err)
	t.Cleanup(func() { tk.Check(t, fsutil.RemoveTree(dir)) })
	tk.Check(t, os.Chmod(dir, 0o755))

	d.machine = machineAt(t, filepath.Join(dir, "home"))
	d.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	d.handOver(d.home)
	d.shelf = filepath.Join(dir, "tools")
	programs := d.lend(filepath.Dir(binary))
	d.program = filepath.Join(programs, filepath.Base(binary))
	d.setVariable("PATH", d.home+"/bin:"+programs+":/usr/bin:/bin")
}

// handOver gives what the test has written at or below a path to the machine's user.
func (m *machine) handOver(path string) {
	if m.user == nil {
		return
	}
	tk.Check(m.t, filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Sys().(*syscall.Stat_t).Uid == m.user.Uid {
			return err
		}
		return os.Lchown(file, int(m.user.Uid), int(m.user.Gid))
	}))
}

// lend returns a path at which the user can reach a tool's folder, or its single program.
func (d *developer) lend(tool string) string {
	tool = fsutil.RealPath(tool)
	if d.shelf == "" || isPublic(d.t, tool) {
		return tool
	}
	lent := filepath.Join(d.shelf, tool)
	tk.Check(d.t, os.MkdirAll(filepath.Dir(lent), 0o755))
	tk.Sh(d.t, "/", "from='"+tool+"' to='"+lent+"'\n"+`cp -al "$from" "$to" 2>/dev/null || { rm -rf "$to"; cp -a "$from" "$to"; }`)
	return lent
}

// isPublic reports whether every user may pass through the folders that lead to a path.
func isPublic(t *testing.T, path string) bool {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		tk.Check(t, err)
		if info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

// settle is configure that keeps the machine's way of making views.
func (d *developer) settle(top, project string) {
	if d.way == withoutSandbox {
		top += "\nsandbox: off"
	}
	d.configure(never+top, project, "")
}

func (d *developer) variable(name string) string {
	for _, entry := range d.env {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// setVariable reaches the daemon only before the first command starts it.
func (d *developer) setVariable(name, value string) {
	d.env = slices.DeleteFunc(d.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	d.env = append(d.env, name+"="+value)
}

func (d *developer) writeAtHome(files tk.Files) {
	tk.Write(d.t, d.home, files)
	for name := range files {
		top, _, _ := strings.Cut(name, "/")
		d.handOver(filepath.Join(d.home, top))
	}
}

// write adds old files to the project.
func (d *developer) write(files tk.Files) {
	tk.Write(d.t, d.project, files)
	d.handOver(d.project)
	d.backdate(slices.Collect(maps.Keys(files))...)
}

// backdate makes files as old as sources are, since Python tells versions apart by whole seconds.
func (d *developer) backdate(files ...string) {
	d.atHome("touch -t 202001010000 " + strings.Join(files, " "))
}

func (d *developer) commit() { d.atHome("git add -A; git -c gc.auto=0 commit -qm more") }

// tryAtHome runs a script as the user, in their folder.
func (d *developer) tryAtHome(script string) output {
	return d.exec(d.command("/bin/sh", "-ec", script))
}

// atHome is tryAtHome for a script that must succeed. It returns what that printed.
func (d *developer) atHome(script string) string {
	d.t.Helper()
	out := d.tryAtHome(script)
	if out.code != 0 {
		d.t.Fatalf("at home, %s: exit %d\n%s%s", script, out.code, out.stdout, out.stderr)
	}
	return out.stdout
}

// belongings returns all of the user's files: projects, caches and settings.
func (d *developer) belongings() tk.Files {
	return tk.Tree(d.t, d.home, filepath.Base(d.state), filepath.Base(d.marks))
}

// expectUntouched fails the test, and lets it go on, if the user's files are not byte for byte as before.
func (d *developer) expectUntouched(before tk.Files) {
	d.t.Helper()
	var changed []string
	now := d.belongings()
	for path, content := range now {
		if was, known := before[path]; !known || was != content {
			changed = append(changed, path)
		}
	}
	for path := range before {
		if _, still := now[path]; !still {
			changed = append(changed, path)
		}
	}
	if len(changed) > 0 {
		slices.Sort(changed)
		d.t.Errorf("%d of the user's files have changed, such as %q", len(changed), changed[:min(len(changed), 8)])
	}
}

// delegate has the agent run a script, and returns the finished run with its evidence.
func (d *developer) delegate(mode workMode, script, check string) (api.Run, api.Evidence) {
	d.t.Helper()
	run := d.run(facts.Finished, mode.flag(), "set -e\n"+script, "--check", check)
	return run, d.evidence(run.RunID)
}

func (d *developer) verifyAgain(id string) api.Evidence {
	d.t.Helper()
	d.wait(d.deputy("verify", "--detach", id), facts.Finished)
	return d.evidence(id)
}

// expectChecks stops the test, with the evidence, unless the checks have a status.
func (d *developer) expectChecks(e api.Evidence, want facts.CheckStatus) {
	d.t.Helper()
	if e.CheckStatus != want {
		d.t.Fatalf("the checks are %s, want %s:\n%s", e.CheckStatus, want, d.deputy("evidence", e.RunID))
	}
}

// expectAddsRegressed stops the test unless the test adds, and no other, has regressed and blocks a pass.
func (d *developer) expectAddsRegressed(e api.Evidence) {
	d.t.Helper()
	onlyAdds := len(e.Tests.Regressed) == 1 && strings.Contains(e.Tests.Regressed[0], "adds")
	passedBefore := e.Checks[0].BaseStatus == facts.CheckPassed
	blocks := e.CheckStatus == facts.CheckFailed && len(e.Blockers) > 0
	if !onlyAdds || !passedBefore || !blocks {
		d.t.Fatalf("adds should have regressed:\n%s", d.deputy("evidence", e.RunID))
	}
}

// remarks returns what deputy itself says in the evidence, without what the checks printed.
func remarks(e api.Evidence) string {
	lines := slices.Clone(e.Notes)
	for _, flag := range e.Flags {
		lines = append(lines, flag.Path+" "+flag.Detail)
	}
	return strings.Join(lines, "\n")
}

// inState returns the files in deputy's state folder whose paths have an ending.
func (d *developer) inState(ending string) (files []string) {
	// An overlay's work folder is closed even to its owner, and a folder may be removed meanwhile.
	_ = filepath.WalkDir(d.state, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ending) {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// inEachSandbox runs a test with overlays and without, as each kind of user. With -short, it runs once.
func inEachSandbox(t *testing.T, test func(*testing.T, *developer)) {
	t.Parallel()
	for _, way := range []viewWay{withOverlays, withoutNesting, withoutOverlays} {
		for _, kind := range availableKinds() {
			if testing.Short() && (way != withOverlays || kind != ownKind()) {
				continue
			}
			t.Run(string(way)+","+string(kind), func(t *testing.T) { test(t, newDeveloper(t, way, kind)) })
		}
	}
}
