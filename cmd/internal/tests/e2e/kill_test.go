package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

var openStack = sim.Options{Cloud: "openstack"}

func taking(d time.Duration) func(cloud.Resource) time.Duration {
	return func(r cloud.Resource) time.Duration {
		if r.Kind == cloud.Instance {
			return d
		}
		return 0
	}
}

func TestKillRemovesAForgottenModelAndNothingElse(t *testing.T) {
	onBothClouds(t, sim.Options{PageSize: 2, DeleteTime: taking(8 * time.Second)}, func(w *world) {
		shop, similar := w.model("shop").deploy(2), w.model("shop-2").deploy(1)
		own := w.add(cloud.Volume, "my-data", link(cloud.AttachedTo, shop.first(cloud.Instance)))
		lookalike := w.add(cloud.Instance, "juju-"+shop.suffix()+"-shop-9")
		kept := w.model("shop").volume(7, released)

		r := w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
		w.wantStanding(append(similar.all, own, lookalike, kept)...)
		if !r.Run.Confirmed {
			w.t.Error("the run does not say that it is confirmed")
		}
		r.wantItem(own, plan.ReasonNotOwned, plan.Kept)
		r.wantItem(lookalike, plan.ReasonNotIncluded, plan.Kept)
		r.wantItem(kept, plan.ReasonReleased, plan.Kept)
		w.run(0, "kill", "shop", "--yes", "--wait")
	})
}

func TestReadingCommandsChangeNothing(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(2)
		w.controller(lab).AddModel(shop.record)
		w.model("gone").deploy(1)
		w.run(0, "plan", "shop")
		w.run(2, "plan", "shop", "--check")
		w.run(2, "plan", "--check")
		w.run(0, "status")
		w.run(4, "wait", "shop", "--timeout", "10s")
		w.run(3, "kill", "shop")
		w.run(3, "sweep")
		w.answering("no", func() {})
		w.run(3, "kill", "shop").wantRefusal(plan.ReasonDeclined)
		w.wantNoChange()
		if entries, _ := os.ReadDir(os.Getenv("XDG_STATE_HOME")); len(entries) > 0 {
			w.t.Errorf("state was written: %v", entries)
		}
	})
}

func TestKillWithoutWaitReturnsOnceAllIsAccepted(t *testing.T) {
	slow := taking(20 * time.Second)
	onBothClouds(t, sim.Options{DeleteTime: slow}, func(w *world) {
		shop := w.model("shop").deploy(2)
		r := w.run(0, "kill", "shop", "--yes")
		r.wantItem(shop.first(cloud.Instance), plan.ReasonRequested, plan.Gone)
		r.wantItem(shop.first(cloud.Volume), plan.ReasonRequested, plan.Accepted)
		w.run(0, "wait", "shop")
		shop.wantCleared()
	})
}

func TestKillOutlastsLaggingListings(t *testing.T) {
	onBothClouds(t, sim.Options{ListLag: time.Second, Flicker: 3 * time.Second}, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.beforeFirstChange(func() { shop.instance(5) })
		w.run(0, "kill", "shop", "--yes", "--wait").wantFaster(30)
		shop.wantCleared()
	})
}

func TestAModelThatNoListingShowsYetIsStillFound(t *testing.T) {
	for _, command := range [][]string{{"kill", "shop", "--yes", "--wait"}, {"wait", "shop"}} {
		onBothClouds(t, sim.Options{}, func(w *world) {
			shop := w.model("shop")
			instance := shop.instance(0)
			for _, r := range w.Resources() {
				w.sim.SetQuirks(r.Ref(), sim.Quirks{HiddenFor: time.Second})
			}
			defer time.AfterFunc(40*time.Second, func() { w.Remove(instance) }).Stop()
			w.run(0, command...).wantFaster(50)
			shop.wantCleared()
		})
	}
}

func TestWaitCountsNameMatchesOnlyWithTheWord(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		w.Remove(shop.instance(0))
		profile := w.add(cloud.Profile, "juju-shop-"+shop.uuid[:6])
		wait := []string{"wait", shop.uuid, "--no-juju", "--missing-ok", "--timeout", "1m"}
		w.run(0, wait...)
		w.run(4, append(wait, "--include", "name-matches")...)
		w.wantStanding(profile)
	})
}

func TestWaitSeesALateArrival(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		first := shop.instance(0)
		done := make(chan struct{})
		go func() {
			defer close(done)
			time.Sleep(10 * time.Second)
			w.Remove(first)
			time.Sleep(1500 * time.Millisecond)
			late := shop.volume(1)
			time.Sleep(30 * time.Second)
			w.Remove(late)
		}()
		r := w.run(0, "wait", "shop")
		if r.Run.Seconds < 41 {
			w.t.Errorf("wait returned after %.0f s, before the late volume went", r.Run.Seconds)
		}
		<-done
		r.wantFaster(50)
		w.wantNoChange()
	})
}

