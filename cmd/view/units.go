package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(present(parts...), separator)
}

func present(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
}

func onlyIf(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// labelled returns the value after its label, or nothing if there is no value.
func labelled(label, value string) string {
	return onlyIf(value != "", label+" "+value)
}

// series joins parts as a sentence does.
func series(parts ...string) string {
	parts = present(parts...)
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}

func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && n > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, noun string) string {
	if n != 1 {
		noun = plural(noun)
	}
	return number(n) + " " + noun
}

// some is count, but nothing for none.
func some(n int, noun string) string {
	return onlyIf(n != 0, count(n, noun))
}

func plural(noun string) string {
	if strings.HasSuffix(noun, "s") {
		return noun + "es"
	}
	if stem, ok := strings.CutSuffix(noun, "policy"); ok {
		return stem + "policies"
	}
	return noun + "s"
}

func kindNoun(kind cloud.Kind) string {
	if kind == cloud.SecurityGroup {
		return "group"
	}
	return string(kind)
}

func nameAndID(name, id string) string {
	if name == "" {
		return id
	}
	return name + " (" + id + ")"
}

func refText(ref cloud.Ref) string { return join(" ", kindNoun(ref.Kind), ref.ID) }

// byKind counts items as "2 instances and 1 volume".
func byKind(items []*plan.Item) string {
	counts := map[cloud.Kind]int{}
	for _, item := range items {
		counts[item.Kind]++
	}
	var parts []string
	for _, kind := range cloud.Kinds() {
		parts = append(parts, some(counts[kind], kindNoun(kind)))
	}
	return series(parts...)
}

func usageOf(items []*plan.Item) plan.Usage {
	var usage plan.Usage
	for _, item := range items {
		usage.Add(item.Kind, item.Size)
	}
	return usage
}

// capacity words the share of a quota, or nothing if there is none.
func capacity(size cloud.Size) string {
	return series(
		onlyIf(size.VCPUs > 0, number(size.VCPUs)+" vCPU"),
		onlyIf(size.RAMMiB > 0, mebibytes(size.RAMMiB)+" of RAM"),
		onlyIf(size.DiskGiB > 0, gibibytes(size.DiskGiB)+" of disk"),
	)
}

func gibibytes(n int) string { return mebibytes(n * 1024) }

func mebibytes(n int) string {
	switch {
	case n == 0:
		return "0"
	case n < 1<<10:
		return strconv.Itoa(n) + " MiB"
	case n < 1<<20:
		return decimal(float64(n)/(1<<10)) + " GiB"
	}
	return decimal(float64(n)/(1<<20)) + " TiB"
}

func decimal(x float64) string {
	if x >= 10 {
		return fmt.Sprintf("%.0f", x)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0")
}

func age(created, now time.Time) string {
	if created.IsZero() {
		return "?"
	}
	return roughly(max(now.Sub(created), 0))
}

func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

func elapsed(d time.Duration) string {
	if d < 10*time.Second {
		return decimal(d.Seconds()) + "s"
	}
	return text.FormatDuration(d.Round(time.Second))
}
