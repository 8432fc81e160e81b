package journal

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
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
	files, err := journalFiles(h.Journal)
	if err != nil {
		h.Errors = append(h.Errors, plan.Problem{Detail: "cannot read the journal: " + err.Error()})
	}
	t := teller{named: map[string]plan.Model{}, freed: map[plan.Key]time.Time{}}
	for _, err := range eachFile(h.Journal, files, t.tell) {
		h.Errors = append(h.Errors, plan.Problem{Detail: "the history is incomplete: " + err.Error()})
	}
	slices.SortStableFunc(t.episodes, func(a, b Episode) int { return a.Time.Compare(b.Time) })
	for _, e := range t.episodes {
		// A later run may see only leftovers, which have lost the name.
		known := t.named[e.ModelUUID]
		e.Model = cmp.Or(e.Model, known.Name)
		e.Owner = cmp.Or(e.Owner, known.Owner)
		e.Controller = cmp.Or(e.Controller, known.Controller)
		selected := len(models) == 0 || slices.ContainsFunc(models, e.IsOf)
		if selected && !e.Time.Before(since) {
			h.Events = append(h.Events, e)
			h.Freed = h.Freed.Plus(e.Freed)
		}
	}
	return h
}

// Only returns the episode as it concerns some of its resources.
func (e Episode) Only(concerns func(plan.Item) bool) Episode {
	e.Gone = list.Filter(e.Gone, concerns)
	e.Left = list.Filter(e.Left, concerns)
	e.Freed = plan.Usage{}
	e.Unconfirmed = plan.Usage{}
	for _, item := range e.Gone {
		if item.Outcome == plan.Gone {
			e.Freed.Add(item.Kind, item.Size)
		} else {
			e.Unconfirmed.Add(item.Kind, item.Size)
		}
	}
	return e
}

// IsOf reports whether the episode is about a model that ref means.
func (e Episode) IsOf(ref plan.ModelRef) bool {
	if ref.UUID != "" && ref.UUID == e.ModelUUID {
		return true
	}
	matches, _ := path.Match(ref.Name, e.Model)
	named := ref.Name != "" && matches
	inScope := cmp.Or(ref.Owner, e.Owner) == e.Owner && cmp.Or(ref.Controller, e.Controller) == e.Controller
	return named && inScope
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
		if e.Event == EventRun {
			header = e
			return true
		}
		if e.Event == EventEnd {
			end = e
			return true
		}
		if e.Model == nil {
			if e.Resource != nil && byModel[e.Resource.ModelUUID] != nil {
				byModel[e.Resource.ModelUUID].note(e)
			}
			return true
		}
		if e.Event != EventModel && e.Event != EventOutcome {
			t.episodes = append(t.episodes, stateChange(e))
			return true
		}
		if byModel[e.Model.UUID] == nil {
			byModel[e.Model.UUID] = &removal{first: e, index: map[plan.Key]int{}, planned: map[plan.Key]time.Time{}, settled: map[plan.Key]time.Time{}}
			removals = append(removals, byModel[e.Model.UUID])
		}
		byModel[e.Model.UUID].last = e
		return true
	})
	for _, r := range removals {
		if episode, told := t.removed(r); told {
			t.episodes = append(t.episodes, episode)
		}
	}
	for i := from; i < len(t.episodes); i++ {
		e := &t.episodes[i]
		e.Command = header.Purpose
		e.User = header.User
		e.Host = header.Host
		e.ExitCode = end.ExitCode
	}
	return err
}

func (r *removal) note(e Entry) {
	if e.Event == EventLinked {
		return
	}
	item := *e.Resource
	r.settled[item.Key()] = e.Time
	if i, known := r.index[item.Key()]; known {
		r.items[i] = item
	} else if item.Action == plan.Delete || item.Left {
		r.index[item.Key()] = len(r.items)
		r.items = append(r.items, item)
		r.planned[item.Key()] = e.Time
	}
}

func episodeOf(e Entry) Episode {
	m := e.Model
	return Episode{Time: e.Time.Truncate(time.Second), Model: m.Name, ModelUUID: m.UUID, Owner: m.Owner, Controller: m.Controller, Target: m.Target}
}

func stateChange(e Entry) Episode {
	m := e.Model
	as := func(event string, reason plan.Reason, detail string) Episode {
		episode := episodeOf(e)
		episode.Event = event
		episode.Reason = reason
		episode.Detail = detail
		return episode
	}
	if e.Event == EventHold && m.Hold != nil {
		return as("held", "", m.Hold.String())
	}
	if e.Event == EventUnhold && m.Hold != nil {
		return as("unheld", "", "it was "+m.Hold.String())
	}
	if len(m.Notices) == 0 || m.Notices[0].Op != plan.OpAnnounce {
		return as("unmarked", "", "it is no longer due")
	}
	if m.Notices[0].Done {
		return as("announced", plan.ReasonExpired, m.Detail)
	}
	return as("not-announced", plan.ReasonExpired, m.Notices[0].Error)
}

// counted reports whether another run has confirmed this same delete. Where an id is
// a name, what was planned after that confirmation had come back, and went again.
func (t *teller) counted(item plan.Item, planned time.Time) bool {
	freed, known := t.freed[item.Key()]
	cameBack := !rules.TraitsOf(item.Cloud).UniqueIDs && !planned.Before(freed)
	return known && !cameBack
}

func (t *teller) removed(r *removal) (episode Episode, told bool) {
	first, last := r.first.Model, r.last.Model
	episode = episodeOf(r.first)
	episode.Reason = first.Reason
	episode.Detail = first.Detail
	for _, item := range r.items {
		if item.Outcome != plan.Gone && item.Outcome != plan.Accepted {
			episode.Left = append(episode.Left, item)
			continue
		}
		if t.counted(item, r.planned[item.Key()]) {
			continue
		}
		episode.Gone = append(episode.Gone, item)
		if item.Outcome == plan.Accepted {
			episode.Unconfirmed.Add(item.Kind, item.Size)
			continue
		}
		t.freed[item.Key()] = r.settled[item.Key()]
		episode.Freed.Add(item.Kind, item.Size)
	}
	changed := len(episode.Gone) > 0 || slices.ContainsFunc(last.Steps, func(step plan.Step) bool { return step.Done })
	owed := last.Left || slices.ContainsFunc(episode.Left, func(item plan.Item) bool { return item.Left || item.Outcome == "" })
	partlyKept := first.Action == plan.Delete && len(episode.Left) > 0
	switch {
	case !changed && !owed:
		episode.Event = "spared"
	case owed || partlyKept:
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
