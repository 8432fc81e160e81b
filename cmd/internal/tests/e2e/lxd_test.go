package e2e

import (
	"os"
	"path/filepath"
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

var twoProjects = sim.Options{Cloud: "lxd", Regions: []string{"default", "ci"}}

func onLXD(t *testing.T, test func(*world)) {
	t.Helper()
	simulate(t, sim.Options{Cloud: "lxd", Latency: 10 * time.Millisecond}, test)
}

func usedBy(instance cloud.Ref) option { return link(cloud.AttachedTo, instance) }
func snapshotted(r *cloud.Resource)    { r.Snapshots = 1 }

// profile adds the model's profile, or with "-db-3" a charm's.
func (m *model) profile(ending string, options ...option) cloud.Ref {
	return m.put(m.made().Profile(ending), options)
}

// deployOnLXD adds recorded machines, each with a volume, and the model's profile.
func (m *model) deployOnLXD(machines int) *model {
	var users []option
	for i := range machines {
		instance := m.machine(i)
		m.storage(i, usedBy(instance))
		users = append(users, usedBy(instance))
	}
	m.profile("", users...)
	return m
}

// inCI returns the world as the second of twoProjects shows it.
func (w *world) inCI() *world {
	other := *w
	other.scenery = w.sim.Region("ci")
	return &other
}

// wantRunning is for what must not even be stopped.
func (w *world) wantRunning(refs ...cloud.Ref) {
	w.t.Helper()
	w.wantStanding(refs...)
	for _, r := range w.Resources() {
		if slices.Contains(refs, r.Ref()) && r.Kind == cloud.Instance && r.Status != "Running" {
			w.t.Errorf("%s is %s", r.Ref(), r.Status)
		}
	}
}

// killOnLXD is the same scene for the simulator and for the real thing. damage breaks a container.
func killOnLXD(w *world, damage func(cloud.Ref), flags ...string) {
	shop, namesake := w.model("shop"), w.model("shop", "another")
	running, stopped, frozen, broken := shop.machine(0), shop.machine(1, status("Stopped")), shop.machine(2), shop.machine(3, status("Stopped"))
	shop.storage(0, usedBy(running))
	shop.storage(1, usedBy(stopped))
	shop.storage(2)
	shop.profile("", usedBy(running), usedBy(stopped), usedBy(frozen), usedBy(broken))
	shop.profile("-db-3", usedBy(running))
	shop.machine(4, status("Frozen"))
	damage(broken)
	doomed := slices.Clone(shop.all)

	users := w.add(cloud.Instance, "dev")
	bystanders := slices.Concat(namesake.deployOnLXD(1).all, []cloud.Ref{users,
		w.add(cloud.Volume, "home", usedBy(running)), w.add(cloud.Profile, "juju-shop"), w.add(cloud.Instance, "juju-"+shop.suffix()+"-8")})
	copied := shop.instance(0, named("juju-"+shop.suffix()+"-0-backup"))
	renumbered, copiedVolume := shop.instance(0, named("juju-"+shop.suffix()+"-7")), shop.volume(0, named("backup"))
	releasedVolume, protected := shop.volume(9, untagged), shop.machine(5, locked)
	kept := []cloud.Ref{copied, renumbered, copiedVolume, releasedVolume, protected, shop.storage(5, usedBy(protected))}

	run := func(code int, args ...string) *result { return w.run(code, slices.Concat(args, flags)...) }
	run(3, "plan", "shop", "--no-juju").wantRefusal(plan.ReasonAmbiguous, namesake.uuid)
	if diff := cmp.Diff(sorted(doomed), sorted(run(0, "plan", shop.uuid, "--no-juju").deletions())); diff != "" {
		w.t.Errorf("the plan deletes (-want +got):\n%s", diff)
	}
	r := run(4, "kill", shop.uuid, "--no-juju", "--yes", "--wait", "--debug")
	w.wantGone(doomed...)
	w.wantRunning(slices.Concat(bystanders, kept)...)
	wantText(w.t, r.wantItem(copied, plan.ReasonNotOwned, plan.Kept).Detail, "copy")
	r.wantItem(releasedVolume, plan.ReasonReleased, plan.Kept)
	r.wantItem(protected, plan.ReasonLocked, plan.Kept)

	last := run(0, "kill", shop.uuid, "--no-juju", "--yes", "--wait", "--unlock")
	w.wantGone(kept[4:]...)
	w.wantRunning(slices.Concat(bystanders, kept[:4])...)
	run(0, "wait", shop.uuid, "--no-juju")
	written := []string{r.stdout, r.stderr, last.stdout, run(0, "status", "--no-juju", "-v").stdout}
	journals, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "reaper", "*", "*"))
	for _, path := range journals {
		text, _ := os.ReadFile(path)
		written = append(written, string(text))
	}
	if !last.Run.Confirmed || len(journals) == 0 || strings.Contains(strings.Join(written, ""), "cloud-config") {
		w.t.Errorf("confirmed: %v; journals: %v; or user-data was written", last.Run.Confirmed, journals)
	}
}

