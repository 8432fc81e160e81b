package reaper

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	// memorySpan is how long a link counts as proof. A port that has lain about
	// for longer may have found a use that nothing shows.
	memorySpan = 30 * 24 * time.Hour
	// maxJournalLine allows for a group that waits on tens of thousands of ports.
	maxJournalLine = 16 << 20
)

// recollection gathers what the journals say of some regions.
type recollection struct {
	regions []*region
	// since is the earliest time that counts.
	since  time.Time
	models map[string]plan.RememberedModel
	items  map[plan.Key]plan.Item
}

// recall returns what earlier runs set out to do in the regions. With an error
// it still returns all that it could read.
func recall(stateDir string, regions []*region, now time.Time) (plan.Memory, error) {
	r := recollection{regions: regions, since: now.Add(-memorySpan),
		models: map[string]plan.RememberedModel{}, items: map[plan.Key]plan.Item{}}
	dir := journalDir(stateDir)
	files, failure := journalFiles(dir)
	for _, info := range files {
		if info.ModTime().Before(r.since) {
			continue
		}
		file, err := os.Open(filepath.Join(dir, info.Name()))
		if err == nil {
			err = errors.Join(r.read(file), file.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("journal %s: %w", info.Name(), err)
		}
	}
	return plan.Memory{Models: slices.Collect(maps.Values(r.models)), Items: slices.Collect(maps.Values(r.items))}, failure
}

func (r *recollection) covers(key plan.Key) bool {
	return slices.ContainsFunc(r.regions, func(region *region) bool { return region.holds(key) })
}

func (r *recollection) read(journal io.Reader) error {
	lines := bufio.NewScanner(journal)
	lines.Buffer(nil, maxJournalLine)
	var header entry
	for lines.Scan() {
		var e entry
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			continue // torn by a crash, before the change that it describes
		}
		switch {
		case e.Format > journalFormat:
			return fmt.Errorf("it has format %d, from a newer reaper", e.Format)
		case e.Event == eventRun:
			if header = e; e.Time.Before(r.since) || !slices.ContainsFunc(e.Scopes, func(p plan.Place) bool { return r.covers(p.Key(cloud.Ref{})) }) {
				return nil
			}
		case header.Event == "":
		case e.Model != nil && e.Model.Action == plan.Delete:
			// A run over several targets vouches only for the one that had the model.
			if slices.ContainsFunc(header.Scopes, func(p plan.Place) bool { return p.Target == e.Model.Target && r.covers(p.Key(cloud.Ref{})) }) {
				r.noteModel(plan.RememberedModel{Model: *e.Model, Tags: header.Tags, Others: header.Others, At: e.Time})
			}
		case e.Resource != nil && r.covers(e.Resource.Key()):
			r.noteItem(e.Event, *e.Resource)
		}
	}
	return lines.Err()
}

func (r *recollection) noteModel(model plan.RememberedModel) {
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
	r.models[model.UUID] = model
}

func (r *recollection) noteItem(event string, item plan.Item) {
	switch {
	case event == eventPlanned && item.WorthRemembering():
		r.items[item.Key()] = item
	case event == eventOutcome && (item.Outcome == plan.Gone || item.Outcome == plan.Kept):
		delete(r.items, item.Key())
	}
}
