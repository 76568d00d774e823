package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/text"
)

// weigh tells the reviewer where the sandbox will be in a command's way, and refuses one that it would mislead.
func (s *supervisor) weigh(ctx context.Context, p *sandbox.Policy) error {
	found := p.Surprises()
	if len(found.Missing) > 0 {
		s.noteOnce("The sandbox cannot open what does not exist: " + text.Some(found.Missing) + ". Make it, or mend the project's settings.")
	}
	for _, path := range found.Unopened {
		s.noteOnce(fmt.Sprintf("The sandbox did not open %s, since a run could change the link that leads there; name %s in the project's settings.", path, fsutil.RealPath(path)))
	}
	if len(found.Programs) > 0 {
		s.noteOnce("The sandbox keeps what is on PATH read-only, here " + text.Some(found.Programs) +
			"; run `deputy stop` and use a shell without it on PATH, or list it under the project's writable.")
	}
	for _, path := range found.Covered { // an agent would take such files for deleted, and commit that
		if path == s.workspace.Root || s.workspace.Tracks(ctx, path) {
			return fmt.Errorf("the sandbox hides %s, which is a part of the project; use an isolated workspace, or list it under the project's writable", path)
		}
	}
	return nil
}

// noteIfShutOut explains a failure that looks like the sandbox's doing.
func (s *supervisor) noteIfShutOut(command, output string) {
	if s.confined() && strings.Contains(strings.ToLower(output), "read-only file system") {
		s.noteOnce(text.Quote(command) + " failed after a write that the sandbox refused. If it needs that path, list it under the project's writable, and verify.")
	}
}

func (s *supervisor) noteOnce(note string) {
	if !slices.Contains(s.confinement.noted, note) {
		s.confinement.noted = append(s.confinement.noted, note)
		s.note(note)
	}
}
