package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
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

// sourcesUnder parses the Go files in a folder and in all below it, tests aside.
func sourcesUnder(t *testing.T, dir string) map[string]*ast.File {
	files := sources(t, dir)
	entries, err := os.ReadDir(filepath.Join("..", "..", "..", "..", dir))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "testdata" {
			maps.Copy(files, sourcesUnder(t, dir+"/"+entry.Name()))
		}
	}
	return files
}

func TestThePlansPackagesArePureAndImportOneWay(t *testing.T) {
	const module = "github.com/juju-reaper/reaper/"
	forAll := []string{"cloud", "config/text", "plan/list", "plan/internal/say"}
	mayImport := map[string][]string{"plan/rules": {"plan"}, "plan/planner": {"plan", "plan/rules"}, "plan/gate": {"plan", "plan/rules"}}
	for name, file := range sourcesUnder(t, "plan") {
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			own, isOwn := strings.CutPrefix(imported, module)
			allowed := slices.Contains(forAll, own) || slices.Contains(mayImport[path.Dir(name)], own)
			root, _, _ := strings.Cut(imported, "/")
			doesIO := slices.Contains([]string{"os", "net", "syscall"}, root) && imported != "net/url"
			if doesIO || (isOwn && !allowed) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}

// cloudsName finds a cloud's name, but not the letters of one within a word such as "draws". Other clouds'
// workloads have Kubernetes in their tags and charms, so only that word alone names it as a cloud.
var cloudsName = regexp.MustCompile(`(?i:openstack|ec2|lxd|^"?kubernetes(?:"|name|$))|AWS|Aws|\baws`)

func TestOnlyItsOwnFileOfRulesNamesACloud(t *testing.T) {
	files := sourcesUnder(t, "plan")
	maps.Copy(files, sourcesUnder(t, "reaper"))
	ownFiles := []string{"plan/rules/openstack.go", "plan/rules/ec2.go", "plan/rules/lxd.go", "plan/rules/kubernetes.go"}
	for name, file := range files {
		if strings.HasPrefix(name, "reaper/juju/") {
			continue
		}
		var found []string
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.ValueSpec:
				return name != "plan/rules/cloud.go" || node.Names[0].Name != "clouds"
			case *ast.Ident:
				found = append(found, cloudsName.FindAllString(node.Name, -1)...)
			case *ast.BasicLit:
				found = append(found, cloudsName.FindAllString(node.Value, -1)...)
			}
			return true
		})
		if slices.Contains(ownFiles, name) != (len(found) > 0) {
			t.Errorf("%s names these clouds: %q", name, found)
		}
	}
}
