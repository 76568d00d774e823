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
	Runner string
	End    bool
	File   string
	Names  []string
	Status Status
	Error  string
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
	if e.File != "" {
		e.File = r.site.path(e.File)
	}
	switch e.Status {
	case Passed, Failed, Skipped:
		r.site.explain(r.add(e.File, strings.Join(e.Names, jsSeparator), e.Status), &why)
	default:
		r.addBroken(e.File, why.String())
	}
}

// preferHooked puts each run that the hook saved in the place of the same run as read from the output.
func preferHooked(printed, hooked []*run) []*run {
	type summary struct {
		runner string
		total  tally
	}
	unmatched := map[summary][]*run{}
	for _, r := range hooked {
		key := summary{r.runner, r.total()}
		unmatched[key] = append(unmatched[key], r)
	}
	runs := slices.Clone(printed)
	placed := map[*run]bool{}
	for i, r := range runs {
		key := summary{r.runner, r.total()}
		if same := unmatched[key]; len(same) > 0 {
			runs[i], unmatched[key], placed[same[0]] = same[0], same[1:], true
		}
	}
	// The output of the others went elsewhere, or came from a reporter that we cannot read.
	return append(runs, slices.DeleteFunc(hooked, func(r *run) bool { return placed[r] })...)
}
