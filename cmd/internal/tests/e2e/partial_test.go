package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// try runs a command whose exit code the test judges itself.
func (w *world) try(args ...string) *result {
	w.t.Helper()
	r := w.exec(w.t.Context(), args...)
	w.t.Logf("reaper %s: exit %d\n%s%s", strings.Join(args, " "), r.code, r.stdout, r.stderr)
	return r
}

func (w *world) wantHonest(r *result, refs ...cloud.Ref) {
	w.t.Helper()
	if i := slices.IndexFunc(refs, w.exists); r.code == 0 && i >= 0 {
		w.t.Errorf("exit 0, and %s is still there", refs[i])
	}
}

func (w *world) wantHonestOfRecord(r *result, c *jujusim.Controller, m *model) {
	w.t.Helper()
	if _, listed := c.Model(m.uuid); r.code == 0 && listed {
		w.t.Errorf("exit 0, and Juju still has %s", m.name)
	}
}

func (w *world) unavailableUntilFirstChange(kind cloud.Kind) {
	var mended atomic.Bool
	w.sim.Intercept(func(call sim.Call) sim.Fault {
		if call.Changing {
			mended.Store(true)
		}
		return faultIf(call.Kind == kind && !mended.Load(), sim.Unavailable)
	})
}

func refuseFacade(c *jujusim.Controller, facade string) {
	c.Intercept(func(call jujusim.Call) jujusim.Fault {
		if call.Facade == facade && !call.Changes() {
			return jujusim.Fault{Code: "try again", Message: "try again"}
		}
		return jujusim.Fault{}
	})
}

func TestALateLookStillSheltersTheModel(t *testing.T) {
	for name, scene := range map[string]func(*world) (*model, cloud.Ref, []string){
		"a controller": func(w *world) (*model, cloud.Ref, []string) {
			m := w.model("controller")
			return m, m.instance(0, tag("juju-is-controller", "true"), link(cloud.MemberOf, m.group(""))), nil
		},
		"a protected model": func(w *world) (*model, cloud.Ref, []string) {
			m := w.model("prod-db")
			return m, m.instance(0, link(cloud.MemberOf, m.group(""))), []string{"--protect", "prod-*"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				w.model("ci").deploy(1)
				sheltered, server, args := scene(w)
				w.sim.SetQuirks(server, sim.Quirks{DownCell: true})
				w.beforeFirstChange(func() { w.sim.SetQuirks(server, sim.Quirks{}) })
				w.try(append([]string{"kill", "-c", labUUID, "--all-models", "--yes", "--wait"}, args...)...)
				w.wantStanding(sheltered.all...)
			})
		})
	}
}

func TestFinishingAControllersKillByName(t *testing.T) {
	scene := func(w *world) cloud.Ref {
		c, own := w.controller(lab), w.model("controller")
		own.machine(0, tag("juju-is-controller", "true"))
		volume := own.volume(0)
		own.record.IsController = true
		c.AddModel(own.record)
		w.sim.Intercept(deny("DELETE volumes"))
		w.run(4, "kill", "controller", "--kill-controller", "--yes", "--wait")
		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })
		w.must(c.SetDown(true))
		return volume
	}
	t.Run("is no success if nothing is done", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			volume := scene(w)
			w.wantHonest(w.try("kill", "controller", "--kill-controller", "--yes"), volume)
		})
	})
	t.Run("needs consent", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			volume := scene(w)
			w.answering("no", func() {})
			w.try("kill", "controller", "--kill-controller", "--wait")
			w.wantStanding(volume)
		})
	})
}

func TestWhatAnEmptyPlanMissedNeedsConsent(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		server := shop.volume(0)
		w.sim.SetQuirks(server, sim.Quirks{HiddenFor: time.Second})
		w.answering("no", func() {})
		w.try("kill", shop.uuid, "--wait")
		w.wantStanding(server)
	})
}

