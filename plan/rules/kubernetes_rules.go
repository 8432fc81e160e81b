package rules

import (
	"cmp"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// namespaceGoesWhole is needed since a namespace cannot go in part, and Juju puts the resource-tags on its applications alone.
func namespaceGoesWhole(d *Decision, m *Model) *Verdict {
	namespace := m.namespace()
	if namespace == nil || d.intents[m] == Surplus {
		return nil
	}
	for _, r := range m.Proven {
		if why := d.protection.Of(r.Resource, d.Now); why != "" && !d.outlivesItsClaimProtected(r) {
			return keep(plan.ReasonProtected, "it is left whole for the sake of "+r.Label()+": "+why)
		}
		if r.Kind == cloud.StatefulSet && d.Purpose == plan.Kill && resourceApproved(d, r) != nil {
			return keep(plan.ReasonNotInPlan, "it has gained "+r.Label()+" since the plan")
		}
	}
	for _, r := range namespace.Region.lookUp().byClue[namespace.ID+"/"] {
		if r.Kind != cloud.Secret || !strings.HasPrefix(r.ID, namespace.ID+"/") {
			continue
		}
		if other := cmp.Or(r.Owner, r.Formerly); other != nil && !d.GoesWhole(other) && other.State != plan.StateGone {
			return keep(plan.ReasonInUse, "its namespace is the secret backend of "+other.Label()+", which stays")
		}
	}
	return nil
}

// outlivesItsClaimProtected does not count a volume's labels. They include its claim's
// marks, which would go with the namespace and leave the disk to the next run.
func (d *Decision) outlivesItsClaimProtected(r *Resource) bool {
	alone := *r.Resource
	alone.Labels = nil
	return r.Retained && d.protection.Of(&alone, d.Now) != ""
}

func hostsNoCluster(d *Decision, m *Model) *Verdict {
	if d.intents[m] == Surplus {
		return nil
	}
	stays := func(guest *Model) bool { return !guest.Dying() && !d.GoesWhole(guest) }
	for _, r := range m.Instances() {
		for _, ip := range r.IPs {
			if guest := list.First(d.byClusterHost[ip], stays); guest != nil {
				return keep(plan.ReasonInUse, r.Label()+" runs the cluster of "+guest.Label()+", which stays: remove that first, or name both")
			}
		}
	}
	return nil
}

func (f *Facts) indexClusterHosts() {
	f.byClusterHost = map[string][]*Model{}
	for _, m := range f.Models {
		if m.Listed && m.Record.ClusterHost != "" {
			f.byClusterHost[m.Record.ClusterHost] = append(f.byClusterHost[m.Record.ClusterHost], m)
		}
	}
}

// diskIsUnshared is for a disk that was rescued, restored or shared by giving it a second volume.
func diskIsUnshared(d *Decision, r *Resource) *Verdict {
	if r.Disk == "" || d.Policy.KeepStorage {
		return nil
	}
	if twin := list.First(r.Region.lookUp().byClue[r.Disk], d.stays); twin != nil {
		return d.keepFor(twin, plan.ReasonInUse, "its disk is also that of "+twin.Label()+", which stays; --keep-storage releases it")
	}
	return nil
}

func storageIsRetained(d *Decision, r *Resource) *Verdict {
	if !d.Policy.KeepStorage || !r.Kind.OfCluster() {
		return nil
	}
	if volume := list.First(r.Owner.volumes(), func(v *Resource) bool { return !v.Retained && v.State == cloud.Ready }); volume != nil {
		return notYet(volume.Label() + " is not released, and would go with its namespace")
	}
	return nil
}
