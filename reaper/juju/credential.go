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
	// Type is "openstack", "ec2" or "lxd".
	Type string
	// Endpoint is Keystone's on OpenStack. A region may have its own.
	Endpoint string
	Regions  []Region
	// DefaultRegion is the user's choice, else the cloud's first region.
	DefaultRegion string
	CACerts       []string // PEM
	Insecure      bool

	// OpenStack's userpass.
	Username, Password                            string
	ProjectName, ProjectID                        string
	DomainName, UserDomainName, ProjectDomainName string

	// EC2's access-key.
	AccessKey, SecretKey string

	// LXD's certificate, in PEM format. The local server has no Endpoint.
	ClientCert, ClientKey, ServerCert string
}

// Region is a region of a cloud. Its Endpoint is the cloud's unless it has its own.
type Region struct {
	Name     string
	Endpoint string
}

type storedCredential struct {
	AuthType          string `yaml:"auth-type"`
	Username          string `yaml:"username"`
	Password          string `yaml:"password"`
	ProjectName       string `yaml:"tenant-name"`
	ProjectID         string `yaml:"tenant-id"`
	DomainName        string `yaml:"domain-name"`
	UserDomainName    string `yaml:"user-domain-name"`
	ProjectDomainName string `yaml:"project-domain-name"`
	AccessKey         string `yaml:"access-key"`
	SecretKey         string `yaml:"secret-key"`
	ClientCert        string `yaml:"client-cert"`
	ClientKey         string `yaml:"client-key"`
	ServerCert        string `yaml:"server-cert"`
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

// builtInRegions are the default regions of the EC2 clouds that need no file.
var builtInRegions = map[string]string{"aws": "us-east-1", "aws-china": "cn-north-1", "aws-gov": "us-gov-west-1"}

// Credential returns the credential named CLOUD/NAME.
func (s *Store) Credential(cloudSlashName string) (Credential, error) {
	cloud, name, _ := strings.Cut(cloudSlashName, "/")
	if cloud == "" || name == "" {
		return Credential{}, fmt.Errorf("%q is not a Juju credential: use CLOUD/NAME, as `juju credentials --client` lists them", cloudSlashName)
	}
	stored, region, err := s.findCredential(cloud, name)
	if err != nil {
		return Credential{}, err
	}
	c, err := s.findCloud(cloud)
	if err != nil {
		return Credential{}, err
	}
	c.DefaultRegion = cmp.Or(region, c.DefaultRegion)
	var whole bool
	switch {
	case c.Type == "openstack" && stored.AuthType == "userpass":
		c.Username, c.Password = stored.Username, stored.Password
		c.ProjectName, c.ProjectID = stored.ProjectName, stored.ProjectID
		c.DomainName, c.UserDomainName, c.ProjectDomainName = stored.DomainName, stored.UserDomainName, stored.ProjectDomainName
		whole = c.Username != "" && c.Password != ""
	case c.Type == "ec2" && stored.AuthType == "access-key":
		c.AccessKey, c.SecretKey = stored.AccessKey, stored.SecretKey
		whole = c.AccessKey != "" && c.SecretKey != ""
	case c.Type == lxd && stored.AuthType == "certificate":
		var certErr, keyErr, serverErr error
		c.ClientCert, certErr = readPEM("client-cert", stored.ClientCert)
		c.ClientKey, keyErr = readPEM("client-key", stored.ClientKey)
		// A remote server needs none if an authority signed its certificate. The local one is known by nothing else.
		if stored.ServerCert != "" || c.Endpoint == "" {
			c.ServerCert, serverErr = readPEM("server-cert", stored.ServerCert)
		}
		if err := cmp.Or(certErr, keyErr, serverErr); err != nil {
			return Credential{}, fmt.Errorf("credential %q: %w: mend it with `juju update-credential --client`", cloudSlashName, err)
		}
		whole = true
	default:
		return Credential{}, fmt.Errorf("credential %q, for a cloud of type %q, cannot be used: reaper takes auth-type userpass on openstack, access-key on ec2 and certificate on lxd", cloudSlashName, c.Type)
	}
	if !whole {
		return Credential{}, fmt.Errorf("credential %q lacks its user name, password or keys: mend it with `juju update-credential --client`", cloudSlashName)
	}
	return c, nil
}

// readPEM takes the text itself or a path to it. Its error quotes neither, as that may be a damaged key.
func readPEM(key, value string) (string, error) {
	if strings.Contains(value, "-----BEGIN ") {
		return value, nil
	}
	if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
		home, _ := os.UserHomeDir() // without one, the file is not found
		value = filepath.Join(home, rest)
	}
	data, err := text.ReadFile(value, maxPEMBytes)
	if err != nil {
		return "", fmt.Errorf("its %s is neither in PEM format nor the path of a file that can be read", key)
	}
	return string(data), nil
}

func (s *Store) findCredential(cloud, name string) (stored storedCredential, defaultRegion string, err error) {
	var file struct {
		Clouds map[string]map[string]yaml.Node `yaml:"credentials"`
	}
	if err := readStoreFile(s.dir, "credentials.yaml", &file); err != nil {
		return stored, "", err
	}
	path := filepath.Join(s.dir, "credentials.yaml")
	// Settings such as default-region sit beside the credentials, as strings.
	entries := file.Clouds[cloud]
	defaultRegion = entries["default-region"].Value
	maps.DeleteFunc(entries, func(_ string, n yaml.Node) bool { return n.Kind == yaml.ScalarNode })
	node, ok := entries[name]
	if !ok {
		return stored, "", fmt.Errorf("%s has no credential %q for cloud %q: it has %s", path, name, cloud, listOrNone(slices.Sorted(maps.Keys(entries))))
	}
	if err := node.Decode(&stored); err != nil {
		return stored, "", damagedStoreFile(path, err)
	}
	return stored, defaultRegion, nil
}

// findCloud returns a Credential with only the cloud's part filled in.
func (s *Store) findCloud(name string) (Credential, error) {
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
	if name == "localhost" || name == lxd {
		return Credential{Type: lxd}, nil
	}
	if region, ok := builtInRegions[name]; ok {
		return Credential{Type: "ec2", DefaultRegion: region}, nil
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
