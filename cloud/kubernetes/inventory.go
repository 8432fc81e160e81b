package kubernetes

import (
	"context"
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// backendLabel is on what a model keeps in a secret backend.
const backendLabel = "secrets.juju.is/model-id"

func isInBackend(kind cloud.Kind) bool {
	return slices.Contains([]cloud.Kind{cloud.Secret, cloud.ServiceAccount, cloud.NamespaceRole, cloud.RoleBinding}, kind)
}

func isWebhook(kind cloud.Kind) bool {
	return kind == cloud.MutatingWebhook || kind == cloud.ValidatingWebhook
}

// needsSpec reports whether a kind's metadata tells too little.
func needsSpec(kind cloud.Kind) bool {
	return kind == cloud.Namespace || kind == cloud.Volume || isWebhook(kind)
}

func offeredKinds() []cloud.Kind {
	return slices.DeleteFunc(cloud.Kinds(), func(kind cloud.Kind) bool { return collections[kind] == collection{} })
}

// surroundings are what a volume's links rest on. What has gone is absent.
type surroundings struct {
	namespaces map[string]*object
	// claims holds the labels and annotations of each claim, by its UID.
	claims map[string]map[string]string
}

func (s surroundings) addClaim(claim *object) {
	marks := map[string]string{}
	maps.Copy(marks, claim.Labels)
	maps.Copy(marks, withoutCopies(cloud.Volume, claim.Annotations))
	s.claims[claim.UID] = marks
}

// Inventory lists the namespaces last. So a role whose namespace is not listed has none,
// and is not that of a model which was added in between.
func (p *provider) Inventory(ctx context.Context) cloud.Inventory {
	inventory := cloud.Inventory{Scope: p.scope, Unread: map[cloud.Kind]error{}}
	around := surroundings{namespaces: map[string]*object{}, claims: map[string]map[string]string{}}
	kinds := slices.DeleteFunc(offeredKinds(), func(kind cloud.Kind) bool { return kind == cloud.Namespace })
	listed, errs := cloud.InParallel(readsAtOnce, kinds, func(kind cloud.Kind) ([]*object, error) {
		found, err := p.listKind(ctx, kind)
		if kind == cloud.Volume && err == nil {
			err = p.list(ctx, claims.in(""), metadataListOnly, "", around.addClaim)
		}
		return found, err
	})
	all, err := p.listKind(ctx, cloud.Namespace)
	for _, namespace := range all {
		around.namespaces[namespace.Name] = namespace
	}
	kinds = append(kinds, cloud.Namespace)
	listed = append(listed, all)
	errs = append(errs, err)

	for i, kind := range kinds {
		if errs[i] == nil && err != nil {
			errs[i] = err // nothing can be placed without the namespaces
		}
		if errs[i] != nil {
			inventory.Unread[kind] = errs[i]
			continue
		}
		for _, o := range listed[i] {
			if around.isOfInterest(kind, o) {
				inventory.Resources = append(inventory.Resources, p.describe(ctx, kind, o, around))
			}
		}
		listed[i] = nil
	}
	inventory.Clock = p.now()
	return inventory
}

// listKind keeps of a page only what may concern a model, since a cluster can have very many roles.
func (p *provider) listKind(ctx context.Context, kind cloud.Kind) (found []*object, err error) {
	accept, selector := metadataListOnly, ""
	if needsSpec(kind) {
		accept = whole
	}
	if isInBackend(kind) {
		selector = backendLabel
	}
	err = p.list(ctx, collections[kind].in(""), accept, selector, func(o *object) {
		if needsSpec(kind) || o.isMarked() {
			kept := *o // lets go of its page
			kept.Annotations = withoutCopies(kind, o.Annotations)
			found = append(found, &kept)
		}
	})
	return found, err
}

func (s surroundings) isJujus(namespace string) bool {
	return s.namespaces[namespace] != nil && s.namespaces[namespace].isMarked()
}

func (s surroundings) isOfInterest(kind cloud.Kind, o *object) bool {
	if kind == cloud.StatefulSet {
		return o.runsUnits() && s.isJujus(o.Namespace)
	}
	if !isInBackend(kind) {
		return true
	}
	// What a model keeps in its own namespace goes with that.
	model, home := o.Labels[backendLabel], s.namespaces[o.Namespace]
	atHome := home != nil && slices.Contains(slices.Collect(maps.Values(home.Annotations)), model)
	return model != "" && !atHome
}

func (p *provider) describe(ctx context.Context, kind cloud.Kind, o *object, around surroundings) cloud.Resource {
	r := o.resource(kind)
	switch kind {
	case cloud.Namespace:
		r.Status = o.Status.Phase
		if r.State == cloud.Deleting && o.isMarked() {
			p.findWaysOut(ctx, o, &r)
		}
	case cloud.Volume:
		around.describeVolume(o, &r)
	case cloud.StatefulSet:
		r.Links = []cloud.Link{{Type: cloud.Inside, To: namespaceRef(o.Namespace)}}
		r.Remedies = p.stripping(statefulSets, []*object{o})
	default:
		r.Links = callsOf(o)
	}
	return r
}

func callsOf(o *object) (calls []cloud.Link) {
	for _, webhook := range o.Webhooks {
		call := cloud.Link{Type: cloud.Calls, To: namespaceRef(webhook.ClientConfig.Service.Namespace)}
		if !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Observe asks for each object by name, so that only the server's own 404 proves one gone.
func (p *provider) Observe(ctx context.Context, kind cloud.Kind, ids []string) (map[string]cloud.Resource, error) {
	found := map[string]cloud.Resource{}
	if collections[kind] == (collection{}) {
		return found, nil
	}
	resources, errs := cloud.InParallel(readsAtOnce, ids, func(id string) (cloud.Resource, error) {
		return p.read(ctx, cloud.Ref{Kind: kind, ID: id})
	})
	for i, err := range errs {
		if err == nil {
			found[ids[i]] = resources[i]
		} else if !isGone(err) {
			return nil, err
		}
	}
	return found, nil
}

func (p *provider) read(ctx context.Context, ref cloud.Ref) (cloud.Resource, error) {
	accept := metadataOnly
	if needsSpec(ref.Kind) {
		accept = whole
	}
	o, err := p.get(ctx, addressOf(ref), accept)
	if err != nil {
		return cloud.Resource{}, err
	}
	around, err := p.surroundingsOf(ctx, o)
	if err != nil {
		return cloud.Resource{}, err
	}
	return p.describe(ctx, ref.Kind, o, around), nil
}

// surroundingsOf reads a volume's claim, and the namespace of that.
func (p *provider) surroundingsOf(ctx context.Context, volume *object) (surroundings, error) {
	around := surroundings{namespaces: map[string]*object{}, claims: map[string]map[string]string{}}
	ref := volume.Spec.Claim
	if ref.UID == "" {
		return around, nil
	}
	if claim, err := p.get(ctx, claims.at(ref.Namespace, ref.Name), metadataOnly); err == nil {
		around.addClaim(claim)
	} else if !isGone(err) {
		return around, err
	}
	if namespace, err := p.get(ctx, namespaces.at("", ref.Namespace), metadataOnly); err == nil {
		around.namespaces[ref.Namespace] = namespace
	} else if !isGone(err) {
		return around, err
	}
	return around, nil
}
