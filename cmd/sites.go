package cmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/journal"
	"github.com/juju-reaper/reaper/reaper/juju"
)

// site is a cloud on which a controller's models can live.
type site struct {
	juju.Cloud
	// controller is the name of the first that has it.
	controller string
	// soleOf holds the UUIDs of the controllers that have no other cloud of its type.
	soleOf []string
	models []siteModel
}

// siteModel is a model that is known to be on a site.
type siteModel struct {
	plan.RecordedModel
	// credential is its name, if it is the user's own.
	credential string
}

func (s site) kind() string { return s.Definition.Type }

func (s site) String() string {
	return "cloud " + s.Name + " (" + s.kind() + ") of controller " + s.controller
}

// endpoints returns none for a cloud whose address nobody tells.
func (s site) endpoints() []string {
	endpoints := []string{s.Definition.Endpoint}
	for _, region := range s.Definition.Regions {
		endpoints = append(endpoints, region.Endpoint)
	}
	return distinct(endpoints)
}

// usedRegions returns those of its models.
func (s site) usedRegions() (regions []string) {
	for _, m := range s.models {
		regions = append(regions, m.Region)
	}
	return distinct(regions)
}

// regions returns all in which a model can live.
func (s site) regions() []string {
	regions := s.usedRegions()
	for _, region := range s.Definition.Regions {
		regions = append(regions, region.Name)
	}
	return distinct(regions)
}

