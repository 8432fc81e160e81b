package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// Claim is what ties one resource to a model's workload. The zero Claim is nothing.
type Claim struct {
	Model string
	// Evidence is ByHint if it is not the model's alone, and then Why says so.
	Evidence, Why string
	// Also is further evidence that --include must cover: that of an address
	// or snapshot with no mark, or of what bears one.
	Also string
	Via  cloud.Ref
	// After is what must be gone first. With is what may go later, but must not stay.
	After, With []cloud.Ref
	// Along are the ports that the cloud deletes with it.
	Along []cloud.Ref
}

// Missing returns the --include words that it takes besides these, joined by commas.
func (c Claim) Missing(included []string) string {
	words := sorted([]string{evidence[c.Evidence].Include, evidence[c.Also].Include})
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return slices.Contains(included, word) }), ",")
}

// Needs returns the kinds without whose listing the claim may be wrong.
func (c Claim) Needs() []cloud.Kind {
	return slices.Concat(evidence[c.Evidence].Workload, evidence[c.Also].Workload)
}

// KindsFor returns the workload's kinds that these --include words need listed.
func KindsFor(included []string) []cloud.Kind {
	var needed []cloud.Kind
	for _, row := range evidence {
		if slices.Contains(included, row.Include) {
			needed = append(needed, row.Workload...)
		}
	}
	return slices.DeleteFunc(cloud.Kinds(), func(kind cloud.Kind) bool { return !kind.OfWorkload() || !slices.Contains(needed, kind) })
}

func hint(model, why string) Claim {
	if model == "" {
		return Claim{}
	}
	return Claim{Model: model, Evidence: ByHint, Why: why}
}

// Claim judges a resource. Juju's own mark on it decides first, except on a kind that Juju never makes.
func (w *Workload) Claim(r *cloud.Resource) Claim {
	made, marked := w.made[r.Ref()]
	model := w.modelOf(made)
	if len(w.resources) == 0 || !marked && !r.Kind.OfWorkload() && r.Kind != cloud.Address && r.Kind != cloud.Snapshot {
		return Claim{}
	}
	switch mark := MarkOf(w.cloud, r); {
	case mark != Mark{} && !r.Kind.OfWorkload():
		return Claim{}
	case mark != Mark{} && (model == "" || mark.Model != model):
		return hint(mark.Model, "Juju never makes this kind, so its model tag is some tool's copy")
	case !marked && r.Kind == cloud.Address:
		return w.borrowed(r, ByAddress, w.BalancersOf(r))
	case !marked && r.Kind == cloud.Snapshot:
		return w.borrowed(r, BySnapshot, w.partsOf(r))
	case model == "":
		return w.hintAt(r)
	}
	c := Claim{Model: model, Evidence: made.evidence}
	if why := cmp.Or(w.otherUse(r, model), w.tie(r, &c)); why != "" {
		return hint(model, why)
	}
	c.After = append(c.After, w.InstancesOf(model)...) // a live cluster still uses it, or would make it anew
	for _, port := range w.linkedTo[r.Ref()] {
		if r.Kind == cloud.LoadBalancer && port.Kind == cloud.Port {
			c.Along = append(c.Along, port.Ref())
		}
	}
	return c
}

// hintAt finds the model that something of no known cluster stands next to.
func (w *Workload) hintAt(r *cloud.Resource) Claim {
	for _, cluster := range clustersOn(r) {
		if model := w.placed[cluster]; model != "" {
			return hint(model, "the model's cluster uses it, and did not make it")
		}
	}
	for _, model := range slices.Sorted(maps.Keys(w.notes)) {
		if slices.Contains(w.notes[model].Clusters, w.made[r.Ref()].cluster) {
			return hint(model, "its cluster led to the model's machines alone, and now leads elsewhere")
		}
	}
	var models []string
	for _, server := range w.serversOf(r) {
		models = append(models, w.owner(server))
	}
	if models = slices.Compact(models); len(models) != 1 {
		return Claim{}
	}
	return hint(models[0], "it serves the model's machines, but nothing proves that the model's cluster made it")
}

// borrowed judges an address or a snapshot that has no mark, by what bears it.
func (w *Workload) borrowed(r *cloud.Resource, word string, bearers []*cloud.Resource) Claim {
	if len(bearers) != 1 || r.Manager != "" {
		return Claim{}
	}
	bearer := w.Claim(bearers[0])
	if evidence[bearer.Evidence].Workload == nil {
		return Claim{}
	}
	c := Claim{Model: bearer.Model, Evidence: word, Also: bearer.Evidence, Via: bearers[0].Ref(), With: []cloud.Ref{bearers[0].Ref()}}
	if r.Kind == cloud.Address {
		c.After = c.With
	}
	return c
}

