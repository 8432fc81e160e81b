package e2e

import (
	"context"
	"os"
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

func detached(r *cloud.Resource) { r.Links = nil }

// pauses are the ways in which time passes between a look and a delete. Each runs a kill to its end.
var pauses = map[string]func(w *world, m *model, meanwhile func()) *result{
	"a saved plan": func(w *world, m *model, meanwhile func()) *result {
		saved := w.file("plan.json", "")
		w.run(0, "plan", m.uuid, "--save", saved)
		meanwhile()
		w.try("kill", "--plan", saved, "--yes", "--wait")
		return w.try("kill", "--plan", saved, "--yes", "--wait")
	},
	"a prompt": func(w *world, m *model, meanwhile func()) *result {
		w.answering("y", meanwhile)
		return w.try("kill", m.uuid, "--wait")
	},
	"a refused run": func(w *world, m *model, meanwhile func()) *result {
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Changing, sim.Forbidden) })
		w.run(4, "kill", m.uuid, "--yes", "--wait")
		w.sim.Intercept(nil)
		meanwhile()
		return w.try("kill", m.uuid, "--yes", "--wait")
	},
	"an interrupted run": func(w *world, m *model, meanwhile func()) *result {
		ctx, interrupt := context.WithCancel(w.t.Context())
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Changing {
				interrupt()
			}
			return faultIf(call.Changing, sim.Hang)
		})
		w.runIn(ctx, 130, "kill", m.uuid, "--yes", "--wait")
		interrupt()
		w.sim.Intercept(nil)
		meanwhile()
		time.Sleep(time.Minute)
		w.try("kill", m.uuid, "--yes", "--wait")
		return w.try("kill", m.uuid, "--yes", "--wait")
	},
	"a throttled delete": func(w *world, m *model, meanwhile func()) *result {
		w.throttleFor(35*time.Second, meanwhile)
		w.try("kill", m.uuid, "--yes", "--wait")
		return w.try("kill", m.uuid, "--yes", "--wait")
	},
	"a slow survey": func(w *world, m *model, meanwhile func()) *result {
		w.slowSurvey(meanwhile, noFault)
		return w.try("kill", m.uuid, "--yes", "--wait")
	},
}

// machineParts is a server with an untagged port and disk of its own.
type machineParts struct{ server, port, disk cloud.Ref }

func (m *model) withParts() machineParts {
	server := m.instance(0)
	portLink, portName := cloud.DiesWith, ""
	if m.w.cloud == "openstack" {
		portLink, portName = cloud.BoundTo, "juju-"+m.suffix()+"-"+m.name+"-0_ext-port"
	}
	return machineParts{server, m.w.add(cloud.Port, portName, link(portLink, server)), m.w.add(cloud.Volume, "disk", link(cloud.DiesWith, server))}
}

func TestWhatChangesBetweenTheLookAndTheDeleteIsHonoured(t *testing.T) {
	for name, c := range map[string]struct {
		// change returns what must outlast the kill.
		change      func(*world, machineParts) cloud.Ref
		serverStays bool
	}{
		"a port is detached and renamed": {change: func(w *world, p machineParts) cloud.Ref {
			w.sim.Update(p.port, func(r *cloud.Resource) { r.Links, r.Name = nil, "rescued" })
			return p.port
		}},
		"a port is detached": {change: func(w *world, p machineParts) cloud.Ref { w.sim.Update(p.port, detached); return p.port }},
		"a disk is detached": {change: func(w *world, p machineParts) cloud.Ref { w.sim.Update(p.disk, detached); return p.disk }},
		"a disk is to outlive its server": {change: func(w *world, p machineParts) cloud.Ref {
			w.sim.Update(p.disk, func(r *cloud.Resource) { r.Links = []cloud.Link{{Type: cloud.AttachedTo, To: p.server}} })
			return p.disk
		}},
		"a disk is protected": {serverStays: true, change: func(w *world, p machineParts) cloud.Ref {
			w.sim.Update(p.disk, tag("reaper-keep", "true"))
			return p.disk
		}},
		"a protected disk is attached": {serverStays: true, change: func(w *world, p machineParts) cloud.Ref {
			return w.add(cloud.Volume, "precious", tag("reaper-keep", "true"), link(cloud.DiesWith, p.server))
		}},
		"another model's disk is attached": {serverStays: true, change: func(w *world, p machineParts) cloud.Ref {
			return w.model("other").volume(0, link(cloud.DiesWith, p.server))
		}},
		"the server is protected": {serverStays: true, change: func(w *world, p machineParts) cloud.Ref {
			w.sim.Update(p.server, tag("reaper-keep", "true"))
			return p.disk
		}},
	} {
		for during, pause := range pauses {
			t.Run(name+" during "+during, func(t *testing.T) {
				onBothClouds(t, sim.Options{RetryAfter: 35 * time.Second}, func(w *world) {
					shop := w.model("shop")
					parts, spared := shop.withParts(), make(chan cloud.Ref, 1)
					r := pause(w, shop, func() { spared <- c.change(w, parts) })
					if ref := <-spared; !w.exists(ref) {
						w.t.Errorf("%s is gone:\n%s", ref, r.stdout)
					}
					if w.exists(parts.server) != c.serverStays || (r.code == 4) != c.serverStays {
						w.t.Errorf("exit %d, and the server exists: %v\n%s", r.code, w.exists(parts.server), r.stdout)
					}
				})
			})
		}
	}
}

