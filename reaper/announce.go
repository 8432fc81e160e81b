package reaper

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/internal/async"
	"github.com/juju-reaper/reaper/reaper/internal/execute"
	"github.com/juju-reaper/reaper/reaper/journal"
)

// announcer is the part of a sweep that speaks to owners, and marks their models.
//
// No cloud writes a tag on a condition. So of several sweeps at once, each writes
// a claim, waits, and reads whose is there. That decides only who speaks: at worst,
// an owner hears twice.
type announcer struct {
	*tagger
	journal *journal.Writer
	report  *plan.Document
	notify  func(context.Context, Notice) error
	name    string
	// deletes holds what the plan does.
	deletes map[plan.Key]bool
	// silent lists the models for which another sweep speaks, and unclaimed why none can.
	silent    map[string]bool
	unclaimed map[string]error
	// hung is the error of a notice that got no answer. The next would only wait as long.
	hung error
}

func newAnnouncer(r *run) *announcer {
	deletes := map[plan.Key]bool{}
	for _, item := range r.report.Resources {
		deletes[item.Key()] = item.Action == plan.Delete
	}
	return &announcer{tagger: newTagger(r.targetSet, r.executor, r.report), journal: r.journal, report: r.report, notify: r.targets[0].Notify,
		deletes: deletes, name: sweeperName(r.job.StateDir), silent: map[string]bool{}, unclaimed: map[string]error{}}
}

// sweeperName is the same for runs that share their locks, and so cannot overlap. Throwaway
// machines may share a host name and a path, but not the moment at which that folder was made.
func sweeperName(stateDir string) string {
	_, host := journal.WhoAmI()
	var made time.Time
	if info, err := os.Stat(newScopeLocks(stateDir).dir); err == nil {
		made = info.ModTime()
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, host, stateDir, made.UnixNano())))
}

// reprieves are the gate's words for a model that has ceased to be due since the plan.
var reprieves = []plan.Reason{plan.ReasonHeld, plan.ReasonAlive, plan.ReasonProtected}

func isToBeAnnounced(m plan.Model) bool {
	return len(m.Notices) > 0 && m.Notices[0].Op == plan.OpAnnounce
}

// isOwedFarewell reports whether the owner is to hear once the model has gone.
func isOwedFarewell(m plan.Model) bool {
	timedOut := m.Reason == plan.ReasonExpired || m.Mark != nil
	return timedOut && m.Action == plan.Delete
}

// open does all that comes before the sweep's deletes.
func (a *announcer) open(ctx context.Context) {
	if a.notify != nil {
		a.claim(ctx)
	}
	for i := range a.report.Models {
		if m := &a.report.Models[i]; len(m.Notices) > 0 {
			a.takeNotice(ctx, m)
		}
	}
	unannounced := list.Filter(a.report.Models, func(m plan.Model) bool {
		return m.Action == plan.Delete && m.Reason == plan.ReasonExpired && m.Mark == nil
	})
	errs := async.Map(unannounced, func(m plan.Model) error { return a.markUnannounced(ctx, m) })
	for i, err := range errs {
		if err != nil {
			addWarning(a.report, unannounced[i], "could not be marked, so if this sweep is cut short, the next needs its journal: %v", err)
		}
	}
}

// takeNotice announces a model or clears its mark, as the plan says.
func (a *announcer) takeNotice(ctx context.Context, m *plan.Model) {
	op := m.Notices[0].Op
	if a.job.Saved != nil {
		addWarning(a.report, *m, "is left as it is: only a sweep announces and marks, and not a saved plan")
	}
	if a.job.Saved != nil || a.silent[m.UUID] {
		m.Notices = nil
		return
	}
	if op != plan.OpAnnounce {
		err := a.unmark(ctx, m.UUID)
		if err != nil {
			addWarning(a.report, *m, "is spared, and its mark could not be cleared: %v", err)
		}
		a.note(m, op, err)
		return
	}
	err := a.announce(ctx, m)
	a.unclaim(ctx, m.UUID)
	if no, denied := errors.AsType[execute.Denial](err); denied && slices.Contains(reprieves, no.Reason) {
		m.Reason = no.Reason
		m.Detail = no.Detail
		m.Notices = nil
		return
	}
	if err != nil {
		addError(a.report, *m, "is past its TTL, and no clock has started: %v", err)
	}
	a.note(m, op, err)
}

