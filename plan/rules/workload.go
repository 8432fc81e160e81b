package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Workload knows whose cluster made what in one region.
type Workload struct {
	cloud     Cloud
	resources []*cloud.Resource
	byRef     map[cloud.Ref]*cloud.Resource
	linkedTo  map[cloud.Ref][]*cloud.Resource
	balancers []*cloud.Resource
	made      map[cloud.Ref]maker
	// owner gives the model that an instance, port or group is proven to belong to.
	owner func(cloud.Ref) string
	notes map[string]plan.Notes
	// instances are by model, and placed holds the model of each cluster.
	instances map[string][]*cloud.Resource
	placed    map[string]string
	// leads holds where each cluster leads now.
	leads map[string][]lead
	// likely holds the placed clusters that only volumes tie to their model.
	likely map[string]bool
	// named holds the model of each cluster whose name stands anywhere in the region.
	named map[string]string
	// claimants counts the volumes that say that they are each persistent volume.
	claimants map[persistentVolume]int
	workloadIndex
}

// newWorkload takes all of a region's resources, and notes for every known model.
func newWorkload(c Cloud, resources []*cloud.Resource, owner func(cloud.Ref) string, notes map[string]plan.Notes) *Workload {
	w := &Workload{
		cloud: c, leads: map[string][]lead{}, owner: owner, notes: notes, made: map[cloud.Ref]maker{}, placed: map[string]string{},
		likely: map[string]bool{}, named: map[string]string{}, claimants: map[persistentVolume]int{},
		byRef: map[cloud.Ref]*cloud.Resource{}, linkedTo: map[cloud.Ref][]*cloud.Resource{}, instances: map[string][]*cloud.Resource{},
	}
	telling := false
	var names []string
	for _, r := range resources {
		if r.Kind == cloud.Instance {
			w.instances[owner(r.Ref())] = append(w.instances[owner(r.Ref())], r)
		}
		if r.Kind == cloud.LoadBalancer {
			w.balancers = append(w.balancers, r)
		}
		if made, ok := makerOf(c, r); ok {
			w.made[r.Ref()] = made
			names = append(names, made.cluster)
		}
		if volume, named := w.persistentVolumeOf(r); named {
			w.claimants[volume]++
		}
		names = append(names, charmedNamesIn(r)...)
		if r.Kind.OfWorkload() || len(taggedClusters(r, "owned")) > 0 {
			telling = true
		}
	}
	if len(names) == 0 && !telling {
		return w
	}
	w.resources = resources
	for _, r := range resources {
		w.byRef[r.Ref()] = r
		for _, link := range r.Links {
			w.linkedTo[link.To] = append(w.linkedTo[link.To], r)
		}
	}
	w.indexBalancers()
	w.indexModels()
	for _, r := range resources {
		for _, l := range c.leads(w, r) {
			w.leads[l.cluster] = append(w.leads[l.cluster], l)
		}
	}
	w.placeByNotesAndLeads()
	w.placeByHash()
	w.nameClusters(names)
	w.indexClusters()
	return w
}

func (w *Workload) applications(model string) []string {
	applications := slices.Clone(w.notes[model].Applications)
	for _, instance := range w.instances[model] {
		applications = append(applications, applicationsOf(strings.Fields(instance.Tags[tagUnits]))...)
	}
	return list.Set(applications)
}

// hashesOf returns the names that Canonical Kubernetes may have given a model's clusters.
func (w *Workload) hashesOf(model string) (clusters []string) {
	for _, application := range list.Set(w.applications(model), []string{usualApplication}) {
		clusters = append(clusters, hashedCluster(application, model))
	}
	return clusters
}

// controllersOf returns the controllers that a model runs, or ran.
func (w *Workload) controllersOf(model string) []string {
	controllers := slices.Clone(w.notes[model].Controllers)
	for _, instance := range w.instances[model] {
		if runsController(instance) {
			controllers = append(controllers, instance.Tags[TagController])
		}
	}
	return list.Set(controllers)
}

// lead is a server or group that a cluster leads to.
type lead struct {
	cluster, model string
	// tagged means that the server or group itself has the cluster's tag.
	tagged bool
	// proves is false for a thing older than its server, which may have been
	// handed on to it, or have named another server by the same address.
	proves bool
	// lasting is false for a volume, which can be handed on by itself.
	lasting bool
}

// serversOf returns the instances that r serves, or is attached to.
func (w *Workload) serversOf(r *cloud.Resource) []cloud.Ref {
	servers := slices.DeleteFunc(r.Linked(cloud.AttachedTo, cloud.DiesWith, cloud.BoundTo), func(ref cloud.Ref) bool { return w.byRef[ref] == nil })
	for _, member := range r.Contents.Members {
		if member.Ref.Kind == cloud.Instance && !w.isOutdated(r, member) {
			servers = append(servers, member.Ref)
		}
	}
	return servers
}

// isOutdated reports whether a member's server has gone, which only a read of the whole balancer tells.
func (w *Workload) isOutdated(r *cloud.Resource, member cloud.Member) bool {
	hasGone := member.Ref.Kind == cloud.Instance && w.byRef[member.Ref] == nil
	return hasGone && !r.Contents.Whole
}

