package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// whySchema is compiled before any test leaves this folder.
var whySchema = jsonschema.NewCompiler().MustCompile("../../../../docs/why.schema.json")

// why returns the answer and the screen, and holds the one to its schema and the other to 30 lines of 80.
func (w *world) why(wantCode int, args ...string) (reaper.Answer, string) {
	w.t.Helper()
	args = append([]string{"why"}, args...)
	r := w.exec(w.t.Context(), append(args, "--format", "json")...)
	if r.code != wantCode {
		w.t.Fatalf("reaper %s: exit %d, want %d\n%s\n%s", strings.Join(args, " "), r.code, wantCode, r.stdout, r.stderr)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(r.stdout))
	w.must(err)
	w.must(whySchema.Validate(value))
	var answer reaper.Answer
	w.must(json.Unmarshal([]byte(r.stdout), &answer))

	shown := w.exec(w.t.Context(), args...)
	lines := 0
	for line := range strings.Lines(shown.stdout) {
		lines += 1 + len(line)/80
	}
	if lines > 30 {
		w.t.Errorf("the screen takes %d lines:\n%s", lines, shown.stdout)
	}
	return answer, shown.stdout + shown.stderr
}

// wantFates checks what a kill and a sweep would do, each written as "action reason rule".
func (w *world) wantFates(word, kill, sweep string, flags ...string) (plan.Explanation, string) {
	w.t.Helper()
	answer, screen := w.why(0, append([]string{word}, flags...)...)
	if len(answer.Subjects) != 1 {
		w.t.Fatalf("%s means %d things", word, len(answer.Subjects))
	}
	e := answer.Subjects[0]
	brief := func(f *plan.Fate) string { return fmt.Sprint(f.Action, " ", f.Reason, " ", f.Rule) }
	if brief(e.Kill) != kill || brief(e.Sweep) != sweep {
		w.t.Errorf("why %s: a kill is %q and a sweep %q, want %q and %q", word, brief(e.Kill), brief(e.Sweep), kill, sweep)
	}
	return e, screen
}

const killed, living = "delete requested grounds", "keep alive grounds"

func TestWhyNamesTheRuleForEachFate(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		shop, blocked, orphan, theirs := w.model("shop").deploy(2), w.model("blocked").deploy(1), w.model("orphan").deploy(1), w.model("theirs")
		theirs.controller = otherUUID
		theirs.deploy(1)
		blocked.record.Blocks = []string{"destroy-model"}
		twin, data := shop.instance(0), shop.storage(7, tag("reaper-keep", "true"))
		users := w.add(cloud.Volume, "my-disk", link(cloud.AttachedTo, shop.first(cloud.Instance)))
		snapshot := w.add(cloud.Snapshot, "nightly", link(cloud.Pins, orphan.first(cloud.Volume)))
		w.add(cloud.Instance, "bastion")
		lab.AddModel(shop.record)
		lab.AddModel(blocked.record)

		e, screen := w.wantFates("shop", killed, "prune duplicate grounds")
		wantText(w.t, screen, "Model shop: a kill would delete it with exceptions", "Tagged with the model's UUID: 3 instances", "leaves volume "+data.ID, "leaves Juju's record")
		if planned := w.run(0, "plan", "shop").deletions(); e.Kill.Deletes != len(planned) {
			w.t.Errorf("why counts %d deletes, and the plan has %v", e.Kill.Deletes, planned)
		}
		w.wantFates(shop.first(cloud.Instance).ID, killed, living)
		w.wantFates(twin.ID, killed, "delete duplicate grounds")
		_, screen = w.wantFates(data.ID, "keep protected not-protected", living)
		wantText(w.t, screen, "proven to be this model's: tagged with the model's UUID", "the tag reaper-keep=true", "To change that, remove the pattern or the tag")
		_, screen = w.wantFates(users.ID, "keep not-owned owned", "keep not-owned owned")
		wantText(w.t, screen, "merely attached", "A kill of shop")
		w.wantFates("bastion", "keep not-owned owned", "keep not-owned owned")
		w.wantFates("lab:admin/blocked", "keep blocked not-blocked", living)
		w.wantFates(theirs.uuid, killed, "keep foreign grounds")

		_, screen = w.wantFates("orphan", killed, "delete model-gone grounds")
		wantText(w.t, screen, "Controller lab no longer has it", "leaves the same as a kill")
		if w.cloud == "openstack" {
			wantText(w.t, screen, "blocked by snapshot "+snapshot.ID, "not-held-up")
		}
		w.wantFates(snapshot.ID, "keep not-included included", "keep not-included included")
		w.wantFates("nightly", killed, "delete model-gone grounds", "--include", "snapshots")
		// The cap stops a whole sweep, although this model is within it.
		w.wantFates("orphan", killed, "keep refused too-many", "--max-instances", "1")
		e, _ = w.wantFates("orphan", "keep protected not-protected", "keep protected not-protected", "--protect", "orph*")
		if !e.Kill.Skipped {
			w.t.Error("why does not say that a glob would skip it")
		}
		w.wantNoChange()
	})
}

