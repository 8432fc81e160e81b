package rules

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Ownership ties a resource to a model, or says why it does not.
type Ownership struct {
	Owner    *Model
	Evidence plan.Evidence
	// Via is the resource through which the evidence runs, if any.
	Via cloud.Ref
	// Doubt says why it may be a copy, although Juju may have made it.
	Doubt string
	// Made is set for what the owner's workload made.
	Made *Made
	// byShortName means that the evidence rests on a short name, its own or its parent's.
	byShortName bool

	// RecordedBy is a model whose record lists it, whatever its tags say.
	RecordedBy *Model
	// Formerly is the model that it was released or copied from, or is remembered as part
	// of, or whose cluster has a share in it. WhyNot says why that does not make it the owner.
	Formerly *Model
	WhyNot   string
	// Disowned means that nothing can make it any model's. Shared means that WhyNot is about a cluster.
	Disowned, Shared bool
}

// Proven reports whether the evidence is enough to delete r with no --include.
func (r *Resource) Proven() bool { return !r.byShortName && evidence[r.Evidence].proof }

// signed reports whether Juju itself would recognise r by its tag or name.
func (r *Resource) signed() bool { return evidence[r.Evidence].signed }

// Claimable reports whether evidence short of a signature could make r a model's.
func (r *Resource) Claimable() bool {
	unownable := r.Signature.Unownable || r.Disowned
	return r.Owner == nil && !unownable && r.Manager == ""
}

// WhyNotOwned says why r is not the model's that it stands next to.
func (r *Resource) WhyNotOwned() string {
	if r.Owner != nil {
		return "it belongs to " + r.Owner.Label()
	}
	return cmp.Or(r.WhyNot, "nothing proves it the model's")
}

// OptedIn reports whether an --include word makes up for what r's evidence lacks.
func (f *Facts) OptedIn(r *Resource) bool {
	if r.byShortName && f.Policy.Include.NameMatches {
		return true
	}
	return slices.Contains(f.included, evidence[r.Evidence].include)
}

// findOwners settles whose each resource is, strongest evidence first. A resource
// keeps the first owner that it is given, unless it turns out to be a copy.
func (f *Facts) findOwners() {
	for _, r := range f.Resources {
		f.claimBySignature(r)
	}
	f.bindRecords()
	f.readMemory()
	f.addModelsAskedFor()
	f.disownCopies()
	for _, r := range f.Resources {
		learnNameFrom(r)
	}
	for _, region := range f.Regions {
		region.cloud.claim(f, region)
	}
	f.doubtLateInstances()
	f.addPlaceholders()
	f.indexNames()
	for _, r := range f.Resources {
		f.claimByWeakerEvidence(r)
		if r.Owner != nil {
			r.Owner.Resources = append(r.Owner.Resources, r)
		}
	}
	slices.SortFunc(f.Models, CompareModels)
	f.claimByWorkload()
	for _, m := range f.Models {
		f.sumUp(m)
	}
}

// ensure returns the model with this UUID, adding it if it is new.
func (f *Facts) ensure(uuid string) *Model {
	if f.byUUID[uuid] == nil {
		f.byUUID[uuid] = &Model{UUID: uuid, Target: f.FirstTarget()}
		f.Models = append(f.Models, f.byUUID[uuid])
	}
	return f.byUUID[uuid]
}

// claimBySignature gives r to the model that its own tag or name proves. On a kind
// that Juju never makes, a tag is someone's copy, and proves less.
func (f *Facts) claimBySignature(r *Resource) {
	if r.Signature.Model == "" {
		return
	}
	m := f.ensure(r.Signature.Model)
	r.Owner = m
	r.Evidence = cmp.Or(kinds[r.Kind].only, r.Signature.By)

	if name := r.fullName(); name.UUID == m.UUID {
		m.namedFor = list.AppendNew(m.namedFor, name.Controller)
	}
	controller := r.Tags[TagController]
	switch {
	case !r.Region.cloud.retags(r.Kind):
		m.onceTaggedFor = list.AppendNew(m.onceTaggedFor, controller)
	case r.signed():
		m.taggedFor = list.AppendNew(m.taggedFor, controller)
	default:
		m.namedFor = list.AppendNew(m.namedFor, controller)
	}
}

