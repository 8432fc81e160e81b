package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/juju-reaper/reaper/config/text"
)

// All stands for every region, target or controller.
const All = "all"

// Load reads the parsed flags, the environment and the config file. A setting
// counts only if set has its flag, so one file serves every command.
func Load(set *pflag.FlagSet) (*Config, error) {
	flags := readFlags(set)
	variables, err := readVariables()
	if err != nil {
		return nil, err
	}
	f, err := readFile(stack(set, variables, flags).get("config").words)
	if err != nil {
		return nil, err
	}
	if err := confineJUnit(set, f.top, variables, flags); err != nil {
		return nil, err
	}
	top := stack(set, f.top, variables, flags)
	c := &Config{
		File: f.path, Defined: f.names,
		Yes: top.on("yes"), AllProjects: top.on("all-projects"), Wait: top.on("wait"), Concurrency: top.count("concurrency"),
		Timeout: top.duration("timeout"), Settle: top.duration("settle"),
		Format: top.text("format"), Save: top.text("save"), MetricsFile: top.text("metrics-file"),
		Check: top.on("check"), Quiet: top.on("quiet"), Verbose: top.on("verbose"), Debug: top.on("debug"),
	}
	names, err := f.choose(top.get("target"))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		target, err := stack(set, f.top, f.targets[name], variables, flags).target(name)
		if err != nil {
			if name != "" {
				err = fmt.Errorf("target %s: %w", name, err)
			}
			return nil, err
		}
		c.Targets = append(c.Targets, target)
	}
	return c, nil
}

// Timeout returns the timeout as far as it is known before any file is read.
func Timeout(set *pflag.FlagSet) time.Duration {
	variables, _ := readVariables() // Load reports the error
	return stack(set, variables, readFlags(set)).duration("timeout")
}

// TargetNames returns the targets of the config file, for completion.
func TargetNames(set *pflag.FlagSet) []string {
	variables, _ := readVariables()
	f, err := readFile(stack(set, variables, readFlags(set)).get("config").words)
	if err != nil {
		return nil
	}
	return f.names
}

// choose returns the names of the wanted targets, or the one empty name.
func (f *file) choose(wanted value) ([]string, error) {
	if len(wanted.words) == 0 {
		return []string{""}, nil
	}
	if f.path == "" {
		return nil, fmt.Errorf("%s needs a config file with targets, and none was found: pass --config", wanted.source)
	}
	if len(f.names) == 0 {
		return nil, fmt.Errorf("%s: %s defines no targets", wanted.source, f.path)
	}
	var names []string
	for _, word := range wanted.words {
		i := slices.IndexFunc(f.names, func(name string) bool { return keyFor(name) == keyFor(word) })
		switch {
		case keyFor(word) == All:
			names = append(names, f.names...)
		case i >= 0:
			names = append(names, f.names[i])
		default:
			return nil, fmt.Errorf("%s: unknown target %q; %s has %s%s",
				wanted.source, word, f.path, strings.Join(f.names, ", "), Suggest(word, f.names))
		}
	}
	return unique(names), nil
}

// merged is layers, weakest first, and the value that wins for each setting.
type merged struct {
	layers  []layer
	winners *viper.Viper
}

func stack(set *pflag.FlagSet, layers ...layer) merged {
	m := merged{layers: layers, winners: viper.New()}
	for _, s := range settings {
		if words, err := s.parse(s.fallback); err == nil {
			m.winners.SetDefault(s.name, value{words: words, rank: fromDefault})
		}
		for _, l := range layers {
			if v, given := l[s.name]; given && set.Lookup(s.name) != nil {
				m.winners.Set(s.name, v)
			}
		}
	}
	return m
}

func (m merged) get(name string) value {
	v, _ := m.winners.Get(name).(value)
	return v
}

func (m merged) text(name string) string { return last(m.get(name).words) }

func (m merged) on(name string) bool { return m.text(name) == "true" }

// count and duration yield zero for a setting that was not given. Whatever was
// given has been checked.
func (m merged) count(name string) int {
	n, _ := strconv.Atoi(m.text(name))
	return n
}

func (m merged) duration(name string) time.Duration {
	d, _ := text.ParseDuration(m.text(name))
	return d
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// unique drops repeats and keeps the order.
func unique(words []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, word := range words {
		if !seen[word] {
			seen[word], kept = true, append(kept, word)
		}
	}
	return kept
}

// JUnit is the format that only a check has.
const JUnit = "junit"

// confineJUnit refuses the flag on anything but a check. From a variable or the
// file it is passed over instead: they serve the teardown too, which must still run.
func confineJUnit(set *pflag.FlagSet, layers ...layer) error {
	if stack(set, layers...).on("check") {
		return nil
	}
	for _, l := range layers {
		switch format := l["format"]; {
		case last(format.words) != JUnit:
		case format.rank == fromFlag:
			return errors.New("--format junit is only for plan --check and status --check: use one of those, or another format")
		default:
			delete(l, "format")
		}
	}
	return nil
}
