package openstack

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// networked is what all of Neutron's resources have in common.
type networked struct {
	ID          string   `json:"id"`
	Project     string   `json:"project_id"`
	Tenant      string   `json:"tenant_id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Status      string   `json:"status"`
	Created     string   `json:"created_at"`
	Tags        []string `json:"tags"`
}

var networkedFields = []string{"id", "project_id", "tenant_id", "name", "description", "status", "created_at", "tags"}

func (n networked) itemOf(kind cloud.Kind) item {
	return item{project: cmp.Or(n.Project, n.Tenant), Resource: cloud.Resource{
		Kind: kind, ID: n.ID, Name: n.Name, Description: n.Description, Status: n.Status,
		Tags: tagsOf(nil, n.Tags), Created: timeOf(n.Created), State: cloud.Ready, Lock: cloud.Unlocked,
	}}
}

// neutronQuery names the project, or an administrator would get every one's.
func (p *provider) neutronQuery(c *collection) url.Values {
	return url.Values{"project_id": {p.scope.Account}, "fields": slices.Concat(networkedFields, c.fields)}
}
