package supervisor

import (
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// The skills are listed in the prompt, with each CLI's own search for them off. That gives every agent the same ones.

const skillsLead = "\n## Skills\n\nWhen the task fits one of these, read its file first and follow it. Paths in it start at its folder.\n\n"

// skills returns the prompt's section on the agent's skills, and their folders outside the workspace.
func (s *supervisor) skills() (section string, folders []string) {
	if len(s.envs.Equipment.Skills) == 0 {
		return "", nil
	}
	var list strings.Builder
	for _, skill := range s.envs.Equipment.Skills {
		file, w := skill.File, s.workspace
		if rest, inside := strings.CutPrefix(file, w.Source+"/"); inside && fsutil.Exists(filepath.Join(w.Root, rest)) {
			file = filepath.Join(s.view.Root, rest)
		} else {
			folders = append(folders, filepath.Dir(file))
		}
		list.WriteString("- " + text.Line(skill.Name, 200) + ": " + text.Line(skill.Description, 1500) + " (" + text.Line(file, 4096) + ")\n")
	}
	return skillsLead + list.String(), folders
}
