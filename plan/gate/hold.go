package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

func (c *check) modelIsUnprotected() Verdict {
	if pattern := c.protection.OfModel(c.Plan.Model, c.Plan.Owner, c.Plan.Names); pattern != "" {
		return no("protected", "its model matches --protect %s", pattern)
	}
	return Verdict{}
}

// noHoldShows needs a listing, since any resource of the model may carry the hold.
func (c *check) noHoldShows() Verdict {
	if c.isElsewhere() && c.Plan.Hosts == "" {
		return Verdict{}
	}
	if !c.subjectWouldShowHold() && c.stale(c.Region.listed, time.Time{}) {
		return Verdict{Reread: TheRegion}
	}
	switch known := c.account(); {
	case known.hold.Outlasts(c.CloudTime):
		return no("held", "its model is %s; reaper unkeep %s lifts that", known.hold, c.Plan.Model)
	case known.hosted.Outlasts(c.CloudTime):
		return no("held", "a model of its controller is %s", known.hosted)
	}
	return Verdict{}
}

// subjectWouldShowHold saves a long run its listings: a hold placed since the last one was
// written on the subject too, which subjectMayGo has found fresh. An expiry needs them anyway.
func (c *check) subjectWouldShowHold() bool {
	if c.Op != Delete || c.Plan.Grounds == Expired || c.Plan.Hosts != "" {
		return false
	}
	// One that is broken, busy or full may have refused the hold.
	r := c.subject()
	return c.carries(r) && r.State == cloud.Ready && len(r.Tags) < mostTags
}

// mostTags is how many EC2 and Neutron allow on one resource.
const mostTags = 50

// modelIsNotHeld also needs to have read something that would show a hold.
func (c *check) modelIsNotHeld() Verdict {
	if v := c.noHoldShows(); v.refuses() || c.isElsewhere() {
		return v
	}
	if err := c.unreadCarriers(); err != nil && !c.account().carried && !c.Plan.Begun {
		return unread(TheRegion, "nothing that would show a hold on its model could be listed: %v", err)
	}
	return Verdict{}
}

func (c *check) unreadCarriers() error {
	for _, kind := range slices.Sorted(maps.Keys(c.Region.unread)) {
		if err := c.Region.unread[kind]; err != nil && rules.Kind(kind).Carries {
			return err
		}
	}
	return nil
}

func (c *check) expiryHolds() Verdict {
	if c.Plan.Grounds != Expired || c.isElsewhere() {
		return Verdict{}
	}
	return firstRefusal(c.modelIsDue, c.graceIsOver)
}

func (c *check) lifespan() time.Duration {
	expiry := rules.Expiry{TTL: c.policy.TTL, Match: c.policy.Match, Tags: c.policy.TTLTags}
	return expiry.Lifespan(c.account().life, c.Plan.Owner)
}

// modelIsDue proves the expiry again, from the listing that modelIsNotHeld has found fresh.
func (c *check) modelIsDue() Verdict {
	known := c.account()
	switch expires, err := known.life.Expires(c.lifespan()), c.unreadCarriers(); {
	case known.protected != "":
		return no("protected", "a TTL leaves its model whole, for the sake of %s", known.protected)
	// The deletes themselves erase the dates and the tags, and make Juju launch anew.
	case c.Plan.Begun, c.Plan.Resumed && known.life.Spent:
	case err != nil:
		return unread(TheRegion, "its model's age cannot be read again: %v", err)
	case expires.IsZero() || !c.CloudTime.After(expires):
		return no("alive", "its model is no longer past its TTL")
	}
	return Verdict{}
}

// graceIsOver holds a sweep to its own grace, and to any time that an owner has been told.
func (c *check) graceIsOver() Verdict {
	life := c.account().life
	switch notice, announced := life.Announced(c.lifespan(), c.policy.Grace); {
	case c.Plan.Begun, c.Plan.Resumed && life.Bare:
	case c.policy.Grace > 0 && !announced, c.CloudTime.Before(notice.Due):
		return no("grace", "its model has not been announced for the whole of --grace")
	case c.CloudTime.Before(life.Promised()):
		return no("grace", "its model has been announced for a later time")
	}
	return Verdict{}
}

// tagsAreOurs confines a change of tags to reaper's own, on what bears the model's mark.
func (c *check) tagsAreOurs() Verdict {
	if c.stale(c.Region.listed, time.Time{}) {
		return Verdict{Reread: TheRegion}
	}
	if r := c.subject(); r == nil || !c.carries(r) {
		return no("not-owned", "it does not bear the model's tag or name now")
	}
	if len(c.Tags) != 1 {
		return no("refused", "tags are changed one at a time")
	}
	key := slices.Collect(maps.Keys(c.Tags))[0]
	switch isNotice := rules.Spells(key, rules.TagDue); {
	case rules.Spells(key, rules.TagHold) && c.policy.SetsHolds:
		return Verdict{}
	case !isNotice && !rules.Spells(key, rules.TagClaim):
		return no("refused", "%q is no tag that this command may change", key)
	case c.Op == string(cloud.RemoveTags):
		return Verdict{} // which can only put a delete off
	case c.protection.Of(c.subject(), c.CloudTime) != "":
		return no("protected", "it is protected, and so is left untouched")
	case isNotice:
		return c.clockMayStart(c.Tags[key])
	}
	return c.modelIsUnprotected()
}

// clockMayStart lets a mark be written only on a model that is due, and never backdated.
func (c *check) clockMayStart(value string) Verdict {
	mark, readable := rules.ReadDue(value)
	backdated := !mark.Notice.At.IsZero() && c.CloudTime.Sub(mark.Notice.At) > rules.ClaimLife
	if !readable || backdated {
		return no("refused", "the mark does not date from now")
	}
	if !mark.Ended.IsZero() {
		return Verdict{} // which can only put a delete off
	}
	return firstRefusal(c.modelIsUnprotected, c.modelIsNotHeld, c.modelIsDue)
}
