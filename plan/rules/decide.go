package rules

import (
	"github.com/juju-reaper/reaper/plan"
)

// This file has every condition of a delete, apart from the gate's own: approval and freshness. Each
// list is in order. The first rule that objects gives the verdict, and only what none objects to may go.
//
//   - A model has "begun" once this run has had one of its instances deleted (or anything, if it had none and
//     has gained none), or has told Juju to destroy it. That erases dates and tags, so the rules that read those apply
//     only until then. All others apply until the last change.
//   - "Protected" is by the tag reaper-keep or by --protect. A "hold" is only what reaper keep places.
//   - An "approval" is the answer to a prompt, or a saved plan. --yes is none: there, what lands late may go too.
//   - A "duplicate" is an instance of a machine for which Juju records another, and a "ghost" a machine whose
//     instance is gone. A "copy" has the model's tags from a clone or a restore. The "journal" is what earlier runs wrote down.

// modelRules say whether a model may go whole or, for Surplus, lose what it does not need.
var modelRules = []rule[*Model]{
	// In a place that only a controller led to, it is that controller's, or a kill has its UUID.
	{"in-reach", modelInReach, "name it by its UUID, or name its cloud and region"},
	// It is on a type of cloud that reaper can look at.
	{"supported", modelSupported, "remove it with juju destroy-model"},
	// No --protect covers any of its names, and neither that nor reaper-keep is in its config's resource-tags.
	// To a sweep, a nameless model with an instance or a volume matches every name, unless this run has deleted what named it.
	// To a kill, until begun, any nameless model does while part of the cloud is unlisted.
	{"not-protected", modelNotProtected, "remove the pattern or the tag"},
	// It has no hold, and if it is a controller's own model, none of that controller's models has.
	{"not-held", modelNotHeld, "lift the hold with reaper unkeep"},
	// A controller's own model needs --kill-controller, and is never pruned without it.
	{"controller-asked-for", controllerAskedFor, "pass --kill-controller"},
	// It is not being migrated, has not been, and is in one project. Its resources name
	// one controller, unless a kill has its UUID or a controller lists it.
	{"in-one-place", modelInOnePlace, "wait for the migration to end, or name the model by its UUID"},
	// All that is proven its own is in one project or account, and in one region.
	{"in-one-project", modelInOneProject, "remove its tags from the copies, or keep to its own project and region"},
	// For a sweep, until begun: every kind that Juju makes was listed.
	{"fully-listed", cloudFullyListed, "run it again when the cloud answers"},
	// For a kill's first plan: something shows that the model is in the account and region searched.
	{"in-sight", modelInSight, "point reaper at the model's cloud, region and project"},
	// If it is requested, expired or stuck and no controller lists it, no controller that the Juju client
	// knows may still have it. So one that is silent keeps it, unless reaper has deleted that
	// controller. Once Juju was told to destroy the model, it is enough that the controller's list lacks it.
	{"cleared", modelCleared, "mend the controller or the account, or pass --no-juju"},
	// The reason holds: see grounds.
	{"grounds", groundsHold, "name the model in a kill"},
	// For a sweep, until begun: nothing of it is younger than --older-than, or lacks its date.
	{"old-enough", modelOldEnough, "wait, or lower --older-than"},
	// For a kill with --older-than, until begun: its age is known, and neither a resource nor a pending machine is younger.
	// Where no resource has a date, Juju's date for the model counts, and so does an earlier run that began to remove it.
	{"older-than", modelPastMinAge, "wait, or lower or drop --older-than"},
	// A TTL takes a model whole or not at all: no instance is protected, locked without --unlock, has snapshots
	// that are not included, or would take along something protected or renamed, or a volume that stays. Until begun, every lock was read.
	{"expires-whole", modelExpiresWhole, "remove the protection, or kill the model"},
	// In a cluster: nothing of it is protected, bar a retained volume by its own name or annotation; after an
	// approval it has gained no application; and its namespace stores no secrets of a model that stays.
	{"namespace-goes-whole", namespaceGoesWhole, "remove the protection, or what else keeps the namespace"},
	// None of its instances has the address of the cluster of a live model that stays.
	{"hosts-no-cluster", hostsNoCluster, "remove the models of that cluster too"},
	// For a listed model that goes whole, as are the next three: the account may destroy it, or its controller goes too.
	{"granted", destroyGranted, "grant the Juju account admin on the model"},
	// Until Juju is told: its blocks, offers and config were read. A dying model needs only
	// its offers read, and not even those if it is dead or begun, or with --break-offers.
	{"guards-read", guardsRead, "run it again when the controller answers"},
	{"not-blocked", modelNotBlocked, "run juju enable-command"},
	// Each consumer of its offers goes too, is dying, or is gone by its own controller's word.
	// --break-offers lifts that, but after an approval only for the consumers that were shown.
	{"no-consumer", noLiveConsumer, "remove the relation, or pass --break-offers"},
	// A controller goes only if the account sees all its models, and each goes whole. A kill may leave one that it has forgotten.
	{"no-model-stays", noHostedModelStays, "remove its models too, with --all-models"},
}

