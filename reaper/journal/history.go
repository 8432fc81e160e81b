package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

// History is what the journal tells, oldest first.
type History struct {
	Format  int       `json:"format"`
	Journal string    `json:"journal"`
	Events  []Episode `json:"events"`
	// Freed adds up the events.
	Freed  plan.Usage     `json:"freed"`
	Errors []plan.Problem `json:"errors"`
}

// Episode is what one run did about one model.
type Episode struct {
	Time time.Time `json:"time"`
	// Event is "deleted", "pruned", "unfinished", "spared", "held", "unheld",
	// "announced", "not-announced" or "unmarked".
	Event      string      `json:"event"`
	Model      string      `json:"model"`
	ModelUUID  string      `json:"model_uuid"`
	Owner      string      `json:"owner,omitempty"`
	Controller string      `json:"controller,omitempty"`
	Target     string      `json:"target,omitempty"`
	Reason     plan.Reason `json:"reason,omitempty"`
	Detail     string      `json:"detail,omitempty"`

	Command plan.Purpose `json:"command"`
	User    string       `json:"user"`
	Host    string       `json:"host"`
	// ExitCode is nil for a run that was killed, or is still going.
	ExitCode *int `json:"exit_code,omitempty"`

	// Gone holds what the cloud confirmed gone or accepted the delete of.
	// Only the first counts as Freed, and the second as Unconfirmed.
	Gone        []plan.Item `json:"gone,omitempty"`
	Freed       plan.Usage  `json:"freed"`
	Unconfirmed plan.Usage  `json:"unconfirmed,omitzero"`
	// Left holds what was to go, and as far as the run knew did not.
	Left []plan.Item `json:"left,omitempty"`
}

// ReadHistory reads the journal from a time on, for the given models or for all.
// It asks no cloud, and tells all that it can of a journal that is damaged.
func ReadHistory(stateDir string, models []plan.ModelRef, since time.Time) *History {
	h := &History{Format: plan.Format, Journal: journalDir(stateDir), Events: []Episode{}, Errors: []plan.Problem{}}
	fail := func(err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			h.Errors = append(h.Errors, plan.Problem{Detail: "the history is incomplete: " + err.Error()})
		}
	}
	files, err := journalFiles(h.Journal)
	if err != nil {
		h.Errors = append(h.Errors, plan.Problem{Detail: "cannot read the journal: " + err.Error()})
	}
	t := teller{named: map[string]plan.Model{}, freed: map[plan.Key]time.Time{}}
	for _, info := range files {
		name := filepath.Join(h.Journal, info.Name())
		journal, err := text.ReadFile(name, maxJournalBytes)
		if err == nil {
			err = t.tell(journal)
		}
		if err != nil {
			fail(fmt.Errorf("%s: %w", name, err))
		}
	}
	slices.SortStableFunc(t.episodes, func(a, b Episode) int { return a.Time.Compare(b.Time) })
	for _, e := range t.episodes {
		// A later run may see only leftovers, which have lost the name.
		known := t.named[e.ModelUUID]
		e.Model, e.Owner, e.Controller = cmp.Or(e.Model, known.Name), cmp.Or(e.Owner, known.Owner), cmp.Or(e.Controller, known.Controller)
		if !e.Time.Before(since) && (len(models) == 0 || slices.ContainsFunc(models, e.isOf)) {
			h.Events, h.Freed = append(h.Events, e), h.Freed.Plus(e.Freed)
		}
	}
	return h
}

func (e Episode) isOf(ref plan.ModelRef) bool {
	named, _ := path.Match(ref.Name, e.Model)
	return (ref.UUID != "" && ref.UUID == e.ModelUUID) ||
		(ref.Name != "" && named && cmp.Or(ref.Owner, e.Owner) == e.Owner && cmp.Or(ref.Controller, e.Controller) == e.Controller)
}

// teller turns journals into episodes.
type teller struct {
	episodes []Episode
	named    map[string]plan.Model
	// freed says when each resource was last confirmed gone.
	freed map[plan.Key]time.Time
}

// removal is one run's entries on a model that it set out to change.
type removal struct {
	first, last Entry
	items       []plan.Item
	index       map[plan.Key]int
	// planned and settled are the times of each item's first and latest entry.
	planned, settled map[plan.Key]time.Time
}