func TestWhyNamesThePatternThatGivesTheTTL(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		lab.AddModel(w.model("test-1").deploy(1).record)
		lab.AddModel(w.model("shop").deploy(1).record)
		// Neither the TTLs nor the age in the file have a say in the kill.
		w.t.Setenv("REAPER_CONFIG", w.file("config.yaml", fmt.Sprintf(`{account: %q, older-than: 1d, ttl: {"test-*": 4h, "*": 2w}}`, w.account)))
		e, screen := w.wantFates("test-1", killed, "delete expired grounds")
		if wantText(w.t, screen, "Its TTL is 4h, by the pattern test-*", "reaper keep test-1 --for 7d"); e.Model.TTL.Pattern != "test-*" {
			w.t.Errorf("the TTL is %+v", e.Model.TTL)
		}
		_, screen = w.wantFates("shop", killed, living)
		wantText(w.t, screen, "Its TTL is 14d, by the pattern *. It falls due", "not yet past")
		w.wantFates("test-1", killed, "keep grace grace-over", "--grace", "1d")
		w.wantFates("test-1", "keep young older-than", "keep young old-enough", "--older-than", "5d")
		w.run(0, "keep", "test-1", "--for", "7d", "--reason", "a demo")
		_, screen = w.wantFates("test-1", "keep held not-held", "keep held not-held")
		wantText(w.t, screen, "a demo", "reaper unkeep test-1", "From the journal")
	})
}

func TestWhyTellsFromTheJournalWhoDeletedWhatHasGone(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		orphan, shop := w.model("orphan").deploy(1), w.model("shop").deploy(1)
		lab.AddModel(shop.record)
		w.run(0, "sweep", "--yes", "--wait")
		w.run(0, "kill", "shop", "--yes", "--wait")
		when := time.Now().UTC().Format("2006-01-02")
		for word, want := range map[string]string{
			"orphan":                      "Model orphan was deleted " + when,
			shop.uuid:                     "in a kill by",
			orphan.first(cloud.Volume).ID: "the model is gone from Juju",
			shop.made().Instance(0).Name:  "Instance " + shop.made().Instance(0).Name + " was deleted",
		} {
			answer, screen := w.why(0, word)
			if wantText(w.t, screen, want); len(answer.Subjects) > 0 || len(answer.History) != 1 || answer.History[0].User == "" {
				w.t.Errorf("why %s: %+v", word, answer)
			}
		}
		if answer, _ := w.why(0, orphan.first(cloud.Volume).ID); len(answer.History[0].Gone) != 1 {
			w.t.Errorf("the event is not cut down to the volume: %+v", answer.History[0].Gone)
		}
		_, screen := w.why(1, "shoq")
		wantText(w.t, screen, "no model or resource has the name or id shoq")

		// The journal answers without the cloud, but not for certain.
		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.Forbidden })
		_, screen = w.why(1, "shop")
		wantText(w.t, screen, "Model shop was deleted", "Not everything could be read")
	})
}

