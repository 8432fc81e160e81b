package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// A healthy model in another project of the same cloud and region looks just like
// one that has lost everything. This file tells the two apart.

// Elsewhere reports whether m's record puts it outside every region.
func (f *Facts) Elsewhere(m *Model) bool {
	if m.Record == nil || m.Present() {
		return false
	}
	return !slices.ContainsFunc(f.Regions, m.RecordedIn)
}

// Homes returns the regions in which m's recorded instances should be, where something shows that.
func (f *Facts) Homes(m *Model) []*Region {
	return list.Filter(f.Regions, func(region *Region) bool {
		if !m.RecordedIn(region) {
			return false
		}
		if m.Present() {
			return slices.ContainsFunc(m.Proven, func(r *Resource) bool { return r.Region == region })
		}
		return m.Record.Provider != "" && f.accountIsItsOwn(m, region)
	})
}

// accountIsItsOwn reports whether a region's account is known to be that of m, of which nothing is in sight.
func (f *Facts) accountIsItsOwn(m *Model, region *Region) bool {
	if m.Journal != nil || f.accountIsTypedForOne() {
		return true
	}
	if !m.Listed || m.Record.Credential == "" {
		return false
	}
	return f.credentialsInUse[useOf(m, region)]
}

// credentialUse is a controller's credential, and an account. One credential leads to one account.
type credentialUse struct{ controller, credential, cloud, account string }

func useOf(m *Model, region *Region) credentialUse {
	return credentialUse{m.ControllerUUID, m.Record.Credential, region.Place.Cloud, region.Place.Account}
}

// indexCredentials notes where each listed model has anything.
func (f *Facts) indexCredentials() {
	f.credentialsInUse = map[credentialUse]bool{}
	for _, m := range list.Filter(f.Models, func(m *Model) bool { return m.Listed }) {
		for _, r := range m.Proven {
			f.credentialsInUse[useOf(m, r.Region)] = true
		}
	}
}

// accountIsTypedForOne reports whether the operator has said, on a kill of one model, that this is
// its account. That is the way to end a model whose project no longer exists.
func (f *Facts) accountIsTypedForOne() bool {
	if f.Purpose != plan.Kill || !f.Policy.AccountTyped {
		return false
	}
	if f.Selection.Empty() {
		return len(f.FollowedModels()) == 1
	}
	onlyNames := len(f.Selection.Tags)+len(f.Selection.Controllers) == 0
	return onlyNames && len(f.Selection.Models) == 1 && !f.Selection.Models[0].IsGlob()
}

func (m *Model) whyUnsupported() *Verdict {
	if !m.Unsupported() {
		return nil
	}
	destroy := cloud.Command("juju", "destroy-model", m.jujuName(), "--destroy-storage")
	if m.IsController {
		destroy = cloud.Command("juju", "destroy-controller", m.Record.ControllerName)
	}
	return keep(plan.ReasonUnsupported, "it is on "+m.Record.Provider+", which reaper cannot look at: run "+destroy)
}

// WhyUnseen says why m may have resources that this run cannot see, or is nil. Juju
// would be told to drop it, or seen to, and nothing would watch them.
func (f *Facts) WhyUnseen(m *Model) *Verdict {
	if m.Record == nil || m.State == plan.StateGone {
		return nil
	}
	if v := m.whyUnsupported(); v != nil {
		return v
	}
	if m.Project() != "" && !slices.ContainsFunc(f.Regions, m.RecordedIn) {
		return keep(plan.ReasonWrongProject, "it is in project "+m.Project()+", not in "+f.Searched()+
			": point reaper at that server, and that project with "+TraitsOf(m.Record.Provider).RegionFlag)
	}
	if f.Elsewhere(m) && m.hasPods() {
		return keep(plan.ReasonWrongProject, "it is in cluster "+m.Record.Cloud+", not in "+f.Searched()+": point reaper at that, with --cloud "+m.Record.Provider)
	}
	if f.Elsewhere(m) {
		return keep(plan.ReasonWrongProject, "it is in cloud "+m.Record.Cloud+", region "+m.Record.Region+", not in "+f.Searched()+
			": point reaper at that cloud and region")
	}
	inSight := m.Present() || slices.ContainsFunc(f.Regions, func(region *Region) bool { return len(region.recordedBy(m)) > 0 })
	if inSight || slices.ContainsFunc(f.Regions, func(region *Region) bool { return f.accountIsItsOwn(m, region) }) {
		return nil
	}
	cure := ", yet nothing of it is in " + f.Searched() + ": check the credentials; if its project no longer exists, run " +
		m.Command("kill", m.UUID, "--account", f.Regions[0].Place.Account)
	if len(m.Machines(plan.CloudMachine)) > 0 {
		return keep(plan.ReasonWrongProject, "Juju records instances for it"+cure)
	}
	if m.hasPods() && (f.Purpose != plan.Wait || !m.Dying()) {
		return keep(plan.ReasonWrongProject, "Juju made a namespace for it"+cure)
	}
	// A wait meets the last moments of a model, in which its status fails.
	machinesUnread := m.Listed && !m.Record.HasMachines
	mayHaveSome := m.launching() || len(m.Record.Volumes) > 0 || machinesUnread
	if mayHaveSome && f.Purpose != plan.Wait {
		return keep(plan.ReasonWrongProject, "Juju may have instances or volumes for it"+cure)
	}
	return nil
}
