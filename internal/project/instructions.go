package project

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxInstructionFile  = 256 << 10
	maxInstructionFiles = 40
	maxDepth            = 5
	// A mention is weaker than an import, and could pull in a whole manual: those are followed
	// only this far, and for this many bytes in all.
	maxMentionDepth, maxMentioned = 2, 48 << 10
)

var instructionNames = []string{"AGENTS.md", "AGENT.md", "CLAUDE.md"}

// foldersTo returns the root and each folder on the way to a path, which need not exist.
func (r *reader) foldersTo(given string) ([]string, error) {
	name, info, err := r.Stat(given)
	if err != nil {
		return nil, err
	}
	if info == nil && name != "." {
		r.note("There is no %s yet.", text.Quote(name))
	} else if name != "." && info.IsDir() {
		name += "/"
	}
	folders := []string{"."}
	for folder := range fsutil.FoldersAround(name) {
		folders = append(folders, path.Clean(folder))
	}
	return folders, nil
}

// lead is an instruction file that is yet to be read.
type lead struct {
	path      string
	depth     int
	mentioned bool
}

// instructions returns the files of the folders, outermost first, and then those they point to. A text appears once.
func (r *reader) instructions(folders []string) (found []api.Instruction) {
	pending := r.instructionFiles(folders)
	seenPaths, seenTexts := map[string]bool{}, map[string]bool{"": true}
	var leftOut []string
	for mentionRoom := maxMentioned; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		if seenPaths[next.path] {
			continue
		}
		seenPaths[next.path] = true
		if len(found) == maxInstructionFiles || next.depth > maxDepth {
			leftOut = append(leftOut, next.path)
			continue
		}
		file, ok := r.text(next.path, maxInstructionFile)
		trimmed := strings.TrimSpace(file.Content)
		if !ok || seenTexts[trimmed] {
			continue
		}
		seenTexts[trimmed] = true
		if next.mentioned {
			if len(file.Content) > mentionRoom {
				leftOut = append(leftOut, next.path)
				continue
			}
			mentionRoom -= len(file.Content)
		}
		if file.Cut {
			r.note("Only the first %s of %s are given; read_file has the rest.", text.Size(maxInstructionFile), next.path)
		}
		found = append(found, api.Instruction{Path: next.path, Text: file.Content})
		pending = append(pending, r.leadsOf(next, file.Path, file.Content)...)
	}
	if len(leftOut) > 0 {
		r.note("The instructions also point to these files, which read_file gives: %s.", text.Some(leftOut))
	}
	return found
}

func (r *reader) instructionFiles(folders []string) (found []lead) {
	for _, folder := range slices.Insert(slices.Clone(folders), 1, ".claude") {
		names := r.Names(folder)
		for _, wanted := range instructionNames {
			for _, name := range names {
				if strings.EqualFold(name, wanted) {
					found = append(found, lead{path: path.Join(folder, name)})
				}
			}
		}
	}
	return found
}

// leadsOf returns the files that exist among those that a file points to, from its own folder or from the root.
func (r *reader) leadsOf(from lead, realPath, content string) (found []lead) {
	refs, cut := references(content, func(file string) bool {
		isInstruction := slices.ContainsFunc(instructionNames, func(name string) bool { return strings.EqualFold(name, path.Base(file)) })
		return isInstruction || (from.depth < maxMentionDepth && isGuide(file))
	})
	if cut {
		r.note("Only the first %d files that %s points to were looked for; read_file gives the others.", maxReferences, from.path)
	}
	for _, ref := range refs {
		name, refusal := r.locate(path.Dir(realPath), ref.path)
		switch {
		case name != "":
			found = append(found, lead{path: name, depth: from.depth + 1, mentioned: !ref.imported})
		case !ref.imported || runsOn(ref.path):
		case refusal != nil && (namesFile(ref.path) || !path.IsAbs(ref.path)): // @/components is an alias in code
			r.skipped("@"+ref.path+" in "+from.path, refusal)
		case namesFile(ref.path):
			r.note("@%s in %s was skipped: the project has no such file.", text.Abridge(ref.path, 150), from.path)
		}
	}
	return found
}

// locate returns the file that a path names from folder or from the root. Without one, it returns any refusal of the former.
func (r *reader) locate(folder, file string) (name string, refusal error) {
	places := []string{path.Join(folder, file), path.Join(".", file)}
	if path.IsAbs(file) {
		places[0] = file
	}
	for i, place := range places {
		name, info, err := r.Stat(place)
		if err == nil && info != nil && info.Mode().IsRegular() {
			return name, nil
		}
		if i == 0 {
			refusal = err
		}
	}
	return "", refusal
}

// namesFile tells an import that is surely meant as one from @someone, @scope/package or @app.route.
func namesFile(imported string) bool {
	first, _, _ := strings.Cut(imported, "/")
	return slices.Contains([]string{".", "..", "~"}, first) ||
		slices.Contains([]string{".md", ".mdc", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".toml"}, strings.ToLower(path.Ext(imported)))
}

// runsOn reports whether a Chinese sentence goes on after the name, which then has a shorter reading.
func runsOn(imported string) bool {
	return strings.ContainsFunc(path.Ext(imported), func(r rune) bool { return r > unicode.MaxASCII })
}

// isGuide reports whether a file that is only mentioned may hold instructions. A skill is read on demand.
func isGuide(file string) bool {
	name := strings.ToLower(path.Base(file))
	stem, _, _ := strings.Cut(name, ".")
	return slices.Contains([]string{".md", ".mdc", ".markdown", ".cursorrules"}, path.Ext(name)) &&
		!slices.Contains([]string{"skill", "readme", "changelog", "history", "license"}, stem)
}