func TestPartsThatNobodyTouchesGoAfterEveryPause(t *testing.T) {
	for during, pause := range pauses {
		t.Run(during, func(t *testing.T) {
			onBothClouds(t, sim.Options{RetryAfter: 35 * time.Second}, func(w *world) {
				shop := w.model("shop")
				parts := shop.withParts()
				if r := pause(w, shop, func() {}); r.code != 0 {
					w.t.Errorf("exit %d:\n%s", r.code, r.stdout)
				}
				w.wantGone(parts.server, parts.port, parts.disk)
			})
		})
	}
}

func TestAnEditedPlanProvesNothing(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop, saved := w.model("shop"), w.file("plan.json", "")
		parts, strangers := shop.withParts(), w.add(cloud.Port, "")
		w.sim.Update(parts.port, named(""))
		w.run(0, "plan", shop.uuid, "--save", saved)
		w.must(os.WriteFile(saved, []byte(strings.ReplaceAll(w.read(saved), parts.port.ID, strangers.ID)), 0o600))
		w.Remove(parts.server)
		w.try("kill", "--plan", saved, "--yes", "--wait")
		w.wantStanding(strangers)
	})
}

func TestAYesCoversOnlyWhatWasShownToGo(t *testing.T) {
	for _, command := range []string{"kill", "sweep"} {
		t.Run(command, func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				w.controller(lab)
				shop := w.model("shop")
				kept, unshown := shop.volume(0, tag("reaper-keep", "true")), make(chan cloud.Ref, 1)
				shop.instance(0)
				w.answering("y", func() {
					w.sim.Update(kept, tag("reaper-keep", "false"))
					unshown <- shop.volume(1)
				})
				args := map[string][]string{"kill": {"kill", shop.uuid, "--wait"}, "sweep": {"sweep", "--wait"}}[command]
				if r := w.try(args...); command == "kill" && r.code != 4 {
					w.t.Errorf("exit %d with volumes left", r.code)
				}
				w.wantStanding(kept, <-unshown)
			})
		})
	}
}

func TestJujuIsNotToldOverWhatHasChangedSinceThePlan(t *testing.T) {
	for name, meanwhile := range map[string]func(*world, *jujusim.Controller, *model){
		"a new protected volume": func(_ *world, _ *jujusim.Controller, m *model) { m.volume(7, tag("reaper-keep", "true")) },
		"a new locked server":    func(_ *world, _ *jujusim.Controller, m *model) { m.instance(7, locked) },
		"a new server with a protected disk": func(w *world, _ *jujusim.Controller, m *model) {
			w.add(cloud.Volume, "precious", tag("reaper-keep", "true"), link(cloud.DiesWith, m.instance(7)))
		},
		"a newly recorded volume of another model's": func(w *world, c *jujusim.Controller, m *model) {
			volume := w.model("other").volume(0)
			c.Update(m.uuid, func(m *jujusim.Model) {
				m.Volumes = append(m.Volumes, plan.RecordedVolume{ID: "9", ProviderID: volume.ID})
			})
		},
		"a block": func(_ *world, c *jujusim.Controller, m *model) {
			c.Update(m.uuid, func(m *jujusim.Model) { m.Blocks = []string{"destroy-model"} })
		},
		"a consumer": func(w *world, c *jujusim.Controller, m *model) {
			consumer := w.model("consumer")
			offerTo(m, consumer, 1, "joined")
			c.AddModel(consumer.record)
			c.Update(m.uuid, func(model *jujusim.Model) { model.Offers = m.record.Offers })
		},
		"a migration": func(_ *world, c *jujusim.Controller, m *model) {
			c.Update(m.uuid, func(m *jujusim.Model) { m.Migrating = true })
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{DeleteTime: taking(2 * time.Second)}, func(w *world) {
				c, shop := w.controller(lab), w.model("shop").deploy(1)
				c.AddModel(shop.record)
				w.beforeFirstChange(func() { meanwhile(w, c, shop) })
				r := w.run(4, "kill", "shop", "--yes", "--wait")
				wantNoJujuChange(t, c)
				wantText(t, r.model(shop.uuid).Detail, "Juju is not told")
			})
		})
	}
}

func TestJujuIsToldOnlyOnceTheInstancesAreGone(t *testing.T) {
	for _, flags := range [][]string{{"--wait"}, nil} {
		simulate(t, sim.Options{DeleteTime: taking(15 * time.Second)}, func(w *world) {
			c, shop := w.controller(lab), w.model("shop").deploy(2)
			c.AddModel(shop.record)
			var told atomic.Bool
			c.Intercept(func(call jujusim.Call) jujusim.Fault {
				if call.Changes() && !told.Swap(true) && slices.ContainsFunc(w.Resources(), func(r cloud.Resource) bool { return r.Kind == cloud.Instance }) {
					t.Errorf("%v: Juju was told while an agent was up", flags)
				}
				return jujusim.Fault{}
			})
			if w.run(0, append([]string{"kill", "shop", "--yes"}, flags...)...); !told.Load() {
				t.Error("Juju was never told")
			}
		})
	}
}

