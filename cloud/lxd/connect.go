package lxd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	allProjects    = "all"
	defaultProject = "default"
	// fingerprintDigits is how much of a fingerprint lxc shows.
	fingerprintDigits = 12
)

// Options say which server to sign in to, and which of its projects to work in.
type Options struct {
	// Remote is one of lxc's. Empty means its default, which is usually the local socket.
	Remote string
	// Credential replaces lxc's files.
	Credential *Credential
	// Projects must all exist. "all" is every one.
	Projects []string
	// Likely is used without Projects, less those that cannot be seen. An empty
	// name is the project that lxc would use, and so is an empty list.
	Likely []string
	// Transport replaces the network, and with it the TLS settings.
	Transport http.RoundTripper
	// Log gets each request's method, URL and status, at Debug.
	Log *slog.Logger
}

// Credential is a trusted certificate and its server, as Juju stores them.
type Credential struct {
	// Endpoint is empty for the local server, which is reached by its socket.
	Endpoint string
	// These are in PEM format.
	ClientCert, ClientKey, ServerCert string
}

// server is what the providers of one connection share.
type server struct {
	*client
	source   string
	info     serverInfo
	projects []project
	// homes holds, by the cloud.Ref of what several projects show, the one that lists it.
	homes sync.Map
}

type serverInfo struct {
	Auth       string   `json:"auth"`
	Extensions []string `json:"api_extensions"`
	AuthMethod string   `json:"auth_user_method"`
	// Config is shown only to a client that is not restricted.
	Config *struct {
		Address string `json:"core.https_address"`
	} `json:"config"`
	Environment struct {
		Fingerprint string `json:"certificate_fingerprint"`
		Name        string `json:"server_name"`
		Product     string `json:"server"`
		Version     string `json:"server_version"`
		// Addresses are those that it listens on.
		Addresses []string `json:"addresses"`
	} `json:"environment"`
}

// IsAt knows the server by the address that it was reached at, and by those that it listens on.
func (s *server) IsAt(endpoint string) bool {
	isIt := func(address string) bool { return cloud.SameServer(address, endpoint, "8443") }
	return isIt(s.root) || slices.ContainsFunc(s.info.Environment.Addresses, isIt)
}

func (s *server) isIncus() bool { return s.info.Environment.Product == "incus" }

func (s *server) product() string {
	if s.isIncus() {
		return "Incus"
	}
	return "LXD"
}

// restricted reports whether the server keeps its config from this client, and so perhaps some projects too.
func (s *server) restricted() bool {
	if s.info.Config == nil {
		return true
	}
	// Incus sends such a client an empty config. A whole one has the address that the client came by.
	overNetwork := s.info.AuthMethod != "unix"
	return s.isIncus() && overNetwork && s.info.Config.Address == ""
}

type project struct {
	Name   string `json:"name"`
	Config struct {
		Profiles string `json:"features.profiles"`
		Volumes  string `json:"features.storage.volumes"`
	} `json:"config"`
}

// Connect signs in, and returns one provider for each project, sorted by name.
func Connect(ctx context.Context, opts Options) ([]cloud.Provider, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	r, err := findRemote(opts)
	if err != nil {
		return nil, err
	}
	s := &server{source: r.source}
	if s.client, err = newClient(r, opts); err != nil {
		return nil, err
	}
	if err := s.signIn(ctx, r); err != nil {
		return nil, fmt.Errorf("LXD by %s: %w", r.source, err)
	}
	if err := s.chooseProjects(ctx, opts, cmp.Or(r.project, defaultProject)); err != nil {
		return nil, fmt.Errorf("LXD by %s: %w", r.source, err)
	}
	return s.providers(), nil
}

// Neighbours returns every project that the client can see, this one included.
func (p *provider) Neighbours(ctx context.Context) ([]cloud.Provider, error) {
	visible, err := get[[]project](ctx, p.client, at("projects").recursive())
	if err != nil {
		return nil, err
	}
	s := &server{client: p.client, source: p.source, info: p.info, projects: visible}
	return s.providers(), nil
}

func (s *server) providers() []cloud.Provider {
	providers := make([]cloud.Provider, len(s.projects))
	for i, p := range s.projects {
		providers[i] = &provider{server: s, project: p}
	}
	return providers
}

