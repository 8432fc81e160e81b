package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
)

// Model is what all sources say of one model.
type Model struct {
	// UUID is empty for a placeholder: a name that was asked for, and that no model has.
	UUID, Name string
	Target     string
	State      plan.ModelState
	// Record is from a controller or a saved file. Listed means that a controller has it now.
	Record *plan.RecordedModel
	Listed bool
	// Moved, Departed and Hidden are what its controller answered when its list lacked the model.
	Moved, Departed, Hidden bool
	IsController            bool
	// Controllers are all that it may be on. ControllerUUID is set if there is one
	// answer, and Controller if the Juju client has that one.
	Controllers    []string
	ControllerUUID string
	Controller     *plan.Controller
	// plannedOn is its controller by the earlier plan. Its tags may name another, before a migration or after it.
	plannedOn string

	// Journal is set if an earlier run began to remove it, and Remembered is what that run had.
	Journal    *plan.RememberedModel
	Remembered []*plan.Item
	Notes      plan.Notes
	// Proven are those of its Resources that need no --include.
	Resources, Proven []*Resource

	plan.Progress
	// nameSource is how far the source of Name is trusted.
	nameSource int
	// aliases are all names that anything suggests. They protect, but select nothing.
	aliases []string
	// taggedFor are the controllers in its tags. namedFor are those in its names or in a
	// copied tag, and onceTaggedFor those in tags that no migration renews.
	taggedFor, namedFor, onceTaggedFor []string
	// recorded holds the instances and volumes that its record lists.
	recorded map[cloud.Ref]bool
	// recordedEarlier holds those that it listed for the plan that is being carried out.
	recordedEarlier map[cloud.Ref]bool
	// machines holds its record's, by number.
	machines map[string]plan.Machine
	life     *Life
}

// The sources of a model's name, least trusted first.
const (
	fromJournal = iota + 1
	fromResourceName
	fromMachineTag
	fromRecord
)

// learnName takes the most trusted name. Equals that disagree leave it nameless.
func (m *Model) learnName(name string, source int) {
	if name == "" {
		return
	}
	m.aliases = list.AppendNew(m.aliases, name)
	if source > m.nameSource {
		m.Name = name
		m.nameSource = source
	} else if source == m.nameSource && name != m.Name {
		m.Name = ""
	}
}

// Fits reports whether a short name, read this way, could be one of m's.
func (m *Model) Fits(name Name) bool { return name.Fits(m.UUID, m.Name) }

// Present reports whether anything proven to be m's is listed.
func (m *Model) Present() bool { return len(m.Proven) > 0 }

// Exists reports whether anything is left of m, in the cloud or in a record.
func (m *Model) Exists() bool {
	inSavedFile := m.Record != nil && !m.Departed
	return m.UUID != "" && (m.Present() || m.Listed || inSavedFile)
}

// Dying reports whether Juju is destroying m.
func (m *Model) Dying() bool {
	return m.Record != nil && (m.Record.Life == "dying" || m.Record.Life == "dead")
}

// DyingUndated reports whether m is dying, and Juju does not tell since when.
func (m *Model) DyingUndated() bool { return m.State == plan.StateDying && m.Record.Since.IsZero() }

// Owner returns the Juju user whose model it is, or "" if nothing tells.
func (m *Model) Owner() string {
	if m.Record != nil && m.Record.Owner != "" {
		return m.Record.Owner
	}
	if m.Journal != nil {
		return m.Journal.Owner
	}
	return ""
}

// AnotherUsers reports whether m is listed as someone's other than the user's.
func (m *Model) AnotherUsers() bool {
	if !m.Listed || m.Controller == nil {
		return false
	}
	bothKnown := m.Controller.User != "" && m.Record.Owner != ""
	return bothKnown && m.Record.Owner != m.Controller.User
}

// IsAside reports whether m is on one of the client's controllers that the command is not for.
func (m *Model) IsAside() bool { return m.Controller != nil && m.Controller.Aside }