func TestADeadlineDuringThePlanIsNotSuccess(t *testing.T) {
	t.Run("a hung status of a dying model", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(1)
			shop.record.Life = "dying"
			c.AddModel(shop.record)
			c.Intercept(func(call jujusim.Call) jujusim.Fault { return jujusim.Fault{Hang: call.Method == "FullStatus"} })
			w.wantHonest(w.try("kill", "shop", "--yes", "--wait", "--timeout", "20s"), shop.all...)
		})
	})
	t.Run("the second look for a missing name", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			shop := w.model("shop").deploy(1)
			w.wantHonest(w.try("kill", "shop", "other", "--yes", "--wait", "--settle", "30s", "--timeout", "20s"), shop.all...)
		})
	})
}

func TestASelectionMadeFromAPartialViewIsNotSuccess(t *testing.T) {
	for _, selection := range [][]string{{"ci-*"}, {"--tag", "run=7"}, {"-c", labUUID, "--all-models"}} {
		t.Run(selection[0], func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				w.model("ci-1").instance(0, tag("run", "7"))
				missed := w.model("ci-2").volume(0, tag("run", "7"))
				w.unavailableUntilFirstChange(cloud.Volume)
				w.wantHonest(w.try(append([]string{"kill", "--yes", "--wait"}, selection...)...), missed)
			})
		})
	}
}

func TestJujuIsNotToldWhileItsRecordIsUnread(t *testing.T) {
	for name, scene := range map[string]struct{ version, life, facade string }{
		"storage on 2.9":          {"2.9.47", "alive", "Storage"},
		"status of a dying model": {"3.6.14", "dying", "Client"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, shop := w.controller(jujusim.Options{Version: scene.version}), w.model("shop").deploy(1)
				kept := shop.storage(9, released, tag("reaper-keep", "true"))
				shop.record.Life = scene.life
				c.AddModel(shop.record)
				refuseFacade(c, scene.facade)
				w.try("kill", "shop", "--yes", "--wait")
				w.wantStanding(kept)
			})
		})
	}
}

func TestADyingModelsUnreadOffersAreNotBroken(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, a, b := w.controller(lab), w.model("a").deploy(1), w.model("b").deploy(1)
		offerTo(a, b, 7, "joined")
		a.record.Life = "dying"
		c.AddModel(a.record)
		c.AddModel(b.record)
		w.run(3, "kill", "a", "--yes", "--wait")
		refuseFacade(c, "ApplicationOffers")
		w.try("kill", "a", "--yes", "--wait")
		wantNoJujuChange(t, c)
	})
}

func TestAModelThatTheUserCannotSeeIsNotKilledInSilence(t *testing.T) {
	scene := func(w *world) (*jujusim.Controller, *model) {
		c, bobs := w.controller(jujusim.Options{User: "alice", Ordinary: true}), w.model("prod").deploy(1)
		bobs.record.Owner, bobs.record.Blocks = "bob", []string{"all"}
		c.AddModel(bobs.record)
		return c, bobs
	}
	t.Run("all models", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			_, bobs := scene(w)
			w.try("kill", "-c", "lab", "--all-models", "--yes", "--wait")
			w.wantStanding(bobs.all...)
		})
	})
	t.Run("by UUID", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			_, bobs := scene(w)
			w.run(3, "kill", bobs.uuid, "--yes", "--wait").wantRefusal(plan.ReasonUnproven, "--no-juju")
			w.wantStanding(bobs.all...)
		})
	})
}

