package reaper

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// namingTime is as long as a command waits for users' names. An id will do.
const namingTime = 5 * time.Second

// nameCreators puts names in place of the ids of the cloud's users, where the cloud tells them.
func (s *targetSet) nameCreators(ctx context.Context, doc *plan.Document) {
	creators := map[string]string{}
	for _, m := range doc.Models {
		creators[m.UUID] = m.Creator
	}
	// Each cloud is asked of its own users.
	ids := map[plan.Place][]string{}
	for i := range doc.Resources {
		if item := &doc.Resources[i]; creators[item.ModelUUID] != "" {
			ids[item.Place] = append(ids[item.Place], creators[item.ModelUUID])
		}
	}
	// A plan lists no resource of a model that it skips.
	skipped := list.Map(doc.Skipped, func(m plan.Model) string { return m.Creator })
	ctx, cancel := context.WithTimeout(ctx, namingTime)
	defer cancel()
	names := map[string]string{}
	for _, r := range s.regions {
		if r.directory != nil {
			nameless := list.Filter(list.Set(ids[r.Place], skipped), func(id string) bool { return names[id] == "" })
			maps.Copy(names, r.directory.UserNames(ctx, nameless))
		}
	}
	for i, m := range doc.Skipped {
		doc.Skipped[i].Creator = cmp.Or(names[m.Creator], m.Creator)
	}
	for i := range doc.Models {
		m := &doc.Models[i]
		m.Creator = cmp.Or(names[m.Creator], m.Creator)
		// The owner in a plan goes to the journal, and from there to the rules, for which it must be Juju's word.
		if doc.Purpose == plan.Status {
			m.Owner = cmp.Or(m.Owner, m.Creator)
		}
	}
}
