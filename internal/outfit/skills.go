package outfit

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/project"
	"github.com/deputy/deputy/internal/resources"
	"github.com/deputy/deputy/internal/text"
)

// maxProjectSkills bounds the list in the prompt.
const maxProjectSkills = 100

// shelf is the skills of one place.
type shelf struct {
	skills []api.Skill
	notes  []string
}

func shelve(skills []api.Skill, notes []string) *shelf { return &shelf{skills, notes} }

// ownersSkills are those of the resources, and then of the folders in the settings.
func (s *stock) ownersSkills(ctx context.Context) *shelf {
	if s.ownersShelf == nil {
		var folders []string
		for _, catalog := range s.settings.Catalogs {
			folders = append(folders, catalog.SkillsDir())
		}
		s.ownersShelf = s.library(ctx, append(folders, s.settings.Skills...))
	}
	return s.ownersShelf
}

func (s *stock) library(ctx context.Context, folders []string) *shelf {
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !fsutil.Exists(folder) })
	return shelve(project.Library{Folders: folders, Private: s.root().Private}.Skills(ctx))
}

// projectSkills are those in the project's usual folders, and in its resources if it is trusted.
func (s *stock) projectSkills(ctx context.Context) *shelf {
	if s.project.Path == "" {
		return &shelf{}
	}
	if s.projectShelf == nil {
		s.projectShelf = shelve(project.UsualSkills(s.root()))
		if catalogs := s.settings.Catalogs; len(catalogs) > 1 {
			own := s.library(ctx, []string{catalogs[0].SkillsDir()})
			s.projectShelf = shelve(append(own.skills, s.projectShelf.skills...), append(own.notes, s.projectShelf.notes...))
		}
	}
	return s.projectShelf
}

// straySkills takes a walk of the whole project, so it is the last resort.
func (s *stock) straySkills(ctx context.Context) *shelf {
	if s.project.Path == "" {
		return &shelf{}
	}
	if s.strayShelf == nil {
		s.strayShelf = shelve(project.AllSkills(ctx, s.root()))
		// Those of the resources folder count only in a trusted project, where they are found before.
		s.strayShelf.skills = slices.DeleteFunc(s.strayShelf.skills, func(skill api.Skill) bool {
			return fsutil.Within(filepath.Join(s.root().Dir, resources.Folder), skill.Path)
		})
	}
	return s.strayShelf
}

func (s *stock) addProjectSkills(ctx context.Context, k *kit) {
	own := s.projectSkills(ctx)
	k.Warnings = append(k.Warnings, own.notes...)
	if len(own.skills) > maxProjectSkills {
		k.Warnings = append(k.Warnings, fmt.Sprintf("The project has %d skills, and the agent gets the first %d; choose among them with skills in its profile.", len(own.skills), maxProjectSkills))
	}
	for _, skill := range own.skills[:min(len(own.skills), maxProjectSkills)] {
		k.addSkill(skill)
	}
}

func (s *stock) addSkills(ctx context.Context, k *kit, p resources.Profile) error {
	for i, ref := range p.Skills {
		name := strings.TrimPrefix(strings.TrimSpace(ref.Ref), "skill/")
		skill, seen := s.findSkill(ctx, name)
		if seen == nil {
			k.addSkill(skill)
			continue
		}
		var known []string
		for _, skill := range seen.skills {
			known = append(known, skill.Name)
		}
		fix := s.unknown(name, known, "put it in resources/skills/NAME/SKILL.md")
		return p.Item("skills", i).Errorf(nil, "there is no skill %s; %s", text.Quote(name), strings.Join(append([]string{fix}, seen.notes...), " "))
	}
	return nil
}

// findSkill takes a skill's name or its folder's. The owner's come first, so that no commit can replace one.
// If there is none, it returns what it has seen.
func (s *stock) findSkill(ctx context.Context, name string) (_ api.Skill, seen *shelf) {
	seen = &shelf{}
	folder := path.Base(strings.TrimSuffix(name, "/SKILL.md"))
	for _, place := range []func(context.Context) *shelf{s.ownersSkills, s.projectSkills, s.straySkills} {
		here := place(ctx)
		i := slices.IndexFunc(here.skills, func(skill api.Skill) bool { return skill.Name == name })
		if i < 0 {
			i = slices.IndexFunc(here.skills, func(skill api.Skill) bool {
				return fold(skill.Name) == fold(name) || filepath.Base(filepath.Dir(skill.Path)) == folder
			})
		}
		if i >= 0 {
			return here.skills[i], nil
		}
		seen.skills = append(seen.skills, here.skills...)
		if len(seen.notes) == 0 && len(here.notes) > 0 {
			seen.notes = here.notes[:1]
		}
	}
	return api.Skill{}, seen
}

func (k *kit) addSkill(skill api.Skill) {
	given := equipment.Skill{Name: skill.Name, Description: skill.Description, File: fsutil.RealPath(skill.Path)}
	if !slices.Contains(k.Skills, given) {
		k.Skills = append(k.Skills, given)
	}
}
