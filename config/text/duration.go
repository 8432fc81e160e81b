package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var longUnit = regexp.MustCompile(`[0-9.]+[dw]`)

// ParseDuration adds days and weeks to Go's units, and accepts only what is more
// than zero. Upper case is refused, since "1M" may mean a month.
func ParseDuration(word string) (time.Duration, error) {
	inHours := longUnit.ReplaceAllStringFunc(word, func(term string) string {
		n, err := strconv.ParseFloat(term[:len(term)-1], 64)
		if err != nil {
			return term
		}
		if strings.HasSuffix(term, "w") {
			n *= 7
		}
		return strconv.FormatFloat(n*24, 'f', -1, 64) + "h"
	})
	d, err := time.ParseDuration(inHours)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration: use a number and a unit, as in 90s, 15m, 8h, 2d or 1w", word)
	}
	if d <= 0 {
		return 0, fmt.Errorf("the duration %q must be more than zero", word)
	}
	return d, nil
}

// FormatDuration writes a duration exactly, and as people do: 30d, 1d12h, 1m30s.
func FormatDuration(d time.Duration) (written string) {
	for _, unit := range []struct {
		letter string
		length time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}} {
		if d >= unit.length {
			written += fmt.Sprintf("%d%s", d/unit.length, unit.letter)
			d %= unit.length
		}
	}
	if d > 0 || written == "" {
		written += d.String()
	}
	return written
}
