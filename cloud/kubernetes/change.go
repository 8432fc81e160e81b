package kubernetes

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// An agent that has nothing to do lives out its pod's grace, which is 30 s or more. A
	// workload whose data stays is given the time to write that down.
	briefGrace, graceForData = 1, 10
	// orphanPatience is how long the garbage collector gets to let a StatefulSet go.
	orphanPatience, orphanPoll = 10 * time.Second, 100 * time.Millisecond
)

type deleteOptions struct {
	Preconditions struct {
		UID string `json:"uid"`
	} `json:"preconditions"`
	Propagation string `json:"propagationPolicy,omitempty"`
	Grace       *int   `json:"gracePeriodSeconds,omitempty"`
}

// leavingPods is how a StatefulSet is deleted.
var leavingPods = deleteOptions{Propagation: "Orphan"}

// metaPatch is refused if the object has another UID or, if one is given, another version.
type metaPatch struct {
	UID     string `json:"uid"`
	Version string `json:"resourceVersion,omitempty"`
	// A nil value removes an annotation.
	Annotations map[string]*string `json:"annotations,omitempty"`
	Finalizers  []string           `json:"finalizers,omitzero"`
}

func (p *provider) patch(ctx context.Context, address string, patch metaPatch) error {
	if patch.UID == "" {
		return cloud.Errorf(cloud.Failed, "the UID of %s is not known", address)
	}
	return change(ctx, p.client, http.MethodPatch, address, map[string]metaPatch{"metadata": patch})
}

func (p *provider) remove(ctx context.Context, address, uid string, options deleteOptions) error {
	if uid == "" {
		return cloud.Errorf(cloud.Failed, "the UID of %s is not known", address)
	}
	options.Preconditions.UID = uid
	return change(ctx, p.client, http.MethodDelete, address, options)
}

// eachPart changes some objects, by their addresses and UIDs. One that has gone is no failure.
func eachPart(parts map[string]string, do func(address, uid string) error) error {
	_, errs := cloud.InParallel(changesAtOnce, slices.Sorted(maps.Keys(parts)), func(address string) (struct{}, error) {
		return struct{}{}, do(address, parts[address])
	})
	return cmp.Or(slices.DeleteFunc(errs, isGone)...)
}

func (p *provider) removeAll(ctx context.Context, parts map[string]string, options deleteOptions) error {
	return eachPart(parts, func(address, uid string) error { return p.remove(ctx, address, uid, options) })
}

func partsOf(c collection, objects []*object) map[string]string {
	parts := map[string]string{}
	for _, o := range objects {
		parts[c.at(o.Namespace, o.Name)] = o.UID
	}
	return parts
}

func (p *provider) Delete(ctx context.Context, batch []cloud.Deletion) []error {
	errs := make([]error, len(batch))
	for i, deletion := range batch {
		errs[i] = p.deleteOne(ctx, deletion.Resource)
	}
	return errs
}

func (p *provider) deleteOne(ctx context.Context, r cloud.Resource) error {
	switch r.Kind {
	case cloud.Volume:
		if !r.Retained {
			return nil // it follows its claim
		}
		return p.setPolicy(ctx, r, policyDelete, nil)
	case cloud.StatefulSet:
		err := p.remove(ctx, addressOf(r.Ref()), r.Serial, leavingPods)
		// That is how a dead webhook refuses, and no wait until the deadline would mend it.
		if cloud.CodeOf(err) == "InternalError" {
			return cloud.Errorf(cloud.InUse, "%v", err)
		}
		return err
	case cloud.Namespace:
		left, err := p.listAll(ctx, statefulSets.in(r.ID), metadataListOnly)
		if err != nil {
			return err
		}
		if left = applicationsAmong(left); len(left) > 0 {
			return cloud.Errorf(cloud.InUse, "it still has the StatefulSet %s, whose units would run their stop hook", left[0].Name)
		}
	default:
	}
	return p.remove(ctx, addressOf(r.Ref()), r.Serial, deleteOptions{})
}

