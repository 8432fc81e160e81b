package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/juju-reaper/reaper/cloud"
)

// maxFanOut bounds the requests that one call makes at a time.
const maxFanOut = 8

// provider is one region of one project.
type provider struct {
	session  *session
	scope    cloud.Scope
	services [len(apis)]*service

	// census, if set, makes every listing of the project.
	census *census

	// sawVolumes is set once a server has been listed with one.
	sawVolumes atomic.Bool

	mu sync.Mutex
	// listingCost is what the last listing of each kind cost, in single reads.
	listingCost map[cloud.Kind]int
	// changesCost is the same for the last listing of changed servers.
	changesCost int
	// dropping holds the servers that have been listed as DELETED but not yet dropped.
	dropping map[string]bool
	// foreign holds the project of each server that was found to be another's.
	foreign map[string]string
}

func newProvider(session *session, region string, s settings) *provider {
	project := session.token.Project
	p := &provider{
		session:     session,
		scope:       cloud.Scope{Cloud: "openstack", Account: project.ID, AccountName: project.Name, Region: region},
		listingCost: map[cloud.Kind]int{},
		dropping:    map[string]bool{},
		foreign:     map[string]string{},
	}
	for a, spec := range apis {
		root, err := session.token.locate(api(a), region, s)
		p.services[a] = &service{
			name: spec.name, kind: spec.types[0], root: root, unusable: err,
			client: session.client, secrets: session.secrets, slots: make(chan struct{}, maxInFlight),
		}
	}
	p.services[nova].version.Store(new(novaVersion))
	return p
}

func (p *provider) Scope() cloud.Scope { return p.scope }

// IsAt knows Keystone by the address that was signed in at, and by all those in its catalog.
func (p *provider) IsAt(address string) bool {
	own := []endpoint{{URL: p.session.keystone.root}}
	for _, entry := range p.session.token.Catalog {
		if entry.Type == "identity" {
			own = append(own, entry.Endpoints...)
		}
	}
	return slices.ContainsFunc(own, func(e endpoint) bool { return cloud.SameServer(e.URL, address, "") })
}

// inParallel calls do for 0 to n-1, and stops at the first failure.
func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxFanOut)
	for i := range n {
		group.Go(func() error {
			if ctx.Err() != nil {
				return withClass(cloud.Transient, context.Cause(ctx))
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}

// Diagnose goes by the token's roles, since OpenStack has no dry run.
func (p *provider) Diagnose(ctx context.Context) cloud.Diagnosis {
	diagnosis := cloud.Diagnosis{Source: p.session.source, Clock: p.session.began}
	// The clock is read again so that it can be compared with the present.
	probe := request{method: http.MethodGet, path: "limits", read: member("limits", new(struct{}))}
	if header, err := p.services[nova].once(ctx, probe); err == nil {
		diagnosis.Clock = dateOf(header)
	}
	permission := p.session.token.permission()
	for _, kind := range offeredKinds() {
		if !p.services[collections[kind].api].absent() {
			permission.Kind = kind
			diagnosis.Permissions = append(diagnosis.Permissions, permission)
		}
	}
	return diagnosis
}

func (t token) permission() cloud.Permission {
	var roles []string
	for _, role := range t.Roles {
		roles = append(roles, strings.ToLower(role.Name))
	}
	slices.Sort(roles)
	switch {
	case slices.Contains(roles, "admin"):
		return cloud.Permission{Known: true, Allowed: true, Detail: "the admin role may delete, and reset what is stuck, under the default policy"}
	case slices.Contains(roles, "member"), slices.Contains(roles, "_member_"):
		return cloud.Permission{Known: true, Allowed: true, Detail: "the member role may delete under the default policy"}
	}
	// Older default policies let any role delete, even reader.
	return cloud.Permission{Detail: fmt.Sprintf("the cloud's policy decides for the roles %q; grant member to be sure", roles)}
}