func TestWhyListsNamesakesAndMakesTheirNamesInert(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		shop := w.model("shop").deploy(1)
		twin := shop.instance(0)
		lab.AddModel(shop.record)
		answer, screen := w.why(0, shop.made().Instance(0).Name)
		if wantText(w.t, screen, "2 things", twin.ID, shop.first(cloud.Instance).ID); len(answer.Subjects) != 2 {
			w.t.Errorf("it found %+v", answer.Subjects)
		}
		odd := w.add(cloud.Instance, "a:b\x1b[2J")
		if _, screen = w.why(0, odd.ID); strings.Contains(screen, "\x1b") {
			w.t.Errorf("the screen has an escape: %q", screen)
		}
		w.add(cloud.Instance, "nowhere:db")
		w.wantFates("nowhere:db", "keep not-owned owned", "keep not-owned owned")
	})
}

func TestWhyWithASilentControllerSaysSoAndFails(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		lab.AddModel(w.model("shop").deploy(1).record)
		w.must(lab.SetDown(true))
		answer, screen := w.why(1, "shop")
		if e := answer.Subjects[0]; e.Kill.Action != plan.Keep || e.Kill.Rule != "cleared" || e.Sweep.Reason != plan.ReasonUnproven {
			w.t.Errorf("a kill is %+v, and a sweep %+v", e.Kill, e.Sweep)
		}
		wantText(w.t, screen, "--no-juju", "could not be asked")
	})
}

func TestWhyAndASkippingKillInACluster(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		old := k.live("jubilant-old")
		k.live("jubilant-new", func(m *fixture.Kube) { m.Created = time.Now().Add(-time.Hour) })
		k.unrecorded("leaked").Add()
		k.stranger("namespaces", "vault")
		// The namespace has its model's name, and must not hide the model.
		e, screen := k.wantFates("jubilant-old", killed, living)
		if wantText(k.t, screen, "1 namespace"); e.Resource != nil {
			k.t.Errorf("it is about %+v", e.Resource)
		}
		k.wantFates("leaked", killed, "delete model-gone grounds")
		k.wantFates("vault", "keep not-owned owned", "keep not-owned owned")
		k.takes(old.All, func() { k.run(0, killing("jubilant-*", "--older-than", "1d")...).wantSkipped("jubilant-new young") })
		_, screen = k.why(0, "jubilant-old")
		wantText(k.t, screen, "Model jubilant-old was deleted")
	})
}

func TestWhyReachesAnotherProjectOnlyWithAllProjects(t *testing.T) {
	simulate(t, sim.Options{Admin: true}, func(w *world) {
		w.controller(jujusim.Options{})
		instance := w.model("theirs").made().Instance(0)
		instance.Created = time.Now().Add(-day)
		id := w.sim.AddForeign(instance)
		w.why(1, id)
		_, screen := w.wantFates(id, killed, "delete model-gone grounds", "--all-projects", "-c", "all")
		wantText(w.t, screen, "project neighbour")
	})
}

func TestWhyReadsARecordOnStdinOnce(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.host.Stdin = strings.NewReader(fmt.Sprintf(`{"model": {"name": "shop", "type": "iaas"}, "machines": {"0": {"instance-id": %q}}, "applications": {}}`,
			shop.first(cloud.Instance).ID))
		r := w.exec(w.t.Context(), "why", "shop", "--record", "-")
		if wantText(w.t, r.stdout, "a kill would delete it", "a saved file proves nothing"); r.code != 0 {
			w.t.Errorf("exit %d: %s", r.code, r.stderr)
		}
	})
}

func TestWhySaysThatAKillCouldNotSignIn(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		pods := w.model("pods")
		pods.record.Provider, pods.record.Cloud = "kubernetes", "my-cluster"
		lab := w.controller(jujusim.Options{})
		lab.AddModel(w.model("shop").deploy(1).record)
		lab.AddModel(pods.record)
		answer, _ := w.why(1, "pods")
		if kill := answer.Subjects[0].Kill; kill == nil || kill.Action != plan.Keep || !strings.Contains(kill.Detail, "my-cluster") {
			w.t.Errorf("a kill is %+v", kill)
		}
	})
}
