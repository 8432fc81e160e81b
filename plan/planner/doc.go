// Package planner says what is wanted, and tells it: which models a command is about,
// for what reason each would go, and the findings, steps and warnings of the document.
// Whether anything may go is for package rules to say. Like that, it is pure.
package planner
