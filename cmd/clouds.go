package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/lxd"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
	"github.com/juju-reaper/reaper/reaper/juju"
)

type connector = func(context.Context) ([]cloud.Provider, error)

// adapter is how one type of cloud is found and reached.
type adapter struct {
	title string
	// configured tells whether this machine has credentials for it.
	configured func() bool
	// connector uses Juju's credential, if it is given one.
	connector func(*wiring, config.Target, *juju.Credential) connector
	// authType is that of the Juju credentials which it can use, and needs are their attributes.
	authType string
	needs    []string
}

// builtInClouds are those that Juju knows without a file.
var builtInClouds = map[string]juju.Credential{
	"localhost": {Type: config.LXD}, "lxd": {Type: config.LXD},
	"microk8s":  {Type: config.Kubernetes},
	"aws":       {Type: config.EC2, DefaultRegion: "us-east-1"},
	"aws-china": {Type: config.EC2, DefaultRegion: "cn-north-1"},
	"aws-gov":   {Type: config.EC2, DefaultRegion: "us-gov-west-1"},
}

var adapters = map[string]adapter{
	config.OpenStack: {"OpenStack", openstack.Configured, (*wiring).openStack, "userpass", []string{"username", "password"}},
	config.EC2:       {"AWS", ec2.Configured, (*wiring).ec2, "access-key", []string{"access-key", "secret-key"}},
	config.LXD:       {"LXD", lxd.Configured, (*wiring).lxd, "certificate", []string{"client-cert", "client-key"}},
}

// connector chooses a target's cloud and credentials.
func (w *wiring) connector(t config.Target) (connector, error) {
	name := t.Cloud
	var borrowed *juju.Credential
	var err error
	switch {
	case t.JujuCredential != "":
		borrowed = new(juju.Credential)
		*borrowed, err = w.borrowCredential(t)
		name = borrowed.Type
	case name == "":
		name, err = w.inferCloud(t)
	}
	if err != nil {
		return nil, err
	}
	chosen, known := adapters[name]
	if !known {
		return nil, fmt.Errorf("reaper has no adapter for the cloud %q: it has %s", name, strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
	}
	if w.allProjects && name != config.OpenStack {
		return nil, fmt.Errorf("--all-projects is for OpenStack: for %s, give each account a target, and pass --target all", chosen.title)
	}
	connect := chosen.connector(w, t, borrowed)
	return func(ctx context.Context) ([]cloud.Provider, error) {
		return interruptibly(ctx, "a file of the cloud's credentials", func() ([]cloud.Provider, error) { return connect(ctx) })
	}, nil
}

func (w *wiring) openStack(t config.Target, c *juju.Credential) connector {
	options := openstack.Options{Cloud: t.OSCloud, Regions: t.Regions, Transport: w.host.Transport, Log: w.log, Warn: w.warn, AllProjects: w.allProjects}
	if c != nil {
		region := c.DefaultRegion
		if len(t.Regions) > 0 && t.Regions[0] != "all" {
			region = t.Regions[0]
		}
		options.Credential = &openstack.Credential{
			AuthURL: c.Endpoint, Region: region, CACerts: c.CACerts, Insecure: c.Insecure,
			Username: c.Attributes["username"], Password: c.Attributes["password"], ProjectName: c.Attributes["tenant-name"], ProjectID: c.Attributes["tenant-id"],
			DomainName: c.Attributes["domain-name"], UserDomainName: c.Attributes["user-domain-name"], ProjectDomainName: c.Attributes["project-domain-name"],
		}
		if i := slices.IndexFunc(c.Regions, func(r juju.Region) bool { return r.Name == region }); i >= 0 {
			options.Credential.AuthURL = c.Regions[i].Endpoint
		}
	}
	return func(ctx context.Context) ([]cloud.Provider, error) { return openstack.Connect(ctx, options) }
}

func (w *wiring) ec2(t config.Target, c *juju.Credential) connector {
	options := ec2.Options{Profile: t.Profile, Regions: t.Regions, Transport: w.host.Transport, Log: w.log}
	if c != nil {
		options.AccessKey = c.Attributes["access-key"]
		options.SecretKey = c.Attributes["secret-key"]
		if len(t.Regions) == 0 && c.DefaultRegion != "" {
			options.Regions = []string{c.DefaultRegion}
		}
	}
	return func(ctx context.Context) ([]cloud.Provider, error) { return ec2.Connect(ctx, options) }
}

func (w *wiring) lxd(t config.Target, c *juju.Credential) connector {
	options := lxd.Options{Remote: t.LXDRemote, Projects: t.LXDProjects, Likely: []string{""}, Transport: w.host.Transport, Log: w.log}
	if w.saved != nil {
		for _, scope := range w.saved.Scopes {
			options.Likely = append(options.Likely, scope.Region)
		}
	}
	return func(ctx context.Context) ([]cloud.Provider, error) {
		if source := t.Sources["region"]; source == "--region" {
			return nil, errors.New("LXD has projects, and no regions: use --lxd-project in place of --region")
		} else if len(t.Regions) > 0 {
			w.warn(source + " is passed over: LXD has projects, which lxd-project chooses, and no regions")
		}
		options := options
		var err error
		if options.Credential, err = lxdCredential(c); err != nil {
			return nil, err
		}
		stateDir, _ := config.StateDir() // the run reports that
		for _, controller := range w.consulted[t.Name] {
			options.Likely = slices.Concat(options.Likely, controller.Projects(ctx), journal.Projects(stateDir, controller.UUID()))
		}
		return lxd.Connect(ctx, options)
	}
}

func lxdCredential(c *juju.Credential) (*lxd.Credential, error) {
	if c == nil {
		return nil, nil
	}
	credential := &lxd.Credential{Endpoint: c.Endpoint}
	var certErr, keyErr, serverErr error
	credential.ClientCert, certErr = c.PEM("client-cert")
	credential.ClientKey, keyErr = c.PEM("client-key")
	// A remote server needs none if an authority signed its certificate. The local one is known by nothing else.
	if c.Attributes["server-cert"] != "" || c.Endpoint == "" {
		credential.ServerCert, serverErr = c.PEM("server-cert")
	}
	return credential, cmp.Or(certErr, keyErr, serverErr)
}

func (w *wiring) inferCloud(t config.Target) (string, error) {
	var names, titles []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(adapters))) {
		if name != config.LXD && adapters[name].configured() {
			names, titles = append(names, name), append(titles, adapters[name].title)
		}
	}
	switch {
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		return "", fmt.Errorf("both %s credentials are configured: choose with --cloud %s", strings.Join(titles, " and "), strings.Join(names, " or --cloud "))
	case t.Name == "" && len(w.cfg.Defined) > 0:
		return "", fmt.Errorf("no cloud is configured outside the targets of %s: pass --target with %s or all", w.cfg.File, strings.Join(w.cfg.Defined, ", "))
	case adapters[config.LXD].configured(): // it is on many machines that are used for another cloud
		return config.LXD, nil
	}
	return "", errors.New("no cloud is configured: source an openrc file, or pass --os-cloud, --profile or --juju-credential " +
		"(--cloud ec2 for an instance role, --cloud lxd to look for LXD); reaper demo needs none")
}

