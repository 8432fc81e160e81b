package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func sized(vcpus int) option { return func(r *cloud.Resource) { r.Size.VCPUs = vcpus } }

func TestStatusSaysWhoHoldsTheQuota(t *testing.T) {
	simulate(t, sim.Options{Cloud: "openstack"}, func(w *world) {
		c := w.controller(jujusim.Options{})
		for name, vcpus := range map[string]int{"alice/a": 2, "alice/b": 4, "bob/c": 5} {
			owner, name, _ := strings.Cut(name, "/")
			m := w.model(name)
			m.record.Owner = owner
			m.machine(0, sized(vcpus), tag("reaper-ttl", "1w"))
			c.AddModel(m.record)
		}
		const oddKey = `no: "a" #\`
		w.add(cloud.Instance, "bastion", sized(1), tag(oddKey, "b"))
		stranger := w.model("stranger")
		stranger.controller = otherUUID
		stranger.instance(0, sized(1))

		r := w.run(0, "status", "--by", "owner", "--sort", "vcpu")
		if top := r.Totals[0]; top.Name != "alice" || top.Models != 2 || top.Usage.VCPUs != 6 || r.Models[0].Name != "c" || r.Resources[0].Tags["juju-model-uuid"] == "" {
			t.Errorf("the status is %s", r.stdout)
		}
		screen := w.exec(w.t.Context(), "status", "-v", "--account", w.account, "--ttl-tags").stdout
		wantText(t, screen, "EXPIRES", "in 4d", "bastion", "floating IPs 0/50", "ports 5/500", "volumes 0/200")
		if strings.Contains(screen, "reaper kill") {
			t.Errorf("a model that may be healthy is offered up:\n%s", screen)
		}
		var inYAML struct {
			Scopes []struct {
				Others []struct{ Tags map[string]string }
			}
		}
		w.must(yaml.Unmarshal([]byte(w.exec(w.t.Context(), "status", "--format", "yaml").stdout), &inYAML))
		if inYAML.Scopes[0].Others[0].Tags[oddKey] != "b" {
			t.Errorf("the tags in YAML are %+v", inYAML)
		}
	})
}

func TestStatusForeseesExactlyWhatASweepTakes(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		w.lasting(c, "due", "4h").storage(0)
		blocked := w.lasting(c, "blocked", "4h")
		c.Update(blocked.uuid, func(m *jujusim.Model) { m.Blocks = []string{"destroy-model"} })
		w.model("orphan").deploy(1).instance(1, locked)

		for _, flags := range [][]string{{}, {"--ttl-tags"}, {"--ttl-tags", "--grace", "1d"}, {"--keep-storage"}, {"--ttl-tags", "--max-instances", "1"}} {
			flags = append(flags, "--account", w.account)
			var planned result
			w.must(json.Unmarshal([]byte(w.exec(w.t.Context(), append([]string{"plan", "--format", "json"}, flags...)...).stdout), &planned.Document))
			if diff := cmp.Diff(planned.deletions(), w.run(0, append([]string{"status"}, flags...)...).deletions()); diff != "" {
				w.t.Errorf("%v (-plan +status):\n%s", flags, diff)
			}
		}
		wantText(w.t, w.exec(w.t.Context(), "status", "--account", w.account, "--ttl", "2d", "--match", "due").stdout, "reaper sweep --account "+w.account+" --ttl 2d --match due")
	})
}

// wantForecast holds what a status says that a sweep takes to that sweep's plan, and returns it.
func (w *world) wantForecast(flags []string) []cloud.Ref {
	w.t.Helper()
	planned := w.run(0, append([]string{"plan", "--sweep"}, flags...)...).deletions()
	if diff := cmp.Diff(sorted(planned), sorted(w.run(0, slices.Concat([]string{"status"}, flags)...).deletions())); diff != "" {
		w.t.Errorf("%v (-plan +status):\n%s", flags, diff)
	}
	return planned
}

func TestStatusForeseesWhatASweepTakesOfAWorkload(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := w.controller(jujusim.Options{})
		live, gone := usual(w.model("live")).furnish(), w.model("gone").charmed().furnish()
		c.AddModel(live.record)
		for _, selection := range [][]string{{}, {"gone"}, {"live"}} {
			w.wantForecast(selection)
			w.wantForecast(append(selection, "--include", "workload-volumes"))
			w.wantForecast(slices.Concat(selection, bothWords, []string{"--account", w.account, "--ttl", "1h", "--match", "live"}))
		}
		if !slices.Contains(w.wantForecast(bothWords), gone.made[0]) {
			w.t.Error("the workload is in neither")
		}
	})
}

func TestStatusOfAModelForeseesItsOwnTargetsSweep(t *testing.T) {
	simulate(t, twoRegions, func(w *world) {
		east := w.model("ci-east").instance(0)
		w.scenery = w.sim.Region("us-west-2")
		w.model("ci-west").instance(0)
		for _, targets := range []string{"a: {region: us-east-1, ttl: 1h}, b: {region: us-west-2, ttl: 1w}", "a: {region: us-west-2, ttl: 1w}, b: {region: us-east-1, ttl: 1h}"} {
			file := w.file("config.yaml", "account: '"+w.account+"'\nmatch: 'ci-*'\ntargets: {"+targets+"}\n")
			if got := w.wantForecast([]string{"ci-*", "--target", "all", "--config", file}); !slices.Contains(got, east) {
				t.Errorf("the sweep takes %v", got)
			}
		}
	})
}

func TestStatusOfAnOrphanKnowsWhoAdoptedItsInstance(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		orphan, adopter := w.model("orphan"), w.model("adopter")
		adopted := orphan.instance(0, func(r *cloud.Resource) { r.IPs = []string{"10.0.0.7"} })
		adopter.record.Machines = []plan.Machine{{ID: "0", Type: plan.ManualMachine, InstanceID: "manual:10.0.0.7", Addresses: []string{"10.0.0.7"}, Agent: "started"}}
		w.controller(jujusim.Options{}).AddModel(adopter.record)
		if slices.Contains(w.wantForecast([]string{"orphan"}), adopted) {
			t.Error("the sweep takes it")
		}
	})
}

func TestStatusDoesNotOfferUpAModelThatMayHaveMigrated(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		w.controller(jujusim.Options{})
		moved := w.model("moved")
		moved.instance(0)
		moved.instance(1, tag("juju-controller-uuid", otherUUID))
		if r := w.run(0, "status"); strings.Contains(r.stdout, "reaper kill") {
			t.Errorf("the status is %s", r.stdout)
		}
	})
}

func TestStatusForeseesASweepOfAllProjects(t *testing.T) {
	simulate(t, sim.Options{Admin: true, Octavia: true}, func(w *world) {
		w.controller(jujusim.Options{})
		own, theirs := usual(w.model("own")).furnish(), w.model("theirs")
		abroad := func(r cloud.Resource) cloud.Ref {
			r.Created = time.Now().Add(-day)
			return cloud.Ref{Kind: r.Kind, ID: w.sim.AddForeign(r)}
		}
		abroad(theirs.made().Instance(0))
		abroad(own.model.made().Volume(7))
		balancer := abroad(cloud.Resource{Kind: cloud.LoadBalancer, Name: (&cluster{model: theirs}).integratorName()})
		for _, flags := range [][]string{{}, bothWords} {
			if len(w.wantForecast(append(flags, "--all-projects"))) == 0 {
				t.Error("the sweep takes nothing")
			}
		}
		if got := w.run(0, "status", "--all-projects").item(balancer); got.ModelUUID != theirs.uuid || got.Account == w.account {
			t.Errorf("their balancer is %+v", got)
		}
		w.wantNoChange()
	})
}

func TestAnAdministratorSeesAllProjectsAndChangesNothing(t *testing.T) {
	for _, admin := range []bool{true, false} {
		simulate(t, sim.Options{Cloud: "openstack", Admin: admin}, func(w *world) {
			w.controller(jujusim.Options{})
			own, theirs := w.model("own").deploy(1), w.model("theirs")
			w.sim.AddForeign(cloud.Resource{Kind: cloud.Instance, Size: cloud.Size{VCPUs: 8}, Created: time.Now().Add(-day),
				Tags: map[string]string{"juju-model-uuid": theirs.uuid, "juju-controller-uuid": labUUID}})
			if !admin {
				wantText(t, w.run(1, "status", "--all-projects").stderr, "administrator")
				return
			}
			r := w.run(0, "status", "--all-projects", "--by", "project", "--account", w.account)
			neighbour := r.Scopes[slices.IndexFunc(r.Scopes, func(s plan.Scope) bool { return s.AccountName == "neighbour" })]
			if m := r.model(theirs.uuid); m.Account != neighbour.Account || m.Action != plan.Delete || m.State != plan.StateGone || !strings.Contains(m.Next, "--all-projects") ||
				r.model(own.uuid).Action != plan.Delete || r.Totals[0].Name != "neighbour" || neighbour.Quotas[0].Used != 8 {
				t.Errorf("the status is %s", r.stdout)
			}
			w.wantNoChange()
		})
	}
}

// history returns what the journal tells, and its events' words.
func (w *world) history(args ...string) (story journal.History, events []string) {
	w.t.Helper()
	r := w.exec(w.t.Context(), append([]string{"history", "--format", "json"}, args...)...)
	w.must(json.Unmarshal([]byte(r.stdout), &story))
	for _, e := range story.Events {
		events = append(events, e.Event)
	}
	return story, events
}

func TestHistoryTellsWhatWentAndWhatWasLeft(t *testing.T) {
	onBothClouds(t, sim.Options{Latency: 10 * time.Millisecond}, func(w *world) {
		old, shop := w.model("old"), w.model("shop")
		old.instance(0, sized(2))
		shop.instance(0, sized(4))
		kept := shop.volume(0, tag("reaper-keep", "true"))
		w.run(0, "kill", "old", "--yes", "--wait")
		time.Sleep(8 * day)
		w.run(0, "keep", "shop", "--forever", "--reason", "demo")
		w.run(0, "unkeep", "shop")
		w.run(4, "kill", "shop", "--yes", "--wait")

		calls := len(w.sim.Calls())
		story, events := w.history("--since", "7d")
		if diff := cmp.Diff([]string{"held", "unheld", "unfinished"}, events); diff != "" {
			w.t.Fatalf("the events (-want +got):\n%s", diff)
		}
		if last := story.Events[2]; story.Freed.VCPUs != 4 || len(last.Left) != 1 || last.Left[0].Ref() != kept || last.User == "" || *last.ExitCode != 4 {
			w.t.Errorf("the story is %+v", story)
		}
		for _, format := range []string{"tabular", "yaml", "markdown"} {
			if shown := w.exec(w.t.Context(), "history", "o*", "--format", format).stdout; !strings.Contains(shown, "deleted") || strings.Contains(shown, "shop") {
				w.t.Errorf("the history of old is:\n%s", shown)
			}
		}
		if len(w.sim.Calls()) > calls {
			w.t.Error("history asked the cloud")
		}
	})
}

func TestHistoryReadsTheReleasesJournalBesideADamagedOne(t *testing.T) {
	released, err := os.ReadFile("testdata/release/journal.jsonl")
	cloudtest.Isolate(t, nil)
	w, dir := &world{t: t}, filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "journal")
	w.must(err)
	w.must(os.MkdirAll(dir, 0o700))
	w.must(os.WriteFile(filepath.Join(dir, "a.jsonl"), []byte("nonsense\n"), 0o600))
	w.must(os.WriteFile(filepath.Join(dir, "b.jsonl"), released, 0o600))

	story, _ := w.history()
	if len(story.Events) != 1 || len(story.Events[0].Gone) == 0 || len(story.Errors) != 1 || w.exec(t.Context(), "history").code != 1 {
		t.Errorf("the story is %+v", story)
	}
}
