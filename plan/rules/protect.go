package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

const tagKeep = "reaper-keep"

// Protection is the --protect entries, each in every way that it may have been meant.
type Protection []pattern

type pattern struct{ written, lower string }

// Protect reads entries generously: as written, and as lists of items and of words.
func Protect(entries []string) (p Protection) {
	for _, entry := range entries {
		readings := slices.Concat([]string{entry}, split(entry, ""), split(entry, ",;\n"), Words(entry))
		for _, reading := range slices.Compact(readings) {
			p = append(p, pattern{reading, strings.ToLower(reading)})
		}
	}
	return p
}

// Words returns the smallest patterns that an entry may be a list of.
func Words(entry string) []string { return split(entry, ",;\n ") }

var (
	quotes   = regexp.MustCompile("[\"'`“”‘’\\p{Cf}]")
	equals   = regexp.MustCompile(`[\s\p{Z}]*=[\s\p{Z}]*`)
	flowList = regexp.MustCompile(`(?s)^\s*\[(.*)\]\s*$`)
)

func split(entry, separators string) (parts []string) {
	entry = flowList.ReplaceAllString(equals.ReplaceAllString(quotes.ReplaceAllString(entry, ""), "="), "$1")
	separates := func(c rune) bool {
		return strings.ContainsRune(separators, c) || (unicode.IsSpace(c) && strings.Contains(separators, " "))
	}
	for part := range strings.FieldsFuncSeq(entry, separates) {
		if part = strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(part), "-")); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// Of says what protects r, or "" if nothing does. Locks are apart, since
// --unlock can lift them.
func (p Protection) Of(r *cloud.Resource, now time.Time) (why string) {
	for _, tags := range []map[string]string{r.Tags, r.Labels} {
		for key, value := range tags {
			kept := spells(key, tagKeep) && keepsAt(value, now)
			permanent := spells(key, "permanent") && saysTrue(value)
			if kept || permanent {
				why = max(why, "it has the tag "+key+"="+value)
			}
		}
	}
	for _, listener := range r.Contents.Listeners {
		for _, tag := range listener.Tags {
			key, value, _ := strings.Cut(tag, "=")
			if protected := p.Of(&cloud.Resource{Tags: map[string]string{key: value}}, now); protected != "" {
				why = max(why, "of its listener "+listener.Name+", "+protected)
			}
		}
	}
	if matched := p.Matching(r); why == "" && matched != "" {
		return "it matches --protect " + matched
	}
	return why
}

// OfConfig says how the resource-tags in a model's config protect it.
func (p Protection) OfConfig(tags map[string]string, now time.Time) string {
	if why := p.Of(&cloud.Resource{Tags: tags}, now); len(tags) > 0 && why != "" {
		return "by its model's resource-tags, " + why
	}
	return ""
}

// keepsAt reads the value of reaper-keep. A date lasts through its day in UTC.
// Whatever is not understood protects, and so do several values.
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

// MisleadingKeep returns a reaper-keep tag that looks as if it would end, and never does.
func MisleadingKeep(r *Resource) string {
	for _, value := range valuesOf(r.Tags, tagKeep) {
		if _, err := text.ParseDuration(strings.ToLower(strings.TrimSpace(value))); err == nil {
			return tagKeep + "=" + value
		}
	}
	return ""
}

// Matching returns the pattern that covers r's id, its name or one of its tags, or "".
func (p Protection) Matching(r *cloud.Resource) string {
	for _, pattern := range p {
		byName := r.Name != "" && covers(pattern.lower, r.Name)
		byTag := coversTag(pattern.lower, r.Tags) || coversTag(pattern.lower, r.Labels)
		if byName || byTag || strings.EqualFold(pattern.lower, r.ID) {
			return pattern.written
		}
	}
	return ""
}

func coversTag(pattern string, tags map[string]string) bool {
	keyGlob, valueGlob, isTag := strings.Cut(pattern, "=")
	if !isTag {
		return false
	}
	for key, tag := range tags {
		if covers(keyGlob, key) && slices.ContainsFunc(values(tag), func(value string) bool { return covers(valueGlob, value) }) {
			return true
		}
	}
	return false
}

// OfModel returns the pattern that covers a model with any of these names, or "".
// A controller, or an owner that is not known, is taken to match.
func (p Protection) OfModel(uuid, owner string, names []string) string {
	for _, pattern := range p {
		glob := pattern.lower[strings.LastIndexAny(pattern.lower, ":/")+1:]
		ownerGlob, _, owned := strings.Cut(pattern.lower[strings.Index(pattern.lower, ":")+1:], "/")
		anotherOwners := owned && owner != "" && !covers(ownerGlob, owner)
		if anotherOwners || strings.Contains(pattern.lower, "=") {
			continue
		}
		byUUID := uuid != "" && glob == uuid
		byName := glob == "*" || slices.ContainsFunc(names, func(name string) bool { return covers(glob, name) })
		if byUUID || byName {
			return pattern.written
		}
	}
	return ""
}

// OfAnyName returns a pattern that could cover a model whose name is not known, or "".
func (p Protection) OfAnyName() string {
	for _, pattern := range p {
		if !strings.Contains(pattern.lower, "=") && !plan.IsUUID(pattern.lower) {
			return pattern.written
		}
	}
	return ""
}

func covers(lowerGlob, word string) bool {
	word = strings.ToLower(word)
	return Glob(lowerGlob, word) || Glob(lowerGlob, strings.TrimSpace(word))
}

// Glob is path.Match with no special place for "/". A pattern always matches
// its own text, so a name with brackets can be given as it is.
func Glob(pattern, word string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	return matched || pattern == word
}
