package plan

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// Recheck compares a resource as it was planned with a later look at it, and
// says why it must be spared after all. The Reason is empty if it may still go.
func (p Policy) Recheck(planned, latest cloud.Resource, now time.Time) (Reason, string) {
	if reason, detail := rules.ChangedSince("", &planned, &latest); reason != "" {
		return Reason(reason), detail
	}
	if why := rules.Protect(p.Protect).Of(&latest, now); why != "" {
		return ReasonProtected, why
	}
	if latest.Manager != "" {
		return ReasonManaged, "it belongs to " + latest.Manager
	}
	return "", ""
}

// IsUUID reports whether s is a UUID in Juju's spelling: lower case, with hyphens.
func IsUUID(s string) bool { return rules.IsUUID(s) }

// ReleaseTags returns the tags that release a volume from its model, as Juju does.
func ReleaseTags() map[string]string {
	return map[string]string{rules.TagModel: "", rules.TagController: ""}
}
