//go:build mutation

package mutation

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// switches is added to each rewritten package. $MUTANT turns one mutant on. Without it,
// each mutant that would have changed a value is noted in the file $MUTANTS_REACHED.
const switches = `
import ("fmt"; "os"; "strconv"; "sync")

var mutantOn, _ = strconv.Atoi(os.Getenv("MUTANT"))
var mutantsReached sync.Map

func mutantReached(id int) {
	if mutantOn != 0 { return }
	if _, again := mutantsReached.LoadOrStore(id, true); again { return }
	f, err := os.OpenFile(os.Getenv("MUTANTS_REACHED"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil { panic(err) }
	defer f.Close()
	fmt.Fprintln(f, id)
}

func mutantSees(id int, forced, actual bool) bool {
	if forced != actual { mutantReached(id) }
	return actual
}

func mutantRow[D, S, V any](id int, check func(D, S) *V) func(D, S) *V {
	return func(d D, s S) *V {
		if mutantOn == id { return nil }
		v := check(d, s)
		if v != nil { mutantReached(id) }
		return v
	}
}
`

type mutant struct {
	id             int
	at             token.Position
	operator, text string
}

func (m mutant) String() string { return fmt.Sprintf("%s: %s: %s", m.at, m.operator, m.text) }

type insertion struct {
	offset int
	text   string
}

// rewriter puts every mutant of one file into its source, each behind its switch.
type rewriter struct {
	files         *token.FileSet
	source        string
	mutants       []mutant
	opens, closes []insertion
}

// rewrite returns the new source, and adds the file's mutants to those given.
func rewrite(name, source string, mutants []mutant) (string, []mutant, error) {
	w := &rewriter{files: token.NewFileSet(), source: source, mutants: mutants}
	file, err := parser.ParseFile(w.files, name, source, 0)
	if err != nil {
		return "", nil, err
	}
	ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
		w.mutateCondition(node, parents)
		if list, ok := node.(*ast.CompositeLit); ok && name == "plan/rules/decide.go" {
			w.mutateRows(list)
		}
		return true
	})

	// What was opened last is closed first.
	slices.Reverse(w.closes)
	insertions := append(w.closes, w.opens...)
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var out strings.Builder
	done := 0
	for _, in := range insertions {
		out.WriteString(source[done:in.offset] + in.text)
		done = in.offset
	}
	return out.String() + source[done:], w.mutants, nil
}

func (w *rewriter) mutateCondition(node ast.Node, parents []ast.Node) {
	switch n := node.(type) {
	case *ast.IfStmt:
		w.force("if", n.Cond, true, false)
	case *ast.ForStmt:
		if n.Cond != nil {
			w.force("for", n.Cond, false)
		}
	case *ast.CaseClause:
		if s, ok := parents[len(parents)-2].(*ast.SwitchStmt); ok && s.Tag == nil {
			for _, condition := range n.List {
				w.force("case", condition, true, false)
			}
		}
	case *ast.ReturnStmt:
		types := resultTypes(parents)
		for i, result := range n.Results {
			if name, ok := types[i].(*ast.Ident); ok && name.Name == "bool" && len(types) == len(n.Results) {
				w.force("return", result, true, false)
			}
		}
	case *ast.BinaryExpr:
		if n.Op != token.LAND && n.Op != token.LOR {
			return
		}
		// To force an operand of && true, or one of || false, is to drop it.
		for _, operand := range []ast.Expr{n.X, n.Y} {
			if chain, ok := operand.(*ast.BinaryExpr); !ok || chain.Op != n.Op {
				w.force("operand", operand, n.Op == token.LAND)
			}
		}
	}
}

// resultTypes returns those of the innermost function.
func resultTypes(parents []ast.Node) (types []ast.Expr) {
	var signature *ast.FuncType
	for _, parent := range parents {
		switch f := parent.(type) {
		case *ast.FuncDecl:
			signature = f.Type
		case *ast.FuncLit:
			signature = f.Type
		}
	}
	if signature.Results == nil {
		return nil
	}
	for _, field := range signature.Results.List {
		types = append(types, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
	}
	return types
}

// mutateRows makes each rule of a list, and each of the grounds, object to nothing.
func (w *rewriter) mutateRows(list *ast.CompositeLit) {
	for _, element := range list.Elts {
		var check ast.Expr
		switch row := element.(type) {
		case *ast.CompositeLit:
			check = row.Elts[1]
		case *ast.KeyValueExpr:
			check = row.Value
		default:
			continue
		}
		w.wrap(check, fmt.Sprintf("mutantRow(%d, ", w.add("row removed", check)), ")")
	}
}

func (w *rewriter) force(what string, e ast.Expr, values ...bool) {
	for _, value := range values {
		if w.text(e) == fmt.Sprint(value) {
			continue
		}
		id := w.add(fmt.Sprint(what, " ", value), e)
		if value {
			w.wrap(e, fmt.Sprintf("(mutantOn == %d || mutantSees(%[1]d, true, ", id), "))")
		} else {
			w.wrap(e, fmt.Sprintf("(mutantOn != %d && mutantSees(%[1]d, false, ", id), "))")
		}
	}
}

func (w *rewriter) add(operator string, e ast.Expr) (id int) {
	id = len(w.mutants) + 1
	w.mutants = append(w.mutants, mutant{id, w.files.Position(e.Pos()), operator, w.text(e)})
	return id
}

func (w *rewriter) wrap(e ast.Expr, before, after string) {
	w.opens = append(w.opens, insertion{w.files.Position(e.Pos()).Offset, before})
	w.closes = append(w.closes, insertion{w.files.Position(e.End()).Offset, after})
}

func (w *rewriter) text(e ast.Expr) string {
	return strings.Join(strings.Fields(w.source[w.files.Position(e.Pos()).Offset:w.files.Position(e.End()).Offset]), " ")
}
