package rules

import (
	"strings"
	"time"

	"github.com/juju-reaper/reaper/config/text"
)

// maxName leaves the other fields of a Due their room in a tag.
const maxName = 80

// Notice is the record of a warning that was delivered At, and named a Due time.
type Notice struct{ At, Due time.Time }

// Value returns the notice as a tag's value.
func (n Notice) Value() string { return "at=" + stamp(n.At) + ";due=" + stamp(n.Due) }

// Due is one value of TagDue: a model's mark.
type Due struct {
	// Model is the UUID of the model that it is about. Earlier releases wrote none.
	Model string
	// Notice is zero if nobody was told, as by a sweep without a grace.
	Notice Notice
	// Ended voids every mark from before it. It is written where one of those cannot be removed.
	Ended time.Time

	// The rest is what showed the model to be due, since its first deletes erase that:
	// the date of its youngest resource, its name, and the lifespan that its tags gave it.
	Since time.Time
	Name  string
	TTL   time.Duration
	// FromConfig means that the TTL was in the model's config.
	FromConfig bool
}

// Value returns the mark as a tag's value.
func (d Due) Value() string {
	var parts []string
	if !d.Notice.At.IsZero() {
		parts = append(parts, d.Notice.Value())
	}
	parts = append(parts, "model="+d.Model)
	if !d.Ended.IsZero() {
		parts = append(parts, "ended="+stamp(d.Ended))
	}
	if !d.Since.IsZero() {
		parts = append(parts, "since="+stamp(d.Since))
	}
	if name, whole := escape(d.Name, maxName); whole && name != "" {
		parts = append(parts, "name="+name)
	}
	if d.TTL > 0 {
		parts = append(parts, "ttl="+text.FormatDuration(d.TTL))
	}
	if d.FromConfig {
		parts = append(parts, "from=config")
	}
	return strings.Join(parts, ";")
}

// ReadDue reports whether the value is one that reaper could have written.
func ReadDue(value string) (Due, bool) {
	f := fields(value)
	d := Due{Model: f["model"], Notice: Notice{At: unstamp(f["at"]), Due: unstamp(f["due"])},
		Ended: unstamp(f["ended"]), Since: unstamp(f["since"]), Name: f["name"], FromConfig: f["from"] == "config"}
	if ttl, err := text.ParseDuration(f["ttl"]); err == nil {
		d.TTL = ttl
	}
	if d.Model != "" && !IsUUID(d.Model) {
		return Due{}, false
	}
	if f["at"] != "" || f["due"] != "" {
		return d, !d.Notice.At.IsZero() && d.Notice.Due.After(d.Notice.At)
	}
	dated := !d.Since.IsZero() || !d.Ended.IsZero()
	return d, d.Model != "" && dated
}