func TestKillOnLXD(t *testing.T) {
	for _, newer := range []bool{false, true} {
		simulate(t, sim.Options{Cloud: "lxd", NewerLXD: newer, DeleteTime: func(cloud.Resource) time.Duration { return 25 * time.Second }}, func(w *world) {
			killOnLXD(w, func(ref cloud.Ref) { w.sim.Update(ref, status("Error")) })
		})
	}
}

func TestJujuIsToldOnlyIfItsTeardownOnLXDTakesNothingKept(t *testing.T) {
	for name, scene := range map[string]struct {
		add      func(*model) cloud.Ref
		withheld bool
	}{
		"a copy whose name starts alike": {func(m *model) cloud.Ref { return m.instance(0, named("juju-"+m.suffix()+"-0-backup")) }, true},
		"a container named alike":        {func(m *model) cloud.Ref { return m.w.add(cloud.Instance, "juju-"+m.suffix()+"-mine") }, true},
		"a copy of a volume":             {func(m *model) cloud.Ref { return m.volume(0, named("backup")) }, true},
		"a copy in another pool":         {func(m *model) cloud.Ref { return copyToPool(m, "cold") }, true},
		"a copy of the profile":          {func(m *model) cloud.Ref { return m.profile("-backup") }, true},
		"a copy with a name of its own":  {func(m *model) cloud.Ref { return m.instance(0, named("backup")) }, false},
		"a released volume":              {func(m *model) cloud.Ref { return m.volume(7, untagged) }, false},
		"an old-style profile":           {func(m *model) cloud.Ref { return m.w.add(cloud.Profile, "juju-shop") }, false},
	} {
		for _, late := range []bool{false, true} {
			t.Run(name+map[bool]string{true: ", made after the plan"}[late], func(t *testing.T) {
				onLXD(t, func(w *world) {
					shop, lab := w.model("shop").deployOnLXD(2), w.controller(jujusim.Options{})
					lab.AddModel(shop.record)
					doomed := slices.Clone(shop.all)
					var kept cloud.Ref
					if w.beforeFirstChange(func() {}); late {
						w.beforeFirstChange(func() { kept = scene.add(shop) })
					} else {
						kept = scene.add(shop)
					}
					w.run(map[bool]int{true: 4}[scene.withheld], "kill", "shop", "--yes", "--wait")
					w.wantGone(doomed...)
					w.wantRunning(kept)
					if _, listed := lab.Model(shop.uuid); listed != scene.withheld {
						t.Errorf("Juju still has the model: %v", listed)
					}
				})
			})
		}
	}
}

func copyToPool(m *model, pool string) cloud.Ref {
	return m.volume(0, func(r *cloud.Resource) { r.ID = pool + ":" + r.Name })
}

func TestACopyOnLXDKeepsAllThatItUses(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		original, copied := shop.machine(0), shop.instance(0, named("backup"))
		volume, profile := shop.storage(0, usedBy(original), usedBy(copied)), shop.profile("", usedBy(original), usedBy(copied))
		r := w.run(4, "kill", "shop", "--yes", "--wait", "--include", "name-matches,snapshots", "--unlock")
		w.wantGone(original)
		w.wantRunning(copied, volume, profile)
		r.wantItem(volume, plan.ReasonInUse, plan.Kept)
		r.wantItem(profile, plan.ReasonInUse, plan.Kept)
	})
}

func TestARecordOnLXDProvesOnlyWhatHasTheKey(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		imported := shop.storage(0, named("photos"))
		reused := []cloud.Ref{shop.machine(1, untagged), shop.storage(1, named("mine"), untagged)}
		w.controller(jujusim.Options{}).AddModel(shop.record)
		w.run(4, "kill", "shop", "--yes", "--wait")
		w.wantGone(imported)
		w.wantRunning(reused...)
	})
}

