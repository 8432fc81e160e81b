package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	backupProject = "backups"
	otherProject  = "another project"
	month         = 30 * day
	me            = "admin"
)

// seat is a controller.
type seat struct {
	// Controller is nil for one that the Juju client does not know.
	*jujusim.Controller
	name, uuid, version string
	// partial means that it lists only my own models.
	partial bool
	silent  bool
	// own is its own model, if that is in this cloud.
	own *resident
}

func (s *seat) known() bool { return s.Controller != nil }

func (s *seat) dead() bool { return s.own != nil && s.own.begun }

func (s *seat) silence(silent bool) {
	if s.known() {
		s.silent = silent
		_ = s.SetDown(silent) // only a listener can fail, and there is none
	}
}

func (s *seat) String() string {
	return fmt.Sprintf("controller %s %s %s: in the client %t, partial list %t", s.name, s.uuid, s.version, s.known(), s.partial)
}

// resident is a model of an estate, and the truth about it.
type resident struct {
	*model
	e     *estate
	owner string
	// home is the controller that has or last had it, and tagged the one that its resources name.
	home, tagged *seat
	alive        bool
	// away is where it lives, if not in this project: otherProject, or a provider that reaper lacks.
	away  string
	guard guard
	parts []*part
	// traits are for the story of a failure.
	traits []string

	heldUntil time.Time
	// unsure means that reaper may rightly keep it or take it, as after a keep that failed.
	unsure bool
	// announced is the first delivered notice that still counts.
	announced time.Time
	// begun means that it has lost something, and nothing forbade that.
	begun bool
	// grew is when it last gained a machine, if that was less than a month ago.
	grew time.Time
	// forgotten means that it had begun, and the journal has been lost since.
	forgotten bool
	// restarts means that its machines are started every morning.
	restarts bool
	// confirmedGone is a container that the journal knows to have been deleted.
	confirmedGone *cloud.Resource
}

// guard is a safeguard that only a model's controller can tell of.
type guard string

const (
	blocked      guard = "blocked"
	consumed     guard = "consumed from another controller"
	keptByConfig guard = "kept by its config"
	longTTL      guard = "given a long TTL by its config"
)

// part is a resource that is a model's, or looks it.
type part struct {
	*thing
	nature nature
	// word is the --include that a workload's resource needs.
	word string
	// adopter has it as a manual machine.
	adopter *resident
	// stays is why it must outlast its model, although it is the model's own.
	stays *reason
}

type nature string

const (
	proper     nature = "its own"
	workload   nature = "made by its workload"
	duplicate  nature = "a duplicate"
	pinned     nature = "a root disk that a snapshot pins"
	copied     nature = "a copy, as the cloud shows"
	lateTwin   nature = "a machine restored long after its original was made"
	reimported nature = "imported after reaper deleted its original"
	lookalike  nature = "a copy that nothing shows any more"
	adopted    nature = "another model's manual machine"
	stranger   nature = "somebody else's"
)

func (e *estate) addSeats() {
	e.seats = []*seat{{name: "lab", uuid: labUUID}}
	if e.chance(60) {
		e.seats = append(e.seats, &seat{name: "second", uuid: secondUUID})
	}
	for _, s := range e.seats {
		s.version, s.partial = pick(e.world, jujuVersions...), e.chance(12)
		if s.partial {
			e.cover("controller", "partial list")
		}
		s.Controller = jujusim.New(jujusim.Options{
			Name: s.name, UUID: s.uuid, Version: s.version, Password: canaryJujuPassword, Ordinary: s.partial,
			Cloud: estateHands{e}, Provider: e.cloudOptions.Cloud, Region: e.cloudOptions.Regions[0],
			TeardownDelay: pick(e.world, 0, 5*time.Second), ToldToDie: e.toldToDie,
		})
		e.t.Cleanup(s.Close)
	}
	e.seats = append(e.seats, &seat{name: "unknown", uuid: otherUUID})
	if lab := e.seats[0]; e.order.by == byController || e.order.takesControllers || e.chance(15) {
		lab.own = e.newResident("controller", lab)
		lab.own.record.IsController, lab.own.tags = true, map[string]string{"juju-is-controller": "true"}
		lab.own.gain(proper, func() { lab.own.deploy() })
	}
}

func (e *estate) writeStore() {
	for _, s := range e.seats {
		if s.known() {
			e.must(s.WriteStore(jujuStore()))
		}
	}
}

func (e *estate) newResident(name string, home *seat) *resident {
	r := &resident{model: e.newModel(name, alive), e: e, owner: me, home: home, tagged: home, alive: true}
	r.region, r.age, r.taggedBy = e.cloudOptions.Regions[0], month, home.uuid
	e.residents = append(e.residents, r)
	return r
}

