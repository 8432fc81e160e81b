package view

import (
	"cmp"

	"github.com/juju-reaper/reaper/plan"
)

// phrase puts a stable word into plain words. One that is unknown stands for itself.
func phrase[Word ~string](phrases map[Word]string, word Word) string {
	return cmp.Or(phrases[word], string(word))
}

var reasonPhrases = map[plan.Reason]string{
	plan.ReasonRequested:      "named on the command line",
	plan.ReasonModelGone:      "the model is gone from Juju",
	plan.ReasonDeadController: "the controller is declared dead",
	plan.ReasonExpired:        "past its TTL",
	plan.ReasonStuck:          "the model is stuck dying",
	plan.ReasonDuplicate:      "Juju uses another instance",
	plan.ReasonUnrecorded:     "not in Juju's record",
	plan.ReasonGhost:          "machines have no instance",

	plan.ReasonProtected:   "protected",
	plan.ReasonLocked:      "locked, until --unlock",
	plan.ReasonController:  "a controller's own model",
	plan.ReasonInUse:       "used by an instance that stays",
	plan.ReasonHoldsKept:   "would take along something kept",
	plan.ReasonUnread:      "not everything could be read",
	plan.ReasonReleased:    "released from the model",
	plan.ReasonKeepStorage: "spared by --keep-storage",
	plan.ReasonNotIncluded: "taken only with --include",
	plan.ReasonNotOwned:    "not the model's",
	plan.ReasonManaged:     "managed by the cloud",
	plan.ReasonNotInPlan:   "not among the plan's deletes",
	plan.ReasonYoung:       "younger than --older-than",
	plan.ReasonAlive:       "Juju still has the model",
	plan.ReasonMigrating:   "the model is migrating",
	plan.ReasonForeign:     "of another controller",
	plan.ReasonUnproven:    "its controller has not cleared it",
	plan.ReasonHeld:        "held",
	plan.ReasonGrace:       "due, and within its --grace",
	plan.ReasonUnsupported: "on a cloud that reaper cannot look at",
	plan.ReasonRefused:     "refused by a safeguard",

	plan.ReasonWrongAccount: "this is not the expected project or account",
	plan.ReasonWrongProject: "the model seems to be in another project",
	plan.ReasonAmbiguous:    "the name fits several models, or the model has a copy",
	plan.ReasonNamesake:     "the name may be someone else's model",
	plan.ReasonBlocked:      "Juju has the command disabled",
	plan.ReasonForbidden:    "the Juju account may not do this",
	plan.ReasonOffer:        "an offer may have a live consumer",
	plan.ReasonNotDead:      "a controller declared dead answers",
	plan.ReasonTooMany:      "more instances than --max-instances",
	plan.ReasonOverlap:      "another sweep is running",
	plan.ReasonDeclined:     "no consent was given",
}

// itemReason words a resource's reason. A resource is ambiguous only when nothing tells it from a copy.
func itemReason(item *plan.Item) string {
	if item.Reason == plan.ReasonAmbiguous {
		return "may be a copy"
	}
	return phrase(reasonPhrases, item.Reason)
}

var evidencePhrases = map[plan.Evidence]string{
	plan.EvidenceTag:        "tagged with the model's UUID",
	plan.EvidenceName:       "named after the model's UUID",
	plan.EvidenceRecord:     "listed in Juju's record",
	plan.EvidenceInstance:   "part of the model's instances",
	plan.EvidenceNamespace:  "in the model's namespace, or made for it",
	plan.EvidenceJournal:    "seen earlier on the model's instances",
	plan.EvidenceAddress:    "assigned to the model's instances",
	plan.EvidenceSnapshot:   "taken of the model's volumes",
	plan.EvidenceShortName:  "matched by name alone",
	plan.EvidenceAttachment: "merely attached",

	plan.EvidenceLoadBalancer:   "made by the model's cluster for a balancer",
	plan.EvidenceWorkloadVolume: "made by the model's cluster for storage",
	plan.EvidenceIAMName:        "named by the integrator after the model's UUID",
	plan.EvidenceHint:           "used by the model's cluster, which proves nothing",
}

// opPhrases are followed by the step's argument, where it has one.
var opPhrases = map[plan.Op]string{
	plan.OpUnlock:           "unlock",
	plan.OpRevokeRule:       "revoke the rules that name group",
	plan.OpClearAttachment:  "clear the stale attachment",
	plan.OpRepeatDelete:     "repeat the delete",
	plan.OpResetState:       "reset the state",
	plan.OpForceDelete:      "delete by force",
	plan.OpEndPods:          "end its pods, with no StatefulSet left to run a hook",
	plan.OpForcePods:        "force out a dead node's pods",
	plan.OpRemoveFinalizers: "after 30s, remove the finalizers of stuck objects",
	plan.OpRelease:          "release from the model, by emptying the UUID tags",

	plan.OpRemoveOffer:    "remove the offer",
	plan.OpDestroyModel:   "destroy the model by force",
	plan.OpRemoveMachine:  "remove manual machine",
	plan.OpRemoveConsumed: "remove the consumed offer",
	plan.OpDropRecord:     "drop the model's record without waiting",
	plan.OpRemoveGhost:    "remove the record of ghost machine",

	plan.OpAnnounce:         "announce that it is due, and mark it",
	plan.OpUnmark:           "clear its mark, since it is no longer due",
	plan.OpAnnounceDeletion: "announce that it has been deleted",
}

var outcomePhrases = map[plan.Outcome]string{
	plan.Gone:     "gone",
	plan.Accepted: "accepted, not confirmed",
	plan.Blocked:  "blocked",
	plan.Failed:   "failed",
	plan.Timeout:  "still there at the last look",
	plan.Kept:     "kept",
}

// findingNouns can be counted.
var findingNouns = map[plan.FindingKind]string{
	plan.FindingLeaked:       "leaked model",
	plan.FindingGhost:        "ghost",
	plan.FindingUnhealthy:    "unhealthy machine",
	plan.FindingDuplicate:    "duplicate",
	plan.FindingUnrecorded:   "unrecorded resource",
	plan.FindingUnattributed: "unattributed resource",
	plan.FindingStuck:        "stuck teardown",
	plan.FindingOffer:        "connected offer",
}
