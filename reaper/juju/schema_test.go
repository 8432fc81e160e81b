package juju

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// Juju's published facade schemas are not ours to ship, so their test is opt-in.
var schemaDir = os.Getenv("TEST_JUJU_SCHEMAS")

// schema is the part of JSON Schema that the facades use.
type schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Type        json.RawMessage    `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]*schema `json:"patternProperties,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// matchWire mends where the schemas, which are generated from Go types, differ
// from Go's JSON: an embedded struct has no key, an empty list, map or time may
// be null, and a version is a string.
func (s *schema) matchWire() {
	if s == nil {
		return
	}
	s.Required = slices.DeleteFunc(s.Required, func(key string) bool { return s.Properties[key].Ref == "#/definitions/"+key })
	if s.Items != nil || s.Patterns != nil || s.Format == "date-time" {
		s.Type = json.RawMessage(`[` + string(s.Type) + `,"null"]`)
	}
	if s.Definitions["Number"] != nil {
		s.Definitions["Number"] = &schema{Type: json.RawMessage(`"string"`)}
	}
	s.Items.matchWire()
	for _, children := range []map[string]*schema{s.Properties, s.Patterns, s.Definitions} {
		for _, child := range children {
			child.matchWire()
		}
	}
}

type facade struct {
	Name    string
	Version int
	Schema  *schema
}

func (f facade) validate(t *testing.T, method, part string, message []byte) error {
	t.Helper()
	shape := f.Schema.Properties[method].Properties[part]
	if shape == nil {
		same(t, string(message), "{}")
		return nil
	}
	definitions := map[string]*schema{}
	for name, definition := range f.Schema.Definitions {
		if definitions[name] = new(*definition); part == "Result" {
			definitions[name].Required = nil // the simulator sends only what reaper reads
		}
	}
	text, err := json.Marshal(schema{Ref: shape.Ref, Definitions: definitions})
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	must(t, compiler.AddResource("facade.json", document))
	compiled, err := compiler.Compile("facade.json")
	must(t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(message))
	must(t, err)
	return compiled.Validate(value)
}

func TestMessagesMatchJujuSchemas(t *testing.T) {
	if schemaDir == "" {
		t.Skip("set TEST_JUJU_SCHEMAS to a folder that has juju-VERSION.json for each version")
	}
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		s.sim.Update(namesakeUUID, func(m *jujusim.Model) {
			m.Shared = true
			m.Migrating, m.Blocks, m.Problems = true, []string{"all"}, []string{"no charm"}
		})
		standing, models := s.List(t.Context())
		for _, m := range models {
			s.Describe(t.Context(), m)
		}
		fails(t, s.DestroyModel(t.Context(), namesake(), false), "blocked")
		removeEverything(t, s.Controller)
		_, err := s.Moved(t.Context(), shopUUID)
		must(t, err)

		var facades []facade
		must(t, json.Unmarshal([]byte(read(t, filepath.Join(schemaDir, "juju-"+standing.Version+".json"))), &facades))
		byName := map[string]facade{}
		for _, f := range facades {
			f.Schema.matchWire()
			byName[f.Name] = f
		}
		answered := map[string]bool{}
		for _, call := range s.sim.Calls() {
			f := byName[call.Facade]
			same(t, call.Version, f.Version)
			must(t, f.validate(t, call.Method, "Params", call.Params))
			if call.Error == "" {
				must(t, f.validate(t, call.Method, "Result", call.Response))
				answered[call.Method] = true
			}
		}
		want := "AllModels DestroyConsumedApplications DestroyMachineWithParams DestroyModels DestroyOffers FullStatus List ListApplicationOffers ListModelSummaries ListVolumes Login"
		if major(standing.Version) < 4 {
			want += " ModelInfo"
		}
		if standing.Version != "2.9.47" {
			want = strings.Replace(want, " ListVolumes", "", 1)
		}
		same(t, strings.Join(slices.Sorted(maps.Keys(answered)), " "), want)
		fails(t, byName["Client"].validate(t, "FullStatus", "Params", []byte(`{"patterns":[],"extra":1}`)), "extra")
		fails(t, byName["Client"].validate(t, "FullStatus", "Params", []byte(`{}`)), "patterns")
	})
}