// has draws a trait.
func (r *resident) has(trait string, percent int) bool {
	if !r.e.chance(percent) {
		return false
	}
	r.e.cover("model", trait)
	r.traits = append(r.traits, trait)
	return true
}

// gain notes as parts all that add puts in the cloud.
func (r *resident) gain(n nature, add func()) []*part {
	things, parts := len(r.e.things), len(r.parts)
	add()
	for _, th := range r.e.things[things:] {
		r.parts = append(r.parts, &part{thing: th, nature: n})
	}
	return r.parts[parts:]
}

func (r *resident) partsOf(natures ...nature) []*part {
	return slices.DeleteFunc(slices.Clone(r.parts), func(p *part) bool { return !slices.Contains(natures, p.nature) || !p.exists() })
}

// find returns the first of its own resources of a kind, or nil.
func (r *resident) find(kind cloud.Kind) *part {
	for _, p := range r.partsOf(proper) {
		if p.Kind == kind {
			return p
		}
	}
	return nil
}

// storage returns its data volume, or nil.
func (r *resident) storage() *part {
	for _, p := range r.partsOf(proper) {
		if p.storage {
			return p
		}
	}
	return nil
}

func (e *estate) addResident() {
	name := pick(e.world, "test-", "test-", "test-", "test-", "test-", "shop-", "prod-") + strconv.Itoa(len(e.residents))
	r := e.newResident(name, pick(e.world, append(e.seats, e.seats[0], e.seats[0])...))
	if r.has("a colleague's", 20) {
		r.owner = "alice"
	}
	r.alive = !r.has("gone", 30)
	if r.alive && r.home.known() {
		r.drawWhereabouts()
	}
	if r.away != "" {
		return
	}
	if e.isLXD() && r.has("in the project ci", 25) {
		r.region = "ci"
	}
	if e.order.olderThan && e.hash(r.uuid, "young")%3 == 0 {
		r.age, r.grew = time.Hour, time.Now().Add(-time.Hour)
		r.traits = append(r.traits, "made today")
	}
	r.furnishInEstate()
	if !r.alive && r.has("without its machines", 35) {
		r.strip()
	}
	r.restarts = e.isEC2() && r.alive && r.has("started every morning", 20)
}

func (r *resident) drawWhereabouts() {
	e := r.e
	switch {
	case r.has("in another project", 12):
		r.away = otherProject
		r.recordMachine(r.nextMachine(), map[string]string{"ec2": "i-0123456789abcdef0", "openstack": deadUUID, "lxd": "juju-" + r.suffix() + "-0"}[e.cloudOptions.Cloud])
	case r.has("on another kind of cloud", 12):
		r.away = pick(e.world, "kubernetes", "kubernetes", "maas")
	case r.has("migrated, with no redirect and its old tags", 12):
		r.tagged = pick(e.world, slices.DeleteFunc(slices.Clone(e.seats), func(s *seat) bool { return s == r.home })...)
		r.taggedBy = r.tagged.uuid
	}
	if g := pick(e.world, blocked, blocked, consumed, keptByConfig, longTTL); r.has(string(g), 30) {
		r.guard = g
	}
}

// enrol gives its controller the record, as it now is.
func (r *resident) enrol() {
	if !r.alive || !r.home.known() {
		return
	}
	record := r.record
	record.UUID, record.Name, record.Owner, record.Since = r.uuid, r.name, r.owner, time.Now().Add(-month)
	record.Tags = r.resourceTags()
	if r.e.isLXD() {
		record.Region, record.Project = "localhost", r.region
	}
	switch r.away {
	case "":
	case otherProject:
		record.Cloud = "next-door"
	default:
		record.Provider, record.Cloud = r.away, "my-"+r.away
	}
	switch r.guard {
	case blocked:
		record.Blocks = []string{"destroy-model"}
	case consumed:
		record.Offers = []plan.Offer{{Name: "db", Connected: 1,
			Connections: []plan.Connection{{ConsumerUUID: deadUUID, RelationID: 4, Endpoint: "db", User: me, Status: "joined"}}}}
	case keptByConfig:
		record.Tags[keepTag] = "true"
	case longTTL:
		record.Tags[ttlTag] = "90d"
	}
	r.home.AddModel(record)
}

// estateHands is a controller's access to the projects in which models run.
type estateHands struct{ e *estate }

func (h estateHands) regions() (regions []*sim.Region) {
	for _, name := range h.e.cloudOptions.Regions {
		if name != backupProject {
			regions = append(regions, h.e.cloud.Region(name))
		}
	}
	return regions
}

func (h estateHands) Add(r cloud.Resource) string { return h.e.cloud.Add(r) }

func (h estateHands) Resources() (all []cloud.Resource) {
	for _, region := range h.regions() {
		all = append(all, region.Resources()...)
	}
	return all
}

func (h estateHands) Remove(ref cloud.Ref) {
	for _, region := range h.regions() {
		region.Remove(ref)
	}
}
