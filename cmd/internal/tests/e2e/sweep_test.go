package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// stalled keeps pending machines pending.
var stalled = jujusim.Options{LaunchDelay: 1000 * day}

func TestSweepTakesOrphansAndDuplicatesAndIsThenSilent(t *testing.T) {
	for _, version := range versions {
		onBothClouds(t, sim.Options{}, func(w *world) {
			c := w.controller(jujusim.Options{Version: version})
			gone, live, young, foreign := w.model("gone").deploy(2), w.model("live").deploy(1), w.model("young").deploy(1), w.model("foreign")
			live.storage(5)
			young.volume(5, aged(time.Minute))
			foreign.controller = otherUUID
			own := w.model("controller")
			own.machine(0, tag("juju-is-controller", "true"))
			standing := slices.Concat(live.all, young.all, foreign.deploy(1).all, own.all,
				[]cloud.Ref{w.model("gone").volume(8, released), live.instance(7), w.add(cloud.Instance, "mine")})
			duplicate := live.instance(0)
			c.AddModel(live.record)

			r := w.run(0, "sweep", "--yes", "--wait")
			gone.wantCleared()
			r.wantItem(duplicate, plan.ReasonDuplicate, plan.Gone)
			w.wantStanding(standing...)
			wantText(w.t, r.model(foreign.uuid).Next, "reaper kill "+foreign.uuid)
			wantNoJujuChange(w.t, c)
			if again := w.exec(w.t.Context(), "sweep", "--yes", "-q"); again.code != 0 || again.stdout+again.stderr != "" {
				w.t.Errorf("the next sweep: exit %d, %s%s", again.code, again.stdout, again.stderr)
			}
		})
	}
}

func TestASweepThatCannotSeeDeletesNothingAndSaysSo(t *testing.T) {
	for name, blind := range map[string]struct {
		options jujusim.Options
		spoil   func(*jujusim.Controller)
	}{
		"down":          {spoil: func(c *jujusim.Controller) { _ = c.SetDown(true) }},
		"hung":          {spoil: func(c *jujusim.Controller) { c.SetHung(true) }},
		"impostor":      {spoil: func(c *jujusim.Controller) { c.AnswerAs(otherUUID) }},
		"non-superuser": {options: jujusim.Options{User: "bob", Ordinary: true}},
		"JAAS":          {options: jujusim.Options{User: "bob", JAAS: true}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c := w.controller(blind.options)
				unshared, shared := w.model("unshared").deploy(1), w.model("shared").deploy(1)
				shared.record.Owner = "bob"
				shared.instance(0)
				c.AddModel(unshared.record)
				c.AddModel(shared.record)
				w.model("gone").deploy(1)
				if blind.spoil != nil {
					blind.spoil(c)
				}
				if r := w.exec(w.t.Context(), "sweep", "--yes", "-q"); r.code != 1 || !strings.Contains(r.stderr, "controller lab") {
					t.Errorf("exit %d: %s", r.code, r.stderr)
				}
				w.wantNoChange()
			})
		})
	}
}

func TestLiveModelsThatLookGoneAreNoOrphans(t *testing.T) {
	for _, version := range versions {
		onBothClouds(t, sim.Options{}, func(w *world) {
			c := w.controller(jujusim.Options{Version: version})
			alices, migrated, importing, halfMoved := w.model("alices").deploy(1), w.model("migrated").deploy(1),
				w.model("importing").deploy(1), w.model("half-moved").deploy(1)
			alices.record.Owner = "alice"
			for _, m := range []*model{alices, migrated, importing} {
				c.AddModel(m.record)
			}
			c.Migrate(migrated.uuid)
			c.Update(importing.uuid, func(m *jujusim.Model) { m.Importing = true })
			importing.instance(0)
			halfMoved.volume(5, tag("juju-controller-uuid", otherUUID))
			w.model("nobodys").volume(0, func(r *cloud.Resource) { delete(r.Tags, "juju-controller-uuid") })
			w.run(0, "sweep", "--yes", "--include", "unrecorded,ghosts,stuck")
			w.wantNoChange()
		})
	}
}

