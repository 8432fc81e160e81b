// Package plan decides what belongs to a model and what may be deleted. It is
// pure: from inventories, Juju's record, a policy and a time it builds a
// Document, with no I/O and no clock. It also owns that document's format.
//
// Build is a row of stages. Each returns a value that carries what it was made
// from, writes nothing but that value, and has notes of its own.
//
//	index      graph     the resources, linked both ways, and what is unread
//	attribute  owners    the models, and whose each resource is
//	choose     chosen    the models that the command is about
//	compare    compared  duplicates, ghosts and what is unrecorded
//	judge      rulings   keep, prune or delete each model: kill.go or sweep.go
//	decide     verdicts  the same for each resource; guards only turn delete into keep
//	order      schedule  prerequisites and blockers; planJuju adds the calls to Juju
package plan
