// Package reaper runs a command, in four stages:
//
//   - survey (survey.go) reads the clouds, the journal and Juju's record;
//   - package plan decides;
//   - package execute, started by run.go, journals the plan and carries it out;
//   - confirm (confirm.go) surveys and plans again, until two looks are quiet.
//
// hold.go and announce.go keep a model's state in its tags, by way of tags.go.
// Nothing here can change a cloud or Juju but through package execute.
package reaper
