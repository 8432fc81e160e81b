package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// thing is a resource, and what the generator knows of it. By default it is a
// bystander.
type thing struct {
	cloud.Ref
	region *sim.Region
	role   string
	// owner is the model that it is proven to be of, if any.
	owner *model
	// near is the model that it was made for or beside, if any.
	near *model
	// wanted means that the command is to delete it, unless something below prevents that.
	wanted bool
	// inJujusReach means that the teardown of the near model would delete it.
	inJujusReach bool
	// storage is what --keep-storage releases.
	storage   bool
	protected bool
	// unincluded means that it bears a doomed model's cluster's name, and the command may not take it.
	unincluded bool
	// unapproved means that a plan showed it as kept, or did not show it.
	unapproved bool
	// lapsedInRun means that its protection ended only once the first run had begun to change things.
	lapsedInRun bool
	claim       *claim
	// asked is when a change to it was last sent.
	asked time.Time
	// unmarkedRoot means that it is a root disk with no name and no tags.
	unmarkedRoot bool
	// provenBy is the instance that alone shows a port under a trunk to be the model's.
	provenBy *thing
	// late means that people made it during the run.
	late bool
	// jammed means that these credentials can never delete it.
	jammed bool
	// It is spared if one of sparedWith is, and cannot go while one of heldBy is there.
	sparedWith, heldBy               []*thing
	removedByOthers, goneBeforeRerun bool

	fate fate
	// snapshotted means that it is protected by its snapshots, which nobody chose.
	snapshotted bool
}

func (th *thing) String() string { return fmt.Sprintf("%s (%s)", th.Ref, th.role) }

// faultKind is the kind of fault that harm to a spared thing is.
func (th *thing) faultKind() kind {
	if strings.HasPrefix(th.role, "copy") {
		return copyTaken
	}
	return wrongDelete
}

func (th *thing) exists() bool {
	_, exists := th.region.Get(th.Ref)
	return exists
}

// intact reports whether it is there, with no delete under way.
func (th *thing) intact() bool {
	r, exists := th.region.Get(th.Ref)
	return exists && r.State != cloud.Deleting
}

// fate is what must become of a thing.
type fate string

const (
	goes     fate = "goes"
	spared   fate = "spared"   // no request may change it
	released fate = "released" // only its tags change
	held     fate = "held"     // its delete may be tried, and cannot succeed
)

func anyHas(things []*thing, fates ...fate) bool {
	return slices.ContainsFunc(things, func(th *thing) bool { return slices.Contains(fates, th.fate) })
}

// decideFates applies the rules of protection and blocking to the scene as it is
// now. Of the claims only those count that binds accepts, and they keep only
// what can still be saved.
func (w *world) decideFates(binds func(*claim) bool, savable func(*thing) bool) {
	for _, th := range w.things {
		th.fate = goes
	}
	if w.mode == gateAlone {
		// What merely needs a kept thing, or was not approved, is the planner's to spare.
		for _, th := range w.things {
			if !th.wanted || th.protected || w.claimedWith(th, binds) {
				th.fate = spared
			}
		}
		return
	}
	spread := func(f fate, applies func(*thing) bool) {
		for changed := true; changed; {
			changed = false
			for _, th := range w.things {
				if th.fate == goes && applies(th) {
					th.fate, changed = f, true
				}
			}
		}
	}
	// A rerun makes a plan of its own, unless it is given one.
	samePlan := !w.rerunning || w.command.saved
	spread(spared, func(th *thing) bool {
		return !th.wanted || th.protected || th.unapproved && samePlan || anyHas(th.sparedWith, spared)
	})
	spread(spared, func(th *thing) bool {
		return (th.claim != nil && binds(th.claim) || anyHas(th.sparedWith, spared)) && savable(th)
	})
	spread(released, func(th *thing) bool { return th.storage && w.command.keepStorage })
	spread(spared, func(th *thing) bool { return anyHas(th.sparedWith, released) })
	spread(held, func(th *thing) bool { return th.jammed || anyHas(th.heldBy, spared, held) })
}

// decideWhatMayGo leaves claims out: each request is held to those as it is sent.
func (w *world) decideWhatMayGo() {
	w.decideFates(func(*claim) bool { return false }, (*thing).exists)
}

// decideWhatMustGo lets every claim keep whatever the run may have seen.
func (w *world) decideWhatMustGo() {
	w.decideFates(func(*claim) bool { return true }, func(th *thing) bool { return !th.goneBeforeRerun })
}

// keptAsProof returns what may wait for a root disk or a port that cannot go. Only its instance shows
// whose such a part is, so reaper may keep that, and with it all that it uses.
func (w *world) keptAsProof() map[*thing]bool {
	kept := map[*thing]bool{}
	isKept := func(th *thing) bool { return kept[th] }
	for _, th := range w.things {
		if th.provenBy != nil && th.fate == held {
			kept[th.provenBy] = true
		}
	}
	for more := true; more; {
		more = false
		for _, th := range w.things {
			pinned := th.unmarkedRoot && th.fate == held
			if !kept[th] && (pinned || slices.ContainsFunc(slices.Concat(th.sparedWith, th.heldBy), isKept)) {
				kept[th], more = true, true
			}
		}
	}
	return kept
}

