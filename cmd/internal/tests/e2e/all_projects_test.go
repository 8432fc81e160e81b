package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var administrator = sim.Options{Admin: true, Octavia: true, Latency: 10 * time.Millisecond}

// project returns the world as another project shows it.
func (w *world) project(name string) *world {
	project := w.sim.Region("RegionOne").Project(name)
	there := w.in(project)
	there.account = project.ID
	return there
}

// tenant is what one project has. Only the orphan may be swept.
type tenant struct {
	*world
	orphan, live, held, foreign *model
	own                         cloud.Ref
}

// settle gives a project's models names of their own. machines is how many the orphan has, and the others have only a volume.
func settle(w *world, c *jujusim.Controller, machines int) tenant {
	of := func(name, controller string) *model {
		m := w.model(name+"-"+w.account[:6], controller)
		m.controller = controller
		return m
	}
	t := tenant{world: w, orphan: of("orphan", c.UUID()), live: of("live", c.UUID()), held: of("held", c.UUID()), foreign: of("foreign", fixture.UUID(c.UUID()))}
	t.orphan.deploy(machines)
	for _, m := range []*model{t.live, t.held, t.foreign} {
		m.storage(0)
	}
	t.own = w.add(cloud.Volume, "my-data", link(cloud.AttachedTo, t.orphan.first(cloud.Instance)))
	c.AddModel(t.live.record)
	return t
}

func (t tenant) wantOnlyTheOrphanGone() {
	t.t.Helper()
	t.orphan.wantCleared()
	for _, ref := range slices.Concat(t.live.all, t.held.all, t.foreign.all, []cloud.Ref{t.own}) {
		if !t.exists(ref) {
			t.t.Errorf("%s is gone", ref)
		}
	}
}

func (w *world) tenants(count int) []tenant {
	c := w.controller(jujusim.Options{})
	all := []tenant{settle(w, c, 1)}
	for i := 1; i < count; i++ {
		all = append(all, settle(w.project(fmt.Sprint("team-", i)), c, 1))
	}
	return all
}

// listings counts the listings of each kind, from a call on.
func (w *world) listings(from int) map[cloud.Kind]int {
	counts := map[cloud.Kind]int{}
	for _, call := range w.sim.Calls()[from:] {
		if call.Listing && len(call.IDs) == 0 && !strings.Contains(call.Query, "changes-since") {
			counts[call.Kind]++
		}
	}
	return counts
}

func TestOneSweepTakesTheOrphansOfAllProjects(t *testing.T) {
	// There are more projects than are looked at side by side.
	simulate(t, administrator, func(w *world) {
		tenants := w.tenants(45)
		w.run(0, "keep", "held-*", "--for", "7d", "--all-projects")

		before := len(w.sim.Calls())
		w.run(0, "plan", "--all-projects")
		for kind, count := range w.listings(before) {
			if count != 1 {
				t.Errorf("a plan lists %s %d times", kind, count)
			}
		}

		// Without the flag, an administrator stays at home.
		w.run(0, "sweep", "--yes", "--wait")
		tenants[0].wantOnlyTheOrphanGone()
		tenants[1].wantStanding(tenants[1].orphan.all...)

		before = len(w.sim.Calls())
		w.run(0, "sweep", "--all-projects", "--yes", "--wait")
		for _, tenant := range tenants {
			tenant.wantOnlyTheOrphanGone()
		}
		for kind, count := range w.listings(before) {
			if count > 8 {
				t.Errorf("the sweep lists %s %d times", kind, count)
			}
		}
	})
}

