package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// partBytes bounds each of a page's ten parts at most, which keeps the whole
	// within the 65,536 characters of a GitHub comment.
	partBytes = 6000
	// longestProse bounds one sentence, in columns.
	longestProse = 600
	// foldAfter is the length of a list that is shown without a click.
	foldAfter = 12
)

// ordinaryWord matches a word or a number that Markdown and GitHub leave alone.
var ordinaryWord = regexp.MustCompile(`^\(?([A-Za-z]+(['-][A-Za-z]+)*|\d+([.,/]\d+)*[a-z]?|\?)\)?[,.:;]?$`)

func markdownPage(p page) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s\n", markdownProse(cmp.Or(p.answer, "reaper has no result.")))
	for _, remark := range slices.Concat(p.preface, p.remarks) {
		fmt.Fprintf(&b, "\n%s\n", markdownProse(remark))
	}
	var problems, header, next []string
	for _, d := range slices.Backward(p.diagnostics) {
		problems = append(problems, fmt.Sprintf("- **%s:** %s\n", d.level, markdownProse(d.text)))
	}
	b.WriteString(bounded("", problems))
	if len(problems) > 0 && len(p.header) > 0 {
		b.WriteString("\n---\n")
	}
	for _, facts := range p.header {
		header = append(header, "- "+markdownProse(strings.Join(facts, " · "))+"\n")
	}
	b.WriteString(bounded("", header))
	for _, s := range p.sections {
		b.WriteString(markdownSection(s))
	}
	for _, line := range p.next {
		next = append(next, codeBlock("", line))
	}
	b.WriteString(bounded("#### Next\n\n", next))
	return b.String()
}

func markdownSection(s section) string {
	if s.empty() {
		return ""
	}
	title := ""
	if s.title != "" {
		title = "\n#### " + markdownProse(s.title) + "\n"
	}
	if len(s.table.rows) > 0 {
		return title + markdownTable(s.table)
	}
	var items []string
	for _, g := range s.groups {
		items = append(items, markdownItem("", markdownProse(g.title), g.notes, g.command))
		for _, e := range g.entries {
			items = append(items, markdownItem("  ", join(" ", markdownProse(e.kind), code(e.id), code(e.name)), e.notes, e.command))
		}
		if g.omitted > 0 {
			items = append(items, fmt.Sprintf("  - and %s more\n", number(g.omitted)))
		}
	}
	if len(items) <= foldAfter {
		return title + bounded("", items)
	}
	return title + "\n<details><summary>Show the list</summary>\n" + bounded("", items) + "\n</details>\n"
}

func markdownItem(indent, head string, notes []string, command string) string {
	item := indent + "- " + head
	for _, note := range notes {
		item += "<br>" + markdownProse(note)
	}
	if command == "" {
		return item + "\n"
	}
	return item + "\n" + codeBlock(indent+"  ", command)
}

func markdownTable(tab table) string {
	var titles, rules, rows []string
	for _, c := range tab.columns {
		rule := "---"
		if c.numeric {
			rule = "--:"
		}
		titles, rules = append(titles, markdownProse(c.title)), append(rules, rule)
	}
	if tab.remark != "" {
		titles, rules = append(titles, tab.remark), append(rules, "---")
	}
	for _, r := range tab.rows {
		var texts []string
		for i, c := range r.cells {
			if tab.columns[i].literal {
				texts = append(texts, code(c.text))
			} else {
				texts = append(texts, markdownProse(c.text))
			}
		}
		if tab.remark != "" {
			texts = append(texts, join(": ", markdownProse(r.remark), code(r.command)))
		}
		rows = append(rows, markdownRow(texts))
	}
	return bounded(markdownRow(titles)+markdownRow(rules), rows)
}

// A pipe ends a cell even inside code. Renderers disagree on a backslash before
// an escaped one, so a space parts the two.
var pipes = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)

func markdownRow(texts []string) string {
	line := "|"
	for _, text := range texts {
		line += " " + pipes.Replace(text) + " |"
	}
	return line + "\n"
}

// bounded joins as many items as fit in one part of a page.
func bounded(head string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	part := "\n" + head
	for i, item := range items {
		if len(part)+len(item) > partBytes {
			return part + fmt.Sprintf("\nLines left out: %s. `--format json` has everything.\n", number(len(items)-i))
		}
		part += item
	}
	return part
}

// markdownProse sets every word that is not ordinary as code, which alone stops
// mentions, references and bare links as well as markup.
func markdownProse(text string) string {
	words := strings.Fields(shorten(Clean(text), longestProse))
	for i, word := range words {
		if word == "·" || ordinaryWord.MatchString(word) {
			continue
		}
		bare := strings.TrimRight(word, ",.:;")
		words[i] = code(bare) + word[len(bare):]
	}
	return strings.Join(words, " ")
}

func code(text string) string {
	text = strings.TrimSpace(Clean(text))
	if text == "" {
		return ""
	}
	ticks := fence(text, "`")
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func codeBlock(indent, line string) string {
	ticks := fence(line, "```")
	return indent + ticks + "sh\n" + indent + Clean(line) + "\n" + indent + ticks + "\n"
}

// fence returns a run of backticks that the text does not hold.
func fence(text, ticks string) string {
	for strings.Contains(text, ticks) {
		ticks += ticks
	}
	return ticks
}
