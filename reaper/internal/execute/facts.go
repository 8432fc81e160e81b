package execute

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
)

// facts holds one plan and the latest reads for the gate, and reads again what it finds too old.
type facts struct {
	options Options
	reader  Reader
	survey  Survey
	// begun is the run's: see gate.Plan.
	begun  map[string]bool
	policy gate.Policy
	models map[string]plan.Model
	names  map[string][]string
	items  map[plan.Key]plan.Item
	// falling holds the controllers that the plan deletes. They can bring no model back, nor be asked.
	falling map[string]bool
	reading singleflight.Group

	mu       sync.Mutex
	byRegion map[*Region]*regionFacts
	records  map[string]record
	// slowReads counts, by source, the latest reads that took over half the gate's window.
	slowReads map[string]int
	// recordedHere tells this pass's links from those of other runs.
	recordedHere map[plan.Key]bool
}

type regionFacts struct {
	*gate.Region
	// plans holds each model's, by UUID. They share keeps.
	plans map[string]*gate.Plan
	keeps map[cloud.Ref]bool
}

// record is a controller's word on one model.
type record struct {
	gate.Record
	model plan.RecordedModel
}

// erasedLinks holds links by the key of the resource whose delete erases them.
type erasedLinks map[plan.Key][]gate.Link

// ModelRecord is what a controller last said of a model.
type ModelRecord struct {
	Model  plan.RecordedModel
	Listed bool
	// Failure says why the controller could not tell.
	Failure string
}

// LatestRecord returns the record as the gate last had it read.
func (r *Run) LatestRecord(uuid string) ModelRecord {
	latest := r.changer.facts.latestRecord(uuid)
	return ModelRecord{Model: latest.model, Listed: latest.Listed, Failure: latest.Failure}
}

// BeginTagging tells the gate of the plan whose models are to be tagged, before any pass.
func (r *Run) BeginTagging(doc *plan.Document) { r.usePlan(doc) }

// usePlan tells the gate of a plan that was made from the latest survey.
func (r *Run) usePlan(doc *plan.Document) { r.changer.facts = newFacts(r, doc, r.results.items()) }

// newFacts starts from the survey that doc was made from. shown is all that the run has reported so far.
func newFacts(s *Run, doc *plan.Document, shown []plan.Item) *facts {
	policy := s.survey.Input.Policy
	f := &facts{options: s.options, reader: s.reader, survey: s.survey, begun: s.begun, models: map[string]plan.Model{}, names: map[string][]string{}, items: map[plan.Key]plan.Item{}, falling: map[string]bool{},
		byRegion: map[*Region]*regionFacts{}, records: map[string]record{}, slowReads: map[string]int{}, recordedHere: map[plan.Key]bool{},
		policy: gate.Policy{Protect: policy.Protect, Include: policy.Include.Words(), KeepStorage: policy.KeepStorage,
			Unlock: policy.Unlock, BreakOffers: policy.BreakOffers, KillController: policy.KillController,
			TTL: policy.TTL, Match: policy.Match, TTLTags: policy.TTLTags, Grace: policy.Grace, SetsHolds: s.survey.Input.Purpose.SetsHolds()}}
	for _, m := range doc.Models {
		f.names[m.UUID] = append(f.names[m.UUID], m.Name)
		if m.IsController && m.Action == plan.Delete {
			f.falling[m.ControllerUUID] = true
		}
		l := Listing{Models: s.survey.Input.Record.Models}
		if i := slices.IndexFunc(s.survey.Input.Record.Controllers, func(c plan.Controller) bool { return c.UUID == m.ControllerUUID }); i >= 0 {
			l.Controller = s.survey.Input.Record.Controllers[i]
		}
		f.models[m.UUID], f.records[m.UUID] = m, l.recordOf(m.UUID, s.survey.Asked)
	}
	for _, item := range doc.Resources {
		f.items[item.Key()] = item
	}
	for i, r := range s.options.Regions {
		f.byRegion[r] = f.startRegion(r, s.survey.Input.Views[i].Inventory, shown)
	}
	return f
}

func (f *facts) startRegion(r *Region, listed cloud.Inventory, shown []plan.Item) *regionFacts {
	known := &regionFacts{plans: map[string]*gate.Plan{}, keeps: map[cloud.Ref]bool{}}
	for uuid, m := range f.models {
		known.plans[uuid] = &gate.Plan{Model: uuid, Names: f.names[uuid], Owner: m.Owner, Grounds: f.groundsOf(m), MayGrow: !f.survey.Input.Shrink,
			Takes: map[cloud.Ref]cloud.Resource{}, Keeps: known.keeps, Record: f.records[uuid].Record, Filed: f.filed(uuid), Notes: m.Workload.Notes,
			Resumed: slices.ContainsFunc(f.survey.Input.Memory.Models, func(r plan.RememberedModel) bool { return r.UUID == uuid && r.Reason == plan.ReasonExpired })}
		if m.IsController {
			known.plans[uuid].Hosts = m.ControllerUUID
		}
	}
	for _, item := range shown {
		if r.Contains(item.Key()) && item.Action == plan.Keep && !isRelease(&item) {
			known.keeps[item.Ref()] = true
		}
	}
	present := map[cloud.Ref]*cloud.Resource{}
	for i, resource := range listed.Resources {
		present[resource.Ref()] = &listed.Resources[i]
		if item := f.items[r.Place.Key(resource.Ref())]; item.Action == plan.Delete || isRelease(&item) {
			known.plans[item.ModelUUID].Takes[resource.Ref()] = resource
		}
	}
	var gone []cloud.Ref
	for key, isGone := range f.survey.Gone {
		if isGone && r.Contains(key) && present[key.Ref] == nil {
			gone = append(gone, key.Ref)
		}
	}
	known.Region = gate.NewRegion(listed, f.survey.Seen, gone, f.earlierLinks(r, present))
	return known
}

