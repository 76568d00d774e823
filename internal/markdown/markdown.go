// Package markdown writes Markdown in which text from users and agents stays text.
package markdown

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const maxInline = 1 << 10

// Doc is a sequence of blocks.
type Doc struct{ blocks []string }

func (d *Doc) String() string { return strings.Join(d.blocks, "\n\n") + "\n" }

// Text adds a paragraph or heading as it is. Its arguments must have been made safe.
func (d *Doc) Text(format string, args ...any) {
	d.blocks = append(d.blocks, fmt.Sprintf(format, args...))
}

// Block adds text in a code fence, unless it is empty.
func (d *Doc) Block(content string) {
	if block := fenced(content); block != "" {
		d.blocks = append(d.blocks, block)
	}
}

// List adds at most limit items of a list that has total.
func (d *Doc) List(total, limit int, items []string) {
	var lines []string
	for _, item := range items[:min(len(items), limit)] {
		lines = append(lines, "- "+strings.ReplaceAll(item, "\n", "\n  "))
	}
	if total > len(lines) {
		lines = append(lines, fmt.Sprintf("- and %d more", total-len(lines)))
	}
	d.blocks = append(d.blocks, strings.Join(lines, "\n"))
}

// Table adds a table whose first row is its header.
func (d *Doc) Table(rows [][]string) {
	var lines []string
	for i, row := range rows {
		// A table is cut into cells before anything else is read, code spans included.
		cells := Each(row, func(cell string) string { return strings.ReplaceAll(cell, "|", `\|`) })
		if lines = append(lines, "| "+strings.Join(cells, " | ")+" |"); i == 0 {
			lines = append(lines, strings.Repeat("|---", len(row))+"|")
		}
	}
	d.blocks = append(d.blocks, strings.Join(lines, "\n"))
}

// Each renders every item of a list.
func Each[T any](items []T, render func(T) string) []string {
	rendered := make([]string, len(items))
	for i, item := range items {
		rendered[i] = render(item)
	}
	return rendered
}

// Code returns s on one line as a code span, in which no markup, link or mention works.
func Code(s string) string {
	s = text.Clip(strings.TrimSpace(strings.ReplaceAll(text.Plain(s), "\n", " ")), maxInline)
	ticks := strings.Repeat("`", longestTicks(s)+1)
	if s == "" || strings.HasPrefix(s, "`") || strings.HasSuffix(s, "`") {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// Words returns s on one line, as it is if it can hold no markup, and otherwise as Code.
func Words(s string) string {
	if s = text.Line(s, maxInline); strings.ContainsAny(s, "\\`*_[]<>&~@#$:") || strings.Contains(s, "www.") {
		return Code(s)
	}
	return s
}

func fenced(content string) string {
	if content = strings.Trim(text.Plain(content), "\n"); strings.TrimSpace(content) == "" {
		return ""
	}
	fence := strings.Repeat("`", max(3, longestTicks(content)+1))
	return fence + "text\n" + content + "\n" + fence
}

func longestTicks(s string) (longest int) {
	run := 0
	for _, b := range []byte(s) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// Failure renders a failed test as an item of a list.
func Failure(f facts.Failure) string {
	item := Code(f.Test)
	if f.File != "" {
		item += " at " + Code(Place(f.File, f.Line))
	}
	if f.AlreadyFailing {
		item += " (it failed before the change too)"
	}
	return strings.TrimSuffix(item+"\n"+fenced(f.Message), "\n")
}

// Problem renders a compiler's or linter's error as an item of a list.
func Problem(p facts.Problem) string { return Code(Place(p.File, p.Line) + ": " + p.Message) }

// Place returns "file:line", or the file alone.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}
