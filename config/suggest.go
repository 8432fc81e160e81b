package config

import (
	"fmt"
	"slices"

	"github.com/agnivade/levenshtein"
)

// nearest returns the candidate that word is most likely a slip for, if any.
func nearest(word string, candidates []string) string {
	best, bestDistance := "", min((len(word)+1)/3, 2)+1
	for _, candidate := range candidates {
		if len(word) > len(candidate)+2 {
			continue
		}
		if d := editDistance(word, candidate); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Suggest returns the end of an error message about an unknown word.
func Suggest(word string, candidates []string) string {
	if near := nearest(word, candidates); near != "" {
		return fmt.Sprintf(": did you mean %q?", near)
	}
	return ""
}

// editDistance counts two letters that are swapped as one slip.
func editDistance(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return distance
}
