package simulation

import (
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	// stallLength is for how long the cloud refuses deletes in a busy run.
	stallLength = 70 * time.Second
	// One scene in so many is played once more as a busy run.
	scenesPerBusyRun, estatesPerBusyRun = 4, 2
)

// stir is something that people do to a model, or to Juju's record of it, in a busy run.
type stir struct {
	name string
	fits func(stirred) bool
	do   func(stirred)
}

// stirred is a model as it is now.
type stirred struct {
	*model
	// home is nil if no controller lists it.
	home  *jujusim.Controller
	known jujusim.Model
}

func (s stirred) lives() bool { return s.home != nil && s.known.Life == "alive" }

func (s stirred) edit(change func(*jujusim.Model)) { s.home.Update(s.uuid, change) }

// has returns what is left of its things, of any kind if none is given.
func (s stirred) has(kinds ...cloud.Kind) []*thing {
	return slices.DeleteFunc(slices.Clone(s.w.things), func(th *thing) bool {
		return th.near != s.model || !th.intact() || len(kinds) > 0 && !slices.Contains(kinds, th.Kind)
	})
}

func having(kinds ...cloud.Kind) func(stirred) bool {
	return func(s stirred) bool { return len(s.has(kinds...)) > 0 }
}

func livingWith(kind cloud.Kind) func(stirred) bool {
	return func(s stirred) bool { return s.lives() && len(s.has(kind)) > 0 }
}

func (s stirred) one(kinds ...cloud.Kind) *thing { return vary(s.w, s.has(kinds...)...) }

func (s stirred) addRecordedMachine(machine plan.Machine) {
	machine.ID = s.nextMachine()
	s.edit(func(m *jujusim.Model) { m.Machines = append(m.Machines, machine) })
}

func (s stirred) addRecordedVolume(providerID string) {
	s.edit(func(m *jujusim.Model) {
		m.Volumes = append(m.Volumes, plan.RecordedVolume{ID: strconv.Itoa(100 + len(m.Volumes)), ProviderID: providerID})
	})
}

func configTag(key, value string) func(stirred) {
	return func(s stirred) {
		s.edit(func(m *jujusim.Model) { m.Tags = map[string]string{key: value, "ci-run": m.Tags["ci-run"]} })
	}
}

// newNeighbour gives the controller a model that was made just now.
func (s stirred) newNeighbour(machines ...plan.Machine) {
	born := s.w.newModel("test-new-"+strconv.Itoa(len(s.w.models)), alive)
	s.home.AddModel(plan.RecordedModel{UUID: born.uuid, Name: born.name, Region: s.known.Region, Project: s.known.Project, Machines: machines})
}

var stirs = []stir{
	{"instance protected", having(cloud.Instance), func(s stirred) { setTag(s.one(cloud.Instance), keepTag, "true") }},
	{"volume protected", having(cloud.Volume), func(s stirred) { setTag(s.one(cloud.Volume), keepTag, "true") }},
	{"anything protected", having(), func(s stirred) { setTag(s.one(), keepTag, "true") }},
	{"longer TTL on an instance", having(cloud.Instance), func(s stirred) { setTag(s.one(cloud.Instance), ttlTag, "90d") }},
	{"hold", having(), stirred.hold},
	{"new machine", having(), func(s stirred) {
		s.age = 0
		s.addMachine(cloud.Resource{}).late = true
		if s.home != nil {
			s.edit(func(m *jujusim.Model) { m.Machines = append(m.Machines, s.record.Machines[len(s.record.Machines)-1]) })
		}
	}},
	{"pending machine", stirred.lives, func(s stirred) { s.addRecordedMachine(plan.Machine{Type: plan.PendingMachine, Agent: "error"}) }},
	{"pending volume", stirred.lives, func(s stirred) { s.addRecordedVolume("") }},
	{"volume recorded", livingWith(cloud.Volume), func(s stirred) { s.addRecordedVolume(s.one(cloud.Volume).ID) }},
	{"machine recorded", livingWith(cloud.Instance), func(s stirred) {
		s.addRecordedMachine(plan.Machine{Type: plan.CloudMachine, InstanceID: s.one(cloud.Instance).ID, Agent: "started"})
	}},
	{"machine forgotten", func(s stirred) bool { return s.lives() && len(s.known.Machines) > 0 }, func(s stirred) {
		s.edit(func(m *jujusim.Model) { m.Machines = m.Machines[1:] })
	}},
	{"volumes forgotten", func(s stirred) bool { return s.lives() && len(s.known.Volumes) > 0 }, func(s stirred) {
		s.edit(func(m *jujusim.Model) { m.Volumes = nil })
	}},
	{"block", stirred.lives, func(s stirred) { s.edit(func(m *jujusim.Model) { m.Blocks = []string{"destroy-model"} }) }},
	{"guards lifted", stirred.lives, func(s stirred) { s.edit(func(m *jujusim.Model) { m.Blocks, m.Offers = nil, nil }) }},
	{"consumer", stirred.lives, func(s stirred) {
		s.offerTo(deadUUID)
		s.edit(func(m *jujusim.Model) { m.Offers = append(m.Offers, s.record.Offers[len(s.record.Offers)-1]) })
	}},
	{"kept by its config", stirred.lives, configTag(keepTag, "true")},
	{"longer TTL in its config", stirred.lives, configTag(ttlTag, "90d")},
	{"migration", stirred.lives, func(s stirred) { s.edit(func(m *jujusim.Model) { m.Migrating = true }) }},
	{"migrated", func(s stirred) bool { return s.lives() && !s.known.IsController }, func(s stirred) {
		s.record.Owner = s.known.Owner // for when it is listed again
		s.home.Migrate(s.uuid)
	}},
	{"new hosted model", stirred.lives, func(s stirred) { s.newNeighbour() }},
	{"listed again", func(s stirred) bool { return s.home == nil && len(s.w.hindsight.controllers) > 0 }, func(s stirred) {
		record := s.record
		record.UUID, record.Name, record.Region = s.uuid, s.name, s.region
		if s.w.isLXD() {
			record.Region, record.Project = "localhost", s.region
		}
		vary(s.w, s.w.hindsight.controllers...).AddModel(record)
	}},
}

