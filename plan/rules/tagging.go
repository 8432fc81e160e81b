package rules

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Taggables returns the resources on which m's holds and marks are kept. Those that are deleted last come first.
func (m *Model) Taggables() []*Resource {
	taggables := list.Filter(m.Resources, m.isTaggable)
	slices.SortStableFunc(taggables, func(a, b *Resource) int {
		return cmp.Or(compareKinds(b.Kind, a.Kind), len(a.Name)-len(b.Name))
	})
	return taggables
}

func (m *Model) isTaggable(r *Resource) bool {
	return r.Owner == m && r.Manager == "" && r.Region.cloud.isTaggable(r, m)
}

// OnTag says whether one of reaper's own tags may be put on one of m's resources, or removed.
func (d *Decision) OnTag(m *Model, r *Resource, change cloud.Change) Verdict {
	if !m.isTaggable(r) {
		return keep(plan.ReasonNotOwned, "it does not have the model's tag or name now").Named("own-tags", "run the command again")
	}
	for key, value := range change.Tags {
		if v := d.whyNotTag(m, r, change.Op, key, value); v != nil {
			return v.Named(cmp.Or(v.Rule, "own-tags"), v.Cure)
		}
	}
	return Verdict{Allowed: true}
}

func (d *Decision) whyNotTag(m *Model, r *Resource, op cloud.Op, key, value string) *Verdict {
	if spells(key, plan.TagHold) && d.Purpose.SetsHolds() {
		return nil
	}
	isMark := spells(key, plan.TagMark)
	if !isMark && !spells(key, plan.TagClaim) {
		return keep(plan.ReasonRefused, key+" is no tag that this command may change")
	}
	if r.Region.Unread[r.Kind] != nil {
		return unread(TheRegion, "it could not be listed again")
	}
	if op == cloud.RemoveTags {
		return nil // which can only put a delete off
	}
	if d.Protects(r) {
		return keep(plan.ReasonProtected, "it is protected, and so is left untouched")
	}
	if isMark {
		mark, readable := readDue(value)
		backdated := !mark.Notice.At.IsZero() && d.Age(mark.Notice.At) > claimLife
		if !readable || backdated {
			return keep(plan.ReasonRefused, "the mark does not date from now")
		}
		if !mark.Ended.IsZero() {
			return nil // which can only put a delete off
		}
	}
	// A mark starts a clock, so its model must be due. A claim is a sweep's offer to speak of one.
	v := d.OnModel(m)
	goesOrWaits := v.Allowed || v.Waiting
	if !goesOrWaits {
		return &v
	}
	if isMark && d.intents[m] != plan.ReasonExpired {
		return keep(plan.ReasonAlive, "its model is not past its TTL")
	}
	return nil
}