// placeByNotesAndLeads gives a cluster with a unique name to the one model that it led to, or leads to now.
func (w *Workload) placeByNotesAndLeads() {
	candidates := map[string][]string{}
	sure := map[string]bool{}
	for model, notes := range w.notes {
		for _, cluster := range notes.Clusters {
			sure[cluster] = true
		}
		for _, cluster := range list.Set(notes.Clusters, notes.LikelyClusters) {
			candidates[cluster] = append(candidates[cluster], model)
		}
	}
	clustersAt := map[string][]string{}
	for cluster, leads := range w.leads {
		for _, l := range leads {
			clustersAt[l.model] = list.AppendNew(clustersAt[l.model], cluster)
		}
	}
	for cluster, leads := range w.leads {
		model := leads[0].model
		if slices.ContainsFunc(leads, func(l lead) bool { return l.model != model }) || w.unsampled(cluster) != nil {
			continue
		}
		for _, l := range leads {
			// Beside another cluster, a volume alone may have been imported.
			mayBeImported := !l.lasting && len(clustersAt[model]) > 1
			if l.proves && !mayBeImported {
				candidates[cluster] = append(candidates[cluster], model)
				sure[cluster] = sure[cluster] || l.lasting
			}
		}
	}
	for cluster, models := range candidates {
		elsewhere := func(l lead) bool { return l.lasting && l.proves && l.model != models[0] }
		disputed := len(list.Set(models)) != 1 || slices.ContainsFunc(w.leads[cluster], elsewhere)
		if !disputed && uniqueCluster.MatchString(cluster) {
			w.placed[cluster] = models[0]
			w.likely[cluster] = !sure[cluster]
		}
	}
}

// placeByHash gives each model the clusters whose names are hashes of its UUID.
func (w *Workload) placeByHash() {
	for model := range w.notes {
		for _, cluster := range w.hashesOf(model) {
			w.placed[cluster] = model
			// Its tag on a machine that is not the model's shows that the cluster lives on there.
			if slices.ContainsFunc(w.leads[cluster], func(l lead) bool { return l.tagged && l.model != model }) {
				delete(w.placed, cluster)
			}
		}
	}
}

// unsampled returns the cluster's newest balancer with a pool, unless one has been looked into.
func (w *Workload) unsampled(cluster string) (newest *cloud.Resource) {
	for _, b := range w.balancersIn[cluster] {
		if len(b.Contents.Pools) == 0 {
			continue
		}
		if b.Contents.Whole || len(b.Contents.Members) > 0 {
			return nil
		}
		if newest == nil || b.Created.After(newest.Created) {
			newest = b
		}
	}
	return newest
}

// Unplaced counts the resources of each cluster that is no known model's.
func (w *Workload) Unplaced() map[string]int {
	counts := map[string]int{}
	for _, made := range w.made {
		if w.modelOf(made) == "" && made.label() != "" {
			counts[made.label()]++
		}
	}
	return counts
}

func (made maker) label() string {
	if made.model != "" {
		return "the integrator of model " + made.model
	}
	return made.cluster
}

// Samples returns one balancer of each cluster that only its members could tie
// to one of these models.
func (w *Workload) Samples(models []string) (samples []*cloud.Resource) {
	wanted := map[string]bool{}
	for _, model := range models {
		wanted[model] = true
	}
	elsewhere := func(l lead) bool { return !wanted[l.model] }
	for _, cluster := range slices.Sorted(maps.Keys(w.Unplaced())) {
		b := w.unsampled(cluster)
		hasOlderServer := func(model string) bool {
			return slices.ContainsFunc(w.instances[model], func(server *cloud.Resource) bool { return !b.Created.Before(server.Created) })
		}
		if b == nil || slices.ContainsFunc(w.leads[cluster], elsewhere) {
			continue
		}
		if slices.ContainsFunc(models, hasOlderServer) {
			samples = append(samples, b)
		}
	}
	return samples
}

// notesOn returns what a later run will need of a model whose instances are gone.
// It has every application, since a cluster's first resource may be unseen, or yet to come.
func (w *Workload) notesOn(model string) (notes plan.Notes) {
	for _, cluster := range w.placedIn[model] {
		if slices.Contains(w.hashesOf(model), cluster) {
			continue
		}
		if w.likely[cluster] {
			notes.LikelyClusters = append(notes.LikelyClusters, cluster)
		} else {
			notes.Clusters = append(notes.Clusters, cluster)
		}
	}
	if len(w.cloud.makers(cloud.Role)) > 0 {
		notes.Controllers = w.controllersOf(model)
	}
	if w.hasBalancer[model] {
		for _, instance := range w.instances[model] {
			notes.Addresses = append(notes.Addresses, instance.IPs...)
		}
	}
	return notes.With(plan.Notes{Applications: w.applications(model)})
}

// modelOf returns the one known model that made a thing, or "".
func (w *Workload) modelOf(made maker) (model string) {
	if made.model == "" && made.controller == "" {
		return w.placed[made.cluster]
	}
	candidates := w.byDigits[lastDigits(made.model)]
	if made.model == "" {
		candidates = w.byController[made.controller]
	}
	for _, known := range candidates {
		anotherControllers := made.controller != "" && !slices.Contains(w.controllersOf(known), made.controller)
		if anotherControllers || !strings.HasSuffix(known, made.model) {
			continue
		}
		if model != "" {
			return ""
		}
		model = known
	}
	return model
}
