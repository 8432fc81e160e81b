package gate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// Gate holds one approved plan, and all that has been read since. It is not safe for concurrent use.
type Gate struct {
	// in is what the plan was made from, with the plan as its Earlier.
	in     plan.Input
	models map[string]plan.Model
	items  map[plan.Key]*plan.Item
	// planned holds what the plan changes, as it saw them.
	planned map[plan.Key]*cloud.Resource

	listings   map[plan.Place]listing
	seen       map[plan.Key]sighting
	record     plan.Record
	recordRead time.Time
	// sent counts the deletes that may have been carried out, and links holds what deletes have erased.
	sent  map[plan.Key]int
	links rules.Links
	// decision is nil once a read has outdated it. progressed means that a model has begun since, which can only turn a no into a yes.
	decision   *rules.Decision
	progressed bool
}

type listing struct {
	unread map[cloud.Kind]error
	read   time.Time
}

type sighting struct {
	*cloud.Resource
	read time.Time
}

// New starts from a plan and its input, whose clouds and record were read at these times.
// It adds to in.Progress, which must not be nil.
func New(doc *plan.Document, in plan.Input, listed, asked time.Time) *Gate {
	approved := *doc
	approved.Resources = slices.Clone(doc.Resources)
	in.Earlier = &approved
	in.Underway = true
	in.Kept = slices.Clip(in.Kept)
	in.Gone = maps.Collect(maps.All(in.Gone))
	g := &Gate{in: in, record: in.Record, recordRead: asked, models: map[string]plan.Model{}, items: map[plan.Key]*plan.Item{}, planned: map[plan.Key]*cloud.Resource{},
		listings: map[plan.Place]listing{}, seen: map[plan.Key]sighting{}, sent: map[plan.Key]int{}}
	for _, view := range in.Views {
		g.takeListing(view, listed)
	}
	for key := range g.seen {
		delete(g.in.Gone, key) // it is listed again, and the plan has judged it again
	}
	for _, m := range doc.Models {
		g.models[m.UUID] = m
	}
	for i := range approved.Resources {
		item := &approved.Resources[i]
		g.items[item.Key()] = item
		if item.Action == plan.Delete || len(item.Steps) > 0 {
			g.planned[item.Key()] = g.seen[item.Key()].Resource
		}
	}
	g.links = rules.Index(g.in).LinksAtStart()
	g.in.Memory.Tentative = nil // the plan has those that still count
	return g
}

// Input returns the latest reads, as the rules take them.
func (g *Gate) Input(cloudTime time.Time) plan.Input {
	in := g.in
	in.Now = cloudTime
	in.EarlierRecord = g.in.Record
	in.Record = g.Record()
	in.Gone = maps.Clone(in.Gone)
	in.Progress = maps.Clone(in.Progress)
	in.Kept = slices.Clone(in.Kept)
	in.Memory.Items = g.links.Confirmed()
	in.Views = slices.Clone(in.Views)
	for i := range in.Views {
		view := &in.Views[i]
		place := view.Place()
		view.Unread = g.listings[place].unread
		view.Resources = make([]cloud.Resource, 0, len(view.Resources))
		for key, latest := range g.seen {
			if place.Key(key.Ref) == key && !in.Gone[key] {
				view.Resources = append(view.Resources, *latest.Resource)
			}
		}
	}
	// What has changed since the plan stays, and so does what would take it along.
	for key, planned := range g.planned {
		if reason, _ := rules.ChangedSince(key.Cloud, planned, cmp.Or(g.seen[key].Resource, planned)); reason != "" {
			changed := *g.items[key]
			changed.Reason = reason
			in.Kept = append(in.Kept, changed)
		}
	}
	return in
}

func (g *Gate) latest(key plan.Key) *cloud.Resource {
	if g.in.Gone[key] {
		return nil
	}
	return g.seen[key].Resource
}

// Record returns the latest, and lets the plan's stand for a controller that is silent since this run deleted an instance of it.
func (g *Gate) Record() plan.Record {
	record := g.record
	for _, m := range g.models {
		if m.IsController && g.in.Progress[m.UUID].Begun {
			record = record.OrFrom(g.in.Record, m.ControllerUUID)
		}
	}
	return record
}

// NoteRecord takes in all that the controllers say.
func (g *Gate) NoteRecord(record plan.Record, read time.Time) {
	g.record = record
	g.recordRead = read
	g.decision = nil
}

