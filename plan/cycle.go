package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// The tags in which a model's state is kept.
const (
	TagHold  = rules.TagHold
	TagMark  = rules.TagDue
	TagClaim = rules.TagClaim
)

// Hold keeps a whole model from every sweep and kill.
type Hold struct {
	// Until is zero for a hold without end.
	Until  time.Time `json:"until,omitzero"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

// Value returns a model's hold as TagHold's value, or says why it does not fit.
func (h Hold) Value(uuid string) (string, error) { return rules.Hold(h).Value(uuid) }

// EndsAfter reports whether the hold is longer than another.
func (h Hold) EndsAfter(other Hold) bool { return rules.Hold(h).EndsAfter(rules.Hold(other)) }

func (h Hold) String() string { return rules.Hold(h).String() }

// Mark says that a model's deletion was announced, and for when.
type Mark struct {
	At  time.Time `json:"announced"`
	Due time.Time `json:"due"`
}

// Value returns the part of TagMark's value that tells of the notice.
func (m Mark) Value() string { return rules.Notice(m).Value() }

// Marked is what a mark needs to know of its model, apart from its resources.
type Marked = rules.Model

// MarkValue returns TagMark's value for a model that is due. The Mark is zero if nobody was told.
func MarkValue(m Marked, carriers []*cloud.Resource, notice Mark) string {
	mark := rules.DueOf(m, carriers)
	mark.Notice = rules.Notice(notice)
	return mark.Value()
}

// EndValue returns TagMark's value that voids a model's earlier marks.
func EndValue(uuid string, now time.Time) string { return rules.Due{Model: uuid, Ended: now}.Value() }

// ClaimValue returns TagClaim's value, by which a sweep offers to speak for a model.
func ClaimValue(sweeper string, now time.Time) string { return rules.ClaimValue(sweeper, now) }

// Claimant returns the sweep whose claim stands on some resources, or "".
func Claimant(carriers []*cloud.Resource, now time.Time) string { return rules.Claimant(carriers, now) }

// TagKeys returns the keys under which a resource has a tag, however they were typed.
func TagKeys(r *cloud.Resource, tag string) (keys []string) {
	for key := range r.Tags {
		if rules.Spells(key, tag) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Carriers returns, by UUID, the resources on which each model's state is kept. Those
// that are deleted last come first.
func Carriers(listed cloud.Inventory, models map[string]Model) map[string][]*cloud.Resource {
	byModel := map[string][]*cloud.Resource{}
	for i := range listed.Resources {
		r := &listed.Resources[i]
		candidates := []string{rules.MarkOf(listed.Scope.Cloud, r).Model}
		if r.Kind == cloud.Profile { // which has no tag of Juju's
			candidates = slices.Collect(maps.Keys(models))
		}
		for _, uuid := range candidates {
			if rules.Carries(listed.Scope.Cloud, uuid, models[uuid].Name, r) {
				byModel[uuid] = append(byModel[uuid], r)
			}
		}
	}
	kinds := cloud.Kinds()
	for _, carriers := range byModel {
		slices.SortFunc(carriers, func(a, b *cloud.Resource) int {
			return cmp.Or(slices.Index(kinds, b.Kind)-slices.Index(kinds, a.Kind), len(a.Name)-len(b.Name), cmp.Compare(a.ID, b.ID))
		})
	}
	return byModel
}
