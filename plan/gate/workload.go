package gate

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// workload judges the latest reads. Of the plan it takes only the notes on what has died with the instances.
func (c *check) workload() *rules.Workload {
	if c.clusters != nil {
		return c.clusters
	}
	var resources []*cloud.Resource
	notes := map[string]rules.Notes{}
	for ref := range c.Region.seen {
		if r := c.Region.get(ref); r != nil {
			if resources = append(resources, r); r.Kind == cloud.Instance && c.ownerOf(ref) != "" {
				notes[c.ownerOf(ref)] = rules.Notes{}
			}
		}
	}
	notes[c.Plan.Model] = c.Plan.Notes
	c.clusters = rules.NewWorkload(c.Region.scope.Cloud, resources, c.ownerOf, notes)
	return c.clusters
}

func (c *check) ownerOf(ref cloud.Ref) string {
	r := c.Region.get(ref)
	_, taken := c.Plan.Takes[ref]
	switch link := c.Region.remembered[ref]; {
	case r == nil && taken, r != nil && rules.Evidence(c.evidence(r)).Proof:
		return c.Plan.Model
	case r != nil:
		return rules.MarkOf(c.Region.scope.Cloud, r).Model
	case !link.Tentative:
		return link.Model
	}
	return ""
}

// isTheModels proves r the model's by Juju's evidence, or else by its workload's.
func (c *check) isTheModels(r *cloud.Resource) Verdict {
	evidence := c.evidence(r)
	if rules.MayTake(r.Kind, evidence, c.policy.Include) {
		return Verdict{}
	}
	claim := c.workload().Claim(r)
	switch own := claim.Model != "" && claim.Model == c.Plan.Model; {
	case !own && evidence == "":
		return no("not-owned", "nothing proves it the model's now")
	case own && claim.Evidence == rules.ByHint:
		return no("not-owned", "%s", claim.Why)
	case !own || claim.Missing(c.policy.Include) != "":
		return no("not-included", "it may be your own, and --include does not cover it")
	case c.Plan.Grounds == Surplus:
		return no("alive", "its model lives on")
	default:
		return c.sawAllOf(claim)
	}
}

// sawAllOf asks for a whole listing, since only that shows who else has a share.
func (c *check) sawAllOf(claim rules.Claim) Verdict {
	var since time.Time
	if c.Subject.Kind == cloud.LoadBalancer {
		since = c.Since // no cloud refuses to delete one that bears an address
	}
	if c.stale(c.Region.listed, since) {
		return Verdict{Reread: TheRegion}
	}
	for _, kind := range claim.Needs() {
		if err := c.Region.unread[kind]; err != nil {
			return unread(TheRegion, "who else uses it is not known while %ss cannot be listed: %v", kind, err)
		}
	}
	return Verdict{}
}

// clusterIsDone lets what a workload made go only with its machines, and with all that is tied to it.
func (c *check) clusterIsDone() Verdict {
	if rules.MayTake(c.Subject.Kind, c.evidence(c.subject()), c.policy.Include) {
		return Verdict{}
	}
	claim := c.workload().Claim(c.subject())
	for _, ref := range claim.After {
		if !c.Region.absent(ref) {
			return Verdict{Later: true, Reason: "in-use", Detail: "it serves " + ref.String() + ", which is not gone"}
		}
	}
	for _, ref := range slices.Concat(claim.With, claim.Along, c.workload().InstancesOf(c.Plan.Model)) {
		_, taken := c.Plan.Takes[ref]
		if c.protection.Of(c.Region.get(ref), c.CloudTime) != "" || !slices.Contains(claim.Along, ref) && (!taken || c.Plan.Keeps[ref]) {
			return no("holds-kept", "it is tied to %s, which stays", ref)
		}
	}
	// An address with no mark has nothing but this balancer to show whose it is.
	for _, ref := range claim.With {
		if part := c.Region.get(ref); c.workload().Claim(part).Evidence == rules.ByAddress && c.Op == Delete {
			c.erases = append(c.erases, Link{Ref: ref, Model: c.Plan.Model, Name: part.Name, Evidence: rules.ByAddress, Via: c.Subject})
		}
	}
	return Verdict{}
}