// earlierLinks returns the plan's own links, which prove nothing yet, and over them the journal's.
func (f *facts) earlierLinks(r *Region, present map[cloud.Ref]*cloud.Resource) (links []gate.Link) {
	add := func(item plan.Item, tentative bool) {
		if r.Contains(item.Key()) {
			links = append(links, linkOf(item, tentative))
		}
	}
	for _, item := range f.items {
		add(item, true)
	}
	for _, item := range f.survey.Input.Memory.Items {
		if via := present[item.Via]; via == nil || via.Kind != cloud.Instance || via.State.Leaving() {
			add(item, false)
		}
	}
	return links
}

// heeded returns the other regions in which a hold forbids a change to an item.
// An identity is the whole account's, and a controller has models anywhere.
func (f *facts) heeded(own *Region, item *plan.Item) []*Region {
	if item.Evidence != plan.EvidenceIAMName && !f.models[item.ModelUUID].IsController {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.options.Regions), func(r *Region) bool { return r == own })
}

func linkOf(item plan.Item, tentative bool) gate.Link {
	return gate.Link{Ref: item.Ref(), Model: item.ModelUUID, Name: item.Name, Evidence: string(item.Evidence), Via: item.Via, Tentative: tentative}
}

func isRelease(item *plan.Item) bool {
	return item.Reason == plan.ReasonKeepStorage && len(item.Steps) > 0
}

func (f *facts) groundsOf(m plan.Model) gate.Grounds {
	switch {
	case m.Action == plan.Prune:
		return gate.Surplus
	case m.Action != plan.Delete:
		return 0
	case m.Reason == plan.ReasonModelGone && !f.falling[m.ControllerUUID]:
		return gate.Forgotten
	case m.Reason == plan.ReasonDeadController:
		return gate.Abandoned
	case m.Reason == plan.ReasonExpired:
		return gate.Expired
	}
	return gate.Chosen
}

// filed returns what saved output lists for a model. A status does not say whose it is.
func (f *facts) filed(uuid string) map[cloud.Ref]bool {
	refs := map[cloud.Ref]bool{}
	for _, model := range f.survey.Input.Record.Models {
		if model.Source != "" && cmp.Or(model.UUID, uuid) == uuid {
			addRecorded(refs, model)
		}
	}
	return refs
}

func addRecorded(refs map[cloud.Ref]bool, model plan.RecordedModel) {
	for _, machine := range model.Machines {
		if machine.Type == plan.CloudMachine {
			refs[cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}] = true
		}
	}
	for _, volume := range model.Volumes {
		refs[cloud.Ref{Kind: cloud.Volume, ID: volume.ProviderID}] = true
	}
}

// recordOf returns the listing's word on one model.
func (l Listing) recordOf(uuid string, read time.Time) record {
	rec := record{Record: gate.Record{Read: read, Version: l.Version, Silent: l.Silent || l.UUID == ""}}
	i := slices.IndexFunc(l.Models, func(m plan.RecordedModel) bool { return m.UUID == uuid && m.Source == "" })
	if i < 0 {
		if rec.Gone = l.Answered && l.Complete; !l.Answered {
			rec.Failure = cmp.Or(l.Detail, "no controller answers for it")
		}
		return rec
	}
	m := l.Models[i]
	rec.model, rec.Listed, rec.Dying, rec.Migrating = m, true, m.Life == "dying" || m.Life == "dead", m.Migrating
	rec.Project, rec.Tags = m.Project, m.Tags
	rec.Cloud, rec.Region, rec.IgnoresRelease = m.Provider, m.Region, m.IgnoresRelease
	rec.Whole, rec.HasGuards, rec.Blocks = m.HasMachines && m.HasStorage && len(m.Problems) == 0, m.HasGuards, m.Blocks
	rec.Machines, rec.Holds = map[string]gate.Machine{}, map[cloud.Ref]bool{}
	addRecorded(rec.Holds, m)
	for _, machine := range m.Machines {
		if machine.Type == plan.CloudMachine || machine.Type == plan.PendingMachine {
			rec.Machines[machine.ID] = gate.Machine{Instance: cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID}, Started: machine.Agent == "started"}
		}
	}
	for _, offer := range m.Offers {
		for _, connection := range offer.Connections {
			rec.Consumers = append(rec.Consumers, connection.ConsumerUUID)
		}
	}
	return rec
}
