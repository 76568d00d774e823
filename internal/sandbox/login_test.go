package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// Here a login is the second at which it runs out.
const expired, refreshed, emptied = "1", "99999999999", "0"

func twoRuns(t *testing.T) (original string, a, b *Facade) {
	if !CanPlace {
		t.Skip("without facades, all sessions share the real files")
	}
	original = tk.Dir(t)
	tk.Write(t, original, tk.Files{"login": expired})
	open := func() *Facade {
		f, err := Open(Folder{Path: original, Login: "login", RefreshLock: "lock", Expiry: func(login []byte) time.Time {
			second, _ := strconv.ParseInt(string(login), 10, 64)
			return time.Unix(second, 0)
		}}, tk.Dir(t), func() {})
		tk.Check(t, err)
		t.Cleanup(func() { tk.Check(t, f.Close()) })
		return f
	}
	return original, open(), open()
}

func awaitLock(t *testing.T, dir string, held bool) {
	t.Helper()
	tk.Eventually(t, "the lock is as wanted", func() bool { return fsutil.Exists(filepath.Join(dir, "lock")) == held })
}

func TestOfRunsThatStartTogetherOneRefreshes(t *testing.T) {
	original, a, b := twoRuns(t)
	a.ExpectRefresh()
	b.ExpectRefresh()
	tk.Fails(t, os.Mkdir(b.dir+"/lock", 0o700), "exists")
	tk.Fails(t, os.Mkdir(original+"/lock", 0o700), "exists")
	tk.Sh(t, a.dir, "mkdir lock && printf "+refreshed+" >next && mv next login && rmdir lock")
	awaitLock(t, b.dir, false)
	tk.Equal(t, "what the second finds", tk.Read(t, b.dir, "login"), refreshed)
}

func TestALaterRefreshLocksAllSessions(t *testing.T) {
	original, a, b := twoRuns(t)
	for _, holder := range []string{a.dir, original} {
		tk.Check(t, os.Mkdir(holder+"/lock", 0o700))
		awaitLock(t, b.dir, true)
		tk.Check(t, os.Remove(holder+"/lock"))
		for _, dir := range []string{original, a.dir, b.dir} {
			awaitLock(t, dir, false)
		}
	}
}

func TestALoserOfARaceLogsNobodyOut(t *testing.T) {
	original, a, _ := twoRuns(t)
	tk.Check(t, fsutil.Write(a.dir+"/login", []byte(emptied)))
	tk.Eventually(t, "its login is back", func() bool { return tk.Read(t, a.dir, "login") == expired })
	tk.Equal(t, "the real login", tk.Read(t, original, "login"), expired)
}
