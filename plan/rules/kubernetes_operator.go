package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Juju's own destroy always leaks the role and the binding of a model's operator, which hold no UUID. Once no
// namespace has their name they serve nobody, so they go with whichever model of that name is asked for.
// A sweep asks for none, and nothing shows that they were its controller's.

// modelOfOperator reads the name MODEL-modeloperator.
func modelOfOperator(r *cloud.Resource) string {
	operator := cmp.Or(r.Labels["operator.juju.is/name"], r.Labels["juju-modeloperator"])
	if model, named := strings.CutSuffix(r.Name, "-modeloperator"); named && operator == "modeloperator" && isRBAC(r) {
		return model
	}
	return ""
}

// leakedOperators leaves out one whose namespace exists: that has been given to its model, or disowned.
func (f *Facts) leakedOperators() []*Resource {
	if !f.Purpose.Ends() {
		return nil
	}
	return list.Filter(f.Resources, func(r *Resource) bool {
		unsettled := r.Claimable() || r.byShortName
		return unsettled && modelOfOperator(r.Resource) != ""
	})
}

// leakedNames returns those that the selection's globs match.
func (f *Facts) leakedNames() (names []string) {
	for _, r := range f.leakedOperators() {
		name := modelOfOperator(r.Resource)
		if slices.ContainsFunc(f.Selection.Models, func(ref plan.ModelRef) bool { return ref.IsGlob() && Glob(ref.Name, name) }) {
			names = append(names, name)
		}
	}
	return names
}

func (f *Facts) claimLeakedOperators() {
	for _, r := range f.leakedOperators() {
		m := cmp.Or(r.Owner, f.likeliestNamed(modelOfOperator(r.Resource)))
		if m == nil {
			continue
		}
		// A model that Juju has may be in another cluster, and a namesake's role must not make it seem to be here.
		isHere := m.hasPods() && f.accountIsItsOwn(m, r.Region)
		if m.Record != nil && !isHere {
			continue
		}
		if r.Owner == nil {
			m.Resources = append(m.Resources, r)
		}
		r.Ownership = Ownership{Owner: m, Evidence: plan.EvidenceNamespace}
		f.sumUp(m)
	}
}

// likeliestNamed chooses among the models that have had a name, so that it comes to mean no other than it did.
func (f *Facts) likeliestNamed(name string) *Model {
	namesakes := f.Named(name)
	followed := func(m *Model) bool { return f.Approved(m).Action != "" }
	return cmp.Or(list.First(namesakes, followed), list.First(namesakes, (*Model).Exists), list.First(namesakes, (*Model).InView))
}
