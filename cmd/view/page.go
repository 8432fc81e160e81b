package view

// page is a screen before layout. All of its text is still untrusted.
type page struct {
	// preface comes even before the answer.
	preface []string
	// answer is empty when the diagnostics are all that there is to say.
	answer string
	tone   tone
	// remarks qualify the answer.
	remarks     []string
	diagnostics []diagnostic
	// header says where: each line is a list of facts that are not split.
	header   [][]string
	sections []section
	// next are the commands to run next.
	next []string
}

// tone is what a piece of text means, which a terminal shows as a colour.
type tone int

const (
	plain tone = iota
	strong
	faint
	good
	caution
	bad
	command
)

// section is a table or a list. One with neither rows nor groups is not shown.
type section struct {
	title string
	tone  tone
	// tight means that no blank line comes before it.
	tight  bool
	table  table
	groups []group
}

func (s section) empty() bool { return len(s.table.rows) == 0 && len(s.groups) == 0 }

// group is a statement, with the entries that it is about.
type group struct {
	title   string
	entries []entry
	// omitted counts the entries that only Verbose lists.
	omitted int
	notes   []string
	command string
}

// entry is one resource or model.
type entry struct {
	kind, id, name string
	notes          []string
	command        string
}

type table struct {
	columns []column
	// remark heads a last column, of prose and a command, which may wrap.
	remark string
	rows   []row
}

type column struct {
	title string
	// numeric columns are set to the right; literal ones hold names or ids.
	numeric, literal bool
}

type row struct {
	cells           []cell
	remark, command string
}

type cell struct {
	text string
	tone tone
}

func cells(texts ...string) []cell {
	made := make([]cell, len(texts))
	for i, text := range texts {
		made[i].text = text
	}
	return made
}
