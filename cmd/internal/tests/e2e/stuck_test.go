package e2e

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

var vanishedServer = cloud.Ref{Kind: cloud.Instance, ID: "00000000-0000-4000-8000-00000000dead"}

func TestAStaleAttachmentIsClearedByAMember(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		volume := w.model("shop").volume(0, status("detaching"), link(cloud.AttachedTo, vanishedServer))
		if steps := w.run(0, "plan", "shop").item(volume).Steps; len(steps) == 0 || steps[0].Op != plan.OpClearAttachment || steps[0].IfStuck {
			t.Errorf("the plan's steps are %+v", steps)
		}
		w.run(0, "kill", "shop", "--yes", "--wait")
		w.wantGone(volume)
	})
}

func TestARefusedRemedyGivesTheAdminsCommandAtOnce(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		attached := shop.volume(0, status("detaching"), link(cloud.AttachedTo, vanishedServer))
		failed := shop.volume(1, status("error_deleting"))
		w.sim.Intercept(deny("DELETE attachments"))
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		r.wantFaster(20)
		wantText(t, r.wantItem(attached, plan.ReasonRequested, plan.Blocked).Command, "attachment")
		wantText(t, r.wantItem(failed, plan.ReasonRequested, plan.Blocked).Command, "openstack", failed.ID)
	})
}

func TestAnAdminFreesOnlyTheModelsStuckVolumes(t *testing.T) {
	simulate(t, sim.Options{Admin: true}, func(w *world) {
		shop := w.model("shop")
		for i, state := range []string{"attaching", "detaching", "reserved", "error_deleting"} {
			shop.volume(i, status(state))
		}
		w.sim.SetQuirks(shop.volume(5, link(cloud.AttachedTo, shop.instance(0))), sim.Quirks{StuckDetach: true, FailedDeletes: 1})
		doomed := slices.Clone(shop.all)
		inUse := shop.volume(6, status("detaching"), link(cloud.AttachedTo, w.add(cloud.Instance, "mine")))
		other := w.model("other").volume(0, status("error_deleting"))
		w.run(4, "kill", "shop", "--yes", "--wait").wantItem(inUse, plan.ReasonInUse, plan.Kept)
		w.wantGone(doomed...)
		w.wantStanding(inUse, other)
	})
}

func TestWhatNoRemedyFreesIsReportedBeforeTheDeadline(t *testing.T) {
	simulate(t, sim.Options{Admin: true}, func(w *world) {
		shop := w.model("shop")
		sound, broken := shop.volume(0), shop.volume(1, status("error_deleting"))
		w.sim.SetQuirks(broken, sim.Quirks{FailedDeletes: 1000})
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		r.wantFaster(90)
		wantText(t, r.wantItem(broken, plan.ReasonRequested, plan.Blocked).Detail, "no remedy frees it")
		w.wantGone(sound)
	})
}

func TestADeleteThatFallsBackIsRepeatedAFewTimes(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		once, always := shop.volume(0), shop.volume(1)
		w.sim.SetQuirks(once, sim.Quirks{FallBacks: 2})
		w.sim.SetQuirks(always, sim.Quirks{FallBacks: 1000})
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		r.wantItem(always, plan.ReasonRequested, plan.Failed)
		r.wantFaster(180)
		w.wantGone(once)
	})
}

func TestServersInBuildOrOnADeadHostGo(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		shop.instance(0, status("BUILD"))
		w.sim.SetQuirks(shop.instance(1), sim.Quirks{DeadHost: true})
		w.run(0, "kill", "shop", "--yes", "--wait").wantFaster(90)
		shop.wantCleared()
	})
}

func TestAnAdminsLockIsReportedAndNotRetried(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		instance := shop.instance(0, locked)
		volume := shop.volume(0, link(cloud.AttachedTo, instance))
		w.sim.SetQuirks(instance, sim.Quirks{AdminLock: true})
		r := w.run(4, "kill", "shop", "--yes", "--wait", "--unlock")
		r.wantItem(instance, plan.ReasonRequested, plan.Failed)
		r.wantItem(volume, plan.ReasonRequested, plan.Blocked)
		if n := w.changesTo(instance) + w.changesTo(volume); n != 1 {
			t.Errorf("%d changes were sent, want the one unlock", n)
		}
	})
}

func TestOneSlowServerHoldsUpOnlyWhatDependsOnIt(t *testing.T) {
	slowFirst := func(r cloud.Resource) time.Duration {
		if r.Tags["juju-machine-id"] == "shop-machine-0" && r.Kind == cloud.Instance {
			return 10 * time.Minute
		}
		return 5 * time.Second
	}
	onBothClouds(t, sim.Options{DeleteTime: slowFirst}, func(w *world) {
		shop := w.model("shop").deploy(3)
		r := w.run(4, "kill", "shop", "--yes", "--wait", "--timeout", "1m")
		r.wantItem(shop.first(cloud.Instance), plan.ReasonRequested, plan.Timeout)
		w.wantGone(shop.all[4:]...)
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestAVolumeThatIsMadeAgainIsFoundByALaterPass(t *testing.T) {
	for name, endless := range map[string]bool{"while its instance runs": false, "for ever": true} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{DeleteTime: taking(10 * time.Second)}, func(w *world) {
				shop := w.model("shop")
				instance := shop.instance(0)
				shop.volume(0)
				var making sync.Mutex
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					if call.Changing && call.Kind == cloud.Volume && (endless || w.exists(instance)) {
						making.Lock()
						defer making.Unlock()
						shop.volume(len(shop.all))
					}
					return sim.NoFault
				})
				if !endless {
					w.run(0, "kill", "shop", "--yes", "--wait")
					shop.wantCleared()
					return
				}
				r := w.run(4, "kill", "shop", "--yes", "--wait")
				r.wantFaster(60)
				wantText(w.t, r.wantItem(shop.all[len(shop.all)-1], plan.ReasonRequested, plan.Failed).Detail, "keeps making")
			})
		})
	}
}

