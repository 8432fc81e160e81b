package rules

import (
	"strings"
	"time"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

// maxName leaves the other fields of a Due their room in a tag.
const maxName = 80

// Due is one value of plan.TagMark: a model's mark.
type Due struct {
	// Model is the UUID of the model that it is about. Earlier releases wrote none.
	Model string
	// Notice is zero if nobody was told, as by a sweep without a grace.
	Notice plan.Mark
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
		parts = append(parts, "at="+stamp(d.Notice.At), "due="+stamp(d.Notice.Due))
	}
	parts = append(parts, "model="+d.Model)
	if !d.Ended.IsZero() {
		parts = append(parts, "ended="+stamp(d.Ended))
	}
	if !d.Since.IsZero() {
		parts = append(parts, "since="+stamp(d.Since))
	}
	if name, fits := escape(d.Name, maxName); fits && name != "" {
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

// readDue reports whether the value is one that reaper could have written.
func readDue(value string) (Due, bool) {
	f := fields(value)
	d := Due{Model: f["model"], Notice: plan.Mark{At: unstamp(f["at"]), Due: unstamp(f["due"])},
		Ended: unstamp(f["ended"]), Since: unstamp(f["since"]), Name: f["name"], FromConfig: f["from"] == "config"}
	if ttl, err := text.ParseDuration(f["ttl"]); err == nil {
		d.TTL = ttl
	}
	if d.Model != "" && !plan.IsUUID(d.Model) {
		return Due{}, false
	}
	if f["at"] != "" || f["due"] != "" {
		return d, !d.Notice.At.IsZero() && d.Notice.Due.After(d.Notice.At)
	}
	dated := !d.Since.IsZero() || !d.Ended.IsZero()
	return d, d.Model != "" && dated
}

// DueOf returns the mark that lets a later sweep finish m. The notice is zero if nobody was told.
func DueOf(m *Model, notice plan.Mark) Due {
	life := m.Life()
	mark := Due{Model: m.UUID, Notice: notice, Since: life.Youngest, Name: life.Name}
	if !life.Partial && len(life.Unreadable) == 0 {
		mark.TTL = life.TTL
		mark.FromConfig = m.hasTTLInConfig()
	}
	return mark
}
