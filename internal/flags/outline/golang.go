package outline

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	gotoken "go/token"
	"path"
	"runtime"
	"slices"
	"sort"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

var goTestName = lazy.Regexp(`^(Test|Fuzz|Example)($|\P{Ll})`)

type goFile struct {
	*code
	base int // the position of the first byte
	// tables are the composite literals by the name that they were last given.
	tables map[string]*ast.CompositeLit
}

func parseGo(file, source string) (File, bool) {
	tree, err := parser.ParseFile(gotoken.NewFileSet(), "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return File{}, false
	}
	c, ok := scan(golang, source)
	if !ok {
		return File{}, false
	}
	g := goFile{c, int(tree.FileStart), map[string]*ast.CompositeLit{}}
	for _, decl := range tree.Decls {
		if vars, ok := decl.(*ast.GenDecl); ok {
			ast.Inspect(vars, func(n ast.Node) bool { g.noteTable(n); return true })
		}
	}
	outline := File{Excluded: goExclusion(file, source[:int(tree.Package)-g.base])}
	for _, decl := range tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil {
			continue
		}
		f := &Func{Name: fn.Name.Name, Leaf: fn.Name.Name, Line: g.at(g.span(fn).from).line}
		isTest := goTestName().MatchString(f.Name)
		g.walk(f, fn.Body, true, isTest)
		g.finish(f, g.span(fn.Body))
		if strings.HasPrefix(f.Name, "Example") {
			isTest = g.exampleOutput(f, fn.Body)
		}
		switch {
		case f.Name == "TestMain", f.Name == "init":
			if override := g.override(fn); override != nil {
				outline.Override = override
			}
		case isTest:
			outline.Tests = append(outline.Tests, f)
		default:
			outline.Helpers = append(outline.Helpers, f)
		}
	}
	return outline, true
}

func (g goFile) span(n ast.Node) span {
	index := func(pos gotoken.Pos) int {
		return sort.Search(len(g.tokens), func(i int) bool { return g.tokens[i].start >= int(pos)-g.base })
	}
	return span{index(n.Pos()), index(n.End())}
}

// callee returns the x and f of a call x.f(...) or f(...).
func callee(call *ast.CallExpr) (receiver, function string) {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		return "", fun.Name
	case *ast.SelectorExpr:
		if x, ok := fun.X.(*ast.Ident); ok {
			return x.Name, fun.Sel.Name
		}
		return "_", fun.Sel.Name
	}
	return "", ""
}

func callIn(statement ast.Stmt) *ast.CallExpr {
	if expr, ok := statement.(*ast.ExprStmt); ok {
		call, _ := expr.X.(*ast.CallExpr)
		return call
	}
	return nil
}

// walk reads a block. Where it is not live, no assertion counts. In the top
// block of a test or subtest, a return ends the test.
func (g goFile) walk(f *Func, block *ast.BlockStmt, live, top bool) {
	for i, statement := range block.List {
		if top && i < len(block.List)-1 && returnsSilently(statement) {
			f.Skips = append(f.Skips, Mark{"an early return", g.at(g.span(statement).from).line})
		}
		ast.Inspect(statement, func(n ast.Node) bool { return g.visit(f, n, live) })
		if _, returns := statement.(*ast.ReturnStmt); returns && !top {
			live = false
		}
	}
}

func returnsSilently(statement ast.Stmt) bool {
	if branch, ok := statement.(*ast.IfStmt); ok && len(branch.Body.List) == 1 {
		statement = branch.Body.List[0]
	}
	_, returns := statement.(*ast.ReturnStmt)
	return returns
}

func (g goFile) visit(f *Func, n ast.Node, live bool) (descend bool) {
	g.noteTable(n)
	switch n := n.(type) {
	case *ast.BlockStmt:
		g.walk(f, n, live, false)
		return false
	case *ast.RangeStmt:
		g.addRows(f, n.X)
	case *ast.CaseClause:
		if len(n.List) > 0 && slices.ContainsFunc(n.Body, fails) {
			g.assert(f, g.span(n.List[0]), Exact, 0, live)
		}
	case *ast.IfStmt:
		g.branch(f, n, live)
		return false
	case *ast.CallExpr:
		return g.visitCall(f, n, live)
	}
	return true
}

