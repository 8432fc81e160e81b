package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// Notes are what ties clusters to a model, and dies with its instances.
type Notes struct {
	// Applications are those that a cluster's name may be the hash of.
	Applications []string `json:"applications,omitempty"`
	// Clusters are those that led to its servers, and to no others.
	Clusters []string `json:"clusters,omitempty"`
	// LikelyClusters led to its servers by volumes alone, which it may have imported.
	LikelyClusters []string `json:"likely_clusters,omitempty"`
	// Controllers are those that it ran, by UUID.
	Controllers []string `json:"controllers,omitempty"`
	// StorageKept means that it was removed with --keep-storage.
	StorageKept bool `json:"storage_kept,omitempty"`
	// Addresses are its servers', which a balancer goes on naming.
	Addresses []string `json:"addresses,omitempty"`
}

// With returns both notes in one.
func (n Notes) With(more Notes) Notes {
	return Notes{
		Applications:   sorted(n.Applications, more.Applications),
		Clusters:       sorted(n.Clusters, more.Clusters),
		LikelyClusters: sorted(n.LikelyClusters, more.LikelyClusters),
		Controllers:    sorted(n.Controllers, more.Controllers),
		StorageKept:    n.StorageKept || more.StorageKept,
		Addresses:      sorted(n.Addresses, more.Addresses),
	}
}

// Workload knows whose cluster made what in one region.
type Workload struct {
	cloud     string
	resources []*cloud.Resource
	byRef     map[cloud.Ref]*cloud.Resource
	linkedTo  map[cloud.Ref][]*cloud.Resource
	balancers []*cloud.Resource
	made      map[cloud.Ref]maker
	// owner gives the model that an instance, port or group is proven to belong to.
	owner func(cloud.Ref) string
	notes map[string]Notes
	// instances are by model, and placed holds the model of each cluster.
	instances map[string][]*cloud.Resource
	placed    map[string]string
	// likely holds the placed clusters that only volumes tie to their model.
	likely map[string]bool
	// named holds the model of each cluster whose name stands anywhere in the region.
	named map[string]string
	// claimants counts the volumes that say that they are each persistent volume.
	claimants map[persistentVolume]int
}