// learnNameFrom takes what a model's own instance or volume says of it.
func learnNameFrom(r *Resource) {
	m := r.Owner
	if m == nil {
		return
	}
	if runsController(r.Resource) {
		m.IsController = true
		m.aliases = list.AppendNew(m.aliases, "controller") // nothing else of it may tell its name
	}
	tellsName := r.Kind == cloud.Instance || r.Kind == cloud.Volume
	if !tellsName || m.nameSource == fromRecord {
		return
	}
	if name, ok := machineTag(r.Resource); ok {
		m.learnName(name.Model, fromMachineTag)
		return
	}
	name := list.First(r.ShortNames(), func(name Name) bool { return name.UUID == "" || name.Fits(m.UUID, "") })
	if name.Portable {
		m.aliases = list.AppendNew(m.aliases, name.Model)
	} else {
		m.learnName(name.Model, fromResourceName)
	}
}

// claimByWeakerEvidence tries a link, then a memory of one, then a short name.
func (f *Facts) claimByWeakerEvidence(r *Resource) {
	if r.Signature.Model != "" && r.Owner != nil {
		f.noteParent(r)
	}
	if r.Signature.Released {
		r.Formerly = f.SuggestedBy(r)
	}
	if r.Claimable() {
		claimByLink(r)
	}
	if r.Claimable() {
		f.claimByMemory(r)
	}
	if r.Claimable() {
		f.claimUnseenTrunk(r)
	}
	if !r.Claimable() {
		return
	}
	if m := f.SuggestedBy(r); m != nil {
		r.Owner = m
		r.Evidence = plan.EvidenceShortName
		r.byShortName = true
	}
}

// claimByLink gives r the owner of what it is part of, if all of that has the same.
func claimByLink(r *Resource) {
	var toParents []edge
	for _, e := range list.Filter(r.out, edge.inheritsOwner) {
		// What is on a port is the model's only by way of an instance.
		onOwnInstance := slices.ContainsFunc(e.far.hosts(), func(host *Resource) bool { return host.Owner == e.far.Owner })
		if e.far.Kind != cloud.Port || onOwnInstance {
			toParents = append(toParents, e)
		}
	}
	if len(toParents) == 0 {
		return
	}
	parent := toParents[0].far
	if parent.Owner == nil || slices.ContainsFunc(toParents, func(e edge) bool { return e.far.Owner != parent.Owner }) {
		return
	}
	r.Owner = parent.Owner
	r.Evidence = toParents[0].inherits
	r.Via = parent.Ref()
	r.byShortName = parent.byShortName
}

// noteParent records what a signed resource is part of. Its signature outlives that link,
// but does not tell a root disk from storage, or a duplicate's port from a stray one.
func (f *Facts) noteParent(r *Resource) {
	if parents := r.parents(); len(parents) > 0 && parents[0].Owner == r.Owner {
		r.Via = parents[0].Ref()
	} else if item := f.recall(r); item != nil && item.ModelUUID == r.Owner.UUID {
		r.Via = item.Via
	}
}

func (f *Facts) indexNames() {
	f.byName = map[string][]*Model{}
	f.byHint = map[string][]*Model{}
	for _, m := range f.Models {
		f.byName[m.Name] = append(f.byName[m.Name], m)
		for _, hint := range list.Set([]string{lastDigits(m.UUID), firstDigits(m.UUID), m.Name}) {
			f.byHint[hint] = append(f.byHint[hint], m)
		}
	}
}

// SuggestedBy returns the one model, if any, that r's short name suggests.
func (f *Facts) SuggestedBy(r *Resource) *Model {
	var known []*Model
	var placeholder *Model
	for _, name := range r.ShortNames() {
		for _, m := range list.Filter(slices.Concat(f.byHint[lastDigits(name.UUID)], f.byHint[name.Model]), func(m *Model) bool { return m.Fits(name) }) {
			if m.UUID == "" {
				placeholder = m
			} else if m.mayHave(r) {
				known = list.AppendNew(known, m)
			}
		}
	}
	switch len(known) {
	case 0:
		return placeholder
	case 1:
		return known[0]
	}
	return nil
}

// addModelsAskedFor adds the models that the command or its earlier plan gives by UUID.
func (f *Facts) addModelsAskedFor() {
	for _, earlier := range f.FollowedModels() {
		if earlier.UUID == "" {
			continue
		}
		m := f.ensure(earlier.UUID)
		m.learnName(earlier.Name, fromJournal)
		m.IsController = m.IsController || earlier.IsController
	}
	for _, ref := range f.Selection.Models {
		if ref.UUID != "" && !f.FollowsModels() {
			f.ensure(ref.UUID)
		}
	}
}

