package project

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/text"
)

const (
	skillFile      = "SKILL.md"
	maxSkills      = 5000
	maxFrontMatter = 16 << 10
	maxName        = 100
	maxDescription = 1536 // a ranking reads all of this, and a reply shows the start
	maxShown       = 500
	maxSkillPath   = 1 << 10
)

var (
	// agentFolders hold skills and are often ignored by git.
	agentFolders = []string{".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode"}
	// foreignFolders hold other people's files, whether git ignores them or not.
	foreignFolders = []string{"node_modules", "bower_components", "site-packages", "vendor", "testdata", ".venv", "venv", ".git"}
)

func isSkillFile(file string) bool { return strings.EqualFold(path.Base(file), skillFile) }

// skills returns the project's skills and then the library's. Of copies, the first counts.
func (r *reader) skills(ctx context.Context, library Library) []api.Skill {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	paths, err := r.Find(ctx, files.Finder{Wants: isSkillFile, Skips: isForeign, Keeps: holdsAgentSkills})
	var found skillList
	for _, name := range paths[:min(len(paths), maxSkills)] {
		if file, ok := r.text(name, maxFrontMatter); ok {
			found.add(name, file)
		}
	}
	global := library.list(ctx, r)
	library.read(r, global[:min(len(global), maxSkills)], &found)
	if cmp.Or(err, ctx.Err()) != nil || max(len(paths), len(global)) > maxSkills {
		r.note("The search for skills stopped at its limit (%d, or %s), so some may be missing.", maxSkills, text.Duration(patience))
	}
	return found.skills
}

// skillList keeps the first of a skill's copies.
type skillList struct {
	skills []api.Skill
	seen   map[[2]string]bool
}

func (l *skillList) add(name string, file files.Text) {
	if l.seen == nil {
		l.seen = map[[2]string]bool{}
	}
	skill := parseSkill(name, file.Content)
	if key := [2]string{skill.Name, skill.Description}; !l.seen[key] && api.Size(name) <= maxSkillPath {
		l.seen[key], l.skills = true, append(l.skills, skill)
	}
}

func isForeign(folder string) bool {
	parent, name := path.Split(folder)
	if parent = path.Base(parent); strings.HasSuffix(parent, "skills") {
		return name == "node_modules" // a skill may well be named vendor
	}
	return slices.Contains(foreignFolders, name) || (name == "worktrees" && slices.Contains(agentFolders, parent))
}

func holdsAgentSkills(folder string) bool {
	parts := strings.Split(folder, "/")
	i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(agentFolders, part) })
	return i >= 0 && (i == len(parts)-1 || strings.HasPrefix(parts[i+1], "skill"))
}
