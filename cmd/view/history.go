package view

import (
	"cmp"
	"io"
	"slices"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

var eventTones = map[string]tone{"unfinished": bad, "not-announced": bad, "announced": caution}

// RenderHistory writes what the journal tells. The tabular form leaves errors to Diagnostics.
func RenderHistory(w io.Writer, h *journal.History, opts Options) error {
	if opts.Format == "json" || opts.Format == "yaml" {
		return writeData(w, opts.Format, h)
	}
	p := page{answer: count(len(h.Events), "event") + ".", tone: strong, header: [][]string{{"journal " + h.Journal}},
		remarks:     present(sentence("Freed", join(", ", some(h.Freed.Instances, "instance"), capacity(h.Freed.Size)))),
		diagnostics: diagnostics(&plan.Document{Errors: h.Errors})}
	if len(h.Events) == 0 {
		p.answer, p.remarks = "Nothing is on record.", []string{"A journal has only the runs that were made with its folder."}
	}
	events := table{remark: "WHY", columns: []column{{title: "WHEN (UTC)"}, {title: "MODEL", literal: true}, {title: "EVENT"}, {title: "RUN", literal: true}}}
	gone, left := section{title: "Gone", tone: strong}, section{title: "Left", tone: bad}
	for i, e := range h.Events {
		name := join("/", e.Owner, cmp.Or(e.Model, e.ModelUUID))
		about := []cell{{text: e.Time.UTC().Format("2006-01-02 15:04")}, {text: name}, {e.Event, eventTones[e.Event]}, {text: string(e.Command) + " by " + e.User + "@" + e.Host}}
		events.rows = append(events.rows, row{cells: about, remark: whyItHappened(e)})
		title := name + ", " + moment(e.Time)
		if opts.Verbose {
			gone.groups = append(gone.groups, historyGroup(title, e.Gone, opts)...)
		}
		finishes := func(later journal.Episode) bool { return later.ModelUUID == e.ModelUUID && later.Event == "deleted" }
		if opts.Verbose || !slices.ContainsFunc(h.Events[i+1:], finishes) {
			left.groups = append(left.groups, historyGroup(title, e.Left, opts)...)
		}
	}
	p.sections = []section{{table: events}, gone, left}
	return writePage(w, p, opts)
}

func whyItHappened(e journal.Episode) string {
	var gone []*plan.Item
	for i := range e.Gone {
		gone = append(gone, &e.Gone[i])
	}
	unconfirmed := join(", with ", number(e.Unconfirmed.Resources)+" not confirmed", capacity(e.Unconfirmed.Size))
	return join("; ", cmp.Or(e.Detail, phrase(reasonPhrases, e.Reason)), onlyIf(len(gone) > 0, byKind(gone)+" went"), labelled("freed", capacity(e.Freed.Size)),
		onlyIf(e.Unconfirmed.Resources > 0, unconfirmed), onlyIf(len(e.Left) > 0, number(len(e.Left))+" left"), onlyIf(e.ExitCode == nil, "the run has not ended"))
}

func historyGroup(title string, items []plan.Item, opts Options) []group {
	g := group{title: title}
	for i := range items {
		e := explained(&items[i])
		if items[i].Outcome == "" {
			e.notes = []string{"the run did not record what became of it"}
		}
		if i < listCap || opts.Verbose {
			g.entries = append(g.entries, e)
		} else {
			g.omitted++
		}
	}
	return ifShown(len(items) > 0, g)
}
