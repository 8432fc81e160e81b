package text_test

import (
	"testing"

	"github.com/juju-reaper/reaper/config/text"
)

func TestDurationsAreShownAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		"720h": "30d", "2w": "14d", "1d12h": "1d12h", "1.5d": "1d12h", "90s": "1m30s", "15m": "15m", "300ms": "300ms", "1h0m1.5s": "1h1.5s",
	} {
		d, err := text.ParseDuration(written)
		again, _ := text.ParseDuration(text.FormatDuration(d))
		if got := text.FormatDuration(d); err != nil || got != want || again != d {
			t.Errorf("%s is shown as %s (%v), want %s", written, got, err, want)
		}
	}
	for _, written := range []string{"", "7", "0s", "-4h", "1M", "4H", "never", "1d 2h", "99999999w"} {
		if d, err := text.ParseDuration(written); err == nil {
			t.Errorf("%q was read as %s", written, d)
		}
	}
}
