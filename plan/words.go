package plan

import "github.com/juju-reaper/reaper/cloud"

// Action is what happens to a resource or a model.
type Action string

// The actions. Only a model is ever pruned.
const (
	Delete Action = "delete"
	Keep   Action = "keep"
	Prune  Action = "prune"
)

// Reason is a stable word for why.
type Reason string

// Reasons to delete.
const (
	ReasonRequested      Reason = "requested"       // its model was named
	ReasonModelGone      Reason = "model-gone"      // its controller no longer has the model
	ReasonDeadController Reason = "dead-controller" // its controller was declared dead
	ReasonExpired        Reason = "expired"         // its model is past its TTL
	ReasonStuck          Reason = "stuck"           // its model has been dying for too long
	ReasonDuplicate      Reason = "duplicate"       // the record names another instance for its machine
	ReasonUnrecorded     Reason = "unrecorded"      // its live model does not know it
	ReasonGhost          Reason = "ghost"           // a model with machines whose instances are gone
)

// Reasons to keep.
const (
	ReasonProtected   Reason = "protected"    // a tag or --protect
	ReasonLocked      Reason = "locked"       // a lock or termination protection
	ReasonController  Reason = "controller"   // a controller's own model
	ReasonInUse       Reason = "in-use"       // an instance that stays uses it
	ReasonHoldsKept   Reason = "holds-kept"   // deleting it would take along something kept
	ReasonUnread      Reason = "unread"       // something that decides it could not be read
	ReasonReleased    Reason = "released"     // its model tag is empty
	ReasonKeepStorage Reason = "keep-storage" // to be released by --keep-storage
	ReasonNotIncluded Reason = "not-included" // needs an --include word
	ReasonNotOwned    Reason = "not-owned"    // merely attached, or another model's
	ReasonManaged     Reason = "managed"      // the cloud or one of its services owns it
	ReasonNotInPlan   Reason = "not-in-plan"  // the plan that was shown does not delete it
	ReasonYoung       Reason = "young"        // younger than --older-than
	ReasonAlive       Reason = "alive"        // its model is listed
	ReasonMigrating   Reason = "migrating"    // its model is moving, or has moved
	ReasonForeign     Reason = "foreign"      // no consulted controller can speak for its model
	ReasonUnproven    Reason = "unproven"     // its controller's list may be partial
	ReasonHeld        Reason = "held"         // its model has a hold
	ReasonGrace       Reason = "grace"        // its model is due, and its owner is given time
	ReasonUnsupported Reason = "unsupported"  // its model is on a type of cloud that reaper cannot look at
	ReasonRefused     Reason = "refused"      // a safeguard refused the model or the target
)

// Reasons to refuse, besides ReasonProtected, ReasonController, ReasonMigrating and ReasonUnread.
const (
	ReasonWrongAccount Reason = "wrong-account" // not the --account, or not the saved plan's scope
	ReasonWrongProject Reason = "wrong-project" // the model's instances seem to be elsewhere
	ReasonAmbiguous    Reason = "ambiguous"     // one name, several models
	ReasonNamesake     Reason = "namesake"      // the name matches a model that may be someone else's
	ReasonBlocked      Reason = "blocked"       // juju disable-command
	ReasonForbidden    Reason = "forbidden"     // the Juju account lacks a grant
	ReasonOffer        Reason = "offer"         // an offer has a live consumer
	ReasonNotDead      Reason = "not-dead"      // a --dead-controller answers
	ReasonTooMany      Reason = "too-many"      // over --max-instances
	ReasonOverlap      Reason = "overlap"       // another sweep holds the scope
	ReasonDeclined     Reason = "declined"      // no consent was given
)

// Evidence is a stable word for what ties a resource to a model.
type Evidence string