func TestSnapshotsOnLXDNeedTheirInclude(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		instance := shop.machine(0, snapshotted)
		kept := []cloud.Ref{instance, shop.storage(0, usedBy(instance)), shop.storage(1, snapshotted)}
		wantText(t, w.run(4, "kill", "shop", "--yes", "--wait").wantItem(instance, plan.ReasonNotIncluded, plan.Kept).Detail, "--include snapshots")
		w.wantRunning(kept...)
		w.run(0, "kill", "shop", "--yes", "--wait", "--include", "snapshots")
		shop.wantCleared()
	})
}

func TestWhatChangesOnLXDAfterThePlanKeepsRunning(t *testing.T) {
	for name, change := range map[string]func(*world, *model, cloud.Ref){
		"replaced":    func(_ *world, m *model, _ cloud.Ref) { m.instance(0) },
		"protected":   func(w *world, _ *model, ref cloud.Ref) { w.sim.Update(ref, locked) },
		"snapshotted": func(w *world, _ *model, ref cloud.Ref) { w.sim.Update(ref, snapshotted) },
		"kept by a profile": func(w *world, _ *model, ref cloud.Ref) {
			w.sim.Update(ref, func(r *cloud.Resource) { r.Labels = map[string]string{"reaper-keep": "true"} })
		},
	} {
		for _, when := range []string{"saved", "prompt", "last read"} {
			t.Run(name+"/"+when, func(t *testing.T) {
				onLXD(t, func(w *world) {
					shop := w.model("shop")
					instance, other := shop.machine(0), shop.machine(1)
					w.sim.SetQuirks(instance, sim.Quirks{Ephemeral: true})
					args, done := []string{"kill", "shop", "--wait"}, false
					switch when {
					case "saved":
						path := w.file("plan.json", "")
						w.run(0, "plan", "shop", "--save", path)
						change(w, shop, instance)
						args = []string{"kill", "--plan", path, "--yes", "--wait"}
					case "prompt":
						w.answering("y", func() { change(w, shop, instance) })
					default:
						args = append(args, "--yes", "--concurrency", "1")
						w.sim.Intercept(func(call sim.Call) sim.Fault {
							if !done && slices.Contains(call.IDs, instance.ID) {
								done = true
								change(w, shop, instance)
							}
							return sim.NoFault
						})
					}
					w.run(4, args...)
					w.wantRunning(instance)
					w.wantGone(other)
				})
			})
		}
	}
}

func TestAFailedOperationIsNoSuccess(t *testing.T) {
	for _, newer := range []bool{false, true} {
		simulate(t, sim.Options{Cloud: "lxd", NewerLXD: newer}, func(w *world) {
			instance := w.model("shop").machine(0)
			w.sim.SetQuirks(instance, sim.Quirks{FailedDeletes: 1})
			wantText(t, w.run(4, "kill", "shop", "--yes").wantItem(instance, plan.ReasonRequested, plan.Failed).Detail, "input/output error")
		})
	}
}

func TestAShortListOnLXDIsAnError(t *testing.T) {
	restricted := twoProjects
	restricted.Restricted = true
	for cause, scene := range map[string]struct {
		options sim.Options
		project string
	}{
		`project "typo" does not exist`:   {twoProjects, "typo"},
		"does not trust":                  {sim.Options{Cloud: "lxd", Untrusted: true}, "default"},
		`restricted, and project "ci"`:    {restricted, "ci"},
		"restricted, so it cannot list":   {restricted, "all"},
		"cluster member member-2 is down": {twoProjects, "default"},
	} {
		simulate(t, scene.options, func(w *world) {
			shop := w.model("shop")
			w.sim.SetQuirks(shop.machine(0), sim.Quirks{DownCell: true})
			for _, command := range [][]string{{"plan", "shop"}, {"kill", shop.uuid, "--yes", "--wait"}, {"wait", "shop"}, {"status"}, {"sweep", "--yes"}, {"doctor"}} {
				r := w.exec(w.t.Context(), append(command, "--no-juju", "--lxd-project", scene.project)...)
				if said := strings.Join(strings.Fields(r.stdout+r.stderr), " "); r.code != 1 || !strings.Contains(said, cause) {
					t.Errorf("%s: exit %d, want 1 and %q:\n%s", command, r.code, cause, said)
				}
			}
			w.wantNoChange()
		})
	}
}

