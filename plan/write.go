package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// NewDocument returns a document with nothing in it.
func NewDocument(purpose Purpose, now time.Time) *Document {
	return &Document{Format: Format, Purpose: purpose, Created: now.UTC().Truncate(time.Second)}
}

// write sets the verdicts down in a document that has its notes.
func write(doc *Document, s *schedule, juju *jujuCalls) {
	doc.Selected = !s.selection.Empty() || !s.byPolicy
	doc.Options = Options{Include: s.policy.Include, KeepStorage: s.policy.KeepStorage, Protect: s.policy.Protect}
	if s.unattended {
		doc.Options.OlderThanSeconds, doc.Options.TTLSeconds, doc.Options.Match = s.policy.OlderThan.Seconds(), s.policy.TTL.Seconds(), s.policy.Match
		doc.Options.TTLTags, doc.Options.GraceSeconds = s.policy.TTLTags, s.policy.Grace.Seconds()
	}
	doc.Controllers = filter(s.record.Controllers, func(c Controller) bool {
		return !c.Aside || slices.ContainsFunc(s.chosenModels, func(m *model) bool { return m.controllerUUID == c.UUID })
	})
	for _, r := range s.regions {
		doc.Scopes, doc.Errors = append(doc.Scopes, s.scopeOf(r)), append(doc.Errors, unreadErrors(r)...)
	}
	for _, m := range slices.SortedFunc(slices.Values(s.chosenModels), compareModels) {
		doc.Models = append(doc.Models, juju.modelOf(m, doc))
	}
	for _, n := range s.nodes {
		switch beside := s.shownWith[n.index]; {
		case s.isChosen[s.owner(n)]:
			doc.Resources = append(doc.Resources, s.itemOf(n, s.owner(n), s.claim(n).evidence))
		case s.isChosen[beside]:
			doc.Resources = append(doc.Resources, s.itemOf(n, beside, s.bystanderEvidence(n)))
		case n.mark.Released && !doc.Selected:
			doc.Resources = append(doc.Resources, s.itemOf(n, noModel, EvidenceTag))
		}
	}
}

func (o *owners) scopeOf(r *region) Scope {
	others := filter(r.nodes, func(n *node) bool { return !o.proven(n) && !o.byWorkload(n) && !n.Kind.OfWorkload() && n.Manager == "" })
	scope := Scope{Place: r.place, AccountName: r.Scope.AccountName, Unread: r.unread, Other: usageOf(others)}
	if o.reportOnly && o.selection.Empty() {
		scope.Clusters = o.workloads[r].Unplaced()
		scope.Others = mapTo(others, func(n *node) Other {
			return Other{Ref: n.Ref(), Name: n.Name, Created: n.Created.UTC(), Size: n.Size, Tags: n.Tags}
		})
	}
	return scope
}

func usageOf(nodes []*node) (usage Usage) {
	for _, n := range nodes {
		usage.Add(n.Kind, n.Size)
	}
	return usage
}

// unreadErrors tells each cause, such as a region that is down, once.
func unreadErrors(r *region) []Problem {
	var causes []string
	kinds := map[string][]string{}
	for _, kind := range r.unread {
		cause := r.Unread[kind].Error()
		causes, kinds[cause] = appendNew(causes, cause), append(kinds[cause], string(kind))
	}
	return mapTo(causes, func(cause string) Problem {
		return Problem{Target: r.Target, Detail: fmt.Sprintf("%s could not be listed in full (%s): %s", r.label(), listSome(kinds[cause]), cause)}
	})
}

func (s *schedule) itemOf(n *node, m *model, evidence Evidence) Item {
	verdict, slot := s.verdict(n), s.slots[n.index]
	// What a sweep keeps, it keeps on purpose, unless the cloud will not let go of it.
	owed := s.owner(n) == m && s.owed(n) && (s.keptIsLeft || s.sweepLeaves(n) || (s.unattended && verdict.reason == ReasonManaged))
	return Item{
		Kind: n.Kind, ID: n.ID, Name: n.Name, ModelUUID: m.uuid, Action: verdict.action, Reason: verdict.reason, Evidence: evidence,
		Place: n.region.place, Status: n.Status, Created: n.Created.UTC(), Size: n.Size, Tags: n.Tags, Serial: n.Serial,
		Via: s.claim(n).via, After: mapTo(slot.after, (*node).Ref),
		Steps: slices.Concat(verdict.steps, slot.steps), BlockedBy: slot.blockedBy, Detail: verdict.detail, Command: slot.command,
		Left: len(slot.blockedBy) > 0 || (owed && s.stays(n) && verdict.reason != ReasonKeepStorage && verdict.reason != ReasonRefused),
	}
}