// InView reports whether a name or a tag can mean m. A model of another controller
// comes into view only by what it has, or had, in this cloud.
func (m *Model) InView() bool { return !m.IsAside() || len(m.Resources) > 0 || m.Journal != nil }

// Unsupported reports whether m is on a type of cloud that reaper cannot look at.
func (m *Model) Unsupported() bool {
	if m.Record == nil || m.State == plan.StateGone {
		return false
	}
	return m.Record.Provider != "" && !Knows(m.Record.Provider)
}

// OutOfReach reports whether m is another controller's than those that led to every place where it has anything.
func (m *Model) OutOfReach() bool {
	listedByThem := m.Listed && !m.IsAside()
	if listedByThem || m.UUID == "" || len(m.Resources) == 0 {
		return false
	}
	return !slices.ContainsFunc(m.Resources, func(r *Resource) bool {
		leaders := r.Region.FollowedFor
		return len(leaders) == 0 || slices.ContainsFunc(m.Controllers, func(uuid string) bool { return slices.Contains(leaders, uuid) })
	})
}

// listIsComplete reports whether m's controller would have listed it.
func (m *Model) listIsComplete() bool { return m.Controller != nil && m.Controller.Complete }

// controllerFailed reports whether m's controller was asked, and gave no list.
func (m *Model) controllerFailed() bool { return m.Controller != nil && !m.Controller.Answered }

// Machines returns the recorded machines of one type.
func (m *Model) Machines(machineType plan.MachineType) []plan.Machine {
	if m.Record == nil {
		return nil
	}
	return list.Filter(m.Record.Machines, func(machine plan.Machine) bool { return machine.Type == machineType })
}

// Instances returns those that are proven m's or, in a cluster, its namespace.
func (m *Model) Instances() []*Resource { return list.Filter(m.Proven, (*Resource).RunsAgents) }

// Consumers returns the UUIDs of the models that are connected to m's offers.
func (m *Model) Consumers() []string {
	return list.Set(list.Map(m.Relations(), func(r Relation) string { return r.ConsumerUUID }))
}

func (m *Model) records(ref cloud.Ref) bool { return m.recorded[ref] }

// recordsOrDid is for what Juju may delete: a record can drop what Juju has yet to remove. It proves nothing m's.
func (m *Model) recordsOrDid(ref cloud.Ref) bool { return m.recorded[ref] || m.recordedEarlier[ref] }

func (m *Model) launching() bool { return len(m.Machines(plan.PendingMachine)) > 0 }

// MachinesRead reports whether m's record has all its machines, and no errors.
func (m *Model) MachinesRead() bool {
	return m.Record != nil && m.Record.HasMachines && len(m.Record.Problems) == 0
}

// RecordIsComplete reports whether m's record is good enough to delete by: live, free of errors, and with storage.
func (m *Model) RecordIsComplete() bool { return m.Listed && m.MachinesRead() && m.Record.HasStorage }

// WhyRecordIsUnread lists what went wrong in reading it.
func (m *Model) WhyRecordIsUnread() string {
	return say.Some(slices.Concat(m.Record.Problems, m.Record.Gaps))
}

// ConfigTags returns the resource-tags in m's config, or nil if they were not read.
func (m *Model) ConfigTags() map[string]string {
	if m.Record == nil {
		return nil
	}
	return m.Record.Tags
}

// ConfigUnread reports whether m's controller has not told the tags that may protect it.
// That must not make a dying model unkillable.
func (m *Model) ConfigUnread() bool { return m.Listed && !m.Dying() && m.Record.Tags == nil }

// ShowsTags reports whether m has something on which Juju writes its resource-tags.
func (m *Model) ShowsTags() bool { return slices.ContainsFunc(m.Proven, (*Resource).ShowsTags) }

// ShowsTags reports whether Juju writes a model's resource-tags on such a resource.
func (r *Resource) ShowsTags() bool { return r.Region.cloud.showsTags(r.Kind) }

