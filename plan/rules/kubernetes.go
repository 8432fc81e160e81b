package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

const kubernetesName = "kubernetes"

// On Kubernetes a model is a namespace and a few objects outside it. Tags are annotations, which Juju
// writes on what it makes. A label proves nothing alone: Juju's webhook stamps the model's on whatever
// a charm updates. The namespace goes last, since only it proves what has no UUID, and it has the holds.
type kubernetes struct{ usual }

const (
	keyModel, keyName, keyController = "model.juju.is/id", "model.juju.is/name", "controller.juju.is/id"
	// keyStamp names the application that last wrote an object.
	keyStamp    = "app.juju.is/created-by"
	keyBackend  = "secrets.juju.is/model-id"
	oldKeyModel = "juju-model" // the name as a label, and the UUID as an annotation
	ownModel    = "controller" // the name of a controller's own model
)

func (kubernetes) fullName(*cloud.Resource) Name  { return Name{} }
func (kubernetes) hosts(*Model, string) bool      { return true }
func (kubernetes) traits() Traits                 { return Traits{Pods: true} }
func (kubernetes) showsTags(kind cloud.Kind) bool { return kind == cloud.StatefulSet }

func labelledName(r *cloud.Resource) string { return cmp.Or(r.Labels[keyName], r.Labels[oldKeyModel]) }

func isRBAC(r *cloud.Resource) bool {
	return r.Kind == cloud.ClusterRole || r.Kind == cloud.ClusterRoleBinding
}

func isControllers(namespace *cloud.Resource) bool {
	return namespace.Tags["controller.juju.is/is-controller"] == "true" || namespace.Tags["juju.io/is-controller"] == "true"
}

// modelOfApplication reads the name MODEL-APPLICATION of an application's role or binding.
func modelOfApplication(r *cloud.Resource) string {
	application := cmp.Or(r.Labels["app.kubernetes.io/name"], r.Labels["juju-app"])
	if model, named := strings.CutSuffix(r.Name, "-"+application); named && isRBAC(r) {
		return model
	}
	return ""
}

// madeFor returns the namespace for which Juju would make a cluster-wide object
// just like r, or "". It is ownModel for what all controllers in the cluster share.
func madeFor(r *cloud.Resource) string {
	name, stamped := labelledName(r), r.Labels[keyStamp] != ""
	if calls := r.Linked(cloud.Calls); len(calls) == 1 && (stamped || name != "") {
		return calls[0].ID
	}
	if r.Kind == cloud.StorageClass && !stamped && strings.HasPrefix(r.Name, name+"-") {
		return name
	}
	if !isRBAC(r) {
		return ""
	}
	if name == ownModel && !stamped && r.Tags[keyController] != "" {
		return r.Name // the binding that makes a controller an administrator
	}
	return modelOfOperator(r)
}

// claimForm is NAMESPACE/APPLICATION-STORAGE-DIGITS-POD.
var claimForm = form(`<model>/.+-[0-9a-f]{8}-.+-[0-9]+`)

func (kubernetes) shortNames(r *cloud.Resource) []Name {
	if name, ok := read(claimForm, r.Description); ok && len(r.Links) == 0 {
		return []Name{name}
	}
	if name := madeFor(r); name != "" {
		return []Name{{Model: name}}
	}
	return nil
}

func (kubernetes) signature(r *cloud.Resource) Signature {
	signed := func(uuid string) Signature {
		if !plan.IsUUID(uuid) {
			return Signature{}
		}
		return Signature{Model: uuid, By: plan.EvidenceTag}.unlessCopy(r.CopySign)
	}
	annotated := signed(cmp.Or(r.Tags[keyModel], r.Tags[oldKeyModel]))
	if r.Kind == cloud.Volume {
		uuid, tagged := r.Tags[TagModel]
		released := tagged && uuid == "" && r.Retained
		return Signature{Unownable: released, Released: released}
	}
	if r.Kind == cloud.Namespace {
		asJujuNamesIt := labelledName(r) == r.Name || (isControllers(r) && strings.HasPrefix(r.Name, ownModel+"-"))
		if !asJujuNamesIt {
			return annotated.unlessCopy("its label names another namespace")
		}
		return annotated
	}
	if r.Labels[keyBackend] != "" && r.Kind != cloud.StatefulSet {
		return signed(r.Labels[keyBackend])
	}
	if modelOfApplication(r) != "" {
		return annotated
	}
	if name := madeFor(r); name != "" && name == labelledName(r) && !isRBAC(r) {
		return signed(r.Labels[keyModel])
	}
	return Signature{}
}

// knownByID trusts the record for a volume only while its claim is, or last was, in the model's namespace.
func (kubernetes) knownByID(r *Resource) bool {
	return r.RecordedBy != nil && len(r.Links) == 0 && strings.HasPrefix(r.Description, r.RecordedBy.Name+"/")
}

