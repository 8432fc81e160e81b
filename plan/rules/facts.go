package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
)

// Facts is one Input, indexed and linked, with each resource given to its owner.
type Facts struct {
	plan.Input
	Regions []*Region
	// Resources are by region, then kind, then id: an instance comes before its
	// ports, and a port before its address.
	Resources []*Resource
	Models    []*Model
	// Warnings tell of saved files that prove nothing.
	Warnings []string

	protection Protection
	included   []string
	approval   approval
	byUUID     map[string]*Model
	byName     map[string][]*Model
	// byHint holds the models by what a short name has of them: digits, or a name.
	byHint map[string][]*Model
	// byController holds the models that may be on each, and ownModels the one that runs it.
	byController map[string][]*Model
	ownModels    map[string]*Model
	// memories holds what the journal and the earlier plan say of resources.
	memories map[plan.Key]memory
	// credentialsInUse tells in which accounts the models of a credential are seen.
	credentialsInUse map[credentialUse]bool
	// byClusterHost holds the listed models by the address of their cluster.
	byClusterHost map[string][]*Model
	// hidesParts is the answer of PartlyHidden.
	hidesParts bool
}

// Region is one region's listing.
type Region struct {
	plan.View
	Place plan.Place
	// UnreadKinds are those that could not be listed, in order.
	UnreadKinds []cloud.Kind
	Resources   []*Resource
	Workload    *Workload

	cloud Cloud
	byRef map[cloud.Ref]*Resource
	// lookup is made when first asked for.
	lookup *lookup
}

// Index makes Facts of an Input, which it does not change. The order of the input does
// not matter. A view of a type of cloud that has no rules is left out.
func Index(in plan.Input) *Facts {
	f := &Facts{
		Input: in, protection: Protect(in.Policy.Protect), included: in.Policy.Include.Words(), approval: approvalOf(in),
		byUUID: map[string]*Model{}, memories: map[plan.Key]memory{},
	}
	for _, view := range in.Views {
		if Knows(view.Scope.Cloud) {
			f.Regions = append(f.Regions, indexRegion(view))
		}
	}
	slices.SortFunc(f.Regions, func(a, b *Region) int { return CompareKeys(a.Place.Key(cloud.Ref{}), b.Place.Key(cloud.Ref{})) })
	for _, region := range f.Regions {
		f.Resources = append(f.Resources, region.Resources...)
		// A region that showed nothing hides no part of a model seen elsewhere, since a model lives in one region.
		showedSome := slices.ContainsFunc(region.Resources, func(r *Resource) bool { return !r.Kind.OfWorkload() })
		if showedSome && region.unreadKindOfJujus() != "" {
			f.hidesParts = true
		}
	}
	f.linkResources()
	f.findOwners()
	f.indexCredentials()
	f.claimLeakedOperators()
	f.indexClusterHosts()
	f.indexControllers()
	return f
}

func (f *Facts) indexControllers() {
	f.byController = map[string][]*Model{}
	for _, m := range f.Models {
		for _, controller := range m.Controllers {
			f.byController[controller] = append(f.byController[controller], m)
		}
	}
	own := list.Filter(f.Models, func(m *Model) bool { return m.IsController })
	f.ownModels = list.Index(own, func(m *Model) string { return m.ControllerUUID })
}

func indexRegion(view plan.View) *Region {
	region := &Region{View: view, Place: view.Place(), cloud: clouds[view.Scope.Cloud], byRef: make(map[cloud.Ref]*Resource, len(view.Resources))}
	for _, kind := range slices.SortedFunc(maps.Keys(view.Unread), compareKinds) {
		if view.Unread[kind] != nil {
			region.UnreadKinds = append(region.UnreadKinds, kind)
		}
	}
	resources := make([]Resource, len(view.Resources))
	for i := range resources {
		listed := &view.Resources[i]
		if region.byRef[listed.Ref()] != nil {
			continue
		}
		r := &resources[i]
		r.Resource = listed
		r.Region = region
		// Juju never makes a workload's kind, so a model's tag on one is a copy.
		if !listed.Kind.OfWorkload() {
			r.Signature = region.cloud.signature(listed)
		}
		region.byRef[r.Ref()] = r
		region.Resources = append(region.Resources, r)
	}
	slices.SortFunc(region.Resources, func(a, b *Resource) int { return compareRefs(a.Ref(), b.Ref()) })
	return region
}