func TestSavedFilesYieldFindingsOnly(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop").deploy(2)
		shop.instance(0)
		w.model("unlisted").deploy(1)
		filtered := statusFile(shop, shop.record.Machines[0])
		models := w.file("models.json", `{"models":[{"name":"admin/controller","short-name":"controller","model-uuid":"`+otherUUID+
			`","controller-uuid":"`+labUUID+`","controller-name":"lab","is-controller":true,"life":"alive"}]}`)
		r := w.run(0, "sweep", "--yes", "--include", "unrecorded", "--record", filtered, "--record", models)
		if len(r.findings(plan.FindingDuplicate)) != 1 || len(r.findings(plan.FindingUnrecorded)) == 0 {
			t.Errorf("the findings are %+v", r.Findings)
		}
		w.wantNoChange()
	})
}

func TestOnlyProvenDuplicatesOfASlowBootGo(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		k8s, own := w.model("kubernetes"), w.model("controller")
		standing := []cloud.Ref{own.instance(0, tag("juju-is-controller", "true"))}
		var duplicates []cloud.Ref
		servers := map[int]int{3: 3, 4: 3, 14: 3, 5: 2, 7: 2, 9: 2, 13: 2}
		// The record names the oldest, the middle or the newest, or is pending.
		recorded := map[int]int{3: 0, 4: 1, 5: 1, 9: 1, 6: -1, 7: -1, 13: -1, 14: -1}
		for machine := range 15 {
			count := max(servers[machine], 1)
			for i := range count {
				options := []option{aged(day - time.Duration(i)*time.Hour)}
				if i == count-1 && (machine == 6 || (count > 1 && machine != 9)) {
					options = append(options, status("BUILD"))
				}
				switch ref := k8s.instance(machine, options...); {
				case recorded[machine] == i:
					k8s.recordMachine(machine, ref.ID)
					fallthrough
				case recorded[machine] < 0:
					standing = append(standing, ref)
				default:
					duplicates = append(duplicates, ref)
				}
			}
			if recorded[machine] < 0 {
				k8s.pending(machine)
			}
		}
		w.controller(stalled).AddModel(k8s.record)

		r := w.run(2, "status", "kubernetes", "--check")
		if len(r.Findings) != 6 || len(r.findings(plan.FindingDuplicate)) != 6 || len(r.model(k8s.uuid).Machines) != 15 {
			t.Errorf("the findings are %+v", r.Findings)
		}
		w.run(0, "sweep", "--yes", "--wait", "--include", "unrecorded")
		w.wantGone(duplicates...)
		w.wantStanding(standing...)
	})
}

func TestASurplusInstanceIsNoDuplicateOfOneThatIsGone(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(2)
		w.controller(lab).AddModel(shop.record)
		w.Remove(shop.first(cloud.Instance))
		shop.instance(0)
		shop.instance(1, aged(time.Minute))
		w.run(0, "sweep", "--yes")
		w.wantNoChange()
	})
}

