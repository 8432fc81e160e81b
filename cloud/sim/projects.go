package sim

import (
	"crypto/sha256"
	"fmt"

	"github.com/juju-reaper/reaper/cloud"
)

// Project is what another OpenStack project has in one region. Only an administrator reaches it.
type Project struct {
	*Region
	ID string
}

// Project returns the one of this name, which Keystone lists from now on.
func (r *Region) Project(name string) Project {
	defer r.enter()()
	id := fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.cloud.account+name)))
	r.cloud.projects[id] = name
	return Project{Region: r, ID: id}
}

// Add is Region.Add in the project.
func (p Project) Add(res cloud.Resource) string {
	defer p.enter()()
	return p.add(res, p.ID).ID
}

// Resources returns all that the project has.
func (p Project) Resources() []cloud.Resource { return p.resourcesOf(p.ID) }
