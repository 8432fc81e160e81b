package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var (
	lab      = jujusim.Options{}
	versions = []string{"2.9.47", "3.6.14", "4.0.12"}
)

func wantForgotten(t *testing.T, c *jujusim.Controller, models ...*model) {
	t.Helper()
	for _, m := range models {
		if _, listed := c.Model(m.uuid); listed {
			t.Errorf("Juju still has %s", m.name)
		}
		m.wantCleared()
	}
}

func TestKillFinishesJujusSideWithoutAHook(t *testing.T) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			onBothClouds(t, sim.Options{DeleteTime: taking(5 * time.Second)}, func(w *world) {
				c := w.controller(jujusim.Options{Version: version, LaunchDelay: 15 * time.Second, TeardownDelay: time.Second})
				shop, other := w.model("shop").deploy(2), w.model("other").deploy(1)
				shop.pending(2)
				shop.record.Machines = append(shop.record.Machines, plan.Machine{ID: "3", Type: plan.ManualMachine, InstanceID: "manual:192.0.2.40"})
				shop.record.Consumed = []string{"prometheus"}
				c.AddModel(shop.record)
				c.AddModel(other.record)
				c.Update(shop.uuid, func(m *jujusim.Model) { m.ConsumedDying = true })

				r := w.run(0, "kill", "shop", "--yes", "--wait")
				time.Sleep(time.Minute) // nothing may land after the exit
				wantForgotten(w.t, c, shop)
				w.wantStanding(other.all...)
				if hooks := c.Hooks(); len(hooks) > 0 || r.model(shop.uuid).Outcome != plan.Gone {
					w.t.Errorf("hooks %+v; the record is %q", hooks, r.model(shop.uuid).Outcome)
				}
				w.run(0, "kill", "shop", "--yes", "--wait")
			})
		})
	}
}

func TestALingeringRecordIsDroppedOnlyOverACleanCloud(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c := w.controller(lab)
		shop := w.model("shop").deploy(1)
		vip := w.add(cloud.Port, "vip", link(cloud.MemberOf, shop.all[0]))
		c.AddModel(shop.record)
		c.Update(shop.uuid, func(m *jujusim.Model) { m.Linger = true })
		r := w.run(4, "kill", "shop", "--yes", "--wait")
		r.wantFaster(30)
		if _, listed := c.Model(shop.uuid); !listed || !r.model(shop.uuid).Left {
			t.Errorf("the record was dropped, or is not reported: %+v", r.model(shop.uuid))
		}
		w.Remove(vip)
		w.run(0, "kill", "shop", "--yes", "--wait")
		wantForgotten(t, c, shop)
	})
}

func TestJujuIsNotToldWhileItWouldDeleteSomethingKept(t *testing.T) {
	for name, scene := range map[string]func(*model) (cloud.Ref, []string){
		"protected volume": func(m *model) (cloud.Ref, []string) { return m.volume(9, tag("reaper-keep", "1")), nil },
		"locked instance":  func(m *model) (cloud.Ref, []string) { return m.instance(9, locked), nil },
		"recorded, but released": func(m *model) (cloud.Ref, []string) {
			return m.storage(9, released), nil
		},
		"recorded, but another model's": func(m *model) (cloud.Ref, []string) {
			return m.storage(9, tag("juju-model-uuid", otherUUID)), nil
		},
		"release refused": func(m *model) (cloud.Ref, []string) {
			m.w.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Changing && (call.Action == "CreateTags" || call.Kind == cloud.Volume) {
					return sim.Forbidden
				}
				return sim.NoFault
			})
			return m.first(cloud.Volume), []string{"--keep-storage"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				c := w.controller(lab)
				shop := w.model("shop").deploy(1)
				kept, args := scene(shop)
				c.AddModel(shop.record)
				r := w.run(4, append([]string{"kill", "shop", "--yes", "--wait"}, args...)...)
				wantText(w.t, r.model(shop.uuid).Detail, "not told", kept.ID)
				wantNoJujuChange(w.t, c)
				w.wantStanding(kept)
				w.wantGone(shop.first(cloud.Instance))
			})
		})
	}
}

