package project

import (
	"crypto/sha256"
	"fmt"
	"path"
	"sort"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

const (
	// The first page has this many skills, within this many bytes, however long the instructions are.
	bestSkills, bestSkillsRoom = 5, 3 << 10
	// reserve is the part of a reply that is kept for its cursor and its advice.
	reserve = 512
)

// contents is what the pages of a bootstrap hold between them.
type contents struct {
	instructions []api.Instruction
	skills       []api.Skill
}

// bookmark is how far the earlier pages got. As text it is a cursor.
type bookmark struct {
	file, offset int
	skill, named int // how many skills were described, and how many at least named
	version      string
}

const bookmarkFormat = "%d.%d.%d.%d.%s"

// page fills the room that reply has left.
func (c contents) page(reply api.Bootstrap, cursor string) (api.Bootstrap, error) {
	at, err := c.resume(cursor)
	if err != nil {
		return api.Bootstrap{}, err
	}
	reply.SkillCount, reply.Instructions, reply.Skills = len(c.skills), []api.Instruction{}, []api.Skill{}
	room := func() int { return api.MaxReply - reserve - api.Size(reply) }
	if cursor == "" {
		reply.Skills = fit(c.skills[:min(len(c.skills), bestSkills)], bestSkillsRoom)
	} else {
		reply.OtherSkills = c.takeNames(&at, room())
	}
	reply.Instructions = c.takeInstructions(&at, room())

	rest := c.skills[at.skill+len(reply.Skills):]
	more := fit(rest, room())
	if cursor == "" && len(more) < len(rest) { // every name comes before further descriptions
		more = fit(rest, room()-api.Size(groupNames(rest)))
	}
	reply.Skills = append(reply.Skills, more...)
	at.skill += len(reply.Skills)
	if at.named = max(at.named, at.skill); cursor == "" {
		reply.OtherSkills = c.takeNames(&at, room())
	}

	switch reply.More = at.file < len(c.instructions) || at.skill < len(c.skills); {
	case at.file < len(c.instructions):
		reply.Next = "The instructions go on: repeat the call with next_cursor as cursor before you change anything."
	case at.named < len(c.skills):
		reply.Next = "Follow the instructions, and read_file the path of any skill that fits; if none does, repeat the call with next_cursor as cursor for the names of the other skills."
	case reply.More:
		reply.Next = "Follow the instructions, and read_file the path of any skill that fits; only if none does, repeat the call with next_cursor as cursor for the other descriptions."
	case len(c.skills) > 0:
		reply.Next = "Follow the instructions, and read_file the path of any skill that fits the task."
	default:
		reply.Next = "Look at the code with search_files and read_file, and follow any instructions above."
	}
	if reply.Overview != nil && len(reply.OpenRuns) > 0 {
		reply.Next += " If one of open_runs is this task, poll it and go on there."
	}
	if reply.More {
		reply.NextCursor = fmt.Sprintf(bookmarkFormat, at.file, at.offset, at.skill, at.named, at.version)
	}
	return reply, nil
}

func (c contents) resume(cursor string) (bookmark, error) {
	hash := sha256.New()
	fmt.Fprint(hash, c.instructions, c.skills)
	start := bookmark{version: fmt.Sprintf("%.6x", hash.Sum(nil))}
	if cursor == "" {
		return start, nil
	}
	var at bookmark
	_, err := fmt.Sscanf(cursor, bookmarkFormat, &at.file, &at.offset, &at.skill, &at.named, &at.version)
	switch {
	case err != nil || len(at.version) != len(start.version):
		return at, api.BadCursor(cursor)
	case at.version != start.version:
		return at, api.Errorf(api.Stale, "the instructions or skills are not those of the previous page; give the same task and path with the cursor, or start again without one")
	case min(at.file, at.offset, at.skill, at.named) < 0, max(at.skill, at.named) > len(c.skills), at.file < len(c.instructions) && at.offset > len(c.instructions[at.file].Text):
		return at, api.BadCursor(cursor)
	}
	return at, nil
}

// takeInstructions returns what fits room, cut at a line's end where it can, and moves at past it.
func (c contents) takeInstructions(at *bookmark, room int) []api.Instruction {
	const leastPart = 200
	taken := []api.Instruction{}
	for ; at.file < len(c.instructions); at.file, at.offset = at.file+1, 0 {
		part := api.Instruction{Path: c.instructions[at.file].Path, Continues: true}
		rest := c.instructions[at.file].Text[at.offset:]
		part.Text = text.Head(rest, room-api.Size(part)-1)
		if len(part.Text) < len(rest) {
			if end := strings.LastIndexByte(part.Text, '\n') + 1; end > len(part.Text)/2 {
				part.Text = part.Text[:end]
			}
			if len(part.Text) < leastPart {
				return taken
			}
			at.offset += len(part.Text)
			return append(taken, part)
		}
		part.Continues = false
		taken, room = append(taken, part), room-api.Size(part)-1
	}
	return taken
}

// takeNames returns the names that fit room, of the skills that no page has had, and moves at past them.
func (c contents) takeNames(at *bookmark, room int) []api.SkillGroup {
	rest := c.skills[at.named:]
	n := sort.Search(len(rest), func(i int) bool { return api.Size(groupNames(rest[:i+1])) > room })
	at.named += n
	return groupNames(rest[:n])
}

func groupNames(skills []api.Skill) (groups []api.SkillGroup) {
	places := map[string]int{}
	for _, skill := range skills {
		folder, file := path.Split(skill.Path)
		pattern := path.Join(folder, "..", "*", file)
		if folder == "" {
			pattern = path.Join("*", file)
		}
		i, known := places[pattern]
		if !known {
			i, places[pattern] = len(groups), len(groups)
			groups = append(groups, api.SkillGroup{Path: pattern})
		}
		groups[i].Names = append(groups[i].Names, path.Base(folder))
	}
	return groups
}
