package danger

import (
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// Words in the name of a task or script that say that it ships something, and that it does not after all.
const (
	shipping = "deploy redeploy publish"
	harmless = "test tests spec check lint validate verify plan diff status dry dryrun local help logs config pre mock"
)

// valuedOfRunners are the options that take a value. The same letter takes none in another runner.
var valuedOfRunners = map[string]string{
	"make": "-C -f -I --directory --file", "gmake": "-C -f -I --directory --file",
	"just": "-d -f --working-directory --justfile", "task": "-C -d -t --dir --taskfile",
	"rake": "-C -f -I --directory --rakefile", "mage": "-d", "invoke": "-f", "fab": "-f",
}

// taskRunner judges the tasks of a project by their names, since what they run is not read.
func (s *shell) taskRunner(name string, a args) {
	var tasks args
	verbs := shipping
	switch name {
	case "npm", "pnpm", "yarn", "bun", "deno", "composer", "turbo", "lerna":
		_, rest := a.split("-C -F --dir --prefix --cwd --filter --workspace")
		if rest.at(0) == "workspace" {
			rest = rest.from(2)
		}
		if among(rest.at(0), "run run-script task") {
			_, rest = rest[1:].split("-w -F --filter --workspace")
		} else if name == "pnpm" && rest.at(0) == "deploy" { // its own command, which copies a package
			return
		}
		if name == "pnpm" || name == "yarn" || name == "bun" { // they also run a dependency's program
			s.fileCommand(rest.at(0), rest.from(1))
			s.applyRules(rest.at(0), rest.from(1))
		}
		if tasks = (args{rest.at(0)}); among(rest.at(0), "release push") {
			verbs += " release push"
		}
	case "make", "gmake", "just", "task", "rake", "mage", "invoke", "fab":
		valued := valuedOfRunners[name]
		if a.parted(valued).has("-n --just-print --list") {
			return
		}
		tasks, verbs = a.operands(valued), verbs+" push"
		if name == "rake" { // Bundler's task pushes the gem
			verbs += " release"
		}
	case "mvn", "mvnw":
		tasks = a.operands("-f -pl -D -P")
	case "gradle", "gradlew", "sbt":
		tasks = a.operands("-p -D -P -x --tests")
	}
	if slices.ContainsFunc(tasks, func(task string) bool { return ships(task, verbs) }) && !a.pretends() {
		s.found(Deploy)
	}
}

func (s *shell) scriptFile(file string, a args) {
	if name := path.Base(file); (ships(name, shipping) || name == "setup.py" && slices.Contains(a, "upload")) && !a.pretends() {
		s.found(Deploy)
	}
}

func ships(name, verbs string) bool {
	if strings.ContainsAny(name, "=/") { // a variable, or a file to make
		return false
	}
	words := text.NameWords(name)
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return among(word, list) })
	}
	return has(verbs) && !has(harmless)
}
