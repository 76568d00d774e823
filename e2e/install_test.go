package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	nobody         = 65534
	releaseVersion = "v1.2.3-test"
	releaseName    = "deputy-" + releaseVersion + "-" + runtime.GOOS + "-" + runtime.GOARCH
)

// With -short, both builds share one clone and the tests' build cache. Without it, the archive is
// built as a release is, and the user clones and compiles from nothing.
func TestAnInstalledDeputyWorksWithoutItsSource(t *testing.T) {
	t.Parallel()
	unpacker, compiler := newAccount(t), newAccount(t)
	origin := filepath.Join(compiler.home, "deputy.git") // one commit of the tree as it is, uncommitted files too
	tk.Sh(t, "..", "git init -q --bare -b main "+origin+" && export GIT_DIR="+origin+" GIT_WORK_TREE=. && git add -A && git commit -qm source")
	clone := cloneOf(t, origin)

	download := buildRelease(t, clone)
	tk.Check(t, os.CopyFS(unpacker.home, os.DirFS(download)))
	if testing.Short() {
		asDeveloper(t, clone, "GOBIN="+compiler.home+"/go/bin go install -buildvcs=true ./cmd/deputy")
	} else {
		second := cloneOf(t, origin)
		tk.Write(t, second, tk.Files{".git/info/exclude": "*.orig\n", "internal/web/assets/index.html.orig": "left by a merge"})
		tk.Equal(t, "the checksums from a second clone", tk.Read(t, buildRelease(t, second), "SHA256SUMS"), tk.Read(t, download, "SHA256SUMS"))
		tk.Check(t, fsutil.RemoveTree(second))
		compiler.cloneAndInstall(origin)
	}
	commit := tk.Sh(t, clone, "git rev-parse --short=12 HEAD")
	tk.Check(t, fsutil.RemoveTree(origin))
	tk.Check(t, fsutil.RemoveTree(clone))

	t.Run("from an archive", func(t *testing.T) {
		a := unpacker.in(t)
		sum := sha256.Sum256([]byte(tk.Read(t, a.home, releaseName+".tar.gz")))
		tk.Equal(t, "the checksums", tk.Read(t, a.home, "SHA256SUMS"), fmt.Sprintf("%x  %s.tar.gz\n", sum, releaseName))
		a.sh("tar -xzf " + releaseName + ".tar.gz && mkdir -p .local/bin && cp " + releaseName + "/deputy* .local/bin")
		tk.Equal(t, "the licence", tk.Read(t, a.home, releaseName, "LICENSE"), tk.Read(t, "../LICENSE"))
		tk.Equal(t, "the manual", tk.Tree(t, filepath.Join(a.home, releaseName, "docs")), tk.Tree(t, "../docs", ".DS_Store"))
		tk.Contains(t, tk.Read(t, a.home, releaseName, "THIRD-PARTY-NOTICES"), "Go: LICENSE", "go.etcd.io/bbolt@", "Permission is hereby granted")
		tk.Contains(t, a.sh("deputy version"), "deputy "+releaseVersion+" ")
		if !testing.Short() {
			tk.Contains(t, a.sh("deputy-fleet --version"), releaseVersion)
		}
		a.delegateAndApply()
	})
	t.Run("from go install", func(t *testing.T) {
		a := compiler.in(t)
		tk.Contains(t, a.sh("deputy version"), "deputy v0.0.0-", commit)
		a.delegateAndApply()
	})
}

func TestAReleaseIsOfOneCommitAndOneVersion(t *testing.T) {
	t.Parallel()
	repo := tk.Dir(t)
	tk.Repo(t, repo, tk.Files{"scripts/release": tk.Read(t, "../scripts/release")})
	refusal := func(args string) string { return tk.Sh(t, repo, "! scripts/release "+args) }

	for _, version := range []string{"1.2.3", "v1.2", "v01.2.3", "v1.2.3-", "v1.2.3/../..", "'v1.2.3 -s'"} {
		tk.Contains(t, refusal(version), "is not a version", "v1.2.0")
	}
	tk.Contains(t, refusal("v1.0.0 v2.0.0"), "give one version")
	tk.Contains(t, refusal("--platform windows/amd64"), "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64")
	tk.Contains(t, refusal("--platform"), "takes one of")
	tk.Contains(t, refusal("--all"), "unknown option --all", "usage:")
	tk.Sh(t, repo, "git tag v1.0.0 && git commit -q --allow-empty -m later")
	tk.Contains(t, refusal("v1.0.0"), "the tag v1.0.0 is on another commit")
	tk.Write(t, repo, tk.Files{"new.go": ""})
	tk.Contains(t, refusal("v1.1.0"), "commit or remove", "new.go")
	tk.Equal(t, "there is a dist folder", fsutil.Exists(filepath.Join(repo, "dist")), false)
}

// asDeveloper runs a script with the Go caches of whoever runs the tests, and without the network.
func asDeveloper(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off")
	return outputOf(t, cmd)
}

func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func cloneOf(t *testing.T, repo string) string {
	dir := tk.Dir(t)
	tk.Sh(t, dir, "git clone -q file://"+repo+" .")
	return dir
}

// buildRelease returns the folder with this platform's archive.
func buildRelease(t *testing.T, clone string) string {
	options := "--platform " + runtime.GOOS + "/" + runtime.GOARCH
	if testing.Short() {
		options += " --quick --no-fleet"
	} else { // as any build would, this fills the module cache with what only deputy-fleet needs
		outputOf(t, exec.Command("go", "list", "-deps", "../cmd/deputy-fleet"))
	}
	asDeveloper(t, clone, "scripts/release "+options+" "+releaseVersion)
	return filepath.Join(clone, "dist", releaseVersion)
}

