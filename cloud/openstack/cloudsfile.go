package openstack

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/config/text"
)

// maxFileBytes bounds clouds.yaml and its companions, certificates and keys.
const maxFileBytes = 1 << 20

// cloudsFile is clouds.yaml, secure.yaml or clouds-public.yaml.
type cloudsFile struct {
	path string // empty when there is none
	// Clouds and Profiles stay nodes, so that 007 stays 007, and a mistake in
	// one entry spoils no other.
	Clouds   map[string]yaml.Node `yaml:"clouds"`
	Profiles map[string]yaml.Node `yaml:"public-clouds"`
}

func (f cloudsFile) defines(name string) bool {
	_, found := f.Clouds[name]
	return found
}

func (f cloudsFile) inWorkingFolder() bool { return f.path != "" && filepath.Dir(f.path) == "." }

func (f cloudsFile) names() []string { return slices.Sorted(maps.Keys(f.Clouds)) }

// cloudsFiles are those that define clouds. Each may define one alone.
type cloudsFiles struct {
	clouds, secure cloudsFile
	// apart is the secure.yaml that the openstack client would take, if that is another.
	apart cloudsFile
}

func (f cloudsFiles) names() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.clouds.names(), f.secure.names(), f.apart.names()))))
}

func loadClouds() (f cloudsFiles, err error) {
	if f.clouds, err = loadFile(os.Getenv("OS_CLIENT_CONFIG_FILE"), "clouds", cloudsDirs()); err != nil {
		return f, err
	}
	named := os.Getenv("OS_CLIENT_SECURE_FILE")
	if f.secure, err = loadFile(named, "secure", f.clouds.companionDirs()); err == nil && named == "" {
		f.apart = loadApart("secure", f.secure)
	}
	return f, err
}

// loadApart returns the file that the openstack client would find in place of
// taken, if any. One that cannot be read is none: it may be another program's.
func loadApart(stem string, taken cloudsFile) cloudsFile {
	file, err := loadFile("", stem, cloudsDirs())
	theirs, _ := os.Stat(file.path)
	ours, _ := os.Stat(taken.path)
	if err != nil || os.SameFile(theirs, ours) {
		return cloudsFile{}
	}
	return file
}

func cloudsDirs() []string { return append([]string{"."}, configDirs()...) }

// companionDirs lends the user's own secrets to no clouds.yaml in the working
// folder, which may have come with somebody else's checkout.
func (f cloudsFile) companionDirs() []string {
	switch {
	case f.path == "":
		return configDirs()
	case f.inWorkingFolder():
		return []string{"."}
	default:
		return append([]string{filepath.Dir(f.path)}, configDirs()...)
	}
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

// findFile returns the first file that exists. A broken link is an error, since
// the next file may be for another project. Another user's folder is passed over.
func findFile(stem string, dirs []string) (string, error) {
	for _, dir := range dirs {
		for _, suffix := range []string{".yaml", ".yml", ".json"} {
			path := filepath.Join(dir, stem+suffix)
			if found, err := text.Exists(path); found || err != nil && !errors.Is(err, fs.ErrPermission) {
				return path, err
			}
		}
	}
	return "", nil
}

// loadFile reads the file at path or, without one, the first that is found.
func loadFile(path, stem string, dirs []string) (file cloudsFile, err error) {
	if path == "" {
		if path, err = findFile(stem, dirs); path == "" || err != nil {
			return file, err
		}
	}
	data, err := readSmallFile(path)
	if err != nil {
		return file, err
	}
	if file, err = parseClouds(data); err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	file.path = path
	return file, nil
}

func readSmallFile(path string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	return text.ReadFile(path, maxFileBytes)
}

// pastedSpace finds a no-break space around a key, which YAML takes for part of its name.
var pastedSpace = regexp.MustCompile(`(?m)^[ \t]*([\w-]+:?)?\x{a0}`)

func parseClouds(data []byte) (file cloudsFile, err error) {
	if at := pastedSpace.FindIndex(data); at != nil {
		return file, fmt.Errorf("line %d has a no-break space, which comes from pasting: replace it with a plain one", 1+bytes.Count(data[:at[0]], []byte("\n")))
	}
	documents, err := text.ParseYAML(data)
	if len(documents) > 1 {
		return file, fmt.Errorf("line %d begins a second YAML document: remove the --- line", documents[1].Line)
	}
	if len(documents) == 1 {
		err = decodeNode(*documents[0], &file)
	}
	return file, err
}

func decodeNode[T any](node yaml.Node, into *T) error {
	if node.IsZero() {
		return nil
	}
	if err := node.Decode(into); err != nil {
		return fmt.Errorf("a key is repeated or misplaced%s: the layout is clouds, then a name, then auth", text.Near(err))
	}
	return nil
}