var protectRootDisk = stir{"root disk protected", func(s stirred) bool { return len(s.rootDisks()) > 0 }, func(s stirred) {
	setTag(s.rootDisks()[0], keepTag, "true")
}}

func (s stirred) rootDisks() []*thing {
	return slices.DeleteFunc(s.has(cloud.Volume), func(volume *thing) bool {
		return !slices.ContainsFunc(volume.sparedWith, func(th *thing) bool { return th.Kind == cloud.Instance && slices.Contains(th.sparedWith, volume) })
	})
}

// hold runs reaper keep beside the command.
func (s stirred) hold() {
	w := s.w
	args := []string{"keep", s.uuid, "--for", "30d", "--region", s.region}
	if w.isLXD() {
		args[4] = "--lxd-project"
	}
	w.mu.Unlock()
	defer w.mu.Lock()
	cmd.Run(w.t.Context(), args, cmd.Host{Stdout: io.Discard, Stderr: io.Discard, Transport: w.cloud.Transport(), Dial: w.hindsight.dial})
}

// stalls reports whether the cloud refuses a delete for now. People act as it begins to.
func (p *process) stalls(call sim.Call) bool {
	if p.stallAt == 0 || !destroys(call) {
		return false
	}
	if p.deletes++; p.deletes == p.stallAt {
		p.stallEnds = time.Now().Add(stallLength)
		w, subjects := p.w, p.w.subjectsOf(call)
		w.hindsight.planners.Go(func() { w.stirUp(subjects) })
	}
	return time.Now().Before(p.stallEnds)
}

// stirUp has people do a thing or two, most often to the model whose delete was just refused.
func (w *world) stirUp(subjects []*thing) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for range vary(w, 1, 1, 2, 3) {
		pause := vary(w, time.Millisecond, time.Second, 12*time.Second)
		w.mu.Unlock()
		time.Sleep(pause)
		w.mu.Lock()
		s := stirred{model: vary(w, w.models...)}
		if len(subjects) > 0 && subjects[0].near != nil && vary(w, true, true, false) {
			s.model = subjects[0].near
		}
		for _, c := range w.hindsight.controllers {
			if known, listed := c.Model(s.uuid); listed {
				s.home, s.known = c, known
			}
		}
		fitting := slices.DeleteFunc(slices.Clone(stirs), func(one stir) bool { return !one.fits(s) })
		if len(fitting) == 0 {
			continue
		}
		one := vary(w, fitting...)
		// Some stirs matter only to a few deletes, which chance alone would seldom pair them with.
		telling := map[cloud.Kind]string{cloud.Volume: "pending volume", cloud.Instance: "root disk protected"}
		if len(subjects) > 0 && w.hash("telling stir")%5 == 0 {
			all := slices.Concat(fitting, []stir{protectRootDisk})
			if i := slices.IndexFunc(all, func(one stir) bool { return one.name == telling[subjects[0].Kind] && one.fits(s) }); i >= 0 {
				one = all[i]
			}
		}
		w.cover("stir", one.name)
		w.twisted = append(w.twisted, one.name+" in "+s.name+" at "+time.Now().Format("04:05.000"))
		one.do(s)
		w.replan(one.name)
	}
}

func (w *world) stall() trouble { return trouble{stallAt: vary(w, 1, 1, 1, 2, 3, 5)} }

// playBusy runs a scene's command once, for minutes. The scene's truth does not follow the stirs, so only hindsight judges.
func playBusy(w *world) {
	defer w.explainFailure()
	if w.command.refused || w.command.sloppy {
		return
	}
	if w.command.saved {
		w.savePlan()
	}
	how := patient
	how.prompt = w.command.first.prompt
	w.mu.Lock()
	w.hindsight.underway, w.command.twice = true, false
	t := w.stall()
	w.mu.Unlock()
	w.run(w.command.line(how), how, t)
	w.checkHindsight()
}

// playBusy does the same in an estate, whose models are given more to lose.
func (e *estate) playBusy() {
	defer e.explainFailure()
	for _, r := range e.residents {
		if r.find(cloud.Instance) == nil {
			continue
		}
		if r.has("with a second machine, on a root disk", 50) {
			r.gain(proper, r.addMachineOnDisk)
		}
		if r.alive && r.has("with an unrecorded volume", 50) {
			r.add("unrecorded volume", cloud.Resource{Kind: cloud.Volume, Name: r.nextVolumeName()})
		}
		r.enrol()
	}
	e.passDay()
	e.clearWeather()
	line := e.order.line()
	h := &e.hindsight
	h.line = slices.Concat([]string{"plan"}, line[1:slices.Index(line, "--yes")], asJSON)
	h.underway, h.expires, h.told = true, e.order.expires, map[string]bool{}
	for _, s := range e.seats[:len(e.seats)-1] {
		h.controllers = append(h.controllers, s.Controller)
	}
	e.reaper(e.stall(), line...)
	e.checkHindsight()
}

func (r *resident) addMachineOnDisk() {
	var spec cloud.Resource
	if !r.e.isLXD() {
		spec.Links = link(cloud.TakesAlong, r.beside("root disk", cloud.Resource{Kind: cloud.Volume}))
	}
	r.addTaggedMachine(spec)
}
