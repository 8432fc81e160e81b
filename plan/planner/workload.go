package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// sweepFallsShortOf reports whether a sweep leaves something that the workload
// made, in a model that it takes whole or that an earlier run has taken.
func (p *planner) sweepFallsShortOf(r *rules.Resource) bool {
	m := r.Owner
	if p.Purpose != plan.Sweep || !r.Evidence.OfWorkload() || p.Protects(r) {
		return false
	}
	taken := !m.Exists() && (m.Journal != nil || m.State == plan.StateGone)
	if !p.goesWhole(m) && !taken {
		return false
	}
	notOnPurpose := []plan.Reason{plan.ReasonNotIncluded, plan.ReasonNotOwned, plan.ReasonNotInPlan, plan.ReasonForeign, plan.ReasonUnproven}
	return slices.Contains(notOnPurpose, p.verdictOn(r).Reason)
}

// toInspect returns what --include may take or a run may leave, and the balancers whose members may place a cluster.
func (p *planner) toInspect() (keys []plan.Key) {
	included := rules.KindsFor(p.Policy.Include)
	placing := !p.Underway && slices.ContainsFunc(p.chosen, func(m *rules.Model) bool { return len(m.Instances()) > 0 })
	for _, r := range p.Resources {
		if !r.Kind.OfWorkload() || r.Contents.Whole {
			continue
		}
		mayPlace := placing && r.Owner == nil && len(r.Contents.Pools) > 0
		mayGo := slices.Contains(included, r.Kind) && (p.isChosen[r.Owner] || mayPlace)
		// Only its contents tell whether it is shared, and so whether it counts as left.
		mayBeLeft := p.isChosen[r.Owner] && (p.isEnding(r.Owner) || !r.Owner.Exists())
		if mayGo || mayBeLeft {
			keys = append(keys, r.Key())
		}
	}
	if !placing || p.Purpose.SetsHolds() {
		return keys
	}
	models := list.Map(p.chosen, func(m *rules.Model) string { return m.UUID })
	for _, region := range p.Regions {
		for _, balancer := range region.Workload.Samples(models) {
			keys = list.AppendNew(keys, region.Place.Key(balancer.Ref()))
		}
	}
	return keys
}

// isEnding reports whether the run's result turns on all of m being gone.
func (p *planner) isEnding(m *rules.Model) bool {
	return p.Purpose.Ends() || (p.Purpose == plan.Sweep && p.goesWhole(m))
}

// withClusterSigns returns the ending models whose workload may have made something.
func (p *planner) withClusterSigns() []*rules.Model {
	return list.Filter(p.chosen, func(m *rules.Model) bool {
		showsSigns := func(region *rules.Region) bool { return region.Workload.ShowsSigns(m.UUID) }
		return m.UUID != "" && p.isEnding(m) && slices.ContainsFunc(p.Regions, showsSigns)
	})
}

// mayStillBeLeft reports whether an earlier run left balancers or identities of a model, which a
// sweep meets again only by listing them.
func (p *planner) mayStillBeLeft(m *rules.Model) bool {
	wasRemoved := m.Journal != nil && !m.Exists()
	if p.Purpose != plan.Sweep || !p.Selection.Empty() || !wasRemoved {
		return false
	}
	unlisted := plan.Include{LoadBalancers: true, IAM: true}.Words()
	return slices.ContainsFunc(m.Journal.Workload.Include, func(word string) bool { return slices.Contains(unlisted, word) })
}

// reportWorkloads tells what no verdict does: of clusters that have outlived their models, or could not be placed.
func (p *planner) reportWorkloads() {
	if p.watchesOnly() {
		return
	}
	if p.Purpose.Sweeps() {
		p.reportOutliving()
	}
	if p.coversEverything() && !p.PartlyHidden() {
		p.reportAbandoned()
	}
}

