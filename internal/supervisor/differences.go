package supervisor

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/view"
	"github.com/deputy/deputy/internal/workspace"
)

// A view is not quite the user's folder. This file mends the differences, or tells the reviewer of them.

// metAMount matches how programs complain of removing a layered folder, or of renaming one inside it.
var metAMount = lazy.Regexp(`(?i)resource busy|cross-device link|\bEBUSY\b|\bEXDEV\b|too large for defined data type`)

// clearWay makes copies of the layered folders if a command has failed for their being mounts. It is then worth running again.
func (s *supervisor) clearWay(ctx context.Context, at place, ran shellResult) bool {
	if ran.Success() || ran.Stopped || len(at.view.Layers) == 0 || !metAMount().MatchString(ran.end) {
		return false
	}
	folders := slices.Sorted(maps.Keys(at.view.Layers))
	named := slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return !strings.Contains(ran.end, path.Base(folder)) })
	if len(named) > 0 {
		folders = named
	}
	s.say("it needs a real copy of %s, and runs again with that", text.Some(folders))
	err := at.view.Solidify(ctx, folders)
	if err != nil {
		s.say("the copy failed: %v", err)
	}
	return err == nil
}

// mounts returns the prompt's section on the layered folders, for an agent that would otherwise take them for broken.
func (s *supervisor) mounts() string {
	if len(s.view.Layers) == 0 {
		return ""
	}
	return "\n## Mounted folders\n\nYou have private copies of " + text.Some(slices.Sorted(maps.Keys(s.view.Layers))) +
		". They are mount points: removing one empties it and then fails as busy, which does no harm.\n"
}

// leftOutOf names the user's files that a view lacks, and what brings them, or is empty.
func (s *supervisor) leftOutOf(v *view.View) string {
	missing := v.LeftOut()
	if len(missing) == 0 {
		return ""
	}
	var ways []string
	if name, inProject := strings.CutPrefix(missing[0], s.workspace.Subdir()); inProject {
		ways = append(ways, "`copy: ["+name+"]` to the project's settings")
	}
	if inSubmodule := s.workspace.RepoOf(missing[0]) != ""; !inSubmodule {
		ways = append(ways, "the line `/"+missing[0]+"` to "+workspace.IncludeFile)
	}
	note := "Runs do not get these files of yours, which are secret or too large: " + text.Some(missing) + "."
	if len(ways) == 0 {
		return note
	}
	return note + " To bring one, add " + strings.Join(ways, ", or ") + "."
}

// explainView says where the result's view may have made a difference to the checks.
func (c *checking) explainView(t *trial) {
	failsEitherWay := slices.ContainsFunc(c.seen.Outcomes, func(o checks.Outcome) bool {
		fails := func(r *checks.Result) bool { return r == nil || !r.Complete() || r.Failing() }
		return fails(o.Result) && fails(o.Base)
	})
	if leftOut := c.leftOutOf(t.at.view); failsEitherWay && leftOut != "" {
		c.status.Caveat("A check may fail for want of a file. " + leftOut + " Then verify.")
	}
	if unmovable := t.at.view.Unmovable; failsEitherWay && len(unmovable) > 0 {
		c.status.Caveat("The checks ran at another path, without " + text.Some(unmovable) + ", which CMake has tied to your own. Have the setup or a check configure it.")
	}
	if t.at.view.LeadsHome() {
		c.status.Caveat("The checks ran in a copy at another path, from where your own folder could be read. A path that leads back to it, " +
			"as from an editable install outside the project, would have had them test your files and not the change; `deputy doctor` says why.")
	}
}