func (j *jujuCalls) modelOf(m *model, doc *Document) Model {
	verdict := j.onModel[m]
	oldest, _, _ := span(m.proven)
	out := Model{
		UUID: m.uuid, Name: m.name, Owner: m.knownOwner(), Target: m.target, ControllerUUID: m.controllerUUID,
		Controller: cmp.Or(m.controller, &Controller{}).Name, IsController: m.isController, State: m.state,
		Action: verdict.action, Reason: verdict.reason, Detail: verdict.detail, Created: oldest.UTC(), Workload: j.workloadOf(m),
		Usage: usageOf(slices.Concat(m.proven, filter(m.nodes, j.byWorkload))),
		Steps: slices.Concat(verdict.steps, j.destroy[m]), Left: j.watchOnly && j.keptIsLeft && m.listed, Project: m.project(),
	}
	if m.record != nil && m.record.HasMachines && m.state != StateGone {
		out.Units = new(len(slices.Concat(mapTo(m.record.Machines, func(machine Machine) []string { return machine.Units })...)))
	}
	if m.unsupported() {
		out.Unsupported = m.record.Provider
	}
	j.describeTerm(&out, j.term[m])
	if verdict.notice != "" && j.unattended {
		out.Notices = []Step{{Op: verdict.notice}}
	}
	if j.reportOnly && m.present() {
		out.Account = m.proven[0].region.place.Account
	}
	if out.Action == Prune {
		out.Action, out.Reason = j.sumUpPrune(m)
	}
	if j.withheld[m] != "" {
		out.Detail, out.Left = "Juju is not told to destroy it: "+j.withheld[m], j.keptIsLeft
	}
	if j.reportOnly && doc.Selected {
		out.Machines = machineStatuses(m)
	}
	if j.byPolicy {
		out.Next = j.nextCommand(m, out, doc)
	}
	return out
}

// sumUpPrune says what, if anything, is taken from a live model.
func (v *verdicts) sumUpPrune(m *model) (Action, Reason) {
	switch n := first(m.nodes, func(n *node) bool { return v.goes(n) || len(v.verdict(n).steps) > 0 }); {
	case n != nil && v.goes(n):
		return Prune, v.verdict(n).reason
	case n != nil:
		return Prune, ReasonUnrecorded
	case len(v.onModel[m].steps) > 0:
		return Prune, ReasonGhost
	}
	return Keep, ReasonAlive
}

// machineStatuses sets each machine beside the instances that are, or claim to be, its own.
func machineStatuses(m *model) (rows []MachineStatus) {
	byID, byInstance := map[string]int{}, map[string]int{}
	for _, machine := range cmp.Or(m.record, &RecordedModel{}).Machines {
		byID[machine.ID], byInstance[machine.InstanceID] = len(rows), len(rows)
		rows = append(rows, MachineStatus{Machine: machine})
	}
	for _, n := range filter(m.proven, (*node).isInstance) {
		number := m.machineOf(n)
		row, recorded := byInstance[n.ID]
		if _, known := byID[number]; !recorded && !known {
			byID[number], rows = len(rows), append(rows, MachineStatus{Machine: Machine{ID: number}})
		}
		if !recorded {
			row = byID[number]
		}
		rows[row].Instances = append(rows[row].Instances, MachineInstance{ID: n.ID, Name: n.Name, Status: n.Status, Recorded: recorded})
	}
	// By host number, a host before its containers.
	hostLength := func(id string) int { return strings.Index(id+"/", "/") }
	slices.SortStableFunc(rows, func(a, b MachineStatus) int {
		return cmp.Or(hostLength(a.ID)-hostLength(b.ID), cmp.Compare(a.ID, b.ID))
	})
	return rows
}

// nextCommand suggests what a person would do about m.
func (o *owners) nextCommand(m *model, out Model, doc *Document) string {
	// A model may be in good health on a controller that did not answer.
	mayHaveIt := func(c Controller) bool {
		return !c.Answered && (m.controllerUUID == c.UUID || (m.controllerUUID == "" && !c.Aside))
	}
	sweep := m.command("sweep")
	if doc.Selected {
		sweep = m.command("sweep", o.handle(m))
	}
	// So may one that no controller here can speak for, which a status must not offer up.
	stranger := (out.Reason == ReasonForeign || out.Reason == ReasonUnproven) && !o.reportOnly
	switch {
	case out.Action == Delete && o.reportOnly:
		return sweep
	case out.Action == Delete, m.outOfReach(), m.unsupported(), m.hidden, m.isAside() && m.listed, !m.listed && m.state != StateGone && slices.ContainsFunc(o.record.Controllers, mayHaveIt):
		return ""
	case out.Hold == nil && (m.state == StateStuck || m.dyingUndated() || stranger || (m.state == StateGone && out.Reason == ReasonYoung)):
		return o.killCommand(m)
	case !doc.Selected && slices.ContainsFunc(doc.Findings, func(f Finding) bool { return f.ModelUUID == m.uuid }):
		return m.command("status", o.handle(m))
	case out.Action == Prune && o.reportOnly:
		return sweep
	}
	return ""
}
