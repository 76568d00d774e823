package layer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// listing prints all that a program can see of a folder.
const listing = `{ find . -mindepth 1 -printf '%p %M %l\n'; grep -r . || true; } 2>&1 | sort`

// onOverlay runs a script in own on top of below, as the kernel shows them, and folds its writes into own.
func onOverlay(t tk.T, dir, script string) string {
	tk.Sh(t, dir, "mkdir -p visit/upper visit/work merged")
	mount := "mount -t overlay o -o userxattr,volatile,lowerdir=own:below,upperdir=visit/upper,workdir=visit/work merged; cd merged; "
	cmd := exec.Command("bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "0", "--cap-add", "ALL", "sh", "-ec", mount+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	tk.Check(t, Fold(filepath.Join(dir, "visit/upper"), dir, "own", []string{filepath.Join(dir, "below")}))
	tk.Check(t, fsutil.RemoveTree(filepath.Join(dir, "visit")))
	return strings.TrimSuffix(string(out), "\n")
}

func anEdit() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		path := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 1, 3).Draw(t, "path"), "/")
		edit := rapid.SampledFrom([]string{
			"rm -rf %s", "mkdir -p %s", "echo x >>%s", "rm -rf %[1]s && mkdir %[1]s", "rm -rf %[1]s && echo y >%[1]s", "rm -rf %[1]s && ln -s /none/such %[1]s", "chmod 750 %s",
		}).Draw(t, "edit")
		return "(" + fmt.Sprintf(edit, path) + ") 2>/dev/null || true; "
	})
}

func TestLayersShowWhatAPlainFolderWould(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has overlays")
	}
	tk.Need(t, "bwrap")
	rapid.Check(t, func(rt *rapid.T) {
		dir := tk.Dir(t)
		tk.Sh(rt, dir, "mkdir -p own below/a/a below/b; echo 1 >below/a/a/a; echo 2 >below/a/b; echo 3 >below/b/a; cp -a below plain")
		before := tk.Sh(rt, dir+"/below", listing)
		for _, edits := range rapid.SliceOfN(rapid.SliceOfN(anEdit(), 1, 3), 1, 4).Draw(rt, "commands") {
			script := strings.Join(edits, "")
			tk.Sh(rt, dir+"/plain", script)
			onOverlay(rt, dir, script)
		}
		want := tk.Sh(rt, dir+"/plain", listing)
		tk.Equal(rt, "the folded layers", onOverlay(rt, dir, listing), want)
		tk.Check(rt, Flatten(t.Context(), dir+"/own", dir+"/below"))
		tk.Equal(rt, "the flattened layers", tk.Sh(rt, dir+"/own", listing), want)
		tk.Equal(rt, "the folder below", tk.Sh(rt, dir+"/below", listing), before)
	})
}

func TestFoldFollowsNoLink(t *testing.T) {
	dir := tk.Dir(t)
	tk.Sh(t, dir, "mkdir -p visit/upper/inner view/deps users; echo x >visit/upper/inner/f; ln -s ../users view/web; ln -s ../../users view/deps/inner")
	tk.Fails(t, Fold(dir+"/visit/upper", dir+"/view", "web", nil), "web")
	tk.Check(t, Fold(dir+"/visit/upper", dir+"/view", "deps", nil))
	tk.Equal(t, "the folder behind the links", tk.Tree(t, dir+"/users"), nil)
	tk.Equal(t, "the file", tk.Read(t, dir, "view/deps/inner/f"), "x\n")
}

func TestFoldKeepsReadOnlyFoldersSo(t *testing.T) {
	dir := tk.Dir(t)
	t.Cleanup(func() { tk.Check(t, fsutil.RemoveTree(dir)) })
	tk.Sh(t, dir, "mkdir -p visit/upper/old/new own/old; touch visit/upper/old/new/f; chmod -R a-w visit/upper/old own/old")
	tk.Check(t, Fold(dir+"/visit/upper", dir, "own", nil))
	tk.Equal(t, "what is read-only", tk.Sh(t, dir, "find own ! -perm -200"), "own/old\nown/old/new\nown/old/new/f")
}

func TestSubtractLeavesOnlyWhatIsNew(t *testing.T) {
	dir := tk.Dir(t)
	tk.Write(t, dir, tk.Files{"own/d/touched": "1", "own/d/new": "2", "own/all/same": "3", "own/module/f": "4", "users/d/touched": "", "users/all/same": ""})
	tk.Check(t, Subtract(dir+"/own", dir+"/users"))
	tk.Equal(t, "what is left", tk.Sh(t, dir+"/own", "find . -mindepth 1 | sort"), "./d\n./d/new\n./module\n./module/f")
}

func TestCopyKeepsTimesAndPassesOverPipes(t *testing.T) {
	dir := tk.Dir(t)
	tk.Sh(t, dir, "mkdir from; echo '#!' >from/tool; chmod 700 from/tool; ln -s tool from/link; mkfifo from/pipe; touch -t 202001010000 from/tool")
	tk.Check(t, Copy(t.Context(), dir+"/from", dir+"/to", Nothing))
	tk.Equal(t, "the copy", tk.Sh(t, dir, "ls to"), "link\ntool")
	info, err := os.Stat(dir + "/to/link")
	tk.Check(t, err)
	tk.Equal(t, "time and mode", fmt.Sprint(info.ModTime().Year(), info.Mode()), "2020 -rwx------")
}

func TestMeasureStopsAtItsLimit(t *testing.T) {
	dir := tk.Dir(t)
	tk.Sh(t, dir, "for d in $(seq 10); do mkdir $d; for f in $(seq 10); do echo >$d/$f; done; done")
	tk.Equal(t, "all", Measure(dir, Size{111, 100}), Size{111, 100})
	limit := Size{20, 1000}
	some := Measure(dir, limit)
	tk.Equal(t, "it exceeds the limit, and was not counted to its end", []bool{some.Exceeds(limit), some.Entries < 40}, []bool{true, true})
}
