package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest returns the candidate that word may be a slip for, if any. It errs towards
// finding one, since a variable that was meant to protect must not be passed over.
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

// editDistance counts two letters that are swapped as one slip.
func editDistance(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return distance
}

// Suggest returns the end of an error message about an unknown word. It is
// empty unless the word is a slip of the finger for exactly one candidate.
func Suggest(word string, candidates []string) string {
	meant := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool { return !isSlip(letters(word), letters(candidate)) })
	if len(meant) != 1 {
		return ""
	}
	return fmt.Sprintf(": did you mean %q?", meant[0])
}

func letters(word string) string { return strings.ReplaceAll(keyFor(word), "-", "") }

// longWord is the length from which one wrong letter is unlikely to make another word.
const longWord = 8

// isSlip passes over a short word with a wrong or an extra letter, which is often
// a word of its own: project is not protect, nor watch match, nor plain plan.
func isSlip(typed, meant string) bool {
	if typed == meant || typed == meant+"s" {
		return true
	}
	if len(meant) < 4 || len(typed) > len(meant)+1 {
		return false
	}
	for i := 1; i < len(meant); i++ {
		before, letter, after := meant[:i], meant[i:i+1], meant[i+1:]
		dropped := before + after
		doubled := before + letter + letter + after
		swapped := before[:i-1] + letter + before[i-1:] + after
		if typed == dropped || typed == doubled || typed == swapped {
			return true
		}
	}
	return len(meant) >= longWord && levenshtein.ComputeDistance(typed, meant) == 1
}
