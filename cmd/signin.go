package cmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju"
)

// signIn is one set of credentials that a cloud has accepted.
type signIn struct {
	kind string
	// credential is the Juju client's, as CLOUD/NAME, or empty for the environment's.
	credential string
	// connect takes regions in place of the configured ones, if it is given any.
	connect   func(ctx context.Context, regions []string) ([]cloud.Provider, error)
	providers []cloud.Provider
	// usualRegions are those that the settings and the environment alone lead to.
	usualRegions []string
	sites        []site
}

func (f *follower) newSignIn(kind, name string, credential *juju.Credential) *signIn {
	connect := func(ctx context.Context, regions []string) ([]cloud.Provider, error) {
		t := f.t
		if len(regions) > 0 {
			t.Regions = regions
		}
		return interruptibly(ctx, "a file of the cloud's credentials", func() ([]cloud.Provider, error) {
			return adapters[kind].connector(f.wiring, t, credential)(ctx)
		})
	}
	return &signIn{kind: kind, credential: name, connect: connect}
}

// signInAsSet goes by the settings and the environment alone.
func (f *follower) signInAsSet(ctx context.Context) (in *signIn, err error) {
	in = f.newSignIn(f.usual, "", nil)
	if f.t.JujuCredential != "" {
		credential, err := f.borrowCredential(f.t, builtInClouds)
		if err != nil {
			return nil, err
		}
		in = f.newSignIn(f.usual, f.t.JujuCredential, &credential)
	}
	in.providers, err = in.connect(ctx, nil)
	in.usualRegions = regionsOf(in.providers)
	return in, err
}

// enter signs in to a site with the environment's credentials, if it has any for that cloud, or else with the Juju client's.
func (f *follower) enter(ctx context.Context, s site) ([]*signIn, error) {
	row := adapters[s.kind()]
	names, err := f.credentialsFor(s)
	// Signing in to another cluster may open a browser, or hang without its VPN.
	if len(names) > 0 && row.elsewhere != nil && row.elsewhere(s.endpoints()) {
		return f.byCredentials(ctx, s, names)
	}
	env, envErr := f.byEnvironment(ctx, s)
	switch {
	case envErr == nil && env.isAt(s):
		return f.withRegionsOf(ctx, s, env)
	case envErr == nil && len(names) == 0 && env.shows(ctx, s):
		return f.withRegionsOf(ctx, s, env) // it is the same cloud, by another address
	case envErr == nil && len(names) == 0:
		return nil, fmt.Errorf("the environment's credentials are for another cloud than the one at %s, and %w", s.endpoints()[0], err)
	case envErr == nil && !row.incidental:
		f.warn(fmt.Sprintf("the environment's credentials are not for %s, so the Juju client's are used there", s))
	}
	// Whoever has set up credentials must hear that they fail, and not act as somebody else.
	failed := envErr != nil && cloud.CodeOf(envErr) != cloud.NoCredentials
	if failed && len(names) == 0 {
		return nil, envErr
	}
	if failed && !row.incidental {
		return nil, fmt.Errorf("%w; to use the Juju client's instead, pass %s", envErr, cloud.Command("--juju-credential", names[0]))
	}
	if err != nil {
		return nil, fmt.Errorf("the environment has no credentials for it, and %w", err)
	}
	return f.byCredentials(ctx, s, names)
}

func (f *follower) byCredentials(ctx context.Context, s site, names []string) ([]*signIn, error) {
	var entered []*signIn
	var failures []error
	for _, name := range names {
		if in, err := f.byCredential(ctx, s, name); err != nil {
			failures = append(failures, err)
		} else {
			entered = append(entered, in)
		}
	}
	return entered, errors.Join(failures...)
}

// bySpareCredentials signs in with the rest of the Juju client's, for each cloud on which one of them is used.
// They may lead to other projects, and nothing tells which credential a model had that Juju has forgotten.
func (f *follower) bySpareCredentials(ctx context.Context, entered []*signIn) (spare []*signIn, gaps []reaper.Gap) {
	var tried []string
	for _, in := range entered {
		// On the other types of cloud, all credentials lead to one place.
		if in.credential == "" || !adapters[in.kind].regional {
			continue
		}
		s := in.sites[0]
		store, _ := f.store()                         // the controller has come from it
		stored, _, _ := store.CredentialNames(s.Name) // and so has this credential
		used, _ := f.credentialsFor(s)
		for _, name := range stored {
			name = s.Name + "/" + name
			if slices.Contains(used, name) || slices.Contains(tried, s.controller+":"+name) {
				continue
			}
			tried = append(tried, s.controller+":"+name)
			if other, err := f.byCredential(ctx, s, name); err != nil {
				gaps = append(gaps, reaper.Gap{Detail: fmt.Sprintf("%s cannot be searched with each of the Juju client's credentials: %v; "+
					"mend or remove that one, or keep to another with --juju-credential", s, err)})
			} else {
				spare = append(spare, other)
			}
		}
	}
	return spare, gaps
}

