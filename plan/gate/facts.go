package gate

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Facts are the latest reads.
type Facts struct {
	Region *Region
	Record Record
	// CloudTime is the present by the cloud's clock. All other times are by ours.
	CloudTime time.Time
}

// Record is what a controller says of one model.
type Record struct {
	// Read is when it was asked, and Failure why it gave no answer.
	Read    time.Time
	Failure string
	// Silent means that nothing listens at its addresses.
	Silent bool
	// Listed means that it has the model, and Gone that it is sure not to.
	Listed, Gone     bool
	Dying, Migrating bool
	// Cloud and Region are where the model is, if it says.
	Cloud, Region, Version string
	IgnoresRelease         bool
	// Project and Tags are from the config of a model on LXD.
	Project string
	Tags    map[string]string

	// Whole means that all of Machines and Holds was read.
	Whole    bool
	Machines map[string]Machine
	Holds    map[cloud.Ref]bool
	// HasGuards means that Blocks and Consumers were read.
	HasGuards         bool
	Blocks, Consumers []string
}

// Machine is a recorded machine. Its Instance has no id while it is pending.
type Machine struct {
	Instance cloud.Ref
	Started  bool
}
