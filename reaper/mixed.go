package reaper

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

// The machines that a kill deletes may run the cluster that its other models are in, and only a
// running cluster deletes its disks and balancers. So a kill of both kinds is carried out in two parts.

func isCluster(cloudName string) bool { return rules.TraitsOf(cloudName).Pods }

// isMixed is false if a controller in a cluster is to go, since the second part would have nobody to ask.
func isMixed(doc *plan.Document) bool {
	var inCluster, onMachines bool
	models := list.Index(doc.Models, func(m plan.Model) string { return m.UUID })
	for _, item := range list.Filter(doc.Resources, func(item plan.Item) bool { return item.Action == plan.Delete }) {
		if !isCluster(item.Cloud) {
			onMachines = true
			continue
		}
		inCluster = true
		if models[item.ModelUUID].IsController {
			return false
		}
	}
	return doc.Purpose == plan.Kill && inCluster && onMachines
}

// clustersFirst confirms the models in clusters gone before it touches the others.
func (r *run) clustersFirst(ctx context.Context) error {
	r.inPart = isCluster
	if err := r.confirm(ctx, 0); err != nil {
		return err
	}
	soFar := plan.Document{Models: slices.Clone(r.report.Models)}
	r.executor.Report(&soFar)
	unfinished := slices.ContainsFunc(soFar.Resources, func(item plan.Item) bool { return item.Left && item.Reason != plan.ReasonNotIncluded })
	records := r.in.Record.Listed()
	recordIsLeft := slices.ContainsFunc(soFar.Models, func(m plan.Model) bool { return m.Left && r.inPart(records[m.UUID].Provider) })
	if unfinished || recordIsLeft || !r.report.Run.Confirmed {
		r.report.Run.Confirmed = false
		return errors.New("no machine was deleted, since one may run the cluster of a model that has not gone: finish that model, or leave it out")
	}
	// A cluster may never answer again, so its last look stands.
	for i, region := range r.regions {
		if isCluster(region.Place.Cloud) {
			region.lastLook = new(r.in.Views[i].Inventory)
			region.lastLook.Clock = time.Time{}
		}
	}
	r.inPart = func(cloudName string) bool { return !isCluster(cloudName) }
	r.report.Run.Confirmed = false
	r.executor.BeginPart()
	return r.confirm(ctx, 0)
}

// partOf returns a plan without the work that is the other part's.
func (r *run) partOf(doc *plan.Document) *plan.Document {
	if r.inPart == nil {
		return doc
	}
	part := *doc
	part.Resources = list.Filter(doc.Resources, func(item plan.Item) bool { return r.inPart(item.Cloud) })
	part.Models = slices.Clone(doc.Models)
	records := r.in.Record.Listed()
	for i, m := range part.Models {
		if !r.inPart(records[m.UUID].Provider) {
			part.Models[i].Steps = nil
		}
	}
	return &part
}