// addPlaceholders gives each name that was asked for, and that no model has, a
// model with no UUID. Untagged resources with that name are shown under it.
func (f *Facts) addPlaceholders() {
	var names []string
	if f.Earlier != nil {
		for _, m := range list.Filter(f.Earlier.Models, func(m plan.Model) bool { return m.UUID == "" }) {
			names = append(names, m.Name)
		}
	} else {
		for _, ref := range list.Filter(f.Selection.Models, func(ref plan.ModelRef) bool { return ref.Name != "" && !ref.IsGlob() }) {
			names = append(names, ref.Name)
		}
		names = append(names, f.leakedNames()...)
	}
	taken := list.Index(f.Models, func(m *Model) string { return m.Name })
	for _, name := range list.Set(names) {
		if taken[name] == nil {
			f.Models = append(f.Models, &Model{Name: name, Target: f.FirstTarget(), aliases: []string{name}})
		}
	}
}

// sumUp works out what follows from all that is known of m.
func (f *Facts) sumUp(m *Model) {
	m.Progress = f.Progress[m.UUID]
	m.Proven = list.Filter(m.Resources, (*Resource).Proven)
	if f.Approved(m).Action == plan.Delete && slices.ContainsFunc(m.Proven, f.isNewWork) {
		m.Begun = false
	}
	if len(m.Resources) > 0 {
		m.Target = m.Resources[0].Region.Target
	}
	m.plannedOn = f.Approved(m).ControllerUUID
	m.Controllers = f.controllersOf(m)
	if m.Listed {
		m.ControllerUUID = m.Record.ControllerUUID
	} else if len(m.Controllers) == 1 {
		m.ControllerUUID = m.Controllers[0]
	}
	m.Controller = f.Controller(m.ControllerUUID)
	m.State = f.stateOf(m)
}

// isNewWork reports whether somebody has added r since the plan. Juju itself replaces
// the instances that reaper deletes, if the model had any, and an application under its own name.
func (f *Facts) isNewWork(r *Resource) bool {
	if r.IsInstance() {
		return f.Approved(r.Owner).Usage.Instances == 0
	}
	return r.isAtWork() && f.approval.items[r.Key()] == nil
}

// controllersOf returns each controller that m may be on.
func (f *Facts) controllersOf(m *Model) []string {
	if m.Listed {
		// A migration leaves old names behind, so only tags count against a listing.
		tagged := list.Set(m.taggedFor)
		if f.isProxy(m.Record.ControllerUUID) && len(tagged) == 1 {
			tagged = nil // they name the controller behind it
		}
		return list.Set(tagged, []string{m.Record.ControllerUUID})
	}
	if named := list.Set(m.taggedFor, m.namedFor); len(named) > 0 {
		return named
	}
	// The run that deleted its instances had better word than a tag that no migration renews.
	if m.Journal != nil && m.Journal.ControllerUUID != "" {
		return []string{m.Journal.ControllerUUID}
	}
	if named := list.Set(m.onceTaggedFor); len(named) > 0 || m.Record == nil {
		return named
	}
	return list.Set([]string{m.Record.ControllerUUID})
}

func (f *Facts) isProxy(uuid string) bool {
	c := f.Controller(uuid)
	return c != nil && c.Proxy
}

func (f *Facts) stateOf(m *Model) plan.ModelState {
	betweenControllers := len(m.Controllers) > 1
	if m.Listed {
		betweenControllers = m.Record.Migrating
	}
	if m.Moved || betweenControllers {
		return plan.StateMigrating
	}
	if !m.Listed && m.listIsComplete() && m.Departed {
		return plan.StateGone
	}
	if m.Dying() && !m.Record.Since.IsZero() && f.Age(m.Record.Since) > f.Policy.OlderThan {
		return plan.StateStuck
	}
	if m.Dying() {
		return plan.StateDying
	}
	if m.Record != nil {
		return plan.StateAlive
	}
	if m.Controller == nil && m.ControllerUUID != "" && len(f.Consulted()) > 0 {
		return plan.StateForeign
	}
	return plan.StateUnknown
}
