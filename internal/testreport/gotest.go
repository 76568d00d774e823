package testreport

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// goReader reads go test: plain, -v and -json.
type goReader struct {
	site     site
	problems *problemReader
	run      *run
	text     *goPackage            // in text, a package's name comes after its tests
	json     map[string]*goPackage // in JSON, packages interleave

	building    string // the package that the compiler's lines are about
	buildErrors map[string]*excerpt
	firstError  *excerpt // stands in when it is a dependency that did not build
}

func newGoReader(s site, problems *problemReader) *goReader {
	return &goReader{
		site: s, problems: problems, text: &goPackage{site: s},
		json: map[string]*goPackage{}, buildErrors: map[string]*excerpt{},
	}
}

var goPackageEnd = lazy.Regexp(`^(ok  |FAIL|\?   )\t(\S+)(?:\t[\d.]+s|\t\(cached\)|\t\[no test files\]| \[\w+ failed\])`)

func mayEndGoPackage(line string) bool { return hasAnyPrefix(line, "ok  \t", "FAIL\t", "?   \t") }

func (g *goReader) read(line string) bool {
	if !g.text.busy() && hasAnyPrefix(line, `{"Time":`, `{"ImportPath":`, `{"Action":`) {
		return g.readEvent(line)
	}
	if mayEndGoPackage(line) {
		// While a test runs, only a crash ends its package. Anything else is what the test printed.
		if m := goPackageEnd().FindStringSubmatch(line); m != nil && (m[1] == "FAIL" || g.text.running == 0) {
			g.text.read(line)
			g.endPackage(g.text, m[2], m[1] == "FAIL")
			g.text = &goPackage{site: g.site}
			return true
		}
	}
	if g.text.read(line) {
		return true
	}
	if strings.Contains(line, "failfast") && strings.Contains(line, "go test ") {
		g.site.noteCommand(line)
	}
	g.readBuildOutput(line)
	return false
}

func (g *goReader) readBuildOutput(line string) {
	switch heading, isHeading := strings.CutPrefix(line, "# "); {
	case strings.HasPrefix(line, "# ["):
	case isHeading:
		name, _, _ := strings.Cut(heading, " ")
		g.building = strings.TrimSuffix(name, "_test")
	case g.building == "":
	case !strings.Contains(line, ".go:") && !hasAnyPrefix(line, "\t", "package "):
		g.building = ""
	case g.buildErrors[g.building] != nil:
		g.buildErrors[g.building].add(line)
	case len(g.buildErrors) < maxBroken:
		said := &excerpt{}
		said.add(line)
		g.buildErrors[g.building] = said
		if g.firstError == nil {
			g.firstError = said
		}
	}
}

type goEvent struct{ Action, Package, Test, Output string }

func (g *goReader) readEvent(line string) bool {
	var e goEvent
	if json.Unmarshal([]byte(line), &e) != nil || e.Action == "" {
		return false
	}
	e.Output = strings.TrimSuffix(e.Output, "\n")
	if e.Action == "build-output" {
		g.readBuildOutput(e.Output)
		g.problems.read(e.Output)
	}
	p := g.json[e.Package]
	if p == nil {
		if e.Package == "" || len(g.json) >= maxBroken {
			return true
		}
		p = &goPackage{site: g.site, verbose: true}
		g.json[e.Package] = p
	}
	if e.Test == "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip") {
		g.endPackage(p, e.Package, e.Action == "fail")
		delete(g.json, e.Package)
	} else {
		p.readEvent(e)
	}
	return true
}

func (g *goReader) endPackage(p *goPackage, name string, failed bool) {
	if g.run == nil {
		g.run = g.site.begin("go test", ".")
	}
	if !p.unbuilt {
		p.addTo(g.run, name, failed)
		return
	}
	why := "it did not build"
	if said := g.buildErrors[name]; said != nil {
		why = said.String()
	} else if g.firstError != nil {
		why = g.firstError.String()
	}
	g.run.addBroken(name, why)
}

// end takes in packages that never ended: go test was killed, or a test binary was run by itself.
func (g *goReader) end() {
	if len(g.text.tests) > 0 && (g.text.verbose || g.text.verdict != "") {
		g.endPackage(g.text, "", g.text.verdict != "PASS")
		g.run.cutShort = g.text.verdict == ""
	}
	for _, name := range slices.Sorted(maps.Keys(g.json)) {
		g.endPackage(g.json[name], name, true)
		g.run.cutShort = true
	}
}