func (t *teller) tell(journal []byte) error {
	var header, end Entry
	var removals []*removal
	byModel, from := map[string]*removal{}, len(t.episodes)
	err := eachEntry(journal, func(e Entry) bool {
		if e.Model != nil && e.Model.Name != "" {
			t.named[e.Model.UUID] = *e.Model
		}
		switch {
		case e.Event == EventRun:
			header = e
		case e.Event == EventEnd:
			end = e
		case e.Model != nil && e.Event != EventModel && e.Event != EventOutcome:
			t.episodes = append(t.episodes, stateChange(e))
		case e.Model != nil && byModel[e.Model.UUID] == nil:
			byModel[e.Model.UUID] = &removal{first: e, last: e, index: map[plan.Key]int{},
				planned: map[plan.Key]time.Time{}, settled: map[plan.Key]time.Time{}}
			removals = append(removals, byModel[e.Model.UUID])
		case e.Model != nil:
			byModel[e.Model.UUID].last = e
		case e.Resource != nil && e.Event != EventLinked && byModel[e.Resource.ModelUUID] != nil:
			byModel[e.Resource.ModelUUID].note(e)
		}
		return true
	})
	for _, r := range removals {
		if episode, told := t.removed(r); told {
			t.episodes = append(t.episodes, episode)
		}
	}
	for i := from; i < len(t.episodes); i++ {
		e := &t.episodes[i]
		e.Command, e.User, e.Host, e.ExitCode = header.Purpose, header.User, header.Host, end.ExitCode
	}
	return err
}

func (r *removal) note(e Entry) {
	item := *e.Resource
	r.settled[item.Key()] = e.Time
	if i, known := r.index[item.Key()]; known {
		r.items[i] = item
	} else if item.Action == plan.Delete || item.Left {
		r.index[item.Key()], r.items = len(r.items), append(r.items, item)
		r.planned[item.Key()] = e.Time
	}
}

func episodeOf(e Entry) Episode {
	m := e.Model
	return Episode{Time: e.Time.Truncate(time.Second), Model: m.Name, ModelUUID: m.UUID, Owner: m.Owner, Controller: m.Controller, Target: m.Target}
}

func stateChange(e Entry) Episode {
	episode, m := episodeOf(e), e.Model
	announced := len(m.Notices) > 0 && m.Notices[0].Op == plan.OpAnnounce
	switch {
	case e.Event == EventHold && m.Hold != nil:
		episode.Event, episode.Detail = "held", m.Hold.String()
	case e.Event == EventUnhold && m.Hold != nil:
		episode.Event, episode.Detail = "unheld", "it was "+m.Hold.String()
	case announced && m.Notices[0].Done:
		episode.Event, episode.Reason, episode.Detail = "announced", plan.ReasonExpired, m.Detail
	case announced:
		episode.Event, episode.Reason, episode.Detail = "not-announced", plan.ReasonExpired, m.Notices[0].Error
	default:
		episode.Event, episode.Detail = "unmarked", "it is no longer due"
	}
	return episode
}

// counted reports whether another run has confirmed this same delete. On LXD an id is
// a name, so what was planned after that confirmation had come back, and went again.
func (t *teller) counted(item plan.Item, planned time.Time) bool {
	freed, known := t.freed[item.Key()]
	cameBack := item.Cloud == "lxd" && !planned.Before(freed)
	return known && !cameBack
}

func (t *teller) removed(r *removal) (episode Episode, told bool) {
	first, last := r.first.Model, r.last.Model
	episode = episodeOf(r.first)
	episode.Reason, episode.Detail = first.Reason, first.Detail
	for _, item := range r.items {
		switch {
		case item.Outcome != plan.Gone && item.Outcome != plan.Accepted:
			episode.Left = append(episode.Left, item)
		case t.counted(item, r.planned[item.Key()]):
		case item.Outcome == plan.Accepted:
			episode.Gone = append(episode.Gone, item)
			episode.Unconfirmed.Add(item.Kind, item.Size)
		default:
			t.freed[item.Key()] = r.settled[item.Key()]
			episode.Gone = append(episode.Gone, item)
			episode.Freed.Add(item.Kind, item.Size)
		}
	}
	changed := len(episode.Gone) > 0 || slices.ContainsFunc(last.Steps, func(step plan.Step) bool { return step.Done })
	owed := last.Left || slices.ContainsFunc(episode.Left, func(item plan.Item) bool { return item.Left || item.Outcome == "" })
	switch {
	case !changed && !owed:
		episode.Event = "spared"
	case owed || (first.Action == plan.Delete && len(episode.Left) > 0):
		episode.Event = "unfinished"
	case first.Action == plan.Prune:
		episode.Event = "pruned"
	default:
		episode.Event = "deleted"
	}
	if last.Left {
		episode.Detail = last.Detail
	}
	return episode, changed || owed || len(episode.Left) > 0
}
