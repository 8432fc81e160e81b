package plan

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// protection says what protects r, or "" if nothing does. Locks are apart,
// since --unlock can lift them.
func (p Policy) protection(r *cloud.Resource, now time.Time) string {
	found := ""
	for key, value := range r.Tags {
		protects := strings.EqualFold(key, "reaper-keep") && keepsAt(value, now) ||
			strings.EqualFold(key, "permanent") && strings.EqualFold(strings.TrimSpace(value), "true")
		if protects {
			found = max(found, "it has the tag "+key+"="+value)
		}
	}
	if found != "" {
		return found
	}
	for _, pattern := range p.Protect {
		key, value, isTag := strings.Cut(pattern, "=")
		actual, tagged := r.Tags[key]
		if (isTag && tagged && matchGlob(value, actual)) || strings.EqualFold(pattern, r.ID) ||
			(r.Name != "" && matchGlob(pattern, r.Name)) {
			return "it matches --protect " + pattern
		}
	}
	return ""
}

// keepsAt reads the value of reaper-keep. A date lasts through its day in UTC.
// Whatever is not understood protects.
func keepsAt(value string, now time.Time) bool {
	value = strings.TrimSpace(value)
	if day, err := time.Parse(time.DateOnly, value); err == nil {
		return now.Before(day.AddDate(0, 0, 1))
	}
	if until, err := time.Parse(time.RFC3339, value); err == nil {
		return now.Before(until)
	}
	return !strings.EqualFold(value, "false")
}

// modelProtection returns the --protect pattern that covers m, or "". A
// qualifier that cannot be checked is taken to match.
func (p Policy) modelProtection(m *model) string {
	for _, pattern := range p.Protect {
		name := pattern[strings.LastIndexAny(pattern, ":/")+1:]
		if qualifier, _, owned := strings.Cut(pattern[strings.Index(pattern, ":")+1:], "/"); owned &&
			m.owner != "" && !matchGlob(qualifier, m.owner) {
			continue
		}
		if strings.Contains(pattern, "=") {
			continue
		}
		if matchGlob(strings.ToLower(name), m.uuid) && (name == "*" || !strings.ContainsAny(name, "*?[")) ||
			slices.ContainsFunc(m.aliases, func(alias string) bool { return matchGlob(name, alias) }) {
			return pattern
		}
	}
	return ""
}

// matchGlob is path.Match with no special place for "/". A pattern always
// matches its own text, so a name with brackets can be protected as it is.
func matchGlob(pattern, text string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
	return matched || pattern == text
}
