package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// tags returns every resource's tags.
func (w *world) tags() map[cloud.Ref]map[string]string {
	all := map[cloud.Ref]map[string]string{}
	for _, r := range w.Resources() {
		all[r.Ref()] = maps.Collect(maps.All(r.Tags))
	}
	return all
}

func (w *world) wantTags(want map[cloud.Ref]map[string]string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.tags()); diff != "" {
		w.t.Errorf("the tags (-want +got):\n%s", diff)
	}
}

// wantWhole allows for reaper's own tags, which wantStanding does not.
func (m *model) wantWhole() {
	m.w.t.Helper()
	for _, ref := range m.all {
		if r, exists := m.w.sim.Get(ref); !exists || r.State == cloud.Deleting {
			m.w.t.Errorf("%s of %s has gone", ref, m.name)
		}
	}
}

// sweepByAge is a sweep that takes every model of over an hour.
func (w *world) sweepByAge(more ...string) []string {
	return append([]string{"sweep", "--account", w.account, "--ttl", "1h", "--match", "*", "--yes", "--wait"}, more...)
}

func TestAHeldModelStaysWholeUntilUnkeep(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		shop, mine := w.model("shop").deploy(1), w.add(cloud.Instance, "mine", tag("team", "db"))
		shop.instance(0) // a duplicate
		c.AddModel(shop.record)
		before := w.tags()

		const reason = "demo, Monday; see a/b 100% 🎉"
		hold := w.run(0, "keep", "shop", "--for", "1w", "--reason", reason).model(shop.uuid).Hold
		if hold.Reason != reason || !strings.HasPrefix(hold.By, "admin as ") || time.Until(hold.Until).Round(time.Minute) != 7*day {
			w.t.Errorf("the hold is %+v", hold)
		}
		if got := w.run(0, w.sweepByAge()...).model(shop.uuid); got.Reason != plan.ReasonHeld || !got.Expires.Equal(hold.Until) {
			w.t.Errorf("the sweep says %+v", got)
		}
		w.run(3, "kill", "shop", "--yes").wantRefusal(plan.ReasonHeld, "admin", reason, "reaper unkeep shop")
		wantText(w.t, w.exec(w.t.Context(), "status").stdout, "EXPIRES", "held 7d", reason)
		shop.wantWhole()
		wantNoJujuChange(w.t, c)

		w.run(0, "unkeep", "shop")
		w.wantTags(before)
		w.run(0, w.sweepByAge()...)
		shop.wantCleared()
		w.wantStanding(mine)
	})
}

func TestAHoldOutlivesEveryMachineAndEndsByTheCloudsClock(t *testing.T) {
	onBothClouds(t, sim.Options{Skew: -9 * time.Hour}, func(w *world) {
		shop := w.model("shop")
		group, first := shop.group(""), shop.instance(0)
		w.run(0, "keep", "shop", "--for", "4h")
		w.Remove(first)
		shop.all = []cloud.Ref{group}
		shop.instance(1)

		time.Sleep(4*time.Hour - time.Minute)
		w.run(0, w.sweepByAge()...)
		shop.wantWhole()
		time.Sleep(2 * time.Minute)
		w.run(0, w.sweepByAge()...)
		shop.wantCleared()
	})
}

func TestAHoldPlacedAfterThePlanStopsTheRun(t *testing.T) {
	for command, carriers := range map[string][]cloud.Kind{
		"kill":  {cloud.SecurityGroup, cloud.Volume}, // what keep can tag, once the server is being deleted
		"sweep": {cloud.SecurityGroup},               // a TTL looks at the whole model
	} {
		t.Run(command, func(t *testing.T) {
			onBothClouds(t, sim.Options{DeleteTime: func(cloud.Resource) time.Duration { return 40 * time.Second }}, func(w *world) {
				c := w.controller(jujusim.Options{})
				shop := w.model("shop").deploy(1)
				c.AddModel(shop.record)
				w.beforeFirstChange(func() {
					for _, kind := range carriers {
						w.sim.Update(shop.first(kind), tag("reaper-hold", "until=forever;by=bob"))
					}
				})

				args := []string{"kill", "shop", "--yes", "--wait"}
				if command == "sweep" {
					time.Sleep(24 * time.Hour)
					args = w.sweepByAge()
				}
				r := w.run(4, args...)
				if !w.exists(shop.first(cloud.Volume)) || !w.exists(shop.first(cloud.SecurityGroup)) {
					w.t.Errorf("the hold did not stop it: %s", r.stdout)
				}
				wantNoJujuChange(w.t, c)
				wantText(w.t, r.stdout, "held for ever by bob")
			})
		})
	}
}

func TestKeepSaysSoWhenThereIsNoHold(t *testing.T) {
	simulate(t, sim.Options{Cloud: "openstack"}, func(w *world) {
		c := w.controller(jujusim.Options{})
		c.AddModel(w.model("empty").record)
		broken, twin, other := w.model("broken"), w.model("twin"), w.model("twin", "other")
		broken.instance(0, status("ERROR"))
		broken.instance(1, locked)
		twin.instance(0)
		other.instance(0)
		before := w.tags()

		wantText(t, w.run(1, "keep", "empty", "--forever").stderr, "nothing of it can carry the hold")
		wantText(t, w.run(1, "keep", "broken", "--forever").stderr, "nothing of it can carry the hold", "409")
		wantText(t, w.run(1, "keep", "brokn", "--forever").stderr, "did you mean broken")
		w.run(1, "unkeep", otherUUID)
		w.run(3, "keep", "twin", "--forever").wantRefusal(plan.ReasonAmbiguous)
		for _, term := range [][]string{{}, {"--for", "7"}, {"--for", "1d", "--forever"}, {"--until", "monday"}, {"--until", "1999-01-01"},
			{"--forever", "--reason", strings.Repeat("x", 141)}} {
			w.run(1, append([]string{"keep", twin.uuid}, term...)...)
		}
		w.wantTags(before)
	})
}

