package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestNoSweepTakesAModelSoonerThanAnnounced(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.lasting(w.controller(jujusim.Options{}), "shop", "4h")
		w.hook()
		w.run(0, w.nightly()...)
		time.Sleep(day / 2)
		for _, policy := range [][]string{{}, {"--grace", "1h"}, {"--ttl", "3d6h"}} {
			if got := w.run(0, w.sweepByAge(policy...)...).model(shop.uuid); got.Reason != plan.ReasonGrace {
				w.t.Errorf("with %v the sweep says %+v", policy, got)
			}
		}
		shop.wantWhole()
		time.Sleep(day)
		w.run(0, w.sweepByAge()...)
		shop.wantCleared()
	})
}

func TestTheJournalDoesNotStandInForANoticeThatWasVoided(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		shop := w.lasting(c, "shop", "4h")
		server := shop.first(cloud.Instance)
		w.run(0, w.nightly()...)
		time.Sleep(2 * day)
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Changing, sim.Forbidden) })
		w.run(4, w.nightly()...)
		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })

		w.run(0, "keep", "shop", "--for", "1d")
		w.Remove(server)
		c.Update(shop.uuid, func(m *jujusim.Model) { m.Machines = nil })
		time.Sleep(2 * day)
		w.run(0, w.nightly("--ttl", "1h", "--match", "shop")...)
		wantNoJujuChange(w.t, c)
		h.want(w.t, "shop due", "shop due")

		time.Sleep(2 * day)
		w.run(0, w.nightly("--ttl", "1h", "--match", "shop")...)
		shop.wantCleared()
	})
}

func TestASweepThatWasCutShortIsFinishedWithItsWorkload(t *testing.T) {
	withBalancers(t, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		shop := usual(w.model("shop"))
		claim := shop.claim()
		w.sim.Update(shop.nodes[0], tag("reaper-ttl", "4h"))
		c.AddModel(shop.record)
		w.run(0, w.nightly(bothWords...)...)
		time.Sleep(2 * day)
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && (slices.Contains(call.IDs, claim.ID) || call.Kind == cloud.SecurityGroup), sim.Forbidden)
		})
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Changes(), jujusim.Fault{Message: "not now"})
		})
		w.run(4, w.nightly(bothWords...)...)
		w.wantGone(shop.nodes...)

		w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })
		c.Intercept(func(jujusim.Call) jujusim.Fault { return jujusim.Fault{} })
		w.run(0, w.nightly(bothWords...)...)
		shop.wantCleared()
		if w.wantGone(claim); len(c.Models()) > 1 {
			w.t.Errorf("Juju still has %+v", c.Models())
		}
		h.want(w.t, "shop due", "shop deleted")
	})
}

func TestAProtectedVolumeThatOutlivesItsModelIsNotAnnouncedEveryNight(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		shop := w.lasting(c, "shop", "4h")
		kept := shop.volume(0, tag("reaper-ttl", "4h"), tag("reaper-keep", "true"))
		for range 4 {
			w.run(0, w.nightly()...)
			time.Sleep(2 * day)
		}
		w.wantGone(shop.first(cloud.Instance))
		w.wantStanding(kept)
		h.want(w.t, "shop due", "shop deleted")
	})
}

func TestLiftingAHoldThatHasEndedRevivesNoMark(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		shop := w.lasting(c, "shop", "4h")
		w.run(0, w.nightly()...)
		w.sim.Update(shop.first(cloud.Instance), tag("reaper-hold", "until="+time.Now().Add(day).UTC().Format(time.RFC3339)))
		time.Sleep(2 * day)
		w.run(0, "unkeep", "shop")
		w.run(0, w.nightly()...)
		shop.wantWhole()
		h.want(w.t, "shop due", "shop due")
	})
}

