package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
)

const (
	// memorySpan is how long a link counts as proof. A port that has lain about
	// for longer may have found a use that nothing shows.
	memorySpan = 30 * 24 * time.Hour
	// maxJournalBytes allows for a run over 100,000 resources.
	maxJournalBytes = 256 << 20
)

// Disowned reports whether a reason to spare something says that it has lost its proof.
func Disowned(reason plan.Reason) bool {
	return slices.Contains([]plan.Reason{plan.ReasonNotOwned, plan.ReasonReleased, plan.ReasonNotIncluded, plan.ReasonInUse}, reason)
}

// Memory is what the journals say of some regions.
type Memory struct {
	plan.Memory
	// Recorded says when each of the Items was written.
	Recorded map[plan.Key]time.Time
	// struck says when a run found something to be no model's part any more.
	struck map[plan.Key]time.Time
}

// Overrule returns a saved plan without the links that have been struck out since.
func (m Memory) Overrule(saved *plan.Document) *plan.Document {
	kept := *saved
	kept.Resources = slices.DeleteFunc(slices.Clone(saved.Resources), func(item plan.Item) bool {
		struck, is := m.struck[item.Key()]
		struckSince := is && !struck.Before(saved.Created)
		return struckSince && !ProvesItself(&item)
	})
	return &kept
}

// journalReader gathers a memory.
type journalReader struct {
	places []plan.Place
	// since is the earliest time that counts.
	since  time.Time
	models map[string]plan.RememberedModel
	items  map[plan.Key]note
	struck map[plan.Key]time.Time
	gone   map[plan.Key]plan.Item
	// runs counts the journals so far.
	runs int
}

// note is the entry that counts for a resource, and the run that wrote it.
type note struct {
	Entry
	run int
}

func newJournalReader(places []plan.Place, now time.Time) *journalReader {
	return &journalReader{places: places, since: now.Add(-memorySpan),
		models: map[string]plan.RememberedModel{}, items: map[plan.Key]note{}, struck: map[plan.Key]time.Time{}, gone: map[plan.Key]plan.Item{}}
}

// Read returns what earlier runs set out to do in the regions. With an error
// it still returns all that it could read.
func Read(stateDir string, places []plan.Place, now time.Time) (Memory, error) {
	r, dir := newJournalReader(places, now), journalDir(stateDir)
	files, failure := journalFiles(dir)
	for _, err := range eachFile(dir, recent(files), r.read) {
		failure = err
	}
	m := Memory{Memory: plan.Memory{Models: slices.Collect(maps.Values(r.models))}, Recorded: map[plan.Key]time.Time{}, struck: r.struck}
	m.Gone = slices.Collect(maps.Values(r.gone))
	for key, n := range r.items {
		if n.Tentative {
			m.Tentative = append(m.Tentative, *n.Resource)
		} else {
			m.Items = append(m.Items, *n.Resource)
			m.Recorded[key] = n.Time
		}
	}
	if failure != nil {
		return m, fmt.Errorf("cannot read the journal, which may be all that knows of a leftover: %w; mend that, or move it away to go on without it", failure)
	}
	return m, nil
}

// Projects returns the projects in which recent runs set out to delete a
// controller's models. It no longer tells of them, and such a run may need finishing.
func Projects(stateDir, controllerUUID string) (projects []string) {
	dir := journalDir(stateDir)
	files, _ := journalFiles(dir) // the survey reports what cannot be read
	eachFile(dir, recent(files), func(journal []byte) error {
		return eachEntry(journal, func(e Entry) bool {
			deleted := e.Model != nil && e.Model.Action == plan.Delete
			if deleted && e.Model.ControllerUUID == controllerUUID && e.Model.Project != "" {
				projects = list.AppendNew(projects, e.Model.Project)
			}
			return true
		})
	})
	return projects
}

func (r *journalReader) covers(key plan.Key) bool {
	return slices.ContainsFunc(r.places, func(place plan.Place) bool { return place.Key(key.Ref) == key })
}

// concerns adds the other projects of a cloud that has those. What has gone from one shows its namesake here to be a copy.
func (r *journalReader) concerns(other plan.Place) bool {
	sameCloud := slices.ContainsFunc(r.places, func(place plan.Place) bool { return place.Cloud == other.Cloud })
	return r.covers(other.Key(cloud.Ref{})) || (sameCloud && rules.TraitsOf(other.Cloud).Projects)
}

