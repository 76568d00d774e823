package terminal

import (
	"fmt"
	"time"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

const clearLine = "\r\x1b[K"

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Progress shows a run while it lasts: one live line on a terminal, and a line per state elsewhere.
type Progress struct {
	Printer
	frame int
	since time.Time
	state string
}

// Show draws the run as it is now.
func (p *Progress) Show(run api.Run) {
	state := string(run.State)
	if run.Round > 1 {
		state = fmt.Sprintf("round %d %s", run.Round, state)
	}
	if p.frame == 0 {
		p.since = run.CreatedAt
		if run.Round > 1 || run.Exit != (facts.Exit{}) { // it was dispatched long ago
			p.since = time.Now()
		}
	}
	if !p.Interactive {
		if state != p.state {
			p.Say("%s: %s", Short(run.RunID), state)
		}
		p.state = state
		return
	}
	width, _, err := term.GetSize(int(p.file.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	p.frame++
	spans := []Span{
		Cyan.Of("%c %s", spinner[p.frame%len(spinner)], state),
		Normal.Of(" %v", time.Since(p.since).Truncate(time.Second)),
		Dim.Of("  %s", run.Activity),
	}
	room := width - 1 // a line that wraps cannot be redrawn
	for i := range spans {
		spans[i].Text = truncate(spans[i].Text, room)
		room -= uniseg.StringWidth(spans[i].Text)
	}
	fmt.Fprint(p.file, clearLine+p.render(spans))
}

// Clear removes the live line.
func (p *Progress) Clear() {
	if p.frame > 0 {
		fmt.Fprint(p.file, clearLine)
	}
}

// truncate cuts s to a width in columns, marking the cut.
func truncate(s string, width int) string {
	if uniseg.StringWidth(s) <= width {
		return s
	}
	if width < 1 {
		return ""
	}
	for characters := uniseg.NewGraphemes(s); characters.Next(); {
		if width -= characters.Width(); width < 1 {
			end, _ := characters.Positions()
			return s[:end] + "…"
		}
	}
	return s
}
