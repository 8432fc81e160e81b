package juju

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/config/text"
)

// Credential is a cloud credential of the Juju client, with its cloud.
type Credential struct {
	// Type is Juju's word for the cloud's.
	Type string
	// Endpoint is empty for a cloud that is built in. A region may have its own.
	Endpoint string
	Regions  []Region
	// DefaultRegion is the user's choice, else the cloud's first region.
	DefaultRegion string
	CACerts       []string // PEM
	Insecure      bool
	// HasOwn marks a built-in cloud that has a credential, named after it, which the client need not store.
	HasOwn bool

	// Attributes are under Juju's keys, such as auth-type.
	Attributes map[string]string
}

// Region is a region of a cloud. Its Endpoint is the cloud's unless it has its own.
type Region struct {
	Name     string
	Endpoint string
}

type storedCloud struct {
	Type     string   `yaml:"type"`
	Endpoint string   `yaml:"endpoint"`
	CACerts  []string `yaml:"ca-certificates"`
	Insecure bool     `yaml:"skip-tls-verify"`
	// Regions is a node because their order matters: the first is the default.
	Regions yaml.Node `yaml:"regions"`
}

const maxPEMBytes = 1 << 20

// Credential returns the credential named CLOUD/NAME. builtIn has the clouds that need no file, by name.
func (s *Store) Credential(cloudSlashName string, builtIn map[string]Credential) (Credential, error) {
	cloud, name, _ := strings.Cut(cloudSlashName, "/")
	if cloud == "" || name == "" {
		return Credential{}, fmt.Errorf("%q is not a Juju credential: use CLOUD/NAME, as `juju credentials --client` lists them", cloudSlashName)
	}
	stored, region, err := s.findCredential(cloud, name)
	if err != nil && name == cloud && builtIn[cloud].HasOwn {
		return builtIn[cloud], nil
	}
	if err != nil {
		return Credential{}, err
	}
	c, err := s.Cloud(cloud, builtIn)
	if err != nil {
		return Credential{}, err
	}
	c.DefaultRegion = cmp.Or(region, c.DefaultRegion)
	c.Attributes = stored
	return c, nil
}

// PEM returns an attribute that is the text itself or a path to it. Its error quotes neither, as that may be a damaged key.
func (c Credential) PEM(key string) (string, error) {
	value := c.Attributes[key]
	if strings.Contains(value, "-----BEGIN ") {
		return value, nil
	}
	if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
		home, _ := os.UserHomeDir() // without one, the file is not found
		value = filepath.Join(home, rest)
	}
	data, err := text.ReadFile(value, maxPEMBytes)
	if err != nil {
		return "", fmt.Errorf("the credential's %s is neither in PEM format nor the path of a file that can be read: mend it with `juju update-credential --client`", key)
	}
	return string(data), nil
}

// CredentialNames returns those that the client has for a cloud, sorted, and
// the one that the juju command would take, if it would take any.
func (s *Store) CredentialNames(cloud string) (names []string, preferred string, err error) {
	entries, settings, err := s.readCredentials(cloud)
	names = slices.Sorted(maps.Keys(entries))
	if len(names) == 1 {
		return names, names[0], nil
	}
	if slices.Contains(names, settings["default-credential"]) {
		preferred = settings["default-credential"]
	}
	return names, preferred, err
}

// readCredentials sets apart the settings, such as default-region, that sit beside a cloud's credentials.
func (s *Store) readCredentials(cloud string) (entries map[string]yaml.Node, settings map[string]string, err error) {
	var file struct {
		Clouds map[string]map[string]yaml.Node `yaml:"credentials"`
	}
	if err := readStoreFile(s.dir, "credentials.yaml", &file); err != nil {
		return nil, nil, err
	}
	entries, settings = map[string]yaml.Node{}, map[string]string{}
	for name, node := range file.Clouds[cloud] {
		if node.Kind == yaml.ScalarNode {
			settings[name] = node.Value
		} else {
			entries[name] = node
		}
	}
	return entries, settings, nil
}

func (s *Store) findCredential(cloud, name string) (stored map[string]string, defaultRegion string, err error) {
	entries, settings, err := s.readCredentials(cloud)
	if err != nil {
		return nil, "", err
	}
	path := filepath.Join(s.dir, "credentials.yaml")
	node, ok := entries[name]
	if !ok {
		return stored, "", fmt.Errorf("%s has no credential %q for cloud %q: it has %s", path, name, cloud, listOrNone(slices.Sorted(maps.Keys(entries))))
	}
	if err := node.Decode(&stored); err != nil {
		return stored, "", damagedStoreFile(path, err)
	}
	return stored, settings["default-region"], nil
}

// Cloud returns a Credential with only the cloud's part filled in.
func (s *Store) Cloud(name string, builtIn map[string]Credential) (Credential, error) {
	for _, fileName := range []string{"clouds.yaml", "public-clouds.yaml"} {
		var file struct {
			Clouds map[string]storedCloud `yaml:"clouds"`
		}
		if err := readStoreFile(s.dir, fileName, &file); err != nil {
			return Credential{}, err
		}
		if cloud, ok := file.Clouds[name]; ok {
			c, err := cloud.credential()
			if err != nil {
				return c, damagedStoreFile(filepath.Join(s.dir, fileName), err)
			}
			return c, nil
		}
	}
	if c, ok := builtIn[name]; ok {
		return c, nil
	}
	return Credential{}, fmt.Errorf("cloud %q is not in %s: add it with `juju add-cloud --client`", name, filepath.Join(s.dir, "clouds.yaml"))
}

func (s storedCloud) credential() (Credential, error) {
	c := Credential{Type: s.Type, Endpoint: s.Endpoint, CACerts: s.CACerts, Insecure: s.Insecure}
	for pair := s.Regions.Content; len(pair) >= 2; pair = pair[2:] {
		region := struct {
			Endpoint string `yaml:"endpoint"`
		}{s.Endpoint}
		if err := pair[1].Decode(&region); err != nil {
			return Credential{}, err
		}
		c.Regions = append(c.Regions, Region{Name: pair[0].Value, Endpoint: region.Endpoint})
	}
	if len(c.Regions) > 0 {
		c.DefaultRegion = c.Regions[0].Name
	}
	return c, nil
}
