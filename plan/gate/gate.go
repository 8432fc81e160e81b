package gate

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// Check says whether a change may be sent now.
func Check(r Request, f Facts, p Policy, now time.Time) Verdict {
	if r.Plan == nil || f.Region == nil {
		return no("unread", "nothing is known of it")
	}
	c := &check{Request: r, Facts: f, policy: p, protection: rules.Protect(p.Protect), now: now, oldest: now}
	var tests []func() Verdict
	switch r.Op {
	case Delete, string(cloud.RepeatDelete), string(cloud.ForceDelete):
		tests = append(tests, c.subjectMayGo, c.subjectIsFree, c.partsMayGo, c.clusterIsDone, c.groundsHold, c.noteErased)
	case string(cloud.Unlock), string(cloud.ResetState), string(cloud.ClearAttachment):
		tests = append(tests, c.subjectMayGo, c.subjectIsFree, c.partsMayGo, c.clusterIsDone, c.groundsHold)
	case string(cloud.RevokeRule):
		tests = append(tests, c.subjectMayGo, c.groupHasNoMember, c.groundsHold)
	case string(cloud.SetTags):
		tests = append(tests, c.subjectMayGo, c.subjectServesNothingKept, c.groundsHold)
	case removeOffer, destroyModel, removeMachine, removeConsumed, dropRecord:
		tests = append(tests, c.recordMayGo, c.teardownTakesNothingKept)
	case removeGhost:
		tests = append(tests, c.machineIsAGhost)
	case string(cloud.PutTags), string(cloud.RemoveTags):
		return c.allowUnless(c.tagsAreOurs)
	case Heed:
		return c.allowUnless(c.noHoldShows)
	default:
		return no("refused", "%q is no change that reaper knows", r.Op)
	}
	return c.allowUnless(append(tests, c.modelIsUnprotected, c.modelIsNotHeld, c.expiryHolds)...)
}

func (c *check) allowUnless(tests ...func() Verdict) Verdict {
	if v := firstRefusal(tests...); v.refuses() {
		return v
	}
	return Verdict{Allowed: true, Until: c.oldest.Add(Window), Erases: c.erases}
}