func TestAllProjectsIsGivenOnTheCommandLineOnly(t *testing.T) {
	simulate(t, administrator, func(w *world) {
		tenants := w.tenants(2)
		wantText(t, w.run(1, "sweep", "--yes", "--config", w.file("config.yaml", "all-projects: true")).stderr, "command line")
		saved := filepath.Join(t.TempDir(), "plan.json")
		wantText(t, w.try("plan", "--all-projects").stdout, "reaper sweep --all-projects")
		w.run(0, "plan", "orphan-*", "--all-projects", "--save", saved)
		w.run(3, "kill", "--plan", saved, "--yes").wantRefusal(plan.ReasonWrongAccount, "--all-projects")
		t.Setenv("REAPER_ALL_PROJECTS", "true")
		wantText(t, w.run(1, "sweep", "--yes").stderr, "command line")
		w.wantNoChange()

		w.must(os.Unsetenv("REAPER_ALL_PROJECTS"))
		w.run(0, "kill", "--plan", saved, "--all-projects", "--yes", "--wait")
		w.run(0, "kill", "--plan", saved, "--all-projects", "--yes", "--wait")
		for _, tenant := range tenants {
			tenant.wantOnlyTheOrphanGone()
		}
	})
	simulate(t, sim.Options{}, func(w *world) {
		w.tenants(2)
		wantText(t, w.run(1, "sweep", "--all-projects", "--yes").stderr, "administrator")
		wantText(t, w.run(1, "sweep", "--all-projects", "--yes", "--cloud", "ec2").stderr, "for OpenStack")
		w.wantNoChange()
	})
}

func TestTheCapCountsAllProjectsTogether(t *testing.T) {
	simulate(t, administrator, func(w *world) {
		w.tenants(3)
		w.run(3, "sweep", "--all-projects", "--yes", "--max-instances", "2").wantRefusal(plan.ReasonTooMany, "3 instances")
		w.run(3, "sweep", "--all-projects", "--yes", "--account", w.project("team-1").account).wantRefusal(plan.ReasonWrongAccount)
		w.wantNoChange()
	})
}

func TestSafeguardsHoldInAnotherProject(t *testing.T) {
	simulate(t, administrator, func(w *world) {
		w.controller(jujusim.Options{})
		there := w.project("team")
		shop, young, prod := there.model("shop"), there.model("young"), there.model("prod").deploy(1)
		young.age = time.Minute
		// Nova lets an administrator delete a locked server.
		kept := []cloud.Ref{shop.instance(0, locked), shop.volume(0, tag("reaper-keep", "true")), young.instance(0)}
		doomed := shop.instance(1)
		// Cinder shows this attachment only in a listing of its own, which keeps to one project unless it is told otherwise.
		kept = append(kept, shop.volume(1, status("reserved"), link(cloud.AttachedTo, there.add(cloud.Instance, "mine"))))
		r := w.try("sweep", "--all-projects", "--protect", "prod", "--yes", "--wait")
		there.wantGone(doomed)
		there.wantStanding(append(kept, prod.all...)...)
		wantText(t, r.stdout, "locked")

		w.run(0, "keep", "prod", "--forever", "--all-projects")
		w.run(3, "kill", "prod", "--all-projects", "--yes").wantRefusal(plan.ReasonHeld, "reaper unkeep "+prod.uuid+" --all-projects")
		if w.try("why", prod.first(cloud.Volume).ID).code != 1 {
			t.Error("why looks into another project unasked")
		}
		wantText(t, w.try("why", prod.first(cloud.Volume).ID, "--all-projects").stdout, prod.uuid, "held")
		w.run(0, "unkeep", "prod", "--all-projects")
		w.run(0, "kill", "prod", "--all-projects", "--yes")
		w.run(0, "wait", "prod", "--all-projects")
		prod.wantCleared()
	})
}

func TestAModelThatSeemsToBeInTwoProjectsIsKept(t *testing.T) {
	simulate(t, administrator, func(w *world) {
		c := w.controller(jujusim.Options{})
		home, abroad := w.project("home"), w.project("abroad")
		gone, live := home.model("gone").deploy(1), home.model("live").deploy(1)
		c.AddModel(live.record)
		transferred, restored := abroad.model("gone").volume(7), abroad.model("live").instance(0)
		if m := w.run(0, "sweep", "--all-projects", "--yes", "--wait").model(gone.uuid); m.Reason != plan.ReasonAmbiguous {
			t.Errorf("the model is %+v", m)
		}
		w.run(3, "kill", "live", "--all-projects", "--yes").wantRefusal(plan.ReasonAmbiguous, "home", "abroad")
		w.wantNoChange()

		// A name alone, in another project, keeps only itself.
		abroad.Remove(transferred)
		lookAlike := abroad.model("gone").volume(7, untagged)
		w.try("sweep", "--all-projects", "--yes", "--wait", "--include", "name-matches")
		home.wantGone(gone.all...)
		abroad.wantStanding(lookAlike, restored)
	})
}

