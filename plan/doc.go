// Package plan holds the data that reaper's parts exchange: what a plan is made
// from, and the Document that tells it. It decides nothing.
//
// Package rules has all that can forbid a change. Package planner works out what
// is wanted, and asks the rules. Package gate asks them again before each change.
package plan