func TestACallToJujuThatFailsAndWorkedIsNoFailure(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(lab), w.model("shop").deploy(1)
		c.AddModel(shop.record)
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Changes() {
				c.RemoveModel(shop.uuid)
			}
			return faultIf(call.Changes(), jujusim.Fault{Message: "database not found"})
		})
		if m := w.run(0, "kill", "shop", "--yes", "--wait").model(shop.uuid); m.Outcome != plan.Gone {
			t.Errorf("the model is %+v", m)
		}
	})
}

func TestTheSecondOfTwoKillsKnowsWhatTheFirstErased(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		shop := w.model("shop")
		parts := shop.withParts()
		// The second has signed in when the first deletes the server, and fails at its port.
		var began, firstEnded atomic.Bool
		ended := make(chan struct{})
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Listing && !began.Load() {
				<-ended
			}
			return faultIf(call.Action == "DELETE ports" && !firstEnded.Load(), sim.Forbidden)
		})
		time.AfterFunc(time.Second, func() {
			began.Store(true)
			w.try("kill", shop.uuid, "--yes")
			firstEnded.Store(true)
			close(ended)
		})
		w.run(0, "kill", shop.uuid, "--yes", "--wait")
		w.wantGone(parts.server, parts.port)
	})
}

func TestAJournalThatCannotBeReadStopsEverythingButAStatus(t *testing.T) {
	rewrite := func(edit func(string) string) func(*world, string) {
		return func(w *world, path string) { w.must(os.WriteFile(path, []byte(edit(w.read(path))), 0o600)) }
	}
	dangle := func(w *world, path string) {
		w.must(os.RemoveAll(path))
		w.must(os.Symlink(path+"-unmounted", path))
	}
	for name, spoil := range map[string]func(*world, string){
		"newer":           rewrite(func(text string) string { return strings.ReplaceAll(text, `"format":1`, `"format":2`) }),
		"damaged":         rewrite(func(text string) string { return strings.Replace(text, `"event":"planned"`, `"event"`, 1) }),
		"beheaded":        rewrite(func(text string) string { return text[strings.Index(text, "\n")+1:] }),
		"not a journal":   rewrite(func(string) string { return "\x1f\x8b\x08" }),
		"dangling file":   dangle,
		"dangling folder": func(w *world, path string) { dangle(w, filepath.Dir(filepath.Dir(path))) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				shop := w.model("shop")
				parts := shop.withParts()
				w.sim.Intercept(deny("DELETE ports"))
				w.run(4, "kill", shop.uuid, "--yes", "--wait")
				w.sim.Intercept(nil)
				spoil(w, w.journals()[0])
				for _, args := range [][]string{{"kill", shop.uuid, "--yes", "--wait"}, {"wait", shop.uuid}, {"plan", shop.uuid, "--check"}} {
					wantText(t, w.run(1, args...).stdout, "cannot read the journal")
				}
				wantText(t, w.run(0, "status").stdout, "cannot read the journal")
				w.wantStanding(parts.port)
			})
		})
	}
}

func TestTimesAreJudgedByTheCloudsClock(t *testing.T) {
	// The client is three hours ahead.
	onBothClouds(t, sim.Options{Skew: -3 * time.Hour}, func(w *world) {
		c, live, gone, old := w.controller(lab), w.model("live"), w.model("gone"), w.model("old")
		live.age, gone.age = time.Minute, time.Minute
		c.AddModel(live.deploy(1).record)
		gone.deploy(1)
		held := old.instance(0, tag("reaper-keep", time.Now().Add(-2*time.Hour).UTC().Format(time.RFC3339)))
		taken := old.instance(1)
		w.run(0, "sweep", "--yes", "--wait", "--older-than", "2h", "--ttl", "2h", "--match", "live", "--account", w.account)
		w.wantStanding(slices.Concat(live.all, gone.all, []cloud.Ref{held})...)
		w.wantGone(taken)
	})
}

func TestTheRulesOfAGroupThatAStrangerHasJoinedStay(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2", DeleteTime: taking(40 * time.Second)}, func(w *world) {
		shop := w.model("shop")
		a := shop.group("")
		b := shop.group("-0", link(cloud.RuleNames, a))
		w.sim.Update(a, link(cloud.RuleNames, b))
		shop.instance(0, link(cloud.MemberOf, a), link(cloud.MemberOf, b))
		w.beforeFirstChange(func() { w.add(cloud.Instance, "stranger", link(cloud.MemberOf, a)) })
		w.run(4, "kill", shop.uuid, "--yes", "--wait")
		w.wantStanding(a)
	})
}