// Model returns the model with this UUID, or nil.
func (f *Facts) Model(uuid string) *Model { return f.byUUID[uuid] }

// Named returns the models that have this name, in order.
func (f *Facts) Named(name string) []*Model {
	return slices.SortedFunc(slices.Values(f.byName[name]), CompareModels)
}

// Resource returns what a listing showed under this key, or nil.
func (f *Facts) Resource(key plan.Key) *Resource {
	for _, region := range f.Regions {
		if region.Place.Key(key.Ref) == key {
			return region.byRef[key.Ref]
		}
	}
	return nil
}

// Find looks for a resource in every region in which a model may have it.
func (f *Facts) Find(m *Model, ref cloud.Ref) *Resource {
	for _, region := range f.Regions {
		if r := region.byRef[ref]; r != nil && m.mayHave(r) {
			return r
		}
	}
	return nil
}

// Controller returns the controller in the record that has this UUID, or nil.
func (f *Facts) Controller(uuid string) *plan.Controller {
	for i := range f.Record.Controllers {
		if uuid != "" && f.Record.Controllers[i].UUID == uuid {
			return &f.Record.Controllers[i]
		}
	}
	return nil
}

// Consulted returns the controllers that the command is for.
func (f *Facts) Consulted() []plan.Controller {
	return list.Filter(f.Record.Controllers, func(c plan.Controller) bool { return !c.Aside })
}

// PartlyHidden reports whether a kind that Juju makes could not be listed, in a region that has some of a model.
func (f *Facts) PartlyHidden() bool { return f.hidesParts }

// Protects reports whether a tag or --protect keeps r.
func (f *Facts) Protects(r *Resource) bool { return f.protection.Of(r.Resource, f.Now) != "" }

// Age returns how long ago a time was, by the cloud's clock.
func (f *Facts) Age(t time.Time) time.Duration { return f.Now.Sub(t) }

// Searched names the regions in a sentence.
func (f *Facts) Searched() string { return say.Labels(f.Regions) }

// FirstTarget is the target of whatever is in no region.
func (f *Facts) FirstTarget() string {
	if len(f.Regions) == 0 {
		return ""
	}
	return f.Regions[0].Target
}

// Resource returns what the listing showed under this reference, or nil.
func (r *Region) Resource(ref cloud.Ref) *Resource { return r.byRef[ref] }

// Label names the region in a sentence.
func (r *Region) Label() string {
	if r.Scope.AccountName != "" {
		return strings.TrimSuffix(r.Scope.AccountName+" ("+r.Scope.Account+")/"+r.Scope.Region, "/")
	}
	return r.Scope.Account + "/" + r.Scope.Region
}

// TagsInstances reports whether Juju writes a model's resource-tags on its instances here.
func (r *Region) TagsInstances() bool { return r.cloud.showsTags(cloud.Instance) }

// unreadKindOfJujus returns an unread kind that Juju makes and tears down, or "".
func (r *Region) unreadKindOfJujus() cloud.Kind {
	return list.First(r.UnreadKinds, func(kind cloud.Kind) bool { return !kinds[kind].jujuSpares })
}

// listed returns those of the references that the listing showed.
func (r *Region) listed(refs []cloud.Ref) (found []*Resource) {
	for _, ref := range refs {
		if r.byRef[ref] != nil {
			found = append(found, r.byRef[ref])
		}
	}
	return found
}

var kindOrder = cloud.Kinds()

func compareKinds(a, b cloud.Kind) int {
	return slices.Index(kindOrder, a) - slices.Index(kindOrder, b)
}

func compareRefs(a, b cloud.Ref) int {
	if a.Kind != b.Kind {
		return compareKinds(a.Kind, b.Kind)
	}
	return cmp.Compare(a.ID, b.ID)
}

// CompareKeys orders keys as Facts orders resources.
func CompareKeys(a, b plan.Key) int {
	return cmp.Or(cmp.Compare(a.Cloud, b.Cloud), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), compareRefs(a.Ref, b.Ref))
}
