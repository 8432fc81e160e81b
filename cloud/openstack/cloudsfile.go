package openstack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes bounds clouds.yaml, secure.yaml, certificates and keys.
const maxFileBytes = 1 << 20

// cloudsFile is clouds.yaml with secure.yaml laid over it.
type cloudsFile struct {
	path    string // empty when there is none
	entries map[string]settings
}

func (f cloudsFile) names() []string { return slices.Sorted(maps.Keys(f.entries)) }

func loadClouds() (cloudsFile, error) {
	path := cloudsPath()
	if path == "" {
		return cloudsFile{}, nil
	}
	entries, err := readClouds(path)
	if err != nil {
		return cloudsFile{}, err
	}
	if secure := securePath(path); secure != "" {
		secrets, err := readClouds(secure)
		if err != nil {
			return cloudsFile{}, err
		}
		for name, entry := range entries {
			maps.Copy(entry, secrets[name])
		}
	}
	return cloudsFile{path: path, entries: entries}, nil
}

func cloudsPath() string {
	return findFile("OS_CLIENT_CONFIG_FILE", "clouds", append([]string{"."}, configDirs()...))
}

// securePath lends the user's own secrets to no clouds.yaml in the working
// folder, which may have come with somebody else's checkout.
func securePath(clouds string) string {
	dirs := []string{filepath.Dir(clouds)}
	if dirs[0] != "." {
		dirs = append(dirs, configDirs()...)
	}
	return findFile("OS_CLIENT_SECURE_FILE", "secure", dirs)
}

func configDirs() []string {
	var dirs []string
	if xdg := os.Getenv("XDG_CONFIG_HOME"); xdg != "" {
		dirs = append(dirs, filepath.Join(xdg, "openstack"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".config", "openstack"))
	}
	return append(dirs, "/etc/openstack")
}

// findFile returns the path that the variable names, else the first that exists.
func findFile(variable, stem string, dirs []string) string {
	if path := os.Getenv(variable); path != "" {
		return path
	}
	for _, dir := range dirs {
		for _, suffix := range []string{".yaml", ".yml", ".json"} {
			path := filepath.Join(dir, stem+suffix)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

func readSmallFile(path string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of 1 MiB: check that it is the right file", path)
	}
	return data, err
}

func readClouds(path string) (map[string]settings, error) {
	data, err := readSmallFile(path)
	if err != nil {
		return nil, err
	}
	entries, err := parseClouds(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return entries, nil
}

// parseClouds keeps each value as it was written, so that 007 stays 007.
func parseClouds(data []byte) (map[string]settings, error) {
	var file struct {
		Clouds map[string]map[string]yaml.Node `yaml:"clouds"`
	}
	if err := yaml.Unmarshal(toUTF8(data), &file); err != nil {
		return nil, withoutContent(err)
	}
	entries := make(map[string]settings, len(file.Clouds))
	for name, nodes := range file.Clouds {
		var auth map[string]yaml.Node
		if node, ok := nodes["auth"]; ok {
			if err := node.Decode(&auth); err != nil {
				return nil, withoutContent(err)
			}
		}
		entry := settings{}
		entry.addScalars(nodes)
		entry.addScalars(auth)
		if names := regionNames(nodes["regions"]); len(names) > 0 {
			entry["regions"] = strings.Join(names, ",")
		}
		entries[name] = entry
	}
	return entries, nil
}

func (s settings) addScalars(nodes map[string]yaml.Node) {
	for _, key := range slices.Sorted(maps.Keys(nodes)) {
		if value := scalar(nodes[key]); value != "" {
			s[strings.ReplaceAll(strings.ToLower(key), "-", "_")] = value
		}
	}
}

// regionNames reads a list whose members are names, or mappings with a name.
func regionNames(list yaml.Node) []string {
	var members []yaml.Node
	if list.IsZero() || list.Decode(&members) != nil {
		return nil
	}
	var names []string
	for _, member := range members {
		var fields map[string]yaml.Node
		if member.Decode(&fields) == nil {
			member = fields["name"]
		}
		if name := scalar(member); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func scalar(node yaml.Node) string {
	if node.Alias != nil {
		node = *node.Alias
	}
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" {
		return ""
	}
	return node.Value
}

// toUTF8 decodes UTF-16, with a byte order mark or without, and drops the mark.
func toUTF8(data []byte) []byte {
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(data, 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	if text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data); err == nil {
		return text
	}
	return data
}

var yamlLine = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(line \d+):`)

// withoutContent keeps only the position of a YAML error, because the parser
// quotes the text that it stumbled on, and that may be a password.
func withoutContent(err error) error {
	where := ""
	if match := yamlLine.FindStringSubmatch(err.Error()); match != nil {
		where = " near " + match[1]
	}
	if _, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fmt.Errorf("a key is repeated or misplaced%s: the layout is clouds, then a name, then auth", where)
	}
	return fmt.Errorf("not valid YAML%s: save it as UTF-8, indent with spaces, and quote values that hold punctuation", where)
}
