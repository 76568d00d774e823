package flags

import (
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
)

const lfsPointer = "version https://git-lfs.github.com/spec/"

// overwriteFlags finds the user's uncommitted work that the result no longer has.
func (c *change) overwriteFlags() (found []facts.Flag) {
	if c.Committed == nil || c.Uncommitted == nil {
		return nil
	}
	committed, uncommitted := newVersion(c.Committed), newVersion(c.Uncommitted)
	written := sync.OnceValue(c.writtenLines)
	for _, file := range c.Files {
		source, at := oldPath(file), place{path: file.Path}
		old, tracked := committed.read(source)
		if file.Status == "added" && !tracked {
			continue
		}
		users, present := uncommitted.read(source)
		if (tracked == present && old == users) || strings.HasPrefix(old, lfsPointer) || strings.HasPrefix(users, lfsPointer) {
			continue
		}
		result, kept := c.after.read(file.Path)
		if !kept && file.Status != "deleted" {
			continue // too large to tell
		}
		var what string
		switch added, lost := lostLines(old, users, result, written); {
		case !present && file.Status == "added" && result == old:
			what = "was restored, though you had deleted it"
		case !present:
		case tracked && kept && result == old && (added == 0 || lost*2 > added):
			what = "is back at the last commit, without your changes"
		case !kept && (added == 0 || lost*2 > added):
			what = "was deleted with your uncommitted work in it"
		case lost*2 > added:
			what = "lost most of the lines that you had not committed"
		}
		if what != "" {
			found = append(found, at.flag(facts.UserChangesOverwritten, "%s %s", file.Path, what))
		}
	}
	return found
}

// lostLines counts the lines that the user added, and those of them that were
// neither kept, nor edited, nor moved to another file.
func lostLines(committed, users, result string, written func() map[string]bool) (added, lost int) {
	old, current, now := lineSet(committed), lineSet(users), lineSet(result)
	newWords := map[string]bool{}
	for line := range now {
		if !current[line] && !old[line] {
			for _, word := range wordsOf(line) {
				newWords[word] = true
			}
		}
	}
	for line := range current {
		words := wordsOf(line)
		if old[line] || len(words) == 0 {
			continue
		}
		added++
		reused := 0
		for _, word := range words {
			if newWords[word] {
				reused++
			}
		}
		if !now[line] && reused*2 < len(words) && !isPlaceholder().MatchString(line) && !written()[line] {
			lost++
		}
	}
	return added, lost
}

// isPlaceholder matches a line that was left for the agent to replace.
var isPlaceholder = lazy.Regexp(`(?i)\b(todo|fixme|not ?implemented\w*|unimplemented)\b|^pass$|待实现`)

// writtenLines returns the lines that some file has gained.
func (c *change) writtenLines() map[string]bool {
	written := map[string]bool{}
	for _, file := range c.Files {
		if file.Binary || file.Status == "deleted" {
			continue
		}
		old := lineSet(c.before.text(oldPath(file)))
		for line := range lineSet(c.after.text(file.Path)) {
			written[line] = written[line] || !old[line]
		}
	}
	return written
}
