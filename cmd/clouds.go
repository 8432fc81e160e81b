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
	"github.com/juju-reaper/reaper/cloud/kubernetes"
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
	// elsewhere, if it is set, tells without signing in that those are for none of a cloud's endpoints.
	elsewhere func(endpoints []string) bool
	// connector uses Juju's credential, if it is given one.
	connector func(*wiring, config.Target, *juju.Credential) connector
	// authType is that of the Juju credentials which it can use, and needs are their attributes.
	authType string
	needs    []string
	// regional means that it takes the regions that Juju has for a cloud.
	regional bool
	// public means that there is one cloud of the type, so that any credentials are for it. For the
	// others, the environment's count only if the provider is cloud.Addressed, and at Juju's endpoint.
	public bool
	// incidental means that many machines have it set up, and use Juju on another cloud.
	incidental bool
}

// builtInClouds are those that Juju knows without a file.
var builtInClouds = map[string]juju.Credential{
	"localhost": {Type: config.LXD}, "lxd": {Type: config.LXD},
	"microk8s":  {Type: config.Kubernetes, HasOwn: true},
	"aws":       {Type: config.EC2, DefaultRegion: "us-east-1"},
	"aws-china": {Type: config.EC2, DefaultRegion: "cn-north-1"},
	"aws-gov":   {Type: config.EC2, DefaultRegion: "us-gov-west-1"},
}

var adapters = map[string]adapter{
	config.OpenStack: {title: "OpenStack", configured: openstack.Configured, connector: (*wiring).openStack,
		authType: "userpass", needs: []string{"username", "password"}, regional: true},
	config.EC2: {title: "AWS", configured: ec2.Configured, connector: (*wiring).ec2,
		authType: "access-key", needs: []string{"access-key", "secret-key"}, regional: true, public: true},
	config.LXD: {title: "LXD", configured: lxd.Configured, connector: (*wiring).lxd,
		authType: "certificate", needs: []string{"client-cert", "client-key"}, incidental: true},
	config.Kubernetes: {title: "Kubernetes", configured: kubernetes.Configured, elsewhere: kubernetes.Elsewhere,
		connector: (*wiring).kubernetes, incidental: true},
}