// RecordedIn reports whether m's record puts it in a region, as far as it tells.
func (m *Model) RecordedIn(region *Region) bool {
	sameCloud := m.Record.Provider == "" || m.Record.Provider == region.Place.Cloud
	return sameCloud && region.cloud.hosts(m, region.Place.Region)
}

// Project returns the project that m's config names, or "".
func (m *Model) Project() string {
	if m.Record != nil && m.Record.Project != "" {
		return m.Record.Project
	}
	if m.Journal != nil {
		return m.Journal.Project
	}
	return ""
}

// mayHave reports whether r is in m's project, as far as that is known.
func (m *Model) mayHave(r *Resource) bool { return m.Project() == "" || r.isIn(m.Project()) }

func (r *Resource) isIn(region string) bool {
	return r.Region.Place.Region == region || slices.Contains(r.SharedWith, region)
}

// MachineOf returns the number of the machine that one of m's instances was launched for.
func (m *Model) MachineOf(r *Resource) string {
	if name, ok := machineTag(r.Resource); ok {
		return name.Machine
	}
	return list.First(r.ShortNames(), m.Fits).Machine
}

// Oldest returns the date of m's oldest resource, or zero.
func (m *Model) Oldest() (oldest time.Time) {
	for _, r := range m.Proven {
		if !r.Created.IsZero() && (oldest.IsZero() || r.Created.Before(oldest)) {
			oldest = r.Created
		}
	}
	return oldest
}

// ProtectedBy returns the pattern that covers m by any of its names, or "".
func (m *Model) ProtectedBy(p Protection) string {
	owner := ""
	if m.Record != nil {
		owner = m.Record.Owner
	}
	// A name that only a mark tells protects as any other does.
	return p.OfModel(m.UUID, owner, list.AppendNew(slices.Clip(m.aliases), list.Set([]string{m.Life().Name})...))
}

// Label names m in a sentence.
func (m *Model) Label() string {
	if m.Name == "" || m.UUID == "" {
		return m.Name + m.UUID
	}
	if m.Record == nil || m.Record.Owner == "" {
		return m.Name + " (" + m.UUID + ")"
	}
	return m.Record.Owner + "/" + m.Name + " (" + m.UUID + ")"
}

// Command returns a reaper command for m's target. One that deletes also waits for proof.
func (m *Model) Command(words ...string) string {
	if m.Target != "" {
		words = append(words, "--target", m.Target)
	}
	if slices.ContainsFunc(m.Resources, func(r *Resource) bool { return r.Region.OtherProject }) {
		words = append(words, "--all-projects")
	}
	if words[0] == "kill" || words[0] == "sweep" {
		words = append(words, "--wait")
	}
	return "reaper " + cloud.Command(words...)
}

// jujuName is the name by which the juju command knows m.
func (m *Model) jujuName() string {
	name := m.Name
	if m.Record.Owner != "" {
		name = m.Record.Owner + "/" + name
	}
	if m.Record.ControllerName != "" {
		name = m.Record.ControllerName + ":" + name
	}
	return name
}

// CompareModels orders models by name.
func CompareModels(a, b *Model) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UUID, b.UUID))
}

// Handle returns the shortest argument that is sure to mean m.
func (f *Facts) Handle(m *Model) string {
	hasNamesake := slices.ContainsFunc(f.byName[m.Name], func(other *Model) bool { return other != m && other.Exists() && other.InView() })
	nameWillDo := m.Listed && !m.IsAside() && plan.IsModelName(m.Name)
	if hasNamesake || !nameWillDo {
		return m.UUID
	}
	if m.AnotherUsers() {
		return m.Owner() + "/" + m.Name
	}
	return m.Name
}

// HostedBy returns the other models of the controller whose own model is m.
func (f *Facts) HostedBy(m *Model) []*Model {
	return list.Filter(f.byController[m.ControllerUUID], func(other *Model) bool { return other != m && other.Exists() })
}
