package rules_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// question is put to a decision about a "model", a "resource" or a "call".
type question struct {
	about string
	ask   func(*rules.Decision) rules.Verdict
}

func onModel(uuid string) question {
	return question{"model", func(d *rules.Decision) rules.Verdict { return d.OnModel(d.Model(uuid)) }}
}

func onResource(id string) question {
	return question{"resource", func(d *rules.Decision) rules.Verdict { return d.OnResource(find(d, id)) }}
}

func onChange(op plan.Op, id string) question {
	return question{"resource", func(d *rules.Decision) rules.Verdict { return d.OnChange(find(d, id), op) }}
}

func onCall(op plan.Op, arg string) question {
	return question{"call", func(d *rules.Decision) rules.Verdict {
		return d.OnJujuCall(rules.JujuCall{Model: d.Model(shopUUID), Step: plan.Step{Op: op, Arg: arg}})
	}}
}

// whether asks what is no verdict, and so has no rule.
func whether(holds func(*rules.Decision) bool) question {
	return question{ask: func(d *rules.Decision) rules.Verdict { return rules.Verdict{Allowed: holds(d)} }}
}

func find(d *rules.Decision, id string) *rules.Resource {
	return d.Resources[slices.IndexFunc(d.Resources, func(r *rules.Resource) bool { return r.ID == id })]
}

var (
	theShop, theController     = onModel(shopUUID), onModel(controllerUUID)
	theServer, theData         = onResource("server"), onResource("data")
	thePort, theGroup, theTwin = onResource("port"), onResource("group"), onResource("twin")
	theTeardown                = question{"model", func(d *rules.Decision) rules.Verdict { return d.OnTeardown(d.Model(shopUUID)) }}
)

const allowed = "(allowed)"

// row is a scene and some changes, each of which is made alone. Judging it both
// ways shows that nothing else in the scene decides. An answer is a rule's name, or allowed.
type row struct {
	where         string
	question      question
	scene         edit
	changes       []edit
	before, after string
}

func newRow(before, after string, q question, scene edit, changes []edit) row {
	_, file, line, _ := runtime.Caller(2)
	return row{fmt.Sprint(filepath.Base(file), ":", line), q, scene, changes, before, after}
}

// stops says that each change makes the rule keep what the scene allows, and lifts says the reverse.
func stops(rule string, q question, scene edit, changes ...edit) row {
	return newRow(allowed, rule, q, scene, changes)
}

func lifts(rule string, q question, scene edit, changes ...edit) row {
	return newRow(rule, allowed, q, scene, changes)
}

// keepsDespite and goesDespite say that no change alters the answer.
func keepsDespite(rule string, q question, scene edit, changes ...edit) row {
	return newRow(rule, rule, q, scene, changes)
}

func goesDespite(q question, scene edit, changes ...edit) row {
	return newRow(allowed, allowed, q, scene, changes)
}

func judge(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.where, func(t *testing.T) {
			expect := func(what string, scene edit, want string) {
				v := r.question.ask(decide(scene))
				got := v.Rule
				if v.Allowed {
					got = allowed
				}
				if got != want {
					t.Errorf("%s: got %q (%s: %s), want %q", what, got, v.Reason, v.Detail, want)
				}
			}
			expect("unchanged", r.scene, r.before)
			for i, change := range r.changes {
				expect(fmt.Sprint("change ", i+1), all(r.scene, change), r.after)
			}
		})
	}
}

func TestEveryRuleHasANameAndARow(t *testing.T) {
	rows := slices.Concat(reachRows, modelRows, groundsRows, jujuRows, approvalRows, resourceRows, needRows, teardownRows, readyRows, kubernetesRows)
	for about, names := range rules.ListedRules() {
		for i, name := range names {
			if name == "" || slices.Contains(names[:i], name) {
				t.Errorf("%s rule %d has no name of its own: %q", about, i, name)
			}
			decides := func(r row) bool {
				return r.question.about == about && r.before != r.after && (r.before == name || r.after == name)
			}
			if !slices.ContainsFunc(rows, decides) {
				t.Errorf("%s rule %s decides no row", about, name)
			}
		}
	}
}

func TestWhatIsUnknownKeeps(t *testing.T) {
	if v := (rules.Verdict{}); v.Allowed || v.Release {
		t.Error("the zero Verdict allows a change")
	}
	if reason, _ := rules.ChangedSince("maas", &cloud.Resource{}, &cloud.Resource{}); reason != plan.ReasonUnsupported {
		t.Errorf("a resource of an unknown cloud has the reason %q", reason)
	}
	nobodyAsked := func(s *scene) { clear(s.reasons) }
	judge(t, []row{
		stops("grounds", theServer, orphan, intend(shopUUID, "whim"), intend(shopUUID, ""), intend(shopUUID, plan.ReasonDuplicate)),
		stops("", theServer, orphan, nobodyAsked),
		stops("", theShop, orphan, nobodyAsked),
		stops("", onChange(plan.OpDelete, "server"), orphan, nobodyAsked),
		stops("", onCall(plan.OpDestroyModel, ""), emptied, nobodyAsked),
		stops("", whether(func(d *rules.Decision) bool { return slices.ContainsFunc(d.Resources, d.Goes) }), orphan, onCloud("maas")),
	})
}

// A verdict tells its caller whether to speak up, wait or read again.
func TestVerdictsSayWhatComesNext(t *testing.T) {
	type next = rules.Verdict
	for i, c := range []struct {
		question question
		scene    edit
		want     next
	}{
		{theShop, all(killed, record(blocked)), next{Reason: plan.ReasonBlocked, Alarm: rules.Refuses}},
		{theShop, all(killed, record(guardsUnread)), next{Reason: plan.ReasonUnread, Alarm: rules.Fails, Unread: rules.TheRecord}},
		{theShop, all(killed, record(guardsUnread, dying)), next{Reason: plan.ReasonUnread, Alarm: rules.Refuses, Unread: rules.TheRecord}},
		{theShop, all(shop, killShop, withLab, silent), next{Reason: plan.ReasonUnproven, Alarm: rules.Unproven, Unread: rules.TheRecord}},
		{theShop, all(orphan, silent), next{Reason: plan.ReasonUnproven, Unread: rules.TheRecord}},
		{theShop, all(orphan, silent, protect("shop")), next{Reason: plan.ReasonProtected}},
		{theShop, all(orphan, partialList), next{Reason: plan.ReasonUnproven}},
		{theShop, all(orphan, noControllers), next{Reason: plan.ReasonForeign}},
		{theShop, all(orphan, listed(shopUUID, "shop")), next{Reason: plan.ReasonAlive}},
		{theShop, all(orphan, partialList, listed(shopUUID, "shop", fromFile)), next{Reason: plan.ReasonAlive}},
		{theShop, all(expired, grace), next{Reason: plan.ReasonGrace, Waiting: true, Announce: true}},
		{theShop, all(expired, grace, remove("server", "data"), set("group", protected)), next{Reason: plan.ReasonProtected, Waiting: true}},
		{theData, all(killed, set("server", lock(cloud.LockUnread))), next{Reason: plan.ReasonInUse, Unread: rules.TheLock}},
		{theData, all(killed, keepStorage), next{Reason: plan.ReasonKeepStorage, Release: true}},
		{onChange(plan.OpDelete, "data"), killed, next{Reason: plan.ReasonInUse, Later: true}},
	} {
		got := c.question.ask(decide(c.scene))
		got.Detail, got.Rule, got.Cure = "", "", ""
		if got != c.want {
			t.Errorf("case %d: got %+v, want %+v", i+1, got, c.want)
		}
	}
}
