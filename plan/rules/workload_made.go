package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Made is what ties one resource to a model's workload. The zero value is nothing.
type Made struct {
	Model string
	// Evidence is plan.EvidenceHint if it is not the model's alone, and then Why says so.
	Evidence plan.Evidence
	Why      string
	// Unexplained marks a hint that holds the name of the model's cluster, and that nothing
	// shows to be anyone else's. It is never taken, and the model is not gone while it stays.
	Unexplained bool
	// Likely means that only volumes tie its cluster to the model, so it also takes the word for what is not proven.
	Likely bool
	// Also is further evidence that --include must cover: that of an address
	// or snapshot with no signature, or of its parent.
	Also plan.Evidence
	Via  cloud.Ref
	// After is what must be gone first. With is what may go later, but must not stay.
	After, With []cloud.Ref
	// Along are the ports that the cloud deletes with it.
	Along []cloud.Ref
}

// Missing returns the --include words that it takes besides these, joined by commas.
func (c Made) Missing(included []string) string {
	words := list.Set([]string{evidence[c.Evidence].include, evidence[c.Also].include})
	if c.Likely {
		words = list.Set(words, []string{evidence[plan.EvidenceShortName].include})
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return slices.Contains(included, word) }), ",")
}

// needs returns the kinds without whose listing it may be wrong.
func (c Made) needs() []cloud.Kind {
	return slices.Concat(evidence[c.Evidence].workload, evidence[c.Also].workload)
}

func hint(model, why string) Made {
	if model == "" {
		return Made{}
	}
	return Made{Model: model, Evidence: plan.EvidenceHint, Why: why}
}

func unexplainedHint(model, why string) Made {
	c := hint(model, why)
	c.Unexplained = model != ""
	return c
}

// judge says whose workload made r. Juju's own signature decides first, except on a kind that Juju never makes.
func (w *Workload) judge(r *cloud.Resource) Made {
	made, signed := w.made[r.Ref()]
	model := w.modelOf(made)
	if len(w.resources) == 0 {
		return Made{}
	}
	signature := w.cloud.signature(r)
	if signature != (Signature{}) && !r.Kind.OfWorkload() {
		return Made{}
	}
	isOwn := model != "" && signature.Model == model
	if signature != (Signature{}) && !isOwn {
		return hint(signature.Model, "Juju never makes this kind, so its model tag is some tool's copy")
	}
	if !signed {
		return w.judgeUnsigned(r)
	}
	if model == "" && w.named[made.cluster] != "" {
		return unexplainedHint(w.named[made.cluster], "the model's cluster made it, and has a machine that is not proven the model's")
	}
	if model == "" {
		return w.hintAt(r)
	}
	if why := w.otherUse(r, model); why != "" {
		return hint(model, why)
	}
	if why := w.unknownUse(r, model); why != "" {
		return unexplainedHint(model, why)
	}
	c := Made{Model: model, Evidence: made.evidence, Likely: w.likely[made.cluster]}
	if why := w.tie(r, &c); why != "" {
		return hint(model, why)
	}
	c.After = append(c.After, list.Map(w.instances[model], (*cloud.Resource).Ref)...) // a live cluster still uses it, or would make it anew
	for _, port := range w.linkedTo[r.Ref()] {
		if r.Kind == cloud.LoadBalancer && port.Kind == cloud.Port {
			c.Along = append(c.Along, port.Ref())
		}
	}
	return c
}

// judgeUnsigned judges what has none of the signatures of a makerRow.
func (w *Workload) judgeUnsigned(r *cloud.Resource) Made {
	model, cluster := w.modelNamedIn(r)
	if why := w.cloud.whyBackup(r); why != "" {
		return hint(model, why+", so its cluster's tag is a copy")
	}
	var c Made
	if r.Kind == cloud.Address {
		c = w.byParent(r, plan.EvidenceAddress, w.balancersOf(r))
	}
	if r.Kind == cloud.Snapshot {
		c = w.byParent(r, plan.EvidenceSnapshot, w.partsOf(r))
	}
	if c.Model != "" {
		return c
	}
	if model == "" && r.Kind.OfWorkload() {
		return w.hintAt(r)
	}
	if model == "" {
		return Made{}
	}
	if why := w.otherUse(r, model); why != "" && r.Kind != cloud.Instance {
		return hint(model, why)
	}
	return unexplainedHint(model, "it bears the name of the model's cluster, "+cluster+", and reaper does not know what made it")
}

