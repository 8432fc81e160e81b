package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Intent is a model that is to go, and why.
type Intent struct {
	Model  *Model
	Reason plan.Reason
}

// Surplus is the reason of an Intent to take from a live model only what it does not need.
const Surplus plan.Reason = "surplus"

// Verdict is the answer for one model, resource or change. The zero Verdict keeps.
type Verdict struct {
	Allowed bool
	// Reason and Detail say why it goes or stays, as a stable word and as a sentence.
	Reason plan.Reason
	Detail string
	// Rule names the rule that keeps it, and Cure says what would change that.
	Rule, Cure string
	// Unread is the source that failed, if the answer may change once that is read again.
	Unread Source
	Alarm  Alarm
	// Waiting means that only time or order keeps it. Announce means that its grace has yet to start.
	Waiting, Announce bool
	// Later means that it may go once something else has.
	Later bool
	// Obstructed means that nobody has asked to keep it: something is in its way.
	Obstructed bool
	// Release means that it is a volume that stays, and is to be taken out of its model.
	Release bool
}

// Grounds names the rule by which anything goes: its reason holds, and no other rule objects.
const Grounds = "grounds"

// The verdicts that follow from ownership and order, which no list of rules gives for a plan.
var (
	Unowned    = Verdict{Reason: plan.ReasonNotOwned, Rule: "owned", Cure: "delete it by hand, since reaper never does"}
	NotSurplus = Verdict{Reason: plan.ReasonAlive, Rule: Grounds, Cure: "name the model in a kill, or let a TTL take it"}
	HeldUp     = Verdict{Reason: plan.ReasonInUse, Rule: "not-held-up", Cure: "remove what stands in its way"}
	// ControllerRunsOn is on the record of a controller's own model, which ends only with its instances.
	ControllerRunsOn = Verdict{Reason: plan.ReasonController, Rule: "teardown-may-start", Cure: "let all of the controller's instances be deleted"}
)

// Source is where facts are read.
type Source int

// The sources.
const (
	TheResource Source = iota + 1
	TheRegion
	TheRecord
	// TheLock is read for a plan alone. After that the cloud itself enforces it.
	TheLock
)

// Alarm says that not even a sweep passes over a verdict in silence.
type Alarm int

// The alarms.
const (
	// Refuses is a safeguard of Juju's own, and Fails is one that could not be read.
	Refuses Alarm = iota + 1
	Fails
	// Unproven is a model that is due, and whose controller does not speak.
	Unproven
)

// rule is one condition. Its check returns a reason to keep, or nil.
type rule[T subject] struct {
	name  string
	check func(*Decision, T) *Verdict
	cure  string
}

type subject interface{ *Model | *Resource | JujuCall }

func keep(reason plan.Reason, detail string) *Verdict {
	return &Verdict{Reason: reason, Detail: detail}
}

// Named gives a verdict its rule and cure, where no list does.
func (v Verdict) Named(rule, cure string) Verdict {
	v.Rule = rule
	v.Cure = cure
	return v
}

func refuse(reason plan.Reason, detail string) *Verdict {
	return &Verdict{Reason: reason, Detail: detail, Alarm: Refuses}
}

func unread(source Source, detail string) *Verdict {
	return &Verdict{Reason: plan.ReasonUnread, Detail: detail, Unread: source}
}

// firstObjection returns the verdict of the first rule that keeps, or nil.
func firstObjection[T subject](d *Decision, rules []rule[T], s T) *Verdict {
	for _, r := range rules {
		if v := r.check(d, s); v != nil {
			if v.Rule == "" {
				*v = v.Named(r.name, r.cure)
			}
			return v
		}
	}
	return nil
}

func allowUnless(objection *Verdict) Verdict {
	if objection != nil {
		return *objection
	}
	return Verdict{Allowed: true}
}

// Decision is what the rules say of some Facts.
type Decision struct {
	*Facts
	intents map[*Model]plan.Reason
	// intended holds their models, in the order of Facts.Models.
	intended   []*Model
	onModel    map[*Model]Verdict
	onResource []Verdict
	// onlyWaiting means that the models which are still allowed have passed every rule but the waitRules.
	onlyWaiting bool

	// These are worked out when first asked for.
	drifts    map[*Model]Drift
	adoption  *adoption
	orders    []Order
	onPurpose *[]*Resource
}

func newDecision(f *Facts, intents []Intent) *Decision {
	d := &Decision{Facts: f, intents: map[*Model]plan.Reason{}, onModel: map[*Model]Verdict{},
		onResource: make([]Verdict, len(f.Resources)), drifts: map[*Model]Drift{}}
	for _, intent := range intents {
		d.intents[intent.Model] = intent.Reason
		d.onModel[intent.Model] = Verdict{Allowed: true, Reason: intent.Reason}
	}
	d.intended = list.Filter(f.Models, func(m *Model) bool { return d.onModel[m].Allowed })
	return d
}

// GoesAlone reports whether a model could go whole if no other were to.
func (f *Facts) GoesAlone(intent Intent) bool {
	m := intent.Model
	d := &Decision{Facts: f, intents: map[*Model]plan.Reason{m: intent.Reason}, onModel: map[*Model]Verdict{m: {Allowed: true}}, drifts: map[*Model]Drift{}}
	return d.GoesWhole(m) && firstObjection(d, slices.Concat(modelRules, waitRules), m) == nil
}

