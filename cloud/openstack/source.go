package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

const maxNamesShown = 50

// loadEntry returns the cloud that opts select, and where it is from.
func loadEntry(opts Options) (e entry, source string, err error) {
	if opts.Credential != nil {
		return entry{layer: layer{settings: opts.Credential.settings()}}, "the Juju credential", nil
	}
	env := environment()
	name := cmp.Or(opts.Cloud, env["cloud"])
	fromVariables := entry{layer: layer{settings: env}}
	if name == "envvars" || name == "" && env["auth_url"] != "" {
		return fromVariables, "the OS_* variables", nil
	}
	files, err := loadClouds()
	if err != nil {
		return e, "", err
	}
	names := files.names()
	if own := files.clouds.names(); name == "" && len(own) == 1 {
		name = own[0]
	} else if name == "" && len(names) == 1 {
		name = names[0]
	}
	switch path := cmp.Or(files.clouds.path, files.secure.path, files.apart.path); {
	case files.clouds.defines(name):
	case files.apart.defines(name):
		files = cloudsFiles{clouds: files.apart}
	case files.secure.defines(name):
		files = cloudsFiles{clouds: files.secure}
	case name != "" && name == env["cloud_name"]:
		return fromVariables, "the OS_* variables", nil
	case path == "" && name == "":
		err = noCredentials("no OpenStack credentials: OS_AUTH_URL is not set and there is no clouds.yaml; source an openrc file")
	case path == "":
		err = fmt.Errorf("unknown cloud %q: there is no clouds.yaml in %s; name one in OS_CLIENT_CONFIG_FILE", name, strings.Join(cloudsDirs(), ", "))
	case len(names) == 0 && name == "":
		err = noCredentials("%s defines no cloud: add one under the key \"clouds\", or source an openrc file", path)
	case len(names) == 0:
		err = fmt.Errorf("unknown cloud %q: %s defines no cloud", name, path)
	case name == "":
		err = noCredentials("%s has several clouds: choose one of %q with --os-cloud", path, names[:min(len(names), maxNamesShown)])
	default:
		err = fmt.Errorf("unknown cloud %q: %s has %q", name, path, names[:min(len(names), maxNamesShown)])
	}
	if err != nil {
		return e, "", err
	}
	source = fmt.Sprintf("cloud %q in %s", name, files.clouds.path)
	if e, err = files.entry(name, env); err == nil && e.settings["profile"] != "" {
		e, err = e.overProfile(files.clouds, source, opts.Warn)
	}
	e.env = env
	return e, source, err
}

func noCredentials(format string, args ...any) error {
	return cloud.Errorf(cloud.Failed, format, args...).WithCode(cloud.NoCredentials)
}

// entry lays secure.yaml over clouds.yaml.
func (f cloudsFiles) entry(name string, env settings) (entry, error) {
	own := entry{layer: newLayer()}
	for _, file := range []cloudsFile{f.clouds, f.secure} {
		stronger, err := readEntry(file.Clouds[name])
		if err = cmp.Or(err, own.overlay(stronger)); err != nil {
			return own, fmt.Errorf("%s: %w", file.path, err)
		}
	}
	apart, err := readEntry(f.apart.Clouds[name])
	matters := err != nil || apart.secret() != "" && own.secret()+env.secret() == ""
	for key, value := range apart.settings {
		matters = matters || !secretKey.MatchString(key) && value != own.settings[key]
	}
	if matters || !maps.EqualFunc(apart.values, own.values, sameSettings) && len(apart.values) > 0 {
		return own, fmt.Errorf("the openstack client would lay %s over cloud %q of %s, but they are in different folders: "+
			"name the secure.yaml that you mean in OS_CLIENT_SECURE_FILE", f.apart.path, name, f.clouds.path)
	}
	return own, nil
}

func sameSettings(a, b layer) bool { return maps.Equal(a.settings, b.settings) }

// overProfile lays e, which is from file, over its profile.
func (e entry) overProfile(file cloudsFile, source string, warn func(string)) (entry, error) {
	name := e.settings["profile"]
	public, err := loadFile("", "clouds-public", file.companionDirs())
	if err != nil {
		return e, err
	}
	apart := loadApart("clouds-public", public)
	_, isApart := apart.Profiles[name]
	if isApart {
		public = apart
	}
	node, found := public.Profiles[name]
	if !found {
		missing := fmt.Sprintf("%s has the profile %q, which is in no clouds-public.yaml", source, name)
		if e.settings["auth_url"] == "" {
			return e, errors.New(missing + ": reaper has no vendor's built in, so give the entry its auth_url")
		}
		warn(missing + ", so only the entry's own settings count")
	}
	base, err := readEntry(node)
	if err != nil {
		return e, fmt.Errorf("%s: %w", public.path, err)
	}
	// A file of the working folder may neither redirect the user's secrets nor borrow them.
	if isApart && (!file.inWorkingFolder() || base.secret() != "") {
		return e, fmt.Errorf("the openstack client would take the profile of %s from %s, but they are in different folders: keep the two together", source, public.path)
	}
	// As in the openstack client, an entry that names regions takes none of the
	// profile's, and otherwise the profile's first is the one.
	if first, _, _ := strings.Cut(base.settings["regions"], ","); len(e.regions()) > 0 {
		delete(base.settings, "region_name")
		delete(base.settings, "regions")
		base.values = nil
	} else if first != "" {
		base.settings["region_name"] = first
	}
	if err := base.overlay(e); err != nil {
		return e, fmt.Errorf("%s, over the profile %q: %w", source, name, err)
	}
	return base, nil
}
