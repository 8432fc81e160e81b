package juju

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// migratingStatus is the status of a model while it is exported or imported.
const migratingStatus = "busy"

// fill sets the model's contents, and adds to its Problems.
func fill(model *plan.RecordedModel, s printed.Status) {
	w := walk{units: map[string][]string{}}
	w.note("model", s.Model.State.Err)
	for _, applications := range []map[string]printed.Application{s.Applications, s.Services} {
		for name, app := range applications {
			w.note("application "+name, app.Err, app.State.Err)
			w.addUnits(app.Units, "")
		}
	}
	if rules.TraitsOf(model.Provider).Pods {
		model.Applications = slices.Sorted(maps.Keys(s.Applications))
		model.PodUnits = len(w.units[""])
	}
	w.addMachines(s.Machines)
	model.Machines, model.HasMachines = w.machines, !w.lostMachine
	for _, name := range slices.Sorted(maps.Keys(s.Offers)) {
		w.note("offer "+name, s.Offers[name].Err)
		connected, _ := s.Offers[name].Total.Float64() // Juju leaves out a count of none
		model.Offers = append(model.Offers, plan.Offer{Name: name, Connected: int(connected)})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Consumed)) {
		w.note("consumed offer "+name, s.Consumed[name].Err)
		model.Consumed = append(model.Consumed, name)
	}
	if s.Storage != nil {
		stored := storage(*s.Storage)
		model.Volumes = stored.inCloud()
		model.HasStorage = !mayHideVolumes(s.Model.Version) || stored.showsVolumes() || stored.empty()
		if ignoresRelease(s.Model.Version) {
			stored.judgeRelease(model)
		}
	}
	slices.Sort(w.problems)
	model.Problems = append(model.Problems, w.problems...)
}

// walk flattens the nested parts of a status.
type walk struct {
	units       map[string][]string // by machine
	machines    []plan.Machine
	lostMachine bool
	problems    []string
}

func (w *walk) note(what string, errs ...string) bool {
	err := cmp.Or(errs...)
	if err != "" {
		w.problems = append(w.problems, fmt.Sprintf("%s has a status-error: %s", what, err))
	}
	return err != ""
}

func (w *walk) addUnits(units map[string]printed.Unit, principalMachine string) {
	for name, u := range units {
		w.note("unit "+name, u.Err, u.Agent.Err, u.Workload.Err)
		machine := cmp.Or(u.Machine, principalMachine)
		w.units[machine] = append(w.units[machine], name)
		w.addUnits(u.Subordinates, machine)
	}
}

func (w *walk) addMachines(machines map[string]printed.Machine) {
	for _, id := range slices.SortedFunc(maps.Keys(machines), numerically) {
		m := machines[id]
		if w.note("machine "+id, m.Err, m.Agent.Err, m.Instance.Err) {
			w.lostMachine = true
		}
		recorded := recordedMachine(id, m)
		recorded.Units = slices.Sorted(slices.Values(w.units[id]))
		w.machines = append(w.machines, recorded)
		w.addMachines(m.Containers)
	}
}

func recordedMachine(id string, m printed.Machine) plan.Machine {
	out := plan.Machine{ID: id, Agent: cmp.Or(m.Agent.Current, m.OldAgent), Since: since(m.Agent), Dying: ending(m.Agent.Life)}
	// An agent is pending from the machine's creation, which may be long before its launch.
	if launched := since(m.Instance); out.Agent == "pending" && launched.After(out.Since) {
		out.Since = launched
	}
	addresses := append([]string{m.DNSName}, m.IPs...)
	host, manual := strings.CutPrefix(m.InstanceID, "manual:")
	switch {
	case strings.Contains(id, "/"):
		out.Type = plan.ContainerMachine
	case manual:
		out.Type, addresses = plan.ManualMachine, append(addresses, host)
	case m.InstanceID == "" || m.InstanceID == "pending" || m.InstanceID == "error":
		out.Type, out.Agent = plan.PendingMachine, cmp.Or(out.Agent, m.InstanceID)
	default:
		out.Type, out.InstanceID = plan.CloudMachine, m.InstanceID
	}
	out.Addresses = list.AppendNew(nil, slices.DeleteFunc(addresses, func(address string) bool { return address == "" })...)
	return out
}

// addConnections replaces the offers that a status counted, if one was read. It
// fails unless every counted connection is accounted for.
func addConnections(model *plan.RecordedModel, detailed map[string]printed.Offer) error {
	for _, counted := range model.Offers {
		if offer, found := detailed[counted.Name]; !found || len(offer.Connections) < counted.Connected {
			return fmt.Errorf("the connections of offer %q are not all shown: that takes admin access to the model", counted.Name)
		}
	}
	model.Offers = nil
	for _, name := range slices.Sorted(maps.Keys(detailed)) {
		offer := plan.Offer{Name: name, URL: detailed[name].URL, Connected: len(detailed[name].Connections)}
		for _, c := range detailed[name].Connections {
			offer.Connections = append(offer.Connections, plan.Connection{
				ConsumerUUID: c.Consumer, RelationID: c.RelationID, Endpoint: c.Endpoint, User: c.User, Status: c.State.Current,
			})
		}
		model.Offers = append(model.Offers, offer)
	}
	return nil
}

func noteGaps(model *plan.RecordedModel, storage, blocks, offers error) {
	model.HasGuards = blocks == nil && offers == nil
	for _, err := range []error{storage, blocks, offers} {
		if err != nil {
			model.Gaps = append(model.Gaps, err.Error())
		}
	}
}

// numerically orders "2" before "10".
func numerically(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func sortModels(models []plan.RecordedModel) {
	slices.SortStableFunc(models, func(a, b plan.RecordedModel) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UUID, b.UUID))
	})
}

func splitOwner(qualified string) (owner, name string) {
	if owner, name, found := strings.Cut(qualified, "/"); found {
		return owner, name
	}
	return "", qualified
}

// major returns the first number of a version, or 0.
func major(version string) int {
	first, _, _ := strings.Cut(version, ".")
	n, _ := strconv.Atoi(first)
	return n
}

func ignoresRelease(version string) bool { return major(version) >= 4 }

// historySize is how many of a model's latest statuses are searched.
const historySize = 20

// since reads the dates of juju status, of juju status --utc and of the API.
// Any other, such as "2 minutes ago", is unknown.
func since(s printed.State) time.Time {
	for _, layout := range []string{"02 Jan 2006 15:04:05Z07:00", "2006-01-02 15:04:05Z07:00", time.RFC3339} {
		if t, err := time.Parse(layout, s.Since); err == nil {
			return t
		}
	}
	return time.Time{}
}

func ending(life string) bool { return life == "dying" || life == "dead" }

// datesModelStatus is false from Juju 4.0 on, which keeps no date for a model's
// status and gives the time of the question.
func datesModelStatus(version string) bool { return major(version) < 4 }

// lacksAge reports whether a dying model's history is worth reading. While its
// credential is invalid, its status is "suspended" and has no date.
func lacksAge(model plan.RecordedModel, version string) bool {
	return ending(model.Life) && model.Since.IsZero() && datesModelStatus(version)
}

// lastDestroying returns the date that the status would have, but for the suspension.
func lastDestroying(history []wire.State) (last time.Time) {
	for _, entry := range history {
		if entry.Status == "destroying" && entry.Since.After(last) {
			last = entry.Since
		}
	}
	return last
}