// account is an ordinary user with a new home folder. If root runs the tests, it is nobody.
type account struct {
	t    *testing.T
	home string
}

func newAccount(t *testing.T) account {
	// Not among the other homes, whose folder only its owner can enter.
	dir, err := os.MkdirTemp("/tmp", "deputy-user-")
	tk.Check(t, err)
	t.Cleanup(func() { tk.Check(t, fsutil.RemoveTree(dir)) })
	dir, err = filepath.EvalSymlinks(dir)
	tk.Check(t, err)
	return account{t, dir}
}

// in returns the account for a test, and hands it the files that were put in its home.
func (a account) in(t *testing.T) account {
	if a.t = t; os.Getuid() == 0 {
		tk.Sh(t, a.home, fmt.Sprintf("chown -R %d:%d .", nobody, nobody))
	}
	return a
}

func (a account) sh(script string) string {
	a.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	path := []string{a.home + "/.local/bin", a.home + "/go/bin", filepath.Dir(tk.Need(a.t, "git")), "/usr/bin", "/bin"}
	cmd.Dir, cmd.Env = a.home, append([]string{"HOME=" + a.home, "PATH=" + strings.Join(path, ":")}, tk.GitEnv...)
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return outputOf(a.t, cmd)
}

// cloneAndInstall has the user compile deputy, with a folder in place of the module proxy.
func (a account) cloneAndInstall(origin string) {
	downloads := filepath.Join(asDeveloper(a.t, "..", "go env GOMODCACHE"), "cache", "download")
	for mod := range strings.Lines(asDeveloper(a.t, "..", "go list -deps -f '{{with .Module}}{{if not .Main}}{{.GoMod}}{{end}}{{end}}' ./cmd/... | sort -u")) {
		module := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSpace(mod), ".mod"), downloads)
		for _, file := range []string{module + ".mod", module + ".zip"} {
			tk.Write(a.t, a.home, tk.Files{"proxy" + file: tk.Read(a.t, downloads, file)})
		}
	}
	a.in(a.t).sh(fmt.Sprintf("git clone -q file://%s deputy && cd deputy && GOPROXY=file://$HOME/proxy %s/bin/go install ./cmd/deputy && cd && rm -rf deputy",
		origin, asDeveloper(a.t, "..", "go env GOROOT")))
}

func (a account) reply(command string, into any) {
	a.t.Helper()
	tk.Check(a.t, json.Unmarshal([]byte(a.sh(command+" --json")), into))
}

// The agent tries to write outside its workspace, mends the file, and says who it ran as.
const mendingAgent = `#!/bin/sh
touch ~/escaped 2>/dev/null
echo mended >state.txt
id -u
`

// delegateAndApply is deputy's main job, and a look at what the binary has to carry.
func (a account) delegateAndApply() {
	t := a.t
	if runtime.GOOS == "linux" {
		tk.Need(t, "bwrap")
	}
	tk.Write(t, a.home, tk.Files{
		".local/bin/mender":          mendingAgent,
		".config/deputy/config.yaml": "listen: 127.0.0.1:0\nsandbox: required\nagents:\n  mender: {command: [mender]}\n",
		"shop/state.txt":             "broken\n",
	})
	a = a.in(t)
	a.sh("cd shop && git init -q && git add -A && git commit -qm start && deputy project add .")
	t.Cleanup(func() { a.sh("deputy stop") })

	var run api.Run
	a.reply(`cd shop && deputy run "Mend it" --agent mender --check "grep -q mended state.txt"`, &run)
	tk.Equal(t, "the state", run.State, facts.Finished)
	tk.Equal(t, "who the agent was", strings.TrimSpace(run.Claim), a.sh("id -u"))
	tk.Equal(t, "it was root", strings.TrimSpace(run.Claim) == "0", false)
	tk.Equal(t, "it left the sandbox", fsutil.Exists(filepath.Join(a.home, "escaped")), false)

	var evidence api.Evidence
	a.reply("deputy evidence "+run.RunID, &evidence)
	tk.Equal(t, "the check before and after", []facts.CheckStatus{evidence.Checks[0].BaseStatus, evidence.Checks[0].Status}, []facts.CheckStatus{facts.CheckFailed, facts.CheckPassed})
	tk.Equal(t, "the flags", evidence.FlagCodes, nil)
	tk.Contains(t, a.sh("deputy diff "+run.RunID), "-broken\n+mended")
	a.reply("deputy review "+run.RunID+" pass", &run)
	tk.Equal(t, "the review", run.Review, facts.ReviewPassed)
	tk.Equal(t, "the file before the apply", tk.Read(t, a.home, "shop/state.txt"), "broken\n")
	a.sh("deputy apply " + run.RunID)
	tk.Equal(t, "the file after it", tk.Read(t, a.home, "shop/state.txt"), "mended\n")

	a.sh("deputy skill --install codex")
	tk.Equal(t, "the Skill", tk.Tree(t, filepath.Join(a.home, ".agents/skills")), tk.Tree(t, "../skill", "skill.go"))
	address, _, _ := strings.Cut(a.sh("deputy ui --no-open"), "#")
	response, err := http.Get(address)
	tk.Check(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	tk.Check(t, err)
	tk.Equal(t, "the page", string(page), tk.Read(t, "../internal/web/assets/index.html"))
}
