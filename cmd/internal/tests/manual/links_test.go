package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func prose(t *testing.T, page string) string { return fencedBlock.ReplaceAllString(read(t, page), "") }

// anchors returns the names that GitHub gives a page's headings.
func anchors(t *testing.T, page string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob(repository + "/docs/*.md")
	must(t, err)
	return pages
}

func TestRelativeLinksResolve(t *testing.T) {
	contributors, err := filepath.Glob(repository + "/docs/dev/*.md")
	must(t, err)
	labs, err := filepath.Glob(repository + "/cloud/cloudtest/lab/*.md")
	must(t, err)
	for _, page := range slices.Concat(manualPages(t), contributors, labs, []string{repository + "/README.md"}) {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is missing", page, file)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, match[1])
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := read(t, repository, "README.md")
	for _, page := range manualPages(t) {
		if !strings.Contains(readme, "](docs/"+filepath.Base(page)+") |") {
			t.Errorf("the README's table lacks %s", filepath.Base(page))
		}
	}
}

func TestTheUsersPagesKeepToTheirLimitOfWords(t *testing.T) {
	const limit = 13000
	words := 0
	for _, page := range manualPages(t) {
		if filepath.Base(page) != "changelog.md" {
			words += len(strings.Fields(read(t, page)))
		}
	}
	if words > limit {
		t.Errorf("the users' pages have %d words, and may have %d: what only contributors need goes in docs/dev", words, limit)
	}
}