// The kinds of evidence.
const (
	EvidenceTag        Evidence = "tag"        // juju-model-uuid
	EvidenceName       Evidence = "name"       // a name that holds the UUID in full
	EvidenceRecord     Evidence = "record"     // the model's record lists its id
	EvidenceInstance   Evidence = "instance"   // it is part of the model's instance
	EvidenceNamespace  Evidence = "namespace"  // it is in the model's namespace, or was made for it
	EvidenceJournal    Evidence = "journal"    // it did when the journal or a saved plan was written
	EvidenceAddress    Evidence = "address"    // an address on the model's instance
	EvidenceSnapshot   Evidence = "snapshot"   // a snapshot of the model's volume
	EvidenceShortName  Evidence = "short-name" // only its name suggests the model
	EvidenceAttachment Evidence = "attachment" // merely attached, which proves nothing

	EvidenceLoadBalancer   Evidence = "load-balancer"   // the model's cluster made it for a balancer
	EvidenceWorkloadVolume Evidence = "workload-volume" // the model's cluster made it for storage
	EvidenceIAMName        Evidence = "iam-name"        // the integrator named it after the model's UUID
	EvidenceHint           Evidence = "hint"            // the model's cluster has a share in it, or may have
)

// Outcome is what became of a resource in a run.
type Outcome string

// The outcomes.
const (
	Gone     Outcome = "gone"     // the cloud has confirmed it
	Accepted Outcome = "accepted" // the delete was accepted and not waited for
	Blocked  Outcome = "blocked"
	Failed   Outcome = "failed"
	Timeout  Outcome = "timeout" // unconfirmed at the deadline or the interrupt
	Kept     Outcome = "kept"
)

// ModelState is a model's standing with its controller.
type ModelState string

// The states of a model.
const (
	StateAlive     ModelState = "alive"
	StateDying     ModelState = "dying"
	StateStuck     ModelState = "stuck" // dying for longer than --older-than
	StateGone      ModelState = "gone"
	StateMigrating ModelState = "migrating"
	StateForeign   ModelState = "foreign" // of a controller that was not consulted
	StateUnknown   ModelState = "unknown"
)

// FindingKind is a type of drift.
type FindingKind string

// The kinds of finding.
const (
	FindingLeaked       FindingKind = "leaked"
	FindingGhost        FindingKind = "ghost"
	FindingUnhealthy    FindingKind = "unhealthy"
	FindingDuplicate    FindingKind = "duplicate"
	FindingUnrecorded   FindingKind = "unrecorded"
	FindingUnattributed FindingKind = "unattributed"
	FindingStuck        FindingKind = "stuck"
	FindingOffer        FindingKind = "offer"
)

// Op names a Step.
type Op string

// OpDelete is a plain delete, which a document shows as an Action and never as a Step.
const OpDelete = Op(Delete)

// Steps in a cloud.
const (
	OpUnlock           = Op(cloud.Unlock)
	OpRevokeRule       = Op(cloud.RevokeRule)      // Arg is the group that the rule names
	OpClearAttachment  = Op(cloud.ClearAttachment) // Arg is the attachment
	OpRepeatDelete     = Op(cloud.RepeatDelete)
	OpResetState       = Op(cloud.ResetState)
	OpForceDelete      = Op(cloud.ForceDelete)
	OpEndPods          = Op(cloud.EndPods)
	OpForcePods        = Op(cloud.ForcePods)        // Arg names the pods
	OpRemoveFinalizers = Op(cloud.RemoveFinalizers) // Arg names the objects
	OpRelease          = Op("release")              // empty a volume's UUID tags
)

// Steps in Juju.
const (
	OpRemoveOffer    Op = "remove-offer"    // Arg is the offer
	OpDestroyModel   Op = "destroy-model"   // by force
	OpRemoveMachine  Op = "remove-machine"  // Arg is a manual machine
	OpRemoveConsumed Op = "remove-consumed" // Arg is the consumed offer
	OpDropRecord     Op = "drop-record"     // destroy-model with a timeout of 0
	OpRemoveGhost    Op = "remove-ghost"    // Arg is the machine
)

// Steps among a model's notices.
const (
	OpAnnounce         Op = "announce"          // tell its owner that it is due, and mark it
	OpUnmark           Op = "unmark"            // clear its mark, since it is no longer due
	OpAnnounceDeletion Op = "announce-deletion" // tell its owner that it has gone
)
