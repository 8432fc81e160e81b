package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
)

// begun reports whether this run's own changes may have erased m's dates and tags.
func (m *Model) begun() bool { return m.Begun || m.Told }

func modelSupported(_ *Decision, m *Model) *Verdict { return m.whyUnsupported() }

func modelNotProtected(d *Decision, m *Model) *Verdict {
	if pattern := m.ProtectedBy(d.protection); pattern != "" {
		return keep(plan.ReasonProtected, "it matches --protect "+pattern)
	}
	if why := d.protection.OfConfig(m.ConfigTags(), d.Now); why != "" {
		return keep(plan.ReasonProtected, why)
	}
	return d.whyNamelessMayMatch(m)
}

// whyNamelessMayMatch keeps a model whose name nothing tells, where a --protect pattern could be meant for it.
func (d *Decision) whyNamelessMayMatch(m *Model) *Verdict {
	pattern := d.protection.OfAnyName()
	nameless := len(m.aliases) == 0 && m.Life().Name == ""
	if pattern == "" || !nameless {
		return nil
	}
	// Groups and ports hold no data, and are the commonest leftovers.
	holdsData := len(m.Instances())+len(m.volumes()) > 0
	erasedByThisRun := m.begun() && d.approval.losesData[m.UUID]
	if d.Purpose.Sweeps() && holdsData && !erasedByThisRun {
		return keep(plan.ReasonProtected, "nothing tells its name, so it may match --protect "+pattern+"; "+m.Command("kill", m.UUID)+" removes it")
	}
	nameMayBeUnlisted := len(m.Resources) > 0 && d.PartlyHidden()
	if d.Purpose == plan.Kill && nameMayBeUnlisted && !m.begun() {
		return unread(TheRegion, "part of the cloud could not be listed, and nothing else tells its name, so it may match --protect "+pattern)
	}
	return nil
}

func modelItselfNotHeld(d *Decision, m *Model) *Verdict {
	if d.Held(m) {
		return keep(plan.ReasonHeld, "it is "+d.describeHold(m))
	}
	return nil
}

func modelNotHeld(d *Decision, m *Model) *Verdict {
	if v := modelItselfNotHeld(d, m); v != nil {
		return v
	}
	if !m.IsController || !d.Policy.KillController {
		return nil
	}
	if hosted := list.First(d.HostedBy(m), d.Held); hosted != nil {
		return keep(plan.ReasonHeld, "its model "+hosted.Label()+" is "+d.describeHold(hosted))
	}
	return nil
}

func controllerAskedFor(d *Decision, m *Model) *Verdict {
	if !m.IsController || d.Policy.KillController {
		return nil
	}
	// Every healthy sweep meets one, and should not suggest killing it.
	if d.Purpose.Sweeps() && d.intents[m] != plan.ReasonExpired {
		return keep(plan.ReasonController, "")
	}
	return keep(plan.ReasonController, "it is a controller's own model, which needs --kill-controller")
}

func modelInOnePlace(d *Decision, m *Model) *Verdict {
	if m.Listed && m.Record.Migrating {
		return keep(plan.ReasonMigrating, "it is being migrated; try again when that has ended")
	}
	if m.Moved && m.Listed {
		return keep(plan.ReasonMigrating, "two controllers list it; try again when its migration has ended")
	}
	if m.Moved {
		return keep(plan.ReasonMigrating, "it was migrated and is alive on another controller; name that one with -c")
	}
	// A migration that ends during the run may leave no redirect.
	changedHands := m.Listed && m.plannedOn != "" && m.plannedOn != m.Record.ControllerUUID
	if d.Underway && changedHands {
		return keep(plan.ReasonMigrating, "another controller has taken it over since the plan")
	}
	if m.Present() {
		region := m.Proven[0].Region
		if region.cloud.spansProjects(m) {
			return keep(plan.ReasonAmbiguous, "it is in more than one project, so part of it is a copy: name its own with "+region.cloud.traits().RegionFlag)
		}
	}
	if len(m.Controllers) <= 1 || d.isSurelyMeant(m) {
		return nil
	}
	detail := "its resources name more than one controller (" + strings.Join(m.Controllers, ", ") + "), so it may be alive on any of them"
	if d.Purpose != plan.Status {
		detail += "; to remove it all the same, run " + m.Command("kill", m.UUID)
	}
	return keep(plan.ReasonMigrating, detail)
}

// isSurelyMeant reports whether a kill has m's UUID, or m's present controller lists it.
func (d *Decision) isSurelyMeant(m *Model) bool {
	if d.intents[m] != plan.ReasonRequested {
		return false
	}
	return d.hasUUIDOf(m) || m.Listed
}

func cloudFullyListed(d *Decision, m *Model) *Verdict {
	if d.intents[m] == plan.ReasonRequested || m.begun() {
		return nil
	}
	if d.PartlyHidden() {
		return unread(TheRegion, "part of the cloud could not be listed, so its age and its controller are not certain")
	}
	return nil
}

