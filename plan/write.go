package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// NewDocument returns a document with nothing in it.
func NewDocument(purpose Purpose, now time.Time) *Document {
	return &Document{Format: Format, Purpose: purpose, Created: now.UTC().Truncate(time.Second)}
}

// write sets the verdicts down in the document.
func (b *builder) write() {
	doc, policy := b.doc, b.in.Policy
	doc.Selected = !b.in.Selection.Empty() || b.in.Purpose == Kill || b.in.Purpose == Wait
	doc.Options = Options{Include: policy.Include, KeepStorage: policy.KeepStorage, Protect: policy.Protect}
	if b.in.Purpose == Sweep {
		doc.Options.OlderThanSeconds, doc.Options.TTLSeconds = policy.OlderThan.Seconds(), policy.TTL.Seconds()
		doc.Options.Match = policy.Match
	}
	doc.Controllers = slices.Clone(b.in.Record.Controllers)
	for _, v := range b.views {
		doc.Scopes = append(doc.Scopes, b.writeScope(v))
	}
	slices.SortFunc(b.models, compareModels)
	for _, m := range b.selected() {
		doc.Models = append(doc.Models, b.writeModel(m))
	}
	b.eachNode(func(n *node) {
		switch {
		case n.model != nil && n.model.selected:
			doc.Resources = append(doc.Resources, b.writeItem(n, n.model, n.evidence))
		case n.shownWith != nil && n.shownWith.selected && n.reason != "":
			doc.Resources = append(doc.Resources, b.writeItem(n, n.shownWith, n.bystanderEvidence()))
		case n.released && !doc.Selected:
			doc.Resources = append(doc.Resources, b.writeItem(n, &model{}, EvidenceTag))
		}
	})
}

func (b *builder) writeScope(v *view) Scope {
	scope := Scope{Place: v.place, AccountName: v.Scope.AccountName}
	for _, n := range v.nodes {
		if !n.proven() && n.Manager == "" {
			scope.Other.Add(n.Kind, n.Size)
		}
	}
	// One cause, such as a region that is down, is told once.
	var causes []string
	kinds := map[string][]string{}
	for _, kind := range kindOrder {
		if err := v.Unread[kind]; err != nil {
			scope.Unread = append(scope.Unread, kind)
			if kinds[err.Error()] == nil {
				causes = append(causes, err.Error())
			}
			kinds[err.Error()] = append(kinds[err.Error()], string(kind))
		}
	}
	for _, cause := range causes {
		b.doc.Errors = append(b.doc.Errors, Problem{Target: v.Target,
			Detail: fmt.Sprintf("%s could not be listed in full (%s): %s", describeScope(v.Scope), listSome(kinds[cause]), cause)})
	}
	return scope
}

func (b *builder) writeItem(n *node, m *model, evidence Evidence) Item {
	item := Item{
		Kind: n.Kind, ID: n.ID, Name: n.Name, ModelUUID: m.uuid, Action: n.action, Reason: n.reason, Evidence: evidence,
		Place: n.view.place, Status: n.Status, Created: n.Created.UTC(), Size: n.Size, Via: n.via,
		Steps: n.steps, BlockedBy: n.blockedBy, Detail: n.detail, Command: n.command,
	}
	for _, prerequisite := range n.after {
		item.After = append(item.After, prerequisite.Ref())
	}
	// What a sweep keeps, it keeps on purpose, unless the cloud will not let go of it.
	owed := n.model == m && n.proven() && (b.in.Purpose == Kill || b.in.Purpose == Wait || (b.in.Purpose == Sweep && n.reason == ReasonManaged))
	item.Left = len(n.blockedBy) > 0 || (owed && kept(n) && n.reason != ReasonKeepStorage && n.reason != ReasonRefused)
	return item
}

func (b *builder) writeModel(m *model) Model {
	oldest, _, _ := m.span()
	out := Model{
		UUID: m.uuid, Name: m.name, Owner: m.knownOwner(), Target: b.targetOf(m), ControllerUUID: m.controllerUUID(),
		IsController: m.isController, State: m.state, Action: m.action, Reason: m.reason, Detail: m.detail,
		Created: oldest.UTC(), Steps: m.steps,
	}
	if c := b.controller(out.ControllerUUID); c != nil {
		out.Controller = c.Name
	}
	for _, n := range m.nodes {
		if n.proven() {
			out.Usage.Add(n.Kind, n.Size)
		}
	}
	if m.action == Prune {
		out.Action, out.Reason = pruneVerdict(m)
	}
	switch {
	case m.withheld != "":
		out.Detail = "Juju is not told to destroy it: " + m.withheld
		out.Left = b.in.Purpose == Kill
	case b.in.Purpose == Wait:
		out.Left = m.listed
	}
	if b.in.Purpose == Status && b.doc.Selected {
		out.Machines = machineStatuses(m)
	}
	if b.in.Purpose == Status || b.in.Purpose == Sweep {
		out.Next = b.nextCommand(m, out.Action)
	}
	return out
}

