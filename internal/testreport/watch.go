package testreport

import (
	"fmt"
	"path/filepath"

	"github.com/deputy/deputy/internal/environ"
)

// Options describes one run of one command.
type Options struct {
	Command string // as the shell gets it; optional
	Root    string // the top of the repository
	Dir     string // the command's working directory: Root, or below it
	ShownAt string // the path by which the command knows Root, if that is another
	Scratch string // an empty private folder outside Root, which the caller removes
	Env     environ.Env
	JUnit   []string // globs of JUnit XML reports, relative to Dir
}

// Watcher reads one run of one command. It is not safe for concurrent use.
type Watcher struct {
	site     site
	env      environ.Env
	lines    lineSplitter
	output   *output
	mistakes mistakeReader
	junit    junitReports
	results  string // where the Node hook writes
}

// Watch prepares to read a command that has not started yet.
func Watch(o Options) (*Watcher, error) {
	junit, err := watchJUnit(o.Dir, o.JUnit)
	if err != nil {
		return nil, err
	}
	hook, err := writeNodeHook(o.Scratch)
	if err != nil {
		return nil, fmt.Errorf("prepare to read test results: %w", err)
	}
	w := &Watcher{
		site:    newSite(o.Root, o.Dir).following(o.Command),
		env:     namingEnv(o.Env, hook),
		junit:   junit,
		results: filepath.Join(o.Scratch, nodeResultsFile),
	}
	if o.ShownAt != "" {
		w.site.roots = append(w.site.roots, o.ShownAt)
	}
	w.site.command = o.Command
	w.site.noteCommand(o.Command + "\n" + o.Env.GoSetting("GOFLAGS"))
	w.output = newOutput(w.site)
	w.mistakes.site = w.site
	w.lines.emit = func(line string) {
		w.output.read(line)
		w.mistakes.read(line)
	}
	return w, nil
}

// Env returns the variables to set on top of the command's own, so that runners name every test.
func (w *Watcher) Env() environ.Env { return w.env }

// Write takes the command's merged output, in any pieces. It never fails.
func (w *Watcher) Write(p []byte) (int, error) {
	w.lines.write(p)
	return len(p), nil
}

// Finish returns the report, once, after the command has ended. An error says
// that a JUnit report was unreadable; the report is valid all the same.
func (w *Watcher) Finish() (Report, error) {
	w.lines.endLine()
	w.output.end()
	runs := preferHooked(w.site.runs, readNodeResults(w.site, w.results))
	reports, err := w.junit.read(w.site)
	report := w.site.report(withJUnit(runs, reports))
	report.Partial = report.Partial || err != nil
	report.Mistake = w.mistakes.find(report)
	return report, err
}
