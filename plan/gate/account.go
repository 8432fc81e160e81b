package gate

import (
	"cmp"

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
	for _, ref := range c.Region.marked[""] {
		if ref.Kind == cloud.Profile {
			members[ref] = nil
		}
	}
	// What has gone since the plan still tells how old the model was.
	for ref, planned := range c.Plan.Takes {
		members[ref] = &planned
	}
	var proven, holders []*cloud.Resource
	for ref, planned := range members {
		r := c.Region.get(ref)
		switch {
		case rules.Kind(ref.Kind).Only != "":
		case r == nil && planned != nil && rules.Evidence(c.evidence(planned)).Proof:
			proven = append(proven, planned)
		case r != nil && c.speaksForModel(r):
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
		if c.speaksForModel(r) && rules.Kind(r.Kind).Only == "" {
			holders = append(holders, r)
		} else if c.Plan.Hosts != "" && r.Tags[rules.TagController] == c.Plan.Hosts {
			hold := rules.HoldOf(rules.MarkOf(c.Region.scope.Cloud, r).Model, r)
			if hold != nil && (known.hosted == nil || hold.EndsAfter(*known.hosted)) {
				known.hosted = hold
			}
		}
	}
	known.life = rules.LifeOf(rules.Model{Cloud: c.Region.scope.Cloud, UUID: c.Plan.Model, Name: cmp.Or(c.Plan.Names...),
		Listed: c.Plan.Record.Listed, Config: c.Record.Tags}, proven)
	known.hold = rules.HoldOf(c.Plan.Model, holders...)
	return known
}

func (c *check) carries(r *cloud.Resource) bool {
	return rules.Carries(c.Region.scope.Cloud, c.Plan.Model, cmp.Or(c.Plan.Names...), r)
}

func (c *check) speaksForModel(r *cloud.Resource) bool {
	return rules.Evidence(c.evidence(r)).Proof || (r.Kind == cloud.Profile && c.carries(r) && !c.isAnotherCopy(r))
}

// wouldShowHold reports whether r would bear a hold if its model had one. What was added
// since does not, and only the groups, the profile and the first machine are there from the start.
func (c *check) wouldShowHold(r *cloud.Resource) bool {
	if r.Kind == cloud.Profile {
		return c.carries(r)
	}
	if c.Region.unread[cloud.Profile] != nil {
		return false // even the first container loses its keys when it is restored
	}
	if r.Kind == cloud.SecurityGroup || c.Region.unread[cloud.SecurityGroup] == nil {
		return rules.Kind(r.Kind).Carries
	}
	return r.Kind == cloud.Instance && r.State == cloud.Ready && c.machineOf(r) == "0"
}
