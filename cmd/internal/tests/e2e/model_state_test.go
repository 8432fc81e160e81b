package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func onEveryCloudsSimulator(t *testing.T, test func(*world)) {
	t.Helper()
	onBothClouds(t, sim.Options{}, test)
	t.Run("lxd", func(t *testing.T) { onLXD(t, test) })
}

// expiring returns a live model of one machine and its volume, with four hours to live.
func (w *world) expiring(c *jujusim.Controller, name string) *model {
	m := w.model(name)
	m.record.Tags = map[string]string{"reaper-ttl": "4h"}
	if w.cloud == "lxd" {
		server := m.machine(0)
		m.storage(0, usedBy(server), tag("reaper-ttl", "4h"))
		m.profile("", usedBy(server))
	} else {
		server := m.machine(0, link(cloud.MemberOf, m.group("")), tag("reaper-ttl", "4h"))
		m.storage(0, usedBy(server), tag("reaper-ttl", "4h"))
	}
	if c != nil {
		c.AddModel(m.record)
	}
	return m
}

func TestOnlyUnkeepShortensAHold(t *testing.T) {
	onEveryCloudsSimulator(t, func(w *world) {
		shop := w.expiring(w.controller(jujusim.Options{}), "shop")
		w.run(0, "keep", "shop", "--for", "1d")
		w.run(0, "keep", "shop", "--forever", "--reason", "audit")
		later := shop.volume(1)
		r := w.run(0, "keep", shop.uuid, "--for", "7d")
		wantText(w.t, r.stderr, "held for ever", "reaper unkeep")
		wantText(w.t, w.tags()[later][plan.TagHold], "until=forever", "audit", shop.uuid)
		time.Sleep(8 * day)
		w.run(0, w.sweepByAge()...)
		shop.wantWhole()

		w.run(0, "unkeep", "shop")
		w.run(0, "keep", "shop", "--for", "1d")
		time.Sleep(2 * day)
		w.run(0, w.sweepByAge()...)
		shop.wantCleared()
	})
}

func TestTheLongestHoldFitsNeutron(t *testing.T) {
	value, err := rules.HoldValue(plan.Hold{Until: time.Now(), By: strings.Repeat("b", 99), Reason: strings.Repeat("r", 140)}, otherUUID)
	if length := len(plan.TagHold + "=" + value); err != nil || length != 255 {
		t.Errorf("the tag has %d characters: %v", length, err)
	}
}

// holdAndReplace has no controller, so the model's name goes with its container.
func holdAndReplace(w *world) {
	shop, namesake := w.model("shop"), w.model("shop", "another")
	first := shop.machine(0)
	profile, charms := shop.profile("", usedBy(first)), shop.profile("-db-3")
	others := namesake.profile("")
	before := w.tags()
	w.run(0, "keep", shop.uuid, "--no-juju", "--forever")
	if now := w.tags(); !maps.Equal(now[charms], before[charms]) || !maps.Equal(now[others], before[others]) {
		w.t.Errorf("the hold is on another profile than the model's: %v", now)
	}

	w.Remove(first)
	volume := shop.volume(0)
	w.run(3, "kill", shop.uuid, "--no-juju", "--yes").wantRefusal(plan.ReasonHeld)
	second := shop.machine(1, status("Stopped"))
	w.run(3, "kill", shop.uuid, "--no-juju", "--yes").wantRefusal(plan.ReasonHeld)
	w.wantStanding(second, volume)

	w.run(0, "unkeep", shop.uuid, "--no-juju")
	w.run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait")
	w.wantGone(second, volume, profile)
	w.wantStanding(others)
}

func TestAHoldOnLXDOutlivesEveryContainer(t *testing.T) { onLXD(t, holdAndReplace) }

func TestLabHoldOutlivesEveryContainerOnLXD(t *testing.T) {
	holdAndReplace(onLab(t, cloudtest.NewLXDLab(t)))
}

