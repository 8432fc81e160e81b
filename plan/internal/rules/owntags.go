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
)

// The tags that reaper writes, and the one by which a model sets its own lifespan.
const (
	TagHold  = "reaper-hold"
	TagDue   = "reaper-due"
	TagClaim = "reaper-claim"
	TagTTL   = "reaper-ttl"
)

const (
	// Neutron takes 255 characters for a key and its value together, which is the
	// least of any cloud. Beside the longest reason, that leaves 22 to say who held.
	maxTag, maxBy, maxReason = 255, 60, 140
	// ClaimLife is how long a sweep that has died can keep others from speaking.
	ClaimLife = 10 * time.Minute
	forever   = "forever"
	// farYear leaves room to add to a time, which JSON cannot hold beyond the year 9999.
	farYear = 9000
)

// Carries reports whether r is one of those on which a model's state is kept.
func Carries(cloudName, uuid, name string, r *cloud.Resource) bool {
	if !kinds[r.Kind].Carries || r.Manager != "" || !IsUUID(uuid) {
		return false
	}
	if r.Kind != cloud.Profile {
		return MarkOf(cloudName, r).Model == uuid
	}
	// The model's own profile outlives its containers. A charm's is replaced with the charm.
	if !strings.HasSuffix(r.Name, "-"+uuid[:6]) {
		return false
	}
	// Without its controller, a model's name is lost with its last container.
	state := slices.Concat(valuesOf(r, TagHold), valuesOf(r, TagDue))
	return IsProfileOf(r, uuid, name) || slices.ContainsFunc(state, func(value string) bool { return fields(value)["model"] == uuid })
}

// isAnothers reports whether a hold or a mark names another model, as one does that
// came along on an imported volume.
func isAnothers(value, uuid string) bool {
	named := fields(value)["model"]
	return IsUUID(named) && IsUUID(uuid) && named != uuid
}

// Spells reports whether a tag's key is the given one, however it was typed.
func Spells(key, tag string) bool { return strings.EqualFold(strings.TrimSpace(key), tag) }

// valuesOf returns each value that r has for a tag. None that reaper writes holds a comma.
func valuesOf(r *cloud.Resource, tag string) (found []string) {
	for key, value := range r.Tags {
		if Spells(key, tag) {
			found = append(found, strings.Split(value, ",")...)
		}
	}
	slices.Sort(found)
	return found
}

// escape hides the separators, and all that is not ASCII: Neutron takes a tag in a
// path, and reads that as Latin-1.
func escape(text string, most int) (escaped string, whole bool) {
	for _, r := range text {
		piece := string(r)
		if strings.ContainsRune(`%,;/\`, r) || r > unicode.MaxASCII || !unicode.IsPrint(r) {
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

// Hold keeps a whole model. With a zero Until it never ends.
type Hold struct {
	Until      time.Time
	By, Reason string
}

// Value returns a model's hold as a tag's value. A long By is cut short.
func (h Hold) Value(uuid string) (string, error) {
	until := forever
	if !h.Until.IsZero() {
		until = stamp(h.Until)
	}
	if h.Until.UTC().Year() >= farYear {
		return "", errors.New("--until is too far off: use --forever")
	}
	reason, whole := escape(strings.TrimSpace(h.Reason), maxReason)
	if !whole {
		return "", fmt.Errorf("--reason is too long for a tag: use at most %d characters, counting 3 for a comma or a slash and 6 or more for what is not ASCII", maxReason)
	}
	if reason != "" {
		reason = ";reason=" + reason
	}
	start := "until=" + until + ";model=" + uuid + ";by="
	by, _ := escape(h.By, min(maxBy, maxTag-len(TagHold+"="+start+reason)))
	return start + strings.TrimSpace(by) + reason, nil
}

// readHold takes whatever it does not understand for a hold without end.
func readHold(value string) Hold {
	f := fields(value)
	hold := Hold{Until: unstamp(f["until"]), By: f["by"], Reason: f["reason"]}
	if hold.Until.IsZero() && f["until"] != forever {
		hold.Reason = "the tag " + TagHold + "=" + value + " cannot be read"
	}
	return hold
}

// Outlasts reports whether the hold is still in force at a time. A nil hold never is.
func (h *Hold) Outlasts(t time.Time) bool { return h != nil && (h.Until.IsZero() || t.Before(h.Until)) }

func (h Hold) String() string {
	text := "held for ever"
	if !h.Until.IsZero() {
		text = "held until " + stamp(h.Until)
	}
	if h.By != "" {
		text += " by " + h.By
	}
	if h.Reason != "" {
		text += " (" + h.Reason + ")"
	}
	return text
}

// EndsAfter reports whether the hold is longer than another.
func (h Hold) EndsAfter(other Hold) bool { return !other.Until.IsZero() && h.Outlasts(other.Until) }

// LongestHold is HoldOf for whichever model.
func LongestHold(resources ...*cloud.Resource) *Hold { return HoldOf("", resources...) }

// HoldOf returns the hold on a model that ends last among some resources' tags, even
// if it has ended, or nil. One that names no model holds whichever has the resource.
func HoldOf(uuid string, resources ...*cloud.Resource) (longest *Hold) {
	for _, r := range resources {
		for _, value := range valuesOf(r, TagHold) {
			if isAnothers(value, uuid) {
				continue
			}
			hold := readHold(value)
			winsTie := longest != nil && hold.Until.Equal(longest.Until) && hold.String() < longest.String()
			if longest == nil || winsTie || hold.EndsAfter(*longest) {
				longest = &hold
			}
		}
	}
	return longest
}

// ClaimValue is the tag's value by which one of several sweeps offers to speak for a model.
func ClaimValue(sweeper string, now time.Time) string { return "by=" + sweeper + ";at=" + stamp(now) }

// Claimant returns the sweeper whose claim stands, or "". All who read the same tags agree.
func Claimant(resources []*cloud.Resource, now time.Time) (sweeper string) {
	for _, r := range resources {
		for _, value := range valuesOf(r, TagClaim) {
			if f := fields(value); now.Sub(unstamp(f["at"])).Abs() < ClaimLife {
				sweeper = max(sweeper, f["by"])
			}
		}
	}
	return sweeper
}
