package jujusuite

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// differences holds a simulated conversation to a recorded one: the same calls,
// the same refusals, and no field that the real reply lacks or gives another type.
func differences(recorded, simulated []exchange) (found []string) {
	calls := func(conversation []exchange) (lines []string) {
		for _, e := range conversation {
			lines = append(lines, e.Call+" "+string(e.Params))
		}
		return lines
	}
	if !slices.Equal(calls(recorded), calls(simulated)) {
		return []string{fmt.Sprintf("the real controller was asked\n%q, and the simulated\n%q", calls(recorded), calls(simulated))}
	}
	for i, want := range recorded {
		got := simulated[i]
		if !slices.EqualFunc(want.refusals(), got.refusals(), refusal.covers) {
			found = append(found, fmt.Sprintf("%s: the real refusals are %q, and the simulated %q", want.Call, want.refusals(), got.refusals()))
		}
		has := shapeOf(want.Response)
		for _, field := range slices.Sorted(maps.Keys(shapeOf(got.Response))) {
			if !has[field] {
				found = append(found, fmt.Sprintf("%s: the real reply has no %s", want.Call, field))
			}
		}
	}
	return found
}

type refusal struct{ Code, Message string }

// covers lets the simulator leave out the start of a message, where Juju says what it was doing.
func (r refusal) covers(simulated refusal) bool {
	return r.Code == simulated.Code && strings.HasSuffix(r.Message, simulated.Message)
}

var complaint = regexp.MustCompile(`(?m)(?:ERROR (?:removing machine failed: )?|^removing .* failed: )(.*)`)

func (e exchange) refusals() (all []refusal) {
	switch said := complaint.FindStringSubmatch(e.Stderr); {
	case e.Error != "" && said != nil:
		return []refusal{{Message: said[1]}}
	case e.Error != "":
		return []refusal{{e.Code, e.Error}}
	}
	var bulk struct{ Results, Models []struct{ Error *refusal } }
	_ = json.Unmarshal(e.Response, &bulk) // other replies have no items
	for _, item := range append(bulk.Results, bulk.Models...) {
		if item.Error != nil {
			all = append(all, *item.Error)
		}
	}
	return all
}

// shapeOf returns the path and type of each field that says something.
func shapeOf(value json.RawMessage) map[string]bool {
	shape := map[string]bool{}
	var walk func(path string, value json.RawMessage)
	walk = func(path string, value json.RawMessage) {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		switch text := string(value); {
		case slices.Contains([]string{"", `""`, "null", "false", `"0001-01-01T00:00:00Z"`}, text):
		case json.Unmarshal(value, &object) == nil:
			for key, child := range object {
				walk(path+"."+key, child)
			}
		case json.Unmarshal(value, &list) == nil:
			for _, child := range list {
				walk(path+"[]", child)
			}
		case text[0] == '"':
			shape["string at "+path] = true
		case text == "true":
			shape["true at "+path] = true
		case text != "0":
			shape["number at "+path] = true
		}
	}
	walk("", value)
	return shape
}

func TestDifferencesAreNoticed(t *testing.T) {
	answer := func(response string) []exchange {
		return []exchange{{Call: "Block.List v2", reply: reply{Response: json.RawMessage(response)}}}
	}
	recorded := answer(`{"results":[{"id":"1"},{"error":{"code":"not found","message":"reading: block not found"}}]}`)
	for simulated, differs := range map[string]bool{
		`{"results":[{"error":{"code":"not found","message":"block not found"}}]}`:          false,
		`{"results":[{"error":{"code":"not found","message":"no such block"}}]}`:            true,
		`{"results":[{"error":{"message":"block not found"}}]}`:                             true,
		`{"results":[{"id":1},{"error":{"code":"not found","message":"block not found"}}]}`: true,
		`{"results":[{"id":"1"}]}`: true,
	} {
		if found := differences(recorded, answer(simulated)); (len(found) > 0) != differs {
			t.Errorf("%s: %q", simulated, found)
		}
	}
}

func TestRecordingsHoldNoSecret(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "*", "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no recordings: %v", err)
	}
	secret := regexp.MustCompile(`(?i)"(credentials|password|macaroons?|ca-cert|secret-key)":|-----BEGIN`)
	for _, path := range paths {
		if found := secret.FindString(check.Read(t, path)); found != "" {
			t.Errorf("%s has %s", path, found)
		}
	}
}
