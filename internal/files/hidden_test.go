package files

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

func TestWhichNamesAreHidden(t *testing.T) {
	for name := range strings.FieldsSeq(`.git a/.GIT/config .git./x .g` + "\u200c" + `it .env .ENV.local a/prod.env .env-prod .env~ .env.swp .env.example.local
		.envrc id_rsa id_rsa.bak tls.key .ssh/config .aws/credentials .docker/config.json .npmrc .mcp.json terraform.tfstate.backup
		.gemini/oauth_creds.json .claude.json .claude/settings.local.json infra/terraform.tfvars prod.auto.tfvars prod.auto.tfvars.json`) {
		tk.Equal(t, name+" is hidden", hiddenPath(name), true)
	}
	for name := range strings.FieldsSeq(`. .gitignore .github/ci.yml .env.example .env.local.sample example.env .environment env.go src/env/a.ts
		id_rsa.pub cert.pem config.json credentials.go credentials/a.go keys.go
		opencode.json .claude/settings.json terraform.tfvars.example example.auto.tfvars prod.auto.tfvars.sample`) {
		tk.Equal(t, name+" is hidden", hiddenPath(name), false)
	}
}

func TestNoWayLeadsToASecret(t *testing.T) {
	quoted, _ := json.Marshal(fakeKey)
	r := newRoot(t, tk.Files{
		".env": "SECRET", ".git/config": "SECRET", "state/db": "SECRET", "../outside/f": "SECRET", "open/a": "public",
		"plain.txt": fakeKey, "account.json": string(quoted), "wide.txt": encoded(text.UTF16LE, "\ufeff"+fakeKey),
		"locked.pem": strings.Replace(fakeKey, "\n", "\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,AB\r\n\r\n", 1),
		"late.log":   "SECRET\n" + strings.Repeat("x", 5*chunkSize-30) + fakeKey,
		"mention.go": `const public = "-----BEGIN RSA PRIVATE KEY-----"`,
	})
	r.Private = []string{filepath.Join(r.Dir, "state")}
	tk.Sh(t, r.Dir, `ln -s .env e; ln -s e chain; ln -s .git g; ln -s $PWD/.env abs; ln -s state s; ln -s ../outside out; ln -s $PWD/../outside/f far
		ln -s ../.git/config open/c; ln -s plain.txt k; ln -s .. open/up`)
	for name := range strings.FieldsSeq(`.env .git/config open/../.env e chain g/config abs state/db s/db out/f far open/c open/up/.env ../outside/f
		plain.txt k account.json wide.txt locked.pem late.log ` + r.Dir + "/.env " + r.Dir + "/../outside/f") {
		_, err := r.Read(t.Context(), api.ReadFileRequest{Path: name}, api.FilePage{})
		refused(t, err, api.Forbidden)
		_, err = r.Plan(t.Context(), Edit{Path: name, Content: new("")})
		refused(t, err, api.Forbidden)
		if c, err := r.Plan(t.Context(), Edit{Path: name, Delete: true}); slices.Contains(strings.Fields("e chain abs far open/c k"), name) {
			tk.Check(t, err) // only the link would go
			tk.Lacks(t, c.Diff, "SECRET")
		} else {
			refused(t, err, api.Forbidden)
		}
		found, _ := r.Search(t.Context(), Search{SearchFilesRequest: api.SearchFilesRequest{Pattern: "secret", Glob: name}, Deadline: never})
		tk.Equal(t, "matches in "+name, found.Matches, nil)
	}
	tk.Equal(t, "matches", search(t, r, "secret|public", ""), []string{`mention.go:1:const public = "-----BEGIN RSA PRIVATE KEY-----"`, "open/a:1:public"})
	listing := read(t, r, api.ReadFileRequest{Path: "open"})
	tk.Equal(t, "entries", listing.Entries, []api.Entry{{Name: "a", Type: "file", Size: 6}, {Name: "up", Type: "link"}})
	tk.Equal(t, "hidden entries", listing.Hidden, 1)

	_, err := Root{Dir: r.Private[0], Private: r.Private}.Sum("db")
	refused(t, err, api.Forbidden)
	_, err = Root{Dir: r.Dir + "/out", Top: r.Dir}.Sum("f")
	refused(t, err, api.Unavailable)
}

func TestSwappingLinksNeverExposesASecret(t *testing.T) {
	secrets := tk.Files{".env": "SECRET x", ".git/f": "SECRET x", "../outside/f": "SECRET x"}
	r := newRoot(t, secrets)
	at := func(name string) string { return filepath.Join(r.Dir, name) }
	var stop atomic.Bool
	var swapper sync.WaitGroup
	swapper.Go(func() { // any step can lose to an edit, so errors do not count
		for i := 0; !stop.Load(); i++ {
			_ = os.WriteFile(at("next"), []byte("public x"), 0o644)
			_ = os.Rename(at("next"), at("f"))
			if _ = os.Mkdir(at("d"), 0o755); i%2 == 0 {
				_ = os.WriteFile(at("d/f"), []byte("public x"), 0o644)
			}
			_ = os.Rename(at("d"), at("aside"))
			for _, name := range []string{"f", "d"} {
				if target := map[string][]string{"f": {".env", "../outside/f"}, "d": {".git", "../outside"}}[name]; i%3 < 2 {
					_ = os.Symlink(target[i%3], at("next"))
				} else {
					_ = syscall.Mkfifo(at("next"), 0o644)
				}
				_ = os.Rename(at("next"), at(name))
			}
			_ = os.Remove(at("d"))
			_ = os.Rename(at("aside"), at("d"))
		}
	})
	defer swapper.Wait()
	defer stop.Store(true)

	var shown, withheld int
	for deadline := time.Now().Add(tk.Patience); shown < 1000 || withheld < 1000; {
		tk.Equal(t, "out of time", time.Now().After(deadline), false)
		for _, name := range []string{"f", "d/f"} {
			page, err := r.Read(t.Context(), api.ReadFileRequest{Path: name}, api.FilePage{})
			if err != nil {
				withheld++
				continue
			}
			tk.Lacks(t, *page.Text, "SECRET")
			if shown++; shown%10 > 0 {
				continue
			}
			if c, err := r.Plan(t.Context(), swap(name, "x", "y")); err == nil {
				tk.Lacks(t, c.Diff, "SECRET")
				_ = c.Commit()
			}
			tk.Lacks(t, strings.Join(search(t, r, "x", ""), "\n"), "SECRET")
		}
	}
	for name, content := range secrets {
		tk.Equal(t, name, tk.Read(t, at(name)), content)
	}
}