func fails(statement ast.Stmt) bool {
	call := callIn(statement)
	if call == nil {
		return false
	}
	receiver, function := callee(call)
	return among(function, "Error Errorf Fatal Fatalf Fail FailNow panic") && !among(receiver, "fmt http log")
}

func (g goFile) branch(f *Func, n *ast.IfStmt, live bool) {
	head := span{g.span(n).from + 1, g.span(n.Cond).to}
	strength, tolerance := g.failsWhen(n.Cond)
	if slices.ContainsFunc(n.Body.List, fails) {
		g.assert(f, head, strength, tolerance, live)
	} else if len(n.Body.List) == 1 && g.is(g.span(n.Body.List[0]).from, "continue") && g.singlesOut(n.Cond) {
		f.Skips = append(f.Skips, g.mark(g.span(n)))
	}
	inspect := func(part ast.Node) {
		if part != nil {
			ast.Inspect(part, func(n ast.Node) bool { return g.visit(f, n, live) })
		}
	}
	inspect(n.Init)
	inspect(n.Cond)
	g.walk(f, n.Body, live && strength != Vacuous, false)
	inspect(n.Else)
}

// singlesOut recognises row.field == literal.
func (g goFile) singlesOut(cond ast.Expr) bool {
	s := g.span(cond)
	return s.to-s.from == 5 && g.is(s.from+1, ".") && g.is(s.from+3, "==") && g.at(s.from+4).kind != name
}

// failsWhen judges the condition under which a test fails.
func (g goFile) failsWhen(cond ast.Expr) (strength Strength, tolerance float64) {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.Ident:
		if cond.Name == "false" {
			return Vacuous, 0
		}
	case *ast.UnaryExpr:
		if call, ok := cond.X.(*ast.CallExpr); ok {
			if _, function := callee(call); strings.Contains(function, "Equal") || function == "Is" {
				return g.comparison(g.args(g.span(call.Fun).to)), 0
			}
		}
	case *ast.BinaryExpr:
		left, right := g.span(cond.X), g.span(cond.Y)
		switch {
		case cond.Op == gotoken.LAND || cond.Op == gotoken.LOR:
			a, toleranceA := g.failsWhen(cond.X)
			b, toleranceB := g.failsWhen(cond.Y)
			if cond.Op == gotoken.LAND {
				return min(a, b, Loose), 0
			}
			return max(a, b), max(toleranceA, toleranceB)
		case g.isTautology(left, right):
			return Vacuous, 0
		case cond.Op == gotoken.NEQ && g.is(right.from, "nil") && strings.HasSuffix(strings.ToLower(g.text(left.to-1)), "err"):
			return Guard, 0
		case cond.Op == gotoken.NEQ:
			return Exact, 0
		case g.is(left.from, "math", ".", "Abs"):
			tolerance, _ = g.number(right)
			return Exact, tolerance
		}
	}
	return Loose, 0
}

func (g goFile) visitCall(f *Func, call *ast.CallExpr, live bool) (descend bool) {
	receiver, function := callee(call)
	whole, open := g.span(call), g.span(call.Fun).to
	args := g.args(open)
	takesT := len(args) > 0 && args[0].to == args[0].from+1 && among(g.text(args[0].from), "t tb")
	switch isT := among(receiver, "t tb f s _"); {
	case isT && among(function, "Skip Skipf SkipNow") && (receiver != "s" || len(args) > 0):
		f.Skips = append(f.Skips, g.mark(whole))
	case isT && among(function, "Error Errorf Fatal Fatalf Log Logf"):
		g.ignore(whole)
	case function == "Run" && len(args) == 2:
		if subtest, ok := call.Args[1].(*ast.FuncLit); ok {
			skips, title := len(f.Skips), g.at(open+1)
			g.walk(f, subtest.Body, live, true)
			if title.kind == quoted {
				f.Subtests = append(f.Subtests, Mark{title.text, title.line})
				f.CaseSkips += len(f.Skips) - skips
			}
			return false
		}
	case among(receiver, "assert require"):
		if takesT {
			args = args[1:]
		}
		strength, tolerance := g.testify(function, args)
		g.assert(f, span{open - 1, whole.to}, strength, tolerance, live)
	case live && function != "":
		g.call(f, open-1)
		f.Calls[len(f.Calls)-1].Asserts = takesT || (receiver == "s" && among(function, "Equal True False Len Contains"))
	}
	return true
}

