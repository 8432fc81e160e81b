package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// These scenes hold reaper to one principle: what was not read is not absent.

var secondController = jujusim.Options{Name: "other", UUID: otherUUID}

// nightlyByConfig returns the manual's nightly sweep, less its notices.
func (w *world) nightlyByConfig(more ...string) []string {
	config := w.file("config.yaml", "account: '"+w.account+"'\ncontroller: lab\nprotect: ['prod-*']\nttl-tags: true\nttl: 1d\nmatch: 'test-*'\n")
	return append([]string{"sweep", "--config", config, "--yes", "--wait"}, more...)
}

// deployAnywhere is deploy, or on LXD deployOnLXD.
func (m *model) deployAnywhere() *model {
	if m.w.cloud == "lxd" {
		return m.deployOnLXD(1)
	}
	return m.deploy(1)
}

func onEveryCloud(t *testing.T, test func(*world)) {
	t.Helper()
	onBothClouds(t, sim.Options{}, test)
	t.Run("lxd", func(t *testing.T) { onLXD(t, test) })
}

func (w *world) loseJournal() {
	w.must(os.RemoveAll(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper")))
}

func TestNoTTLPassesAControllerThatIsDown(t *testing.T) {
	onEveryCloud(t, func(w *world) {
		lab := w.controller(jujusim.Options{})
		blocked, kept, extended := w.model("test-blocked"), w.model("test-kept"), w.model("test-extended")
		blocked.record.Blocks = []string{"destroy-model"}
		kept.record.Tags = map[string]string{"reaper-keep": "true"}
		extended.record.Tags = map[string]string{"reaper-ttl": "30d"}
		for _, m := range []*model{blocked, kept, extended} {
			lab.AddModel(m.deployAnywhere().record)
		}
		all := slices.Concat(blocked.all, kept.all, extended.all)
		w.run(3, w.nightlyByConfig()...)
		w.wantStanding(all...)

		w.must(lab.SetDown(true))
		stranger := w.model("test-ci")
		stranger.controller = otherUUID
		stranger.deployAnywhere()
		// A model of the silent controller may have adopted the stranger's machine.
		w.run(1, w.nightlyByConfig()...)
		w.wantStanding(stranger.first(cloud.Instance))
		w.run(4, w.nightlyByConfig("--no-juju")...)
		stranger.wantCleared()
		w.run(1, w.nightlyByConfig("--no-juju")...)
		r := w.run(1, "kill", blocked.uuid, "--yes")
		r.wantRefusal(plan.ReasonUnproven)
		wantText(w.t, r.stderr, blocked.uuid+" --no-juju")
		w.wantStanding(all...)

		w.run(0, "kill", blocked.uuid, "--yes", "--wait", "--no-juju")
		blocked.wantCleared()
	})
}

func TestAModelOfTheClientsOtherControllerIsHeardOf(t *testing.T) {
	onEveryCloud(t, func(w *world) {
		w.controller(jujusim.Options{})
		other := w.controller(secondController)
		m, orphan := w.model("test-shop"), w.model("forgotten")
		m.controller, orphan.controller, m.record.Blocks = otherUUID, otherUUID, []string{"all"}
		other.AddModel(m.deployAnywhere().record)
		orphan.deployAnywhere()

		if state := w.run(0, "status").model(m.uuid).State; state != plan.StateAlive {
			w.t.Errorf("status calls it %s", state)
		}
		w.run(3, "kill", m.uuid, "--yes").wantRefusal(plan.ReasonBlocked)
		w.run(3, w.nightlyByConfig()...).wantRefusal(plan.ReasonBlocked)
		other.Update(m.uuid, func(m *jujusim.Model) { m.Blocks = nil })
		w.run(3, "kill", "test-shop", "--yes").wantRefusal(plan.ReasonNamesake, "other:test-shop")
		w.run(0, "kill", "test-*", "--yes")
		w.must(other.SetDown(true))
		w.run(1, w.nightlyByConfig()...)
		w.run(3, "kill", m.uuid, "--yes").wantRefusal(plan.ReasonUnproven, "controller other")
		w.wantStanding(slices.Concat(m.all, orphan.all)...)

		w.must(other.SetDown(false))
		w.run(0, "kill", m.uuid, "--yes", "--wait")
		m.wantCleared()
		if _, listed := other.Model(m.uuid); listed {
			w.t.Error("its controller still has it")
		}
		w.wantStanding(orphan.all...)
	})
}

func TestAModelThatMovedWithoutATraceIsFoundOnItsNewController(t *testing.T) {
	onEveryCloud(t, func(w *world) {
		w.controller(jujusim.Options{})
		m := w.model("shop")
		m.storage(0)
		w.controller(secondController).AddModel(m.record)
		w.run(0, "sweep", "--yes", "--wait")
		w.run(0, "kill", "-c", "lab", "--all-models", "--yes", "--wait")
		w.wantNoChange()
	})
}

func TestAModelThatIsHiddenFromTheAccountIsNotCleared(t *testing.T) {
	for _, version := range []string{"3.6.14", "4.0.12"} {
		simulate(t, sim.Options{}, func(w *world) {
			lab := w.controller(jujusim.Options{Version: version, User: "alice", Ordinary: true})
			hidden, leaked := w.model("test-bobs").deploy(1), w.model("test-leaked").deploy(1)
			hidden.record.Owner = "bob"
			lab.AddModel(hidden.record)
			w.run(3, "kill", hidden.uuid, "--yes").wantRefusal(plan.ReasonUnproven, "does not show it")
			w.run(1, "wait", hidden.uuid)
			w.run(0, "kill", leaked.uuid, "--yes", "--wait")
			w.run(1, w.nightlyByConfig()...)
			leaked.wantCleared()
			w.wantStanding(hidden.all...)
		})
	}
}

func TestAModelThatMayBeHiddenIsNotCalledGone(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{User: "alice", Ordinary: true})
		elsewhere := w.model("bobs")
		elsewhere.record.Owner = "bob"
		lab.AddModel(elsewhere.record)
		lab.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Model == elsewhere.uuid, jujusim.Fault{Message: "try again"})
		})
		w.run(1, "kill", elsewhere.uuid, "--yes", "--wait")
		w.run(1, "wait", elsewhere.uuid)

		lab.Intercept(nil)
		lab.RemoveModel(elsewhere.uuid)
		w.run(0, "kill", elsewhere.uuid, "--yes", "--wait")
	})
}