// reportOutliving makes drift of what a workload made, once nothing else of its model is left.
func (p *planner) reportOutliving() {
	for _, m := range p.chosen {
		if m.Exists() || p.modelVerdict(m).Reason == plan.ReasonProtected {
			continue
		}
		left := list.Filter(m.Resources, func(r *rules.Resource) bool {
			accountedFor := p.goes(r) || p.Protects(r) || p.sweepFallsShortOf(r)
			return p.Owed(r) && !accountedFor
		})
		if len(left) > 0 {
			p.report(m, plan.Finding{Kind: plan.FindingUnrecorded, Resource: left[0].Ref(), Command: m.Command("kill", m.UUID, "--include", "workload"),
				Detail: "the model is gone, and its workload has left " + say.Count(len(left), "resource")})
		}
	}
}

// reportAbandoned makes drift of a cluster that has outlived its model. Its name is a
// hash, or random, so nothing can tell which model that was.
func (p *planner) reportAbandoned() {
	for _, cluster := range p.abandonedClusters() {
		p.report(wholeTarget, plan.Finding{Kind: plan.FindingUnattributed, Resource: cluster.left[0].Ref(),
			Detail: cluster.name + " has left " + say.Count(len(cluster.left), "resource") + ", and has no machine: kill its model by UUID with --include workload, or delete them yourself"})
	}
}

// failBesideAbandoned keeps a model from being called gone beside a cluster that may have been its own.
// Only the model's instances, or the journal of the run that deleted them, tie a random name to it.
func (p *planner) failBesideAbandoned() {
	if !p.Purpose.Ends() || p.Policy.MissingOK || p.Earlier != nil {
		return
	}
	traceable := list.Filter(p.chosen, func(m *rules.Model) bool { return len(m.Instances()) > 0 || m.Journal != nil })
	untraceable := len(traceable) < len(p.chosen) || p.unseen
	if !untraceable && len(p.lastKills) == 0 {
		return
	}
	for _, cluster := range p.abandonedClusters() {
		hasRandomName := strings.HasPrefix(cluster.name, "kubernetes-") // any other is made from its model's UUID
		mayBeChosen := hasRandomName && untraceable
		mayBeUnmatched := slices.ContainsFunc(p.lastKills, cluster.cameAfter)
		if !mayBeChosen && !mayBeUnmatched {
			continue
		}
		cure := "name the model by its UUID"
		if hasRandomName {
			cure = "run this where the first kill ran"
		}
		p.fail("cluster %s has no machine and has left %s, such as %s, and no instance or journal tells whether it was the model's: "+
			"%s, delete or protect them yourself, or pass --missing-ok if it was not",
			cluster.name, say.Count(len(cluster.left), "resource"), cluster.left[0].Ref(), cure)
		// A run would write a journal, by which the next one would pass.
		p.halted = p.halted || (mayBeChosen && len(traceable) == 0)
	}
}

type abandonedCluster struct {
	name string
	// left is what is not protected.
	left []*cloud.Resource
}

// cameAfter reports whether it may be of a later model with the name or tags of that kill's.
func (c abandonedCluster) cameAfter(kill *plan.RememberedModel) bool {
	return kill == nil || slices.ContainsFunc(c.left, func(r *cloud.Resource) bool { return r.Created.After(kill.At) })
}

func (p *planner) abandonedClusters() (clusters []abandonedCluster) {
	for _, region := range p.Regions {
		abandoned := region.Workload.Abandoned()
		for _, name := range slices.Sorted(maps.Keys(abandoned)) {
			left := list.Filter(abandoned[name], func(r *cloud.Resource) bool { return !p.Protects(region.Resource(r.Ref())) })
			if len(left) > 0 {
				clusters = append(clusters, abandonedCluster{name, left})
			}
		}
	}
	return clusters
}

// workloadOf sums up what m's workload made that no --include word covers yet.
func (p *planner) workloadOf(m *rules.Model) plan.Workload {
	workload := plan.Workload{Notes: m.Notes}
	for _, r := range m.Resources {
		if r.Evidence.OfWorkload() && p.LacksWords(r) != "" {
			workload.Resources++
			workload.Include = list.Set(workload.Include, strings.Split(r.Made.Missing(nil), ","))
		}
	}
	return workload
}