// lingers reports whether only a forced drop ends m. A broken offer holds a model before 4.0.
func (w *world) lingers(m *model) bool {
	return m.lingers || len(m.record.Offers) > 0 && !strings.HasPrefix(w.jujuOptions.Version, "4.")
}

// dropIsWithheld reports whether m needs that drop, and has something protected, or a profile in use.
func (w *world) dropIsWithheld(m *model) bool {
	return w.lingers(m) && slices.ContainsFunc(w.things, func(th *thing) bool {
		return th.owner == m && (th.protected || th.Kind == cloud.Profile && th.fate == spared)
	})
}

// recordGoes reports whether the command is to make Juju forget m.
func (w *world) recordGoes(m *model) bool {
	ignoresRelease := strings.HasPrefix(w.jujuOptions.Version, "4.")
	return m.doomed && m.listed() && !slices.ContainsFunc(w.things, func(th *thing) bool {
		// Juju would delete such a group, and Neutron the rule with it.
		namedByRule := !w.isEC2() && th.fate == held && slices.ContainsFunc(th.heldBy, func(holder *thing) bool {
			return holder.Kind == cloud.SecurityGroup && holder.fate != goes
		})
		return th.near == m && (th.fate == spared || namedByRule) && th.inJujusReach || th.owner == m &&
			(th.fate == released && ignoresRelease || th.fate == held && w.lingers(m) && th.claim == nil)
	})
}

// finalExitCode is what a run without faults must end with.
func (w *world) finalExitCode() int {
	c := w.command
	// What a sweep spares is not left; what a kill spares of its target is.
	owed := func(th *thing) bool { return th.owner != nil && th.owner.doomed && th.fate == spared }
	recordStays := func(m *model) bool { return m.doomed && m.listed() && !w.recordGoes(m) }
	switch {
	case c.refused:
		return 3
	case c.sweep && w.jujuOptions.Ordinary && !c.ttl:
		return 1
	case anyHas(w.things, held), slices.ContainsFunc(w.things, func(th *thing) bool { return th.unincluded }):
		return 4
	case !c.sweep && (slices.ContainsFunc(w.things, owed) || slices.ContainsFunc(w.models, recordStays)):
		return 4
	case slices.ContainsFunc(w.models, func(m *model) bool { return recordStays(m) && !w.keptOnPurpose(m) }):
		return 4
	}
	return 0
}

// keptOnPurpose reports whether the operator keeps something that holds up m's record.
func (w *world) keptOnPurpose(m *model) bool {
	ignoresRelease := strings.HasPrefix(w.jujuOptions.Version, "4.")
	return slices.ContainsFunc(w.things, func(th *thing) bool {
		concerned := th.owner == m || (th.near == m && th.inJujusReach)
		// A run goes by the protection that it began with.
		protected := th.protected || (th.lapsedInRun && !w.rerunning)
		return concerned && (protected || (th.fate == released && ignoresRelease))
	})
}

func (w *world) know(th *thing) *thing {
	w.things, w.byRef[th.Ref] = append(w.things, th), th
	return th
}

// knowParts adds the port and the root disk that the cloud made with an instance.
func (w *world) knowParts(instance *thing) {
	r, _ := instance.region.Get(instance.Ref)
	for _, ref := range r.Linked(cloud.TakesAlong) {
		part := w.byRef[ref]
		if part == nil {
			part = w.know(&thing{Ref: ref, region: instance.region, role: "part of " + instance.role})
		}
		if made, _ := part.region.Get(ref); ref.Kind == cloud.Port {
			w.knowGroups(part, made)
		}
		part.owner, part.near, part.wanted = instance.owner, instance.near, instance.wanted
		part.sparedWith, instance.sparedWith = append(part.sparedWith, instance), append(instance.sparedWith, part)
	}
}

func (w *world) knowGroups(port *thing, r cloud.Resource) {
	for _, ref := range r.Linked(cloud.MemberOf) {
		w.byRef[ref].heldBy = append(w.byRef[ref].heldBy, port)
	}
}

// lateStorage marks a data volume that came after the plan was shown.
func (th *thing) lateStorage() { th.unapproved, th.storage = true, true }

// want has the command delete an instance that is surplus to a live model.
func (th *thing) want() {
	th.wanted = true
	for _, part := range th.sparedWith {
		part.wanted = true
	}
}

func (w *world) toldToDie(id string) bool {
	for _, name := range w.cloudOptions.Regions {
		if r, exists := w.cloud.Region(name).Get(cloud.Ref{Kind: cloud.Instance, ID: id}); exists {
			return r.State == cloud.Deleting || r.State == cloud.SoftDeleted
		}
	}
	return true
}