func TestAConsumerIsDeadOnlyOnItsControllersWord(t *testing.T) {
	onEveryCloud(t, func(w *world) {
		lab := w.controller(jujusim.Options{})
		m, consumer := w.model("test-db").deployAnywhere(), w.model("web")
		m.record.Offers = []plan.Offer{{Name: "db", Connected: 1, Connections: []plan.Connection{{ConsumerUUID: consumer.uuid, RelationID: 1, Status: "joined"}}}}
		lab.AddModel(m.record)
		w.run(3, "kill", "test-db", "--yes").wantRefusal(plan.ReasonOffer, "--break-offers")
		w.run(3, w.nightlyByConfig()...).wantRefusal(plan.ReasonOffer)
		w.wantNoChange()

		// A leftover tells whose model the consumer was, and that controller no longer has it.
		leftover := consumer.volume(0)
		w.run(0, "kill", "test-db", "--yes", "--wait")
		m.wantCleared()
		w.wantStanding(leftover)
	})
}

func TestAPinnedAccountSaysNothingOfWhereAModelLives(t *testing.T) {
	onEveryCloud(t, func(w *world) {
		lab := w.controller(jujusim.Options{})
		away, near := w.model("test-away"), w.model("near").deployAnywhere()
		away.recordMachine(0, "i-0123456789abcdef0")
		away.record.Credential, near.record.Credential = "theirs", "ours"
		lab.AddModel(away.record)
		lab.AddModel(near.record)
		pinned := w.file("config.yaml", "account: '"+w.account+"'\n")

		w.run(3, "kill", "test-*", "--yes", "--config", pinned).wantRefusal(plan.ReasonWrongProject)
		w.run(3, "kill", "test-away", "--yes", "--config", pinned).wantRefusal(plan.ReasonWrongProject, "--account "+w.account)
		w.run(3, "kill", "test-*", "--yes", "--account", w.account).wantRefusal(plan.ReasonWrongProject)
		w.run(3, "wait", "test-away", "--config", pinned).wantRefusal(plan.ReasonWrongProject)
		w.run(0, "sweep", "test-away", "--include", "ghosts", "--yes", "--account", w.account)
		w.wantNoChange()

		w.run(0, "plan", "test-away", "--account", w.account)
		lab.Update(away.uuid, func(m *jujusim.Model) { m.Credential = "ours" })
		w.run(0, "sweep", "test-away", "--include", "ghosts", "--yes", "--wait")
		if m, _ := lab.Model(away.uuid); len(m.Machines) > 0 {
			w.t.Error("a model in sight has the same credential, yet the ghost stays")
		}
		w.wantStanding(near.all...)
	})
}

