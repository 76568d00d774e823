package flags

import (
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// harmlessOption changes how a runner reports, or how long it takes, and not what it runs.
var harmlessOption = lazy.Regexp(`^(-v+|-q|--verbose|--quiet|-json|-race|-cover\w*(=.*)?|--coverage|--cov(=.*)?|--(no-)?colou?r(=.*)?|--runInBand|--ci|-shuffle=on` +
	`|(-count|-p|-parallel|-n)=[1-9]\d*|-n=auto|(` + valueOptions + `)=.*)$`)

const valueOptions = `--?timeout|--test-timeout|--testTimeout|--maxWorkers|--(test-)?reporter|--cov-report|--tb|--durations|--junit-?xml`

var takesValue = lazy.Regexp(`^(-count|-p|-parallel|-n|-shuffle|-cover(profile|mode|pkg)|` + valueOptions + `)$`)

// withoutHarmlessOptions also drops a value that is a word of its own, as in "-timeout 60s".
func withoutHarmlessOptions(words []string) (rest []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case i+1 < len(words) && takesValue().MatchString(word) && !strings.HasPrefix(words[i+1], "-") && harmlessOption().MatchString(word+"="+words[i+1]):
			i++
		case !harmlessOption().MatchString(word):
			rest = append(rest, word)
		}
	}
	return rest
}