// hintAt finds the model that something of no known cluster stands next to.
func (w *Workload) hintAt(r *cloud.Resource) Made {
	for _, cluster := range w.clustersOn(r) {
		if model := w.placed[cluster]; model != "" {
			return hint(model, "the model's cluster uses it, and did not make it")
		}
	}
	if models := w.notedBy[w.made[r.Ref()].cluster]; len(models) > 0 {
		return hint(slices.Min(models), "its cluster led to the model's machines alone, and now leads elsewhere")
	}
	models := slices.Compact(list.Map(w.serversOf(r), w.owner))
	if len(models) != 1 {
		return Made{}
	}
	return hint(models[0], "it serves the model's machines, but nothing proves that the model's cluster made it")
}

// byParent judges an address or a snapshot that has no signature.
func (w *Workload) byParent(r *cloud.Resource, word plan.Evidence, parents []*cloud.Resource) Made {
	if len(parents) != 1 || r.Manager != "" {
		return Made{}
	}
	parent := w.judge(parents[0])
	if evidence[parent.Evidence].workload == nil {
		return Made{}
	}
	c := Made{Model: parent.Model, Evidence: word, Also: parent.Evidence, Likely: parent.Likely, Via: parents[0].Ref(), With: []cloud.Ref{parents[0].Ref()}}
	if r.Kind == cloud.Address {
		c.After = c.With
	}
	return c
}

// otherUse says how something that is not the model's has a share in r, if it does.
func (w *Workload) otherUse(r *cloud.Resource, model string) string {
	for _, cluster := range w.clustersOn(r) {
		if w.placed[cluster] != model {
			return "it is shared with cluster " + cluster
		}
	}
	if len(taggedClusters(r, "")) != len(taggedClusters(r, "owned")) {
		return "its cluster's tag says that it is shared"
	}
	for _, listener := range r.Contents.Listeners {
		byCluster := len(w.clustersOn(&cloud.Resource{Contents: cloud.Contents{Listeners: []cloud.Listener{listener}}})) > 0
		byIntegrator := listener.Name == r.Name && w.made[r.Ref()].model != ""
		if !byCluster && !byIntegrator {
			return "it has a listener that is not the cluster's: " + listener.Name
		}
	}
	for _, member := range r.Contents.Members {
		if !isUnseen(member) && w.isStranger(r, member, model) {
			return servesStranger(member)
		}
	}
	users := w.usersOf(r)
	if i := slices.IndexFunc(users, func(ref cloud.Ref) bool { return w.owner(ref) != model }); i >= 0 {
		return "it has been handed on to " + users[i].String() + ", which is not the model's"
	}
	for _, ref := range r.Linked(cloud.AssociatedWith) {
		if port := w.byRef[ref]; port != nil && len(port.Linked(cloud.PartOf)) == 0 {
			return "it is on " + ref.String() + ", which none of the cluster's balancers is known to have made"
		}
	}
	return ""
}

// unknownUse says why r may be another's too, although nothing shows that it is.
func (w *Workload) unknownUse(r *cloud.Resource, model string) string {
	if w.hasTwin(r) {
		return "another volume claims to be the same persistent volume, and nothing tells which is the copy"
	}
	for _, member := range r.Contents.Members {
		if isUnseen(member) && w.isStranger(r, member, model) {
			return servesStranger(member)
		}
	}
	return ""
}

// usersOf returns the instances that r serves, or that use it.
func (w *Workload) usersOf(r *cloud.Resource) []cloud.Ref {
	users := w.serversOf(r)
	for _, user := range w.linkedTo[r.Ref()] {
		if user.Kind == cloud.Instance {
			users = append(users, user.Ref())
		}
		if user.Kind == cloud.Port {
			users = append(users, w.serversOf(user)...)
		}
	}
	return users
}

// isUnseen reports whether a member is an address behind which nothing shows, such as a pod's.
func isUnseen(member cloud.Member) bool { return member.Ref.ID == "" && member.Address != "" }

