package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/juju-reaper/reaper/cloud"
)

// These bound the requests that one call of a method has in flight.
const readsAtOnce, changesAtOnce = 8, 16

type provider struct {
	*client
	scope  cloud.Scope
	source string
}

// Connect signs in, and returns the cluster as one provider. It has no regions, and
// its account is the UID of kube-system, which cannot be deleted.
func Connect(ctx context.Context, opts Options) ([]cloud.Provider, error) {
	config, source, err := restConfig(opts)
	if err != nil && opts.Credential == nil && !Configured() {
		return nil, cloud.Errorf(cloud.Unauthenticated, "%v", err).WithCode(cloud.NoCredentials)
	}
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	// A redirect would turn a delete into a GET, which succeeds.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &client{base: config.Host, http: &http.Client{Transport: config.Transport, CheckRedirect: stay}}
	system, err := c.get(ctx, namespaces.at("", "kube-system"), metadataOnly)
	if err != nil {
		return nil, fmt.Errorf("cannot sign in to the cluster at %s, by %s: %w", server.Host, source, err)
	}
	return []cloud.Provider{&provider{client: c, source: source, scope: cloud.Scope{Cloud: "kubernetes", Account: system.UID, AccountName: server.Host}}}, nil
}

func (p *provider) Scope() cloud.Scope { return p.scope }

func (p *provider) IsAt(endpoint string) bool { return cloud.SameServer(p.base, endpoint, "443") }

func (p *provider) BatchSize(cloud.Kind) int { return 1 }

func (p *provider) DeletesAtOnce(cloud.Kind) int { return changesAtOnce }

func (p *provider) ReadLocks(context.Context, []string, bool) (map[string]cloud.Lock, error) {
	return map[string]cloud.Lock{}, nil
}

func (p *provider) Quotas(context.Context) ([]cloud.Quota, error) { return nil, nil }

// right is a verb on a type of object, in every namespace.
type right struct {
	verb string
	collection
}

// rightsToDelete returns all that a kind's delete takes, beyond a listing.
func rightsToDelete(kind cloud.Kind) []right {
	switch kind {
	case cloud.Volume:
		return []right{{"get", volumes}, {"get", claims}, {"patch", volumes}}
	case cloud.Namespace:
		return []right{{"delete", namespaces}, {"patch", namespaces}, {"list", pods}, {"delete", pods}, {"delete", claims}, {"get", nodes}}
	case cloud.Definition:
		return nil // reaper deletes none
	default:
		return []right{{"get", collections[kind]}, {"delete", collections[kind]}}
	}
}

// Diagnose asks the server what it would allow, which anyone may.
func (p *provider) Diagnose(ctx context.Context) cloud.Diagnosis {
	diagnosis := cloud.Diagnosis{Source: "Kubernetes by " + p.source}
	if version, err := ask[struct{ GitVersion string }](ctx, p.client, request{method: http.MethodGet, path: "/version", accept: whole}); err == nil {
		diagnosis.Source = "Kubernetes " + version.GitVersion + " by " + p.source
	}
	var kinds []cloud.Kind
	for _, kind := range offeredKinds() {
		if rightsToDelete(kind) != nil {
			kinds = append(kinds, kind)
		}
	}
	diagnosis.Permissions, _ = cloud.InParallel(readsAtOnce, kinds, func(kind cloud.Kind) (cloud.Permission, error) {
		for _, r := range rightsToDelete(kind) {
			allowed, err := p.may(ctx, r)
			if err != nil {
				return cloud.Permission{Kind: kind, Detail: err.Error()}, err
			}
			if !allowed {
				return cloud.Permission{Kind: kind, Known: true, Detail: "grant " + r.verb + " on " + r.name() + ", in a ClusterRole"}, nil
			}
		}
		return cloud.Permission{Kind: kind, Known: true, Allowed: true, Detail: "the server says so"}, nil
	})
	diagnosis.Clock = p.now()
	return diagnosis
}

func (p *provider) may(ctx context.Context, r right) (bool, error) {
	var review struct {
		Spec struct {
			Attributes map[string]string `json:"resourceAttributes"`
		} `json:"spec"`
	}
	review.Spec.Attributes = map[string]string{"verb": r.verb, "group": r.group(), "resource": r.plural}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	reply, err := ask[struct{ Status struct{ Allowed bool } }](ctx, p.client,
		request{method: http.MethodPost, path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", accept: whole, body: body})
	return reply.Status.Allowed, err
}
