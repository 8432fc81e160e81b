package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// model is what all sources say of one model, and the verdict on it.
type model struct {
	// uuid is empty for a model that only short names suggest.
	uuid  string
	name  string
	owner string
	// nameRank is how far the source of name is trusted.
	nameRank int
	// aliases are all names that anything suggests. They protect and hint, but
	// select nothing.
	aliases []string

	record *RecordedModel
	// listed means that a controller in play has it now.
	listed       bool
	moved        bool
	departed     bool
	isController bool
	// controllers are the UUIDs that its resources name: true for a tag of Juju's,
	// and false for a name or a copied tag, which a migration may not have renewed.
	controllers map[string]bool
	memory      *RememberedModel
	remembered  []*Item
	nodes       []*node
	// bystanders are reported beside it, and are not its own.
	bystanders []*node

	selected bool
	state    ModelState
	action   Action
	reason   Reason
	detail   string
	steps    []Step
	// withheld says why Juju may not be told to destroy it.
	withheld string
	drift    drift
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
	m.learnAlias(name)
	switch {
	case rank > m.nameRank:
		m.name, m.nameRank = name, rank
	case rank == m.nameRank && name != m.name:
		m.name = ""
	}
}

func (m *model) learnAlias(name string) {
	if !slices.Contains(m.aliases, name) {
		m.aliases = append(m.aliases, name)
	}
}

// controllerUUIDs returns every controller that m's resources or its listing
// name. When none does, the journal or a saved file may still tell.
func (m *model) controllerUUIDs() []string {
	uuids := slices.DeleteFunc(slices.Collect(maps.Keys(m.controllers)), func(uuid string) bool { return m.listed && !m.controllers[uuid] })
	if m.record != nil && m.record.ControllerUUID != "" && (m.listed || len(uuids) == 0) {
		uuids = append(uuids, m.record.ControllerUUID)
	}
	if len(uuids) == 0 && m.memory != nil && m.memory.ControllerUUID != "" {
		uuids = append(uuids, m.memory.ControllerUUID)
	}
	slices.Sort(uuids)
	return slices.Compact(uuids)
}

// controllerUUID returns m's controller, or "" if there is none or no one answer.
func (m *model) controllerUUID() string {
	if m.listed {
		return m.record.ControllerUUID
	}
	if uuids := m.controllerUUIDs(); len(uuids) == 1 {
		return uuids[0]
	}
	return ""
}

// present reports whether anything proven to be m's is in the views.
func (m *model) present() bool { return slices.ContainsFunc(m.nodes, (*node).proven) }

func (m *model) dying() bool {
	return m.record != nil && (m.record.Life == "dying" || m.record.Life == "dead")
}

// span returns the times of m's oldest and youngest proven resources. They are
// zero if none has one. undated means that a kind that should have one lacks it.
func (m *model) span() (oldest, youngest time.Time, undated bool) {
	for _, n := range m.nodes {
		switch {
		case !n.proven():
		case n.Created.IsZero():
			undated = undated || n.expectsDate()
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

// expectsDate reports whether every cloud dates resources of n's kind.
func (n *node) expectsDate() bool { return !rules.Kind(n.Kind).MayLackDate }

// label names m in a sentence.
func (m *model) label() string {
	switch {
	case m.name == "" || m.uuid == "":
		return m.name + m.uuid
	case m.owner == "":
		return m.name + " (" + m.uuid + ")"
	}
	return m.owner + "/" + m.name + " (" + m.uuid + ")"
}

func (m *model) keep(reason Reason, detail string) {
	m.action, m.reason, m.detail, m.steps = Keep, reason, detail, nil
}

func compareModels(a, b *model) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.uuid, b.uuid))
}

func labels(models []*model) string {
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.label()
	}
	return listSome(names)
}

// listSome joins the first few of many words.
func listSome(words []string) string {
	const most = 10
	if len(words) > most {
		return strings.Join(words[:most], ", ") + " and " + plural(len(words)-most, "other")
	}
	return strings.Join(words, ", ")
}