func TestAllModelsSparesAMigratedModelWhenItCannotAsk(t *testing.T) {
	for name, spoil := range map[string]func(*jujusim.Controller, *model){
		"the question fails": func(c *jujusim.Controller, m *model) {
			c.Intercept(func(call jujusim.Call) jujusim.Fault {
				if call.Model == m.uuid {
					return jujusim.Fault{Code: "try again", Message: "try again"}
				}
				return jujusim.Fault{}
			})
		},
		"the controller is down": func(c *jujusim.Controller, m *model) { m.w.must(c.SetDown(true)) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, moved := w.controller(lab), w.model("shop").deploy(1)
				c.AddModel(moved.record)
				c.Migrate(moved.uuid)
				w.run(3, "kill", "-c", "lab", "--all-models", "--yes", "--wait")
				spoil(c, moved)
				w.try("kill", "-c", "lab", "--all-models", "--yes", "--wait")
				w.wantStanding(moved.all...)
			})
		})
	}
}

func TestATTLSparesAMigratedModelWhenAnOrdinaryAccountsQuestionFails(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		ordinary := lab
		ordinary.Ordinary = true
		c, moved := w.controller(ordinary), w.model("shop").deploy(1)
		c.AddModel(moved.record)
		c.Migrate(moved.uuid)
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Model == moved.uuid {
				return jujusim.Fault{Code: "try again", Message: "try again"}
			}
			return jujusim.Fault{}
		})
		time.Sleep(3 * time.Hour)
		w.run(1, "sweep", "--ttl", "2h", "--match", "shop", "--account", w.sim.Account(), "--yes", "--wait")
		w.wantStanding(moved.all...)
	})
}

func TestAControllerThatLivesElsewhereDoesNotFall(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, own, shop := w.controller(lab), w.model("controller"), w.model("shop").deploy(1)
		own.record.IsController, own.record.Provider, own.record.Cloud, own.record.Region = true, "kubernetes", "microk8s", "localhost"
		c.AddModel(own.record)
		c.AddModel(shop.record)
		w.wantHonestOfRecord(w.try("kill", "-c", "lab", "--all-models", "--kill-controller", "--yes", "--wait"), c, shop)
	})
}

func TestAModelInAnotherRegionIsNotConfirmedFromThisOne(t *testing.T) {
	simulate(t, sim.Options{Regions: []string{"RegionOne", "RegionTwo"}}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop")
		w.scenery = w.sim.Region("RegionTwo")
		server := shop.instance(0, status("ERROR"))
		shop.record.Region = "RegionTwo"
		shop.record.Machines = []plan.Machine{{ID: "0", Type: plan.PendingMachine, Agent: "error"}}
		c.AddModel(shop.record)
		c.Update(shop.uuid, func(m *jujusim.Model) { m.Linger = true })
		w.wantHonest(w.try("kill", "shop", "--yes", "--wait", "--region", "RegionOne"), server)
	})
}

func TestADuplicateThatSticksInDeletingIsNotForgotten(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		duplicate := shop.instance(0)
		w.sim.SetQuirks(duplicate, sim.Quirks{DeadHost: true})
		c.AddModel(shop.record)
		w.run(4, "sweep", "--yes", "--wait", "--timeout", "20s")
		time.Sleep(day)
		w.wantHonest(w.try("sweep", "--yes", "--wait"), duplicate)
	})
}

func TestASweepWithNoControllerToAskSaysSo(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.run(1, "sweep", "--yes", "--quiet")
		w.run(0, "sweep", "--yes", "--no-juju")
		w.wantStanding(shop.all...)
	})
}

func TestWhatWasSparedAndIsTheModelsAfterAllIsLeft(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(5 * time.Second)}, func(w *world) {
		a, b := w.model("a"), w.model("b")
		volume := a.volume(0, link(cloud.AttachedTo, a.instance(0)))
		b.instance(0)
		w.beforeFirstChange(func() { w.sim.Update(volume, tag("juju-model-uuid", b.uuid)) })
		w.wantHonest(w.try("kill", "a", "b", "--yes", "--wait"), volume)
	})
}

func TestAnUnknownConsumerIsNotCutInSilence(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		a, far := w.model("a").deploy(1), w.model("on-another-controller-and-cloud")
		offerTo(a, far, 7, "joined")
		w.controller(lab).AddModel(a.record)
		if r := w.try("kill", "a", "--yes", "--wait"); r.code == 0 && !strings.Contains(r.stderr, far.uuid) {
			t.Error("a joined relation was cut with no warning")
		}
	})
}