func (kubernetes) claim(f *Facts, region *Region) {
	homes := claimNamespaces(region)
	for _, r := range region.Resources {
		if r.Owner != nil && r.Kind != cloud.Namespace {
			judgeSigned(r, homes)
		}
	}
	doubtBackends(f, region)
	// strays holds, by name, the models that have lost their namespace and left something that names them.
	strays := map[string]*Model{}
	for _, r := range region.Resources {
		// A backend's secrets may be those of a model that lives elsewhere, to which no sweep may give an age.
		if r.Owner != nil && (r.Labels[keyBackend] == "" || !f.Purpose.Sweeps()) {
			strays[r.Owner.Name] = r.Owner
		}
	}
	for _, r := range list.Filter(region.Resources, (*Resource).Claimable) {
		claimUnsigned(f, r, homes, strays)
	}
	for _, r := range region.Resources {
		home := homes[cmp.Or(modelOfApplication(r.Resource), madeFor(r.Resource))]
		if r.Owner != nil && home != nil && home.Owner == r.Owner {
			r.connect(&cloud.Link{Type: cloud.Precedes, To: home.Ref()})
		}
	}
}

// claimNamespaces names the models, and returns each namespace by the name that Juju's other objects have for it.
func claimNamespaces(region *Region) map[string]*Resource {
	namespaces := list.Filter(region.Resources, func(r *Resource) bool { return r.Kind == cloud.Namespace })
	slices.SortStableFunc(namespaces, func(a, b *Resource) int { return a.Created.Compare(b.Created) })
	homes := map[string]*Resource{}
	housed := map[*Model]bool{}
	for _, r := range namespaces {
		homes[r.ID] = r
		m, name := r.Owner, labelledName(r.Resource)
		if isControllers(r.Resource) && homes[ownModel] == nil {
			homes[ownModel] = r
		} else if isControllers(r.Resource) {
			homes[ownModel] = &Resource{} // nobody's, since several share that name
		}
		if m == nil {
			continue
		}
		if housed[m] || (m.Name != "" && m.Name != name) {
			r.disown(m, looksLikeCopy+"the model's own namespace has another name")
			continue
		}
		housed[m] = true
		m.learnName(name, fromMachineTag)
		m.IsController = m.IsController || isControllers(r.Resource)
		m.taggedFor = list.AppendNew(m.taggedFor, TaggedController(r.Resource))
		m.Notes.OldLabels = r.Labels[keyModel]+r.Labels[keyController] == ""
	}
	return homes
}

// TaggedController returns the UUID of the controller that made r, on any cloud, if its tags tell.
func TaggedController(r *cloud.Resource) string {
	return cmp.Or(r.Tags[TagController], r.Tags[keyController], r.Tags["juju.io/controller"])
}

// judgeSigned learns from what has a model's UUID, and takes back what another model may be using.
func judgeSigned(r *Resource, homes map[string]*Resource) {
	m, ofApplication := r.Owner, modelOfApplication(r.Resource)
	if r.Labels[keyBackend] != "" {
		ofApplication = ""
	}
	m.learnName(cmp.Or(ofApplication, labelledName(r.Resource)), fromJournal)
	m.onceTaggedFor = list.AppendNew(m.onceTaggedFor, TaggedController(r.Resource))
	if ofApplication != "" && ofApplication != m.Name {
		r.disown(m, looksLikeCopy+"Juju would not give it that name")
		return
	}
	// A namesake takes over a webhook or a storage class as it is, and writes its own UUID on a role.
	home := homes[madeFor(r.Resource)]
	if ofApplication == ownModel {
		home = homes[ownModel]
	}
	if home != nil && home.Owner != m {
		r.disown(m, "another namespace now has the name that it was made for, and may be using it")
	}
}

// doubtBackends leaves its secrets to a model that Juju has, and that lives on another cloud or cluster.
func doubtBackends(f *Facts, region *Region) {
	here := map[*Model]bool{}
	for _, r := range f.Resources {
		here[r.Owner] = here[r.Owner] || (r.Kind.OfCluster() && r.Labels[keyBackend] == "")
	}
	for _, r := range region.Resources {
		m := r.Owner
		if m == nil || m.Record == nil || here[m] {
			continue
		}
		if r.Labels[keyBackend] != "" && (!m.hasPods() || m.Journal == nil) {
			r.disown(m, "this cluster only stores the model's secrets: remove the model where it runs")
		}
	}
}