func TestAnUnmarkedPortGoesWithItsServer(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		server := shop.instance(0)
		port := w.portNamedAfter(server)
		trunk := w.add(cloud.Trunk, "vlans", link(cloud.ParentPort, port), link(cloud.SubPort, w.add(cloud.Port, "vlan-7")))
		orphan := w.add(cloud.Port, "juju-"+shop.suffix()+"-shop-4_ext-port")
		loose := w.add(cloud.Port, "lost")

		r := w.run(0, "kill", "shop", "--yes", "--wait")
		if item := r.item(port); item.Evidence != plan.EvidenceInstance || !slices.Contains(item.After, server) {
			t.Errorf("the port is planned as %+v", item)
		}
		w.wantGone(server, port, trunk)
		w.wantStanding(orphan, loose)
		r.wantItem(orphan, plan.ReasonNotIncluded, plan.Kept)
		wantText(t, strings.Join(r.Warnings, "\n"), loose.ID)

		w.run(0, "kill", "shop", "--yes", "--wait", "--include", "name-matches")
		w.wantGone(orphan)
		w.wantStanding(loose)
	})
}

func TestAGroupOnAStrangersPortIsBlockedPromptly(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		group := shop.group("")
		own, vip := shop.port("abcd1234", link(cloud.MemberOf, group)), w.add(cloud.Port, "vip", link(cloud.MemberOf, group))
		r := w.run(4, "kill", shop.uuid, "--yes", "--wait")
		r.wantFaster(10)
		w.wantGone(own)
		w.wantStanding(vip, group)
		if by := r.wantItem(group, plan.ReasonRequested, plan.Blocked).BlockedBy; len(by) != 1 || by[0].Ref != vip || by[0].Name != "vip" {
			t.Errorf("the group is blocked by %+v", by)
		}
	})
}

func TestASnapshotBlocksItsVolumeUntilIncluded(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		volume := w.model("shop").volume(0)
		snapshot := w.add(cloud.Snapshot, "before-upgrade", link(cloud.Pins, volume))
		other := w.add(cloud.Snapshot, "mine", link(cloud.Pins, w.add(cloud.Volume, "mine")))
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		if by := r.item(volume).BlockedBy; len(by) != 1 || by[0].Name != "before-upgrade" {
			t.Errorf("the volume is blocked by %+v", by)
		}
		w.wantStanding(volume, snapshot)

		w.run(0, "kill", "shop", "--yes", "--wait", "--include", "snapshots")
		w.wantGone(volume, snapshot)
		w.wantStanding(other)
		for _, call := range w.sim.Calls() {
			if strings.Contains(call.Query, "cascade") {
				t.Errorf("a delete cascaded: %+v", call)
			}
		}
	})
}

func TestIgnoredFiltersAndVanishedMarkersMisleadNothing(t *testing.T) {
	onBothClouds(t, sim.Options{IgnoreFilters: true, PageSize: 2}, func(w *world) {
		shop, other := w.model("shop").deploy(3), w.model("other").deploy(3)
		refused := make(chan struct{}, 3)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if strings.Contains(call.Query, "marker=") && call.Kind == cloud.Volume && len(refused) < 2 {
				refused <- struct{}{}
				return sim.VanishedMarker
			}
			return sim.NoFault
		})
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
		w.wantStanding(other.all...)
	})
}

func TestAnAdminStaysInTheProject(t *testing.T) {
	simulate(t, sim.Options{Cloud: "openstack", Admin: true, IgnoreFilters: true}, func(w *world) {
		shop := w.model("shop").deploy(1)
		foreign := cloud.Ref{Kind: cloud.SecurityGroup}
		foreign.ID = w.sim.AddForeign(cloud.Resource{Kind: cloud.SecurityGroup, Name: "juju-" + labUUID + "-" + shop.uuid + "-7"})
		held := shop.instance(1, locked)
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(held, plan.ReasonLocked, plan.Kept)
		w.wantStanding(held)
		if _, exists := w.sim.Get(foreign); !exists {
			t.Error("another project's group was deleted")
		}
	})
}

func TestWhatSomeoneElseRemovesCountsAsGone(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		instance, volume := shop.instance(0), shop.volume(0)
		shop.instance(1)
		shop.volume(1)
		w.beforeFirstChange(func() { w.Remove(instance); w.Remove(volume) })
		r := w.run(0, "kill", "shop", "--yes", "--wait")
		r.wantItem(instance, plan.ReasonRequested, plan.Gone)
		r.wantItem(volume, plan.ReasonRequested, plan.Gone)
		shop.wantCleared()
	})
}