func TestAProjectThatCannotBeReadIsUnknown(t *testing.T) {
	t.Run("a cell is down", func(t *testing.T) {
		simulate(t, administrator, func(w *world) {
			tenants := w.tenants(2)
			w.sim.SetQuirks(tenants[1].orphan.first(cloud.Instance), sim.Quirks{DownCell: true})
			wantText(t, w.run(1, "sweep", "--all-projects", "--yes", "--wait").stderr, "team-1")
			tenants[1].wantStanding(tenants[1].orphan.all...)
		})
	})
	for cause, edit := range map[string][2]string{
		"admin role":    {`"name":"admin"`, `"name":"nova-reader"`},
		"which project": {"os-vol-tenant-attr:tenant_id", "withheld"},
	} {
		t.Run(cause, func(t *testing.T) {
			simulate(t, administrator, func(w *world) {
				m := w.project("team").model("shop").deploy(1)
				w.host.Transport = replacing{w.host.Transport, edit[0], edit[1]}
				r := w.try("kill", m.uuid, "--all-projects", "--yes", "--wait")
				if r.code == 0 {
					t.Error("the model is called gone")
				}
				wantText(t, r.stderr, cause)
			})
		})
	}
	t.Run("only a service that failed at first shows it", func(t *testing.T) {
		simulate(t, administrator, func(w *world) {
			m := w.project("team").model("shop")
			m.volume(0)
			recovers := time.Now().Add(5 * time.Second)
			w.sim.Intercept(func(call sim.Call) sim.Fault {
				return faultIf(call.Kind == cloud.Volume && time.Now().Before(recovers), sim.Unavailable)
			})
			kill := []string{"kill", m.uuid, "--all-projects", "--yes", "--wait"}
			wantText(t, w.run(1, kill...).stderr, "a project was missed")
			w.run(0, kill...)
			m.wantCleared()
		})
	})
}

func TestASharedListingIsReadAgainBeforeALateDelete(t *testing.T) {
	simulate(t, administrator, func(w *world) {
		tenants := w.tenants(3)
		late := tenants[2].orphan
		var once sync.Once
		var stallEnds time.Time
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if !call.Changing {
				return sim.NoFault
			}
			once.Do(func() {
				stallEnds = time.Now().Add(45 * time.Second)
				w.sim.Update(late.first(cloud.SecurityGroup), tag(plan.TagHold, "until=forever;model="+late.uuid))
			})
			return faultIf(time.Now().Before(stallEnds), sim.Throttle)
		})
		w.try("sweep", "orphan-*", "--all-projects", "--yes", "--wait")
		tenants[1].wantOnlyTheOrphanGone()
		tenants[2].wantStanding(late.all...)
	})
}

func TestAKillIsFinishedInAProjectThatItHasEmptied(t *testing.T) {
	simulate(t, administrator, func(w *world) {
		c, shop := w.controller(jujusim.Options{}), w.project("team").model("shop").deploy(1)
		c.AddModel(shop.record)
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			return faultIf(call.Changes(), jujusim.Fault{Message: "try again"})
		})
		w.run(4, "kill", "shop", "--all-projects", "--yes", "--wait", "--timeout", "1m")
		shop.wantCleared()
		c.Intercept(nil)
		w.run(0, "kill", "shop", "--all-projects", "--yes", "--wait")
		wantForgotten(t, c, shop)
	})
}

// replacing changes some text in every reply.
type replacing struct {
	http.RoundTripper
	from, to string
}

func (x replacing) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := x.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	reply.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), x.from, x.to)))
	reply.ContentLength = -1
	return reply, err
}
