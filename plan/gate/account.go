package gate

import (
	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// account returns what the region says of the model as a whole.
func (c *check) account() *account {
	if c.Region.accounts[c.Plan.Model] == nil {
		c.Region.accounts[c.Plan.Model] = c.takeAccount()
	}
	return c.Region.accounts[c.Plan.Model]
}

func (c *check) takeAccount() *account {
	known, members := &account{}, map[cloud.Ref]*cloud.Resource{}
	for _, ref := range c.Region.marked[c.Plan.Model] {
		members[ref] = nil
	}
	// What has gone since the plan still tells how old the model was.
	for ref, planned := range c.Plan.Takes {
		members[ref] = &planned
	}
	var proven, holders, hosted []*cloud.Resource
	for ref, planned := range members {
		r := c.Region.get(ref)
		switch {
		case rules.Kind(ref.Kind).Only != "":
		case r == nil && planned != nil && rules.Evidence(c.evidence(planned)).Proof:
			proven = append(proven, planned)
		case r != nil && rules.Evidence(c.evidence(r)).Proof:
			proven = append(proven, r)
			known.carried = known.carried || c.wouldShowHold(r)
			if why := c.protection.OfInstance(r, c.policy.Unlock, c.CloudTime); why != "" {
				known.protected = max(known.protected, r.Ref().String()+": "+why)
			} else if r.Kind == cloud.Instance && rules.LosesSnapshots(r, c.policy.Include) {
				known.protected = max(known.protected, r.Ref().String()+": it has snapshots")
			}
		}
	}
	for _, r := range c.Region.holders {
		if rules.Evidence(c.evidence(r)).Proof && rules.Kind(r.Kind).Only == "" {
			holders = append(holders, r)
		} else if c.Plan.Hosts != "" && r.Tags[rules.TagController] == c.Plan.Hosts {
			hosted = append(hosted, r)
		}
	}
	proven = rules.AsTagged(c.Region.scope.Cloud, proven, c.Record.Tags, c.Plan.Record.Listed)
	known.life, known.hold = rules.LifeOf(c.Region.scope.Cloud, proven), rules.LongestHold(holders...)
	known.hosted = rules.LongestHold(hosted...)
	return known
}

// wouldShowHold reports whether r would bear a hold if its model had one. What was added
// since does not, and only the groups and the first machine are there from the start.
func (c *check) wouldShowHold(r *cloud.Resource) bool {
	if r.Kind == cloud.SecurityGroup || c.Region.unread[cloud.SecurityGroup] == nil {
		return rules.Kind(r.Kind).Carries
	}
	return r.Kind == cloud.Instance && r.State == cloud.Ready && c.machineOf(r) == "0"
}