func TestReleasedStorageIsNotEntrustedToJuju4(t *testing.T) {
	for version, code := range map[string]int{"3.6.14": 0, "4.0.12": 4} {
		simulate(t, openStack, func(w *world) {
			c := w.controller(jujusim.Options{Version: version})
			shop := w.model("shop").deploy(1)
			c.AddModel(shop.record)
			w.run(code, "kill", "shop", "--yes", "--wait", "--keep-storage")
			w.run(code, "kill", "shop", "--yes", "--wait", "--keep-storage")
			if _, listed := c.Model(shop.uuid); listed != (code != 0) || !w.exists(shop.first(cloud.Volume)) {
				t.Errorf("%s: listed %v, volume kept %v", version, listed, w.exists(shop.first(cloud.Volume)))
			}
		})
	}
}

func offerTo(m, consumer *model, relation int, state string) {
	m.record.Offers = append(m.record.Offers, plan.Offer{Name: fmt.Sprint("db", relation), Connected: 1,
		Connections: []plan.Connection{{ConsumerUUID: consumer.uuid, RelationID: relation, Status: state}}})
	consumer.record.Consumed = append(consumer.record.Consumed, fmt.Sprint("db", relation))
}

func TestModelsThatHoldEachOthersOffers(t *testing.T) {
	scene := func(w *world, otherLife string) (c *jujusim.Controller, a, b *model) {
		c, a, b = w.controller(lab), w.model("a").deploy(1), w.model("b").deploy(1)
		offerTo(a, b, 7, "joining")
		offerTo(b, a, 8, "joined")
		gone := w.model("long-gone")
		gone.group("") // which tells whose controller to ask
		offerTo(a, gone, 9, "joined")
		a.record.Life, b.record.Life = "dying", otherLife
		c.AddModel(a.record)
		c.AddModel(b.record)
		return c, a, b
	}
	t.Run("both", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, a, b := scene(w, "alive")
			w.run(0, "kill", "a", "b", "--yes", "--wait")
			wantForgotten(t, c, a, b)
		})
	})
	t.Run("dying and dead consumers block nothing", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, a, b := scene(w, "dying")
			w.run(0, "kill", "a", "--yes", "--wait")
			wantForgotten(t, c, a)
			w.wantStanding(b.all...)
		})
	})
	t.Run("a live consumer", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			c, a, b := scene(w, "alive")
			w.run(3, "kill", "a", "--yes", "--wait").wantRefusal(plan.ReasonOffer, "offer db7", b.uuid, "relation 7", "--break-offers")
			w.wantNoChange()
			w.run(0, "kill", "a", "--yes", "--wait", "--break-offers")
			wantForgotten(t, c, a)
			w.wantStanding(b.all...)
		})
	})
	t.Run("a consumer on another controller", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			a, far := w.model("a").deploy(1), w.model("far")
			far.controller = otherUUID
			offerTo(a, far.deploy(1), 7, "joined")
			w.controller(lab).AddModel(a.record)
			w.run(3, "kill", "a", "--yes").wantRefusal(plan.ReasonOffer, far.uuid)
			w.wantNoChange()
		})
	})
}

