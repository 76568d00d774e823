package deps

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// testGroups are the names of the groups and extras that tests need.
const testGroups = "test tests testing dev"

// pythonLock is the lock file of uv or Poetry.
type pythonLock struct {
	packages map[string][]pythonPackage // by name; one for each locked version
	needs    []need                     // what every install brings
	groups   []group
}

type pythonPackage struct {
	version string // empty for the project's own code, whose version does not matter
	virtual bool   // only its dependencies are installed
	needs   []need
	extras  map[string][]need
}

// group is a part that users may leave out: a dependency group, an extra or a member of a workspace.
type group struct {
	option   string // what asks the tool for it; empty if it comes unasked
	forTests bool
	needs    []need
}

func newGroup(flag, name string, needs []need) group {
	return group{option: flag + " " + quote(name), forTests: text.Among(name, testGroups), needs: needs}
}

// survey is the result of following dependencies through an environment.
type survey struct {
	seen     map[string]bool // "name" and "name[extra]"
	missing  string          // the first package that is not installed
	outdated string          // the first that has another version
}

func (l pythonLock) survey(env venv, needs []need) survey {
	s := survey{seen: map[string]bool{}}
	l.follow(env, needs, "", &s)
	return s
}

func (l pythonLock) follow(env venv, needs []need, extra string, s *survey) {
	for _, n := range needs {
		name := normalName(n.Name)
		versions := l.packages[name]
		if len(versions) == 0 || !markerHolds(n.Marker, env.python, extra) {
			continue
		}
		version, installed := env.packages[name]
		i := slices.IndexFunc(versions, func(p pythonPackage) bool {
			return p.virtual || (installed && sameOrUnknown(p.version, version))
		})
		if i < 0 {
			s.seen[name] = true
			if installed {
				s.outdated = cmp.Or(s.outdated, name)
			} else {
				s.missing = cmp.Or(s.missing, name)
			}
			continue
		}
		if !s.seen[name] {
			s.seen[name] = true
			l.follow(env, versions[i].needs, "", s)
		}
		for _, extra := range n.Extra {
			extra = normalName(extra)
			if key := name + "[" + extra + "]"; !s.seen[key] {
				s.seen[key] = true
				l.follow(env, slices.Concat(versions[i].needs, versions[i].extras[extra]), extra, s)
			}
		}
	}
}

// chosen returns the groups that the user has installed: those that are whole,
// and those for tests of which something is installed that nothing else explains.
func (l pythonLock) chosen(env venv) []group {
	var chosen, partial []group
	explained := l.survey(env, l.needs).seen
	for _, g := range l.groups {
		s := l.survey(env, g.needs)
		whole := !slices.ContainsFunc(g.needs, func(n need) bool {
			_, installed := env.packages[n.Name]
			return s.seen[n.Name] && !installed
		})
		if whole && len(s.seen) > 0 {
			chosen = append(chosen, g)
			maps.Copy(explained, s.seen)
		} else if g.forTests {
			partial = append(partial, g)
		}
	}
	for _, g := range partial {
		begun := slices.ContainsFunc(g.needs, func(n need) bool {
			_, installed := env.packages[n.Name]
			return installed && !explained[n.Name]
		})
		if begun {
			chosen = append(chosen, g)
		}
	}
	return chosen
}

// mismatch names a package that is not installed as the lock file has it, or returns "".
func (l pythonLock) mismatch(env venv) string {
	needs := slices.Clone(l.needs)
	for _, g := range l.chosen(env) {
		needs = append(needs, g.needs...)
	}
	s := l.survey(env, needs)
	return cmp.Or(s.missing, s.outdated)
}

// isUsedIn reports whether an environment has anything of the project, other than what every environment starts with.
func (l pythonLock) isUsedIn(env venv) bool {
	for name := range env.packages {
		if len(l.packages[name]) > 0 && !text.Among(name, "pip setuptools wheel") {
			return true
		}
	}
	return len(l.packages) == 0
}

// options asks for the groups that the user has and, if withTests, for those that tests need.
func (l pythonLock) options(env venv, withTests bool) string {
	groups := l.chosen(env)
	for _, g := range l.groups {
		if withTests && g.forTests {
			groups = append(groups, g)
		}
	}
	var options []string
	for _, g := range groups {
		if g.option != "" {
			options = append(options, " "+g.option)
		}
	}
	slices.Sort(options)
	return strings.Join(slices.Compact(options), "")
}

// slimLock drops the lists of files and the tables that matter only for resolving.
// They are nine tenths of a lock file, and the TOML parser is slow.
func slimLock(lock string) string {
	var slim strings.Builder
	skipping := false
	for line := range strings.Lines(lock) {
		if line[0] == '[' {
			skipping = hasAnyPrefix(line, "[package.metadata", "[package.extras", "[metadata.files")
		}
		if !skipping && !hasAnyPrefix(line, "    { url = ", "    {file = ", "sdist = ", "description = ", "python-versions = ",
			"source = { registry = ", "optional = ") {
			slim.WriteString(line)
		}
	}
	short := strings.ReplaceAll(slim.String(), "\nwheels = [\n]", "")
	return strings.ReplaceAll(short, "\nfiles = [\n]", "")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
