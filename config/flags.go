package config

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// Flag describes one flag, for help and completion.
type Flag struct {
	Name    string
	Group   string
	Choices []string
	IsPath  bool
	// Secret means that no output may repeat its value.
	Secret bool
}

// Flags returns every flag, in the order that help uses.
func Flags() []Flag {
	flags := make([]Flag, len(settings))
	for i, s := range settings {
		flags[i] = Flag{Name: s.name, Group: s.group, Choices: s.choices, IsPath: s.isPath, Secret: s.secret}
	}
	return flags
}

// AddFlags defines the named flags on set.
func AddFlags(set *pflag.FlagSet, names ...string) {
	for _, name := range names {
		s, known := lookup(name)
		if !known {
			panic("config: no setting is named " + name)
		}
		flag := set.VarPF(&flagValue{setting: s}, s.name, s.short, s.usage)
		flag.DefValue = s.fallback
		if s.shape == toggle {
			flag.DefValue, flag.NoOptDefVal = "false", "true"
		}
	}
}

// Given returns the checked values that the command line gave a flag.
func Given(set *pflag.FlagSet, name string) []string {
	if flag := set.Lookup(name); flag != nil {
		if value, ours := flag.Value.(*flagValue); ours {
			return value.words
		}
	}
	return nil
}

// flagValue checks each value as it is parsed, and keeps them all.
type flagValue struct {
	setting setting
	words   []string
}

func (v *flagValue) Set(text string) error {
	// An unquoted, unset variable makes a flag swallow the one after it.
	if len(text) > 1 && text[0] == '-' && (text[1] < '0' || text[1] > '9') {
		text, _, _ = strings.Cut(text, "=") // what follows may be a secret
		return fmt.Errorf("the value is missing, since %q is a flag (is a variable unset?)", text)
	}
	words, err := v.setting.parse(text)
	v.words = append(v.words, words...)
	return err
}

func (v *flagValue) String() string { return strings.Join(v.words, ",") }

// Type uses the names by which pflag and cobra know toggles and repeatable flags.
func (v *flagValue) Type() string {
	switch v.setting.shape {
	case toggle:
		return "bool"
	case list, whole:
		return "stringArray"
	default:
		return "string"
	}
}