func TestAHoldThatOnlyAnUnreadProfileShowsStillHolds(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop").deployOnLXD(1)
		w.sim.Update(shop.first(cloud.Profile), tag(plan.TagHold, "until=forever;model="+shop.uuid))
		w.refuse(cloud.Profile)
		wantText(w.t, w.run(1, "kill", "shop", "--no-juju", "--yes", "--wait").stdout, "would show a hold")
		w.wantRunning(shop.all...)
	})
}

// importVolume moves a volume to another model as Juju does: only the UUID changes.
func (m *model) importVolume(from *model) {
	volume := from.first(cloud.Volume)
	for _, ref := range from.all {
		if ref.Kind == cloud.Instance {
			m.w.Remove(ref)
		}
	}
	m.w.sim.Update(volume, tag("juju-model-uuid", m.uuid))
	m.all = append(m.all, volume)
	m.record.Volumes = append(m.record.Volumes, plan.RecordedVolume{ID: "0", ProviderID: volume.ID})
}

func TestAnImportedVolumeBringsNoNoticeOrHoldAlong(t *testing.T) {
	onEveryCloudsSimulator(t, func(w *world) {
		c, h := w.controller(jujusim.Options{}), w.hook()
		old := w.expiring(c, "old")
		w.run(0, w.nightly()...)
		w.sim.Update(old.first(cloud.Volume), tag(plan.TagHold, "until=forever;model="+old.uuid))
		heir := w.model("heir")
		heir.record.Tags = old.record.Tags
		heir.machine(0, tag("reaper-ttl", "4h"))
		heir.importVolume(old)
		c.Update(old.uuid, func(m *jujusim.Model) { m.Machines, m.Volumes = nil, nil })
		c.AddModel(heir.record)

		time.Sleep(2 * day)
		w.run(0, w.nightly("heir")...)
		heir.wantWhole()
		h.want(w.t, "old due", "heir due")
		time.Sleep(2 * day)
		w.run(0, w.nightly("heir")...)
		heir.wantCleared()
	})
}

func TestAnImportedVolumeGivesItsNewModelNoEndAndNoAge(t *testing.T) {
	onEveryCloudsSimulator(t, func(w *world) {
		c := w.controller(jujusim.Options{})
		// On EC2 nothing tells a namesake's volume from the model's own.
		heir, namesake := w.model("heir"), w.model("shop", "again")
		heir.importVolume(w.expiring(nil, "old"))
		namesake.importVolume(w.expiring(nil, "shop"))
		c.AddModel(heir.record)
		c.AddModel(namesake.record)
		w.run(0, "sweep", heir.uuid, namesake.uuid, "--account", w.account, "--ttl-tags", "--ttl", "1d", "--match", "heir", "--yes", "--wait")
		heir.wantWhole()
		namesake.wantWhole()
		wantNoJujuChange(w.t, c)
	})
}

