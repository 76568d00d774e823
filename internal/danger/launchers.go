package danger

import (
	"cmp"
	"strings"
)

// wrapper is a program that runs the rest of its words as a command.
type wrapper struct {
	programs, subcommands string
	valued                string // its options that take a value
	chdir                 string // those of them that name the command's folder
	skip                  int    // operands before the command
}

var wrappers = []wrapper{
	{programs: "builtin command nohup setsid unbuffer chronic busybox corepack cross-env"},
	{programs: "exec", valued: "-a"},
	{programs: "env", valued: "-u --unset", chdir: "-C --chdir"},
	{programs: "sudo doas", valued: "-u -g -h -p -C -U --user --group", chdir: "-D --chdir"},
	{programs: "time", valued: "-f -o"},
	{programs: "nice ionice stdbuf caffeinate", valued: "-n -c -i -o -e"},
	{programs: "timeout gtimeout", valued: "-s -k --signal --kill-after", skip: 1},
	{programs: "flock", valued: "-w -E", skip: 1},
	{programs: "xvfb-run", valued: "-s -n"},
	{programs: "dotenv", valued: "-e -f -v"},
	{programs: "npx pnpx bunx uvx", valued: "-p --package --from --with --python"},
	{programs: "npm pnpm yarn bun", subcommands: "exec dlx x", valued: "-p --package -F --filter --workspace", chdir: "-C --dir --prefix --cwd"},
	{programs: "uv poetry pipenv pdm hatch pipx rye conda", subcommands: "run", valued: "-n -p --with --python --group --extra --project --package --spec", chdir: "--directory"},
	{programs: "bundle", subcommands: "exec"},
	{programs: "op doppler", subcommands: "run"},
}

// launcher follows the programs that run other commands.
func (s *shell) launcher(name string, a args, input string) (output string, is bool) {
	switch name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		return s.subshell(a, input), true
	case "source", ".":
		s.scriptFile(a.at(0), a.from(1))
	case "python", "node", "tsx", "ts-node", "ruby", "perl", "php":
		s.interpreter(a, input)
	case "su":
		s.child().script(a.value("-c --command"), input)
	case "watch":
		_, command := a.split("-n --interval")
		s.child().script(command.joined(), unknown)
	case "ssh":
		_, rest := a.split("-b -c -D -E -F -i -J -l -L -o -p -R")
		s.in(unknown).script(cmp.Or(rest.from(1).joined(), input), unknown)
	case "xargs":
		s.xargs(a, input)
	case "find":
		return s.find(a), true
	default:
		return s.unwrap(name, a, input)
	}
	return unknown, true
}

func (s *shell) unwrap(name string, a args, input string) (output string, is bool) {
	for _, w := range wrappers {
		if !among(name, w.programs) {
			continue
		}
		options, command := a.split(w.valued + " " + w.chdir)
		if w.subcommands != "" {
			if !among(command.at(0), w.subcommands) {
				continue
			}
			_, command = command[1:].split(w.valued + " " + w.chdir)
			options = a[:len(a)-len(command)]
		}
		if name == "command" && options.has("-v -V") {
			return command.at(0), true
		}
		if name != "command" && name != "builtin" {
			s = s.in(options.value(w.chdir))
		}
		for command = command.from(w.skip); strings.Contains(command.at(0), "="); command = command[1:] {
			variable, value, _ := strings.Cut(command[0], "=")
			s.vars[variable] = value
		}
		switch {
		case name == "env" && options.has("-S"), name == "npx" && options.has("-c"):
			return s.script(command.joined(), input), true
		case command.at(0) == "-c": // flock's
			return s.script(command.at(1), input), true
		}
		return s.run(command, input), true
	}
	return "", false
}

func (s *shell) subshell(a args, input string) string {
	options, rest := a.split("-o -O --rcfile")
	c := s.child()
	switch {
	case options.has("-n"):
	case options.has("-c"):
		c.params = rest.from(2)
		return c.script(rest.at(0), input)
	case len(rest) == 0 || rest[0] == "-" || options.has("-s"):
		c.params = rest
		return c.script(input, unknown)
	default:
		s.scriptFile(rest[0], rest[1:])
	}
	return unknown
}

// interpreter goes by the name of a script or module. Code in another language is not read.
func (s *shell) interpreter(a args, input string) {
	switch options, rest := a.split("-W -X -r --require --import"); {
	case options.last() == "-m":
		s.run(rest, input)
	case options.has("-i"): // perl and ruby edit in place
		s.writes(rest.from(1)...)
	case !options.has("-c -e -p -l --check --eval --test"):
		s.scriptFile(rest.at(0), rest.from(1))
	}
}
