package checks

import (
	"bufio"
	"os"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/testreport"
)

const maxPatchLine = 16 << 20

var (
	filterWord = lazy.Regexp(`[\pL\pN_]+`)
	// A filter's operators, and words that most lines of tests have.
	commonWords = []string{"and", "or", "not", "test", "tests", "js", "ts"}
)

// mayHaveCaused reports whether a patch may have taken away what a command lacks. In doubt it has.
func mayHaveCaused(patchFile string, mistake testreport.Mistake) bool {
	if mistake.Kind == testreport.BadSyntax {
		return false
	}
	patch, err := os.Open(patchFile)
	if err != nil {
		return true
	}
	defer patch.Close()

	clues := cluesTo(mistake)
	lines := bufio.NewScanner(patch)
	lines.Buffer(nil, maxPatchLine)
	var header string
	for lines.Scan() {
		line := strings.ToLower(lines.Text())
		if strings.HasPrefix(line, "diff --git ") {
			header = line
		}
		if strings.HasPrefix(line, "deleted file mode ") || strings.HasPrefix(line, "old mode ") {
			line = header // no other line names an empty or binary file, or one that only lost its mode
		} else if !couldBreak(line, mistake.Kind) {
			continue
		}
		mentioned := slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(line, clue) })
		if mentioned || len(clues) == 0 {
			return true
		}
	}
	return lines.Err() != nil
}

// couldBreak reports whether a line of a patch removes something, or names a file that had something to lose.
func couldBreak(line string, kind testreport.MistakeKind) bool {
	if line == "--- /dev/null" {
		return false
	}
	if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "rename from ") {
		return true
	}
	// A script can also gain a call of a missing program.
	return kind == testreport.NoProgram && strings.HasPrefix(line, "+")
}

// cluesTo returns the words, in lower case, that a patch has if it touches what a command lacks.
func cluesTo(mistake testreport.Mistake) []string {
	name := strings.ToLower(mistake.Name)
	if mistake.Kind == testreport.NoTests {
		words := filterWord().FindAllString(name, -1)
		return slices.DeleteFunc(words, func(word string) bool { return slices.Contains(commonWords, word) })
	}
	// The last part of a path, a test's ID or a module.
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/:*", r) })
	for _, part := range slices.Backward(parts) {
		if part == "..." {
			continue
		}
		return []string{part, strings.ReplaceAll(part, ".", "/")}
	}
	return nil
}