func TestOneRefusalStopsEveryModel(t *testing.T) {
	for reason, spoil := range map[plan.Reason]func(*jujusim.Controller, *model) []string{
		plan.ReasonBlocked: func(_ *jujusim.Controller, m *model) []string {
			m.record.Blocks = []string{"destroy-model"}
			return nil
		},
		plan.ReasonProtected: func(*jujusim.Controller, *model) []string { return []string{"ci-2", "--protect", "ci-2"} },
		plan.ReasonMigrating: func(_ *jujusim.Controller, m *model) []string { m.record.Migrating = true; return nil },
		plan.ReasonController: func(_ *jujusim.Controller, m *model) []string {
			m.instance(5, tag("juju-is-controller", "true"))
			return nil
		},
		plan.ReasonWrongProject: func(_ *jujusim.Controller, m *model) []string {
			for _, ref := range m.all {
				m.w.Remove(ref)
			}
			return nil
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			onBothClouds(t, sim.Options{}, func(w *world) {
				c := w.controller(lab)
				c.AddModel(w.model("ci-1").deploy(1).record)
				second := w.model("ci-2").deploy(1)
				args := spoil(c, second)
				c.AddModel(second.record)
				r := w.run(3, append([]string{"kill", "ci-*", "--yes"}, args...)...)
				r.wantRefusal(reason, second.uuid)
				if len(r.deletions()) > 0 {
					w.t.Errorf("the refused plan still deletes %v", r.deletions())
				}
				w.wantNoChange()
			})
		})
	}
}

func TestAccountVouchesForTheProjectButNotForAnotherCloud(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c := w.controller(lab)
		here, away := w.model("here"), w.model("away")
		here.recordMachine(0, vanishedServer.ID)
		away.recordMachine(0, "i-0123456789abcdef0")
		away.record.Provider, away.record.Cloud, away.record.Region = "ec2", "aws", "eu-west-1"
		c.AddModel(here.record)
		c.AddModel(away.record)
		wantText(t, w.run(1, "kill", "away", "--yes", "--account", w.account).stderr, "cloud aws", "no credentials")
		w.run(3, "kill", "away", "--yes", "--account", w.account, "--cloud", "openstack").wantRefusal(plan.ReasonWrongProject, "eu-west-1")
		w.wantNoChange()
		w.run(0, "kill", "here", "--yes", "--wait", "--account", w.account)
		wantForgotten(t, c, here)
	})
}

func TestAControllerThatDoesNotAnswer(t *testing.T) {
	for name, silence := range map[string]func(*jujusim.Controller){
		"down": func(c *jujusim.Controller) { _ = c.SetDown(true) },
		"hung": func(c *jujusim.Controller) { c.SetHung(true) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, shop := w.controller(lab), w.model("shop").deploy(1)
				c.AddModel(shop.record)
				silence(c)
				w.run(1, "kill", "shop", "--yes", "--wait")
				w.run(1, "wait", "shop")
				w.run(1, "kill", shop.uuid, "--yes", "--wait")
				w.wantNoChange()
				w.run(0, "kill", shop.uuid, "--yes", "--wait", "--no-juju").wantFaster(30)
				shop.wantCleared()

				w.must(c.SetDown(false))
				c.SetHung(false)
				w.run(0, "kill", "shop", "--yes", "--wait")
				wantForgotten(t, c, shop)
			})
		})
	}
}

func TestGuardsThatCannotBeReadStopTheKill(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c := w.controller(lab)
		c.AddModel(w.model("shop").deploy(1).record)
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Facade == "Block" {
				return jujusim.Fault{Code: "try again", Message: "try again"}
			}
			return jujusim.Fault{}
		})
		w.run(1, "kill", "shop", "--yes")
		w.wantNoChange()
	})
}