// eachEntry visits a journal's entries, the first of which is its header, until visit says false.
func eachEntry(journal []byte, visit func(Entry) bool) error {
	var damage error
	headed := false
	number := 0
	for line := range bytes.Lines(journal) {
		number++
		if line = bytes.Trim(line, " \t\r\n\x00"); len(line) == 0 {
			continue
		}
		if damage != nil {
			return damage
		}
		if err := text.CheckJSON(line); err != nil {
			return fmt.Errorf("line %d is damaged: %w", number, err)
		}
		var e Entry
		err := json.Unmarshal(line, &e)
		if e.Format > journalFormat {
			return fmt.Errorf("it has format %d, from a newer reaper, so upgrade this one", e.Format)
		}
		if err != nil || e.Format < 1 {
			damage = fmt.Errorf("line %d is damaged", number)
			// A crash can tear the last line, before the change that it describes.
			if _, torn := errors.AsType[*json.SyntaxError](err); torn && line[0] == '{' {
				continue
			}
			return damage
		}
		if !headed && e.Event != EventRun {
			return errors.New("its first line is missing")
		}
		if !visit(e) {
			return nil
		}
		headed = true
	}
	return nil
}

func (r *journalReader) read(journal []byte) error {
	var header Entry
	r.runs++
	return eachEntry(journal, func(e Entry) bool {
		if e.Event == EventRun {
			header = e
			return !e.Time.Before(r.since) && slices.ContainsFunc(e.Scopes, r.concerns)
		}
		if e.Model != nil && e.Model.Action == plan.Delete {
			// A run over several targets speaks only for the one that had the model.
			if slices.ContainsFunc(header.Scopes, func(p plan.Place) bool { return p.Target == e.Model.Target && r.covers(p.Key(cloud.Ref{})) }) {
				r.noteModel(plan.RememberedModel{Model: *e.Model, Tags: header.Tags, Others: header.Others, At: e.Time})
			}
			return true
		}
		if e.Resource != nil && r.covers(e.Resource.Key()) {
			r.noteItem(e)
		} else if e.Resource != nil && e.Resource.Outcome == plan.Gone && r.concerns(e.Resource.Place) {
			r.noteOutcome(e.Resource, e.Time)
		}
		return true
	})
}

func (r *journalReader) noteModel(model plan.RememberedModel) {
	// A later run may see only leftovers, which have lost the name and the tags.
	earlier := r.models[model.UUID]
	if model.Name == "" {
		model.Name = earlier.Name
		model.Owner = earlier.Owner
	}
	model.Began = earlier.Began
	if model.Began.IsZero() {
		model.Began = model.At
	}
	if len(model.Tags) == 0 {
		model.Tags = earlier.Tags
	}
	model.Workload.Notes = model.Workload.With(earlier.Workload.Notes)
	r.models[model.UUID] = model
}

func (r *journalReader) noteItem(e Entry) {
	if e.Event == EventOutcome {
		r.noteOutcome(e.Resource, e.Time)
		return
	}
	if !rules.WorthRemembering(e.Resource) {
		return
	}
	// Only the run that recorded a link can take that back, when its delete is refused.
	earlier, known := r.items[e.Resource.Key()]
	recorded := known && !earlier.Tentative && earlier.Resource.Via == e.Resource.Via
	takenBack := earlier.run == r.runs && e.Event == EventLinked
	if recorded && e.Tentative && !takenBack {
		return
	}
	r.items[e.Resource.Key()] = note{e, r.runs}
}

// noteOutcome forgets what has gone, and what a run chose to keep for another reason than protection.
func (r *journalReader) noteOutcome(item *plan.Item, at time.Time) {
	key := item.Key()
	if item.Outcome == plan.Gone {
		delete(r.items, key)
		if item.Kind == cloud.Instance || item.Kind == cloud.Volume {
			r.gone[key] = *item
		}
	}
	spared := item.Outcome == plan.Kept && !item.Left
	if spared && item.Reason != plan.ReasonProtected {
		delete(r.items, key)
		if Disowned(item.Reason) {
			r.struck[key] = at
		}
	}
}

// ProvesItself reports whether the resource's own tag or name proves it its model's.
func ProvesItself(item *plan.Item) bool {
	return slices.Contains([]plan.Evidence{plan.EvidenceTag, plan.EvidenceName,
		plan.EvidenceLoadBalancer, plan.EvidenceWorkloadVolume, plan.EvidenceIAMName}, item.Evidence)
}