func TestGhosts(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, shop := w.controller(stalled), w.model("shop")
		standing := []cloud.Ref{shop.machine(0), shop.machine(2, status(map[string]string{"openstack": "SHUTOFF", "ec2": "stopped"}[w.cloud]))}
		w.Remove(shop.machine(1))
		hidden := shop.machine(3)
		w.sim.SetQuirks(hidden, sim.Quirks{HiddenFor: map[string]time.Duration{"openstack": day}[w.cloud]})
		shop.pending(5)
		shop.record.Machines = append(shop.record.Machines,
			plan.Machine{ID: "4", Type: plan.ManualMachine, InstanceID: "manual:192.0.2.40", Agent: "started"},
			plan.Machine{ID: "1/lxd/0", Type: plan.ContainerMachine, InstanceID: "juju-a4b2d6-1-lxd-0", Agent: "started", Units: []string{"cache/0"}})
		c.AddModel(shop.record)
		away := w.model("in-another-project")
		away.recordMachine(0, vanishedServer.ID)
		c.AddModel(away.record)

		r := w.run(2, "status", "--check")
		var got []string
		for _, f := range r.Findings {
			got = append(got, string(f.Kind)+" "+f.Machine+" "+strings.Join(f.Units, ","))
		}
		slices.Sort(got)
		if diff := cmp.Diff([]string{"ghost 1 app/1,cache/0", "unhealthy 2 app/2"}, got); diff != "" {
			w.t.Error(diff)
		}
		w.run(0, "sweep", "--yes")
		w.wantNoChange()

		w.run(0, "sweep", "--yes", "--wait", "--include", "ghosts")
		var machines []string
		for _, uuid := range []string{shop.uuid, away.uuid} {
			after, _ := c.Model(uuid)
			for _, machine := range after.Machines {
				machines = append(machines, machine.ID)
			}
		}
		if diff := cmp.Diff([]string{"0", "2", "3", "5", "4", "0"}, machines); diff != "" {
			w.t.Error(diff)
		}
		w.wantStanding(append(standing, hidden)...)
	})
}

func TestUnrecordedIsOptInAndSparesWhatMayBeExplained(t *testing.T) {
	for _, version := range versions {
		onBothClouds(t, sim.Options{}, func(w *world) {
			c := w.controller(jujusim.Options{Version: version, LaunchDelay: 1000 * day})
			shop, busy, broken := w.model("shop").deploy(1), w.model("busy").deploy(1), w.model("broken").deploy(1)
			shop.storage(4)
			shop.volume(5, link(cloud.DiesWith, shop.first(cloud.Instance)))
			busy.record.Volumes = append(busy.record.Volumes, plan.RecordedVolume{ID: "9"})
			busy.pending(1)
			busy.volume(9)
			busy.instance(1, link(cloud.MemberOf, busy.group("-1")))
			broken.instance(7)
			broken.record.Problems = []string{"machine 7: boom"}
			standing := slices.Concat(shop.all, busy.all, broken.all)
			strays := []cloud.Ref{shop.volume(6), shop.group("-7")}
			strays = append(strays, shop.instance(7, link(cloud.MemberOf, strays[1])))
			for _, m := range []*model{shop, busy, broken} {
				c.AddModel(m.record)
			}
			w.run(1, "sweep", "--yes")
			w.wantNoChange()
			w.run(4, "sweep", "--yes", "--wait", "--include", "unrecorded")
			w.wantGone(strays...)
			w.wantStanding(standing...)
		})
	}
}

func TestAnOrphanThatAnotherModelAdoptedStays(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		gone, heir := w.model("gone"), w.model("heir")
		adopted, orphan := gone.instance(0, func(r *cloud.Resource) { r.IPs = []string{"192.0.2.40"} }), gone.instance(1)
		heir.record.Machines = []plan.Machine{{ID: "0", Type: plan.ManualMachine, Addresses: []string{"192.0.2.40"}}}
		w.controller(lab).AddModel(heir.record)
		w.run(0, "sweep", "--yes", "--wait").wantItem(adopted, plan.ReasonInUse, plan.Kept)
		w.wantGone(orphan)
		w.wantStanding(adopted)
	})
}

func TestStuckModelsAreOptIn(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(lab)
		stuck, recent, away := w.model("stuck").deploy(1), w.model("recent").deploy(1), w.model("away")
		for m, since := range map[*model]time.Duration{stuck: day, recent: time.Minute, away: day} {
			m.record.Life, m.record.Since = "dying", time.Now().Add(-since)
			c.AddModel(m.record)
		}
		if r := w.run(0, "sweep", "--yes"); len(r.findings(plan.FindingStuck)) != 2 {
			w.t.Errorf("the findings are %+v", r.Findings)
		}
		w.wantNoChange()
		w.run(0, "sweep", "--yes", "--wait", "--include", "stuck")
		wantForgotten(w.t, c, stuck)
		w.wantStanding(recent.all...)
		if _, listed := c.Model(away.uuid); !listed {
			w.t.Error("a model with nothing in this project was dropped")
		}
	})
}

