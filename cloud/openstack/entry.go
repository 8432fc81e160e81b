package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is one cloud, from a file or from the variables.
type entry struct {
	layer
	// values holds what a region under "regions" sets otherwise.
	values map[string]layer
	// env holds the variables that complete an entry of a file.
	env settings
}

// layer is the settings of one source.
type layer struct {
	settings
	// ranks tells how each was written. Whatever their sources, the openstack client
	// prefers a present name to an old one, and then a key under auth to one outside.
	ranks map[string]int
}

const (
	rankUnderAuth = 1 << iota
	rankPresentName
)

func newLayer() layer { return layer{settings{}, map[string]int{}} }

// checkOverride refuses an override that the openstack client would pass over,
// since the two would then work in different places.
func (l layer) checkOverride(stronger layer) error {
	for _, key := range slices.Sorted(maps.Keys(stronger.settings)) {
		if stronger.ranks[key] < l.ranks[key] && stronger.settings[key] != l.settings[key] && placeKey.MatchString(key) {
			return fmt.Errorf("%[1]s is overridden outside auth or by an old name, which the openstack client passes over: write %[1]s under auth", key)
		}
	}
	return nil
}

// overlay lays a stronger source over e.
func (e *entry) overlay(other entry) error {
	if err := e.checkOverride(other.layer); err != nil {
		return err
	}
	maps.Copy(e.settings, other.settings)
	for key, rank := range other.ranks {
		e.ranks[key] = max(e.ranks[key], rank)
	}
	if other.settings["regions"] != "" {
		e.values = other.values
	}
	return nil
}

// valuesOf returns a region's values even if its case is mistaken, since they may choose the project.
func (e entry) valuesOf(region string) layer {
	values, found := e.values[region]
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		if !found && strings.EqualFold(name, region) {
			values, found = e.values[name], true
		}
	}
	return values
}

// in returns the settings for a region.
func (e entry) in(region string) settings {
	s := maps.Clone(e.settings)
	maps.Copy(s, e.valuesOf(region).settings)
	for _, other := range e.values {
		if s["auth_url"] == "" && other.settings["auth_url"] != "" {
			return s // the entry has Keystones of its own, and its secrets are not for OS_AUTH_URL
		}
	}
	// The variables are judged by the finished auth_url, and may have marks of their own.
	return s.filled(region).completedBy(e.env).filled(region)
}

// settingMark stands for another setting, as in https://{region_name}.example.com.
var settingMark = regexp.MustCompile(`\{\w+\}`)

// filled leaves a mark that names a secret, or nothing, for its reader to refuse.
func (s settings) filled(region string) settings {
	out := maps.Clone(s)
	for key, value := range s {
		if !placeKey.MatchString(key) && !isOneOf(key, "cacert", "cert", "key") {
			continue
		}
		out[key] = settingMark.ReplaceAllStringFunc(value, func(mark string) string {
			switch name := strings.Trim(mark, "{}"); {
			case name == "region_name":
				return cmp.Or(region, mark)
			case secretKey.MatchString(name):
				return mark
			default:
				return cmp.Or(s[name], mark)
			}
		})
	}
	return out
}

var secretKey = regexp.MustCompile(`password|passcode|secret|token`)

// placeKey matches the settings that choose a project or an endpoint.
var placeKey = regexp.MustCompile(`(^|_)(auth_url|project|tenant|domain|region|endpoint|interface|service|profile)(_|$)`)

// synonyms gives each setting one name, so that a stronger source overrides it under either.
var synonyms = map[string]string{
	"tenant_id": "project_id", "tenant_name": "project_name", "cloud": "profile",
	"user_name": "username", "userid": "user_id", "auth_token": "token",
}

func readEntry(node yaml.Node) (entry, error) {
	own, regions, err := readLayer(node)
	e := entry{layer: own, values: map[string]layer{}}
	if err != nil || regions.Kind != yaml.SequenceNode {
		return e, err
	}
	var names []string
	for _, member := range regions.Content {
		name, values := scalar(*member), yaml.Node{}
		if name == "" {
			var fields map[string]yaml.Node
			if err := decodeNode(*member, &fields); err != nil {
				return e, err
			}
			name, values = scalar(fields["name"]), fields["values"]
			if delete(fields, "values"); name == "" || len(fields) != 1 {
				return e, fmt.Errorf("line %d: a region has a name, and its settings go under values", member.Line)
			}
		}
		if _, again := e.values[name]; again {
			return e, fmt.Errorf("line %d names a region again: keep one", member.Line)
		}
		if e.values[name], _, err = readLayer(values); err != nil {
			return e, err
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		e.settings["regions"] = strings.Join(names, ",")
	}
	return e, nil
}

// readLayer flattens a mapping and its auth, and returns its regions unread.
func readLayer(node yaml.Node) (l layer, regions yaml.Node, err error) {
	var top, auth map[string]yaml.Node
	if err = decodeNode(node, &top); err == nil {
		err = decodeNode(top["auth"], &auth)
	}
	l = newLayer()
	s := l.settings
	for rank, nodes := range []map[string]yaml.Node{0: top, rankUnderAuth: auth} {
		for _, written := range slices.Sorted(maps.Keys(nodes)) {
			key, node := strings.ReplaceAll(strings.ToLower(written), "-", "_"), resolved(nodes[written])
			value, plain := words(node)
			switch {
			case key == "regions" && node.Kind == yaml.SequenceNode:
				regions = node
			case !plain && (key == "regions" || placeKey.MatchString(key)):
				return l, regions, fmt.Errorf("line %d: expected a value or a list, not nested keys", node.Line)
			case value != "" && s[key] != "" && s[key] != value && placeKey.MatchString(key):
				return l, regions, fmt.Errorf("line %d gives a setting that has another value elsewhere in the entry: keep one", node.Line)
			case value != "":
				s[key], l.ranks[key] = value, rank|rankPresentName
			}
		}
	}
	for old, key := range synonyms {
		if s[key] == "" && s[old] != "" {
			s[key], l.ranks[key] = s[old], l.ranks[old]&^rankPresentName
		}
		delete(s, old)
		delete(l.ranks, old)
	}
	return l, regions, err
}

// words returns a scalar, or a list of them joined by commas.
func words(node yaml.Node) (joined string, plain bool) {
	if node.Kind != yaml.SequenceNode {
		return scalar(node), node.Kind == yaml.ScalarNode
	}
	list := make([]string, len(node.Content))
	for i, member := range node.Content {
		list[i] = scalar(*member)
	}
	return strings.Join(list, ","), !slices.Contains(list, "")
}

func resolved(node yaml.Node) yaml.Node {
	if node.Alias != nil {
		return *node.Alias
	}
	return node
}

func scalar(node yaml.Node) string {
	if node = resolved(node); node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" {
		return ""
	}
	return node.Value
}