func TestAKillSparesAnInstanceThatAnotherModelHasAdopted(t *testing.T) {
	for _, adoptersController := range []int{0, 1} {
		onEveryCloud(t, func(w *world) {
			w.controller(jujusim.Options{})
			w.controller(secondController)
			m, adopter := w.model("shop").deployAnywhere(), w.model("adopter")
			adopted := m.instance(7, func(r *cloud.Resource) { r.IPs = []string{"10.0.9.7"} })
			adopter.record.Machines = []plan.Machine{{ID: "0", Type: plan.ManualMachine, InstanceID: "manual:10.0.9.7", Agent: "started", Addresses: []string{"10.0.9.7"}}}
			w.controllers[0].AddModel(m.record)
			w.controllers[adoptersController].AddModel(adopter.record)

			w.run(4, "kill", "shop", "--yes", "--wait").wantItem(adopted, plan.ReasonInUse, plan.Kept)
			w.wantStanding(adopted)
			w.wantGone(m.first(cloud.Instance))
			wantNoJujuChange(w.t, w.controllers[0])

			w.controllers[0].RemoveModel(m.uuid)
			w.controllers[adoptersController].Intercept(func(call jujusim.Call) jujusim.Fault {
				return faultIf(call.Method == "FullStatus" && call.Model == adopter.uuid, jujusim.Fault{Message: "try again"})
			})
			w.run(4, "kill", m.uuid, "--yes", "--wait").wantItem(adopted, plan.ReasonUnread, plan.Kept)
			w.wantStanding(adopted)
		})
	}
}

func TestAModelsConfigCountsOnEveryCloud(t *testing.T) {
	onEveryCloud(t, func(w *world) {
		lab := w.controller(jujusim.Options{})
		extended, kept, empty := w.model("test-extended").deployAnywhere(), w.model("test-kept").deployAnywhere(), w.model("empty")
		extended.record.Tags = map[string]string{"reaper-ttl": "30d"}
		kept.record.Tags = map[string]string{"reaper-keep": "true"}
		empty.record.Tags = map[string]string{"ci-run": "4711"}
		for _, m := range []*model{extended, kept, empty} {
			lab.AddModel(m.record)
		}
		w.run(0, w.nightlyByConfig()...)
		w.run(3, "kill", "test-kept", "--yes").wantRefusal(plan.ReasonProtected, "resource-tags")
		lab.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Method == "ModelGet", jujusim.Fault{Message: "try again"})
		})
		w.run(1, w.nightlyByConfig()...)
		w.wantNoChange()

		lab.Intercept(nil)
		w.run(0, "kill", "--tag", "ci-run=4711", "--yes", "--wait")
		if _, listed := lab.Model(empty.uuid); listed {
			w.t.Error("--tag missed a model that has no machine")
		}
	})
}

func TestAPatternProtectsAModelThatHasLostItsName(t *testing.T) {
	onLXD(t, func(w *world) {
		w.controller(jujusim.Options{})
		prod, nameless, other := w.model("prod-db"), w.model("prod-web"), w.model("dev")
		prod.volume(0)
		prod.profile("")
		nameless.volume(0)
		volume := other.volume(0)
		other.profile("")
		w.run(0, w.nightlyByConfig()...)
		w.run(3, "kill", prod.uuid, "--protect", "prod-*", "--yes").wantRefusal(plan.ReasonProtected)
		w.wantStanding(slices.Concat(prod.all, nameless.all)...)
		w.wantGone(volume)
	})
}

