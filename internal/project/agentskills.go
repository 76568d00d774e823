package project

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/fsutil"
)

// maxSkillFolders bounds UsualSkills, for which a dispatch waits.
const maxSkillFolders = 2000

// UsualSkills returns the skills in the folders where agents look for them, with
// absolute paths. Unlike AllSkills, its time does not grow with the project.
func UsualSkills(root files.Root) (skills []api.Skill, notes []string) {
	return skillsOf(root, func(r *reader) []api.Skill {
		level := []string{"skills", "skill", ".github/skills"}
		for _, folder := range slices.Backward(agentFolders) {
			level = slices.Insert(level, 0, folder+"/skills", folder+"/skill")
		}
		var found skillList
		left := maxSkillFolders
		for depth := 0; depth <= maxLibraryDepth; depth++ {
			if left -= len(level); left < 0 {
				level = level[:len(level)+left]
				r.note("The search for skills stopped after %d files and folders, so some may be missing.", maxSkillFolders)
				left = 0
			}
			level = r.skillsIn(level, depth == 0, &found)
		}
		return found.skills
	})
}

// skillsIn adds the folders that are skills, and returns what lies in the others.
func (r *reader) skillsIn(folders []string, top bool, found *skillList) (below []string) {
	for _, folder := range folders {
		names := r.Names(folder)
		if i := slices.IndexFunc(names, isSkillFile); i >= 0 {
			if file, ok := r.text(path.Join(folder, names[i]), maxFrontMatter); ok {
				found.add(file.Path, file)
			}
			if !top {
				continue
			}
		}
		for _, name := range names {
			if inner := path.Join(folder, name); !isForeign(inner) && !isSkillFile(name) {
				below = append(below, inner)
			}
		}
	}
	return below
}

// AllSkills returns a project's skills as bootstrap finds them, with absolute paths.
func AllSkills(ctx context.Context, root files.Root) (skills []api.Skill, notes []string) {
	return skillsOf(root, func(r *reader) []api.Skill { return r.skills(ctx, Library{}) })
}

// skillsOf makes the paths of the skills that find returns absolute.
func skillsOf(root files.Root, find func(*reader) []api.Skill) (skills []api.Skill, notes []string) {
	skills, notes = withReader(root, find)
	dir := fsutil.RealPath(root.Dir)
	for i := range skills {
		skills[i].Path = filepath.Join(dir, skills[i].Path)
	}
	return skills, notes
}