func TestAnIncludedKindThatWasUnreadAtFirstIsNotForgotten(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		shop := w.model("shop")
		snapshot := w.add(cloud.Snapshot, "backup", link(cloud.CopyOf, shop.volume(0)))
		w.unavailableUntilFirstChange(cloud.Snapshot)
		w.wantHonest(w.try("kill", shop.uuid, "--yes", "--wait", "--include", "snapshots"), snapshot)
	})
}

func TestTheJournalDoesNotExplainNewUndatedLeftovers(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		w.model("shop").deploy(1)
		w.run(0, "kill", "shop", "--yes", "--wait")
		time.Sleep(day)
		next := w.model("shop", "the next night")
		next.age = time.Hour
		group := next.group("")
		w.wantHonest(w.try("kill", "shop", "--yes", "--wait"), group)
	})
}

func TestJujuIsNotToldOnAStaleListing(t *testing.T) {
	simulate(t, sim.Options{DeleteTime: taking(10 * time.Second)}, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		volume := shop.first(cloud.Volume)
		c.AddModel(shop.record)
		recovers := time.Now().Add(5 * time.Minute)
		time.AfterFunc(time.Minute, func() { w.sim.Update(volume, tag("reaper-keep", "true")) })
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Changing && time.Now().Before(recovers) {
				return sim.Unavailable
			}
			return sim.NoFault
		})
		w.try("kill", "shop", "--yes", "--wait")
		w.wantStanding(volume)
	})
}

func TestALaunchInFlightIsAwaitedWhenTheControllerFalls(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, own, shop := w.controller(jujusim.Options{LaunchDelay: 12 * time.Second}), w.model("controller"), w.model("shop").deploy(1)
		own.machine(0, tag("juju-is-controller", "true"))
		own.record.IsController = true
		shop.pending(1)
		c.AddModel(own.record)
		c.AddModel(shop.record)
		w.run(0, "kill", "-c", "lab", "--all-models", "--kill-controller", "--yes", "--wait")
		time.Sleep(time.Minute)
		shop.wantCleared()
	})
}

func TestAGlobFinishesAnEarlierKillBesideANewModel(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		first := w.model("ci-1")
		port := w.portNamedAfter(first.instance(0))
		address := w.add(cloud.Address, "", link(cloud.AssociatedWith, port))
		w.sim.Intercept(deny("DELETE floatingips"))
		w.run(4, "kill", "ci-*", "--yes", "--wait", "--include", "addresses")
		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })
		w.model("ci-2").instance(0)
		w.wantHonest(w.try("kill", "ci-*", "--yes", "--wait", "--include", "addresses"), address)
	})
}

func TestAnUnreadStatusDoesNotPassTheProjectGuard(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, away := w.controller(lab), w.model("away")
		away.recordMachine(0, vanishedServer.ID)
		away.record.Life = "dying"
		c.AddModel(away.record)
		w.run(3, "kill", "away", "--yes", "--wait")
		refuseFacade(c, "Client")
		w.try("kill", "away", "--yes", "--wait")
		wantNoJujuChange(t, c)
	})
}

func TestWhatCouldNotBeListedIsNotTakenForRescued(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		m, saved := w.model("shop"), filepath.Join(w.t.TempDir(), "plan.json")
		port := w.portNamedAfter(m.machine(0))
		trunk := w.add(cloud.Trunk, "vlans", link(cloud.ParentPort, port))
		w.run(0, "plan", m.uuid, "--save", saved)
		w.refuse(cloud.Trunk)
		w.run(4, "kill", "--plan", saved, "--yes", "--wait", "--timeout", "1m")
		w.refuse()
		w.run(0, "kill", "--plan", saved, "--yes", "--wait")
		w.wantGone(port, trunk)
	})
}