func TestAHoldIsReadBack(t *testing.T) {
	simulate(t, sim.Options{Cloud: "openstack"}, func(w *world) {
		shop := w.model("shop").deploy(1)
		server := shop.first(cloud.Instance)
		w.run(0, "keep", "shop", "--forever")
		w.sim.Update(server, locked)
		wantText(t, w.run(4, "unkeep", "shop").stderr, "is still held for ever", server.ID)

		other := w.model("other")
		forgetful := other.instance(0)
		w.sim.Intercept(func(sim.Call) sim.Fault {
			w.sim.Update(forgetful, func(r *cloud.Resource) { delete(r.Tags, "reaper-hold") })
			return sim.NoFault
		})
		wantText(t, w.run(4, "keep", "other", "--forever").stderr, "does not show")
	})
}

func TestAHeldModelKeepsItsController(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		own := w.model("controller")
		own.instance(0, tag("juju-is-controller", "true"))
		w.model("shop").instance(0, tag("reaper-hold", "until=forever"))
		w.run(3, "kill", own.uuid, "--kill-controller", "--yes").wantRefusal(plan.ReasonHeld, "shop")
		w.wantNoChange()
	})
}

func TestATTLLeavesALiveModelWholeAroundAProtectedInstance(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		tagged, lockedUp, gone := w.model("tagged").deploy(1), w.model("locked").deploy(1), w.model("gone").deploy(1)
		tagged.machine(1, tag("reaper-keep", "7d"))
		lockedUp.machine(1, locked)
		orphans := slices.Clone(gone.all)
		kept := gone.instance(1, tag("reaper-keep", "true"))
		c.AddModel(tagged.record)
		c.AddModel(lockedUp.record)

		time.Sleep(8 * day)
		r := w.run(0, w.sweepByAge()...)
		w.wantStanding(slices.Concat(tagged.all, lockedUp.all, []cloud.Ref{kept})...)
		w.wantGone(orphans...)
		wantText(w.t, r.stderr, "reaper-keep=7d", "for ever")
	})
}

func TestAHeldModelKeepsItsWorkload(t *testing.T) {
	withBalancers(t, func(w *world) {
		shop := usual(w.model("shop")).furnish()
		w.controller(jujusim.Options{})
		everything := []string{"--include", "load-balancers,workload-volumes,iam,addresses,snapshots", "--yes", "--wait"}
		w.run(0, "keep", "shop", "--forever")
		w.Remove(shop.nodes[0])
		w.run(0, append([]string{"sweep"}, everything...)...)
		w.run(3, append([]string{"kill", shop.uuid}, everything...)...).wantRefusal(plan.ReasonHeld)
		w.wantStanding(shop.made...)
	})
}

func TestAHoldPlacedAfterThePlanSavesWhatTheModelHasInAnotherRegion(t *testing.T) {
	options := twoRegions
	options.DeleteTime = func(cloud.Resource) time.Duration { return 40 * time.Second }
	simulate(t, options, func(w *world) {
		shop, west := &cluster{model: w.model("shop")}, w.sim.Region("us-west-2")
		identity := shop.identity(w.add(cloud.Policy, "charm.aws.elb"))
		w.scenery = west
		shop.deploy(1)
		w.beforeFirstChange(func() { west.Update(shop.first(cloud.SecurityGroup), tag("reaper-hold", "until=forever")) })
		shop.kill(4, "--include", "iam", "--region", "all")
		w.scenery = w.sim
		w.wantStanding(identity...)
	})
}

func TestAHoldPlacedAfterThePlanSavesTheController(t *testing.T) {
	for _, region := range twoRegions.Regions {
		options := longRetry
		options.Cloud, options.Regions = twoRegions.Cloud, twoRegions.Regions
		simulate(t, options, func(w *world) {
			own := w.model("controller")
			server := own.instance(0, tag("juju-is-controller", "true"))
			w.scenery = w.sim.Region(region)
			hosted := w.model("shop").instance(0)
			w.throttleFor(time.Minute, func() { w.sim.Region(region).Update(hosted, tag("reaper-hold", "until=forever")) })
			w.exec(w.t.Context(), "kill", own.uuid, "--kill-controller", "--region", "all", "--yes", "--wait")
			w.scenery = w.sim
			w.wantStanding(server)
		})
	}
}

func TestAHoldThatOnlyAnUnreadGroupShowsStillHolds(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		shop.group("")
		first := shop.instance(0)
		w.run(0, "keep", "shop", "--forever")
		w.Remove(first)
		later := []cloud.Ref{shop.instance(1), shop.volume(0)}
		w.refuse(cloud.SecurityGroup)
		wantText(w.t, w.run(1, "kill", "shop", "--yes", "--wait").stdout, "would show a hold")
		w.wantStanding(later...)
	})
}
