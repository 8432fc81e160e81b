package plan

import "github.com/juju-reaper/reaper/plan/internal/rules"

// IsUUID reports whether s is a UUID in Juju's spelling: lower case, with hyphens.
func IsUUID(s string) bool { return rules.IsUUID(s) }

// ReleaseTags returns the tags that release a volume from its model, as Juju does.
func ReleaseTags() map[string]string {
	return map[string]string{rules.TagModel: "", rules.TagController: ""}
}
