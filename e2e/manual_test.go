package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../docs/*.md")
	tk.Check(t, err)
	return pages
}

// proseOf returns a page without its code blocks.
func proseOf(t *testing.T, page string) string {
	return regexp.MustCompile("(?ms)^ *```.*?^ *```$").ReplaceAllString(tk.Read(t, page), "")
}

func submatches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// anchorsOf returns the names that GitHub gives the headings of a page.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\p{L}\p{N} _-]`)
	for _, heading := range submatches(`(?m)^#+ (.+)$`, proseOf(t, page)) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func linkResolves(t *testing.T, page, link string) bool {
	file, anchor, hasAnchor := strings.Cut(link, "#")
	if file != "" {
		page = filepath.Join(filepath.Dir(page), file)
	}
	return fsutil.Exists(page) && (!hasAnchor || slices.Contains(anchorsOf(t, page), anchor))
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	const readme = "../README.md"
	for link, resolves := range map[string]bool{"docs/tools.md#the-run": true, "#limits": true, "docs/tools.md#limit": false, "docs/tool.md": false} {
		tk.Equal(t, link+" resolves", linkResolves(t, readme, link), resolves)
	}
	for _, page := range append(manualPages(t), readme) {
		for _, link := range submatches(`\]\(([^):]+)\)`, proseOf(t, page)) {
			if !linkResolves(t, page, link) {
				t.Errorf("%s links to %s, which is not there", page, link)
			}
		}
	}
	for _, page := range manualPages(t) {
		tk.Contains(t, tk.Read(t, readme), "](docs/"+filepath.Base(page)+")")
	}
}

func TestThePagesThatTheSourceNamesExist(t *testing.T) {
	t.Parallel()
	// Tests are left out, since their sample projects have docs of their own.
	grep := exec.Command("git", "grep", "--untracked", "-oIE", `docs/[a-z-]+\.md(#[a-z_-]+)?`, "--", ":!*_test.go", ":!*/testdata/*", ":!docs", ":!README.md")
	grep.Dir = ".."
	out, err := grep.Output()
	tk.Check(t, err)
	for line := range strings.Lines(string(out)) {
		if file, link, _ := strings.Cut(strings.TrimSpace(line), ":"); !linkResolves(t, "../README.md", link) {
			t.Errorf("%s names %s, which is not there", file, link)
		}
	}
}

func TestTheManualHasEachCommand(t *testing.T) {
	m := newMachine(t)
	m.stopped = true
	commands := submatches(`(?m)^([a-z-]+)\t`, m.deputy("__complete", ""))
	tk.Contains(t, strings.Join(commands, " "), "follow-up")
	for _, command := range commands {
		if command != "help" && !regexp.MustCompile("(?m)^\\| (`[^|]*)?`"+command+"[ `]").MatchString(tk.Read(t, "../docs/commands.md")) {
			t.Errorf("docs/commands.md has no row for %s", command)
		}
	}
}

func TestTheStateDiagramHasTheStatesInTheirOrder(t *testing.T) {
	t.Parallel()
	diagram := submatches("(?s)```mermaid\nstateDiagram-v2\n(.*?)```", tk.Read(t, "../docs/architecture.md"))[0]
	var live, done []string
	for _, state := range facts.States {
		if state.Done() {
			done = append(done, string(state))
		} else {
			live = append(live, string(state))
		}
	}
	tk.Equal(t, "the states that are done", strings.Fields(submatches(`state done \{([^}]*)\}`, diagram)[0]), done)

	order := slices.Concat([]string{"[*]"}, live, []string{"done"})
	var reached, back []string
	for _, edge := range submatches(`(\S+ --> [^\s:]+)`, diagram) {
		from, to, _ := strings.Cut(edge, " --> ")
		tk.Equal(t, edge+" joins two states", slices.Contains(order, from) && slices.Contains(order, to), true)
		if reached = append(reached, to); slices.Index(order, to) < slices.Index(order, from) {
			back = append(back, from)
		}
	}
	distinct := func(states []string) []string { return slices.Compact(slices.Sorted(slices.Values(states))) }
	tk.Equal(t, "the states that an edge leads to", distinct(reached), distinct(order[1:]))
	tk.Equal(t, "the states from which one leads back", distinct(back), []string{"done", "waiting"})
}