// NewWorkload takes all of a region's resources, and notes for every known model.
func NewWorkload(cloudName string, resources []*cloud.Resource, owner func(cloud.Ref) string, notes map[string]Notes) *Workload {
	w := &Workload{
		cloud: cloudName, owner: owner, notes: notes, made: map[cloud.Ref]maker{}, placed: map[string]string{},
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
		if made, ok := makerOf(cloudName, r); ok {
			w.made[r.Ref()] = made
			names = append(names, made.cluster)
		}
		if volume, named := w.persistentVolumeOf(r); named {
			w.claimants[volume]++
		}
		names = append(names, charmedNamesIn(r)...)
		telling = telling || r.Kind.OfWorkload() || len(taggedClusters(r, "owned")) > 0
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
	w.placeClusters()
	w.nameClusters(names)
	return w
}

// InstancesOf returns a model's instances.
func (w *Workload) InstancesOf(model string) (refs []cloud.Ref) {
	for _, instance := range w.instances[model] {
		refs = append(refs, instance.Ref())
	}
	return refs
}

func (w *Workload) applications(model string) []string {
	applications := slices.Clone(w.notes[model].Applications)
	for _, instance := range w.instances[model] {
		applications = append(applications, Applications(strings.Fields(instance.Tags[tagUnits]))...)
	}
	return sorted(applications)
}

// hashesOf returns the names that Canonical Kubernetes may have given a model's clusters.
func (w *Workload) hashesOf(model string) (clusters []string) {
	for _, application := range sorted(w.applications(model), []string{usualApplication}) {
		clusters = append(clusters, HashedCluster(application, model))
	}
	return clusters
}

// controllersOf returns the controllers that a model runs, or ran.
func (w *Workload) controllersOf(model string) []string {
	controllers := slices.Clone(w.notes[model].Controllers)
	for _, instance := range w.instances[model] {
		if IsController(instance) {
			controllers = append(controllers, instance.Tags[TagController])
		}
	}
	return sorted(controllers)
}

// lead is a server or group that a cluster leads to.
type lead struct {
	model string
	// proves is false for a thing older than its server, which may have been
	// handed on to it, or have named another server by the same address.
	proves bool
	// lasting is false for a volume, which can be handed on by itself.
	lasting bool
}

func (w *Workload) leads() map[string][]lead {
	leads := map[string][]lead{}
	for _, r := range w.resources {
		if r.Kind == cloud.Instance || r.Kind == cloud.SecurityGroup && w.owner(r.Ref()) != "" {
			for _, cluster := range taggedClusters(r, "owned") {
				leads[cluster] = append(leads[cluster], lead{w.owner(r.Ref()), true, true})
			}
		}
		if cluster := w.made[r.Ref()].cluster; cluster != "" && w.cloud != "ec2" {
			for _, server := range w.serversOf(r) {
				newer := w.byRef[server] != nil && !r.Created.Before(w.byRef[server].Created)
				lasting := r.Kind != cloud.Volume
				leads[cluster] = append(leads[cluster], lead{w.owner(server), newer && (lasting || isCharmedNode(w.byRef[server], cluster)), lasting})
			}
		}
	}
	return leads
}

// isCharmedNode reports whether a server could be one of a cluster of Charmed Kubernetes.
// Any other that has one of its volumes was lent it.
func isCharmedNode(server *cloud.Resource, cluster string) bool {
	return strings.HasPrefix(cluster, "kubernetes-") && strings.Contains(server.Tags[tagUnits], "kubernetes")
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

// isOutdated reports whether a member's server has gone since it was sampled.
func (w *Workload) isOutdated(r *cloud.Resource, member cloud.Member) bool {
	return !r.Contents.Whole && member.Ref.Kind == cloud.Instance && w.byRef[member.Ref] == nil
}

// placeClusters goes by the hash, else by the notes, else by where a cluster leads now.
func (w *Workload) placeClusters() {
	leads, noted := w.leads(), map[string][]string{}
	sure := map[string]bool{}
	for model, notes := range w.notes {
		for _, cluster := range notes.Clusters {
			sure[cluster] = true
		}
		for _, cluster := range sorted(notes.Clusters, notes.LikelyClusters) {
			noted[cluster] = append(noted[cluster], model)
		}
	}
	clustersAt := map[string][]string{}
	for cluster, all := range leads {
		for _, l := range all {
			clustersAt[l.model] = sorted(clustersAt[l.model], []string{cluster})
		}
	}
	for cluster, all := range leads {
		model := all[0].model
		// Beside another cluster, a volume alone may have been imported.
		proves := func(l lead) bool { return l.proves && (l.lasting || len(clustersAt[model]) == 1) }
		if !slices.ContainsFunc(all, func(l lead) bool { return l.model != model }) && slices.ContainsFunc(all, proves) && w.unsampled(cluster) == nil {
			noted[cluster] = append(noted[cluster], model)
			sure[cluster] = sure[cluster] || slices.ContainsFunc(all, func(l lead) bool { return l.proves && l.lasting })
		}
	}
	for cluster, models := range noted {
		elsewhere := func(l lead) bool { return l.lasting && l.proves && l.model != models[0] }
		if len(sorted(models)) == 1 && uniqueCluster.MatchString(cluster) && !slices.ContainsFunc(leads[cluster], elsewhere) {
			w.placed[cluster] = models[0]
			w.likely[cluster] = !sure[cluster]
		}
	}
	for model := range w.notes {
		for _, cluster := range w.hashesOf(model) {
			// On EC2 a tag on another model's instance shows that the cluster lives on there.
			if w.placed[cluster] = model; w.cloud == "ec2" && slices.ContainsFunc(leads[cluster], func(l lead) bool { return l.model != model }) {
				delete(w.placed, cluster)
			}
		}
	}
}

// unsampled returns the cluster's newest balancer with a pool, unless one has been looked into.
func (w *Workload) unsampled(cluster string) (newest *cloud.Resource) {
	for _, b := range w.balancers {
		switch {
		case w.made[b.Ref()].cluster != cluster || len(b.Contents.Pools) == 0:
		case b.Contents.Whole || len(b.Contents.Members) > 0:
			return nil
		case newest == nil || b.Created.After(newest.Created):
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
// to one of these models, the likeliest first.
func (w *Workload) Samples(models []string) (samples []*cloud.Resource) {
	leads := w.leads()
	elsewhere := func(l lead) bool { return !slices.Contains(models, l.model) }
	for _, cluster := range slices.Sorted(maps.Keys(w.Unplaced())) {
		b := w.unsampled(cluster)
		hasOlderServer := func(model string) bool {
			return slices.ContainsFunc(w.instances[model], func(server *cloud.Resource) bool { return !b.Created.Before(server.Created) })
		}
		if b != nil && slices.ContainsFunc(models, hasOlderServer) && !slices.ContainsFunc(leads[cluster], elsewhere) {
			samples = append(samples, b)
		}
	}
	rank := func(b *cloud.Resource) int {
		switch cluster := w.made[b.Ref()].cluster; {
		case !w.Placeable(b):
			return 3 // it can yield no more than a hint
		case len(leads[cluster]) > 0:
			return 0
		case strings.HasPrefix(cluster, "k8s-"):
			return 2 // most likely the hash of a model that is gone
		}
		return 1
	}
	slices.SortStableFunc(samples, func(a, b *cloud.Resource) int { return cmp.Or(rank(a)-rank(b), a.Created.Compare(b.Created)) })
	return samples
}

// Placeable reports whether a balancer's members could prove its cluster a model's.
func (w *Workload) Placeable(b *cloud.Resource) bool {
	return uniqueCluster.MatchString(w.made[b.Ref()].cluster)
}

// NotesOn returns what a later run will need of a model whose instances are gone.
// It has every application, since a cluster's first resource may be unseen, or yet to come.
func (w *Workload) NotesOn(model string) (notes Notes) {
	hashes := w.hashesOf(model)
	for cluster, owner := range w.placed {
		if owner != model || slices.Contains(hashes, cluster) {
			continue
		}
		if w.likely[cluster] {
			notes.LikelyClusters = append(notes.LikelyClusters, cluster)
		} else {
			notes.Clusters = append(notes.Clusters, cluster)
		}
	}
	if w.cloud == "ec2" {
		notes.Controllers = w.controllersOf(model)
	}
	if slices.ContainsFunc(w.balancers, func(b *cloud.Resource) bool { return w.modelOf(w.made[b.Ref()]) == model }) {
		for _, instance := range w.instances[model] {
			notes.Addresses = append(notes.Addresses, instance.IPs...)
		}
	}
	return notes.With(Notes{Applications: w.applications(model)})
}

// modelOf returns the one known model that made a thing, or "".
func (w *Workload) modelOf(made maker) (model string) {
	if made.model == "" && made.controller == "" {
		return w.placed[made.cluster]
	}
	for known := range w.notes {
		if !strings.HasSuffix(known, made.model) || made.controller != "" && !slices.Contains(w.controllersOf(known), made.controller) {
			continue
		}
		if model != "" {
			return ""
		}
		model = known
	}
	return model
}