// NoteListing takes in a whole region.
func (g *Gate) NoteListing(view plan.View, read time.Time) {
	g.takeListing(view, read)
	g.links.ForgetRescued(g.in.Earlier.Resources, g.latest)
}

// ShowsLateRescue reports whether a listing would drop a link although the delete that leads to its loss was sent.
func (g *Gate) ShowsLateRescue(view plan.View) bool {
	listed := map[plan.Key]*cloud.Resource{}
	for i, r := range view.Resources {
		if key := view.Place().Key(r.Ref()); !g.in.Gone[key] {
			listed[key] = &view.Resources[i]
		}
	}
	return g.links.ShowLateRescue(func(key plan.Key) *cloud.Resource { return listed[key] })
}

func (g *Gate) takeListing(view plan.View, read time.Time) {
	place := view.Place()
	g.listings[place] = listing{view.Unread, read}
	listed := map[plan.Key]bool{}
	for i := range view.Resources {
		key := place.Key(view.Resources[i].Ref())
		listed[key] = true
		g.NoteRead(key, view.Resources[i], read)
	}
	// No failed listing lifts a hold, and only a read by its id shows that a planned instance has gone.
	maps.DeleteFunc(g.seen, func(key plan.Key, last sighting) bool {
		missing := place.Key(key.Ref) == key && !listed[key] && !last.read.After(read)
		plannedInstance := key.Kind == cloud.Instance && g.planned[key] != nil
		return missing && view.Unread[key.Kind] == nil && !plannedInstance
	})
	g.decision = nil
}

// NoteRead takes in one resource, unless a later read has.
func (g *Gate) NoteRead(key plan.Key, r cloud.Resource, read time.Time) {
	last := g.seen[key]
	if read.Before(last.read) {
		return
	}
	// What is gone stays gone, whatever a lagging listing shows. But a namesake is another, and what the plan lacks may have been too new to show.
	isSame := last.Resource != nil && last.Serial == r.Serial
	if (!isSame && r.Serial != "") || g.items[key] == nil {
		delete(g.in.Gone, key)
	}
	if isSame {
		// A listing tells less than the plan had read. The cloud itself enforces a lock.
		if r.Lock == cloud.LockUnread {
			r.Lock = last.Lock
		}
		if last.Contents.Whole && !r.Contents.Whole {
			r.Contents = last.Contents
			read = last.read
		}
	}
	g.seen[key] = sighting{&r, read}
	g.decision = nil
}

// NoteGone takes in the cloud's word that a resource no longer exists.
func (g *Gate) NoteGone(key plan.Key) {
	g.in.Gone[key] = true
	g.decision = nil
	if g.sent[key] > 0 {
		g.NoteAccepted(key)
	}
}

// NoteSent tells of a delete that may have been carried out, even if no answer comes.
func (g *Gate) NoteSent(key plan.Key) { g.sent[key]++ }

// NoteRefused takes that back. If the resource goes all the same, that is not this run's doing.
func (g *Gate) NoteRefused(key plan.Key) { g.sent[key]-- }

// NoteAccepted tells of a delete that has been carried out.
func (g *Gate) NoteAccepted(key plan.Key) {
	m := g.models[g.items[key].ModelUUID]
	begins := key.Kind == cloud.Instance || m.Usage.Instances == 0
	if progress := g.in.Progress[m.UUID]; begins && m.Action == plan.Delete && !progress.Begun {
		g.in.Progress[m.UUID] = plan.Progress{Begun: true, Told: progress.Told}
		g.progressed = true
		if m.IsController {
			g.decision = nil // see Record
		}
	}
}

// NoteTold tells that Juju has accepted a model's destroy.
func (g *Gate) NoteTold(model string) {
	g.in.Progress[model] = plan.Progress{Begun: g.in.Progress[model].Begun, Told: true}
	g.progressed = true
}

// NoteKept tells of a resource that the run has spared, which then stays for good.
func (g *Gate) NoteKept(item plan.Item) {
	g.in.Kept = append(g.in.Kept, item)
	if g.decision != nil {
		if r := g.decision.Resource(item.Key()); r == nil || g.decision.Goes(r) || g.decision.OnResource(r).Release {
			g.decision = nil
		}
	}
}

// NoteLinks takes in those of a change that is about to be sent, which count once a read
// shows its effect. Another run's, and those that are taken back, count at once.
func (g *Gate) NoteLinks(links []rules.Link, atOnce bool) {
	for _, link := range links {
		g.links[link.Key()] = link
	}
	if atOnce {
		g.decision = nil
	}
}
