package openstack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// Options say which cloud to sign in to, and how to reach it.
type Options struct {
	// Cloud is an entry of clouds.yaml. Empty means OS_CLOUD, else the other
	// OS_* variables, else the file's only entry.
	Cloud string
	// Regions replaces the configured region. "all" is each one that has Nova.
	Regions []string
	// Credential replaces the environment and the files.
	Credential *Credential
	// Transport replaces the network, and with it the TLS settings.
	Transport http.RoundTripper
	// Log gets each request's method, URL and status, at Debug.
	Log *slog.Logger
	// Warn hears of each setting that would choose a project or an endpoint, and is passed over.
	Warn func(string)
	// AllProjects adds to each region's provider one for every other project that
	// has anything there. They share their listings.
	AllProjects bool
	// Likely are the ids of projects that get one too, even if they have nothing left.
	Likely []string
}

// Credential is a password and its cloud, as Juju stores them.
type Credential struct {
	AuthURL           string
	Username          string
	Password          string
	ProjectName       string
	ProjectID         string
	DomainName        string
	UserDomainName    string
	ProjectDomainName string
	Region            string
	// CACerts are in PEM format, and are trusted besides the system's.
	CACerts  []string
	Insecure bool
}

// Connect signs in, and returns one provider for each region, sorted by name.
// A region's own failure shows in its Inventory.
func Connect(ctx context.Context, opts Options) ([]cloud.Provider, error) {
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	e, source, err := loadEntry(opts)
	if err != nil {
		return nil, err
	}
	c := connection{opts: opts, entry: e, source: source}
	regions, err := c.regions(ctx)
	if err != nil {
		return nil, err
	}
	var providers []cloud.Provider
	for _, region := range regions {
		session, err := c.session(ctx, region)
		if err != nil {
			return nil, err
		}
		if known := session.token.Catalog.regions(); !slices.Contains(known, region) && e.in(region).of(nova, "endpoint_override", "endpoint", "region_name") == "" {
			return nil, fmt.Errorf("unknown region %q: the cloud has %q", region, known)
		}
		own := newProvider(session, region, e.in(region))
		found := []cloud.Provider{own}
		if opts.AllProjects {
			if found, err = own.everyProject(ctx, e.in(region), opts.Likely); err != nil {
				return nil, err
			}
		}
		providers = append(providers, found...)
	}
	return providers, nil
}

// connection signs in once for each way that the entry's regions call for.
type connection struct {
	opts     Options
	entry    entry
	source   string
	sessions []*session
}

// regions returns the names of those to work in, sorted.
func (c *connection) regions(ctx context.Context) ([]string, error) {
	wanted := c.opts.Regions
	if len(wanted) == 0 {
		s := c.entry.in(c.entry.env["region_name"])
		wanted = s.regions()
		first, _, _ := strings.Cut(s["regions"], ",")
		if first != "" && !isOneOf(s["region_name"], "", first) && s["region_name"] != c.entry.env["region_name"] {
			return nil, fmt.Errorf("%s has region_name %q, but the openstack client takes the first of its regions, %q: remove one of the two keys, or give --region",
				c.source, s["region_name"], first)
		}
	}
	if len(wanted) > 0 && !slices.Contains(wanted, "all") {
		return slices.Compact(slices.Sorted(slices.Values(wanted))), nil
	}
	// Each listed region may have a Keystone, and so a catalog, of its own.
	var known []string
	for _, region := range strings.Split(c.entry.first("regions", "region_name"), ",") {
		session, err := c.session(ctx, region)
		if err != nil {
			return nil, err
		}
		known = append(known, session.token.Catalog.regions()...)
	}
	switch known = slices.Compact(slices.Sorted(slices.Values(known))); {
	case len(known) == 0:
		return nil, errors.New("the catalog has no compute service for this project")
	case len(wanted) == 0 && len(known) > 1:
		return nil, cloud.Errorf(cloud.Failed, "the cloud has several regions: choose among %q with --region, or pass --region all", known).WithCode(cloud.NoRegion)
	}
	return known, nil
}

func (c *connection) session(ctx context.Context, region string) (*session, error) {
	if err := c.entry.checkOverride(c.entry.valuesOf(region)); err != nil {
		return nil, fmt.Errorf("region %q of %s: %w", region, c.source, err)
	}
	s := c.entry.in(region)
	for _, earlier := range c.sessions {
		if maps.Equal(earlier.settings, s) {
			return earlier, nil
		}
	}
	for a := range apis {
		for _, name := range s.interfaces(api(a)) {
			if !isOneOf(name, "public", "internal", "admin") {
				return nil, fmt.Errorf("unknown interface %q in %s: use public, internal or admin", name, c.source)
			}
		}
	}
	session, err := signIn(ctx, c.opts, s, c.source)
	if err != nil {
		return nil, fmt.Errorf("cannot sign in to OpenStack with %s: %w", c.source, err)
	}
	if env := c.entry.env; s.isOtherCloud(env) && c.opts.Cloud == "" || !s.isOtherCloud(env) && (session.token.checkProject(env) != nil || s.isOtherUser(env)) {
		c.opts.Warn(fmt.Sprintf("the OS_* variables name another user, project or cloud, and are passed over for %s: project %q", c.source, session.token.Project.Name))
	}
	c.sessions = append(c.sessions, session)
	return session, nil
}

// Configured tells whether there are OS_* credentials or a clouds.yaml, even one that cannot be read.
func Configured() bool {
	env := environment()
	path, _ := findFile("clouds", cloudsDirs())
	return env.first("auth_url", "cloud", "username", "client_config_file") != "" || env.secret() != "" || path != "" || len(CloudNames()) > 0
}

// CloudNames returns the entries of clouds.yaml and secure.yaml, sorted, or none
// if they cannot be read.
func CloudNames() []string {
	files, _ := loadClouds()
	return files.names()
}
