// Package plan decides what belongs to a model and what may be deleted. It is
// pure: from inventories, Juju's record, a policy and a time it builds a
// Document, with no I/O and no clock. It also owns that document's format.
package plan