func (w *wiring) borrowCredential(t config.Target) (c juju.Credential, err error) {
	store, err := w.store()
	if err != nil {
		return c, err
	}
	if store == nil {
		return c, fmt.Errorf("%s needs a Juju client, and there is none here: set JUJU_DATA", t.Sources["juju-credential"])
	}
	if c, err = store.Credential(t.JujuCredential, builtInClouds); err != nil {
		return c, err
	}
	if t.Cloud != "" && t.Cloud != c.Type {
		return c, fmt.Errorf("credential %s is for %s, but %s says %s: drop one", t.JujuCredential, c.Type, t.Sources["cloud"], t.Cloud)
	}
	chosen := adapters[c.Type]
	if chosen.authType != "" && c.Attributes["auth-type"] != chosen.authType {
		return c, fmt.Errorf("credential %q cannot be used: reaper takes auth-type %s on %s", t.JujuCredential, chosen.authType, c.Type)
	}
	for _, key := range chosen.needs {
		if c.Attributes[key] == "" {
			return c, fmt.Errorf("credential %q lacks its %s: mend it with `juju update-credential --client`", t.JujuCredential, key)
		}
	}
	return c, nil
}

// reach signs in to a place that a guess or a default has passed over. It returns
// nothing if the operator has chosen against that place. own is the target's type of cloud.
func (w *wiring) reach(ctx context.Context, t config.Target, own string, place plan.Place) ([]cloud.Provider, error) {
	var regions []string
	if place.Cloud != config.LXD && place.Region != "" {
		regions = []string{place.Region}
	}
	if place.Cloud == own {
		if len(t.Regions) > 0 || regions == nil {
			return nil, nil
		}
		t.Regions = regions
		connect, err := w.connector(t)
		if err != nil {
			return nil, err
		}
		return connect(ctx)
	}
	other, known := adapters[place.Cloud]
	chosen := t.Cloud != "" || t.JujuCredential != ""
	if chosen || !known {
		return nil, nil
	}
	// Only what this machine has set up is used, so that no instance role is looked for.
	if !other.configured() {
		return nil, errors.New("this machine has no credentials for " + other.title)
	}
	return other.connector(w, config.Target{Name: t.Name, Regions: regions}, nil)(ctx)
}