// skipRules are the modelRules for which a kill's glob, --tag or --all-models passes over a model, where a name is refused.
// Each is about the model itself, so a controller is not skipped for the sake of its models: it is refused.
var skipRules = []rule[*Model]{
	{"not-protected", modelNotProtected, "remove the pattern or the tag"},
	{"not-held", modelItselfNotHeld, "lift the hold with reaper unkeep"},
	{"older-than", modelPastMinAge, "wait, or lower or drop --older-than"},
}

// grounds has what each reason rests on. A reason that is not here keeps.
var grounds = map[plan.Reason]func(*Decision, *Model) *Verdict{
	// A kill named it. If the plan had it as gone, no controller lists it again.
	plan.ReasonRequested: stillRequested,
	// Until begun, its youngest resource is older than its TTL (see patternFor). A controller is as young as any of its models.
	// No TTL applies in a region that only a controller led to, where the environment names another.
	plan.ReasonExpired: stillExpired,
	// Its controller's complete list lacks it, and that controller says that it has neither the model nor a redirect.
	plan.ReasonModelGone: stillForgotten,
	// Its controller is given as --dead-controller, and nothing listens at its addresses.
	plan.ReasonDeadController: controllerStillDead,
	// --include stuck is given and, until begun, a complete list shows it dying here for longer than --older-than. No list has it alive.
	plan.ReasonStuck: stillStuck,
	// A complete list has it alive, and its machines, storage and config were all read. Only duplicates go, with
	// their parts, and what --include unrecorded and ghosts cover. While the record has a pending
	// volume, no unrecorded volume goes, whatever its age. A pending machine keeps its instances, and loose ports.
	Surplus: recordShowsSurplus,
}

// waitRules put off a model that may otherwise go. The modelRules are then run again,
// so what waits keeps its controller, and the models whose offers it consumes.
var waitRules = []rule[*Model]{
	// Until begun, an expired model was announced a whole --grace ago, and no notice names a later time.
	{"grace-over", graceIsOver, "wait until it is due"},
	// A sweep that was approved takes it for the same reason, and it has gained nothing before the run starts.
	{"as-approved", sameModelAsApproved, "make a new plan"},
}

// resourceRules judge each resource whose owner may go. Whose it is was settled by Index: see findOwners.
var resourceRules = []rule[*Resource]{
	// It is in the same project or account as its model.
	{"in-models-project", resourceInOwnersProject, "delete it by hand"},
	// No service of the cloud's owns it, and no tag or --protect covers it.
	{"not-managed", resourceNotManaged, "remove it through the service that made it"},
	{"not-protected", resourceNotProtected, "remove the pattern or the tag"},
	// Nothing suggests that it is a copy.
	{"no-doubt", resourceBeyondDoubt, "delete it by hand, or remove its model tag"},
	// A tag, a full name, the record, an instance or the journal proves it the model's. An address, a snapshot,
	// a name with only part of the UUID, and what a workload made each need their --include word, as do snapshots that would go with it, and a retained volume.
	{"included", resourceIncluded, "pass the --include word"},
	// The record of no other model that stays lists it.
	{"not-anothers", notRecordedByAnother, "remove it from the other model"},
	// After a prompt or from a saved plan, that plan deletes it. In any run it has not lost the plan's evidence.
	{"approved", resourceApproved, "make a new plan"},
	{"evidence-as-approved", evidenceAsApproved, "make a new plan"},
	// For a sweep it is older than --older-than, unless it is proven to be an expired or stuck model's.
	{"old-enough", resourceOldEnough, "wait, or lower --older-than"},
	// No model that stays has it as a manual machine. One that no record lists needs the command's controllers to answer.
	{"not-adopted", instanceNotAdopted, "remove the machine from the other model"},
	// Each kind was listed that could use it, die with it or hold its untagged disk, and so was each part that it takes along.
	{"surroundings-read", surroundingsRead, "run it again when the cloud answers"},
	// Until begun, something was listed that would show a hold on its model.
	{"hold-would-show", holdWouldShow, "run it again when the cloud answers"},
	// A lock needs --unlock, and after an approval that plan must have shown it.
	{"not-locked", resourceNotLocked, "pass --unlock"},
}

