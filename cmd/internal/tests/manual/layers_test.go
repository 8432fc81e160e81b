package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sources parses the Go files below a folder of the project, tests aside.
func sources(t *testing.T, dir string) map[string]*ast.File {
	paths, _ := filepath.Glob(filepath.Join("..", "..", "..", "..", dir, "*.go"))
	files := map[string]*ast.File{}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files[dir+"/"+filepath.Base(path)] = file
	}
	return files
}

func TestOnlyOneFileCanChangeAnything(t *testing.T) {
	changing := []string{"writer", "DestroyModel", "DropModel", "RemoveMachine", "RemoveOffer", "RemoveConsumed", "Apply"}
	files := sources(t, "reaper")
	for _, dir := range []string{"reaper/journal", "reaper/internal/async", "reaper/internal/execute"} {
		maps.Copy(files, sources(t, dir))
	}
	seen := 0
	for name, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok && slices.Contains(changing, selector.Sel.Name) {
				if seen++; name != "reaper/internal/execute/change.go" {
					t.Errorf("%s uses %s", name, selector.Sel.Name)
				}
			}
			return true
		})
	}
	if seen < len(changing) {
		t.Errorf("only %d uses of %v were found", seen, changing)
	}
}
