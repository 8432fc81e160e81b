package view

import "io"

// Check is one line of "reaper doctor".
type Check struct {
	Name string `json:"name"`
	// Result is "ok", "warn" or "fail".
	Result string `json:"result"`
	Detail string `json:"detail"`
	Cure   string `json:"cure,omitempty"`
}

var resultTones = map[string]tone{"ok": good, "warn": caution, "fail": bad}

// RenderChecks writes the checks, with the cure for each that did not pass.
func RenderChecks(w io.Writer, checks []Check, opts Options) error {
	if opts.Format != "json" && opts.Format != "yaml" {
		return writePage(w, checksPage(checks), opts)
	}
	return writeData(w, opts.Format, map[string][]Check{"checks": notNil(checks)})
}

func checksPage(checks []Check) page {
	results := table{columns: []column{{title: "RESULT"}, {title: "CHECK"}}, remark: "DETAIL"}
	cures := section{title: "To fix", tone: strong}
	counts := map[string]int{}
	for _, c := range checks {
		counts[c.Result]++
		results.rows = append(results.rows, row{cells: []cell{{c.Result, resultTones[c.Result]}, {text: c.Name}}, remark: c.Detail})
		if c.Cure != "" {
			cures.groups = append(cures.groups, group{title: c.Name + ":", notes: []string{c.Cure}})
		}
	}
	p := page{answer: "Every check passed.", tone: good, sections: []section{{table: results}, cures}}
	switch {
	case counts["fail"] > 0:
		p.answer, p.tone = number(counts["fail"])+" of "+count(len(checks), "check")+" failed.", bad
	case counts["warn"] > 0:
		p.answer, p.tone = "No check failed, with "+count(counts["warn"], "warning")+".", caution
	}
	return p
}