func TestASweepThatWasCutShortIsFinishedWithoutItsJournal(t *testing.T) {
	grace := []string{"--grace", "1d"}
	for name, c := range map[string]struct {
		listed        bool
		first, second []string
	}{
		"by its tag":            {listed: true, first: []string{"--ttl-tags"}, second: []string{"--ttl-tags"}},
		"after a grace":         {listed: true, first: append(grace, "--ttl-tags"), second: append(grace, "--ttl-tags")},
		"with no controller":    {first: append(grace, "--ttl-tags"), second: []string{"--ttl-tags"}},
		"by a name that it had": {first: []string{"--ttl", "2d", "--match", "shop"}, second: []string{"--ttl", "2d", "--match", "shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCloudsSimulator(t, func(w *world) {
				var lab *jujusim.Controller
				sweep := []string{"sweep", "--account", w.account, "--yes", "--wait"}
				if c.listed {
					lab = w.controller(jujusim.Options{})
					lab.Intercept(func(call jujusim.Call) jujusim.Fault {
						return faultIf(call.Changes(), jujusim.Fault{Message: "not now"})
					})
				}
				shop, bystander := w.expiring(lab, "shop"), w.model("blog").volume(0, tag("juju-controller-uuid", otherUUID))
				if slices.Contains(c.first, "--grace") {
					w.run(0, slices.Concat(sweep, c.first)...)
					time.Sleep(2 * day)
				}
				last := shop.first(cloud.Volume)
				if w.cloud != "lxd" {
					last = shop.first(cloud.SecurityGroup)
				}
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					isDelete := strings.HasPrefix(strings.ToLower(call.Action), "delete")
					return faultIf(isDelete && call.Kind == last.Kind, sim.Forbidden)
				})
				w.run(4, slices.Concat(sweep, c.first)...)
				w.wantGone(shop.first(cloud.Instance))

				w.sim.Intercept(func(sim.Call) sim.Fault { return sim.NoFault })
				w.forget()
				if c.listed {
					lab.Intercept(func(jujusim.Call) jujusim.Fault { return jujusim.Fault{} })
				}
				// A mark widens no policy, and overrides no protection.
				w.run(0, slices.Concat(sweep, []string{"--ttl", "1h", "--match", "other"})...)
				if !w.exists(last) {
					w.t.Fatalf("%s has gone too soon", last)
				}
				w.run(0, slices.Concat(sweep, c.second)...)
				shop.wantCleared()
				w.wantStanding(bystander)
			})
		})
	}
}

func TestAMarkWithoutANoticeStartsNoClockAndOverridesNoProtection(t *testing.T) {
	onLXD(t, func(w *world) {
		h, shop := w.hook(), w.model("shop")
		shop.volume(0, tag(plan.TagMark, "model="+shop.uuid+";since=1999-12-01T00:00:00Z;name=shop;ttl=4h"))
		w.run(0, "sweep", "--account", w.account, "--ttl-tags", "--protect", "sh*", "--yes", "--wait")
		w.wantStanding(shop.all...)
		w.run(0, w.nightly()...)
		if shop.wantWhole(); len(h.notices) != 1 {
			w.t.Errorf("the notices are %+v", h.notices)
		}
		time.Sleep(2 * day)
		w.run(0, w.nightly()...)
		shop.wantCleared()
	})
}