func modelInSight(d *Decision, m *Model) *Verdict {
	if d.intents[m] != plan.ReasonRequested || d.Underway {
		return nil
	}
	return d.WhyUnseen(m)
}

func modelCleared(d *Decision, m *Model) *Verdict {
	reason := d.intents[m]
	if !slices.Contains([]plan.Reason{plan.ReasonRequested, plan.ReasonExpired, plan.ReasonStuck}, reason) {
		return nil // the other grounds are themselves a controller's word
	}
	why := d.WhyNotCleared(m)
	forgottenOnRequest := m.Told && !m.controllerFailed()
	nobodyToAsk := d.ControllerWasKilled(m.ControllerUUID) || (m.plannedOn != "" && d.ControllerWasKilled(m.plannedOn))
	if why == "" || forgottenOnRequest || nobodyToAsk {
		return nil
	}
	v := keep(plan.ReasonUnproven, why+d.wayPastController(m))
	if reason == plan.ReasonExpired {
		v.Detail = "it is past its TTL, but " + why
	}
	v.Alarm = Unproven
	v.Unread = TheRecord
	return v
}

// wayPastController gives the kill that needs no word from m's controller. If that is
// the command's own, and dead, the command gives one for all its models, with its own flags.
func (d *Decision) wayPastController(m *Model) string {
	dead := m.Controller != nil && m.Controller.Silent
	if dead && !m.IsAside() && !d.Underway {
		return ""
	}
	cure := m.Command("kill", m.UUID, "--no-juju")
	// A controller goes only together with its models.
	withController := d.Policy.KillController && d.intents[d.OwnModelOf(m.ControllerUUID)] == plan.ReasonRequested
	if withController && m.Controller != nil {
		cure = m.Command("kill", "-c", m.Controller.Name, "--all-models", "--kill-controller", "--no-juju")
	}
	return ". To clean the cloud alone, run " + cure
}

func groundsHold(d *Decision, m *Model) *Verdict {
	check := grounds[d.intents[m]]
	if check == nil {
		return keep(plan.ReasonRefused, "reaper knows no such reason to delete")
	}
	return check(d, m)
}

func stillRequested(d *Decision, m *Model) *Verdict {
	if d.Purpose != plan.Kill {
		return keep(plan.ReasonRefused, "only a kill deletes on request")
	}
	// A restored controller brings a model back, and only then tells whose it is.
	if m.Listed && d.Approved(m).State == plan.StateGone {
		return keep(plan.ReasonNotInPlan, "the plan had it as gone, and Juju lists it again; a new run judges it afresh")
	}
	return nil
}

func stillExpired(d *Decision, m *Model) *Verdict {
	if !m.begun() && !d.Expired(m) {
		return keep(plan.ReasonAlive, "it is no longer past its TTL")
	}
	return nil
}

func stillForgotten(_ *Decision, m *Model) *Verdict {
	switch {
	case m.IsAside():
		return m.keepAside()
	case m.State == plan.StateGone:
		return nil
	case m.Listed:
		return keep(plan.ReasonAlive, "its controller lists it")
	case m.Record != nil:
		return keep(plan.ReasonAlive, "only "+m.Record.Source+" describes it, and a saved file proves nothing to a sweep")
	case m.controllerFailed():
		return keep(plan.ReasonUnproven, "") // the controller's own error says it for all its models
	case m.Controller != nil:
		return keep(plan.ReasonUnproven, "controller "+m.Controller.Name+" cannot prove that it is gone")
	case m.ControllerUUID == "":
		return keep(plan.ReasonForeign, "its resources name no controller")
	}
	return keep(plan.ReasonForeign, "reaper did not ask its controller "+m.ControllerUUID)
}

func (m *Model) keepAside() *Verdict {
	return keep(plan.ReasonForeign, "it is on controller "+m.Controller.Name+", which this sweep is not for")
}

// DeclaredDead reports whether m's controller is given as --dead-controller, and nothing says otherwise.
func (f *Facts) DeclaredDead(m *Model) bool {
	return f.isDeclaredDead(m.ControllerUUID, m.Controller)
}

// isDeclaredDead takes what came of asking the controller, or nil if reaper does not know its addresses.
func (f *Facts) isDeclaredDead(uuid string, asked *plan.Controller) bool {
	silent := asked == nil || asked.Silent
	return silent && slices.Contains(f.Policy.DeadControllers, uuid)
}

func controllerStillDead(d *Decision, m *Model) *Verdict {
	if !d.DeclaredDead(m) {
		return keep(plan.ReasonAlive, "its controller answers again")
	}
	if m.IsAside() {
		return m.keepAside()
	}
	return nil
}

func stillStuck(d *Decision, m *Model) *Verdict {
	if m.IsAside() {
		return m.keepAside()
	}
	// A controller that is restored from a backup can have it alive again.
	revived := m.Listed && !m.Dying()
	if m.begun() && !revived {
		return nil
	}
	if m.State != plan.StateStuck {
		return keep(plan.ReasonAlive, "it is no longer stuck")
	}
	provenHere := m.listIsComplete() && len(d.Homes(m)) > 0
	if !d.Policy.Include.Stuck || !provenHere {
		return keep(plan.ReasonAlive, d.describeGrounds(m))
	}
	return nil
}

