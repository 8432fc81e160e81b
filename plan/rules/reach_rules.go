package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Following a controller, and --all-projects, bring places into view that nobody has named.
// These rules keep that from widening a delete.

// modelInReach keeps a tag or a name from taking another team's model in a region that only
// a controller led to. TermOf does the same for a TTL.
func modelInReach(d *Decision, m *Model) *Verdict {
	if d.intents[m] != plan.ReasonRequested || !m.OutOfReach() || d.hasUUIDOf(m) {
		return nil
	}
	return keep(plan.ReasonForeign, "it is in "+m.Resources[0].Region.Label()+", where reaper looks only for the models of the controller that it follows: "+
		"if it is meant, run "+m.Command("kill", m.UUID))
}

// hasUUIDOf reports whether the command gives m's UUID, or follows a plan that does.
func (f *Facts) hasUUIDOf(m *Model) bool {
	return f.FollowsModels() || slices.ContainsFunc(f.Selection.Models, func(ref plan.ModelRef) bool { return ref.UUID == m.UUID })
}

// modelInOneProject keeps a model of which a volume was transferred, or a backup restored, into another project
// or region. Both keep Juju's tags, and Juju makes no model in two places.
func modelInOneProject(_ *Decision, m *Model) *Verdict {
	apart := list.First(m.Proven, func(r *Resource) bool { return r.isApartFromOwner() || r.isInAnotherRegion() })
	if apart == nil {
		return nil
	}
	home := m.Proven[0].Region
	cure := "name its own region with --region"
	if apart.isApartFromOwner() {
		cure = "sign in to its own project alone"
	}
	if apart.Region.OtherProject || home.OtherProject {
		cure += " and drop --all-projects"
	}
	return keep(plan.ReasonAmbiguous, "it has resources in both "+home.Label()+" and "+apart.Region.Label()+
		", so some were copied or given away: remove the model's tags from those, or "+cure)
}

func resourceInOwnersProject(_ *Decision, r *Resource) *Verdict {
	if r.isApartFromOwner() {
		return keep(plan.ReasonWrongProject, "it is in another project than its model")
	}
	return nil
}

// isApartFromOwner reports whether r is in another project or account than the first thing that is proven its owner's.
func (r *Resource) isApartFromOwner() bool {
	if r.Owner == nil || !r.Owner.Present() {
		return false
	}
	here, home := r.Region.Place, r.Owner.Proven[0].Region.Place
	return here.Cloud == home.Cloud && here.Account != home.Account
}

// isInAnotherRegion is for what is proven. Where regions are projects, which share things, see spansProjects.
func (r *Resource) isInAnotherRegion() bool {
	here, home := r.Region.Place, r.Owner.Proven[0].Region.Place
	return here.Cloud == home.Cloud && here.Region != home.Region && !TraitsOf(here.Cloud).Projects
}
