package supervisor

import (
	"context"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

// openFacades gives the agent its CLI's folders. The function that it returns may be called after an error too.
func (s *supervisor) openFacades() (shut func(), err error) {
	c := &s.confinement
	shut = func() {
		for _, facade := range c.facades {
			if err := facade.Close(); err != nil {
				s.note(fmt.Sprintf("The agent's folder %s was not put in order; you may have to log in again: %v", facade.Path, err))
			}
		}
		c.facades = nil
	}
	if !s.confined() {
		return shut, nil
	}
	for _, folder := range s.runner.Folders(s.envs.Agent, s.workdir()) {
		facade, err := sandbox.Open(folder, s.spec.Sandbox.Folder, func() { s.secrets.Add(redact.InLogins(s.envs.Agent)...) })
		if err != nil {
			return shut, err
		}
		c.facades = append(c.facades, facade)
	}
	return shut, nil
}

// settleMemory asks whether what the agent wrote to its lasting instructions is to be kept. It returns what cut its wait short.
func (s *supervisor) settleMemory(ctx context.Context) error {
	var changes []sandbox.Change
	for _, facade := range s.confinement.facades {
		found, err := facade.Changes()
		if changes = append(changes, found...); err != nil {
			s.note("What the agent wrote to its memory was dropped: " + err.Error())
		}
	}
	if len(changes) == 0 {
		return nil
	}
	var paths []string
	var patch strings.Builder
	for _, c := range changes {
		paths = append(paths, c.Path)
		_, hunks, _ := strings.Cut(string(diff.Diff(c.Path, c.Before, c.Path, c.After)), "\n")
		patch.WriteString(hunks)
	}
	const lead = "The agent has ended, and wants to keep this change to what all its later sessions read:\n"
	asks := ctx.Err() == nil && !s.spec.ReadOnly
	if !asks || s.desk.approve(ctx, equipment.Subject{Server: equipment.Memory, Tool: "write"}, lead+patch.String()) != nil {
		s.note("The agent's change to its memory was not approved, and was dropped: " + text.Some(paths))
		if asks {
			return context.Cause(ctx)
		}
		return nil
	}
	for _, c := range changes {
		if err := c.Keep(); err != nil {
			s.note("The agent's change to its memory was approved, but could not be kept: " + err.Error())
		} else {
			s.note("The agent's change to " + c.Path + " was approved and kept.")
		}
	}
	return nil
}

// rescueLogins keeps a token that the agent refreshed after its supervisor had died.
func (s *supervisor) rescueLogins() {
	if !s.confined() {
		return
	}
	for _, folder := range runners.AllFolders(s.envs.Agent, runners.Workdir{Shown: s.spec.Project, OnDisk: s.spec.Project}) {
		if err := folder.RescueLogin(s.spec.Sandbox.Folder); err != nil {
			s.note("The agent's new login could not be kept, so you may have to log in again: " + err.Error())
		}
	}
}