// otherUse says how something that is not the model's has a share in r, if it does.
func (w *Workload) otherUse(r *cloud.Resource, model string) string {
	for _, cluster := range clustersOn(r) {
		if w.placed[cluster] != model {
			return "it is shared with cluster " + cluster
		}
	}
	if len(taggedClusters(r, "")) != len(taggedClusters(r, "owned")) {
		return "its cluster's tag says that it is shared"
	}
	for _, listener := range r.Contents.Listeners {
		if len(clustersOfListener(listener)) == 0 && (listener.Name != r.Name || w.made[r.Ref()].model == "") {
			return "it has a listener that is not the cluster's: " + listener.Name
		}
	}
	for _, member := range r.Contents.Members {
		if member.Ref.Kind != cloud.Role && !w.isOutdated(r, member) && w.isStranger(member, model, r.Contents.Whole) {
			return "it serves " + strings.TrimSpace(cmp.Or(member.Ref.ID, member.Name+" "+member.Address)) + ", which is not known to be the model's"
		}
	}
	users := w.serversOf(r)
	for _, user := range w.linkedTo[r.Ref()] {
		if user.Kind == cloud.Instance {
			users = append(users, user.Ref())
		}
		if user.Kind == cloud.Port {
			users = append(users, w.serversOf(user)...)
		}
	}
	if i := slices.IndexFunc(users, func(ref cloud.Ref) bool { return w.owner(ref) != model }); i >= 0 {
		return "it has been handed on to " + users[i].String() + ", which is not the model's"
	}
	for _, ref := range r.Linked(cloud.AssociatedWith) {
		if port := w.byRef[ref]; port != nil && (len(port.Linked(cloud.PartOf)) == 0 || len(w.BalancersOf(r)) == 0) {
			return "it is on " + ref.String() + ", which none of the cluster's balancers is known to have made"
		}
	}
	return ""
}

// isStranger judges a member. A sample does not tell what is vacant.
func (w *Workload) isStranger(member cloud.Member, model string, whole bool) bool {
	if member.Ref.ID != "" {
		return w.owner(member.Ref) != model
	}
	for _, name := range ShortNames(cloud.Instance, member.Name) {
		if name.UUID != "" {
			return !strings.HasSuffix(model, name.UUID)
		}
	}
	return whole && !member.Vacant && !slices.Contains(w.notes[model].Addresses, member.Address)
}

// tie fills in what r goes after and with. It says why not, if one of them is not the model's.
func (w *Workload) tie(r *cloud.Resource, c *Claim) (why string) {
	for _, other := range w.holdersOf(r) {
		held := w.Claim(other)
		if held.Model != c.Model || held.Evidence == ByHint {
			return "it serves " + other.Ref().String() + ", which is not the model's alone"
		}
		c.After, c.Also = append(c.After, other.Ref()), cmp.Or(c.Also, held.Also)
	}
	for _, part := range w.partsOf(r) {
		made, marked := w.made[part.Ref()]
		switch {
		case !marked && part.Kind == cloud.Address && MarkOf(w.cloud, part) == Mark{} && w.otherUse(part, c.Model) == "":
			c.Also = ByAddress
		case w.modelOf(made) != c.Model || MarkOf(w.cloud, part).Released || w.otherUse(part, c.Model) != "":
			return "it is tied to " + part.Ref().String() + ", which is not the model's alone"
		}
		c.With = append(c.With, part.Ref())
	}
	return ""
}

// holdersOf returns what has a use for r, instances aside.
func (w *Workload) holdersOf(r *cloud.Resource) []*cloud.Resource {
	holders := w.BalancersOf(r)
	for _, user := range w.linkedTo[r.Ref()] {
		if user.Kind == cloud.InstanceProfile {
			holders = append(holders, user)
		}
	}
	for _, member := range r.Contents.Members {
		if member.Ref.Kind == cloud.Role {
			holders = append(holders, cmp.Or(w.byRef[member.Ref], &cloud.Resource{Kind: cloud.Role, ID: member.Ref.ID}))
		}
	}
	if name := w.made[r.Ref()].balancer; name != "" && r.Kind != cloud.LoadBalancer {
		for _, b := range w.balancers {
			if _, tagged := b.Tags[name]; tagged || b.Name == name {
				holders = append(holders, b)
			}
		}
	}
	return holders
}

// partsOf returns what r's delete would cut off, or what r is no use without.
func (w *Workload) partsOf(r *cloud.Resource) (parts []*cloud.Resource) {
	for _, ref := range r.Linked(cloud.Uses, cloud.Pins, cloud.CopyOf) {
		if w.byRef[ref] != nil {
			parts = append(parts, w.byRef[ref])
		}
	}
	if r.Kind != cloud.LoadBalancer {
		return parts
	}
	for _, near := range w.around(r) {
		if near.Kind != cloud.Port {
			parts = append(parts, near)
			continue
		}
		for _, address := range w.linkedTo[near.Ref()] {
			if address.Kind == cloud.Address && address.Manager == "" {
				parts = append(parts, address)
			}
		}
	}
	return parts
}

// around returns a balancer's ports, target groups and Elastic IPs.
func (w *Workload) around(b *cloud.Resource) []*cloud.Resource {
	near := slices.Clone(w.linkedTo[b.Ref()])
	for _, ref := range b.Linked(cloud.ListensOn) {
		if r := w.byRef[ref]; r != nil && !slices.Contains(near, r) {
			near = append(near, r)
		}
	}
	return near
}

// BalancersOf returns the balancers that a port or target group is part of, or
// that hold a group or an address, themselves or through their ports.
func (w *Workload) BalancersOf(r *cloud.Resource) (balancers []*cloud.Resource) {
	near := slices.Clone(w.linkedTo[r.Ref()])
	for _, ref := range r.Linked(cloud.PartOf, cloud.AssociatedWith) {
		near = append(near, w.byRef[ref])
	}
	for _, other := range near {
		switch {
		case other == nil:
		case other.Kind == cloud.LoadBalancer:
			balancers = append(balancers, other)
		case other.Kind == cloud.Port && (r.Kind == cloud.SecurityGroup || r.Kind == cloud.Address):
			balancers = append(balancers, w.BalancersOf(other)...)
		}
	}
	slices.SortFunc(balancers, func(a, b *cloud.Resource) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(balancers)
}