func (p *provider) Apply(ctx context.Context, r cloud.Resource, c cloud.Change) error {
	annotations := map[string]*string{}
	for key, value := range c.Tags {
		annotations[key] = &value
		if c.Op == cloud.RemoveTags {
			annotations[key] = nil
		}
	}
	switch c.Op {
	case cloud.PutTags, cloud.RemoveTags:
		return p.patch(ctx, addressOf(r.Ref()), metaPatch{UID: r.Serial, Annotations: annotations})
	case cloud.SetTags:
		return p.setPolicy(ctx, r, policyRetain, annotations)
	case cloud.EndPods:
		return p.endPods(ctx, r)
	case cloud.ForcePods:
		return p.removeAll(ctx, c.Parts, deleteOptions{Grace: new(0)})
	case cloud.RemoveFinalizers:
		// Nobody can add a finalizer to an object that is being deleted, so these are the ones that were judged.
		return eachPart(c.Parts, func(address, uid string) error {
			return p.patch(ctx, address, metaPatch{UID: uid, Finalizers: []string{}})
		})
	default:
		return cloud.Errorf(cloud.Failed, "Kubernetes has no %s", c.Op)
	}
}

// endPods does at once what Kubernetes would do to a deleted namespace in two or three rounds.
func (p *provider) endPods(ctx context.Context, namespace cloud.Resource) error {
	// Juju may have made one again, just before the namespace was deleted. Now it no longer can.
	for giveUp := time.Now().Add(orphanPatience); ; {
		late, err := p.contentsOf(ctx, namespace, statefulSets, metadataListOnly)
		if err != nil {
			return err
		}
		if late = applicationsAmong(late); len(late) == 0 {
			break
		}
		if time.Now().After(giveUp) {
			return cloud.Errorf(cloud.Transient, "the StatefulSet %s has not gone", late[0].Name)
		}
		late = slices.DeleteFunc(late, func(o *object) bool { return !o.Deleted.IsZero() })
		if err := p.removeAll(ctx, partsOf(statefulSets, late), leavingPods); err != nil {
			return err
		}
		time.Sleep(orphanPoll)
	}
	running, err := p.contentsOf(ctx, namespace, pods, metadataListOnly)
	if err != nil {
		return err
	}
	claimed, err := p.contentsOf(ctx, namespace, claims, whole)
	if err != nil {
		return err
	}
	grace := briefGrace
	if slices.ContainsFunc(claimed, func(claim *object) bool { return p.mayOutlive(ctx, claim) }) {
		grace = graceForData
	}
	if err := p.removeAll(ctx, partsOf(pods, running), deleteOptions{Grace: &grace}); err != nil {
		return err
	}
	return p.removeAll(ctx, partsOf(claims, claimed), deleteOptions{})
}

// contentsOf lists part of a namespace, and then makes sure that this is still the one that was deleted.
func (p *provider) contentsOf(ctx context.Context, namespace cloud.Resource, c collection, accept string) ([]*object, error) {
	found, err := p.listAll(ctx, c.in(namespace.ID), accept)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	now, err := p.get(ctx, addressOf(namespace.Ref()), metadataOnly)
	if err != nil {
		return nil, err
	}
	if now.UID != namespace.Serial || now.Deleted.IsZero() {
		return nil, cloud.Errorf(cloud.Failed, "namespace %s is not the one that was deleted", namespace.ID)
	}
	return found, nil
}

// mayOutlive reports whether a claim's data may stay when the claim goes.
func (p *provider) mayOutlive(ctx context.Context, claim *object) bool {
	if claim.Spec.VolumeName == "" {
		return false
	}
	volume, err := p.get(ctx, volumes.at("", claim.Spec.VolumeName), whole)
	return err != nil || volume.Spec.Policy != policyDelete
}
