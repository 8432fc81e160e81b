package lxd

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tagPrefix = "user."
	// maxTagBytes is more than other clouds allow a tag. What is longer is a document, and may hold secrets.
	maxTagBytes = 512
)

// config is a resource's keys and values.
type config map[string]string

var cloudInitKeys = []string{"user-data", "vendor-data", "meta-data", "network-config"}

func (c config) tags() map[string]string {
	tags := map[string]string{}
	for key, value := range c {
		if key, isTag := strings.CutPrefix(key, tagPrefix); isTag && !slices.Contains(cloudInitKeys, key) {
			if len(value) > maxTagBytes || strings.Contains(strings.TrimSpace(value), "\n") {
				value = "(not shown)"
			}
			tags[key] = value
		}
	}
	return tags
}

// labels returns the tags both as reaper spells them and as lxc does.
func (c config) labels() map[string]string {
	labels := map[string]string{}
	for key, value := range c.tags() {
		labels[key], labels[tagPrefix+key] = value, value
	}
	return labels
}

func (c config) serial(created time.Time) string {
	if uuid := c["volatile.uuid"]; uuid != "" || dated(created).IsZero() {
		return uuid
	}
	return created.UTC().Format(time.RFC3339Nano)
}

// dated returns zero for the year 1 and the start of 1970, which LXD gives when it does not know.
func dated(t time.Time) time.Time {
	if t.Unix() <= 0 {
		return time.Time{}
	}
	return t
}

func isTrue(word string) bool {
	return slices.Contains([]string{"true", "1", "yes", "on"}, strings.ToLower(word))
}

// cpus reads a count, or a set such as "0-3,8".
func cpus(limit string) (count int) {
	if count, err := strconv.Atoi(limit); err == nil || limit == "" {
		return count
	}
	for span := range strings.SplitSeq(limit, ",") {
		first, last, _ := strings.Cut(span, "-")
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(last)
		count += max(to-from, 0) + 1
	}
	return count
}

var byteSize = regexp.MustCompile(`^([0-9]{1,15}) ?(?:([kKMGT])(i?))?B?$`)

// bytesIn returns 0 for what is not a size, such as a percentage.
func bytesIn(size string) int64 {
	parts := byteSize.FindStringSubmatch(size)
	if parts == nil {
		return 0
	}
	count, _ := strconv.ParseInt(parts[1], 10, 64)
	for range map[string]int{"k": 1, "K": 1, "M": 2, "G": 3, "T": 4}[parts[2]] {
		count *= map[string]int64{"": 1000, "i": 1024}[parts[3]]
	}
	return count
}

// parseURL returns the parts of a path below /1.0, of which there is at least one.
func parseURL(text string) (path []string, query url.Values) {
	u, err := url.Parse(text)
	if err != nil {
		return []string{text}, nil
	}
	return strings.Split(strings.TrimPrefix(u.Path, "/1.0/"), "/"), u.Query()
}