// markUnannounced leaves on what will outlast a model's instances why it is going, so
// that any sweep can finish it. Such a mark does not mean that anyone was told.
func (a *announcer) markUnannounced(ctx context.Context, m plan.Model) error {
	written := a.putWhere(ctx, m.UUID, plan.TagMark, a.markValue(m, plan.Mark{}), func(taggable *rules.Resource) bool {
		goes := a.deletes[taggable.Key()]
		outlastsInstances := taggable.Kind != cloud.Instance && !taggable.State.Leaving()
		return goes && outlastsInstances
	})
	// What the gate refuses here, it refuses to delete as well.
	err := written.failure()
	cloudRefused := err != nil && !errors.As(err, new(execute.Denial))
	if written.done == 0 && cloudRefused {
		return err
	}
	return nil
}

func (a *announcer) markValue(m plan.Model, notice plan.Mark) string {
	return rules.DueOf(a.facts.Model(m.UUID), notice).Value()
}

func (a *announcer) note(m *plan.Model, op plan.Op, err error) {
	step := plan.Step{Op: op, Done: err == nil}
	if err != nil {
		step.Error = err.Error()
	}
	m.Notices = []plan.Step{step}
	if step.Op != plan.OpAnnounceDeletion {
		_ = a.journal.Commit(journal.Entry{Event: journal.EventNotice, Model: m}) // close tells, and no delete follows a failure
	}
}

// claim finds out for which models this sweep is the one to speak.
func (a *announcer) claim(ctx context.Context) {
	surveyed := map[string][]*rules.Resource{}
	for _, m := range a.report.Models {
		if isToBeAnnounced(m) || isOwedFarewell(m) {
			surveyed[m.UUID] = a.taggablesOf(m.UUID)
		}
	}
	if len(surveyed) == 0 {
		return
	}
	a.relist(ctx)
	for model, before := range surveyed {
		a.silent[model] = a.isTaken(model, before)
		if !a.silent[model] {
			a.unclaimed[model] = a.putOnce(ctx, model, plan.TagClaim, rules.ClaimValue(a.name, a.CloudTime()))
		}
	}
	async.Sleep(ctx, a.job.Settle)
	a.relist(ctx)
	for model, before := range surveyed {
		a.silent[model] = a.silent[model] || a.isTaken(model, before)
	}
}

// isTaken reports whether another sweep has claimed, marked or deleted a model since the survey.
func (a *announcer) isTaken(model string, surveyed []*rules.Resource) bool {
	now := a.taggablesOf(model)
	claimant := rules.Claimant(now, a.CloudTime())
	newMark := slices.ContainsFunc(now, func(r *rules.Resource) bool {
		mark := r.Tags[plan.TagMark]
		return mark != "" && !slices.ContainsFunc(surveyed, func(old *rules.Resource) bool { return old.Tags[plan.TagMark] == mark })
	})
	claimed := claimant != "" && claimant != a.name
	deleted := len(now) == 0 && len(surveyed) > 0
	return claimed || newMark || deleted
}

// unclaim is tidiness: a claim that stays lapses by itself.
func (a *announcer) unclaim(ctx context.Context, model string) { a.remove(ctx, model, plan.TagClaim) }

// announce delivers the notice first, so that no clock starts for an owner who was not told.
func (a *announcer) announce(ctx context.Context, m *plan.Model) error {
	if err := a.unclaimed[m.UUID]; err != nil {
		return fmt.Errorf("nothing of it can carry a mark: %w", err)
	}
	if err := a.mayPut(ctx, m.UUID, plan.TagMark, a.markValue(*m, a.newMark())); err != nil {
		return fmt.Errorf("it cannot be marked: %w", err)
	}
	mark := a.newMark()
	notice := a.noticeOf(NoticeDue, *m)
	notice.Due = mark.Due
	notice.Usage = m.Usage
	if a.notify != nil {
		if err := a.deliver(ctx, notice); err != nil {
			return err
		}
	} else {
		addWarning(a.report, *m, "is announced only in this report: --notify-url and --notify-command reach its owner")
	}
	if written := a.mark(ctx, m.UUID, a.markValue(*m, mark)); written.done == 0 {
		return fmt.Errorf("it could not be marked, and so will be announced again: %w", written.nowhere())
	}
	m.Mark = &mark
	m.Detail = "it is past its TTL, and goes from " + mark.Due.Format(time.RFC3339)
	return nil
}