func TestTTL(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(lab)
		expired, active, unmatched, blocked, protected := w.model("zaza-1").deploy(1), w.model("zaza-2").deploy(1),
			w.model("prod").deploy(1), w.model("zaza-3").deploy(1), w.model("zaza-4").deploy(1)
		active.storage(5, aged(2*time.Hour))
		blocked.record.Blocks = []string{"all"}
		undated := w.model("zaza-5")
		if w.cloud == "ec2" {
			undated.group("")
		}
		for _, m := range []*model{expired, active, unmatched, blocked, protected, undated} {
			c.AddModel(m.record)
		}
		r := w.run(4, "sweep", "--yes", "--wait", "--ttl", "8h", "--match", "zaza-*", "--account", w.account, "--protect", "zaza-4")
		r.wantRefusal(plan.ReasonBlocked)
		wantForgotten(w.t, c, expired)
		w.wantStanding(slices.Concat(active.all, unmatched.all, blocked.all, protected.all, undated.all)...)
	})
}

func TestAControllerOutlivesItsModels(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		own, hosted := w.model("controller"), w.model("hosted")
		own.instance(0, tag("juju-is-controller", "true"))
		held := hosted.instance(0)
		w.sim.Update(held, tag("reaper-keep", "true"))
		args := []string{"sweep", "--yes", "--wait", "--ttl", "1d", "--match", "*", "--account", w.account}
		w.run(0, append(args, "--kill-controller")...)
		w.sim.Update(held, func(r *cloud.Resource) { delete(r.Tags, "reaper-keep"); aged(2 * time.Hour)(r) })
		w.run(0, append(args, "--kill-controller")...)
		w.wantNoChange()

		time.Sleep(day)
		w.run(0, args...)
		hosted.wantCleared()
		w.wantStanding(own.all...)
		w.run(0, append(args, "--kill-controller")...)
		own.wantCleared()
	})
}

func TestADeadControllerMustNotAnswer(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, shop, foreign := w.controller(jujusim.Options{User: "bob", Ordinary: true}), w.model("shop").deploy(1), w.model("foreign")
		foreign.controller = otherUUID
		foreign.deploy(1)
		c.AddModel(shop.record)
		w.run(3, "sweep", "--yes", "--dead-controller", labUUID).wantRefusal(plan.ReasonNotDead)
		w.wantNoChange()
		w.must(c.SetDown(true))
		w.run(0, "sweep", "--yes", "--wait", "--dead-controller", labUUID)
		shop.wantCleared()
		w.wantStanding(foreign.all...)
	})
}

func TestTooManyInstancesRefuseTheTarget(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		w.controller(lab)
		w.model("a").deploy(2)
		w.model("b").deploy(1)
		w.run(3, "sweep", "--yes", "--max-instances", "2").wantRefusal(plan.ReasonTooMany, "3 instances")
		w.wantNoChange()
	})
}

func TestYoungOrphansFailTheLeakCheck(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(lab).AddModel(w.model("live").deploy(1).record)
		w.run(0, "plan", "--check")
		leak := w.model("leak").volume(0, aged(time.Minute))
		w.run(2, "plan", "--check").wantItem(leak, plan.ReasonYoung, "")
	})
}