// pruneVerdict sums up what, if anything, is taken from a live model.
func pruneVerdict(m *model) (Action, Reason) {
	for _, n := range m.nodes {
		if n.action == Delete || len(n.steps) > 0 {
			return Prune, cmp.Or(map[Action]Reason{Delete: n.reason}[n.action], ReasonUnrecorded)
		}
	}
	if len(m.steps) > 0 {
		return Prune, ReasonGhost
	}
	return Keep, ReasonAlive
}

// machineStatuses sets each machine beside the instances that are, or claim to be, its own.
func machineStatuses(m *model) []MachineStatus {
	var rows []MachineStatus
	byID, byInstance := map[string]int{}, map[string]int{}
	if m.record != nil {
		for _, machine := range m.record.Machines {
			byID[machine.ID], byInstance[machine.InstanceID] = len(rows), len(rows)
			rows = append(rows, MachineStatus{Machine: machine})
		}
	}
	for _, n := range m.instances() {
		row, recorded := byInstance[n.ID]
		if !recorded {
			var known bool
			if row, known = byID[n.machine()]; !known {
				row, byID[n.machine()] = len(rows), len(rows)
				rows = append(rows, MachineStatus{Machine: Machine{ID: n.machine()}})
			}
		}
		rows[row].Instances = append(rows[row].Instances, MachineInstance{ID: n.ID, Name: n.Name, Status: n.Status, Recorded: recorded})
	}
	slices.SortStableFunc(rows, func(a, b MachineStatus) int { return compareMachineIDs(a.ID, b.ID) })
	return rows
}

// compareMachineIDs orders by host number, a host before its containers.
func compareMachineIDs(a, b string) int {
	hostLength := func(id string) int {
		if i := slices.Index([]byte(id), '/'); i >= 0 {
			return i
		}
		return len(id)
	}
	return cmp.Or(cmp.Compare(hostLength(a), hostLength(b)), cmp.Compare(a, b))
}

// nextCommand suggests what a person would do about m.
func (b *builder) nextCommand(m *model, action Action) string {
	switch {
	case action == Delete && b.in.Purpose == Status:
		return b.command(m, "sweep")
	case action == Delete:
		return ""
	case !m.listed && m.state != StateGone && b.mayBeOnSilentController(m):
		return ""
	case m.state == StateStuck, m.dyingUndated(), m.reason == ReasonForeign, m.reason == ReasonUnproven:
		return b.killCommand(m)
	case m.state == StateGone && m.reason == ReasonYoung:
		return b.killCommand(m)
	case !b.doc.Selected && slices.ContainsFunc(b.doc.Findings, func(f Finding) bool { return f.ModelUUID == m.uuid }):
		return b.command(m, "status", b.handle(m))
	case action == Prune && b.in.Purpose == Status:
		return b.command(m, "sweep")
	}
	return ""
}

// mayBeOnSilentController reports whether m may be in good health on a controller that did not answer.
func (b *builder) mayBeOnSilentController(m *model) bool {
	uuid := m.controllerUUID()
	return slices.ContainsFunc(b.in.Record.Controllers, func(c Controller) bool { return !c.Answered && (uuid == "" || uuid == c.UUID) })
}

func (b *builder) killCommand(m *model) string {
	words := []string{"kill", b.handle(m)}
	if m.listed && slices.ContainsFunc(m.record.Offers, func(offer Offer) bool {
		return slices.ContainsFunc(offer.Connections, func(c Connection) bool { return b.consumerMayLive(m, c) })
	}) {
		words = append(words, "--break-offers")
	}
	return b.command(m, words...)
}

// handle returns the shortest argument that is sure to mean m.
func (b *builder) handle(m *model) string {
	namesake := slices.ContainsFunc(b.models, func(o *model) bool { return o != m && o.name == m.name && o.exists() })
	switch {
	case !m.listed || namesake || !isModelName(m.name):
		return m.uuid
	case b.anotherOwners(m):
		return m.owner + "/" + m.name
	}
	return m.name
}

func (b *builder) command(m *model, words ...string) string {
	if target := b.targetOf(m); target != "" {
		words = append(words, "--target", target)
	}
	return "reaper " + cloud.Command(words...)
}