func (g goFile) testify(function string, args []span) (strength Strength, tolerance float64) {
	switch function = strings.TrimSuffix(function, "f"); {
	case function == "NoError":
		return Guard, 0
	case function == "True" && len(args) > 0:
		return g.condition(args[0])
	case among(function, "InDelta InEpsilon") && len(args) > 2:
		tolerance, _ = g.number(args[2])
		return Exact, tolerance
	case strings.HasPrefix(function, "Equal"), among(function, "Exactly Same JSONEq ElementsMatch ErrorIs Len Nil Empty"):
		return g.comparison(args), 0
	}
	return Loose, 0
}

func (g goFile) noteTable(n ast.Node) {
	var target, value ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		target, value = n.Lhs[0], n.Rhs[0]
	case *ast.ValueSpec:
		if len(n.Values) > 0 {
			target, value = n.Names[0], n.Values[0]
		}
	}
	if id, ok := target.(*ast.Ident); ok {
		g.tables[id.Name], _ = value.(*ast.CompositeLit)
	}
}

func (g goFile) addRows(f *Func, over ast.Expr) {
	table, _ := over.(*ast.CompositeLit)
	if id, ok := over.(*ast.Ident); ok {
		table, g.tables[id.Name] = g.tables[id.Name], nil // its rows count once
	}
	if table == nil {
		return
	}
	header := g.span(table).from
	startsWithLabel := g.is(header, "[", "]", "struct", "{") && among(g.text(header+4), labelFields)
	for _, element := range table.Elts {
		row := g.span(element)
		if startsWithLabel && g.at(row.from+1).kind == quoted {
			g.ignore(span{row.from + 1, row.from + 2})
		}
		f.addRow(g.code, row)
	}
}

// exampleOutput reports whether an example has the comment that makes it a test.
func (g goFile) exampleOutput(f *Func, body *ast.BlockStmt) bool {
	_, output, found := strings.Cut(strings.ToLower(g.source[int(body.Lbrace)-g.base:int(body.Rbrace)-g.base]), "output:")
	output = strings.Join(strings.Fields(output), " ")
	f.Assertions = append(f.Assertions, Assertion{Code: Code{Mark{"Output: " + output, f.Line}, output, "output"}, Strength: Exact})
	f.Body += output
	return found
}

// override finds an os.Exit(0), or a TestMain that never hands its m on.
func (g goFile) override(fn *ast.FuncDecl) *Mark {
	body := g.span(fn.Body)
	params := fn.Type.Params.List
	runs, exits := fn.Name.Name != "TestMain", -1
	for i := body.from; i < body.to; i++ {
		if g.is(i, "os", ".", "Exit", "(", "0", ")") {
			exits = i
		}
		if len(params) > 0 && len(params[0].Names) > 0 && g.is(i, params[0].Names[0].Name) {
			runs = true
			if g.is(i-4, "os", ".", "Exit", "(") { // an earlier exit is that of a child process
				exits = -1
			}
		}
	}
	switch {
	case exits >= 0:
		return &Mark{fn.Name.Name + " exits with 0 whatever the tests do", g.at(exits).line}
	case !runs:
		return &Mark{"TestMain does not run the tests", g.at(body.from).line}
	}
	return nil
}

// goExclusion returns what keeps a file out of a plain build on this system.
func goExclusion(file, header string) *Mark {
	const platforms = "windows darwin linux freebsd netbsd openbsd plan9 solaris aix android ios js wasip1 386 amd64 arm arm64 riscv64 s390x ppc64le wasm"
	holds := func(tag string) bool {
		return tag == runtime.GOOS || tag == runtime.GOARCH || among(tag, "unix gc cgo") || strings.HasPrefix(tag, "go1.")
	}
	parts := strings.Split(strings.TrimSuffix(path.Base(file), "_test.go"), "_")
	if last := parts[len(parts)-1]; len(parts) > 1 && among(last, platforms) && !holds(last) {
		return &Mark{Text: "_" + last + " in the file's name"}
	}
	for i, line := range strings.Split(header, "\n") {
		if expr, err := constraint.Parse(line); err == nil && !expr.Eval(holds) {
			return &Mark{line, i + 1}
		}
	}
	return nil
}
