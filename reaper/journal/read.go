package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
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
	return reason == plan.ReasonNotOwned || reason == plan.ReasonReleased || reason == plan.ReasonNotIncluded || reason == plan.ReasonInUse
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
		return is && !ProvesItself(&item) && !struck.Before(saved.Created)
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

// note is the entry that stands for a resource, and the run that wrote it.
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
	for _, info := range files {
		if time.Since(info.ModTime()) > memorySpan {
			continue
		}
		path := filepath.Join(dir, info.Name())
		journal, err := text.ReadFile(path, maxJournalBytes)
		if err == nil {
			err = r.read(journal)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("%s: %w", path, err)
		}
	}
	m := Memory{Memory: plan.Memory{Models: slices.Collect(maps.Values(r.models))}, Recorded: map[plan.Key]time.Time{}, struck: r.struck}
	m.Gone = slices.Collect(maps.Values(r.gone))
	for key, n := range r.items {
		if n.Tentative {
			m.Tentative = append(m.Tentative, *n.Resource)
		} else {
			m.Items, m.Recorded[key] = append(m.Items, *n.Resource), n.Time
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
	for _, info := range slices.DeleteFunc(files, func(info fs.FileInfo) bool { return time.Since(info.ModTime()) > memorySpan }) {
		journal, _ := text.ReadFile(filepath.Join(dir, info.Name()), maxJournalBytes)
		_ = eachEntry(journal, func(e Entry) bool {
			if m := e.Model; m != nil && m.Action == plan.Delete && m.ControllerUUID == controllerUUID && m.Project != "" {
				if !slices.Contains(projects, m.Project) {
					projects = append(projects, m.Project)
				}
			}
			return true
		})
	}
	return projects
}

func (r *journalReader) covers(key plan.Key) bool {
	return slices.ContainsFunc(r.places, func(place plan.Place) bool { return place.Key(key.Ref) == key })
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
		switch err := json.Unmarshal(line, &e); {
		case e.Format > journalFormat:
			return fmt.Errorf("it has format %d, from a newer reaper, so upgrade this one", e.Format)
		case err != nil || e.Format < 1:
			damage = fmt.Errorf("line %d is damaged", number)
			// A crash can tear the last line, before the change that it describes.
			if _, torn := errors.AsType[*json.SyntaxError](err); !torn || line[0] != '{' {
				return damage
			}
		case !headed && e.Event != EventRun:
			return errors.New("its first line is missing")
		case !visit(e):
			return nil
		default:
			headed = true
		}
	}
	return nil
}

func (r *journalReader) read(journal []byte) error {
	var header Entry
	r.runs++
	return eachEntry(journal, func(e Entry) bool {
		switch {
		case e.Event == EventRun:
			header = e
			return !e.Time.Before(r.since) && slices.ContainsFunc(e.Scopes, func(p plan.Place) bool { return r.covers(p.Key(cloud.Ref{})) })
		case e.Model != nil && e.Model.Action == plan.Delete:
			// A run over several targets vouches only for the one that had the model.
			if slices.ContainsFunc(header.Scopes, func(p plan.Place) bool { return p.Target == e.Model.Target && r.covers(p.Key(cloud.Ref{})) }) {
				r.noteModel(plan.RememberedModel{Model: *e.Model, Tags: header.Tags, Others: header.Others, At: e.Time})
			}
		case e.Resource != nil && r.covers(e.Resource.Key()):
			r.noteItem(e)
		}
		return true
	})
}

func (r *journalReader) noteModel(model plan.RememberedModel) {
	// A later run may see only leftovers, which have lost the name and the tags.
	earlier := r.models[model.UUID]
	if model.Name == "" {
		model.Name, model.Owner = earlier.Name, earlier.Owner
	}
	if model.Began = earlier.Began; model.Began.IsZero() {
		model.Began = model.At
	}
	if len(model.Tags) == 0 {
		model.Tags = earlier.Tags
	}
	model.Workload.Notes = model.Workload.With(earlier.Workload.Notes)
	r.models[model.UUID] = model
}

func (r *journalReader) noteItem(e Entry) {
	item, key := e.Resource, e.Resource.Key()
	earlier, known := r.items[key]
	switch {
	case e.Event == EventOutcome && item.Outcome == plan.Gone:
		delete(r.items, key)
		if item.Kind == cloud.Instance || item.Kind == cloud.Volume {
			r.gone[key] = *item
		}
	case e.Event == EventOutcome && item.Outcome == plan.Kept && !item.Left && item.Reason != plan.ReasonProtected:
		delete(r.items, key)
		if Disowned(item.Reason) {
			r.struck[key] = e.Time
		}
	case e.Event == EventOutcome || !item.WorthRemembering():
	case known && e.Tentative && !earlier.Tentative && (earlier.run != r.runs || e.Event != EventLinked) && earlier.Resource.Via == item.Via:
		// Only the run that vouched for a link can take that back.
	default:
		r.items[key] = note{e, r.runs}
	}
}

// ProvesItself reports whether the resource's own tag or name proves it its model's.
func ProvesItself(item *plan.Item) bool {
	return slices.Contains([]plan.Evidence{plan.EvidenceTag, plan.EvidenceName,
		plan.EvidenceLoadBalancer, plan.EvidenceWorkloadVolume, plan.EvidenceIAMName}, item.Evidence)
}
