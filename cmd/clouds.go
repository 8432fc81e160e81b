package cmd

import (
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
}

var adapters = map[string]adapter{
	config.OpenStack: {"OpenStack", openstack.Configured, (*wiring).openStack},
	config.EC2:       {"AWS", ec2.Configured, (*wiring).ec2},
	config.LXD:       {"LXD", lxd.Configured, (*wiring).lxd},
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
			Username: c.Username, Password: c.Password, ProjectName: c.ProjectName, ProjectID: c.ProjectID,
			DomainName: c.DomainName, UserDomainName: c.UserDomainName, ProjectDomainName: c.ProjectDomainName,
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
		options.AccessKey, options.SecretKey = c.AccessKey, c.SecretKey
		if len(t.Regions) == 0 && c.DefaultRegion != "" {
			options.Regions = []string{c.DefaultRegion}
		}
	}
	return func(ctx context.Context) ([]cloud.Provider, error) { return ec2.Connect(ctx, options) }
}

func (w *wiring) lxd(t config.Target, c *juju.Credential) connector {
	options := lxd.Options{Remote: t.LXDRemote, Projects: t.LXDProjects, Likely: []string{""}, Transport: w.host.Transport, Log: w.log}
	if c != nil {
		options.Credential = &lxd.Credential{Endpoint: c.Endpoint, ClientCert: c.ClientCert, ClientKey: c.ClientKey, ServerCert: c.ServerCert}
	}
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
		stateDir, _ := config.StateDir() // the run reports that
		for _, controller := range w.consulted[t.Name] {
			options.Likely = slices.Concat(options.Likely, controller.LXDProjects(ctx), journal.Projects(stateDir, controller.UUID()))
		}
		return lxd.Connect(ctx, options)
	}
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
	if c, err = store.Credential(t.JujuCredential); err == nil && t.Cloud != "" && t.Cloud != c.Type {
		err = fmt.Errorf("credential %s is for %s, but %s says %s: drop one", t.JujuCredential, c.Type, t.Sources["cloud"], t.Cloud)
	}
	return c, err
}
