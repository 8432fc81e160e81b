package reaper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/planner"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
)

// lookBeyond looks for the selection where the client can see and the command does not
// reach. Juju cannot tell where a model that it has forgotten ran, and finding nothing
// in the wrong place must not pass for success.
func (s *targetSet) lookBeyond(ctx context.Context, doc *plan.Document) (problems []plan.Problem) {
	for _, target := range s.targets {
		regions, err := s.regionsBeyond(ctx, target)
		if err != nil {
			problems = append(problems, plan.Problem{Target: target.Name, Detail: err.Error()})
		}
		for _, details := range async.Map(regions, func(r *region) []string { return s.findBeyond(ctx, r, doc) }) {
			for _, detail := range details {
				problems = append(problems, plan.Problem{Target: target.Name, Detail: detail})
			}
		}
	}
	return problems
}

func (s *targetSet) regionsBeyond(ctx context.Context, target Target) ([]*region, error) {
	var starts, beyond []*region
	own := slices.DeleteFunc(slices.Clone(s.regions), func(r *region) bool { return r.Place.Target != target.Name })
	if !target.Chosen {
		starts = own
	}
	add := func(providers []cloud.Provider) {
		for _, provider := range providers {
			r := newRegion(target.Name, provider)
			isSame := func(other *region) bool { return other.Contains(r.Place.Key(cloud.Ref{})) }
			if !slices.ContainsFunc(s.regions, isSame) && !slices.ContainsFunc(beyond, isSame) {
				beyond = append(beyond, r)
			}
		}
	}
	if s.questions.Unseen && target.Reach != nil && len(own) > 0 {
		for _, place := range s.otherPlacesInUse(target) {
			providers, err := target.Reach(ctx, own[0].Place.Cloud, place)
			if err != nil {
				return nil, fmt.Errorf("nothing was found, but the controller also uses %s %s, which cannot be searched (%w): say where to look, as in %s",
					place.Cloud, place.Region, err, flagsFor(own[0].Place))
			}
			add(providers)
		}
		// A default region is nobody's choice, and no controller need know where the model ran.
		providers, err := target.Reach(ctx, own[0].Place.Cloud, plan.Place{Cloud: own[0].Place.Cloud, Region: "all"})
		if err != nil {
			return nil, fmt.Errorf("nothing was found, and the other regions cannot be searched (%w): say where to look, as in %s", err, flagsFor(own[0].Place))
		}
		inUse := len(beyond)
		add(providers)
		for _, r := range beyond[inUse:] {
			r.mayBeBarred = true
		}
		starts = append(starts, beyond...)
	}
	if i := slices.IndexFunc(starts, func(r *region) bool { return r.neighbourly != nil }); i >= 0 {
		providers, err := starts[i].neighbourly.Neighbours(ctx)
		if err != nil {
			return nil, fmt.Errorf("the model may be in another project, and those cannot be listed: %w; say where to look, as in %s", err, flagsFor(starts[i].Place))
		}
		add(providers)
	}
	return beyond, nil
}

// otherPlacesInUse returns where the command's controllers and their models run, and the command does not look.
func (s *targetSet) otherPlacesInUse(target Target) []plan.Place {
	places := list.AppendNew(nil, target.Homes...)
	for _, c := range s.in.Record.Controllers {
		for _, model := range s.in.Record.Models {
			if !c.Aside && model.ControllerUUID == c.UUID {
				places = list.AppendNew(places, plan.Place{Cloud: model.Provider, Region: model.Region})
			}
		}
	}
	return slices.DeleteFunc(places, func(place plan.Place) bool {
		return slices.ContainsFunc(s.places(), func(own plan.Place) bool {
			return own.Cloud == place.Cloud && strings.EqualFold(own.Region, place.Region)
		})
	})
}

// findBeyond names what the selection would take in one such place, and the plan lacks.
func (s *targetSet) findBeyond(ctx context.Context, r *region, doc *plan.Document) (found []string) {
	in := s.in
	in.Views = []plan.View{{Inventory: r.look(ctx, in.Policy.Include)}}
	in.Memory = plan.Memory{Gone: in.Memory.Gone} // which tells a copy of what reaper has deleted
	place := r.Place
	if r.mayBeBarred && cloud.ClassOf(in.Views[0].Unread[cloud.Instance]) == cloud.Forbidden {
		return nil
	}
	for kind, err := range in.Views[0].Unread {
		if kind == cloud.Instance || kind == cloud.Volume {
			return []string{fmt.Sprintf("%s %s may hold the model, and could not be listed: %v; say where to look, as in %s", place.Cloud, place.Region, err, flagsFor(place))}
		}
	}
	byTagAlone := s.questions.Unseen && len(in.Selection.Tags) > 0
	if byTagAlone {
		in.Record = s.ReadRecord(ctx, in) // what is there may have its tags only in a config that nobody has read yet
	}
	there := planner.Build(in)
	// Leftovers that show no name or tags may be the model's, there as here.
	if s.questions.Unseen && !slices.ContainsFunc(there.Models, func(m plan.Model) bool { return m.UUID != "" }) {
		for _, problem := range there.Errors {
			if !slices.ContainsFunc(doc.Errors, func(own plan.Problem) bool { return own.Detail == problem.Detail }) {
				found = append(found, "with "+flagsFor(place)+": "+problem.Detail)
			}
		}
	}
	for _, m := range there.Models {
		// What a controller lists is where that says, and a second set of the same marks is a copy.
		placed := slices.ContainsFunc(doc.Models, func(own plan.Model) bool {
			located := own.Usage.Resources > 0 || own.Project != ""
			return own.UUID == m.UUID && located
		})
		_, listed := s.in.Record.Listed(m.UUID)
		// A name is no reason to think that another controller's model is meant.
		namesake := m.State == plan.StateForeign && slices.ContainsFunc(in.Selection.Models, func(ref plan.ModelRef) bool { return ref.Name != "" })
		explained := placed || namesake || (listed && !byTagAlone)
		// Usage leaves out what only --include takes. A project may show another's profiles, which the plan then has.
		optedIn := slices.ContainsFunc(there.Resources, func(item plan.Item) bool {
			planned := slices.ContainsFunc(doc.Resources, func(own plan.Item) bool { return own.Ref() == item.Ref() })
			return item.ModelUUID == m.UUID && item.Action == plan.Delete && !planned
		})
		if (m.Usage.Resources > 0 || optedIn) && !explained {
			found = append(found, about(m, "has resources in %s %s, which this command does not cover: run it with %s", place.Cloud, place.Region, flagsFor(place)))
		}
	}
	return found
}

// flagsFor returns the flags that point reaper at a place.
func flagsFor(place plan.Place) string {
	return cloud.Command("--cloud", place.Cloud, rules.TraitsOf(place.Cloud).RegionFlag, place.Region)
}
