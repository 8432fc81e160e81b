// Package reaper carries out a command: it surveys clouds and controllers, has
// package plan decide, executes the plan and confirms the result. It also keeps
// the journal, the sweep's lock and the metrics file.
package reaper