func (a *announcer) newMark() plan.Mark {
	now := nextSecond(a.CloudTime())
	return plan.Mark{At: now, Due: nextSecond(now.Add(a.in.Policy.Grace))}
}

func (a *announcer) noticeOf(event string, m plan.Model) Notice {
	notice := Notice{Event: event, Model: m.Name, ModelUUID: m.UUID, Owner: m.Owner, Place: a.regions[0].Place}
	if taggables := a.taggablesOf(m.UUID); len(taggables) > 0 {
		notice.Place = taggables[0].Region.Place
	}
	if event == NoticeDue {
		words := []string{"reaper", "keep", m.UUID, "--for", "7d"}
		if notice.Target != "" {
			words = append(words, "--target", notice.Target)
		}
		// The owner's own default may be another.
		if notice.Region != "" {
			words = append(words, rules.TraitsOf(notice.Cloud).RegionFlag, notice.Region)
		}
		notice.Keep = cloud.Command(words...)
	}
	return notice
}

func (a *announcer) deliver(ctx context.Context, notice Notice) error {
	err := a.hung
	if err == nil {
		err = a.notify(ctx, notice)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		a.hung = err
	}
	if err != nil {
		return fmt.Errorf("the notice was not delivered: %w", err)
	}
	return nil
}

// close tells of the models that have gone. There is nothing left to store the
// state of such a notice, so it has one chance, even after the deadline.
func (a *announcer) close(ctx context.Context) {
	if a.notify == nil {
		return
	}
	if !async.Interrupted(ctx) {
		ctx = context.WithoutCancel(ctx)
	}
	itemsOf := map[string][]plan.Item{}
	for _, item := range a.report.Resources {
		itemsOf[item.ModelUUID] = append(itemsOf[item.ModelUUID], item)
	}
	for i := range a.report.Models {
		if m := &a.report.Models[i]; isOwedFarewell(*m) && !a.silent[m.UUID] {
			a.farewell(ctx, m, itemsOf[m.UUID])
		}
	}
}

// farewell tells the owner of a model that this sweep has deleted, unless part of it remains.
func (a *announcer) farewell(ctx context.Context, m *plan.Model, items []plan.Item) {
	notice := a.noticeOf(NoticeDeleted, *m)
	remains := m.Left
	for _, item := range items {
		if item.Outcome == plan.Gone || item.Outcome == plan.Accepted {
			notice.Usage.Add(item.Kind, item.Size)
			continue
		}
		ownInstance := rules.RunsAgents(item.Kind) && journal.ProvesItself(&item)
		if item.Left || item.Reason == plan.ReasonHeld || ownInstance {
			remains = true
		}
	}
	untouched := notice.Usage.Resources == 0 && m.Outcome == ""
	if remains || untouched {
		a.unclaim(ctx, m.UUID)
		return
	}
	if m.Mark != nil {
		notice.Due = m.Mark.Due
	}
	err := a.deliver(ctx, notice)
	a.note(m, plan.OpAnnounceDeletion, err)
	if err != nil {
		addError(a.report, *m, "was deleted, but %v", err)
	}
}

// Notice tells a model's owner that a sweep will delete it, or has.
type Notice struct {
	// Event is NoticeDue or NoticeDeleted.
	Event     string `json:"event"`
	Model     string `json:"model"`
	ModelUUID string `json:"model_uuid"`
	Owner     string `json:"owner"`
	plan.Place
	// Due is the time from which it may be deleted.
	Due time.Time `json:"due,omitzero"`
	// Usage is what it takes from the quota, or what has been freed.
	Usage plan.Usage `json:"usage"`
	// Keep is the command that would hold it.
	Keep string `json:"keep,omitempty"`
}

// The events of a Notice.
const (
	NoticeDue     = "due"
	NoticeDeleted = "deleted"
)