func TestTheRecordIsReadAfterTheCloudAndAgainBeforeDeleting(t *testing.T) {
	t.Run("a model born during the survey", func(t *testing.T) {
		simulate(t, sim.Options{Latency: time.Second}, func(w *world) {
			c, born := w.controller(lab), w.model("born").deploy(1)
			var once sync.Once
			w.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Kind == cloud.Instance {
					once.Do(func() { c.AddModel(born.record) })
				}
				return sim.NoFault
			})
			w.run(0, "plan", "--check")
		})
	})
	t.Run("a record that changes after the plan", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, shop, back, gone := w.controller(lab), w.model("shop"), w.model("back").deploy(1), w.model("gone").deploy(1)
			first, second := shop.machine(0), shop.instance(0)
			c.AddModel(shop.record)
			w.run(0, "plan")
			callsOfAPlan := len(c.Calls())
			var calls atomic.Int64
			c.Intercept(func(jujusim.Call) jujusim.Fault {
				if calls.Add(1) == int64(callsOfAPlan)+1 {
					c.AddModel(back.record)
					c.Update(shop.uuid, func(m *jujusim.Model) { m.Machines[0].InstanceID = second.ID })
				}
				return jujusim.Fault{}
			})
			w.run(0, "sweep", "--yes", "--wait")
			gone.wantCleared()
			w.wantStanding(append(back.all, first, second)...)
		})
	})
}

func TestASavedSweepIsJudgedAfresh(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, live, gone, back := w.controller(lab), w.model("live").deploy(1), w.model("gone").deploy(1), w.model("back").deploy(1)
		c.AddModel(live.record)
		standing, duplicate := slices.Concat(live.all, back.all), live.instance(0)
		file := filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, "plan", "--save", file)
		c.AddModel(back.record)
		standing = append(standing, w.model("later").deploy(1).all...)
		w.run(0, "kill", "--plan", file, "--yes", "--wait")
		w.wantGone(append(gone.all, duplicate)...)
		w.wantStanding(standing...)
	})
}

func TestOverlappingSweepsDoNotPileUp(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(time.Minute)}, func(w *world) {
		w.controller(lab)
		gone, other := w.model("gone").deploy(1), w.model("other")
		other.controller = otherUUID
		other.deploy(1)
		first := make(chan *result)
		go func() { first <- w.exec(w.t.Context(), "sweep", "--yes", "--wait") }()
		time.Sleep(10 * time.Second)
		w.run(3, "sweep", "--yes").wantRefusal(plan.ReasonOverlap)
		w.run(0, "kill", other.uuid, "--yes", "--wait")
		if r := <-first; r.code != 0 {
			t.Errorf("the first sweep: exit %d, %s", r.code, r.stderr)
		}
		gone.wantCleared()
		w.run(0, "sweep", "--yes")
	})
}

func TestOneFailingTargetDoesNotStopTheRest(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"north", "south"}}, func(w *world) {
		w.controller(lab)
		north := w.model("north").deploy(1)
		w.scenery = w.sim.Region("south")
		capped := w.model("capped").deploy(2)
		metrics := filepath.Join(t.TempDir(), "reaper.prom")
		config := w.file("config.yaml", `targets:
  north: {region: north, account: `+w.account+`}
  south: {region: south, max-instances: 1}
  wrong: {region: north, account: 0123456789abcdef0123456789abcdef}
  lost:  {region: nowhere}
`)
		w.run(4, "sweep", "--yes", "--wait", "--target", "all", "--config", config, "--metrics-file", metrics)
		w.wantStanding(capped.all...)
		w.scenery = w.sim
		north.wantCleared()
		text, err := os.ReadFile(metrics)
		w.must(err)
		wantText(t, string(text), `reaper_sweep_deleted_resources{target="north"} 5`, `reaper_sweep_exit_code{target="north"} 0`,
			`reaper_sweep_exit_code{target="south"} 3`, `reaper_sweep_exit_code{target="wrong"} 3`, `reaper_sweep_exit_code{target="lost"} 1`,
			`reaper_sweep_last_success_timestamp_seconds{target="lost"} 0`)
	})
}
