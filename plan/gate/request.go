package gate

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// Request is one change.
type Request struct {
	// Op is Delete, a cloud.Op or a call to Juju, and Arg is its argument.
	Op, Arg string
	// Subject is what a change in a cloud is made to.
	Subject cloud.Ref
	// Tags are those to put or remove.
	Tags map[string]string
	// Since is a time after which the subject must have been read; for a call
	// to Juju, the record and the whole region.
	Since time.Time
	Plan  *Plan
}

// The Ops that are not a cloud.Op.
const (
	Delete = "delete"
	// Heed asks only whether this region shows a hold that forbids a change in another.
	Heed           = "heed"
	removeOffer    = "remove-offer"
	destroyModel   = "destroy-model"
	removeMachine  = "remove-machine"
	removeConsumed = "remove-consumed"
	dropRecord     = "drop-record"
	removeGhost    = "remove-ghost"
)

// Plan is what a plan says of one model in one region.
type Plan struct {
	Model, Owner string
	// Hosts is the UUID of the controller whose own model it is, if any.
	Hosts string
	// Names has several only for models without a UUID, which share one Plan.
	Names   []string
	Grounds Grounds
	// Takes is what it deletes or releases, as it saw them.
	Takes map[cloud.Ref]cloud.Resource
	// Keeps is what it showed as kept, of any model.
	Keeps map[cloud.Ref]bool
	// MayGrow lets what has joined the model since go with it.
	MayGrow bool
	// Begun means that this run has had an instance of the model deleted, or anything if
	// it had none. Resumed means that the journal shows a sweep which set out to expire it.
	Begun, Resumed bool
	// Record is Juju's, as the plan saw it.
	Record Record
	// Filed is what saved output of Juju lists.
	Filed map[cloud.Ref]bool
	// Notes tie its clusters to it, once its instances are gone.
	Notes rules.Notes
}

// Grounds is why something of a model is to go.
type Grounds int

const (
	// Chosen means that the operator, or the operator's policy, chose the model.
	Chosen Grounds = iota + 1
	// Forgotten means that its controller no longer has it.
	Forgotten
	// Abandoned means that its controller was declared dead.
	Abandoned
	// Surplus means that it lives on, and has things that its record does not need.
	Surplus
	// Expired means that it is past its TTL, and any grace.
	Expired
)

// Policy is the operator's protection and consent.
type Policy struct {
	Protect, Include                                 []string
	KeepStorage, Unlock, BreakOffers, KillController bool

	TTL, Grace time.Duration
	Match      []string
	TTLTags    bool
	// SetsHolds is the operator's word to place or lift a hold.
	SetsHolds bool
}

// Verdict is the answer to a Request.
type Verdict struct {
	Allowed bool
	// Until is when the facts that allow it grow too old.
	Until time.Time
	// Erases holds the links that prove an owner now, and that the change destroys.
	Erases []Link

	// Reread is what could change a no, if it were read again.
	Reread Reading
	// Later means that a later pass could, by first deleting what is in the way.
	Later bool
	// Reason is a plan.Reason, and Detail a sentence. Both are empty if the
	// facts are merely too old.
	Reason, Detail string
}

// Reading is a source of facts.
type Reading int

// What can be read again.
const (
	TheSubject Reading = iota + 1
	TheRegion
	TheRecord
)
