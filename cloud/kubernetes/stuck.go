package kubernetes

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// operatorPatience is how long an operator has to act on its finalizer.
	operatorPatience = 30 * time.Second
	// nodePatience is how far past its grace a pod must be before its node is looked at.
	nodePatience = 5 * time.Second
	// An API that is down may be starting, and a real balancer takes minutes to go.
	apiPatience, cloudPatience = 20 * time.Second, 5 * time.Minute
)

var (
	// remaining finds the types in a namespace's condition. That only says where to look: the objects decide.
	remaining = regexp.MustCompile(`([a-z0-9-]+)\.([a-z0-9.-]*) has \d+ resource`)

	// A finalizer on these types, or with these names, may be all that deletes a disk, a balancer or a machine.
	guardedTypes      = []string{"persistentvolumeclaims", "services", "ingresses"}
	guardedDomains    = regexp.MustCompile(`(?:^|\.)(?:kubernetes\.io|k8s\.io|x-k8s\.io|k-orc\.cloud|netapp\.io|portworx\.io|ceph\.io|k8s\.aws|amazonaws\.com|google\.com|gke\.io|azure\.com|crossplane\.io|upbound\.io|longhorn\.io|rook\.io|openebs\.io|objectbucket\.io|metallb\.io)(?:/|$)`)
	harmlessFinalizer = []string{"orphan", "foregroundDeletion", "batch.kubernetes.io/job-tracking"}
)

// findWaysOut gives a namespace that is being deleted its remedies, and names what none removes.
// The namespace's own finalizer is never one: without it, all that is left would stay stored.
func (p *provider) findWaysOut(ctx context.Context, namespace *object, r *cloud.Resource) {
	r.Remedies = []cloud.Remedy{{Change: cloud.Change{Op: cloud.EndPods}, Command: cloud.Command("kubectl", "describe", "namespace", r.ID)}}
	if p.since(namespace.Deleted) < nodePatience {
		return
	}
	err := errors.Join(p.findStuckPods(ctx, r), p.findFinalizers(ctx, namespace, r))
	if r.Obstacle.Why != "" {
		return
	}
	if err != nil {
		r.Obstacle = cloud.Obstacle{Why: "what holds it could not be read: " + err.Error(), Patience: cloudPatience}
		return
	}
	_, hasContent := namespace.condition("NamespaceContentRemaining")
	if why, failed := namespace.condition("NamespaceDeletionContentFailure"); failed {
		r.Obstacle = cloud.Obstacle{Why: why, Patience: cloudPatience}
	} else if why, down := namespace.condition("NamespaceDeletionDiscoveryFailure"); down && !hasContent {
		r.Obstacle = cloud.Obstacle{Why: "an API of the cluster is down, which holds every deleted namespace, so mend or remove its APIService: " + why, Patience: apiPatience}
	} else if len(namespace.Finalizers) > 0 && !hasContent {
		r.Obstacle = cloud.Obstacle{Why: "it has the finalizer " + namespace.Finalizers[0] + ", so mend whatever should remove that", Patience: cloudPatience}
	}
}

// findStuckPods finds those whose node will never report their end.
func (p *provider) findStuckPods(ctx context.Context, r *cloud.Resource) error {
	all, err := p.listAll(ctx, pods.in(r.ID), whole)
	if err != nil {
		return err
	}
	r.Remedies = append(r.Remedies, p.stripping(pods, all)...)
	var stranded []*object
	isDead := map[string]bool{}
	for _, pod := range all {
		overdue := !pod.Deleted.IsZero() && p.since(pod.Deleted) >= nodePatience
		name := pod.Spec.NodeName
		if !overdue || name == "" {
			continue
		}
		if _, asked := isDead[name]; !asked {
			node, err := p.get(ctx, nodes.at("", name), whole)
			if err != nil && !isGone(err) {
				return err
			}
			_, ready := node.condition("Ready")
			isDead[name] = !ready
		}
		if isDead[name] {
			stranded = append(stranded, pod)
		}
	}
	if len(stranded) > 0 {
		r.Remedies = append(r.Remedies, cloud.Remedy{
			Change:  cloud.Change{Op: cloud.ForcePods, Arg: strings.Join(namesOf(stranded), ", "), Parts: partsOf(pods, stranded)},
			Command: cloud.Command(append([]string{"kubectl", "delete", "pod", "--force", "-n", r.ID}, namesOf(stranded)...)...),
		})
	}
	return nil
}

func (p *provider) findFinalizers(ctx context.Context, namespace *object, r *cloud.Resource) error {
	message, _ := namespace.condition("NamespaceContentRemaining")
	var errs []error
	for _, found := range remaining.FindAllStringSubmatch(message, -1) {
		c, err := p.collectionOf(ctx, found[1], found[2])
		if c == pods {
			continue
		}
		var all []*object
		if err == nil {
			all, err = p.listAll(ctx, c.in(r.ID), metadataListOnly)
		}
		errs = append(errs, err)
		r.Remedies = append(r.Remedies, p.stripping(c, all)...)
		for _, o := range all {
			if guard := guardOf(c, o); guard != "" && !o.Deleted.IsZero() {
				r.Obstacle = cloud.Obstacle{Patience: cloudPatience,
					Why: c.name() + " " + o.Name + " has the finalizer " + guard + ", which may guard a real disk or balancer, so mend whatever should remove that"}
			}
		}
	}
	return errors.Join(errs...)
}

// collectionOf asks a group for its version.
func (p *provider) collectionOf(ctx context.Context, plural, group string) (collection, error) {
	if group == "" {
		return collection{"v1", plural}, nil
	}
	reply, err := ask[struct{ PreferredVersion struct{ Version string } }](ctx, p.client, request{method: http.MethodGet, path: "/apis/" + group, accept: whole})
	return collection{group + "/" + reply.PreferredVersion.Version, plural}, err
}

// name is as kubectl takes it.
func (c collection) name() string { return strings.TrimSuffix(c.plural+"."+c.group(), ".") }

// guardOf returns a finalizer of the object that must never be stripped, or "".
func guardOf(c collection, o *object) string {
	guardedType := slices.Contains(guardedTypes, c.plural) || guardedDomains.MatchString(c.group())
	for _, finalizer := range o.Finalizers {
		if !slices.Contains(harmlessFinalizer, finalizer) && (guardedType || guardedDomains.MatchString(finalizer)) {
			return finalizer
		}
	}
	return ""
}

// stripping returns the remedy, if any, for the objects whose operator has had its time.
func (p *provider) stripping(c collection, objects []*object) []cloud.Remedy {
	abandoned := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool {
		waitedFor := !o.Deleted.IsZero() && p.since(o.Deleted) > operatorPatience
		return !waitedFor || len(o.Finalizers) == 0 || guardOf(c, o) != ""
	})
	if len(abandoned) == 0 {
		return nil
	}
	names := namesOf(abandoned)
	return []cloud.Remedy{{
		Change:  cloud.Change{Op: cloud.RemoveFinalizers, Arg: c.name() + " " + strings.Join(names, ", "), Parts: partsOf(c, abandoned)},
		Command: cloud.Command(append([]string{"kubectl", "patch", "-n", abandoned[0].Namespace, "--type=merge", "-p", `{"metadata":{"finalizers":[]}}`, c.name()}, names...)...),
	}}
}

func namesOf(objects []*object) (names []string) {
	for _, o := range objects {
		names = append(names, o.Name)
	}
	return names
}
