package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

var (
	// charmedName finds the names that the two Kubernetes charms give a cluster.
	charmedName = regexp.MustCompile(`k8s-[0-9a-f]{32}|kubernetes-[a-z0-9]{32}`)
	// clusterApplication fits the usual names of the charms that make things in a cloud.
	clusterApplication = regexp.MustCompile(`(^|-)k8s($|-)|microk8s|kubernetes|cloud-(controller|provider)`)
)

// textsOf returns all in which a cluster's name may stand.
func textsOf(r *cloud.Resource) []string {
	texts := []string{r.Name, r.Description}
	for key, value := range r.Tags {
		texts = append(texts, key, value)
	}
	return texts
}

// charmedNamesIn returns the names of the charms' clusters that r holds anywhere.
func charmedNamesIn(r *cloud.Resource) (names []string) {
	for _, text := range textsOf(r) {
		if strings.Contains(text, "k8s-") || strings.Contains(text, "kubernetes-") {
			names = append(names, charmedName.FindAllString(text, -1)...)
		}
	}
	return names
}

// modelNamedIn returns the one model whose cluster's name r holds, and that name.
func (w *Workload) modelNamedIn(r *cloud.Resource) (model, cluster string) {
	for _, name := range w.namesIn(textsOf(r)) {
		if model != "" && model != w.named[name] {
			return "", ""
		}
		model = w.named[name]
		cluster = name
	}
	return model, cluster
}

// nameClusters settles whose each name is. That is more than is placed: a machine that an
// autoscaler launched keeps a cluster from being proven the model's alone, and is no other model's.
func (w *Workload) nameClusters(seen []string) {
	for _, cluster := range list.Set(seen, slices.Collect(maps.Keys(w.leads))) {
		if model := w.placed[cluster]; model != "" {
			w.named[cluster] = model
			continue
		}
		// Only a node's own tag is word enough.
		byTags := slices.ContainsFunc(w.leads[cluster], func(l lead) bool { return l.tagged })
		if !byTags || !uniqueCluster.MatchString(cluster) {
			continue
		}
		models := list.Map(w.leads[cluster], func(l lead) string { return l.model })
		models = append(models, w.knownBy[cluster]...)
		if models = list.Set(models); len(models) == 1 {
			w.named[cluster] = models[0]
		}
	}
}

// ShowsSigns reports whether a model seems to have, or to have had, anything that makes the workload's kinds.
func (w *Workload) ShowsSigns(model string) bool {
	notes := w.notesOn(model)
	if len(notes.Clusters)+len(notes.LikelyClusters) > 0 || slices.ContainsFunc(notes.Applications, clusterApplication.MatchString) {
		return true
	}
	if w.hasMade[model] || w.hasName[model] {
		return true
	}
	isNode := func(instance *cloud.Resource) bool { return len(taggedClusters(instance, "")) > 0 }
	return slices.ContainsFunc(w.instances[model], isNode) || w.cloud.showsSigns(w, model)
}

// Abandoned returns what is left of each of the charms' clusters and integrators that is
// no known model's, and that no machine serves any more.
func (w *Workload) Abandoned() map[string][]*cloud.Resource {
	left, alive := map[string][]*cloud.Resource{}, map[string]bool{}
	for _, r := range w.resources {
		made := w.made[r.Ref()]
		// An identity is the whole account's, so its model may be in any region.
		byIntegrator := made.model != "" && made.evidence != plan.EvidenceIAMName
		if !byIntegrator && !charmedName.MatchString(made.cluster) {
			continue
		}
		if w.modelOf(made) != "" || w.cloud.signature(r) != (Signature{}) {
			continue
		}
		label := made.label()
		left[label] = append(left[label], r)
		served := len(w.leads[made.cluster]) > 0 || len(w.usersOf(r)) > 0
		if alive[label] || served || w.mayHaveNodes(r, made.cluster) {
			alive[label] = true
		}
	}
	maps.DeleteFunc(left, func(label string, _ []*cloud.Resource) bool { return alive[label] })
	return left
}

// mayHaveNodes reports whether a server, to which nothing leads, could be of the cluster that made r.
func (w *Workload) mayHaveNodes(r *cloud.Resource, cluster string) bool {
	for model, servers := range w.instances {
		couldBeNode := func(server *cloud.Resource) bool { return w.cloud.mayBeNode(server, r, cluster) }
		if !w.hasName[model] && slices.ContainsFunc(servers, couldBeNode) {
			return true
		}
	}
	return false
}
