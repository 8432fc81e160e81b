package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

func (c *check) subjectMayGo() Verdict {
	if _, planned := c.Plan.Takes[c.Subject]; !planned {
		return no("not-in-plan", "the plan did not have it")
	}
	if c.subject() == nil || c.stale(c.Region.seen[c.Subject].read, c.Since) {
		return Verdict{Reread: TheSubject}
	}
	if c.Subject.Kind.OfWorkload() && standing(c.subject()) && !c.subject().Contents.Whole {
		return Verdict{Reread: TheSubject} // a listing does not tell whom it serves
	}
	return c.mayGo(c.subject())
}

// mayGo is the test of each thing that a change could destroy.
func (c *check) mayGo(r *cloud.Resource) Verdict {
	was, planned := c.Plan.Takes[r.Ref()]
	if !planned {
		was = *r
	}
	if reason, detail := rules.ChangedSince(c.Region.scope.Cloud, &was, r); reason != "" {
		return no(reason, "%s", detail)
	}
	switch protected, owned := cmp.Or(c.protection.Of(r, c.CloudTime), c.protection.OfConfig(c.Record.Tags, c.CloudTime)), c.isTheModels(r); {
	case protected != "":
		return no("protected", "%s", protected)
	case r.Manager != "":
		return no("managed", "it belongs to %s", r.Manager)
	case r.Lock == cloud.Locked && !c.policy.Unlock:
		return no("locked", "it is locked against deletion; --unlock lifts that")
	case r.Lock == cloud.LockUnread && planned && was.Lock == cloud.LockUnread:
		return no("unread", "its termination protection could not be read")
	case rules.IsController(r) && !c.policy.KillController:
		return no("controller", "it runs a controller, which needs --kill-controller")
	case owned.refuses():
		return owned
	case rules.LosesSnapshots(r, c.policy.Include) && !c.isKeptStorage(r):
		return no("not-included", "its snapshots would go with it; --include snapshots deletes both")
	case c.Plan.Keeps[r.Ref()]:
		return no("not-in-plan", "the plan keeps it")
	case !planned && !c.Plan.MayGrow:
		return no("not-in-plan", "the plan did not have it")
	}
	return Verdict{}
}

// subjectIsFree takes nothing away from what stays.
func (c *check) subjectIsFree() Verdict {
	if c.isKeptStorage(c.subject()) {
		return no("keep-storage", "it is storage, which --keep-storage keeps")
	}
	for _, link := range c.subject().Links {
		row := rules.Link(link.Type)
		mayGoFirst := row.First == rules.Near || row.First == rules.Either
		if !row.NearMayGo && !row.Reversed && !mayGoFirst && !c.Region.absent(link.To) {
			return no("in-use", "it serves %s, which stays", link.To)
		}
	}
	return c.subjectServesNothingKept()
}

func (c *check) subjectServesNothingKept() Verdict { return c.servesNothingKept(c.subject()) }

// servesNothingKept holds all that r hangs on, and so on, to the test of a delete.
func (c *check) servesNothingKept(r *cloud.Resource) Verdict {
	for _, ref := range slices.DeleteFunc(rules.Uses(r), c.Region.absent) {
		_, taken := c.Plan.Takes[ref]
		far := c.Region.get(ref)
		switch {
		case c.stale(c.Region.listed, time.Time{}):
			return Verdict{Reread: TheRegion}
		case far == nil:
			return unread(TheRegion, "it serves %s, which could not be read", ref)
		case !taken || c.mayGo(far).refuses() || (ref.Kind == cloud.Instance && c.partsOf(far).Reason == "holds-kept"):
			return no("in-use", "it serves %s, which stays", ref)
		}
		if v := c.servesNothingKept(far); v.refuses() {
			return v
		}
	}
	return Verdict{}
}

// isKeptStorage tells a data volume under --keep-storage from an instance's own disk.
func (c *check) isKeptStorage(r *cloud.Resource) bool {
	return c.policy.KeepStorage && r.Kind == cloud.Volume && c.Region.remembered[r.Ref()].Via.ID == ""
}

// partsMayGo judges what an instance takes along. Only a listing shows all of
// that, or that an address is still on the port that is to prove it the model's.
func (c *check) partsMayGo() Verdict {
	bears := slices.ContainsFunc(c.Region.around(c.subject()), func(r *cloud.Resource) bool {
		link := c.Region.remembered[r.Ref()]
		return link.Indirect && link.Via == c.Subject
	})
	if (bears || c.Subject.Kind == cloud.Instance) && c.stale(c.Region.listed, time.Time{}) {
		return Verdict{Reread: TheRegion}
	}
	if c.Subject.Kind != cloud.Instance {
		return Verdict{}
	}
	return c.partsOf(c.subject())
}

func (c *check) partsOf(instance *cloud.Resource) Verdict {
	for kind, err := range c.Region.unread {
		if err != nil && !slices.Contains(rules.Kind(cloud.Instance).DespiteUnread, kind) {
			return unread(TheRegion, "deleting it may take along %ss, which could not be listed: %v", kind, err)
		}
	}
	for _, ref := range instance.Linked(cloud.TakesAlong) {
		if !c.Region.gone[ref] && c.Region.get(ref) == nil {
			return unread(TheRegion, "deleting it would take along %s, which could not be read", ref)
		}
	}
	for _, part := range c.Region.around(instance) {
		v := Verdict{Detail: c.protection.Of(part, c.CloudTime)}
		if _, planned := c.Plan.Takes[part.Ref()]; planned || rules.PartOf(c.Region.scope.Cloud, part, instance) {
			v = c.mayGo(part)
		}
		if c.Plan.Grounds == Surplus && c.Record.Holds[part.Ref()] {
			v.Detail = "the model's record lists it"
		}
		if v.Detail != "" && rules.MayDieWith(part, instance) {
			return no("holds-kept", "deleting it would take along %s, and %s", part.Ref(), v.Detail)
		}
	}
	return Verdict{}
}

// groupHasNoMember stands in for the cloud, which refuses to delete a group in
// use, but lets its rules be revoked.
func (c *check) groupHasNoMember() Verdict {
	if c.stale(c.Region.listed, time.Time{}) {
		return Verdict{Reread: TheRegion}
	}
	if err := cmp.Or(c.Region.unread[cloud.Instance], c.Region.unread[cloud.Port]); err != nil {
		return unread(TheRegion, "what uses it could not be listed: %v", err)
	}
	for _, member := range c.Region.around(c.subject()) {
		if _, taken := c.Plan.Takes[member.Ref()]; !taken && slices.Contains(member.Linked(cloud.MemberOf), c.Subject) {
			return no("in-use", "it is used by %s, which stays", member.Ref())
		}
	}
	return Verdict{}
}