// Intent returns the reason for which m was to go, or "".
func (d *Decision) Intent(m *Model) plan.Reason { return d.intents[m] }

// OnModel returns the verdict on m.
func (d *Decision) OnModel(m *Model) Verdict {
	v := d.onModel[m]
	if v.Allowed {
		v.Detail = d.describeGrounds(m)
	}
	return v
}

// OnResource returns the verdict on r. If its model stays, that has the sentence.
func (d *Decision) OnResource(r *Resource) Verdict { return d.onResource[r.index] }

// OnTeardown says whether Juju may be told to destroy m, once all has gone that is to go.
func (d *Decision) OnTeardown(m *Model) Verdict {
	if !d.GoesWhole(m) || !m.Listed {
		return keep(plan.ReasonRefused, "its controller no longer lists it, or it is not to go").Named("grounds", "make a new plan")
	}
	return allowUnless(firstObjection(d, teardownRules, m))
}

// GoesWhole reports whether all of m may go, as far as each resource's own rules allow.
func (d *Decision) GoesWhole(m *Model) bool { return d.onModel[m].Allowed && d.intents[m] != Surplus }

// Goes reports whether r may be deleted.
func (d *Decision) Goes(r *Resource) bool { return d.onResource[r.index].Allowed }

func (d *Decision) stays(r *Resource) bool { return !d.Goes(r) }

// judgeModels can only turn a yes into a no. It reports whether it did.
func (d *Decision) judgeModels(rules []rule[*Model]) (changed bool) {
	for _, m := range d.intended {
		if !d.onModel[m].Allowed {
			continue
		}
		if v := firstObjection(d, rules, m); v != nil {
			v.Waiting = d.onlyWaiting
			// A list that was complete for the plan, and is no longer, has failed in part.
			failedInPart := d.Underway && v.Reason == plan.ReasonUnproven && m.Controller != nil
			if (m.controllerFailed() || failedInPart) && v.Rule == Grounds {
				v.Unread = TheRecord
				if d.Underway {
					v.Detail = "its controller could not be asked again: " + m.Controller.Detail
				}
			}
			d.onModel[m] = *v
			changed = true
		}
	}
	return changed
}

// judgeResources does the same for resources.
func (d *Decision) judgeResources(rules []rule[*Resource]) (changed bool) {
	for _, r := range d.Resources {
		if d.stays(r) {
			continue
		}
		if v := firstObjection(d, rules, r); v != nil {
			d.onResource[r.index] = *v
			changed = true
		}
	}
	return changed
}

// followModels gives each resource the verdict on its owner.
func (d *Decision) followModels() {
	for _, m := range d.intended {
		if d.onModel[m].Allowed && d.intents[m] == Surplus {
			d.pickSurplus(m)
		} else {
			d.follow(m)
		}
	}
}

func (d *Decision) follow(m *Model) {
	v := d.onModel[m]
	for _, r := range m.Resources {
		d.onResource[r.index] = Verdict{Allowed: v.Allowed, Reason: v.Reason, Rule: v.Rule, Cure: v.Cure, Unread: v.Unread}
	}
}

// keepControllersInUse reports whether it has kept one.
func (d *Decision) keepControllersInUse() (changed bool) {
	staysRunning := func(r *Resource) bool { return d.stays(r) && !r.State.Leaving() }
	for _, m := range d.intended {
		if !m.IsController || !d.GoesWhole(m) || d.intents[m] == plan.ReasonRequested {
			continue
		}
		for _, hosted := range d.HostedBy(m) {
			instances := hosted.Instances()
			if i := slices.IndexFunc(instances, staysRunning); i >= 0 {
				d.onModel[m] = Verdict{Reason: plan.ReasonController, Detail: "its model " + hosted.Label() + " stays", Waiting: true,
					Rule: "no-model-stays", Cure: "remove what keeps " + instances[i].Label(), Unread: d.OnResource(instances[i]).Unread}
				changed = true
				break
			}
		}
	}
	if changed {
		d.judgeAgain()
	}
	return changed
}

// judgeAgain is for a model that has been kept late. It keeps, for one, a model whose offer it consumes.
func (d *Decision) judgeAgain() {
	d.settleModels()
	for _, m := range d.intended {
		if !d.onModel[m].Allowed {
			d.follow(m)
		}
	}
	d.judgeResources(resourceRules)
}

func (d *Decision) releaseStorage() {
	if !d.Policy.KeepStorage {
		return
	}
	for _, r := range list.Filter(d.Resources, (*Resource).isStorage) {
		if d.stays(r) {
			continue
		}
		d.onResource[r.index] = Verdict{Reason: plan.ReasonKeepStorage, Release: d.Owed(r)}.Named("keep-storage", "leave out --keep-storage")
		for _, part := range list.Filter(r.parts(), d.Goes) {
			d.onResource[part.index] = keep(plan.ReasonKeepStorage, "its volume is kept").Named("keep-storage", "leave out --keep-storage")
		}
	}
}