func (f *follower) byEnvironment(ctx context.Context, s site) (in *signIn, err error) {
	// Only what this machine has set up is used, so that no instance role is looked for unasked.
	if f.t.Cloud == "" && !adapters[s.kind()].configured() {
		return nil, cloud.Errorf(cloud.Unauthenticated, "there are none").WithCode(cloud.NoCredentials)
	}
	in = f.newSignIn(s.kind(), "", nil)
	in.providers, err = in.connect(ctx, nil)
	if s.kind() == f.usual {
		in.usualRegions = regionsOf(in.providers)
	}
	if cloud.CodeOf(err) != cloud.NoRegion {
		return in, err
	}
	regions := f.regionsToCover(s)
	if len(regions) == 0 {
		regions = distinct([]string{s.Definition.DefaultRegion})
	}
	in.providers, err = in.connect(ctx, regions)
	return in, err
}

// withRegionsOf adds a site's regions to the environment's own.
func (f *follower) withRegionsOf(ctx context.Context, s site, in *signIn) ([]*signIn, error) {
	in.sites = []site{s}
	own := regionsOf(in.providers)
	more := slices.DeleteFunc(f.regionsToCover(s), func(name string) bool { return hasRegion(own, name) })
	if len(more) == 0 {
		return []*signIn{in}, nil
	}
	// One connection has them all, so that what is the whole account's is listed once.
	providers, err := in.connect(ctx, append(own, more...))
	if err == nil {
		in.providers = providers
	}
	return []*signIn{in}, err
}

// credentialsFor returns, as CLOUD/NAME, those of the client's that the user's models on a site
// have. Failing that, it returns the one that juju add-model would take. With none, the error says why.
func (f *follower) credentialsFor(s site) (names []string, err error) {
	store, _ := f.store() // the controller has come from it
	stored, preferred, err := store.CredentialNames(s.Name)
	if err != nil {
		return nil, err
	}
	for _, m := range s.models {
		if slices.Contains(stored, m.credential) {
			names = append(names, s.Name+"/"+m.credential)
		}
	}
	switch {
	case len(names) > 0:
		return distinct(names), nil
	case preferred != "":
		return []string{s.Name + "/" + preferred}, nil
	case len(stored) == 0 && builtInClouds[s.Name].HasOwn:
		return []string{s.Name + "/" + s.Name}, nil
	case len(stored) == 0:
		return nil, fmt.Errorf("the Juju client has none: add one with %s, or keep to another cloud with --cloud", cloud.Command("juju", "add-credential", "--client", s.Name))
	}
	return nil, fmt.Errorf("the Juju client has several (%s): choose with juju default-credential, or with --juju-credential", strings.Join(stored, ", "))
}

func (f *follower) byCredential(ctx context.Context, s site, name string) (*signIn, error) {
	// A user who was given an account on a controller has its clouds only there.
	defined := maps.Clone(builtInClouds)
	defined[s.Name] = builtInOr(s)
	t := f.t
	t.JujuCredential = name
	credential, err := f.borrowCredential(t, defined)
	if err != nil {
		return nil, err
	}
	if credential.Type != s.kind() {
		return nil, fmt.Errorf("the Juju client's cloud of that name is of type %s: pass --juju-credential with the right one", credential.Type)
	}
	in := f.newSignIn(s.kind(), name, &credential)
	in.sites = []site{s}
	if in.providers, err = in.connect(ctx, f.regionsToCover(s)); err != nil {
		return nil, fmt.Errorf("credential %s: %w", name, err)
	}
	if !in.isAt(s) && !in.shows(ctx, s) {
		return nil, fmt.Errorf("credential %s is for another cloud than the one at %s: mend the client's with juju update-cloud, or pass --juju-credential", name, s.endpoints()[0])
	}
	return in, nil
}

func builtInOr(s site) juju.Credential {
	if definition, builtIn := builtInClouds[s.Name]; builtIn {
		return definition
	}
	return s.Definition
}

// accountIn returns the credentials' own, which comes first. Each region may have a Keystone, and so a project, of its own.
func (in *signIn) accountIn(region string) string {
	return list.First(in.providers, func(p cloud.Provider) bool { return p.Scope().Region == region }).Scope().Account
}

// isAt reports whether the credentials are for a site, as far as addresses tell.
func (in *signIn) isAt(s site) bool {
	if in.kind != s.kind() {
		return false
	}
	if adapters[in.kind].public || len(s.endpoints()) == 0 {
		return true
	}
	if addressed, hasAddress := in.providers[0].(cloud.Addressed); hasAddress {
		return slices.ContainsFunc(s.endpoints(), addressed.IsAt)
	}
	return in.credential != ""
}

// shows reports whether the credentials see something that can only have been made on a site.
// One cloud may have several addresses.
func (in *signIn) shows(ctx context.Context, s site) bool {
	if in.kind != s.kind() {
		return false
	}
	isTheirs := func(r cloud.Resource) bool {
		ofItsModel := slices.ContainsFunc(s.models, func(m siteModel) bool { return m.UUID != "" && m.UUID == r.Tags[rules.TagModel] })
		return ofItsModel || slices.Contains(s.soleOf, rules.TaggedController(&r))
	}
	return slices.ContainsFunc(in.providers, func(p cloud.Provider) bool { return slices.ContainsFunc(p.Inventory(ctx).Resources, isTheirs) })
}

func regionsOf(providers []cloud.Provider) (regions []string) {
	for _, provider := range providers {
		regions = append(regions, provider.Scope().Region)
	}
	return slices.Compact(slices.Sorted(slices.Values(regions)))
}
