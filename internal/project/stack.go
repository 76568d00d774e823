package project

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/yamldoc"
)

const (
	repoSettings = ".deputy.yaml"
	maxCommand   = 400
	maxParts     = 30
)

// stack is what a project is built with, and how to check it.
type stack struct {
	names  []string
	checks []api.SuggestedCheck
}

// stack looks at the given folders, the innermost first. If they say nothing, it looks at the root's subfolders.
func (r *reader) stack(configured, folders []string) *stack {
	s := &stack{}
	for _, command := range configured {
		s.add(api.SuggestedCheck{Command: command, Source: "settings", AlwaysRun: true})
	}
	for _, command := range r.repoChecks() {
		s.add(api.SuggestedCheck{Command: command, Source: repoSettings, AlwaysRun: true})
	}
	for _, folder := range slices.Backward(folders) {
		r.partAt(folder, s).infer()
	}
	if len(s.names) == 0 {
		inner := slices.DeleteFunc(r.Names("."), func(name string) bool { return name[0] == '.' || isForeign(name) })
		for _, folder := range inner[:min(len(inner), maxParts)] {
			r.partAt(folder, s).infer()
		}
	}
	return s
}

func (s *stack) add(check api.SuggestedCheck) {
	check.Command = text.Clip(strings.TrimSpace(check.Command), maxCommand)
	if !slices.ContainsFunc(s.checks, func(known api.SuggestedCheck) bool { return known.Command == check.Command }) {
		s.checks = append(s.checks, check)
	}
}

func (r *reader) repoChecks() []string {
	file, ok := r.text(repoSettings, yamldoc.MaxSize)
	if !ok {
		return nil
	}
	var repo config.Repo
	_, err := yamldoc.Decode(repoSettings, text.Unfence(file.Content), &repo)
	r.skipped(repoSettings, err)
	return repo.Checks
}

// part is a folder that may have a build of its own.
type part struct {
	*reader
	found   *stack
	folder  string
	entries []string
}

func (r *reader) partAt(folder string, s *stack) part { return part{r, s, folder, r.Names(folder)} }

// first returns the first of the names that the folder has, or "".
func (p part) first(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(p.entries, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// nearest is first for a file that may also lie in a folder around this one, as a workspace's lock file does.
func (p part) nearest(names ...string) string {
	if found := p.first(names...); found != "" || p.folder == "." {
		return found
	}
	return p.partAt(path.Dir(p.folder), p.found).nearest(names...)
}

func (p part) content(name string) string {
	if p.first(name) == "" {
		return ""
	}
	file, _ := p.text(path.Join(p.folder, name), maxManifest)
	return file.Content
}

func (p part) uses(names ...string) {
	for _, name := range names {
		if !slices.Contains(p.found.names, name) {
			p.found.names = append(p.found.names, name)
		}
	}
}

// suggest adds a command of this folder, written to run from the project's.
func (p part) suggest(source, command string) {
	if p.folder != "." {
		quoted, err := syntax.Quote("./"+p.folder, syntax.LangBash)
		if err != nil {
			return
		}
		command = "cd " + quoted + " && " + command
	}
	p.found.add(api.SuggestedCheck{Command: command, Source: path.Join(p.folder, source)})
}
