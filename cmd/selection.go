package cmd

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

// selection is the models that the command line names.
type selection struct {
	models []plan.ModelRef
	tags   map[string]string
	// allOf holds the names or UUIDs given with -c and --all-models.
	allOf []string
}

// arguments returns the models as they were typed.
func (s selection) arguments() (words []string) {
	for _, model := range s.models {
		words = append(words, model.String())
	}
	return words
}

func (s selection) empty() bool { return len(s.models)+len(s.tags)+len(s.allOf) == 0 }

func readSelection(flags *pflag.FlagSet, args []string) (selection, error) {
	var s selection
	for _, arg := range args {
		// In "--yes false", the switch is on and the word is an argument.
		if arg == "false" {
			return s, usagef(`"false" would be taken for a model, and the switch before it left on: write --FLAG=false, or for such a model OWNER/false`)
		}
		ref, err := plan.ParseModelRef(arg)
		if err != nil {
			return s, usageError{err}
		}
		s.models = append(s.models, ref)
	}
	for _, tag := range config.Given(flags, "tag") {
		key, value, _ := strings.Cut(tag, "=")
		if other, repeated := s.tags[key]; repeated && other != value {
			return s, usagef("--tag gives %q two values, which no resource can have: run once for each", key)
		}
		if s.tags == nil {
			s.tags = map[string]string{}
		}
		s.tags[key] = value
	}
	if given := config.Given(flags, "all-models"); len(given) > 0 && !slices.Contains(given, "false") {
		if s.allOf = config.Given(flags, "controller"); len(s.allOf) == 0 {
			return s, usagef("--all-models needs -c NAME or -c UUID on the command line")
		}
	}
	if min(len(s.models), 1)+min(len(s.tags), 1)+min(len(s.allOf), 1) > 1 {
		return s, usagef("select models in one way only: by MODEL, by --tag, or by --all-models")
	}
	return s, nil
}

// takeMinAge returns the --older-than of a kill, and the flags without it. In the config file or a
// variable that setting serves sweeps, so there it has no say in a kill.
func takeMinAge(flags *pflag.FlagSet) (time.Duration, *pflag.FlagSet) {
	var age time.Duration
	for _, word := range config.Given(flags, "older-than") {
		age, _ = text.ParseDuration(word) // the flag has checked it
	}
	return age, flagsWithout(flags, "older-than")
}

func requireSelection(flags *pflag.FlagSet, args []string) (selection, error) {
	s, err := readSelection(flags, args)
	if err == nil && s.empty() {
		err = usagef("no model was given, and there is no default: name one, or use --tag, or -c with --all-models")
	}
	return s, err
}
