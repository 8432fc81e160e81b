package execute

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/journal"
)

const (
	// restFactor leaves the rules about a fifth of a run's time, at most.
	restFactor = 4
	maxRest    = gate.Window / 3
)

// facts lets the tasks of a pass share one gate, and reads again what that finds too old.
type facts struct {
	options Options
	reader  Reader
	survey  Survey
	reading singleflight.Group
	// identities are those that the plan deletes.
	identities map[plan.Key]bool

	mu   sync.Mutex
	gate *gate.Gate
	// reads counts those of each source.
	reads map[string]int
	// slowReads counts, by source, the latest reads that took over half the gate's window.
	slowReads map[string]int
	// recordAsked is when the latest read of the record began.
	recordAsked time.Time
	// restsUntil is when the gate may next be given a poll: see decide.
	restsUntil time.Time
	// recordedHere tells this pass's links from those of other runs.
	recordedHere map[plan.Key]bool
}

// UsePlan starts a gate for a plan that was made from the latest survey. Tagging needs one too.
func (r *Run) UsePlan(doc *plan.Document) {
	in := r.survey.Input
	in.Progress = r.progress
	in.Kept = slices.DeleteFunc(r.results.items(), func(item plan.Item) bool { return item.Action != plan.Keep })
	identities := map[plan.Key]bool{}
	for i := range doc.Resources {
		if item := &doc.Resources[i]; item.Evidence == plan.EvidenceIAMName && item.Action == plan.Delete {
			identities[item.Key()] = true
		}
	}
	r.changer.facts = &facts{identities: identities, options: r.options, reader: r.reader, survey: r.survey, gate: gate.New(doc, in, r.survey.Seen, r.survey.Asked),
		reads: map[string]int{}, slowReads: map[string]int{}, recordedHere: map[plan.Key]bool{}}
}

// LatestReads returns all that the gate has had read.
func (r *Run) LatestReads() plan.Input { return r.changer.facts.input() }

// ShowsLateRescue reports whether some listings have a part taken off its parent, although the last pass sent the delete that ends both.
func (r *Run) ShowsLateRescue(views []plan.View) (shown bool) {
	if f := r.changer.facts; f != nil {
		f.with(func(g *gate.Gate) { shown = slices.ContainsFunc(views, g.ShowsLateRescue) })
	}
	return shown
}

// Progress tells how far the run has come with each model. No pass may be running.
func (r *Run) Progress() map[string]plan.Progress { return maps.Clone(r.progress) }

// with gives one caller at a time the use of the gate.
func (f *facts) with(use func(*gate.Gate)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	use(f.gate)
}

func (f *facts) input() (in plan.Input) {
	f.with(func(g *gate.Gate) { in = g.Input(f.reader.CloudTime()) })
	return in
}

// decide is for a use that may run the rules. Each poll makes the gate run them again over all
// resources, which takes long with thousands, so the next polls wait in proportion, and show more.
func (f *facts) decide(use func(*gate.Gate)) {
	f.with(func(g *gate.Gate) {
		began := time.Now()
		use(g)
		rest := max(time.Until(f.restsUntil), 0) + restFactor*time.Since(began)
		f.restsUntil = time.Now().Add(min(rest, maxRest))
	})
}

// rest returns how long a poll is to wait for that.
func (f *facts) rest() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return max(time.Until(f.restsUntil), 0)
}

// ask puts a request to the gate, with the facts as they are.
func (f *facts) ask(request gate.Request) (v gate.Verdict) {
	f.decide(func(g *gate.Gate) { v = g.Check(request, time.Now(), f.reader.CloudTime()) })
	return v
}

func (f *facts) notePoll(r *Region, kind cloud.Kind, ids []string, found map[string]cloud.Resource, began time.Time) {
	f.with(func(g *gate.Gate) {
		read := f.readTime(r.String()+" "+string(kind), began)
		for _, id := range ids {
			key := r.Place.Key(cloud.Ref{Kind: kind, ID: id})
			if resource, exists := found[id]; exists {
				g.NoteRead(key, resource, read)
			} else {
				g.NoteGone(key)
			}
		}
	})
}

// linkEntries returns links as the journal has them.
func (f *facts) linkEntries(links []rules.Link) (entries []journal.Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, link := range links {
		f.recordedHere[link.Key()] = !link.Tentative
		entries = append(entries, journal.Entry{Event: journal.EventLinked, Resource: &link.Item, Tentative: link.Tentative})
	}
	return entries
}

// learnFromOtherRuns takes in a link that another run has recorded since the survey.
func (f *facts) learnFromOtherRuns(key plan.Key) (learnt bool) {
	latest, _ := f.reader.ReadJournal() // the next look reports what cannot be read
	i := slices.IndexFunc(latest.Items, func(item plan.Item) bool { return item.Key() == key })
	if i < 0 || latest.Recorded[key].Equal(f.survey.Journal.Recorded[key]) {
		return false
	}
	f.with(func(g *gate.Gate) {
		learnt = !f.recordedHere[key]
		if learnt {
			g.NoteLinks([]rules.Link{{Item: latest.Items[i]}}, true)
		}
	})
	return learnt
}
