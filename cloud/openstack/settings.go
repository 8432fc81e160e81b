package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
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

// of returns a setting that is given for one service, as compute_interface is.
func (s settings) of(a api, keys ...string) string {
	for _, key := range keys {
		for _, serviceType := range apis[a].types {
			if value := s[strings.ReplaceAll(serviceType, "-", "_")+"_"+key]; value != "" {
				return value
			}
		}
	}
	return ""
}

// interfaces returns those to use for a service, best first. It reads "internalURL" as "internal".
func (s settings) interfaces(a api) []string {
	list := cmp.Or(s.of(a, "interface", "endpoint_type"), s.first("interface", "endpoint_type"), "public")
	return strings.Split(strings.NewReplacer("url", "", " ", "").Replace(strings.ToLower(list)), ",")
}

// regions returns the configured regions, which may be none.
func (s settings) regions() []string {
	return strings.FieldsFunc(s.first("region_name", "regions"), func(r rune) bool { return r == ',' })
}

// loadEntry returns the cloud that opts select, and where it is from.
func loadEntry(opts Options) (e entry, source string, err error) {
	if opts.Credential != nil {
		return entry{settings: opts.Credential.settings()}, "the Juju credential", nil
	}
	env := environment()
	name := cmp.Or(opts.Cloud, env["cloud"])
	if name == "envvars" || name == "" && env["auth_url"] != "" {
		return entry{settings: env}, "the OS_* variables", nil
	}
	file, secure, err := loadClouds()
	if err != nil {
		return e, "", err
	}
	if _, only := secure.Clouds[name]; file.path == "" || only && !slices.Contains(file.names(), name) {
		file, secure = secure, cloudsFile{}
	}
	names := file.names()
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	switch {
	case slices.Contains(names, name):
		e, err = fileEntry(name, file, secure, opts.Warn)
		e.env = env
		return e, fmt.Sprintf("cloud %q in %s", name, file.path), err
	case file.path == "" && name == "":
		err = errors.New("no OpenStack credentials: OS_AUTH_URL is not set and there is no clouds.yaml; source an openrc file")
	case file.path == "":
		err = fmt.Errorf("unknown cloud %q: there is no clouds.yaml in %s; name one in OS_CLIENT_CONFIG_FILE", name, strings.Join(cloudsDirs(), ", "))
	case len(names) == 0:
		err = fmt.Errorf("%s defines no cloud: add one under the key \"clouds\", or source an openrc file", file.path)
	case name == "":
		err = fmt.Errorf("%s has several clouds: choose one of %q with --os-cloud", file.path, names[:min(len(names), maxNamesShown)])
	default:
		err = fmt.Errorf("unknown cloud %q: %s has %q", name, file.path, names[:min(len(names), maxNamesShown)])
	}
	return e, "", err
}

const maxNamesShown = 50

// fileEntry lays secure.yaml over clouds.yaml, and both over the cloud's profile.
func fileEntry(name string, clouds, secure cloudsFile, warn func(string)) (entry, error) {
	own := entry{settings: settings{}}
	for _, file := range []cloudsFile{clouds, secure} {
		layer, err := readEntry(file.Clouds[name])
		if err != nil {
			return own, fmt.Errorf("%s: %w", file.path, err)
		}
		own.overlay(layer)
	}
	profile := own.settings["profile"]
	if profile == "" {
		return own, nil
	}
	public, err := loadFile("", "clouds-public", clouds.companionDirs())
	if err != nil {
		return own, err
	}
	node, found := public.Profiles[profile]
	if !found {
		missing := fmt.Sprintf("cloud %q in %s has the profile %q, which is in no clouds-public.yaml", name, clouds.path, profile)
		if own.settings["auth_url"] == "" {
			return own, errors.New(missing + ": reaper has no vendor's built in, so give the entry its auth_url")
		}
		warn(missing + ", so only the entry's own settings count")
	}
	e, err := readEntry(node)
	if err != nil {
		return own, fmt.Errorf("%s: %w", public.path, err)
	}
	if own.settings["regions"] != "" {
		delete(e.settings, "region_name")
	}
	e.overlay(own)
	return e, nil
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

// completedBy lets the variables choose a region, endpoints and certificates,
// and supply a user, secret or project that the entry lacks. They never change
// the project, and those of another cloud's openrc file change nothing.
func (s settings) completedBy(env settings) settings {
	if s.isOtherCloud(env) {
		return s
	}
	merged := maps.Clone(s)
	keys := []string{"cacert", "cert", "key", "insecure", "has_block_storage"}
	if s.secret() == "" {
		keys = append(keys, "password", "application_credential_secret", "token")
	}
	if s["username"] == "" {
		keys = append(keys, "username")
	}
	if s.projectID()+s.projectName() == "" && authType(s) != "applicationcredential" {
		keys = append(keys, "project_id", "project_name", "tenant_id", "tenant_name", "project_domain_id", "project_domain_name")
	}
	for key := range env {
		if slices.Contains(keys, key) || endpointKey.MatchString(key) {
			merged[key] = env[key]
		}
	}
	merged["interface"] = cmp.Or(env.first("interface", "endpoint_type"), s["interface"])
	return merged
}

var endpointKey = regexp.MustCompile(`(^|_)(region_name|interface|endpoint_type|endpoint_override|service_type|service_name)$`)

func (s settings) isOtherCloud(env settings) bool {
	return env["auth_url"] != "" && strings.TrimRight(env["auth_url"], "/") != strings.TrimRight(s["auth_url"], "/")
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
