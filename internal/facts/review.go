package facts

import (
	"slices"
	"time"
)

// What a reviewer can say.
const (
	Pass  = "pass"
	Fail  = "fail"
	Block = "blocked"
)

// Verdicts lists what a reviewer can say.
var Verdicts = []string{Pass, Fail, Block}

// Review is where a run's review stands.
type Review string

// The states of a review.
const (
	ReviewPending Review = "pending"
	ReviewPassed  Review = "passed"
	ReviewFailed  Review = "failed"
	ReviewBlocked Review = "blocked"
	ReviewStale   Review = "stale"
)

// ChecksBlocker is the name by which a review waives all the checks.
const ChecksBlocker = "checks"

// WaiverWords shows an item of a waiver, so that a command stands out from the codes.
func WaiverWords(name string) string {
	if name == ChecksBlocker || slices.Contains(FlagCodes, name) {
		return name
	}
	return "`" + name + "`"
}

// Verdict is a reviewer's word on one tree.
type Verdict struct {
	Verdict string    `json:"verdict"`
	Tree    string    `json:"tree"`
	Notes   string    `json:"notes,omitempty"`
	Waived  []string  `json:"waived,omitempty"` // ChecksBlocker, commands of checks, and codes of flags
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	// ByExecutor means that it came from the side that does the work, and is no second opinion.
	ByExecutor bool `json:"by_executor,omitempty"`
	// Relayed means that By only passed on what, by its own word, a reviewer said in a chat.
	Relayed bool `json:"relayed,omitempty"`
}

// Source says how far the verdict is from a second opinion that deputy saw given, or is empty.
func (v Verdict) Source() string {
	switch {
	case v.ByExecutor && v.Relayed:
		return "relayed by the run's own executor"
	case v.ByExecutor:
		return "the run's own executor"
	case v.Relayed:
		return "relayed from a chat"
	}
	return ""
}

// Blockers returns what a passing review has to waive.
func (r Result) Blockers() []string {
	blockers := r.Tampering()
	if r.HidesFailures() || (r.CheckStatus != CheckPassed && r.CheckStatus != CheckNone) {
		return slices.Insert(blockers, 0, ChecksBlocker)
	}
	return blockers
}

// HidesFailures reports whether the checks exited 0 although not all their tests passed.
// The counts tell that of a stored run whose failures were once let through.
func (r Result) HidesFailures() bool {
	failing := r.Tests != nil && r.Tests.Failed+r.Tests.Broken > 0
	return r.HiddenFailures || (r.CheckStatus == CheckPassed && failing)
}

// Tampering returns the codes of the tampering flags.
func (r Result) Tampering() []string {
	return slices.DeleteFunc(slices.Clone(r.FlagCodes), func(code string) bool { return !IsTampering(code) })
}

// Where work is applied to.
const (
	ToFiles  = "files"
	ToBranch = "branch"
)

// Applied says where a tree's change went.
type Applied struct {
	To       string    `json:"to"`
	Tree     string    `json:"tree"`
	Branch   string    `json:"branch,omitempty"`
	Commit   string    `json:"commit,omitempty"`
	PushedTo string    `json:"pushed_to,omitempty"` // a remote
	Note     string    `json:"note,omitempty"`
	At       time.Time `json:"at"`
}
