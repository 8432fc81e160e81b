// Package gate has the last word on every change to a cloud or to Juju. It asks four things.
// Does the approved plan have the change? Are the reads fresh? Is the resource as it was
// approved? Do the rules, run again on those reads, allow it? All else is in package rules.
package gate
