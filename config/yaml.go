package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

// maxNodes bounds what aliases can expand a file to.
const maxNodes = 50_000

var (
	targetNameForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	keyForm        = regexp.MustCompile(`^[A-Za-z][A-Za-z _-]{0,24}$`)
)

// file is a config file. It is read from YAML's nodes, because decoded values
// lose line numbers, repeated keys and the leading zeros of an account.
type file struct {
	path    string
	top     layer
	names   []string
	targets map[string]layer
	nodes   int
}

// entry is one key of a mapping.
type entry struct{ key, value *yaml.Node }

func parseFile(path string, data []byte) (*file, error) {
	documents, err := text.ParseYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &file{path: path, top: layer{}, targets: map[string]layer{}}
	if len(documents) == 0 {
		return f, nil
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s begins a second YAML document: remove the --- line", f.at(documents[1]))
	}
	entries, err := f.entries(documents[0])
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if keyFor(e.key.Value) == "targets" {
			err = f.readTargets(e.value)
		} else {
			err = f.readSetting(f.top, e, inFile, fromFile)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func (f *file) at(node *yaml.Node) string { return fmt.Sprintf("%s:%d", f.path, node.Line) }

// visit follows an alias, and counts the node against the limit.
func (f *file) visit(node *yaml.Node) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if f.nodes += 1 + strings.Count(node.Value, ",") + len(node.Value)/100; f.nodes > maxNodes {
		return nil, fmt.Errorf("%s: the file and its aliases expand to more than %d values", f.path, maxNodes)
	}
	return node, nil
}

// items returns a sequence's members, or else the node alone.
func (f *file) items(node *yaml.Node) ([]*yaml.Node, error) {
	node, err := f.visit(node)
	if err != nil || node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}, err
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = f.visit(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// entries returns a mapping's own keys, and then those that it merges in.
func (f *file) entries(node *yaml.Node) ([]entry, error) {
	node, err := f.visit(node)
	if err != nil || isNull(node) {
		return nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf(`%s: expected lines of "key: value"`, f.at(node))
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := f.visit(pair[0])
		if err != nil {
			return nil, err
		}
		if line, repeated := lines[keyFor(key.Value)]; repeated {
			return nil, fmt.Errorf("%s: duplicate key, also on line %d: keep one", f.at(key), line)
		}
		lines[keyFor(key.Value)] = key.Line
		if key.ShortTag() != "!!merge" {
			own = append(own, entry{key, pair[1]})
		} else if merged, err = f.merges(pair[1]); err != nil {
			return nil, err
		}
	}
	for _, e := range merged {
		if _, overridden := lines[keyFor(e.key.Value)]; !overridden {
			lines[keyFor(e.key.Value)] = e.key.Line
			own = append(own, e)
		}
	}
	return own, nil
}

func (f *file) merges(node *yaml.Node) ([]entry, error) {
	sources, err := f.items(node)
	if err != nil {
		return nil, err
	}
	var merged []entry
	for _, source := range sources {
		entries, err := f.entries(source)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	return merged, nil
}

func (f *file) readTargets(node *yaml.Node) error {
	targets, err := f.entries(node)
	if err != nil {
		return err
	}
	for _, target := range targets {
		name := target.key.Value
		if !targetNameForm.MatchString(name) || keyFor(name) == All {
			return fmt.Errorf(`%s: a target cannot be named %q: use letters, digits, dots and hyphens, and not "all"`, f.at(target.key), name)
		}
		entries, err := f.entries(target.value)
		if err != nil {
			return err
		}
		// Slipped indentation must not yield a target with no pin and no policy.
		if len(entries) == 0 {
			return fmt.Errorf("%s: target %q has no settings: indent them under it", f.at(target.key), name)
		}
		f.names, f.targets[name] = append(f.names, name), layer{}
		for _, e := range entries {
			if err := f.readSetting(f.targets[name], e, inTarget, fromTarget); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *file) readSetting(into layer, e entry, place reach, r rank) error {
	key := keyFor(e.key.Value)
	s, known := lookup(key)
	if key == "clouds" {
		return fmt.Errorf("%s: this looks like OpenStack's clouds.yaml, not reaper's config: name it in OS_CLIENT_CONFIG_FILE", f.at(e.key))
	}
	// In a file that was given by mistake, the text before a colon may hold a secret.
	if !keyForm.MatchString(key) {
		return fmt.Errorf("%s: unknown key, which is not even a word: is this reaper's config?", f.at(e.key))
	}
	if !known {
		return fmt.Errorf("%s: unknown key %q%s", f.at(e.key), e.key.Value, Suggest(key, append(settingNames(), "targets")))
	}
	items, err := f.items(e.value)
	if err != nil {
		return err
	}
	v := value{rank: r, source: fmt.Sprintf("%s at %s", key, f.at(e.key))}
	if key == "ttl" && len(items) == 1 && items[0].Kind == yaml.MappingNode {
		v.patterns, err = f.patterns(s, items[0])
		into[key] = v
		return err
	}
	if err = s.allow(place); err == nil {
		v.words, err = f.words(s, items)
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", f.at(e.key), key, err)
	}
	into[key] = v
	return nil
}

// patterns reads a ttl of the form {"test-*": 4h, "*": 2w}.
func (f *file) patterns(ttl setting, node *yaml.Node) ([]plan.PatternTTL, error) {
	entries, err := f.entries(node)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf(`%s: ttl has no patterns: write them as in {"test-*": 4h}, or remove it`, f.at(node))
	}
	var patterns []plan.PatternTTL
	for _, e := range entries {
		glob, err := checkMatch(e.key.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: ttl: %w", f.at(e.key), err)
		}
		items, err := f.items(e.value)
		if err != nil {
			return nil, err
		}
		words, err := f.words(ttl, items)
		if err != nil {
			return nil, fmt.Errorf("%s: ttl for %s: %w", f.at(e.key), glob, err)
		}
		lifespan, _ := text.ParseDuration(last(words)) // it has been checked
		patterns = append(patterns, plan.PatternTTL{Match: glob, Seconds: lifespan.Seconds()})
	}
	return patterns, nil
}

func (f *file) words(s setting, items []*yaml.Node) ([]string, error) {
	if len(items) != 1 && (s.shape == single || s.shape == toggle) {
		return nil, errors.New("expected one value, not a list")
	}
	var words []string
	for _, item := range items {
		switch {
		case isNull(item):
			return nil, errEmpty
		case item.Kind != yaml.ScalarNode:
			return nil, errors.New("expected a plain value, not nested keys or lists; a tag is written key=value")
		case item.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(item.Tag, "!!"), item.Tag == "!!binary":
			return nil, errors.New("YAML drops a word that begins with !: remove it, or quote the value")
		case s.name == "protect" && item.Tag == "!!bool":
			return nil, errors.New(`expected patterns, not a switch: write "*" to protect everything`)
		}
		parsed, err := s.parse(item.Value)
		if err != nil {
			return nil, err
		}
		if s.isPath {
			parsed[0] = f.resolve(parsed[0])
		}
		words = append(words, parsed...)
	}
	return words, nil
}

// resolve makes a path mean the same from every working folder.
func (f *file) resolve(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "-" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}
