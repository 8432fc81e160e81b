package openstack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// census lists each kind over all projects of a region, for the providers of those projects to share.
type census struct {
	// own is the provider of the credentials' project, which makes the calls.
	own   *provider
	kinds map[cloud.Kind]*sharedListing
	// projects are those that have a provider.
	projects map[string]bool
}

// sharedListing is the latest listing of one kind.
type sharedListing struct {
	// turn is held while the rest is read or renewed.
	turn chan struct{}
	counted
	// failedAtSignIn means that a project which has only this kind may have been missed.
	failedAtSignIn bool
}

type counted struct {
	began     cloud.Moment
	byProject map[string][]item
	cost      int
	err       error
}

// everyProject returns a provider for p's own project, and then one for each other
// that has anything in the region, or is among the likely ones and exists.
func (p *provider) everyProject(ctx context.Context, s settings, likely []string) ([]cloud.Provider, error) {
	all := &census{own: p, kinds: map[cloud.Kind]*sharedListing{}, projects: map[string]bool{}}
	for kind := range collections {
		all.kinds[kind] = &sharedListing{turn: make(chan struct{}, 1)}
	}
	kinds := offeredKinds()
	lists, errs := cloud.InParallel(maxFanOut, kinds, func(kind cloud.Kind) (counted, error) {
		listed := all.latest(ctx, collections[kind])
		return listed, listed.err
	})
	// Only Nova says no. The others would show a member one project, as if that were all.
	if err := errs[slices.Index(kinds, cloud.Instance)]; err != nil || ctx.Err() != nil {
		return nil, fmt.Errorf("cannot list the servers of all projects, which takes an administrator's credentials: %w", errors.Join(err, ctx.Err()))
	}
	for i, listed := range lists {
		all.kinds[kinds[i]].failedAtSignIn = listed.err != nil
		for _, project := range listed.projectsInUse() {
			all.projects[project] = true
		}
	}
	names := p.session.projectNames(ctx)
	for _, project := range likely {
		if names[project] != "" {
			all.projects[project] = true
		}
	}
	all.projects[p.scope.Account] = true

	p.census = all
	providers := []cloud.Provider{p}
	for _, project := range slices.Sorted(maps.Keys(all.projects)) {
		if project == p.scope.Account {
			continue
		}
		other := newProvider(p.session, p.scope.Region, s)
		other.scope.Account = project
		other.scope.AccountName = names[project]
		other.services = p.services
		other.census = all
		providers = append(providers, other)
	}
	return providers, nil
}

// projectsInUse leaves out those that have only what the cloud's own services made.
func (c counted) projectsInUse() (projects []string) {
	counts := func(it item) bool {
		ofBalancer := len(it.Linked(cloud.PartOf)) > 0
		return it.Manager == "" || ofBalancer
	}
	for project, items := range c.byProject {
		if project != "" && slices.ContainsFunc(items, counts) {
			projects = append(projects, project)
		}
	}
	return projects
}

// of returns one project's part of a listing, and what the whole has cost.
func (all *census) of(ctx context.Context, c *collection, project string) (items []item, cost int, err error) {
	isOwn := project == all.own.scope.Account
	if !isOwn && c.api != nova && !all.own.session.token.isAdmin() {
		return nil, 0, cloud.Errorf(cloud.Forbidden, "%s shows other projects only to the admin role, which these credentials lack", apis[c.api].name)
	}
	listed := all.latest(ctx, c)
	if listed.err != nil {
		return nil, 0, listed.err
	}
	if isOwn && all.kinds[c.kind].failedAtSignIn {
		if slices.ContainsFunc(listed.projectsInUse(), func(project string) bool { return !all.projects[project] }) {
			return nil, 0, cloud.Errorf(cloud.Failed, "a project was missed, since %s did not answer at first: run the command again", apis[c.api].name)
		}
	}
	// Several reads may be given this listing, and each adds to what it gets.
	items = slices.Clone(listed.byProject[project])
	for i := range items {
		items[i].Links = slices.Clone(items[i].Links)
		items[i].Remedies = slices.Clone(items[i].Remedies)
	}
	return items, listed.cost, nil
}

// latest returns a listing that was begun after the caller's look. Those who
// wait for one to end all share the next.
func (all *census) latest(ctx context.Context, c *collection) counted {
	since := cloud.LookBegan(ctx)
	shared := all.kinds[c.kind]
	select {
	case shared.turn <- struct{}{}:
		defer func() { <-shared.turn }()
	case <-ctx.Done():
		return counted{err: withClass(cloud.Transient, context.Cause(ctx))}
	}
	if shared.began > since {
		return shared.counted
	}
	listed := all.own.listByProject(ctx, c)
	// One caller's deadline is not the others'.
	if ctx.Err() == nil {
		shared.counted = listed
	}
	return listed
}

func (p *provider) listByProject(ctx context.Context, c *collection) counted {
	listed := counted{began: cloud.NextMoment(), byProject: map[string][]item{}}
	if p.services[c.api].absent() {
		return listed
	}
	var query url.Values
	switch c.api {
	case nova, cinder:
		query = url.Values{"all_tenants": {"1"}}
	case neutron:
		query = p.neutronQuery(c)
		query.Del("project_id")
	case octavia: // it shows an administrator every project
	}
	all, err := p.list(ctx, c, query)
	listed.cost = costOf(all.pages, len(all.items))
	listed.err = err
	for _, it := range all.items {
		listed.byProject[it.project] = append(listed.byProject[it.project], it)
	}
	// Only Neutron has resources that belong to no project.
	if c.api != neutron && len(listed.byProject[""]) > 0 {
		listed.err = cloud.Errorf(cloud.Forbidden, "%s does not tell these credentials which project each of its %s is in", apis[c.api].name, c.plural)
	}
	return listed
}

func (t token) isAdmin() bool {
	for _, role := range t.Roles {
		if strings.EqualFold(role.Name, "admin") {
			return true
		}
	}
	return false
}

// inAnyProject widens a query of Nova's or Cinder's, which otherwise keep even an administrator to the token's project.
func (p *provider) inAnyProject(query url.Values) url.Values {
	if p.scope.Account != p.session.token.Project.ID {
		query.Set("all_tenants", "1")
		query.Set("project_id", p.scope.Account)
	}
	return query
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
