package checks

import (
	"os"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/testreport"
)

func TestTheCacheKeepsOnlyFreshPasses(t *testing.T) {
	cache, key := Cache(t.TempDir()), Key{Tree: "t", Command: "c"}
	for name, result := range map[string]*Result{
		"a check that could not run": {Status: facts.CheckError},
		"a failure":                  {Status: facts.CheckFailed},
		"a failure behind a pipe":    {Status: facts.CheckPassed, Report: testreport.Report{Failed: 1}},
	} {
		tk.Check(t, cache.Put(key, result))
		tk.Equal(t, name, cache.Get(key), nil)
	}
	passed := &Result{Status: facts.CheckPassed, Report: testreport.Report{Passed: 1}}
	tk.Check(t, cache.Put(key, passed))
	tk.Equal(t, "a pass", cache.Get(key), passed)

	old := time.Now().Add(-lifetime - time.Minute)
	tk.Check(t, os.Chtimes(cache.file(key), old, old))
	tk.Equal(t, "an old pass", cache.Get(key), nil)

	tk.Check(t, round.WriteJSON(cache.file(key), &Result{Status: facts.CheckFailed}))
	tk.Equal(t, "a failure that an earlier release kept", cache.Get(key), nil)
}
