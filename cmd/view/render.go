package view

import (
	"fmt"
	"io"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

// Options say how to show something.
type Options struct {
	// Format is "tabular", "json", "yaml", "markdown" or, for a check, "junit". Empty is tabular.
	Format string
	// Width is the terminal's, in columns. At zero nothing is wrapped or cut.
	Width int
	Color bool
	// Verbose lists every resource.
	Verbose bool
	// Quiet shows only what changed or failed.
	Quiet bool
	// Now is what ages are counted from. Zero is the document's own time.
	Now time.Time
	// Next is the command that would carry a plan out, already shell-safe.
	Next string
	// By is "owner", "project" or ByTag and a key, for a status that shows the document's totals.
	By string
	// Check has Diagnostics say why --check fails, if it does.
	Check bool
}

// Render writes the document's result, which belongs on stdout. The tabular
// form leaves errors, refusals and warnings to Diagnostics.
func Render(w io.Writer, doc *plan.Document, opts Options) error {
	if opts.Format == "json" || opts.Format == "yaml" {
		return writeData(w, opts.Format, withEmptyLists(*doc))
	}
	if opts.Format == "junit" {
		return writeJUnit(w, newScreen(doc, opts))
	}
	p := newScreen(doc, opts).page()
	p.diagnostics = diagnostics(doc)
	return writePage(w, p, opts)
}

func writePage(w io.Writer, p page, opts Options) (err error) {
	switch opts.Format {
	case "", "tabular":
		_, err = io.WriteString(w, terminalPage(p, opts))
	case "markdown":
		_, err = io.WriteString(w, markdownPage(p))
	default:
		err = fmt.Errorf("unknown format %q: use tabular, json, yaml or markdown", opts.Format)
	}
	return err
}
