package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

// Agent is a named way to start a coding agent.
type Agent struct {
	Runner  string            `yaml:"runner"`
	Command []string          `yaml:"command"` // the program and its leading arguments
	Args    []string          `yaml:"args"`    // added after the runner's own
	Model   string            `yaml:"model"`
	Effort  string            `yaml:"effort"`
	Env     map[string]string `yaml:"env"`
	// ExitGrace is how long the agent may linger after its turn has ended.
	ExitGrace Duration `yaml:"exit_grace"`

	Name string `yaml:"-"`
}

func (c *Config) completeAgents() error {
	if c.Agents == nil {
		c.Agents = map[string]Agent{}
	}
	for _, name := range runners.CLIs() {
		agent := c.Agents[name]
		agent.Runner = cmp.Or(agent.Runner, name)
		c.Agents[name] = agent
	}
	kinds := append(runners.CLIs(), runners.Command)
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		agent := c.Agents[name]
		agent.Name, agent.ExitGrace = name, cmp.Or(agent.ExitGrace, Duration(defaultExitGrace))
		if agent.Runner == "" && len(agent.Command) > 0 {
			agent.Runner = runners.Command
		}
		switch err := validName(name); {
		case err != nil:
			return c.ErrorAt([]string{"agents", name}, "%v", err)
		case name == brief.External:
			return c.ErrorAt([]string{"agents", name}, `the agent name "external" is reserved; choose another`)
		case !slices.Contains(kinds, agent.Runner):
			return c.ErrorAt([]string{"agents", name, "runner"}, "agent %s has the unknown runner %s; %s",
				text.Quote(name), text.Quote(agent.Runner), text.Choices(agent.Runner, kinds))
		case len(agent.Command) == 0 && agent.Runner == runners.Command:
			return c.ErrorAt([]string{"agents", name}, `agent %s has no program; add "command: [/path/to/program, argument]"`, text.Quote(name))
		case len(agent.Command) == 0:
			agent.Command = []string{agent.Runner}
		case strings.Contains(agent.Command[0], "/"):
			agent.Command = append([]string{c.resolvePath(agent.Command[0])}, agent.Command[1:]...)
		}
		if err := c.validEnv("agents", name, agent.Env); err != nil {
			return err
		}
		c.Agents[name] = agent
	}
	return nil
}

// AgentNames lists the built-in agents, then the owner's.
func (c *Config) AgentNames() []string {
	names := runners.CLIs()
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// AgentEnv returns the whole environment of an agent: what is allow-listed of
// host, then the project's env, then the agent's own.
func (c *Config) AgentEnv(agent Agent, host, project environ.Env) (environ.Env, error) {
	own, err := c.expandEnv("agents", agent.Name, agent.Env, host)
	if err != nil {
		return nil, err
	}
	runner, _ := runners.Lookup(agent.Runner) // checked when loading
	return host.Common().With(host.Pick(runner.Variables(host.With(own))...), project, own), nil
}

// FindProgram returns the path of an agent's program, or says how to install it.
func (c *Config) FindProgram(agent Agent, env environ.Env) (string, error) {
	program := agent.Command[0]
	if path, found := env.LookPath(program); found {
		return path, nil
	}
	problem := fmt.Sprintf("agent %s is not installed: %s is not on the daemon's PATH", text.Quote(agent.Name), text.Quote(program))
	if strings.Contains(program, "/") {
		problem = fmt.Sprintf("agent %s is not installed: %s is missing or not executable", text.Quote(agent.Name), text.Quote(program))
	}
	if runner, _ := runners.Lookup(agent.Runner); program == agent.Runner {
		return "", fmt.Errorf("%s; install it with `%s`, or if it is installed, run `deputy stop` from a shell that finds it", problem, runner.Install())
	}
	fix := "install it, or correct the command"
	if strings.Contains(program, " ") {
		fix = "write the command as a list, like [my-agent, --yes]"
	}
	return "", c.ErrorAt([]string{"agents", agent.Name, "command"}, "%s; %s", problem, fix)
}

// Installed reports whether an agent could be started now.
func (c *Config) Installed(agent Agent, host environ.Env) bool {
	env, err := c.AgentEnv(agent, host, nil)
	if err == nil {
		_, err = c.FindProgram(agent, env)
	}
	return err == nil
}

// Default names the agent for a brief that names none: default_agent, or else
// the first one that is installed, or else one that the owner has tried to set
// up, so that its error is shown. It is empty when there is none.
func (c *Config) Default(host environ.Env) string {
	if c.DefaultAgent != "" {
		return c.DefaultAgent
	}
	for _, name := range c.AgentNames() {
		if c.Installed(c.Agents[name], host) {
			return name
		}
	}
	for _, name := range c.AgentNames() {
		if key, _ := c.doc.Find("agents", name); key != nil {
			return name
		}
	}
	return ""
}