func TestTheNoticesCommandFindsTheModelWhereverItIs(t *testing.T) {
	for where, options := range map[string]sim.Options{"--region us-west-2": twoRegions, "--lxd-project ci": twoProjects} {
		for _, swept := range []string{strings.Fields(where)[1], "all"} {
			simulate(t, options, func(w *world) {
				h := w.hook()
				w.scenery = w.sim.Region(strings.Fields(where)[1])
				server := w.model("shop").instance(0)
				w.run(0, w.nightly("--ttl", "1h", "--match", "shop", strings.Fields(where)[0], swept)...)
				w.run(0, strings.Fields(h.notices[0].Keep)[1:]...)
				if w.tags()[server][plan.TagHold] == "" {
					t.Errorf("%s has not held it", h.notices[0].Keep)
				}
			})
		}
	}
}

func TestTwoMachinesOfOneNameSpeakOnce(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		w.lasting(c, "shop", "4h")
		h.meanwhile = func() { time.Sleep(10 * time.Second) }
		var first sync.WaitGroup
		first.Go(func() { w.exec(w.t.Context(), w.nightly()...) })
		time.Sleep(time.Second) // it has claimed the model
		state := os.Getenv("XDG_STATE_HOME")
		w.must(os.Chtimes(filepath.Join(state, "reaper", "locks"), time.Now(), time.Now()))
		w.must(os.Rename(filepath.Join(state, "reaper"), filepath.Join(state, "of the other machine")))
		w.run(0, w.nightly()...)
		first.Wait()
		h.want(w.t, "shop due")
	})
}

func TestAMistypedNotifyFlagDoesNotShowItsValue(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		if r := w.run(1, "sweep", "-notify-url="+hookURL); strings.Contains(r.stderr, "canary") || !strings.Contains(r.stderr, "two hyphens") {
			t.Errorf("the error is %s", r.stderr)
		}
	})
}

func TestATimeoutIsToldAsPeopleWriteIt(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		w.lasting(c, "shop", "")
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Method == "FullStatus", jujusim.Fault{Hang: true})
		})
		wantText(t, w.exec(w.t.Context(), "plan", "shop").stderr, "within 2m:")
	})
}

func TestAModelThatIsHeldWhileOthersAreAnnouncedIsNot(t *testing.T) {
	onBothClouds(t, sim.Options{Latency: 200 * time.Millisecond}, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		first, second, third := w.lasting(c, "a", "4h"), w.lasting(c, "b", "4h"), w.lasting(c, "c", "4h")
		h.meanwhile = sync.OnceFunc(func() {
			w.sim.Update(first.first(cloud.Instance), tag("reaper-hold", "until=forever"))
			w.sim.Update(second.first(cloud.Instance), tag("reaper-hold", "until=forever"))
			third.volume(0, aged(0))
			time.Sleep(29900 * time.Millisecond) // so long that the sweep must look again
		})
		if r := w.run(0, w.nightly()...); r.model(second.uuid).Reason != plan.ReasonHeld {
			w.t.Errorf("the sweep says %s", r.stdout)
		}
		h.want(w.t, "a due")
	})
}

func TestASavedSweepOfOneModelTouchesNoOtherAndHonoursAHold(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(jujusim.Options{})
		due, held, other := w.lasting(c, "due", "4h"), w.lasting(c, "held", "4h"), w.lasting(c, "other", "4h")
		orphan, saved := w.model("orphan").deploy(1), filepath.Join(w.t.TempDir(), "plan.json")
		w.run(0, "plan", "--sweep", "due", "held", "--account", w.account, "--ttl-tags", "--save", saved)
		w.run(0, "keep", "held", "--for", "1d")
		w.run(0, "kill", "--plan", saved, "--yes", "--wait")
		due.wantCleared()
		held.wantWhole()
		w.wantStanding(slices.Concat(other.all, orphan.all)...)
	})
}

func TestADateBeyondTheCalendarBreaksNothing(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		const last = "9999-12-31T23:59:59-10:00"
		held, marked := w.model("held"), w.model("marked")
		held.instance(0, tag("reaper-hold", "until="+last))
		marked.instance(0, tag("reaper-due", "at=9999-12-31T00:00:00Z;due="+last))
		wantText(t, w.run(1, "keep", "marked", "--until", "9999-12-31").stderr, "--forever")
		w.wantNoChange()
		w.run(0, w.sweepByAge("--grace", "1d")...)
		held.wantWhole()
		marked.wantWhole()
	})
}
