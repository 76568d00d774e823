package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/text"
)

// Patch writes a diff: byte for byte to a pipe or file, and in colour to a
// terminal, with control characters spelled out so that none hides from review.
func (p Printer) Patch(patch io.Reader) error {
	if !IsTerminal(p.file) {
		_, err := io.Copy(p.file, patch)
		return err
	}
	in, out := bufio.NewReaderSize(patch, 64<<10), bufio.NewWriter(p.file)
	var style Style
	for lineStart, inHeader := true, false; ; {
		part, err := in.ReadSlice('\n')
		line, complete := strings.CutSuffix(string(part), "\n")
		if lineStart {
			style, inHeader = patchStyle(line, inHeader)
		}
		fmt.Fprint(out, p.paint(style, visible(line)))
		if lineStart = complete; complete {
			fmt.Fprintln(out)
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return errors.Join(err, out.Flush())
		}
	}
}

func patchStyle(line string, inHeader bool) (style Style, stillInHeader bool) {
	switch {
	case strings.HasPrefix(line, "@@"):
		return Cyan, false
	case inHeader || strings.HasPrefix(line, "diff --git "):
		return Bold, true
	case strings.HasPrefix(line, "+"):
		return Green, false
	case strings.HasPrefix(line, "-"):
		return Red, false
	}
	return Normal, false
}

func visible(line string) string {
	var out strings.Builder
	for _, r := range line {
		switch {
		case r < ' ' && r != '\t':
			out.WriteString("^" + string(r+'@'))
		case r >= unicode.MaxASCII && text.Plain(string(r)) == "":
			fmt.Fprintf(&out, "<U+%04X>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
