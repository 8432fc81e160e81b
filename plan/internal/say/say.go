// Package say puts numbers, durations and lists into sentences.
package say

import (
	"fmt"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/plan/list"
)

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Roughly rounds a duration.
func Roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%dd", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", max(d, 0)/time.Second)
}

// Labels names the first few of many things.
func Labels[T interface{ Label() string }](things []T) string {
	return Some(list.Map(things, T.Label))
}

// Some joins the first few of many words.
func Some(words []string) string {
	const most = 10
	if len(words) > most {
		return strings.Join(words[:most], ", ") + " and " + Count(len(words)-most, "other")
	}
	return strings.Join(words, ", ")
}
