package rules

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/plan"
)

func TestWhichPatternGivesTheTTL(t *testing.T) {
	for _, c := range []struct{ patterns, owner, name, want string }{
		{"test-*=4 *=336", "bob", "test-1", "test-*"},
		{"test-*=4 *=336", "bob", "shop", "*"},
		{"test-*=4", "bob", "shop", ""},
		{"prod-*=999 *=4", "bob", "prod-1", "prod-*"},
		{"test-*=4 test-ui-*=1 *=336", "bob", "test-ui-1", "test-ui-*"},
		{"test-1=1 test-?=2 test-*=4", "bob", "test-1", "test-1"},
		{"test-[12]=2 test-*=4", "bob", "test-1", "test-[12]"},
		{"bob/*=1 *=336", "bob", "shop", "bob/*"},
		{"bob/test-*=1 test-*=4", "bob", "test-1", "bob/test-*"},
		// Neither is narrower.
		{"test-*=4 *-keep=99", "bob", "test-keep", "*-keep"},
		{"bob/*=99 test-long-name-*=4", "bob", "test-long-name-1", "bob/*"},
		{"a??=99 a*b=4", "bob", "axb", "a??"},
		{"*a*=99 [ab]x=4", "bob", "ax", "*a*"},
		{"*/test-*=99 test-*=4", "bob", "test-1", "*/test-*"},
		// What nothing tells can only lengthen it.
		{"bob/*=99 *=4", "", "shop", "bob/*"},
		{"bob/*=1 *=4", "", "shop", "*"},
		{"bob/*=99", "", "shop", ""},
		{"prod-*=99 test-*=1 *=4", "", "", "prod-*"},
		{"bob/*=99 *=4", "alice", "shop", "*"},
	} {
		var patterns []plan.PatternTTL
		for entry := range strings.FieldsSeq(c.patterns) {
			glob, number, _ := strings.Cut(entry, "=")
			seconds, _ := strconv.ParseFloat(number, 64)
			patterns = append(patterns, plan.PatternTTL{Match: glob, Seconds: seconds})
		}
		for range 2 {
			if got := patternFor(patterns, c.owner, c.name).Match; got != c.want {
				t.Errorf("%v for %s/%s: got %q, want %q", patterns, c.owner, c.name, got, c.want)
			}
			slices.Reverse(patterns)
		}
	}
}