func TestAModelOnACloudOutOfReapersSightIsRefused(t *testing.T) {
	for _, provider := range []string{"gce", "maas"} {
		simulate(t, sim.Options{}, func(w *world) {
			lab := w.controller(jujusim.Options{})
			own := w.model("controller")
			own.record.IsController = true
			own.machine(0, tag("juju-is-controller", "true"))
			lab.AddModel(own.record)
			uuid := lab.AddModel(plan.RecordedModel{Name: "cos", Provider: provider, Cloud: "far", Tags: map[string]string{"ci-run": "4711"}})

			for _, selection := range [][]string{{"cos"}, {"--tag", "ci-run=4711"}, {"-c", "lab", "--all-models", "--kill-controller"}} {
				r := w.run(3, append([]string{"kill", "--yes", "--wait", "--account", w.account}, selection...)...)
				r.wantRefusal(plan.ReasonUnsupported, provider, "juju destroy-model lab:admin/cos")
			}
			w.run(3, "kill", "controller", "--kill-controller", "--yes").wantRefusal(plan.ReasonController, uuid)
			w.run(3, "wait", "cos")
			w.run(0, "sweep", "--account", w.account, "--ttl", "1d", "--match", "*", "--kill-controller", "--yes")
			w.wantNoChange()
			wantText(w.t, w.exec(w.t.Context(), "status").stdout, "on "+provider)
		})
	}
}

func TestAGlobWithNoOwnerMeansMyModels(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{Others: []string{"bob"}})
		mine, bobs := w.model("test-smoke").deploy(1), w.model("test-perf").deploy(1)
		bobs.record.Owner = "bob"
		lab.AddModel(mine.record)
		lab.AddModel(bobs.record)
		w.run(0, "kill", "test-*", "--yes", "--wait")
		w.run(0, "kill", "a*/test-*", "--yes", "--wait")
		mine.wantCleared()
		w.wantStanding(bobs.all...)
		w.run(0, "kill", "*/test-*", "--yes", "--wait")
		bobs.wantCleared()
	})
}

func TestATTLTakesAModelThatJAASLists(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		jaas := w.controller(jujusim.Options{JAAS: true})
		m := w.model("test-shop")
		m.controller = otherUUID
		jaas.AddModel(m.deploy(1).record)
		w.run(0, w.nightlyByConfig()...)
		m.wantCleared()
	})
}

func TestAMigratedModelsVolumeOnLXDDoesNotKeepItForEver(t *testing.T) {
	onLXD(t, func(w *world) {
		lab := w.controller(jujusim.Options{})
		alive, gone := w.model("test-shop"), w.model("gone")
		for _, m := range []*model{alive, gone} {
			m.storage(0, usedBy(m.machine(0)), tag("juju-controller-uuid", otherUUID))
		}
		lab.AddModel(alive.record)
		w.run(0, w.nightlyByConfig()...)
		alive.wantCleared()
		gone.wantCleared()
	})
}

func TestANameIsNotResolvedBesideARegionThatCannotBeListed(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"RegionOne", "RegionTwo"}}, func(w *world) {
		m := w.model("shop").deploy(1)
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Region == "RegionTwo", sim.Forbidden) })
		w.run(1, "kill", "shop", "--region", "all", "--yes").wantRefusal(plan.ReasonAmbiguous, m.uuid)
		w.wantNoChange()
	})
}

func TestASweepWaitsForItsGhostsToLeaveTheRecord(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		lab := w.controller(jujusim.Options{})
		m := w.model("shop").deploy(1)
		m.recordMachine(1, "00000000-0000-4000-8000-000000000001")
		lab.AddModel(m.record)
		lab.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Changes(), jujusim.Fault{Response: []byte(`{"results":[{}]}`)})
		})
		w.run(4, "sweep", "--include", "ghosts", "--yes", "--wait", "--timeout", time.Minute.String())
	})
}