func recordShowsSurplus(_ *Decision, m *Model) *Verdict {
	if m.IsAside() {
		return m.keepAside()
	}
	if m.DyingUndated() {
		return keep(plan.ReasonAlive, "it has been dying for an unknown time, so no sweep takes it")
	}
	if !m.listIsComplete() || m.Dying() {
		return keep(plan.ReasonAlive, "")
	}
	if !m.RecordIsComplete() || m.ConfigUnread() {
		return &Verdict{Reason: plan.ReasonAlive, Unread: TheRecord}
	}
	return nil
}

// describeGrounds says why m is to go.
func (d *Decision) describeGrounds(m *Model) string {
	if d.Underway {
		return d.Approved(m).Detail
	}
	switch d.intents[m] {
	case plan.ReasonExpired:
		return d.describeExpiry(m)
	case plan.ReasonModelGone:
		return "controller " + m.Controller.Name + " no longer has it"
	case plan.ReasonDeadController:
		return "its controller was declared dead"
	case plan.ReasonStuck:
		return "it has been dying for " + say.Roughly(d.Age(m.Record.Since))
	default:
		return ""
	}
}

func modelOldEnough(d *Decision, m *Model) *Verdict {
	reason := d.intents[m]
	if reason == plan.ReasonRequested || reason == Surplus || m.begun() {
		return nil
	}
	if !m.Exists() && !slices.ContainsFunc(m.Resources, d.OptedIn) {
		return keep(plan.ReasonNotIncluded, d.describeGrounds(m)+", but only what needs --include is left, and that may be your own")
	}
	term := d.TermOf(m)
	if term.Undated {
		return keep(plan.ReasonYoung, d.describeGrounds(m)+", but the age of a resource is unknown")
	}
	if age := d.Age(term.Youngest); age < d.Policy.OlderThan {
		return keep(plan.ReasonYoung, d.describeGrounds(m)+", but its youngest resource is only "+say.Roughly(age)+
			" old, and --older-than is "+text.FormatDuration(d.Policy.OlderThan))
	}
	return nil
}

func modelExpiresWhole(d *Decision, m *Model) *Verdict {
	if d.intents[m] != plan.ReasonExpired {
		return nil
	}
	for _, instance := range m.Instances() {
		if why := d.whyInstanceOutlastsTTL(instance); why != "" {
			return keep(plan.ReasonProtected, "it is past its TTL, and is left whole for the sake of "+instance.Label()+": "+why)
		}
	}
	if instance := list.First(m.Instances(), (*Resource).LockUnread); instance != nil && !m.begun() {
		return unread(TheLock, "it is past its TTL, but the termination protection of "+instance.Label()+" could not be read")
	}
	return nil
}

func (d *Decision) whyInstanceOutlastsTTL(instance *Resource) string {
	if v := cmp.Or(resourceNotProtected(d, instance), resourceNotLocked(d, instance)); v != nil {
		return v.Detail
	}
	if d.losesSnapshots(instance) {
		return "it has snapshots or backups, which need --include snapshots"
	}
	for _, e := range instance.in {
		if !MayDieWith(e.near.Resource, instance.Resource) {
			continue
		}
		if d.Protects(e.near) {
			return "it would take along " + e.near.Label() + ", which is protected"
		}
		notTheModels := e.near.Kind == cloud.Volume && e.near.Owner != instance.Owner
		keptData := e.near.DataDisk && d.Policy.KeepStorage
		if notTheModels || keptData || d.wasRenamedOn(e.near, instance) {
			return "it would take along " + e.near.Label() + ", which is kept"
		}
	}
	return ""
}

func graceIsOver(d *Decision, m *Model) *Verdict {
	if d.intents[m] != plan.ReasonExpired || m.begun() {
		return nil
	}
	term := d.TermOf(m)
	if term.resumed && len(m.Taggables()) == 0 {
		return nil // the mark has gone with what had it
	}
	notice := term.Notice(d.Policy.Grace)
	if d.Policy.Grace > 0 && notice.At.IsZero() {
		if !slices.ContainsFunc(m.Proven, func(r *Resource) bool { return !d.Protects(r) }) {
			return keep(plan.ReasonProtected, "it is past its TTL, and all that it has is protected")
		}
		v := keep(plan.ReasonGrace, d.describeExpiry(m)+", and it goes "+text.FormatDuration(d.Policy.Grace)+" after it has been announced")
		v.Announce = true
		return v
	}
	due := slices.MaxFunc([]time.Time{notice.Due, term.promised}, time.Time.Compare)
	if d.Now.Before(due) {
		return keep(plan.ReasonGrace, "it is past its TTL, and goes from "+due.Format(time.RFC3339))
	}
	return nil
}