// lateRules are resourceRules that come after the needRules have had a first say, and so explain less.
var lateRules = []rule[*Resource]{
	{"lock-read", lockWasRead, "grant the right to read termination protection"},
	// What this run has once shown as kept stays kept. So does what has changed since the plan.
	{"not-shown-as-kept", notShownAsKept, "run the command again"},
}

// needRules keep what something that stays needs. They are run until nothing more is kept.
var needRules = []rule[*Resource]{
	// What a workload made goes only if all instances of its model go, with all that it is
	// tied to, and only if everyone who has a share in it could be read.
	{"cluster-goes", clusterGoes, "remove what it is tied to"},
	// Nothing that is kept would die with it. A port of the user's own counts only if it is protected or was renamed.
	{"takes-nothing-kept", takesNothingKept, "detach what is kept"},
	// It is attached to nothing that stays. A group is also kept by an instance of its own model that stays.
	// A stranger in a group does not keep it: the group may go, and waits in vain (see not-held-up).
	{"serves-nothing-kept", servesNothingKept, "detach it, or remove what uses it"},
	// In a cluster, no volume that stays has the same disk.
	{"disk-unshared", diskIsUnshared, "pass --keep-storage"},
	// No group that stays would lose a rule with it.
	{"drops-no-rule", dropsNoKeptRule, "delete the rule that names it"},
}

// teardownRules say whether Juju may be told to destroy a model that may go. Juju knows no protection: it deletes what
// its record lists, or did for the plan, and what has the model's tag, and on some clouds more (see Cloud.teardown). OnTeardown runs them.
var teardownRules = []rule[*Model]{
	{"teardown-listed", teardownFullyListed, "run it again when the cloud answers"},
	// If its record could not be read in full, nothing protected or released here could be in it.
	{"record-hides-nothing", recordHidesNothingKept, "run it again when the controller answers"},
	// All that Juju would delete may go by the rules above, or is a volume that --keep-storage releases on a Juju that honours that.
	{"teardown-takes-nothing-kept", teardownTakesNothingKept, "remove the model's tag from what is kept"},
}

// readyRules say whether the time has come to delete, unlock or mend a resource that may go. OnChange runs them, for the gate.
var readyRules = []rule[*Resource]{
	// The instance or port that it is on has gone, as has the instance that the journal has it as part of.
	// For what a workload made, so have all instances of its model.
	{"parents-gone", parentsAreGone, "run the command again"},
	// With --keep-storage, nothing in a cluster goes until each of its model's volumes would outlive its claim.
	{"storage-retained", storageIsRetained, "grant the right to patch volumes"},
	// Nothing that stays stands in its way, such as a snapshot of a root disk that only this instance
	// proves. The cloud itself refuses to delete a group in use, so that delete is tried all the same.
	{"not-held-up", nothingInTheWay, "remove what stands in its way"},
}

// readyForJujuRules say the same of a call to Juju. OnJujuCall runs them.
var readyForJujuRules = []rule[JujuCall]{
	// A ghost's instance is confirmed gone, and no volume of the model's is protected.
	{"still-a-ghost", stillAGhost, "make a new plan"},
	// For any other call: the teardownRules hold, every instance that the plan deletes has gone, no later
	// one has a running agent, and each release shows in the cloud. A record is dropped only when Juju would find nothing.
	{"teardown-may-start", teardownMayStart, "run the command again"},
}

// Decide says what may go, of the models that the intents name. Nothing else may.
func Decide(f *Facts, intents []Intent) *Decision {
	d := newDecision(f, intents)
	d.settleModels()
	d.onlyWaiting = true
	d.judgeModels(waitRules)
	d.settleModels()

	d.followModels()
	d.judgeResources(resourceRules)
	d.keepWhatIsNeeded()
	for _, late := range lateRules {
		d.judgeResources([]rule[*Resource]{late})
		d.keepWhatIsNeeded()
	}
	// With --keep-storage, a data volume that may go is released instead, and its snapshots stay.
	d.releaseStorage()
	return d
}

func (d *Decision) settleModels() {
	for d.judgeModels(modelRules) {
		// Keeping one model can keep another: its controller, or the one whose offer it consumes.
	}
}

// keepWhatIsNeeded also keeps a controller out of a sweep while any instance of its models stays, and then judges all again.
func (d *Decision) keepWhatIsNeeded() {
	for keptMore := true; keptMore; {
		keptMore = d.keepControllersInUse() || d.judgeResources(needRules)
	}
}
