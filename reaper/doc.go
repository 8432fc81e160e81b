// Package reaper carries out a command, in four stages:
//
//   - survey (survey.go) reads the clouds, the journal and Juju's record;
//   - package plan decides;
//   - execute (execute.go) journals the plan and runs a pass over it;
//   - confirm (confirm.go) surveys and plans again, until two looks are quiet.
//
// hold.go and announce.go keep a model's state in its tags, by way of tags.go.
// Only change.go can change a cloud or Juju, and it asks package gate first.
package reaper