func servesStranger(member cloud.Member) string {
	return "it serves " + strings.TrimSpace(cmp.Or(member.Ref.ID, member.Name+" "+member.Address)) + ", which is not known to be the model's"
}

// isStranger judges one of r's members. A listing does not tell what is vacant.
func (w *Workload) isStranger(r *cloud.Resource, member cloud.Member, model string) bool {
	if member.Ref.Kind == cloud.Role || w.isOutdated(r, member) {
		return false
	}
	if member.Ref.ID != "" {
		return w.owner(member.Ref) != model
	}
	for _, name := range readAll(shortForms[cloud.Instance], member.Name) {
		if name.UUID != "" {
			return !strings.HasSuffix(model, name.UUID)
		}
	}
	runsPod := func(node *cloud.Resource) bool { return slices.Contains(w.cloud.podAddresses(node), member.Address) }
	if slices.ContainsFunc(w.instances[model], runsPod) || slices.Contains(w.notes[model].Addresses, member.Address) {
		return false
	}
	return r.Contents.Whole && !member.Vacant
}

// tie fills in what r goes after and with. It says why not, if one of them is not the model's.
func (w *Workload) tie(r *cloud.Resource, c *Made) (why string) {
	for _, port := range r.Linked(cloud.AssociatedWith) {
		if w.byRef[port] != nil && len(w.balancersOf(r)) == 0 {
			c.After = append(c.After, port) // it has outlived its balancer, and is still the provider's to remove
		}
	}
	for _, other := range w.holdersOf(r) {
		held := w.judge(other)
		if held.Model != c.Model || held.Evidence == plan.EvidenceHint {
			return "it serves " + other.Ref().String() + ", which is not the model's alone"
		}
		c.After = append(c.After, other.Ref())
		c.Also = cmp.Or(c.Also, held.Also)
	}
	for _, part := range w.partsOf(r) {
		made, signed := w.made[part.Ref()]
		signature := w.cloud.signature(part)
		unsigned := !signed && signature == Signature{}
		usersAddress := unsigned && part.Kind == cloud.Address
		madeToo := w.modelOf(made) == c.Model && !signature.Released && w.unknownUse(part, c.Model) == ""
		if w.otherUse(part, c.Model) != "" || (!usersAddress && !madeToo) {
			return "it is tied to " + part.Ref().String() + ", which is not the model's alone"
		}
		if usersAddress {
			c.Also = plan.EvidenceAddress
		}
		c.With = append(c.With, part.Ref())
	}
	return ""
}

// holdersOf returns what has a use for r, instances aside.
func (w *Workload) holdersOf(r *cloud.Resource) []*cloud.Resource {
	profiles := list.Filter(w.linkedTo[r.Ref()], func(user *cloud.Resource) bool { return user.Kind == cloud.InstanceProfile })
	holders := append(w.balancersOf(r), profiles...)
	for _, member := range r.Contents.Members {
		if member.Ref.Kind == cloud.Role {
			holders = append(holders, cmp.Or(w.byRef[member.Ref], &cloud.Resource{Kind: cloud.Role, ID: member.Ref.ID}))
		}
	}
	if name := w.made[r.Ref()].balancer; name != "" && r.Kind != cloud.LoadBalancer {
		holders = append(holders, w.balancersCalled[name]...)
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

// balancersOf returns the balancers that a port or target group is part of, or
// that hold a group or an address, themselves or through their ports.
func (w *Workload) balancersOf(r *cloud.Resource) (balancers []*cloud.Resource) {
	near := slices.Clone(w.linkedTo[r.Ref()])
	for _, ref := range r.Linked(cloud.PartOf, cloud.AssociatedWith) {
		near = append(near, w.byRef[ref])
	}
	heldByPorts := r.Kind == cloud.SecurityGroup || r.Kind == cloud.Address
	for _, other := range near {
		if other == nil {
			continue
		}
		if other.Kind == cloud.LoadBalancer {
			balancers = append(balancers, other)
		}
		if other.Kind == cloud.Port && heldByPorts {
			balancers = append(balancers, w.balancersOf(other)...)
		}
	}
	slices.SortFunc(balancers, func(a, b *cloud.Resource) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(balancers)
}
