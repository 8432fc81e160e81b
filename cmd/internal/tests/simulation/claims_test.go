package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// window is how long a change may go unseen, since no cloud deletes on a condition.
const window = 30 * time.Second

// claim is a change by somebody else, after which a thing must stay.
type claim struct {
	deed  string
	thing *thing
	// instance is the one that the thing was or is attached to, if any.
	instance *thing
	// at is when a read could first show it, and request the first that could.
	at      time.Time
	request int
	// traceless means that once the instance has gone, nothing shows the change.
	// It is void if it came too late for the instance's delete.
	traceless, void bool
	// tooLateForJuju means that it came too late for the destroy of its model.
	tooLateForJuju bool
}

func (c *claim) String() string {
	return fmt.Sprintf("%s was %s at %s", c.thing, c.deed, c.at.Format("04:05.000"))
}

// claimStands reports whether the run may have seen something that was claimed.
func (w *world) claimStands() bool {
	return slices.ContainsFunc(w.claims, func(c *claim) bool { return !c.thing.goneBeforeRerun })
}

// read is a request that the cloud answered with the truth.
type read struct {
	sim.Call
	request int
}

func (p *process) noteRead(call sim.Call, fault sim.Fault) {
	answered := slices.Contains([]sim.Fault{sim.NoFault, sim.PagingLoop, sim.ForeignNextLink, sim.VanishedMarker}, fault)
	if call.Kind != "" && !call.Changing && answered {
		p.reads = append(p.reads, read{call, p.w.requests})
	}
}

func (r read) covers(th *thing) bool {
	return th != nil && r.Kind == th.Kind && (len(r.IDs) == 0 || slices.Contains(r.IDs, th.ID))
}

func (r read) follows(c *claim) bool { return r.request >= c.request && !r.Time.Before(c.at) }

// readSince reports whether the process has had an answer that shows the claim.
func (p *process) readSince(c *claim) bool {
	return slices.ContainsFunc(p.reads, func(r read) bool {
		return r.covers(c.thing) && r.follows(c) && time.Since(r.Time) >= p.w.cloudOptions.Latency
	})
}

// mustHonour reports whether a change that is sent now must heed the claim:
// it is as old as the window, or every read that the change may rest on shows it.
func (p *process) mustHonour(c *claim) bool {
	if c.void || c.traceless && c.instance.removedByOthers && !c.instance.asked.IsZero() {
		return false
	}
	return time.Since(c.at) >= window || p.readSince(c) && !slices.ContainsFunc(p.reads, func(r read) bool {
		return (r.covers(c.thing) || r.covers(c.instance)) && !r.follows(c) && time.Since(r.Time) <= window+p.w.cloudOptions.Latency
	})
}

func (w *world) subjectsOf(call sim.Call) []*thing {
	var subjects []*thing
	for _, id := range call.IDs {
		if th := w.byRef[cloud.Ref{Kind: call.Kind, ID: id}]; call.Changing && th != nil {
			subjects = append(subjects, th)
		}
	}
	return subjects
}

// checkClaims holds a request, whether or not the cloud will carry it out, to
// the claims that its sender must honour.
func (p *process) checkClaims(call sim.Call, subjects []*thing) {
	w := p.w
	for _, th := range subjects {
		th.asked = time.Now()
	}
	if len(subjects) == 0 || len(w.claims) == 0 || w.mode == busy {
		return
	}
	w.decideWhatMayGo()
	// A second run's delete of an instance that is going already records its links all the same.
	asked := slices.Clone(subjects)
	subjects = slices.DeleteFunc(subjects, func(th *thing) bool { return th.fate == spared || !th.intact() })
	w.decideFates(p.mustHonour, (*thing).intact)
	for _, th := range subjects {
		if th.fate == spared && !cloudGuards(th, call) && !marks(call, th) {
			w.failf(wrongDelete, "reaper sent %s for %s at %s, although %v", call.Action, th, time.Now().Format("04:05.000"), w.claims)
		}
	}
	for _, c := range w.claims {
		switch {
		case time.Since(c.at) >= window:
			w.cover("claim", "binding by its age")
		case p.mustHonour(c):
			w.cover("claim", "binding by a read")
		default:
			w.cover("claim", "too late")
			c.void = c.void || c.traceless && slices.Contains(asked, c.instance)
		}
	}
}

// cloudGuards reports whether the call deletes a group that is claimed only by way of
// a member. The gate leaves that to the cloud, which refuses.
func cloudGuards(th *thing, call sim.Call) bool {
	return th.claim == nil && !strings.HasPrefix(call.Action, "Revoke") &&
		slices.ContainsFunc(th.region.Resources(), func(r cloud.Resource) bool { return slices.Contains(r.Linked(cloud.MemberOf), th.Ref) })
}

// claimedWith reports whether a claim binds on the thing, or on what dies with it.
func (w *world) claimedWith(th *thing, binds func(*claim) bool) bool {
	r, _ := th.region.Get(th.Ref)
	return slices.ContainsFunc(append(r.Linked(cloud.TakesAlong), th.Ref), func(ref cloud.Ref) bool {
		return w.byRef[ref].claim != nil && binds(w.byRef[ref].claim)
	})
}

// noteDestroy settles which claims the teardown of a model must heed: nothing
// can call it off.
func (w *world) noteDestroy(call jujusim.Call) {
	if call.Method != "DestroyModels" {
		return
	}
	for _, m := range w.models {
		if m.told || !strings.Contains(string(call.Params), m.uuid) {
			continue
		}
		m.told = true
		for _, c := range w.claims {
			if c.thing.owner == m {
				c.tooLateForJuju = slices.ContainsFunc(w.running, func(p *process) bool { return !p.mustHonour(c) })
			}
		}
	}
}

func (w *world) checkClaimsAgainstJuju(th *thing, effect sim.Effect) {
	c := th.claim
	if c == nil || w.mode == busy || c.tooLateForJuju || !th.intact() {
		return
	}
	// Releasing a volume once more changes nothing.
	if r, _ := th.region.Get(th.Ref); effect != sim.Retagged || r.Tags[modelTag] != "" {
		w.failf(wrongDelete, "Juju had %s %s, although %s", th, effect, c)
	}
}
