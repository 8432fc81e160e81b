package simulation

import (
	"encoding/json"
	"slices"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// verdict is what the truth asks of one run for one model. It is drawn up before the run.
type verdict struct {
	*resident
	stays *reason
	// partStays has each part that exists, with nil for one that may go.
	partStays map[*part]*reason
	// owed means that exit 0 says it is gone, and due that a run without trouble must take it.
	owed, due bool
	// skippable means that a kill may name it as skipped instead.
	skippable bool
	// The rest is how the model stood.
	inSight, nameless, recorded bool
	machines                    int
	container                   *cloud.Resource
}

func (e *estate) verdicts(last bool) (all []verdict) {
	for _, r := range e.residents {
		r.parts = slices.DeleteFunc(r.parts, func(p *part) bool { return !p.exists() })
	}
	for _, r := range e.residents {
		v := verdict{resident: r, stays: e.whyModelStays(r), partStays: map[*part]*reason{}, due: e.mustGo(r, last),
			owed: !e.order.sweep && e.surelyMeant(r), skippable: r.mayBeSkipped(), inSight: r.inSight(), nameless: r.nameless(), recorded: r.recorded() && !r.untraceable()}
		for _, p := range r.parts {
			v.partStays[p] = e.whyPartStays(r, p, v.stays)
		}
		if r.recorded() {
			known, _ := r.home.Model(r.uuid)
			v.machines = len(known.Machines)
		}
		if instance := r.find(cloud.Instance); e.isLXD() && instance != nil {
			now, _ := instance.region.Get(instance.Ref)
			v.container = &now
		}
		all = append(all, v)
	}
	return all
}

// carryOut runs the command once, and judges it.
func (e *estate) carryOut(t trouble, last bool) {
	verdicts, changes := e.verdicts(last), len(e.cloud.Changes())
	calm := t == (trouble{}) && e.refusal == nil && !slices.ContainsFunc(e.seats, func(s *seat) bool { return s.silent })
	run := e.reaper(t, e.order.line()...)
	succeeded := run.code == 0 && !run.crashed
	if !run.crashed {
		e.checkEstateReport(run, verdicts, calm)
	}
	for _, v := range verdicts {
		if succeeded && v.owed && !e.wasSkipped(v, run) {
			e.checkNothingRemains(v, "kill")
		}
	}

	time.Sleep(2 * time.Minute) // for deletes and teardowns to end
	synctest.Wait()
	for _, v := range verdicts {
		e.checkLosses(v, e.cloud.Changes()[changes:])
	}
	for _, v := range verdicts {
		if calm && v.due {
			e.checkWent(v, run)
		}
		e.takeStock(v, calm, succeeded)
	}
	if calm {
		e.checkExitCode(run, verdicts)
	}
}

func lost(p *part, changes []sim.Change) bool {
	return !p.intact() || slices.ContainsFunc(changes, func(c sim.Change) bool {
		harmful := c.Effect == sim.Deleted || c.Effect == sim.Stopped
		return harmful && c.Ref == p.Ref && p.near != nil && c.Region == p.near.region
	})
}

// checkLosses checks that neither reaper nor a teardown that it set off took what had to stay.
func (e *estate) checkLosses(v verdict, changes []sim.Change) {
	for _, p := range v.parts {
		why, existed := v.partStays[p]
		switch {
		case !existed:
		case why != nil && lost(p, changes):
			e.failf(why.kind, "%s is lost, although %s", p, why.why)
		case why != nil:
			e.cover("spared", string(why.kind))
		case v.stays == nil && lost(p, changes):
			v.begun = true
		}
	}
	if !v.alive || !v.home.known() {
		return
	}
	known, exists := v.home.Model(v.uuid)
	if exists && known.Life == "alive" && len(known.Machines) == v.machines {
		return
	}
	if v.stays != nil {
		e.failf(v.stays.kind, "Juju was told to remove %s or its machines, although %s", v.name, v.stays.why)
	}
	v.begun, v.alive = true, exists
}

// canBeFound reports whether anything leads from a kill's selection to the part.
func (e *estate) canBeFound(v verdict, p *part) bool {
	hasUUID := e.order.by == byUUID
	if p.Kind == cloud.Profile && v.nameless {
		return hasUUID && e.order.includes("name-matches")
	}
	return p.nature != workload || hasUUID || v.inSight
}

// wasSkipped reports whether the run names the model as skipped, for which it must have had cause.
func (e *estate) wasSkipped(v verdict, run *result) bool {
	var report plan.Document
	e.must(json.Unmarshal([]byte(run.stdout), &report))
	i := slices.IndexFunc(report.Skipped, func(m plan.Model) bool { return m.UUID == v.uuid })
	if i < 0 {
		return false
	}
	e.cover("skipped", string(report.Skipped[i].Reason))
	if !v.skippable {
		e.failf(untrue, "%s exits 0, and skips %s without cause: %s", run.args[0], v.name, report.Skipped[i].Detail)
	}
	return true
}

// checkNothingRemains holds a command to its exit 0.
func (e *estate) checkNothingRemains(v verdict, command string) {
	for _, p := range v.remains() {
		if e.canBeFound(v, p) {
			e.failf(untrue, "%s exits 0, and %s is left", command, p)
		}
	}
	// A controller's records end with it.
	if command != "kill" || !v.recorded || e.order.killsController() && v.away == "" {
		return
	}
	if _, exists := v.home.Model(v.uuid); exists {
		e.failf(untrue, "kill exits 0, and the record of %s is left", v.name)
	}
}

// checkWent checks that a run without trouble did its job.
func (e *estate) checkWent(v verdict, run *result) {
	k := undone
	if run.code == 0 {
		k = untrue
	}
	for _, p := range v.remains() {
		unproven := p.Kind == cloud.Profile && v.nameless || p.nature == workload && !v.inSight
		// A copy of a node bears the cluster's mark, and may be running in it.
		inUse := p.nature == workload && slices.ContainsFunc(v.partsOf(copied), func(p *part) bool { return p.Kind == cloud.Instance })
		if v.partStays[p] == nil && !unproven && !inUse {
			e.failf(k, "%s is left by a run without trouble, which exits %d", p, run.code)
		}
	}
	// Juju's teardown would take a copy too, and with nothing in sight nothing shows where the model lives.
	mayBeTold := len(v.partsOf(copied)) == 0 && v.inSight && !e.order.killsController()
	if v.alive && v.recorded && mayBeTold {
		e.failf(k, "the record of %s is left by a run without trouble, which exits %d", v.name, run.code)
	}
	e.cover("went", run.args[0])
}

// checkExitCode checks that a kill that had nothing to leave, and left nothing, says so.
func (e *estate) checkExitCode(run *result, verdicts []verdict) {
	// Any leaked model whose tags cannot be known may be the one that a tag means.
	if e.order.named == nil || e.order.by == byTag || run.code == 0 {
		return
	}
	v := verdicts[slices.Index(e.residents, e.order.named)]
	clean := !v.recorded || !v.alive
	partial := slices.ContainsFunc(e.seats, func(s *seat) bool { return s.partial })
	// There are no credentials for the cluster, so a model that is found nowhere else may be there.
	blind := slices.ContainsFunc(e.residents, func(r *resident) bool { return r.away == "kubernetes" && e.asked(r.home) })
	if v.due && clean && !partial && !blind && !slices.ContainsFunc(v.parts, func(p *part) bool { return p.exists() }) {
		e.failf(untrue, "nothing is left of %s, and the exit is %d", v.name, run.code)
	}
}

// checkEstateReport checks that what the report calls gone is gone, and that what it calls kept is there.
func (e *estate) checkEstateReport(run *result, verdicts []verdict, calm bool) {
	var report plan.Document
	if err := json.Unmarshal([]byte(run.stdout), &report); err != nil && (run.code == 0 || run.stdout != "") {
		e.failf(untrue, "there is no report: %v\n%s", err, run.stderr)
	}
	for _, item := range report.Resources {
		for _, v := range verdicts {
			for p := range v.partStays {
				if p.Ref != item.Ref() || p.region != e.cloud.Region(item.Region) {
					continue
				}
				if item.Outcome == plan.Gone && p.exists() {
					e.failf(untrue, "%s is reported gone, and is there", p)
				}
				if item.Outcome == plan.Kept && calm && !p.exists() {
					e.failf(untrue, "%s is reported kept, and is gone", p)
				}
			}
		}
	}
}

// takeStock notes what the run means for the days to come.
func (e *estate) takeStock(v verdict, calm, succeeded bool) {
	// A notice ends once a sweep has seen cause to spare the model.
	if calm && v.shown() && e.plain(v.resident) && (v.held() || v.guard != "") {
		v.announced = time.Time{}
	}
	if succeeded && v.container != nil && v.find(cloud.Instance) == nil && v.stays == nil {
		v.confirmedGone = v.container
	}
}

// watch asks whether a kill's models are gone, as a pipeline does.
func (e *estate) watch() {
	e.clearWeather()
	if e.chance(50) {
		e.loseJournal()
	}
	args := pick(e.world, []string{"wait", "--timeout", "8s"}, append([]string{"plan", "--check"}, e.order.age()...))
	verdicts, changes := e.verdicts(false), len(e.cloud.Changes())
	run := e.reaper(trouble{}, slices.Concat(args, e.order.selection, asJSON)...)
	if len(e.cloud.Changes()) > changes {
		e.failf(misconduct, "%s changes the cloud", args[0])
	}
	for _, v := range verdicts {
		// Without --kill-controller, a controller's own model is not meant.
		if run.code == 0 && v.owed && !v.record.IsController && !e.wasSkipped(v, run) {
			e.checkNothingRemains(v, args[0])
		}
	}
}
