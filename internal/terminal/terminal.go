// Package terminal shows deputy's replies to a person. Whatever came from a
// user or an agent is made plain before it is written.
package terminal

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// Style is an SGR parameter.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Printer writes to standard output or standard error.
type Printer struct {
	file *os.File
	// Interactive means that a person is watching, on a terminal that can redraw a line.
	Interactive bool
	// Fleet means that a suggested command needs --fleet to reach the same runs.
	Fleet  bool
	colour bool
}

// For returns a printer that uses colour only on a terminal, and not under NO_COLOR.
func For(file *os.File) Printer {
	interactive := IsTerminal(file) && os.Getenv("TERM") != "dumb"
	return Printer{file: file, Interactive: interactive, colour: interactive && os.Getenv("NO_COLOR") == ""}
}

// Deputy is how a suggested command begins.
func (p Printer) Deputy() string {
	if p.Fleet {
		return "deputy --fleet"
	}
	return "deputy"
}

// IsTerminal reports whether file is one.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Span is text in a style.
type Span struct {
	Style Style
	Text  string
}

// Of formats a span.
func (s Style) Of(format string, args ...any) Span { return Span{s, fmt.Sprintf(format, args...)} }

func (p Printer) render(spans []Span) string {
	var out strings.Builder
	for _, span := range spans {
		out.WriteString(p.paint(span.Style, text.Plain(span.Text)))
	}
	return out.String()
}

func (p Printer) paint(style Style, s string) string {
	if !p.colour || style == Normal || s == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}

// Print writes spans.
func (p Printer) Print(spans ...Span) { fmt.Fprint(p.file, p.render(spans)) }

// Line writes spans and a newline.
func (p Printer) Line(spans ...Span) { fmt.Fprintln(p.file, p.render(spans)) }

// Say writes a line without a style.
func (p Printer) Say(format string, args ...any) { p.Line(Normal.Of(format, args...)) }

// JSON writes a reply as its tool returns it, on one line.
func (p Printer) JSON(reply any) error {
	data, err := api.Encode(reply)
	if err != nil {
		return err
	}
	// JSON lets these through, and a terminal obeys them.
	unsafe := regexp.MustCompile(`[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
	escaped := unsafe.ReplaceAllStringFunc(string(data), func(s string) string { return fmt.Sprintf(`\u%04x`, []rune(s)[0]) })
	_, err = fmt.Fprintln(p.file, escaped)
	return err
}

// Table writes rows in columns that line up, Chinese text too.
func (p Printer) Table(rows [][]Span) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i].Text = text.Line(row[i].Text, 4<<10)
			widths[i] = max(widths[i], uniseg.StringWidth(row[i].Text))
		}
	}
	for _, row := range rows {
		var line []Span
		for i, cell := range row[:len(row)-1] {
			line = append(line, cell, Span{Text: strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell.Text)+2)})
		}
		p.Line(append(line, row[len(row)-1])...)
	}
}

// Header returns the first row of a table.
func Header(names ...string) []Span {
	row := make([]Span, len(names))
	for i, name := range names {
		row[i] = Span{Dim, name}
	}
	return row
}

// Short returns the prefix by which people name a run.
func Short(runID string) string { return runID[:min(len(runID), 8)] }

// ShellQuote makes s one word of a command that the user may paste.
func ShellQuote(s string) string {
	if !strings.ContainsAny(s, " \t\n'\"\\$`&|;<>()*?[]{}#~!") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// elapsed rounds a time to what a person cares about.
func elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
