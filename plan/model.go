package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// model is what all sources say of one model. Only attribute writes it.
type model struct {
	// uuid is empty for a placeholder: a name that was asked for, and that no model has.
	uuid, name, owner string
	// nameRank is how far the source of name is trusted.
	nameRank int
	// aliases are all names that anything suggests. They protect, but select nothing.
	aliases []string
	target  string

	record *RecordedModel
	// listed means that a consulted controller has it now.
	listed, moved, departed, hidden, isController bool
	state                                         ModelState
	// named are the controllers that its resources name: true for a tag of Juju's,
	// and false for a name or a copied tag, which a migration may not have renewed.
	named map[string]bool
	// onceNamed are those named by a kind of resource that a migration never retags.
	onceNamed []string
	// controllers are all that it may be on. controllerUUID is set if there is one
	// answer, and controller if that one is consulted.
	controllers    []string
	controllerUUID string
	controller     *Controller

	journal    *RememberedModel
	remembered []*Item
	notes      rules.Notes
	// proven are those of its nodes that need no --include.
	nodes, proven []*node
}

// The sources of a model's name, least trusted first.
const (
	rankJournal = iota + 1
	rankResourceName
	rankMachineTag
	rankRecord
)

// learnName takes the most trusted name. Equals that disagree leave it nameless.
func (m *model) learnName(name string, rank int) {
	if name == "" {
		return
	}
	m.aliases = appendNew(m.aliases, name)
	switch {
	case rank > m.nameRank:
		m.name, m.nameRank = name, rank
	case rank == m.nameRank && name != m.name:
		m.name = ""
	}
}

// fits reports whether a short name, read this way, could be one of m's.
func (m *model) fits(name rules.Name) bool { return name.Fits(m.uuid, m.name) }

// present reports whether anything proven to be m's is listed.
func (m *model) present() bool { return len(m.proven) > 0 }

// exists reports whether anything is left of m, in the cloud or in a record.
func (m *model) exists() bool {
	return m.uuid != "" && (m.present() || m.listed || (m.record != nil && !m.departed))
}

// nameless reports whether something is left of m, and none of it tells its name.
func (m *model) nameless() bool { return m.name == "" && m.exists() && !m.isController }

func (m *model) dying() bool {
	return m.record != nil && (m.record.Life == "dying" || m.record.Life == "dead")
}

// dyingUndated reports whether m is dying, and Juju does not tell since when.
func (m *model) dyingUndated() bool { return m.state == StateDying && m.record.Since.IsZero() }

func (m *model) knownOwner() string {
	if m.owner == "" && m.journal != nil {
		return m.journal.Owner
	}
	return m.owner
}

// anotherUsers reports whether m is listed as someone's other than the user's.
func (m *model) anotherUsers() bool {
	return m.listed && m.controller != nil && m.controller.User != "" && m.owner != "" && m.owner != m.controller.User
}

// isAside reports whether m is on one of the client's controllers that the command is not for.
func (m *model) isAside() bool { return m.controller != nil && m.controller.Aside }

// inView reports whether a name or a tag can mean m. A model of another controller
// comes into view only by what it has in this cloud.
func (m *model) inView() bool { return !m.isAside() || len(m.nodes) > 0 || m.journal != nil }

// unsupported reports whether m is on a type of cloud that reaper cannot look at.
func (m *model) unsupported() bool {
	return m.record != nil && m.record.Provider != "" && !rules.Knows(m.record.Provider) && m.state != StateGone
}

// listIsComplete reports whether m's controller would have listed it.
func (m *model) listIsComplete() bool { return m.controller != nil && m.controller.Complete }

// matches reports whether --match [owner/]name is known to cover m.
func (m *model) matches(glob string) bool { return rules.Matches(glob, m.knownOwner(), m.name) }

// outOfReach reports whether all of m is in projects that are only looked at.
func (m *model) outOfReach() bool {
	return len(m.nodes) > 0 && !slices.ContainsFunc(m.nodes, func(n *node) bool { return !n.region.OutOfReach })
}

// machines returns the recorded machines of one type.
func (m *model) machines(machineType MachineType) []Machine {
	if m.record == nil {
		return nil
	}
	return filter(m.record.Machines, func(machine Machine) bool { return machine.Type == machineType })
}