func TestProtectionSpreads(t *testing.T) {
	for name, protect := range map[string]struct {
		option option
		args   []string
		reason plan.Reason
	}{
		"reaper-keep": {tag("reaper-keep", "debugging"), nil, plan.ReasonProtected},
		"permanent":   {tag("permanent", "true"), nil, plan.ReasonProtected},
		"by name":     {named("precious"), []string{"--protect", "prec*"}, plan.ReasonProtected},
		"by tag":      {tag("team", "db"), []string{"--protect", "team=db"}, plan.ReasonProtected},
		"lock":        {locked, nil, plan.ReasonLocked},
	} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				shop := w.model("shop").deploy(1)
				doomed, shared := slices.Clone(shop.all[1:]), shop.all[0]
				instance := shop.instance(1, protect.option, link(cloud.MemberOf, shared))
				volume := shop.volume(1, link(cloud.AttachedTo, instance))

				r := w.run(4, append([]string{"kill", "shop", "--yes", "--wait"}, protect.args...)...)
				r.wantItem(instance, protect.reason, plan.Kept)
				r.wantItem(volume, plan.ReasonInUse, plan.Kept)
				r.wantItem(shared, plan.ReasonInUse, plan.Kept)
				w.wantStanding(instance, volume, shared)
				w.wantGone(doomed...)
			})
		})
	}
}

func TestAnInstanceStaysWithItsProtectedRootDisk(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		instance := w.model("shop").instance(0)
		disk := w.add(cloud.Volume, "", link(cloud.DiesWith, instance), tag("reaper-keep", "yes"))
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(instance, plan.ReasonHoldsKept, plan.Kept)
		w.wantNoChange()
		w.wantStanding(instance, disk)
	})
}

func TestUnlockIsAVisibleStep(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		instance, other := shop.instance(0, locked), w.model("other").instance(0, locked)
		if steps := w.run(0, "plan", "shop", "--unlock").item(instance).Steps; len(steps) != 1 || steps[0].Op != plan.OpUnlock {
			w.t.Errorf("the plan has steps %+v", steps)
		}
		w.run(0, "kill", "shop", "--yes", "--wait", "--unlock")
		shop.wantCleared()
		w.wantStanding(other)
	})
}

func TestKeepStorageReleasesDataVolumes(t *testing.T) {
	onBothClouds(t, sim.Options{DeleteTime: taking(5 * time.Second)}, func(w *world) {
		shop := w.model("shop").deploy(1)
		data := shop.first(cloud.Volume)
		root := w.add(cloud.Volume, "", link(cloud.DiesWith, shop.first(cloud.Instance)))
		bare := shop.instance(1)
		w.run(0, "kill", "shop", "--yes", "--wait", "--keep-storage").wantItem(data, plan.ReasonKeepStorage, plan.Kept)
		w.wantGone(root, bare, shop.first(cloud.Instance))
		volume, _ := w.sim.Get(data)
		for _, key := range []string{"juju-model-uuid", "juju-controller-uuid"} {
			if value, present := volume.Tags[key]; !present || value != "" {
				w.t.Errorf("the kept volume has tags %v", volume.Tags)
			}
		}
		for _, call := range w.sim.Calls() {
			if call.Action == "TerminateInstances" && call.SkipOSShutdown != slices.Contains(call.IDs, bare.ID) {
				w.t.Errorf("%v: skipping the shutdown is %v", call.IDs, call.SkipOSShutdown)
			}
		}
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		if !w.exists(data) {
			w.t.Error("a second kill deleted the released volume")
		}
	})
}

func TestAddressesAreOptInAndRemembered(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		onPort := func(n int) cloud.Ref {
			return w.add(cloud.Address, "", link(cloud.AssociatedWith, w.add(cloud.Port, "", aged(shop.age), link(cloud.DiesWith, shop.instance(n)))))
		}
		address, reused, spare := onPort(0), onPort(1), w.add(cloud.Address, "")
		w.run(0, "kill", "shop", "--yes", "--wait").wantItem(address, plan.ReasonNotIncluded, plan.Kept)
		w.wantStanding(address, reused)

		taker := w.add(cloud.Port, "taker")
		w.sim.Update(reused, link(cloud.AssociatedWith, taker))
		w.run(0, "kill", "shop", "--yes", "--wait", "--include", "addresses")
		w.wantGone(address)
		w.wantStanding(reused, spare, taker)
	})
}

