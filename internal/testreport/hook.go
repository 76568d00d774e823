package testreport

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

//go:embed hook.cjs
var nodeHook []byte

// The hook knows both names.
const (
	nodeHookFile    = "deputy-hook.cjs"
	nodeResultsFile = "node-results.jsonl"
)

func writeNodeHook(scratch string) (path string, err error) {
	if path, err = filepath.Abs(filepath.Join(scratch, nodeHookFile)); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, nodeHook, 0o600)
}

// hookEntry is the hook's Entry.
type hookEntry struct {
	Runner    string
	End       bool
	CutShort  bool
	Unhandled bool
	File      string
	Names     []string
	Status    Status
	Error     string
}

// readNodeResults returns the runs that the hook saved whole.
func readNodeResults(s site, path string) (runs []*run) {
	file, err := openRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, maxReportSize))
	lines.Buffer(nil, 1<<20)
	var r *run
	for lines.Scan() && len(runs) < maxTests {
		var e hookEntry
		switch err := json.Unmarshal(lines.Bytes(), &e); {
		case err != nil:
			r = nil
		case e.Runner == "jest" || e.Runner == "vitest":
			r = s.newRun(e.Runner, jsSeparator)
		case r == nil:
		case e.CutShort:
			r.cutShort = true
		case e.End:
			runs, r = append(runs, r), nil
		default:
			e.addTo(r)
		}
	}
	return runs
}

func (e hookEntry) addTo(r *run) {
	var why cause
	for line := range strings.Lines(text.Plain(e.Error)) {
		r.site.readJSError(&why, line)
	}
	if e.Unhandled {
		e.File = r.site.within(e.File, unhandledError)
	} else if e.File != "" {
		e.File = r.site.path(e.File)
	}
	switch e.Status {
	case Passed, Failed, Skipped:
		r.site.explain(r.add(e.File, strings.Join(e.Names, jsSeparator), e.Status), &why)
	default:
		r.addBroken(e.File, why.String())
	}
}

// preferHooked puts the runs that the hook saved in the place of the same runs as read from the output.
// Either side may have more: a run can be in a container, or its output can go to a file.
func preferHooked(printed, hooked []*run) []*run {
	type summary struct {
		runner string
		total  tally
	}
	unmatched, spare := map[summary]int{}, map[string]int{}
	for _, r := range hooked {
		unmatched[summary{r.runner, r.total()}]++
		spare[r.runner]++
	}
	runs := slices.DeleteFunc(slices.Clone(printed), func(r *run) bool {
		key := summary{r.runner, r.total()}
		if unmatched[key] == 0 {
			return false
		}
		unmatched[key]--
		spare[r.runner]--
		return true
	})
	// Totals can differ in how they class a test, so those left over are paired too.
	runs = slices.DeleteFunc(runs, func(r *run) bool {
		spare[r.runner]--
		return spare[r.runner] >= 0
	})
	return append(runs, hooked...)
}
