package supervisor

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/trees"
	"github.com/deputy/deputy/internal/workspace"
)

// The result's view has the user's build output, which is of the old code. A check that reads it, and does not build it, misses the change.

const scriptTypes = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"

// doubtProducts comes after the last check, and may leave the view without some of that output.
func (c *checking) doubtProducts(ctx context.Context, t *trial) error {
	var outdated, doubtful []string
	for _, folder := range slices.Sorted(maps.Keys(t.at.view.Workspace().Ignored)) {
		if workspace.ProductFolder(folder) != folder {
			continue
		}
		switch sources := c.sourcesOf(folder); {
		case len(sources) == 0 || t.built(folder) || !t.at.view.MayHaveRead(folder):
		case t.compilesScripts(folder, sources):
			outdated = append(outdated, folder)
		default: // it may as well hold downloaded tools, or come from other sources
			doubtful = append(doubtful, folder)
		}
	}
	if len(doubtful) > 0 {
		c.status.Caveat("The checks may have used your " + text.Some(doubtful) + ", built before the change, and so tested the old code. " +
			"Neither the setup nor a check builds it; if they need it, add its build to either.")
	}
	if unbuilt := c.builtOnlyByTheAgent(t); len(unbuilt) > 0 && len(doubtful)+len(outdated) == 0 {
		c.status.Caveat("The agent wrote to the ignored " + text.Some(unbuilt) + ", which neither the setup nor a check builds, " +
			"so the checks ran without that work. If they need it, add its build to either.")
	}
	return c.checkWithout(ctx, t, outdated)
}

// sourcesOf returns the agent's edits in the package of a product folder, apart from tests and documents.
func (c *checking) sourcesOf(folder string) []trees.Edit {
	pkg, _ := path.Split(path.Clean(folder))
	return slices.DeleteFunc(slices.Clone(c.edits), func(edit trees.Edit) bool {
		return !strings.HasPrefix(edit.Path, pkg) || flags.IsTestFile(edit.Path) || path.Ext(edit.Path) == ".md"
	})
}

// compilesScripts reports whether a product folder is that of a JavaScript package whose code has changed.
// Go, Cargo and Maven build what they test, but its runners do not.
func (t *trial) compilesScripts(folder string, sources []trees.Edit) bool {
	isScript := func(edit trees.Edit) bool { return text.Among(path.Ext(edit.Path), scriptTypes) }
	manifest := path.Join(t.at.view.Workspace().Root, folder, "../package.json")
	return path.Base(folder) != "bin" && fsutil.Exists(manifest) && slices.ContainsFunc(sources, isScript)
}

// checkWithout finds out which passes rest on some folders. Reading them proves little: Jest and linters read every file.
func (c *checking) checkWithout(ctx context.Context, t *trial, folders []string) error {
	if len(folders) == 0 {
		return nil
	}
	if err := t.at.view.Drop(folders); err != nil {
		return err
	}
	for i, check := range c.status.Checks {
		if check.Status != facts.CheckPassed {
			continue
		}
		c.say("check once more, without your %s: %s", text.Some(folders), check.Command)
		result, _, err := t.check(ctx, &facts.Check{Command: check.Command})
		if err != nil {
			return err
		}
		if result.Status != facts.CheckPassed {
			c.seen.Outcomes[i].RestsOn = folders
		}
	}
	return nil
}

// built reports whether a setup or a check has written to a folder.
func (t *trial) built(folder string) bool {
	return len(workspace.WrittenIn(t.at.view.Workspace().Root, folder, t.madeAt, workspace.IsScratch)) > 0
}

func (c *checking) builtOnlyByTheAgent(t *trial) []string {
	writes, _ := evidence.ReadWrites(c.dir) // the flags report an unreadable file
	folders := map[string]bool{}
	for place := range writes.Files {
		folders[workspace.ProductFolder(place)] = true
	}
	delete(folders, "")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(folders)), t.built)
}
