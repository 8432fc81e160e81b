package rules

import (
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/list"
)

// workloadIndex is what a Workload holds, turned round so that no question takes a pass over it. It decides nothing.
type workloadIndex struct {
	// balancersIn holds them by cluster, and balancersCalled by their name and by each tag.
	balancersIn, balancersCalled map[string][]*cloud.Resource
	// byDigits holds the models by the end of their UUID, and byController by the controllers that they run.
	byDigits, byController map[string][]string
	// notedBy holds, by cluster, the models whose notes have it. knownBy holds those that are sure of it, or whose hash it is.
	notedBy, knownBy map[string][]string
	// placedIn holds each model's clusters.
	placedIn map[string][]string
	// These hold the models that have made something, that have made a balancer, and whose cluster is named.
	hasMade, hasBalancer, hasName map[string]bool
	// nameLengths are those of the named clusters.
	nameLengths []int
}

func (w *Workload) indexBalancers() {
	w.balancersIn = map[string][]*cloud.Resource{}
	w.balancersCalled = map[string][]*cloud.Resource{}
	for _, b := range w.balancers {
		cluster := w.made[b.Ref()].cluster
		w.balancersIn[cluster] = append(w.balancersIn[cluster], b)
		for _, name := range list.Set([]string{b.Name}, slices.Collect(maps.Keys(b.Tags))) {
			w.balancersCalled[name] = append(w.balancersCalled[name], b)
		}
	}
}

func (w *Workload) indexModels() {
	w.byDigits = map[string][]string{}
	w.byController = map[string][]string{}
	w.notedBy = map[string][]string{}
	w.knownBy = map[string][]string{}
	for model, notes := range w.notes {
		add := func(index map[string][]string, keys ...string) {
			for _, key := range keys {
				index[key] = append(index[key], model)
			}
		}
		add(w.byDigits, lastDigits(model))
		add(w.byController, w.controllersOf(model)...)
		add(w.notedBy, slices.Concat(notes.Clusters, notes.LikelyClusters)...)
		add(w.knownBy, slices.Concat(notes.Clusters, w.hashesOf(model))...)
	}
}

// indexClusters comes last, once they are placed and named.
func (w *Workload) indexClusters() {
	w.placedIn = map[string][]string{}
	for cluster, model := range w.placed {
		w.placedIn[model] = append(w.placedIn[model], cluster)
	}
	w.hasName = map[string]bool{}
	for cluster, model := range w.named {
		w.hasName[model] = true
		w.nameLengths = list.AppendNew(w.nameLengths, len(cluster))
	}
	w.hasMade = map[string]bool{}
	for _, made := range w.made {
		w.hasMade[w.modelOf(made)] = true
	}
	w.hasBalancer = map[string]bool{}
	for _, b := range w.balancers {
		w.hasBalancer[w.modelOf(w.made[b.Ref()])] = true
	}
}

// namesIn returns, in order, the named clusters that stand anywhere in the texts.
func (w *Workload) namesIn(texts []string) (names []string) {
	for _, text := range texts {
		for _, length := range w.nameLengths {
			for start := 0; start+length <= len(text); start++ {
				if name := text[start : start+length]; w.named[name] != "" {
					names = append(names, name)
				}
			}
		}
	}
	return list.Set(names)
}
