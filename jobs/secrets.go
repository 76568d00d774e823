package jobs

import (
	"sync"
	"time"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/redact"
)

// A search of a project's files that is slower than slowSearch is not repeated for searchRest times as long.
const (
	slowSearch = 50 * time.Millisecond
	searchRest = 20
)

// secrets are all that the service has come across, in any project.
type secrets struct {
	redact.Masker
	mu       sync.Mutex
	settings *config.Config       // whose values are known
	restsTo  map[string]time.Time // by project
}

// Secrets returns what masks the replies. It goes on learning.
func (s *Service) Secrets() *redact.Masker { return s.secretsIn(s.settings.LastGood()) }

// secretsIn learns from the daemon's environment and from the settings, unless it has seen these.
func (s *Service) secretsIn(c *config.Config) *redact.Masker {
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	if s.secrets.settings == c {
		return &s.secrets.Masker
	}
	found := append(redact.Values(s.env), redact.InLogins(s.env)...)
	for _, project := range c.Projects {
		env, _ := c.ProjectEnv(project, s.env) // then no run gets it either
		found = append(found, redact.Values(env)...)
	}
	for _, agent := range c.Agents {
		env, _ := c.AgentEnv(agent, s.env, nil)
		found = append(found, redact.Values(env)...)
	}
	s.secrets.Add(found...)
	s.secrets.settings = c
	return &s.secrets.Masker
}

// SecretsOf is Secrets once it has learnt from a project's files as they are now. It is for whatever shows or records files.
func (s *Service) SecretsOf(projectID string) *redact.Masker {
	c := s.settings.LastGood()
	masker := s.secretsIn(c)
	project, err := config.Find(c.ProjectList(), projectID)
	s.secrets.mu.Lock()
	resting := time.Now().Before(s.secrets.restsTo[projectID])
	s.secrets.mu.Unlock()
	if err != nil || resting {
		return masker
	}
	start := time.Now()
	masker.Add(append(redact.InProject(project.Path, project.Copy), redact.InLogins(s.env)...)...)
	if took := time.Since(start); took > slowSearch {
		s.secrets.mu.Lock()
		defer s.secrets.mu.Unlock()
		if s.secrets.restsTo == nil {
			s.secrets.restsTo = map[string]time.Time{}
		}
		s.secrets.restsTo[projectID] = time.Now().Add(searchRest * took)
	}
	return masker
}