// usualCloud returns the type of cloud that the settings and the environment alone lead to.
func (w *wiring) usualCloud(t config.Target) (string, error) {
	name := t.Cloud
	if t.JujuCredential != "" {
		borrowed, err := w.borrowCredential(t, builtInClouds)
		if err != nil {
			return "", err
		}
		name = borrowed.Type
	}
	if name == "" {
		return w.inferCloud(t)
	}
	chosen, known := adapters[name]
	if !known {
		return "", fmt.Errorf("reaper has no adapter for the cloud %q: it has %s", name, strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
	}
	if w.lacksProjects(name) {
		return "", fmt.Errorf("--all-projects is for OpenStack: for %s, give each account a target, and pass --target all", chosen.title)
	}
	return name, nil
}

// lacksProjects reports whether --all-projects rules out a type of cloud.
func (w *wiring) lacksProjects(kind string) bool {
	return w.cfg.AllProjects && kind != config.OpenStack
}

func (w *wiring) openStack(t config.Target, c *juju.Credential) connector {
	options := openstack.Options{Cloud: t.OSCloud, Regions: t.Regions, Transport: w.host.Transport, Log: w.log, Warn: w.warn, AllProjects: w.cfg.AllProjects}
	if options.AllProjects {
		for _, place := range w.unfinished(func(journal.Worksite) bool { return true }) {
			options.Likely = append(options.Likely, place.Account)
		}
	}
	return func(ctx context.Context) (providers []cloud.Provider, err error) {
		if c == nil {
			return openstack.Connect(ctx, options)
		}
		if len(t.Regions) == 0 || t.Regions[0] == config.All {
			options.Credential = openStackCredential(c, c.DefaultRegion)
			return openstack.Connect(ctx, options)
		}
		// Each of Juju's regions may have a Keystone of its own.
		for _, region := range distinct(t.Regions) {
			options.Regions = []string{region}
			options.Credential = openStackCredential(c, region)
			found, err := openstack.Connect(ctx, options)
			if err != nil {
				return nil, err
			}
			providers = append(providers, found...)
		}
		return providers, nil
	}
}

func openStackCredential(c *juju.Credential, region string) *openstack.Credential {
	credential := &openstack.Credential{
		AuthURL: c.Endpoint, Region: region, CACerts: c.CACerts, Insecure: c.Insecure,
		Username: c.Attributes["username"], Password: c.Attributes["password"], ProjectName: c.Attributes["tenant-name"], ProjectID: c.Attributes["tenant-id"],
		DomainName: c.Attributes["domain-name"], UserDomainName: c.Attributes["user-domain-name"], ProjectDomainName: c.Attributes["project-domain-name"],
	}
	if i := slices.IndexFunc(c.Regions, func(r juju.Region) bool { return r.Name == region }); i >= 0 {
		credential.AuthURL = c.Regions[i].Endpoint
	}
	return credential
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

func (w *wiring) kubernetes(t config.Target, c *juju.Credential) connector {
	return func(ctx context.Context) ([]cloud.Provider, error) {
		if t.Sources["region"] == "--region" {
			return nil, errors.New("a cluster has no regions: use --kube-context in place of --region")
		}
		return kubernetes.Connect(ctx, w.kubernetesOptions(t, c))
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

// noOneCloud says that the environment leads to no cloud, or to several. A controller can still tell which is meant.
type noOneCloud struct{ error }

// inferCloud returns the one cloud for which this machine has credentials.
func (w *wiring) inferCloud(t config.Target) (string, error) {
	var names, incidental []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(adapters))) {
		if w.lacksProjects(name) || !adapters[name].configured() {
			continue
		}
		if adapters[name].incidental {
			incidental = append(incidental, name)
		} else {
			names = append(names, name)
		}
	}
	if len(names) == 0 && w.lacksTarget(t) {
		return "", fmt.Errorf("no cloud is configured outside the targets of %s: %s", w.cfg.File, w.targetHint())
	}
	if len(names) == 0 && w.cfg.AllProjects {
		return "", noOneCloud{errors.New("--all-projects is for OpenStack: source an administrator's openrc file, or pass --os-cloud")}
	}
	if len(names) == 0 && len(incidental) > 0 {
		return incidental[0], nil
	}
	if len(names) == 0 {
		return "", noOneCloud{errors.New("no cloud is configured: log in with the Juju client, source an openrc file, or pass --os-cloud, --profile or --juju-credential " +
			"(--cloud ec2 for an instance role, --cloud lxd to look for LXD); reaper demo needs none")}
	}
	if len(names) == 1 {
		return names[0], nil
	}
	var titles []string
	for _, name := range names {
		titles = append(titles, adapters[name].title)
	}
	err := fmt.Errorf("both %s credentials are configured: choose with --cloud %s", strings.Join(titles, " and "), strings.Join(names, " or --cloud "))
	if w.lacksTarget(t) {
		return "", fmt.Errorf("%w, or %s", err, w.targetHint())
	}
	return "", noOneCloud{err}
}

// lacksTarget reports whether the config file has targets, and the command names none. It then lacks
// their protections, so no controller may lead it to their clouds.
func (w *wiring) lacksTarget(t config.Target) bool { return t.Name == "" && len(w.cfg.Defined) > 0 }

func (w *wiring) targetHint() string {
	return "pass --target with " + strings.Join(w.cfg.Defined, ", ") + " or all"
}

// borrowCredential returns the target's Juju credential. defined has the clouds that need not be in the client's files.
func (w *wiring) borrowCredential(t config.Target, defined map[string]juju.Credential) (c juju.Credential, err error) {
	store, err := w.store()
	if err != nil {
		return c, err
	}
	if store == nil {
		return c, fmt.Errorf("%s needs a Juju client, and there is none here: set JUJU_DATA", t.Sources["juju-credential"])
	}
	if c, err = store.Credential(t.JujuCredential, defined); err != nil {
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
