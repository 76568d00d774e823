package supervisor

import (
	"context"
	"slices"

	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/gateway"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/runners"
)

// openGateway starts the agent's servers, and returns how to reach them.
func (s *supervisor) openGateway(ctx context.Context) (_ runners.Gateway, shut func(), err error) {
	file, err := s.openLog(round.GatewayLog)
	if err != nil {
		return runners.Gateway{}, nil, err
	}
	servers, log := s.envs.Equipment.Servers, round.NewActivity(file)
	tidy := func() {
		if slices.ContainsFunc(servers, func(server equipment.Server) bool { return len(server.Command) > 0 }) {
			s.noteSurvivors(proc.EndMarked(string(s.dir))) // if the agent never started, nothing else has done it
		}
		file.Close()
	}
	if len(servers) > 0 {
		s.say("starting the agent's tools")
	}
	g, err := gateway.Open(ctx, gateway.Config{
		Servers: servers, Workspace: s.workspace.Dir, OnDisk: s.view.OnDisk,
		Identity: s.envs.Agent.Pick("DEPUTY_RUN_ID", "DEPUTY_ROUND", proc.MarkVariable),
		ReadOnly: s.spec.ReadOnly, Confined: s.confined(), StartConfined: s.startConfined, Secrets: s.secrets,
		Ask: s.desk.ask, Approve: s.desk.approve, Active: func() { s.spoke.Store(true) },
		Log: func(kind, message string) {
			log.Add(kind, message)
			_ = log.Flush() // a full disk also fails the next status, which is reported
		},
	})
	if err != nil {
		tidy()
		return runners.Gateway{}, nil, err
	}
	s.secrets.Add(g.Access.Token)
	for _, note := range g.Notes {
		s.note(note)
	}
	return g.Access, func() { g.Close(); tidy() }, nil
}
