// Package view shows a plan.Document: as a screen for a terminal or a pipe, as
// Markdown, or as JSON or YAML. It also draws the progress of a run.
//
// Each screen is built once, as a page of plain text, and a writer lays the
// page out. The writers alone make text inert, so no screen can forget to.
package view
