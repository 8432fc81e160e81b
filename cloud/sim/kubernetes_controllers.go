package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	tick           = 100 * time.Millisecond
	namespaceRound = 5 * time.Second
	usualGrace     = 30
	// quietFor is longer than any controller waits, so that nothing more would happen after it.
	quietFor = 2 * time.Minute
)

// catchUp runs the controllers up to the present.
func (k *Cluster) catchUp() {
	now := time.Now()
	for changed := k.now; len(k.leaving) > 0 && k.now.Sub(changed) < quietFor; {
		next := k.now.Truncate(tick).Add(tick)
		if next.After(now) {
			break
		}
		k.now = next
		before := k.version
		for _, key := range slices.SortedFunc(maps.Keys(k.leaving), compareKeys) {
			if o := k.objects[key]; o != nil {
				k.reconcile(o)
			}
		}
		if k.version != before {
			changed = k.now
		}
	}
	k.now = now
}

func (k *Cluster) roundLength() time.Duration {
	if custom := k.cloud.opts.DeleteTime; custom != nil {
		return custom(cloud.Resource{Kind: cloud.Namespace})
	}
	return namespaceRound
}

func (k *Cluster) startDelete(o *Object, orphan bool, grace *int) {
	first := o.Deleted.IsZero()
	if first {
		o.Deleted = k.now
		o.round = k.now.Add(k.roundLength())
	}
	switch o.Type {
	case "namespaces":
		o.Status.Phase = "Terminating"
	case "statefulsets":
		if orphan && first {
			o.Finalizers = append(o.Finalizers, "orphan")
		}
	case "pods":
		k.stopPod(o, first, grace)
	}
	if first {
		k.touch(o)
	}
	waits := slices.Contains([]string{"namespaces", "pods", "persistentvolumeclaims"}, o.Type)
	if forced := o.Type == "pods" && grace != nil && *grace == 0; len(o.Finalizers) == 0 && (forced || !waits) {
		k.remove(o)
	}
	if o.Type == "statefulsets" && k.objects[o.Key()] == nil && !orphan {
		for _, pod := range k.within(o.Namespace, "pods") {
			if pod.Agent == o.Name {
				k.startDelete(pod, false, nil)
			}
		}
	}
}

// stopPod sends SIGTERM. The agent runs its stop hook if its StatefulSet exists, and otherwise lives out its grace.
func (k *Cluster) stopPod(pod *Object, first bool, grace *int) {
	if grace == nil {
		grace = new(usualGrace)
	}
	if ends := k.now.Add(time.Duration(*grace) * time.Second); first || ends.Before(pod.Deleted) {
		pod.Deleted = ends
	}
	if first && k.runs(pod) && k.objects[Key{"statefulsets", pod.Namespace, pod.Agent}] != nil {
		k.hooks = append(k.hooks, pod.Key())
	}
}

func (k *Cluster) runs(pod *Object) bool {
	return k.objects[Key{"nodes", "", pod.Spec.NodeName}] != nil
}

func (k *Cluster) remove(o *Object) {
	delete(k.objects, o.Key())
	delete(k.leaving, o.Key())
	k.version++
	volume := k.objects[Key{"persistentvolumes", "", o.Spec.VolumeName}]
	if volume != nil && volume.Spec.Claim.UID == o.UID {
		volume.Status.Phase = "Released"
		k.touch(volume)
	}
}

func (k *Cluster) reconcile(o *Object) {
	switch o.Type {
	case "namespaces":
		if !k.now.Before(o.round) {
			o.round = k.now.Add(k.roundLength())
			k.empty(o)
		}
		return
	case "pods":
		scheduled := o.Spec.NodeName != ""
		if scheduled && (!k.runs(o) || k.now.Before(o.Deleted)) {
			return
		}
	case "persistentvolumeclaims":
		if len(k.within(o.Namespace, "pods")) > 0 {
			return
		}
	case "statefulsets":
		o.Finalizers = slices.DeleteFunc(o.Finalizers, func(finalizer string) bool { return finalizer == "orphan" })
	case "persistentvolumes":
		if o.Deleted.IsZero() && o.Spec.Policy != "Delete" {
			delete(k.leaving, o.Key())
			return
		}
		if o.Deleted.IsZero() && len(o.Finalizers) == 0 {
			delete(k.disks, o.Name)
		}
	}
	if len(o.Finalizers) == 0 {
		k.remove(o)
	}
}

// empty is one round of work on a deleted namespace. Nothing else goes while it has a pod.
func (k *Cluster) empty(namespace *Object) {
	namespace.Status.Conditions = nil
	report := func(condition, message string) {
		namespace.Status.Conditions = append(namespace.Status.Conditions, Condition{condition, "True", message})
	}
	for _, api := range k.keysOf("apiservices") {
		if k.objects[api] != nil {
			report("NamespaceDeletionDiscoveryFailure", "Discovery failed for some groups, 1 failing: "+api.Name)
		}
	}
	contents := k.within(namespace.Name, "pods")
	if len(contents) == 0 {
		contents = k.within(namespace.Name, "")
	}
	if len(contents) > 0 && k.deadWebhookOver(namespace.Name) != "" {
		report("NamespaceDeletionContentFailure", "Failed to delete all resource types: failed calling webhook")
		return
	}
	remaining := map[string]int{}
	for _, o := range contents {
		k.startDelete(o, false, nil)
		if k.objects[o.Key()] != nil {
			remaining[o.Type+"."+o.Group]++
		}
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(remaining)) {
		counts = append(counts, fmt.Sprintf("%s has %d resource instances", name, remaining[name]))
	}
	if len(counts) > 0 {
		report("NamespaceContentRemaining", "Some resources are remaining: "+strings.Join(counts, ", "))
	}
	if len(namespace.Status.Conditions)+len(namespace.Finalizers) == 0 {
		k.remove(namespace)
	}
}

// within returns the objects of a namespace that have a type or, with none, all of them.
func (k *Cluster) within(namespace, objectType string) (found []*Object) {
	for key, o := range k.objects {
		if key.Namespace == namespace && (objectType == "" || key.Type == objectType) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *Object) int { return compareKeys(a.Key(), b.Key()) })
	return found
}

// deadWebhookOver returns the name of one that refuses changes in the namespace, or "".
func (k *Cluster) deadWebhookOver(namespace string) string {
	for _, key := range slices.Concat(k.keysOf("mutatingwebhookconfigurations"), k.keysOf("validatingwebhookconfigurations")) {
		if o := k.objects[key]; o != nil && namespace != "" && slices.Contains(o.Webhooks, Calling(namespace, "Fail")) {
			return o.Name
		}
	}
	return ""
}

// keysOf returns, in order, those of a type. Some may have gone since.
func (k *Cluster) keysOf(objectType string) []Key {
	if k.sorted[objectType] == nil {
		keys := []Key{}
		for key := range k.objects {
			if key.Type == objectType {
				keys = append(keys, key)
			}
		}
		slices.SortFunc(keys, compareKeys)
		k.sorted[objectType] = keys
	}
	return k.sorted[objectType]
}