func TestTheControllerTellsAModelsProject(t *testing.T) {
	for _, version := range []string{"2.9.47", "3.6.14", "4.0.12"} {
		simulate(t, twoProjects, func(w *world) {
			ci := w.inCI()
			shop, lab := ci.model("shop").deployOnLXD(2), w.controller(jujusim.Options{Version: version, Cloud: ci.scenery})
			shop.record.Project = "ci"
			lab.AddModel(shop.record)
			twin := w.model("shop").instance(0) // lxc copy --target-project

			w.run(3, "kill", "shop", "--yes", "--lxd-project", "default").wantRefusal(plan.ReasonWrongProject, "project ci")
			w.run(3, "kill", shop.uuid, "--yes", "--lxd-project", "all", "--no-juju").wantRefusal(plan.ReasonAmbiguous, "--lxd-project")
			w.run(0, "sweep", "--yes", "--lxd-project", "default", "--account", w.account, "--include", "ghosts,unrecorded")
			w.run(0, "status", "--check")
			w.wantNoChange()
			for range 2 { // the second time, the journal tells
				w.run(0, "kill", "shop", "--yes", "--wait")
				shop.wantCleared()
				if _, stands := w.sim.Get(twin); !stands {
					t.Errorf("%s: the copy in another project is gone", version)
				}
			}
		})
	}
}

func TestResourceTagsOnLXDComeFromTheModelsConfig(t *testing.T) {
	onLXD(t, func(w *world) {
		shop, prod, lab := w.model("shop").deployOnLXD(1), w.model("prod").deployOnLXD(1), w.controller(jujusim.Options{})
		shop.record.Tags, prod.record.Tags = map[string]string{"run": "42", "env": "test"}, map[string]string{"run": "42", "env": "prod"}
		lab.AddModel(shop.record)
		lab.AddModel(prod.record)
		wantText(t, strings.Join(w.run(0, "plan", "--no-juju", "prod", "--protect", "env=prod").Warnings, "\n"), "resource-tags", "cannot be seen")
		w.run(0, "plan", "--tag", "run=42", "--protect", "env=prod").wantSkipped("prod protected")
		w.run(0, "kill", "--tag", "env=test", "--protect", "env=prod", "--yes", "--wait")
		shop.wantCleared()
		w.wantRunning(prod.all...)
	})
}

func TestSweepOnLXD(t *testing.T) {
	onLXD(t, func(w *world) {
		live, leaked, young := w.model("live").deployOnLXD(2), w.model("leaked").deployOnLXD(2), w.model("young")
		young.age = time.Minute
		live.storage(5)
		live.profile("-old-1")
		oldStyle := w.add(cloud.Profile, "juju-leaked")
		w.controller(jujusim.Options{}).AddModel(live.record)
		young.deployOnLXD(1)
		w.run(0, "sweep", "--yes", "--wait", "--include", "unrecorded")
		leaked.wantCleared()
		w.wantRunning(slices.Concat(live.all, young.all, []cloud.Ref{oldStyle})...)

		w.run(0, "kill", "leaked", "--yes", "--wait", "--include", "name-matches")
		w.wantGone(oldStyle)
		w.run(0, "sweep", "--yes", "--wait", "--ttl", "24h", "--match", "live", "--account", w.account, "--include", "name-matches")
		live.wantCleared()
	})
}

func TestKeepStorageOnLXD(t *testing.T) {
	onLXD(t, func(w *world) {
		shop := w.model("shop")
		instance := shop.machine(0)
		volume := shop.storage(0, usedBy(instance), snapshotted, tag("owner", "alice"))
		w.controller(jujusim.Options{}).AddModel(shop.record)
		w.run(0, "kill", "shop", "--yes", "--wait", "--keep-storage")
		w.run(0, "kill", shop.uuid, "--yes", "--wait", "--include", "name-matches,snapshots")
		w.wantGone(instance)
		if r, _ := w.sim.Get(volume); !cmp.Equal(r.Tags, map[string]string{"owner": "alice"}) {
			t.Errorf("the volume has the tags %v", r.Tags)
		}
	})
}