func TestAMarkEndsWheneverItsModelIsSpared(t *testing.T) {
	type scene struct {
		*world
		lab  *jujusim.Controller
		shop *model
	}
	inJuju := func(change func(m *jujusim.Model, on bool)) func(scene, bool) {
		return func(s scene, on bool) { s.lab.Update(s.shop.uuid, func(m *jujusim.Model) { change(m, on) }) }
	}
	lifespan := func(ttl string) func(scene, bool) {
		return func(s scene, on bool) {
			tags := map[string]string{"reaper-ttl": "4h"}
			if on {
				tags["reaper-ttl"] = ttl
			}
			maps.DeleteFunc(tags, func(_, value string) bool { return value == "" })
			s.lab.Update(s.shop.uuid, func(m *jujusim.Model) { m.Tags = tags })
			for _, ref := range s.shop.all {
				if ref.Kind == cloud.Volume || (ref.Kind == cloud.Instance && s.cloud != "lxd") {
					s.sim.Update(ref, func(r *cloud.Resource) {
						delete(r.Tags, "reaper-ttl")
						maps.Copy(r.Tags, tags)
					})
				}
			}
		}
	}
	for name, c := range map[string]struct {
		spare   func(s scene, on bool)
		flags   []string
		noGrace bool
		// refused means that the sweep does not exit 0, as without a grace.
		refused bool
	}{
		"a block": {refused: true, spare: inJuju(func(m *jujusim.Model, on bool) {
			if m.Blocks = nil; on {
				m.Blocks = []string{"destroy-model"}
			}
		})},
		"an offer": {refused: true, spare: func(s scene, on bool) {
			blog := s.model("blog")
			var offers []plan.Offer
			if on {
				s.lab.AddModel(blog.record)
				offers = []plan.Offer{{Name: "db", Connected: 1, Connections: []plan.Connection{{ConsumerUUID: blog.uuid, RelationID: 1, Status: "joined"}}}}
			}
			s.lab.Update(s.shop.uuid, func(m *jujusim.Model) { m.Offers = offers })
		}},
		"a migration":  {spare: inJuju(func(m *jujusim.Model, on bool) { m.Migrating = on })},
		"a longer TTL": {spare: lifespan("30d"), noGrace: true},
		"no TTL":       {spare: lifespan("")},
		"--protect":    {spare: func(scene, bool) {}, flags: []string{"--protect", "shop"}},
		"a lock": {spare: func(s scene, on bool) { // under which Nova refuses to remove a tag
			s.sim.Update(s.shop.first(cloud.Instance), func(r *cloud.Resource) {
				if r.Lock = cloud.Unlocked; on {
					r.Lock = cloud.Locked
				}
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCloudsSimulator(t, func(w *world) {
				lab, h := w.controller(jujusim.Options{}), w.hook()
				s := scene{w, lab, w.expiring(lab, "shop")}
				w.run(0, w.nightly()...)
				c.spare(s, true)
				for range 2 {
					time.Sleep(day / 3)
					sweep := w.nightly(c.flags...)
					if c.noGrace {
						sweep = []string{"sweep", "--account", w.account, "--ttl-tags", "--yes"}
					}
					if r := w.exec(w.t.Context(), sweep...); (r.code != 0) != c.refused {
						w.t.Errorf("exit %d: %s%s", r.code, r.stdout, r.stderr)
					}
				}
				h.want(w.t, "shop due")

				c.spare(s, false)
				time.Sleep(2 * day)
				w.run(0, w.nightly()...)
				s.shop.wantWhole()
				h.want(w.t, "shop due", "shop due")
				time.Sleep(2 * day)
				w.run(0, w.nightly()...)
				s.shop.wantCleared()
			})
		})
	}
}

func TestAMarkStandsThroughAnOutage(t *testing.T) {
	onEveryCloudsSimulator(t, func(w *world) {
		lab, h := w.controller(jujusim.Options{}), w.hook()
		shop := w.expiring(lab, "shop")
		w.sim.Update(shop.first(cloud.Volume), func(r *cloud.Resource) { delete(r.Tags, "reaper-ttl") })
		w.run(0, w.nightly()...)
		w.must(lab.SetDown(true))
		w.exec(w.t.Context(), w.nightly()...)
		w.must(lab.SetDown(false))
		time.Sleep(2 * day)
		w.run(0, w.nightly()...)
		shop.wantCleared()
		h.want(w.t, "shop due", "shop deleted")
	})
}

func TestARestoredContainerBringsNoMarkBack(t *testing.T) {
	onLXD(t, func(w *world) {
		h := w.hook()
		shop := w.expiring(w.controller(jujusim.Options{}), "shop")
		container := shop.first(cloud.Instance)
		w.run(0, w.nightly()...)
		snapshot := w.tags()[container]
		w.run(0, "keep", "shop", "--for", "1d")
		w.run(0, "unkeep", "shop")
		w.sim.Update(container, func(r *cloud.Resource) { r.Tags = snapshot })
		time.Sleep(2 * day)
		w.run(0, w.nightly()...)
		shop.wantWhole()
		h.want(w.t, "shop due", "shop due")
	})
}

func TestAMarkFinishesAProfileWhoseModelsNameIsLost(t *testing.T) {
	onLXD(t, func(w *world) {
		w.hook()
		shop := w.expiring(nil, "shop")
		w.run(0, w.nightly()...)
		time.Sleep(2 * day)
		w.Remove(shop.first(cloud.Instance))
		w.forget()
		w.run(0, w.nightly()...)
		shop.wantCleared()
	})
}
