package simulation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// happening is something that a model's people do by day.
type happening struct {
	name    string
	percent int
	fits    func(*resident) bool
	do      func(*resident)
}

func (r *resident) running() bool { return r.alive && !r.begun && r.find(cloud.Instance) != nil }

// happenings are in an order in which one can follow another on the same day.
var happenings = []happening{
	{"hold", 14, (*resident).running, func(r *resident) { r.keep(pick(r.w, 2*time.Hour, month, month)) }},
	{"shorter hold", 40, (*resident).held, func(r *resident) { r.keep(2 * time.Hour) }},
	{"machine replaced", 8, (*resident).replaceable, (*resident).replaceMachine},
	{"machine replaced", 40, func(r *resident) bool { return r.held() && r.replaceable() }, (*resident).replaceMachine},
	{"container restored from a snapshot", 40, func(r *resident) bool { return r.held() && r.w.isLXD() && r.running() }, func(r *resident) {
		r.find(cloud.Instance).update(func(now *cloud.Resource) {
			maps.DeleteFunc(now.Tags, func(key, _ string) bool { return strings.HasPrefix(key, "reaper-") })
		})
	}},
	{"guard set", 8, func(r *resident) bool { return r.running() && r.home.known() && r.guard == "" }, func(r *resident) {
		r.guard = pick(r.w, blocked, keptByConfig, longTTL)
		r.traits = append(r.traits, "later "+string(r.guard))
		r.enrol()
	}},
	{"guard lifted", 20, func(r *resident) bool { return r.running() && r.guard != "" }, func(r *resident) {
		r.guard = ""
		r.enrol()
	}},
	{"volume imported by a new model", 30, func(r *resident) bool {
		return r.running() && r.home.known() && r.storage() != nil && (r.held() || !r.announced.IsZero())
	}, (*resident).handOnVolume},
	{"export imported", 60, func(r *resident) bool { return r.confirmedGone != nil }, (*resident).importExport},
}

func (e *estate) letThingsHappen() {
	e.clearWeather()
	for _, r := range slices.Clone(e.residents) {
		for _, h := range happenings {
			if !r.record.IsController && !r.home.dead() && h.fits(r) && e.chance(h.percent) {
				e.note("event", h.name, r.name)
				h.do(r)
				time.Sleep(settle) // for listings to catch up
			}
		}
	}
}

// passDay ends an hour and a half after some machines were started again.
func (e *estate) passDay() {
	time.Sleep(day)
	for _, r := range e.residents {
		if instance := r.find(cloud.Instance); r.restarts && instance != nil {
			instance.region.SetQuirks(instance.Ref, sim.Quirks{LastStarted: time.Now().Add(-90 * time.Minute)})
		}
	}
}

func (r *resident) keep(length time.Duration) {
	until := time.Now().Add(length)
	if r.e.reaper(trouble{}, "keep", r.uuid, "--for", length.String()).code != 0 {
		r.unsure = true
		return
	}
	if until.After(r.heldUntil) {
		r.heldUntil = until
	}
}

func (r *resident) replaceable() bool {
	return r.running() && len(r.partsOf(workload, duplicate, pinned, lateTwin)) == 0
}

// replaceMachine adds a machine, and removes the old one.
func (r *resident) replaceMachine() {
	old := r.find(cloud.Instance)
	r.age, r.announced, r.grew = 0, time.Time{}, time.Now()
	r.record.Machines = slices.Clone(r.record.Machines)
	r.gain(proper, func() { r.addTaggedMachine(cloud.Resource{}) })
	old.region.Remove(old.Ref)
	r.record.Machines = slices.DeleteFunc(r.record.Machines, recordOf(old.thing))
	r.enrol()
}

// handOnVolume is detach-storage and import-filesystem, which change Juju's own tags and no others.
func (r *resident) handOnVolume() {
	volume := r.storage()
	i := slices.Index(r.parts, volume)
	heir := r.e.newResident("test-"+strconv.Itoa(len(r.e.residents)), r.home)
	heir.region, heir.traits = r.region, []string{"has only a volume that was " + r.name + "'s"}
	// The volume's date is not the new model's, so nothing tells that its time is up.
	heir.unsure = true
	heir.parts, heir.record.Volumes = []*part{volume}, r.record.Volumes
	r.parts, r.record.Volumes = slices.Delete(r.parts, i, i+1), nil
	volume.update(func(now *cloud.Resource) {
		now.Links, now.Tags[modelTag], now.Tags[controllerTag] = nil, heir.uuid, heir.home.uuid
		maps.Copy(now.Tags, heir.resourceTags())
	})
	r.enrol()
	heir.enrol()
}

// importExport brings back a container, with its old name, keys and date.
func (r *resident) importExport() {
	export := cloud.Resource{Kind: cloud.Instance, Name: r.confirmedGone.Name, Tags: r.confirmedGone.Tags, Created: r.confirmedGone.Created, Status: "Stopped"}
	r.confirmedGone = nil
	r.gain(reimported, func() { r.beside("import", export) })
}