func TestWhatChangesHandsDuringTheRunIsSpared(t *testing.T) {
	for name, change := range map[string]func(w *world) option{
		"imported":  func(w *world) option { return tag("juju-model-uuid", w.model("heir").uuid) },
		"released":  func(*world) option { return released },
		"protected": func(*world) option { return tag("reaper-keep", "true") },
	} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{DeleteTime: taking(5 * time.Second)}, func(w *world) {
				shop := w.model("shop").deploy(1)
				volume := shop.first(cloud.Volume)
				w.beforeFirstChange(func() { w.sim.Update(volume, change(w)) })
				w.run(map[bool]int{true: 4}[name == "protected"], "kill", "shop", "--yes", "--wait")
				w.wantStanding(volume)
			})
		})
	}
	t.Run("port taken by another server", func(t *testing.T) {
		simulate(t, sim.Options{DeleteTime: taking(5 * time.Second)}, func(w *world) {
			port, taker := w.portNamedAfter(w.model("shop").instance(0)), w.add(cloud.Instance, "taker")
			w.beforeFirstChange(func() {
				w.sim.Update(port, func(r *cloud.Resource) { r.Links = []cloud.Link{{Type: cloud.BoundTo, To: taker}} })
			})
			w.run(0, "kill", "shop", "--yes", "--wait").wantItem(port, plan.ReasonInUse, plan.Kept)
			w.wantStanding(port, taker)
		})
	})
}

func TestThePlanIsMadeAgainAfterThePrompt(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		first, second := shop.instance(0), shop.instance(1)
		var namesake cloud.Ref
		w.answering("y", func() {
			time.Sleep(2 * time.Hour)
			w.sim.Update(second, tag("reaper-keep", "true"))
			namesake = w.model("shop", "new").instance(0)
		})
		w.run(4, "kill", "shop", "--wait")
		w.wantGone(first)
		w.wantStanding(second, namesake)
	})
}

func TestASavedPlanShrinksAndNeverGrows(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		planned, protected, imported := shop.instance(0), shop.instance(1), shop.volume(0)
		file := filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, "plan", "shop", "--save", file)
		late := shop.instance(2)
		w.sim.Update(protected, tag("reaper-keep", "true"))
		w.sim.Update(imported, tag("juju-model-uuid", w.model("heir").uuid))

		r := w.run(4, "kill", "--plan", file, "--yes", "--wait")
		r.wantItem(late, plan.ReasonNotInPlan, plan.Kept)
		w.wantGone(planned)
		w.wantStanding(late, protected, imported)
	})
}

func TestASavedPlanIsRefusedInAnotherProject(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plan.json")
	simulate(t, sim.Options{Seed: 1}, func(w *world) {
		w.model("shop").deploy(1)
		w.run(0, "plan", "shop", "--save", file)
	})
	simulate(t, sim.Options{Seed: 2}, func(w *world) {
		w.model("shop").deploy(1)
		w.run(3, "kill", "--plan", file, "--yes").wantRefusal(plan.ReasonWrongAccount)
		w.run(3, "kill", "shop", "--yes", "--account", "0123456789abcdef0123456789abcdef").wantRefusal(plan.ReasonWrongAccount, w.account)
		w.wantNoChange()
	})
}

func TestAnInterruptStillReports(t *testing.T) {
	onBothClouds(t, sim.Options{DeleteTime: taking(time.Minute)}, func(w *world) {
		shop := w.model("shop").deploy(1)
		ctx, cancel := context.WithCancel(w.t.Context())
		defer time.AfterFunc(10*time.Second, cancel).Stop()
		r := w.runIn(ctx, 130, "kill", "shop", "--yes", "--wait")
		r.wantItem(shop.first(cloud.Instance), plan.ReasonRequested, plan.Timeout)
		if !r.Run.Interrupted || r.Run.Confirmed {
			w.t.Errorf("the run is %+v", r.Run)
		}
	})
}

func TestTheDeadlineBeforeTheSecondLookIsNotSuccess(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		w.model("shop").deploy(1)
		wantText(w.t, w.run(4, "kill", "shop", "--yes", "--wait", "--timeout", "30s", "--settle", "1m").stdout, "second look")
	})
}

func TestRegionsAreIndependent(t *testing.T) {
	onBothClouds(t, sim.Options{Regions: []string{"us-east-1", "us-east-2", "us-west-1"}}, func(w *world) {
		near := w.model("ci-1").deploy(1)
		w.scenery = w.sim.Region("us-west-1")
		far, other := w.model("ci-2").deploy(1), w.model("other").deploy(1)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Region == "us-east-2" && call.Kind != "" {
				return sim.Forbidden
			}
			return sim.NoFault
		})
		wantText(w.t, w.run(4, "kill", "ci-*", "--yes", "--wait", "--region", "all").stdout, "us-east-2 could not be listed")
		far.wantCleared()
		w.wantStanding(other.all...)
		w.scenery = w.sim
		near.wantCleared()
	})
}
