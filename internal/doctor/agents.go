package doctor

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

// askTime allows for OpenCode, which can take half a minute to start on a busy machine.
const askTime = 40 * time.Second

// CheckAgents examines the sandbox, the resources and each agent, in the environment that a run would have.
// Only trouble with the default agent is an error: nobody needs all three.
func CheckAgents(ctx context.Context, c *config.Config, host environ.Env) []api.Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	names, defaultAgent := c.AgentNames(), c.Default(host)
	report := make([]api.Diagnosis, len(names))
	var checks sync.WaitGroup
	var asked sync.Map
	for i, name := range names {
		checks.Go(func() {
			report[i] = checkAgent(ctx, c, c.Agents[name], host, &asked)
			if name == defaultAgent {
				report[i].Subject += " (default)"
			} else if report[i].Health == api.Broken {
				report[i].Health = api.Warning
			}
		})
	}
	checks.Wait()
	if defaultAgent == "" {
		report = append(report, broken("agents", "none is installed", "install one of those above"))
	}
	return slices.Concat(checkSandbox(c, host), checkResources(ctx, c, host), report)
}

// checkAgent starts a program once for all the profiles that share it, by way of asked.
func checkAgent(ctx context.Context, c *config.Config, agent config.Agent, host environ.Env, asked *sync.Map) api.Diagnosis {
	subject := "agent " + agent.Name
	if agent.Mistake != nil {
		return broken(subject, "its definition has a mistake, shown under resources", "")
	}
	env, err := c.AgentEnv(agent, host, nil)
	if err != nil {
		return broken(subject, err.Error(), "")
	}
	program, err := c.FindProgram(agent, env)
	if err != nil {
		return broken(subject, err.Error(), "")
	}
	if !slices.Contains(runners.CLIs(), agent.Runner) { // running it, even to ask its version, might start work
		return healthy(subject, program)
	}
	key := strings.Join(slices.Concat([]string{agent.Runner}, agent.Command, env.List()), "\x00")
	once, _ := asked.LoadOrStore(key, sync.OnceValue(func() api.Diagnosis { return askAgent(ctx, agent, program, env) }))
	diagnosis := once.(func() api.Diagnosis)()
	diagnosis.Subject = subject
	return diagnosis
}

func askAgent(ctx context.Context, agent config.Agent, program string, env environ.Env) api.Diagnosis {
	subject := "agent " + agent.Name
	ask := func(args ...string) (string, bool) {
		cmd := exec.CommandContext(ctx, program, slices.Concat(agent.Command[1:], args)...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = "/", env.List(), time.Second
		out, err := cmd.CombinedOutput()
		if err != nil && len(out) == 0 {
			return err.Error(), false
		}
		return strings.TrimSpace(text.Plain(string(out))), err == nil
	}
	version, starts := ask("--version")
	if !starts {
		return broken(subject, program+" does not start: "+text.Line(version, 300),
			"reinstall it; if it lacks node, run `deputy stop` from a shell whose PATH has it")
	}
	version = text.Line(version[strings.LastIndexByte(version, '\n')+1:], 100)
	runner, _ := runners.Lookup(agent.Runner)
	if problem, fix := runner.Examine(env, ask); problem != "" {
		return broken(subject, version+", "+problem, fix)
	}
	return healthy(subject, version+", logged in")
}
