// Package rules has all that can forbid a change. It is pure: no I/O, and no clock.
//
// Index turns what was read into Facts, in which each resource has its owner. Decide
// holds the Facts to the rules that decide.go lists. The planner calls both to make a
// plan, and the gate calls them again before each change.
//
// How Juju behaves on one type of cloud is in that cloud's file, behind Cloud.
package rules
