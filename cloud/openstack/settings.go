package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
)

// settings are the options of one cloud, under their clouds.yaml names. The
// variable OS_AUTH_URL is the setting auth_url. An empty value is left out.
type settings map[string]string

// first returns the value of the first of these synonyms that is set.
func (s settings) first(keys ...string) string {
	for _, key := range keys {
		if value := s[key]; value != "" {
			return value
		}
	}
	return ""
}

func (s settings) secret() string {
	return s.first("password", "application_credential_secret", "token")
}

func (s settings) projectID() string   { return s.first("project_id", "tenant_id") }
func (s settings) projectName() string { return s.first("project_name", "tenant_name") }

// endpointInterface reads "internalURL" as "internal".
func (s settings) endpointInterface() string {
	return strings.TrimSuffix(strings.ToLower(cmp.Or(s.first("interface", "endpoint_type"), "public")), "url")
}

// regions returns the configured regions, which may be none.
func (s settings) regions() []string {
	return strings.FieldsFunc(s.first("region_name", "regions"), func(r rune) bool { return r == ',' })
}

// loadSettings returns the settings that opts select, and where they are from.
func loadSettings(opts Options) (s settings, source string, err error) {
	if opts.Credential != nil {
		return opts.Credential.settings(), "the Juju credential", nil
	}
	env := environment()
	name := cmp.Or(opts.Cloud, env["cloud"])
	if name == "envvars" || name == "" && env["auth_url"] != "" {
		return env, "the OS_* variables", nil
	}
	file, err := loadClouds()
	if err != nil {
		return nil, "", err
	}
	names := file.names()
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	entry, found := file.entries[name]
	switch {
	case found:
		return entry.completedBy(env), fmt.Sprintf("cloud %q in %s", name, file.path), nil
	case file.path == "" && name == "":
		err = errors.New("no OpenStack credentials: OS_AUTH_URL is not set and there is no clouds.yaml; source an openrc file")
	case file.path == "":
		err = fmt.Errorf("unknown cloud %q: there is no clouds.yaml in ., %s; name one in OS_CLIENT_CONFIG_FILE",
			name, strings.Join(configDirs(), ", "))
	case len(names) == 0:
		err = fmt.Errorf("%s defines no cloud: add one under the key \"clouds\", or source an openrc file", file.path)
	case name == "":
		err = fmt.Errorf("%s has several clouds: choose one of %q with --os-cloud", file.path, names)
	default:
		err = fmt.Errorf("unknown cloud %q: %s has %q", name, file.path, names)
	}
	return nil, "", err
}

func environment() settings {
	env := settings{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		// An openrc file saved on Windows leaves a carriage return on each value.
		value = strings.TrimSuffix(value, "\r")
		if key, ok := strings.CutPrefix(name, "OS_"); ok && value != "" {
			env[strings.ToLower(key)] = value
		}
	}
	return env
}

// completedBy lets the variables choose a region, an interface and
// certificates, and supply a secret that the entry lacks. They never change the
// project, and those of another cloud's openrc file change nothing.
func (s settings) completedBy(env settings) settings {
	if other := env["auth_url"]; other != "" && strings.TrimRight(other, "/") != strings.TrimRight(s["auth_url"], "/") {
		return s
	}
	merged := maps.Clone(s)
	keys := []string{"region_name", "cacert", "cert", "key", "insecure"}
	if s.secret() == "" {
		keys = append(keys, "password", "application_credential_secret", "token")
	}
	if s["username"] == "" {
		keys = append(keys, "username")
	}
	for _, key := range keys {
		merged[key] = cmp.Or(env[key], s[key])
	}
	merged["interface"] = cmp.Or(env.first("interface", "endpoint_type"), s["interface"])
	return merged
}

func (c *Credential) settings() settings {
	return settings{
		"auth_url":            c.AuthURL,
		"username":            c.Username,
		"password":            c.Password,
		"project_name":        c.ProjectName,
		"project_id":          c.ProjectID,
		"domain_name":         c.DomainName,
		"user_domain_name":    c.UserDomainName,
		"project_domain_name": c.ProjectDomainName,
		"region_name":         c.Region,
	}
}
