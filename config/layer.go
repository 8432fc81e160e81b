package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/plan"
)

// rank orders the sources, weakest first.
type rank int

const (
	fromDefault rank = iota
	fromFile
	fromTarget
	fromVariable
	fromFlag
)

// value is what one source gave one setting, in canonical words.
type value struct {
	words  []string
	rank   rank
	source string
	// patterns take the place of words in a ttl that is a mapping.
	patterns []plan.PatternTTL
}

// layer is one source's values, by setting.
type layer map[string]value

// allow explains why a setting may not be given in the place, if it may not.
func (s setting) allow(place reach) error {
	switch {
	case s.reach <= place:
		return nil
	case s.name == "dry-run":
		return errors.New("a dry run is asked for on the command line only: remove this and pass --dry-run")
	case s.reach == asConsent:
		return fmt.Errorf("consent is given on the command line only: remove this and pass --%s", s.name)
	case s.reach == asSelection:
		return fmt.Errorf("models are selected on the command line only: remove this and pass --%s", s.name)
	case s.reach == inVariable:
		return fmt.Errorf("this cannot be set in the file: use --%s or %s", s.name, variableFor(s.name))
	}
	return fmt.Errorf("%s applies to the whole run: move it from the target to the top level", s.name)
}

func readFlags(set *pflag.FlagSet) layer {
	values := layer{}
	for _, s := range settings {
		if words := Given(set, s.name); len(words) > 0 {
			values[s.name] = value{words: words, rank: fromFlag, source: "--" + s.name}
		}
	}
	return values
}

// readVariables passes over a REAPER_* variable that resembles no setting,
// since Kubernetes and CI systems make up such names.
func readVariables() (layer, error) {
	values := layer{}
	for _, entry := range os.Environ() {
		variable, text, _ := strings.Cut(entry, "=")
		suffix, ours := strings.CutPrefix(variable, variablePrefix)
		if !ours {
			continue
		}
		s, known := lookup(keyFor(suffix))
		if !known {
			if near := nearest(keyFor(suffix), settingNames()); near != "" && keyFor(suffix) != "trace" { // a word of its own, and no slip for grace
				return nil, fmt.Errorf("%s is not a setting: did you mean %s?", variable, variableFor(near))
			}
			continue
		}
		words, err := s.parse(text)
		if err := cmp.Or(s.allow(inVariable), err); err != nil {
			return nil, fmt.Errorf("%s: %w", variable, err)
		}
		values[s.name] = value{words: words, rank: fromVariable, source: variable}
	}
	return values, nil
}
