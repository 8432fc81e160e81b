// Package gate has the last word on every change to a cloud or to Juju.
//
// It is pure, and trusts no verdict of the planner's: it proves ownership and
// looks for protection by itself, in what was read within the last Window.
// A zero value knows nothing, and so allows nothing.
package gate
