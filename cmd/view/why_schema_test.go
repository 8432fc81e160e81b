package view

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/reaper"
)

func TestTheSchemaOfWhyHasEveryField(t *testing.T) {
	w := &schemaWalk{T: t, words: declaredWords(t)}
	// The manual is held to these words along with the document.
	for _, words := range w.words {
		w.manual += "`" + strings.Join(words, "` `") + "`"
	}
	var document schemaNode
	for path, root := range map[string]*schemaNode{schemaPath: &document, "../../docs/why.schema.json": &w.root} {
		text := read(t, path)
		if root == &document {
			text = strings.ReplaceAll(text, `"#/$defs/`, `"document.schema.json#/$defs/`)
		}
		if err := json.Unmarshal([]byte(text), root); err != nil {
			t.Fatal(err)
		}
	}
	for name, node := range document.Defs {
		w.root.Defs["document.schema.json#/$defs/"+name] = node
	}
	w.check("answer", reflect.TypeFor[reaper.Answer](), &w.root)
}
