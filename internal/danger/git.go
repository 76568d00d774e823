package danger

import (
	"os"
	"path"
	"slices"
	"strings"
)

// gitPrefixes are the usual spellings of what shell.git refuses, for Prefixes.
func gitPrefixes() []rule {
	return slices.Concat(
		parseRules(Push, "git push|send-pack|http-push"),
		parseRules(DiscardChanges, `
			git reset --hard
			git clean -f|-fd|-df|-fx|-fdx|-xdf|-xfd|-ffdx|--force
			git checkout --|.|-f|--force
			git restore .
			git stash drop|clear`),
	)
}

// aliasPrefix keeps git's aliases among the variables, under names that no variable can have.
const aliasPrefix = "alias."

func (s *shell) git(words args) (output string) {
	const valued = "-C -c --git-dir --work-tree --namespace --config-env"
	options, rest := words.split(valued)
	command, a := rest.at(0), rest.from(1)
	if setting := a.operands(""); command == "config" && strings.HasPrefix(setting.at(0), aliasPrefix) {
		s.vars[setting[0]] = setting.at(1)
	}
	s = s.child()
	for i, option := range options {
		if name, value, _ := strings.Cut(options.at(i+1), "="); option == "-c" && strings.HasPrefix(name, aliasPrefix) {
			s.vars[name] = value
		} else if option == "-C" {
			s.changeDir(options.at(i + 1))
		}
	}
	switch alias, aliased := s.vars[aliasPrefix+command]; {
	case options.has("--help") || a.at(0) == "-h" || a.at(0) == "--help":
	case among(command, "push send-pack http-push") && !a.parted("-o").has("-n --dry-run"):
		s.found(Push)
	case s.discards(command, a):
		if !s.at.isScratch(s.dir) || options.has("--work-tree --git-dir") {
			s.found(DiscardChanges)
		}
	case command == "rev-parse" && a.has("--show-toplevel") && s.at.holds(s.dir):
		return s.at.Root
	case command == "submodule" && slices.Contains(a, "foreach"):
		_, each := a.from(slices.Index(a, "foreach") + 1).split("")
		s.in(unknown).script(each.joined(), unknown)
	case command == "rebase":
		for _, script := range a.values("-x --exec") {
			s.script(script, unknown)
		}
	case command == "bisect" && a.at(0) == "run":
		s.run(a[1:], unknown)
	case aliased:
		delete(s.vars, aliasPrefix+command)
		script, isScript := strings.CutPrefix(alias, "!")
		if s.params = a; !isScript {
			script = "git " + alias
		}
		s.script(script+` "$@"`, unknown)
	default:
		s.applyRules("git", rest)
	}
	return unknown
}

func (s *shell) discards(command string, a args) bool {
	switch command {
	case "reset":
		return a.has("--hard --har --ha") // git takes any clear start of an option
	case "clean":
		return !a.parted("-e").has("-n --dry-run")
	case "restore":
		a = a.parted("-s")
		return !a.has("-S --staged") || a.has("-W --worktree")
	case "switch":
		return a.parted("-c -C").has("-f --force --discard-changes")
	case "stash":
		return among(a.at(0), "drop clear")
	case "worktree":
		return a.at(0) == "remove" && a.has("-f --force") && !s.at.isScratch(s.resolve(a.operands("").last()))
	case "checkout-index":
		return a.has("-f --force") && !a.has("--prefix")
	case "read-tree":
		return a.has("--reset") && a.has("-u")
	case "checkout":
		a = a.parted("-b -B")
		_, paths := a.cut()
		operands := a.operands("-b -B --orphan")
		if a.has("--ours --theirs") { // these settle a conflict
			return false
		}
		return a.has("-f --force --pathspec-from-file") || len(paths) > 0 || len(operands) > 1 ||
			len(operands) == 1 && !a.has("-b -B -t --track --orphan --detach") && s.namesFiles(operands[0])
	}
	return false
}

// namesFiles tells paths from a branch. The files of a check may not be there yet, so it also goes by looks.
func (s *shell) namesFiles(operand string) bool {
	if _, err := os.Lstat(s.resolve(operand)); err == nil {
		return true
	}
	extension := strings.TrimPrefix(path.Ext(operand), ".")
	return strings.HasPrefix(operand, ".") || strings.HasSuffix(operand, "/") || strings.ContainsAny(operand, "*:") ||
		extension != "" && extension != "x" && len(extension) <= 4 && isLetters(extension)
}
