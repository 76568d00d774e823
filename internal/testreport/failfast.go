package testreport

import (
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// go test and unittest print no sign of having stopped at a failure, so their options have to tell.
var (
	goFailFast       = lazy.Regexp(`(^|[\s"'=])--?(test\.)?failfast(=(true|1))?($|[\s"';&|)])`)
	unittestFailFast = lazy.Regexp(`(unittest|manage\.py test)\b[^;&|]*\s(-[vqbc]*f[vqbc]*|--failfast)\b`)
	cargoSelector    = lazy.Regexp(`--(?:(?:bin|test|example|bench)[ =][\w-]+|lib|bins|tests|examples|benches|all-targets|workspace|all)\b`)
)

// noteCommand takes in the check's command, its GOFLAGS, or a command that make or npm echoed.
func (l *ledger) noteCommand(command string) {
	l.goFailsFast = l.goFailsFast || goFailFast().MatchString(command)
	l.unittestFailsFast = l.unittestFailsFast || unittestFailFast().MatchString(command)
}

// failedFast reports whether a run was told to stop at a failure, and had one.
func (l *ledger) failedFast(r *run) bool {
	return (r.runner == "go test" && l.goFailsFast || r.runner == "unittest" && l.unittestFailsFast) && r.total().failed > 0
}

// isOnlyTarget reports whether a command asks cargo for just the target that an error says to rerun.
func isOnlyTarget(command, rerun string) bool {
	asked := cargoSelector().FindAllString(command, 2)
	return len(asked) == 1 && strings.HasSuffix(rerun, "`"+strings.Replace(asked[0], "=", " ", 1)+"`")
}
