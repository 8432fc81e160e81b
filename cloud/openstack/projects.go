package openstack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

var errReadOnly = errors.New("a view of all projects changes nothing")

// census is one listing of each kind over all projects of a region. The
// providers of those projects share it, and so read only.
type census map[cloud.Kind]*counted

type counted struct {
	byProject map[string][]item
	err       error
}

// everyProject returns a provider for p's own project, and then one for each
// other that has anything in the region.
func (p *provider) everyProject(ctx context.Context, s settings) ([]cloud.Provider, error) {
	kinds, all := offeredKinds(), census{}
	lists, errs := cloud.InParallel(maxFanOut, kinds, func(kind cloud.Kind) (map[string][]item, error) {
		return p.listByProject(ctx, collections[kind])
	})
	for i, kind := range kinds {
		all[kind] = &counted{byProject: lists[i], err: errs[i]}
	}
	// Only Nova says no. The others would show a member one project, as if that were all.
	if err := all[cloud.Instance].err; err != nil || ctx.Err() != nil {
		return nil, fmt.Errorf("cannot list the servers of all projects, which takes an administrator's credentials: %w", errors.Join(err, ctx.Err()))
	}
	others := map[string]bool{}
	for _, listed := range all {
		for project, items := range listed.byProject {
			if project != "" && project != p.scope.Account && slices.ContainsFunc(items, func(it item) bool { return it.Manager == "" }) {
				others[project] = true
			}
		}
	}
	p.census = all
	providers, names := []cloud.Provider{p}, p.session.projectNames(ctx)
	for _, project := range slices.Sorted(maps.Keys(others)) {
		other := newProvider(p.session, p.scope.Region, s)
		other.scope.Account, other.scope.AccountName, other.services, other.census = project, names[project], p.services, all
		providers = append(providers, other)
	}
	return providers, nil
}

func (p *provider) listByProject(ctx context.Context, c *collection) (map[string][]item, error) {
	if p.services[c.api].absent() {
		return nil, nil
	}
	query := url.Values{"all_tenants": {"1"}}
	if c.api == neutron {
		query = p.neutronQuery(c)
		query.Del("project_id")
	}
	all, err := p.list(ctx, c, query)
	byProject := map[string][]item{}
	for _, it := range all.items {
		byProject[it.project] = append(byProject[it.project], it)
	}
	return byProject, err
}

// projectNames returns none if Keystone does not tell: an id will do.
func (s *session) projectNames(ctx context.Context) map[string]string {
	var projects []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	headers := map[string]string{"X-Auth-Token": s.client.Token()}
	_ = s.keystone.call(ctx, request{method: http.MethodGet, path: "projects", headers: headers, read: member("projects", &projects)})
	names := map[string]string{}
	for _, project := range projects {
		names[project.ID] = project.Name
	}
	return names
}
