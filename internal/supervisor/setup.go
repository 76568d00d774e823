package supervisor

import (
	"context"
	"fmt"

	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

func (s *supervisor) setupSteps(at place) []setupStep {
	if s.spec.ReadOnly {
		return nil
	}
	if s.spec.Setup == nil {
		return inferSetup(at.root, at.dir)
	}
	var steps []setupStep
	for _, command := range s.spec.Setup {
		steps = append(steps, setupStep{command: command, dir: at.dir})
	}
	return steps
}

// runSetup installs what a new checkout needs.
func (s *supervisor) runSetup(ctx context.Context, at place) error {
	for _, step := range s.setupSteps(at) {
		fix := "mend the project's setup commands"
		if step.lockFile != "" {
			fix = "it was inferred from " + step.lockFile + `, so give the project a "setup" of its own, or "setup: []" for none`
			if at.log == round.SetupLog {
				s.note(fmt.Sprintf("No setup is given, so deputy inferred `%s` from %s.", step.command, step.lockFile))
			}
		}
		s.say("setup: %s", step.command)
		at.dir = step.dir
		result, err := s.shell(ctx, at, step.command, voice{s})
		if err != nil {
			return fmt.Errorf("setup failed: %w", err)
		}
		if !result.Success() {
			return fmt.Errorf("setup failed: `%s` ended with %s; %s\n%s", text.Line(step.command, 200), result.Describe(), fix, result.lastLines)
		}
	}
	return nil
}