func TestASoftDeletedServerIsNotGone(t *testing.T) {
	simulate(t, sim.Options{SoftDelete: true}, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.sim.Intercept(deny("POST servers forceDelete"))
		w.run(4, "kill", "shop", "--yes", "--wait")
		if !w.exists(shop.first(cloud.Instance)) {
			t.Fatal("the scene is wrong: the server is gone")
		}
		// Without the journal, only its port and volume lead to it.
		t.Setenv("XDG_STATE_HOME", t.TempDir())
		w.sim.Intercept(nil)
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestADownCellMakesNoOrphansAndNoGhosts(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop, gone := w.model("shop").deploy(2), w.model("gone").deploy(1)
		c := w.controller(lab)
		c.AddModel(shop.record)
		hidden := shop.first(cloud.Instance)
		w.sim.SetQuirks(hidden, sim.Quirks{DownCell: true})
		w.sim.SetQuirks(gone.first(cloud.Instance), sim.Quirks{DownCell: true})

		if r := w.run(1, "status"); len(r.Findings) != 1 || r.Findings[0].Kind != plan.FindingLeaked || len(r.deletions()) > 0 {
			t.Errorf("the findings are %+v", r.Findings)
		}
		w.run(1, "sweep", "--yes", "--include", "ghosts,unrecorded")
		w.wantNoChange()

		w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantStanding(shop.all[:4]...)
		wantNoJujuChange(t, c)
	})
}

func TestRefusalsAreReportedAndNotRetried(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop").deploy(1)
		rest := slices.Clone(shop.all)
		port := shop.port("abcd1234")
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Kind == cloud.Snapshot || (call.Changing && slices.Contains(call.IDs, port.ID)) {
				return sim.Forbidden
			}
			return sim.NoFault
		})
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantGone(rest...)
		wantText(t, r.wantItem(port, plan.ReasonRequested, plan.Failed).Detail, "forbidden")
		if !slices.Equal(r.Scopes[0].Unread, []cloud.Kind{cloud.Snapshot}) || r.Run.Confirmed || w.changesTo(port) != 1 {
			t.Errorf("unread %v, confirmed %v, %d deletes of the port", r.Scopes[0].Unread, r.Run.Confirmed, w.changesTo(port))
		}
	})
}

func TestAnInstanceStaysWhileWhatItWouldTakeAlongIsUnread(t *testing.T) {
	for _, kind := range []cloud.Kind{cloud.Port, cloud.Volume} {
		onBothClouds(t, sim.Options{}, func(w *world) {
			instance := w.model("shop").instance(0)
			w.add(cloud.Volume, "", link(cloud.DiesWith, instance))
			w.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Kind == kind {
					return sim.Forbidden
				}
				return sim.NoFault
			})
			w.run(1, "kill", "shop", "--yes", "--wait")
			w.wantNoChange()
		})
	}
}

func TestEveryWireFaultIsSurvived(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"throttle": sim.Throttle, "500": sim.ServerError, "503": sim.Unavailable, "reset before": sim.ResetBefore,
		"reset after": sim.ResetAfter, "hang": sim.Hang, "truncated": sim.Truncate, "proxy page": sim.ProxyPage,
		"proxy 404": sim.ProxyNotFound, "foreign link": sim.ForeignNextLink,
	} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{PageSize: 3}, func(w *world) {
				shop, other := w.model("shop").deploy(2), w.model("other").deploy(1)
				var struck sync.Map
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					if _, again := struck.LoadOrStore(call.Action, true); again || call.Kind == "" {
						return sim.NoFault
					}
					return fault
				})
				w.run(0, "kill", "shop", "--yes", "--wait")
				shop.wantCleared()
				w.wantStanding(other.all...)
				if slices.ContainsFunc(w.sim.Calls(), func(call sim.Call) bool { return call.Stray }) {
					w.t.Error("a request followed a link to another host")
				}
			})
		})
	}
}

func TestAProxysPageIsNeverSuccess(t *testing.T) {
	for _, fault := range []sim.Fault{sim.ProxyPage, sim.ProxyNotFound, sim.Hang} {
		onBothClouds(t, sim.Options{}, func(w *world) {
			shop := w.model("shop").deploy(1)
			broken := make(chan struct{})
			breakIt := sync.OnceFunc(func() { close(broken) })
			w.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Changing {
					breakIt()
				}
				select {
				case <-broken:
					return fault
				default:
					return sim.NoFault
				}
			})
			w.run(4, "kill", "shop", "--yes", "--wait", "--timeout", "5m").wantFaster(301)
			w.wantStanding(shop.all...)
		})
	}
}

func TestATokenThatExpiresMidRunIsRenewed(t *testing.T) {
	simulate(t, sim.Options{TokenLifetime: 20 * time.Second, DeleteTime: taking(time.Minute)}, func(w *world) {
		shop := w.model("shop").deploy(2)
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}
