package flags

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deputy/deputy/internal/lazy"
)

// step is one simple command of a script.
type step struct {
	// context is what stands between its exit code and the script's: a condition, a pipe, "|| true".
	context string
	words   []string
	line    int
	// chained means that it runs only if the step before it succeeded.
	chained bool
}

func (s step) String() string { return strings.Join(s.words, " ") }

// shellSteps flattens a script. One that is malformed has a step for each line.
func shellSteps(source string) (steps []step) {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return lineSteps(source)
	}
	r := shellReader{source: source}
	r.block(file.Stmts, "")
	return r.steps
}

func lineSteps(source string) (steps []step) {
	for i, line := range strings.Split(source, "\n") {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' && !strings.HasPrefix(words[0], "//") {
			steps = append(steps, step{words: words, line: i + 1})
		}
	}
	return steps
}

type shellReader struct {
	source string
	steps  []step
}

var dropQuotes = strings.NewReplacer(`"`, "", "'", "")

func (r *shellReader) text(n syntax.Node) string {
	end := min(int(n.End().Offset()), len(r.source))
	return dropQuotes.Replace(r.source[min(int(n.Pos().Offset()), end):end])
}

func (r *shellReader) block(statements []*syntax.Stmt, context string) {
	for _, statement := range statements {
		r.statement(statement, context)
	}
}

func (r *shellReader) statement(s *syntax.Stmt, context string) {
	if s.Negated || s.Background {
		context += "detached "
	}
	add := func(words ...string) {
		r.steps = append(r.steps, step{context: context, words: words, line: int(s.Pos().Line())})
	}
	switch command := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		var words []string
		for _, assignment := range command.Assigns {
			words = append(words, r.text(assignment))
		}
		for _, word := range command.Args {
			words = append(words, r.text(word))
		}
		add(words...)
	case *syntax.BinaryCmd:
		left, right := context, context
		switch command.Op {
		case syntax.OrStmt:
			if right += "otherwise "; !failsAgain().MatchString(r.text(command.Y)) {
				left += "excused "
			}
		case syntax.Pipe, syntax.PipeAll:
			left += "piped "
		}
		r.statement(command.X, left)
		first := len(r.steps)
		r.statement(command.Y, right)
		if first < len(r.steps) {
			r.steps[first].chained = command.Op == syntax.AndStmt
		}
	case *syntax.IfClause:
		for clause := command; clause != nil; clause = clause.Else {
			r.block(clause.Cond, context+"tested ")
			context += "if "
			r.block(clause.Then, context)
		}
	case *syntax.FuncDecl:
		if command.Name != nil {
			add("function", command.Name.Value)
		}
		r.statement(command.Body, context)
	case *syntax.Block:
		r.block(command.Stmts, context)
	case *syntax.Subshell:
		r.block(command.Stmts, context)
	case *syntax.ForClause:
		add(strings.Fields("for " + r.text(command.Loop))...)
		r.block(command.Do, context)
	default:
		add(strings.Fields(r.text(command))...)
	}
}

// failsAgain matches what follows || to pass a failure on, and not to excuse it.
var failsAgain = lazy.Regexp(`\b(exit|return)( +[1-9$]|\s*$|\s*[;}])|\b(false|fail\w*|die)\b|=1\b`)
