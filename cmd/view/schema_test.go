package view

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

const schemaPath = "../../docs/document.schema.json"

var read = check.Read

// declaredWords reads the string constants of cloud and plan, by type.
func declaredWords(t *testing.T) map[string][]string {
	t.Helper()
	// A constant has its type before or after the "=", and is a string or another package's constant.
	constant := regexp.MustCompile(`(?m)^\t(\w+) +(\w*) *= (?:(\w+)\()?(?:"([^"]+)"|(\w+\.\w+))`)
	words, values := map[string][]string{}, map[string]string{}
	for _, dir := range []string{"cloud", "plan"} {
		files, _ := filepath.Glob("../../" + dir + "/*.go")
		for _, file := range files {
			for _, m := range constant.FindAllStringSubmatch(read(t, file), -1) {
				pkg, word := filepath.Base(dir)+".", m[4]+values[m[5]]
				words[pkg+m[2]+m[3]], values[pkg+m[1]] = append(words[pkg+m[2]+m[3]], word), word
			}
		}
	}
	return words
}

func assertPhrased[Word ~string](t *testing.T, phrases map[Word]string) {
	t.Helper()
	var got []string
	for _, word := range slices.Sorted(maps.Keys(phrases)) {
		got = append(got, string(word))
	}
	kind := reflect.TypeFor[Word]().String()
	if diff := cmp.Diff(slices.Sorted(slices.Values(declaredWords(t)[kind])), got); diff != "" {
		t.Errorf("%s (-declared +phrased):\n%s", kind, diff)
	}
}

func TestEveryWordHasAPhrase(t *testing.T) {
	assertPhrased(t, reasonPhrases)
	assertPhrased(t, evidencePhrases)
	assertPhrased(t, opPhrases)
	assertPhrased(t, outcomePhrases)
	assertPhrased(t, findingNouns)
}

type schemaNode struct {
	Ref        string                 `json:"$ref"`
	Defs       map[string]*schemaNode `json:"$defs"`
	Properties map[string]*schemaNode
	Items      *schemaNode
	Required   []string
	Enum       []string
}

// schemaWalk holds the schema and the manual to the Go types.
type schemaWalk struct {
	*testing.T
	root   schemaNode
	words  map[string][]string
	manual string
}

func (w *schemaWalk) same(what string, inGo, inSchema []string) {
	if diff := cmp.Diff(slices.Sorted(slices.Values(inGo)), slices.Sorted(slices.Values(inSchema))); diff != "" {
		w.Errorf("%s (-Go +schema):\n%s", what, diff)
	}
}

func (w *schemaWalk) check(path string, goType reflect.Type, node *schemaNode) {
	if node == nil {
		w.Errorf("%s is not in the schema", path)
		return
	}
	if node.Ref != "" {
		node = w.root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")]
	}
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		w.check(path, goType.Elem(), node)
	case kind == reflect.Slice:
		w.check(path+"[]", goType.Elem(), node.Items)
	case kind == reflect.String && goType.PkgPath() != "":
		w.same(path, w.words[goType.String()], present(node.Enum...))
		for _, word := range w.words[goType.String()] {
			if !strings.Contains(w.manual, "`"+word+"`") {
				w.Errorf("the manual does not explain %q of %s", word, path)
			}
		}
	case kind == reflect.Struct && goType != reflect.TypeFor[time.Time]():
		var keys, required []string
		for _, field := range reflect.VisibleFields(goType) {
			key, omit, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous || !field.IsExported() || key == "-" {
				continue
			}
			keys, required = append(keys, key), append(required, onlyIf(omit == "", key))
			w.check(path+"."+key, field.Type, node.Properties[key])
		}
		w.same("the keys of "+path, keys, slices.Collect(maps.Keys(node.Properties)))
		w.same("the required keys of "+path, present(required...), node.Required)
	}
}

func TestTheSchemaHasEveryFieldAndTheManualEveryWord(t *testing.T) {
	w := &schemaWalk{T: t, words: declaredWords(t)}
	for _, page := range []string{"output", "matching", "safety"} {
		w.manual += read(t, "../../docs/"+page+".md")
	}
	if err := json.Unmarshal([]byte(read(t, schemaPath)), &w.root); err != nil {
		t.Fatal(err)
	}
	w.check("document", reflect.TypeFor[plan.Document](), &w.root)
}

func TestOutputMeetsTheSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(s *scene, format string) error {
		var value any
		if err := parseYAML(t, render(t, s, Options{Format: format})).Decode(&value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	all := screens()
	all["bare"] = &scene{Document: &plan.Document{Format: plan.Format, Purpose: plan.Wait}}
	delete(all, "kill-large")
	for name, s := range all {
		for _, format := range []string{"json", "yaml"} {
			if err := validate(s, format); err != nil {
				t.Errorf("%s as %s: %v", name, format, err)
			}
		}
	}
	if validate(edited(killPlan(), func(s *scene) { s.Resources[0].Reason = "whim" }), "json") == nil {
		t.Error("the schema takes an unknown reason")
	}
}