// claimUnsigned settles what has no UUID, or only a label with one.
func claimUnsigned(f *Facts, r *Resource, homes map[string]*Resource, strays map[string]*Model) {
	if r.Kind == cloud.StatefulSet {
		return // it is its namespace's, whatever has stamped it
	}
	name, earlier := madeFor(r.Resource), f.memories[r.Key()]
	remembered := earlier.Item != nil && earlier.Serial == r.Serial
	if r.Kind == cloud.Volume {
		// Once its namespace has gone, only the run that saw the claim can tell.
		if remembered && len(r.Links) == 0 && f.recall(r) != nil {
			r.Ownership = Ownership{Owner: f.byUUID[earlier.ModelUUID], Evidence: plan.EvidenceJournal, Via: earlier.Via, RecordedBy: r.RecordedBy}
		} else if names := r.ShortNames(); len(names) > 0 && homes[names[0].Model] != nil {
			r.disown(homes[names[0].Model].Owner, "it was claimed in an earlier namespace of that name")
		}
		return
	}
	owner := strays[name]
	if remembered {
		owner = f.byUUID[earlier.ModelUUID]
	}
	home := homes[name]
	if home != nil {
		owner = home.Owner
	}
	labelled := f.byUUID[r.Labels[keyModel]]
	anothers := r.Labels[keyModel] != "" && labelled != owner
	if name != "" && owner != nil && !anothers {
		r.Ownership = Ownership{Owner: owner, Evidence: plan.EvidenceNamespace}
		return
	}
	if r.Labels[keyModel] == "" && r.Labels[keyStamp] != "" {
		labelled = list.First(f.Models, func(m *Model) bool { return m.hasOldLabels() && m.hasApplication(r.Labels[keyStamp]) })
	}
	if calls := r.LinkedTo(cloud.Calls); labelled == nil && len(calls) > 0 {
		r.disown(calls[0].Owner, "it calls the model's namespace, and will fail without it, but nothing proves it the model's. If it is, run "+
			cloud.Command("kubectl", "delete", kubectlNames[r.Kind], r.Name))
	} else if home != nil || labelled != nil {
		r.disown(labelled, "it has the model's labels, but so has whatever a charm has only updated. Delete it if it is the model's, or else run "+
			cloud.Command("kubectl", "label", cmp.Or(kubectlNames[r.Kind], string(r.Kind)), r.Name, keyModel+"-", keyName+"-", keyStamp+"-"))
	}
}

// kubectlNames has the kinds that Juju deletes by their labels.
var kubectlNames = map[cloud.Kind]string{
	cloud.ClusterRole: "clusterrole", cloud.ClusterRoleBinding: "clusterrolebinding", cloud.StorageClass: "storageclass", cloud.Definition: "crd",
	cloud.MutatingWebhook: "mutatingwebhookconfiguration", cloud.ValidatingWebhook: "validatingwebhookconfiguration",
}

func (m *Model) namespace() *Resource {
	return list.First(m.Proven, func(r *Resource) bool { return r.Kind == cloud.Namespace })
}

func (m *Model) hasPods() bool { return m.Record != nil && TraitsOf(m.Record.Provider).Pods }

// hasOldLabels reports whether m's namespace has, or had, labels with no UUID.
func (m *Model) hasOldLabels() bool {
	return m.Notes.OldLabels || (m.Journal != nil && m.Journal.Workload.OldLabels)
}

func (m *Model) hasApplication(name string) bool {
	return m.Record != nil && slices.Contains(m.Record.Applications, name)
}

// teardown takes what has the model's labels, which before 3.6.5 hold no UUID. To remove an application, Juju
// also deletes what has its stamp and, whoever's they are by then, its role and its objects in the namespace of
// the model's name. It is told to release the volumes, since it would delete a retained one and leave its disk.
func (kubernetes) teardown(m *Model, resources []*Resource) []*Resource {
	if !m.hasPods() {
		return nil
	}
	oldLabels := m.goesByOldLabels()
	return list.Filter(resources, func(r *Resource) bool {
		if r.Kind == cloud.Namespace {
			hasApplications := !m.Record.HasMachines || len(m.Record.Applications) > 0
			return r.Name == m.Name && (hasApplications || jujuKnows(m, r))
		}
		if r.Kind == cloud.Volume {
			return m.Record.IgnoresRelease && m.recordsOrDid(r.Ref())
		}
		if kubectlNames[r.Kind] == "" {
			return false
		}
		application, named := strings.CutPrefix(r.Name, m.Name+"-")
		if named && isRBAC(r.Resource) && m.hasApplication(application) {
			return true
		}
		stamp := r.Labels[keyStamp]
		mayBeItsStamp := m.hasApplication(stamp) || (stamp != "" && !m.Record.HasMachines)
		if oldLabels && (labelledName(r.Resource) == m.Name || mayBeItsStamp) {
			return true
		}
		return r.Labels[keyModel] == m.UUID
	})
}

func (m *Model) goesByOldLabels() bool { return m.hasOldLabels() || m.isOlderThan(3, 6, 5) }

// cluesOn has the labels, and each start of a name that could be a model's. A secret also has its namespace, and a volume its disk.
func (kubernetes) cluesOn(r *Resource) []string {
	clues := []string{r.Name, labelledName(r.Resource), r.Labels[keyModel], r.Disk}
	for i, letter := range r.Name {
		if letter == '-' {
			clues = append(clues, r.Name[:i])
		}
	}
	if r.Labels[keyStamp] != "" {
		clues = append(clues, keyStamp)
	}
	if namespace, _, inside := strings.Cut(r.ID, "/"); inside && r.Kind == cloud.Secret {
		clues = append(clues, namespace+"/")
	}
	return clues
}

func (kubernetes) cluesTo(m *Model) []string {
	if m.hasPods() && m.goesByOldLabels() {
		return []string{m.Name, m.UUID, keyStamp}
	}
	return []string{m.Name, m.UUID}
}
