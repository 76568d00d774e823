// Package runners knows the agent CLIs: how to start each one without a
// terminal, and how to read what it prints.
package runners

import (
	"cmp"
	"math"

	"github.com/deputy/deputy/internal/acp"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
)

// Command is the name of the runner for any program that takes a prompt on
// standard input.
const Command = "command"

// ACP is the name of the runner for any program that speaks the Agent Client Protocol.
const ACP = "acp"

// Runner drives one kind of agent. Get one from Lookup.
type Runner struct{ cli }

// cli is what each agent's file implements.
type cli interface {
	install() string
	variables(host environ.Env) []string
	leftovers() []string
	files(Request) map[string]string // by their names in the scratch folder
	launch(Request) Launch
	newDecoder() decoder
	resuming() resuming
	examine(env environ.Env, ask Ask) (problem, fix string)
}

// resuming is how a CLI behaves when it goes on with a session.
type resuming struct {
	unknownSession string // what it prints on standard error if it has no such session
	// These figures cover the whole session, and not only this process.
	totalTokens, totalCost bool
}

// CLIs lists the built-in agents, in order of preference.
func CLIs() []string { return []string{"codex", "claude", "opencode"} }

// Lookup returns the runner of a name.
func Lookup(name string) (Runner, bool) {
	found, ok := map[string]cli{"codex": codex{}, "claude": claude{}, "opencode": opencode{}, Command: command{}, ACP: acpAgent{command{}}}[name]
	return Runner{found}, ok
}

// Request is what a round asks of an agent, apart from the prompt, which every
// agent reads from standard input.
type Request struct {
	Dir string // the working directory
	// OnDisk, if set, returns where deputy finds a path that the agent knows.
	OnDisk   func(path string) string
	Writable []string // further folders that the work needs to write
	Title    string
	Model    string
	Effort   string
	ReadOnly bool
	Session  string   // an earlier round's, to go on with
	Args     []string // the owner's further arguments
	Env      environ.Env

	// Confined means that deputy's sandbox is around the CLI, so that it needs none of its own.
	Confined bool
	Gateway  Gateway
	Readable []string // the folders of its skills
	Allowed  []string // the dangerous operations that the brief has lifted
	Scratch  string   // an empty folder for files that the CLI is to read
}

// Launch says how to start an agent.
type Launch struct {
	Args []string    // after the program's name
	Env  environ.Env // to set on top of the request's
	// Tidy, if set, undoes the CLI's own edits once it has ended.
	Tidy func() error
	// Turn is set for an ACP agent, which is told its task in a conversation.
	Turn *acp.Turn
}

// Ask runs the agent's program with arguments, and returns its output and whether it exited 0.
type Ask func(args ...string) (output string, ok bool)

// Install returns the command that installs the agent.
func (r Runner) Install() string { return r.install() }

// Variables names the variables of host that the agent needs for its login and
// endpoint. A trailing * matches any ending.
func (r Runner) Variables(host environ.Env) []string { return r.variables(host) }

// Leftovers returns globs for the files that the CLI itself leaves in a project.
func (r Runner) Leftovers() []string { return r.leftovers() }

// Launch returns the arguments and variables for a request.
func (r Runner) Launch(req Request) Launch { return r.launch(req) }

// OwnUsage returns what one process spent, given what it reported and what its session had spent before.
func (r Runner) OwnUsage(reported *facts.Usage, before facts.Usage) *facts.Usage {
	if reported == nil {
		return nil
	}
	own, how := *reported, r.resuming()
	// A lower total means that the CLI lost count, as when it was killed.
	if how.totalTokens && own.InputTokens >= before.InputTokens && own.OutputTokens >= before.OutputTokens {
		own.InputTokens -= before.InputTokens
		own.CachedInputTokens = max(0, own.CachedInputTokens-before.CachedInputTokens)
		own.OutputTokens -= before.OutputTokens
	}
	if how.totalCost && own.CostUSD >= before.CostUSD {
		own.CostUSD = math.Round((own.CostUSD-before.CostUSD)*1e9) / 1e9
	}
	return &own
}

// Examine returns what keeps an installed agent from working, such as a
// missing login, and how to mend it. Both are empty if nothing does.
func (r Runner) Examine(env environ.Env, ask Ask) (problem, fix string) { return r.examine(env, ask) }

func unlessLoggedIn(loggedIn bool, fix string) (string, string) {
	if loggedIn {
		return "", ""
	}
	return "not logged in", fix + "; a running daemon sees a new variable only after `deputy stop`"
}

// commandTimeoutMS lifts the two minutes that Claude Code and OpenCode give a
// shell command: builds take longer, and the run has a deadline of its own.
const commandTimeoutMS = "1800000" // 30 minutes

// withDefaults returns defaults, each with the value of env if that has one.
func withDefaults(env, defaults environ.Env) environ.Env {
	for name, value := range defaults {
		defaults[name] = cmp.Or(env[name], value)
	}
	return defaults
}

// option returns "--name=value", which no value can turn into another flag, or nothing.
func option(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name + "=" + value}
}