// recorded returns the instances and volumes that m's record lists.
func (m *model) recorded() []cloud.Ref {
	return append(mapTo(m.machines(CloudMachine), func(machine Machine) cloud.Ref { return cloud.Ref{Kind: cloud.Instance, ID: machine.InstanceID} }),
		mapTo(m.record.Volumes, func(volume RecordedVolume) cloud.Ref { return cloud.Ref{Kind: cloud.Volume, ID: volume.ProviderID} })...)
}

// consumers returns the UUIDs of the models that are connected to m's offers.
func (m *model) consumers() (uuids []string) {
	for _, offer := range cmp.Or(m.record, &RecordedModel{}).Offers {
		for _, connection := range offer.Connections {
			uuids = append(uuids, connection.ConsumerUUID)
		}
	}
	return uuids
}

func (m *model) launching() bool { return len(m.machines(PendingMachine)) > 0 }

func (m *model) whyRecordIsUnread() string {
	return listSome(slices.Concat(m.record.Problems, m.record.Gaps))
}

// recordedIn reports whether the record puts m in r's cloud and region, as far as it tells.
func (m *model) recordedIn(r *region) bool {
	sameRegion := m.record.Region == "" || r.place.Region == "" || strings.EqualFold(m.record.Region, r.place.Region)
	if r.row().Projects {
		sameRegion = cmp.Or(m.project(), r.place.Region) == r.place.Region
	}
	return sameRegion && (m.record.Provider == "" || m.record.Provider == r.place.Cloud)
}

// machineOf returns the number of the machine that one of m's instances was launched for.
func (m *model) machineOf(n *node) string {
	if name, ok := rules.MachineTag(n.Resource); ok {
		return name.Machine
	}
	return first(n.shortNames(), m.fits).Machine
}

// span returns the earliest and the latest date of some resources, or zeros.
// undated means that one lacks the date that its kind should have.
func span(nodes []*node) (oldest, youngest time.Time, undated bool) {
	for _, n := range nodes {
		switch {
		case n.Created.IsZero():
			undated = undated || !n.mayLackDate()
		case oldest.IsZero():
			oldest, youngest = n.Created, n.Created
		case n.Created.Before(oldest):
			oldest = n.Created
		case n.Created.After(youngest):
			youngest = n.Created
		}
	}
	return oldest, youngest, undated
}

func (m *model) label() string {
	switch {
	case m.name == "" || m.uuid == "":
		return m.name + m.uuid
	case m.owner == "":
		return m.name + " (" + m.uuid + ")"
	}
	return m.owner + "/" + m.name + " (" + m.uuid + ")"
}

// command returns a reaper command for m's target.
func (m *model) command(words ...string) string {
	if m.target != "" {
		words = append(words, "--target", m.target)
	}
	return "reaper " + cloud.Command(words...)
}

func compareModels(a, b *model) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.uuid, b.uuid))
}

// project returns the LXD project that m is known to be in, or "".
func (m *model) project() string {
	if m.record != nil && m.record.Project != "" {
		return m.record.Project
	}
	return cmp.Or(m.journal, &RememberedModel{}).Project
}

// configTags returns the resource-tags in m's config, or nil if they were not read.
func (m *model) configTags() map[string]string { return cmp.Or(m.record, &RecordedModel{}).Tags }

// configUnread reports whether m's controller failed to tell its project, and the tags that may protect it.
// That must not make a dying model unkillable.
func (m *model) configUnread() bool {
	return m.listed && !m.dying() && m.record.Tags == nil
}

func (m *model) mayHave(n *node) bool {
	return rules.InProject(n.Resource, n.region.place.Region, m.project())
}

// spansProjects reports whether no one project has all that seems to be m's, so that some must be a copy.
func (m *model) spansProjects() bool {
	nodes := filter(m.proven, func(n *node) bool { return n.region.row().Projects })
	return len(nodes) > 0 && !slices.ContainsFunc(append([]string{nodes[0].region.place.Region}, nodes[0].SharedWith...), func(project string) bool {
		return !slices.ContainsFunc(nodes, func(n *node) bool { return !rules.InProject(n.Resource, n.region.place.Region, project) })
	})
}

// find looks for a resource in every region in which a model may have it.
func (g *graph) find(m *model, kind cloud.Kind, id string) *node {
	for _, r := range g.regions {
		if n := r.byRef[cloud.Ref{Kind: kind, ID: id}]; n != nil && m.mayHave(n) {
			return n
		}
	}
	return nil
}
