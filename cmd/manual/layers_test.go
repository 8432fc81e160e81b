package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// uses returns, for each source file of a package, a name that it takes from each other file.
func uses(t *testing.T, dir string) (map[string]map[string]string, map[string]*ast.File) {
	paths, _ := filepath.Glob(filepath.Join("..", "..", dir, "*.go"))
	positions, files := token.NewFileSet(), map[string]*ast.File{}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = file
	}
	// Imports are left unresolved, which hides nothing that the package declares.
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	_, _ = (&types.Config{Error: func(error) {}}).Check(dir, positions, slices.Collect(maps.Values(files)), info)
	found := map[string]map[string]string{}
	for name := range files {
		found[name] = map[string]string{}
	}
	for use, object := range info.Uses {
		if from, to := positions.File(use.Pos()), positions.File(object.Pos()); to != nil && from != to {
			found[filepath.Base(from.Name())][filepath.Base(to.Name())] = object.Name()
		}
	}
	return found, files
}

func TestTheCoresFilesDependOneWay(t *testing.T) {
	for _, dir := range []string{"reaper", "plan", "plan/gate", "plan/internal/rules"} {
		left, _ := uses(t, dir)
		for before := 0; before != len(left); {
			before = len(left)
			maps.DeleteFunc(left, func(_ string, needs map[string]string) bool {
				return !slices.ContainsFunc(slices.Collect(maps.Keys(needs)), func(file string) bool { return left[file] != nil })
			})
		}
		for file, needs := range left {
			maps.DeleteFunc(needs, func(other, _ string) bool { return left[other] == nil })
			t.Errorf("%s/%s is in or above a cycle: it needs %v", dir, file, needs)
		}
	}
}

func TestOnlyOneFileCanChangeAnything(t *testing.T) {
	changing := []string{"writer", "DestroyModel", "DropModel", "RemoveMachine", "RemoveOffer", "RemoveConsumed", "Apply"}
	_, files := uses(t, "reaper")
	seen := 0
	for name, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok && slices.Contains(changing, selector.Sel.Name) {
				if seen++; name != "change.go" {
					t.Errorf("reaper/%s uses %s", name, selector.Sel.Name)
				}
			}
			return true
		})
	}
	if seen < len(changing) {
		t.Errorf("only %d uses of %v were found", seen, changing)
	}
}
