package plan

import (
	"cmp"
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

// Value returns the hold as TagHold's value, or says why it does not fit.
func (h Hold) Value() (string, error) { return rules.Hold(h).Value() }

func (h Hold) String() string { return rules.Hold(h).String() }

// Mark says that a model's deletion was announced, and for when.
type Mark struct {
	At  time.Time `json:"announced"`
	Due time.Time `json:"due"`
}

// Value returns the mark as TagMark's value.
func (m Mark) Value() string { return rules.Notice(m).Value() }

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

// Carriers returns, by model, the resources on which its state is kept. Those
// that are deleted last come first.
func Carriers(listed cloud.Inventory) map[string][]*cloud.Resource {
	byModel := map[string][]*cloud.Resource{}
	for i := range listed.Resources {
		r := &listed.Resources[i]
		if model := rules.MarkOf(listed.Scope.Cloud, r).Model; rules.Carries(listed.Scope.Cloud, model, r) {
			byModel[model] = append(byModel[model], r)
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
