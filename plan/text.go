package plan

import (
	"fmt"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// roughly rounds a duration for a sentence.
func roughly(d time.Duration) string {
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

// resembles reports whether name is a likely correction of asked.
func resembles(asked, name string) bool {
	asked = strings.Trim(asked, "*?")
	return len(asked) > 2 && (strings.Contains(name, asked) || levenshtein.ComputeDistance(asked, name) <= 2)
}

func labels[T interface{ label() string }](things []T) string {
	return listSome(mapTo(things, T.label))
}

// listSome joins the first few of many words.
func listSome(words []string) string {
	const most = 10
	if len(words) > most {
		return strings.Join(words[:most], ", ") + " and " + plural(len(words)-most, "other")
	}
	return strings.Join(words, ", ")
}