func TestAllModels(t *testing.T) {
	scene := func(w *world) (c *jujusim.Controller, own, hosted, foreign *model) {
		c, own, hosted, foreign = w.controller(lab), w.model("controller"), w.model("shop").deploy(1), w.model("foreign")
		own.machine(0, tag("juju-is-controller", "true"))
		own.record.IsController, foreign.controller = true, otherUUID
		c.AddModel(own.record)
		c.AddModel(hosted.record)
		return c, own, hosted, foreign.deploy(1)
	}
	t.Run("hosted only", func(t *testing.T) {
		onBothClouds(t, sim.Options{}, func(w *world) {
			c, own, hosted, foreign := scene(w)
			w.run(0, "kill", "-c", "lab", "--all-models", "--yes", "--wait")
			wantForgotten(w.t, c, hosted)
			w.wantStanding(append(own.all, foreign.all...)...)
		})
	})
	t.Run("with the controller", func(t *testing.T) {
		onBothClouds(t, sim.Options{}, func(w *world) {
			c, own, hosted, foreign := scene(w)
			w.beforeFirstChange(func() { w.must(c.SetDown(true)) })
			args := []string{"kill", "-c", "lab", "--all-models", "--kill-controller", "--yes", "--wait"}
			w.run(0, args...)
			own.wantCleared()
			hosted.wantCleared()
			w.wantStanding(foreign.all...)
			wantNoJujuChange(w.t, c)
			if first := w.sim.Changes()[0]; first.Ref != own.all[0] {
				w.t.Errorf("the first change is to %s, not to the controller", first.Ref)
			}
			w.run(0, args...)
		})
	})
	t.Run("by UUID with no client", func(t *testing.T) {
		simulate(t, openStack, func(w *world) {
			hosted, foreign := w.model("shop").deploy(1), w.model("foreign")
			foreign.controller = otherUUID
			foreign.deploy(1)
			w.run(0, "kill", "-c", labUUID, "--all-models", "--yes", "--wait")
			hosted.wantCleared()
			w.wantStanding(foreign.all...)
		})
	})
}

func TestWaitAlsoWaitsForTheRecordAndPendingMachines(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, shop := w.controller(jujusim.Options{LaunchDelay: 12 * time.Second}), w.model("shop")
		c.AddModel(shop.record)
		if m := w.run(4, "wait", "shop", "--timeout", "1m").model(shop.uuid); !m.Left {
			t.Errorf("the record is not reported: %+v", m)
		}
		shop.pending(0)
		c.AddModel(shop.record)
		time.AfterFunc(3*time.Second, func() { c.RemoveModel(shop.uuid) })
		r := w.run(4, "wait", "shop", "--timeout", "1m")
		if !slices.ContainsFunc(r.Resources, func(item plan.Item) bool { return item.Kind == cloud.Instance && item.Left }) {
			t.Errorf("the instance that landed after the record went is not reported: %s", r.stdout)
		}
		w.wantNoChange()
	})
}

// statusFile is the output of "juju status --format json" for a model.
func statusFile(m *model, machines ...plan.Machine) string {
	entries := map[string]any{}
	for _, machine := range machines {
		entries[machine.ID] = map[string]any{"instance-id": machine.InstanceID, "juju-status": map[string]any{"current": "started"}}
	}
	text, err := json.Marshal(map[string]any{"machines": entries, "applications": map[string]any{}, "storage": map[string]any{},
		"model": map[string]any{"name": m.name, "type": "iaas", "cloud": "stratus", "region": m.w.region(), "version": "3.6.14"}})
	m.w.must(err)
	return m.w.file("status.json", string(text))
}

func TestASavedStatusIsBoundThroughItsInstancesAndNotItsName(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop, namesake := w.model("shop").deploy(1), w.model("shop", "alice").deploy(1)
		bare := shop.machine(1, untagged)
		file := statusFile(shop, shop.record.Machines...)
		if r := w.run(0, "plan", namesake.uuid, "--record", file); slices.Contains(r.deletions(), bare) {
			w.t.Error("the file was bound to the namesake")
		}
		mixed := statusFile(shop, shop.record.Machines[1], plan.Machine{ID: "0", InstanceID: shop.first(cloud.Instance).ID},
			plan.Machine{ID: "2", InstanceID: namesake.first(cloud.Instance).ID})
		if r := w.run(0, "plan", shop.uuid, "--record", mixed); slices.Contains(r.deletions(), bare) || len(r.Warnings) == 0 {
			w.t.Errorf("a file whose instances disagree proved something: %s", r.stdout)
		}
		if item := w.run(0, "kill", shop.uuid, "--yes", "--wait", "--record", file).item(bare); item.Evidence != plan.EvidenceRecord {
			w.t.Errorf("the untagged instance is %+v", item)
		}
		shop.wantCleared()
		w.wantStanding(namesake.all...)
	})
}