// distinct sorts words, and drops repeats and the empty one.
func distinct(words []string) []string {
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

func hasRegion(regions []string, name string) bool {
	return slices.ContainsFunc(regions, func(region string) bool { return strings.EqualFold(region, name) })
}

// atlas is what some controllers tell of where their models can live.
type atlas struct {
	sites []site
	// gaps tell of those that do not say which clouds they have.
	gaps []reaper.Gap
}

// askForSites asks the controllers at once.
func (f *follower) askForSites(ctx context.Context) atlas {
	var whole atlas
	parts, _ := cloud.InParallel(len(f.controllers), f.controllers, func(c *juju.Controller) (atlas, error) { return f.sitesOf(ctx, c), nil })
	for _, part := range parts {
		whole.gaps = append(whole.gaps, part.gaps...)
		for _, s := range part.sites {
			// Two controllers may each have a cloud of one name, as every LXD is "localhost".
			i := slices.IndexFunc(whole.sites, func(other site) bool {
				return other.Name == s.Name && other.kind() == s.kind() && slices.Equal(other.endpoints(), s.endpoints())
			})
			if i < 0 {
				whole.sites = append(whole.sites, s)
			} else {
				whole.sites[i].models = append(whole.sites[i].models, s.models...)
				whole.sites[i].soleOf = append(whole.sites[i].soleOf, s.soleOf...)
			}
		}
	}
	return whole
}

// sitesOf returns a controller's own cloud first.
func (f *follower) sitesOf(ctx context.Context, c *juju.Controller) (found atlas) {
	home := c.Home()
	var standing plan.Controller
	var models []plan.RecordedModel
	if f.asks {
		standing, models = c.List(ctx)
	}
	var clouds []juju.Cloud
	if standing.Answered {
		var err error
		if clouds, err = c.Clouds(ctx); err != nil {
			found.gaps = []reaper.Gap{{Detail: err.Error() + "; only those of its models are searched, and --cloud keeps a run to one"}}
		}
	} else {
		found.gaps = []reaper.Gap{{Silent: c.UUID(), InUse: true, InAccount: true,
			Detail: "controller " + c.Name() + " did not answer at first, so only its own cloud and region were searched: run the command again"}}
		models = []plan.RecordedModel{home}
	}

	siteOf := func(name, kind string) int {
		isIt := func(s site) bool { return s.Name == name && (kind == "" || s.kind() == kind) }
		if !slices.ContainsFunc(found.sites, isIt) {
			found.sites = append(found.sites, site{Cloud: f.define(name, kind, clouds), controller: c.Name()})
		}
		return slices.IndexFunc(found.sites, isIt)
	}
	isHome := func(told juju.Cloud) bool { return told.Name == home.Cloud }
	if slices.ContainsFunc(clouds, isHome) {
		siteOf(home.Cloud, "")
	}
	for _, m := range models {
		if m.Cloud != "" {
			i := siteOf(m.Cloud, m.Provider)
			found.sites[i].models = append(found.sites[i].models, siteModel{m, juju.OwnCredential(m, standing.User)})
		}
	}
	for _, told := range clouds {
		siteOf(told.Name, "")
	}
	found.sites = slices.DeleteFunc(found.sites, func(s site) bool { return s.kind() == "" })
	for i, s := range found.sites {
		if !slices.ContainsFunc(found.sites, func(other site) bool { return other.kind() == s.kind() && other.Name != s.Name }) {
			found.sites[i].soleOf = []string{c.UUID()}
		}
	}
	return found
}

// define prefers the controller's word on a cloud to the client's. kind is empty if no model tells it.
func (f *follower) define(name, kind string, told []juju.Cloud) juju.Cloud {
	fits := func(definition juju.Credential) bool { return cmp.Or(kind, definition.Type) == definition.Type }
	if i := slices.IndexFunc(told, func(c juju.Cloud) bool { return c.Name == name && fits(c.Definition) }); i >= 0 {
		return told[i]
	}
	store, _ := f.store() // the controller has come from it
	if definition, err := store.Cloud(name, builtInClouds); err == nil && fits(definition) {
		return juju.Cloud{Name: name, Definition: definition}
	}
	return juju.Cloud{Name: name, Definition: juju.Credential{Type: kind}}
}

// narrow returns the sites that the flags leave, and that reaper can look at.
func (f *follower) narrow(sites []site) []site {
	sites = slices.DeleteFunc(slices.Clone(sites), func(s site) bool {
		_, known := adapters[s.kind()]
		ruledOut := cmp.Or(f.t.Cloud, s.kind()) != s.kind() || f.lacksProjects(s.kind())
		return !known || ruledOut
	})
	if len(f.t.Regions) == 0 || len(sites) == 0 {
		return sites
	}
	withRegion := slices.DeleteFunc(slices.Clone(sites), func(s site) bool {
		asked := slices.ContainsFunc(f.t.Regions, func(name string) bool { return name == config.All || hasRegion(s.regions(), name) })
		return !asked || !adapters[s.kind()].regional
	})
	if len(withRegion) == 0 {
		return sites[:1] // its adapter says what is wrong with the region
	}
	return withRegion
}

// ofNamedModels returns the sites of the selected models, with only those on them, if a controller lists
// each. Trouble on another cloud is then no concern of the command's. Otherwise it returns none.
func (f *follower) ofNamedModels(sites []site) (own []site) {
	var found []plan.ModelRef
	for _, s := range sites {
		var named []siteModel
		for _, m := range s.models {
			for _, ref := range f.selection.models {
				// A controller's own model stands for all of its models.
				if means(ref, m.RecordedModel) && !m.IsController {
					named = append(named, m)
					found = append(found, ref)
				}
			}
		}
		if s.models = named; len(named) > 0 {
			own = append(own, s)
		}
	}
	if slices.ContainsFunc(f.selection.models, func(ref plan.ModelRef) bool { return !slices.Contains(found, ref) }) {
		return nil
	}
	return own
}

// means reports whether ref may name m outright. The planner has the last word.
func means(ref plan.ModelRef, m plan.RecordedModel) bool {
	if ref.UUID != "" {
		return ref.UUID == m.UUID
	}
	onItsController := slices.Contains([]string{"", m.ControllerName, m.ControllerUUID}, ref.Controller)
	return ref.Name == m.Name && cmp.Or(ref.Owner, m.Owner) == m.Owner && onItsController
}

// regionsToCover returns those of a site's models, and those in which a run may need finishing.
func (f *follower) regionsToCover(s site) []string {
	if !adapters[s.kind()].regional || len(f.t.Regions) > 0 {
		return nil
	}
	regions := s.usedRegions()
	if f.named || len(regions) == len(s.regions()) {
		return regions
	}
	for _, place := range f.unfinished(func(w journal.Worksite) bool { return slices.Contains(f.uuids(), w.ControllerUUID) }) {
		if place.Cloud == s.kind() && hasRegion(s.regions(), place.Region) {
			regions = append(regions, place.Region)
		}
	}
	return distinct(regions)
}

// unfinished returns the places of a saved plan, and those of the recent runs that count.
func (w *wiring) unfinished(counts func(journal.Worksite) bool) (places []plan.Place) {
	if w.saved != nil {
		for _, scope := range w.saved.Scopes {
			places = append(places, scope.Place)
		}
	}
	stateDir, _ := config.StateDir() // the run reports that
	for _, worksite := range journal.Worksites(stateDir) {
		if counts(worksite) {
			places = append(places, worksite.Place)
		}
	}
	return places
}
