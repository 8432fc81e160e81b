package openstack

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"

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
	s, source, err := loadSettings(opts)
	if err != nil {
		return nil, err
	}
	if name := s.endpointInterface(); !isOneOf(name, "public", "internal", "admin") {
		return nil, fmt.Errorf("unknown interface %q in %s: use public, internal or admin", name, source)
	}
	session, err := signIn(ctx, opts, s, source)
	if err != nil {
		return nil, fmt.Errorf("cannot sign in to OpenStack with %s: %w", source, err)
	}
	wanted := opts.Regions
	if len(wanted) == 0 {
		wanted = s.regions()
	}
	regions, err := session.token.Catalog.chooseRegions(wanted)
	if err != nil {
		return nil, err
	}
	providers := make([]cloud.Provider, len(regions))
	for i, region := range regions {
		providers[i] = newProvider(session, region, s)
	}
	return providers, nil
}

// Configured tells whether there are OS_* credentials or a clouds.yaml.
func Configured() bool {
	env := environment()
	return env.first("auth_url", "cloud", "username") != "" || env.secret() != "" || cloudsPath() != ""
}

// CloudNames returns the entries of clouds.yaml, sorted, or none if it cannot
// be read.
func CloudNames() []string {
	file, _ := loadClouds()
	return file.names()
}
