package rules

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

const (
	// The strictest cloud takes 255 characters for a key and its value
	// together. Beside the longest reason, that leaves 22 to say who held.
	maxTag, maxBy, maxReason = 255, 60, 140
	// claimLife is how long a sweep that has died can keep others from speaking.
	claimLife = 10 * time.Minute
	forever   = "forever"
	// farYear leaves room to add to a time, which JSON cannot hold beyond the year 9999.
	farYear = 9000
)

// stateOf returns the holds and marks on r.
func stateOf(r *cloud.Resource) []string {
	return append(valuesOf(r.Tags, plan.TagHold), valuesOf(r.Tags, plan.TagMark)...)
}

// isAnothers reports whether a hold or a mark names another model, as one does that
// came along on an imported volume.
func isAnothers(value, uuid string) bool {
	named := fields(value)["model"]
	return plan.IsUUID(named) && named != uuid
}

// spells reports whether a tag's key is the given one, however it was typed.
func spells(key, tag string) bool { return strings.EqualFold(strings.TrimSpace(key), tag) }

// TagKeys returns the keys under which a resource has a tag.
func TagKeys(r *cloud.Resource, tag string) (keys []string) {
	for key := range r.Tags {
		if spells(key, tag) {
			keys = append(keys, key)
		}
	}
	return keys
}

// valuesOf returns each value of a tag. None that reaper writes holds a comma.
func valuesOf(tags map[string]string, tag string) (found []string) {
	for key, value := range tags {
		if spells(key, tag) {
			found = append(found, strings.Split(value, ",")...)
		}
	}
	slices.Sort(found)
	return found
}

// escape hides the separators, and all that is not ASCII: one cloud takes a tag in a
// path, and reads that as Latin-1.
func escape(text string, most int) (escaped string, fits bool) {
	for _, r := range text {
		piece := string(r)
		plain := r <= unicode.MaxASCII && unicode.IsPrint(r)
		if !plain || strings.ContainsRune(`%,;/\`, r) {
			piece = url.PathEscape(piece)
		}
		if len(escaped)+len(piece) > most {
			return escaped, false
		}
		escaped += piece
	}
	return escaped, true
}

// fields reads name=text;name=text. A name that is repeated reads as empty.
func fields(value string) map[string]string {
	found := map[string]string{}
	for field := range strings.SplitSeq(value, ";") {
		name, text, _ := strings.Cut(strings.TrimSpace(field), "=")
		if plain, err := url.PathUnescape(text); err == nil {
			text = plain
		}
		if _, repeated := found[name]; repeated {
			text = ""
		}
		found[name] = text
	}
	return found
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// unstamp returns zero for what is no time.
func unstamp(text string) time.Time {
	if t, _ := time.Parse(time.RFC3339, text); t.Year() < farYear {
		return t.UTC()
	}
	return time.Time{}
}

// HoldValue returns a model's hold as a tag's value. A long By is cut short.
func HoldValue(h plan.Hold, uuid string) (string, error) {
	until := forever
	if !h.Until.IsZero() {
		until = stamp(h.Until)
	}
	if h.Until.UTC().Year() >= farYear {
		return "", errors.New("--until is too far off: use --forever")
	}
	reason, fits := escape(strings.TrimSpace(h.Reason), maxReason)
	if !fits {
		return "", fmt.Errorf("--reason is too long for a tag: use at most %d characters, counting 3 for a comma or a slash and 6 or more for what is not ASCII", maxReason)
	}
	if reason != "" {
		reason = ";reason=" + reason
	}
	start := "until=" + until + ";model=" + uuid + ";by="
	by, _ := escape(h.By, min(maxBy, maxTag-len(plan.TagHold+"="+start+reason)))
	return start + strings.TrimSpace(by) + reason, nil
}

// readHold takes whatever it does not understand for a hold without end.
func readHold(value string) plan.Hold {
	f := fields(value)
	hold := plan.Hold{Until: unstamp(f["until"]), By: f["by"], Reason: f["reason"]}
	if hold.Until.IsZero() && f["until"] != forever {
		hold.Reason = "the tag " + plan.TagHold + "=" + value + " cannot be read"
	}
	return hold
}

// longestHold returns the hold on m that ends last, even if it has ended, or nil.
// One that names no model holds whichever has the resource.
func longestHold(m *Model) (longest *plan.Hold) {
	for _, r := range m.Proven {
		for _, value := range valuesOf(r.Tags, plan.TagHold) {
			if isAnothers(value, m.UUID) {
				continue
			}
			hold := readHold(value)
			if longest == nil || hold.EndsAfter(*longest) {
				longest = &hold
			}
		}
	}
	return longest
}

// ClaimValue is the tag's value by which one of several sweeps offers to speak for a model.
func ClaimValue(sweeper string, now time.Time) string { return "by=" + sweeper + ";at=" + stamp(now) }

// Claimant returns the sweeper whose claim stands, or "". All who read the same tags agree.
func Claimant(resources []*Resource, now time.Time) (sweeper string) {
	for _, r := range resources {
		for _, value := range valuesOf(r.Tags, plan.TagClaim) {
			if f := fields(value); now.Sub(unstamp(f["at"])).Abs() < claimLife {
				sweeper = max(sweeper, f["by"])
			}
		}
	}
	return sweeper
}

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
	// FromConfig means that the TTL was in the model's config, and FromNamespace that it was only on its namespace.
	FromConfig, FromNamespace bool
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
	} else if d.FromNamespace {
		parts = append(parts, "from=namespace")
	}
	return strings.Join(parts, ";")
}

// readDue reports whether the value is one that reaper could have written.
func readDue(value string) (Due, bool) {
	f := fields(value)
	d := Due{Model: f["model"], Notice: plan.Mark{At: unstamp(f["at"]), Due: unstamp(f["due"])},
		Ended: unstamp(f["ended"]), Since: unstamp(f["since"]), Name: f["name"],
		FromConfig: f["from"] == "config", FromNamespace: f["from"] == "namespace"}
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
		if namespace := m.namespace(); namespace != nil && !mark.FromConfig {
			mark.FromNamespace = len(valuesOf(namespace.Tags, plan.TagTTL)) > 0
		}
	}
	return mark
}
