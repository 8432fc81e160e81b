package plan

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Recheck compares a resource as it was planned with a later look at it, and
// says why it must be spared after all. The Reason is empty if it may still go.
func (p Policy) Recheck(planned, latest cloud.Resource, now time.Time) (Reason, string) {
	was, wasTagged := modelTag(&planned)
	is, isTagged := modelTag(&latest)
	protection := p.protection(&latest, now)
	switch {
	case isTagged && is == "":
		return ReasonReleased, "it was released after the plan"
	case was != is || wasTagged != isTagged:
		return ReasonNotOwned, "its model tag changed after the plan"
	case !isTagged && planned.Name != latest.Name:
		return ReasonNotOwned, "it was renamed after the plan"
	case protection != "":
		return ReasonProtected, protection
	case latest.Manager != "":
		return ReasonManaged, "it belongs to " + latest.Manager
	case latest.Lock == cloud.Locked && planned.Lock == cloud.Unlocked:
		return ReasonLocked, "it was locked after the plan"
	}
	uses := append([]cloud.LinkType{cloud.AssociatedWith, cloud.ParentPort}, attachments...)
	before := planned.Linked(uses...)
	for _, ref := range latest.Linked(uses...) {
		if !slices.Contains(before, ref) {
			return ReasonInUse, "it was attached to " + ref.String() + " after the plan"
		}
	}
	return "", ""
}