func (s *server) signIn(ctx context.Context, r remote) (err error) {
	s.info, err = get[serverInfo](ctx, s.client, at())
	pinned, pinErr := r.pinned()
	switch fingerprint := s.info.Environment.Fingerprint; {
	case cloud.ClassOf(err) == cloud.Forbidden && r.Endpoint == "":
		return fmt.Errorf("%w: join the group that owns the socket, usually lxd", err)
	case err != nil || pinErr != nil:
		return cmp.Or(err, pinErr)
	case s.info.Auth != "trusted":
		return cloud.Errorf(cloud.Unauthenticated, "the server does not trust this client certificate: add it there with lxc config trust add")
	case len(fingerprint) < fingerprintDigits:
		return cloud.Errorf(cloud.Failed, "the server does not tell its certificate's fingerprint")
	case pinned != nil && r.Endpoint == "" && fingerprint != fmt.Sprintf("%x", sha256.Sum256(pinned)):
		return cloud.Errorf(cloud.Failed, "it is not the server of Juju's credential: set LXD_DIR to that one's folder")
	}
	return nil
}

// chooseProjects goes by the list of projects, since one that does not exist lists as empty.
func (s *server) chooseProjects(ctx context.Context, opts Options, usual string) error {
	visible, err := get[[]project](ctx, s.client, at("projects").recursive())
	if err != nil {
		return err
	}
	slices.SortFunc(visible, func(a, b project) int { return cmp.Compare(a.Name, b.Name) })
	names := make([]string, len(visible))
	for i, p := range visible {
		names[i] = p.Name
	}
	wanted := opts.Projects
	if len(wanted) == 0 {
		wanted = slices.DeleteFunc(slices.Clone(opts.Likely), func(name string) bool { return !slices.Contains(names, cmp.Or(name, usual)) })
	}
	if len(wanted) == 0 {
		wanted = []string{""}
	}
	restricted := s.restricted()
	chosen := map[string]bool{}
	for _, name := range wanted {
		switch name = cmp.Or(name, usual); {
		case name == allProjects && (restricted || len(names) == 0):
			return cloud.Errorf(cloud.Forbidden, "this client certificate is restricted, so it cannot list all projects: name those that it may see (%s) with --lxd-project", listed(names))
		case name == allProjects, slices.Contains(names, name):
			chosen[name] = true
		case restricted:
			return cloud.Errorf(cloud.Forbidden, "this client certificate is restricted, and project %q is not among those that it may see (%s): choose with --lxd-project", name, listed(names))
		default:
			return cloud.Errorf(cloud.Failed, "project %q does not exist: choose among %s with --lxd-project", name, listed(names))
		}
	}
	s.projects = slices.DeleteFunc(visible, func(p project) bool { return !chosen[p.Name] && !chosen[allProjects] })
	return s.checkWholeView(ctx, chosen[allProjects])
}

func listed(names []string) string {
	const most = 20
	if len(names) > most {
		names = append(names[:most:most], "...")
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func (s *server) hasFineGrainedAccess() bool {
	return s.root != socketRoot && slices.Contains(s.info.Extensions, "access_management")
}

// checkWholeView refuses an identity with fine-grained permissions that could
// filter a listing, which LXD does without a word.
func (s *server) checkWholeView(ctx context.Context, everyProject bool) error {
	if !s.hasFineGrainedAccess() {
		return nil
	}
	type permission struct {
		URL         string `json:"url"`
		Entitlement string `json:"entitlement"`
	}
	identity, err := get[struct {
		Type        string       `json:"type"`
		Permissions []permission `json:"effective_permissions"`
	}](ctx, s.client, at("auth", "identities", "current"))
	if err != nil || identity.Type == "Client certificate (unrestricted)" || (identity.Type == "Client certificate (restricted)" && !everyProject) {
		return err
	}
	seesAllOf := func(a address) bool {
		return slices.ContainsFunc(identity.Permissions, func(p permission) bool {
			return p.URL == a.String() && slices.Contains([]string{"admin", "operator", "viewer"}, p.Entitlement)
		})
	}
	if seesAllOf(at()) {
		return nil
	}
	for _, p := range s.projects {
		if everyProject || !seesAllOf(at("projects", p.Name)) {
			return cloud.Errorf(cloud.Forbidden, "this identity's permissions are restricted, and may hide part of project %q: "+
				"make it an operator of that project, and name that with --lxd-project", p.Name)
		}
		// LXD filters what a project shares by the rights held where it is kept.
		for _, kind := range []cloud.Kind{cloud.Volume, cloud.Profile} {
			if home := p.namespace(kind); !seesAllOf(at("projects", home)) {
				return cloud.Errorf(cloud.Forbidden, "project %q keeps its %ss in project %q, where this identity's permissions are restricted "+
					"and may hide them: make it an operator of that project too", p.Name, kind, home)
			}
		}
	}
	return nil
}
