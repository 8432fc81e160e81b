package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// killInTwoSteps stands two clusters and a user's balancer side by side.
func killInTwoSteps(w *world, deploy func(*model) *cluster, between func()) {
	w.t.Helper()
	other := w.model("other").canonical("k8s")
	other.service("web")
	other.claim()
	w.add(cloud.LoadBalancer, "mine", listening("mine"), serving(other.nodes...))
	bystanders := w.refs()
	c := deploy(w.model("shop")).furnish()

	first := c.kill(4)
	w.wantGone(c.all...)
	w.wantStanding(c.made...)
	for _, ref := range c.made {
		if item := first.wantItem(ref, plan.ReasonNotIncluded, plan.Kept); item.ModelUUID != c.uuid {
			w.t.Errorf("%s is shown as model %q's", ref, item.ModelUUID)
		}
	}
	between()
	second := c.kill(0, bothWords...)
	if diff := cmp.Diff(sorted(c.made), sorted(second.deletions())); diff != "" || !second.Run.Confirmed {
		w.t.Errorf("confirmed: %t; the deletions (-want +got):\n%s", second.Run.Confirmed, diff)
	}
	if diff := cmp.Diff(bystanders, w.refs()); diff != "" {
		w.t.Errorf("afterwards (-want +got):\n%s", diff)
	}
}

func usual(m *model) *cluster { return m.canonical("k8s") }

func TestASecondKillTakesWhatTheFirstNamed(t *testing.T) {
	for name, test := range map[string]func(*world){
		"a hash, from an empty home": func(w *world) { killInTwoSteps(w, usual, w.forget) },
		"an unusual application":     func(w *world) { killInTwoSteps(w, func(m *model) *cluster { return m.canonical("brain") }, func() {}) },
		"a random name":              func(w *world) { killInTwoSteps(w, (*model).charmed, func() {}) },
	} {
		t.Run(name, func(t *testing.T) { onBothClouds(t, sim.Options{Octavia: true, PageSize: 2, Admin: true}, test) })
	}
}

func TestLabASecondKillTakesWhatTheFirstNamed(t *testing.T) {
	t.Run("member", func(t *testing.T) {
		w := onLab(t, cloudtest.OctaviaLab(t))
		killInTwoSteps(w, usual, w.forget)
	})
	t.Run("moto", func(t *testing.T) { killInTwoSteps(onLab(t, cloudtest.MotoLab(t)), (*model).charmed, func() {}) })
}

func TestLabAloneASecondKillAsAnAdminWithPagesOfTwo(t *testing.T) {
	neighbour, stage := cloudtest.OctaviaLab(t), cloudtest.OctaviaLab(t)
	stage.SetPageSize(2)
	w := onLab(t, stage)
	cloudtest.Isolate(t, stage.AdminEnv())
	// Another project has a balancer with the very name.
	twin := &cluster{model: w.model("shop"), id: w.model("shop").randomName()}
	id := neighbour.Add(cloud.Resource{Kind: cloud.LoadBalancer, Name: twin.serviceName("web")})
	killInTwoSteps(w, (*model).charmed, func() {})
	if !slices.ContainsFunc(neighbour.Resources(), func(r cloud.Resource) bool { return r.ID == id }) {
		t.Error("another project's balancer is gone")
	}
}

func TestOneKillTakesMachinesFirstAndThenTheRest(t *testing.T) {
	slow := func(r cloud.Resource) time.Duration {
		return map[bool]time.Duration{true: 3 * time.Minute}[r.Manager != "" || r.Kind == cloud.LoadBalancer]
	}
	onBothClouds(t, sim.Options{Octavia: true, DeleteTime: slow}, func(w *world) {
		c := w.model("shop").charmed().furnish()
		if w.cloud == "openstack" {
			c.apiServer()
		}
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			if call.Changing && call.Kind == cloud.LoadBalancer && w.exists(c.nodes[0]) {
				w.t.Error("a balancer is deleted while its controller may run")
			}
			return sim.NoFault
		})
		c.kill(0, bothWords...)
		if left := w.refs(); len(left) > 0 {
			w.t.Errorf("left: %v", left)
		}
	})
}

func TestTheScreensEndWithTheFlag(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		bare := w.run(0, "status").model(c.uuid).Usage
		c.furnish()
		if usage := w.run(0, "status").model(c.uuid).Usage; usage.Resources != bare.Resources+len(c.made) || usage.DiskGiB <= bare.DiskGiB {
			w.t.Errorf("the usage is %+v, and was %+v before %d were made", usage, bare, len(c.made))
		}
		for _, args := range [][]string{{"status"}, {"status", "shop"}, {"plan", "shop"}, {"kill", "shop", "--yes"}} {
			out := w.exec(w.t.Context(), args...).stdout
			wantText(t, out[max(0, len(out)-200):], "--include load-balancers,workload-volumes")
		}
	})
}

func TestEachWordTakesOnlyItsOwn(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		volume, balancer := c.claim(), c.service("web")
		backup := w.add(cloud.Snapshot, "my-backup", link(cloud.Pins, c.claim()))
		c.kill(4, "--include", "addresses,snapshots,iam")
		w.wantStanding(append(c.made, backup)...)
		c.kill(4, "--include", "load-balancers")
		w.wantGone(balancer)
		w.wantStanding(volume, backup)
		c.kill(map[string]int{"openstack": 4}[w.cloud], "--include", "workload-volumes")
		w.wantGone(volume)
		w.wantStanding(backup)
	})
}

func TestASavedPlanCarriesTheWords(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := w.model("shop").charmed().furnish()
		saved, planned := filepath.Join(t.TempDir(), "plan.json"), slices.Clone(c.made)
		w.run(0, append([]string{"plan", c.uuid, "--save", saved}, bothWords...)...)
		late := c.balancer("late")
		w.run(4, "kill", "--plan", saved, "--yes", "--wait")
		w.wantGone(planned...)
		w.wantStanding(late)
	})
}

func TestASweepFindsTheLeftoversOfAModelThatItKnows(t *testing.T) {
	withBalancers(t, func(w *world) {
		gone, live, lost := usual(w.model("gone")).furnish(), usual(w.model("live")).furnish(), w.model("lost").charmed()
		lost.balancer("web")
		w.Remove(lost.nodes[0])
		w.Remove(lost.all[0])
		w.controller(jujusim.Options{}).AddModel(live.record)
		if status := w.run(0, "status"); len(status.Scopes[0].Clusters) != 1 || status.Scopes[0].Clusters[lost.id] != 1 {
			w.t.Errorf("the clusters that cannot be placed: %v", status.Scopes[0].Clusters)
		}
		wantText(t, w.exec(w.t.Context(), "status").stdout, lost.id)

		w.run(4, "sweep", "--yes", "--wait")
		w.wantGone(gone.all...)
		w.wantStanding(gone.made...)
		w.run(2, "status", "--check")
		w.run(2, append([]string{"status", "--check"}, bothWords...)...)
		w.run(0, "sweep", "--yes", "--wait", "--include", "load-balancers,workload-volumes,unrecorded")
		w.wantGone(gone.made...)
		w.wantStanding(slices.Concat(live.all, live.made, lost.made)...)
	})
}

func TestAGroupThatABalancerHoldsIsBlockedAtOnce(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		group := c.all[0]
		balancer := c.balancer("web", link(cloud.MemberOf, group))
		first := c.kill(4)
		first.wantFaster(10)
		blockers := first.item(group).BlockedBy
		if len(blockers) != 1 || blockers[0].Ref != balancer || w.changesTo(group) > 0 {
			w.t.Fatalf("the group is blocked by %+v, after %d tries", blockers, w.changesTo(group))
		}
		wantText(t, blockers[0].Detail, "--include load-balancers")
		c.kill(0, "--include", "load-balancers")
		w.wantGone(group, balancer)
	})
}

func TestBesideClustersAnOrdinaryKillCostsTenMoreCallsAtMost(t *testing.T) {
	withBalancers(t, func(w *world) {
		m := w.model("shop").deploy(1)
		for i := range 8 {
			other := w.model(fmt.Sprint("other", i)).charmed()
			other.age /= 2
			other.furnish()
		}
		w.run(0, "kill", m.uuid, "--yes", "--wait")
		calls := slices.DeleteFunc(w.sim.Calls(), func(call sim.Call) bool {
			return !call.Kind.OfWorkload() && call.Action != "DescribeTags" && call.Action != "GET subnets" && !strings.Contains(call.Query, "fixed_ips=")
		})
		if len(calls) > 10 {
			w.t.Errorf("%d calls were about the workload: %+v", len(calls), calls)
		}
	})
}

func TestWhatCannotBeListedIsOneLineUnlessAModelHasACluster(t *testing.T) {
	withBalancers(t, func(w *world) {
		c, grant := usual(w.model("shop")).furnish(), map[string]string{"openstack": "load-balancer_member", "ec2": "elasticloadbalancing:DescribeLoadBalancers"}[w.cloud]
		w.refuse(cloud.LoadBalancer, cloud.TargetGroup, cloud.Role, cloud.InstanceProfile, cloud.Policy)
		doctor := w.exec(w.t.Context(), "doctor")
		if wantText(t, doctor.stdout, grant); doctor.code != 0 {
			w.t.Errorf("doctor exits %d", doctor.code)
		}
		wantText(t, w.run(1, "plan", c.uuid, "--include", "load-balancers").stdout, grant)
		w.run(1, "wait", c.uuid, "--include", "load-balancers", "--timeout", "1m")
		if lines := c.kill(4).warningsAbout("could not be listed"); len(lines) != 1 {
			w.t.Errorf("the warnings: %q", lines)
		}
		w.wantGone(c.all...)
		w.wantStanding(c.made...)
		plain := w.model("plain").deploy(1)
		w.run(0, "kill", plain.uuid, "--yes", "--wait")
		if quiet := w.exec(w.t.Context(), "kill", plain.uuid, "--yes", "-q"); quiet.code != 0 || quiet.stdout+quiet.stderr != "" {
			w.t.Errorf("with -q: exit %d, %q, %q", quiet.code, quiet.stdout, quiet.stderr)
		}
	})
}

func TestMachinesStayWhileTheBalancersThatTheyProveAreUnread(t *testing.T) {
	withOctavia(t, func(w *world) {
		c := w.model("shop").charmed()
		c.service("web")
		w.refuse(cloud.LoadBalancer)
		c.kill(1, "--include", "load-balancers")
		w.wantNoChange()
	})
}

func TestAHangingOctaviaDoesNotHoldUpAPlainKill(t *testing.T) {
	withOctavia(t, func(w *world) {
		m := w.model("shop").deploy(1)
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Kind == cloud.LoadBalancer, sim.Hang) })
		w.run(0, "kill", m.uuid, "--yes", "--wait").wantFaster(30)
		w.wantGone(m.all...)
	})
}

func TestACloudWithoutOctaviaHasNoBalancers(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		c := usual(w.model("shop"))
		volume := c.claim()
		if warnings := c.kill(0, bothWords...).Warnings; len(warnings) > 0 {
			w.t.Errorf("the warnings: %q", warnings)
		}
		w.wantGone(volume)
	})
}

func TestAStuckBalancerIsNamedWithItsRemedy(t *testing.T) {
	for _, state := range []string{"PENDING_CREATE", "PENDING_UPDATE", "PENDING_DELETE"} {
		withOctavia(t, func(w *world) {
			c := usual(w.model("shop"))
			stuck, failed := c.service("web", status(state)), c.balancer("failed", status("ERROR"))
			item := c.kill(4, "--include", "load-balancers").wantItem(stuck, plan.ReasonRequested, plan.Blocked)
			wantText(t, item.Detail, state, "operator")
			wantText(t, item.Command, "provisioning_status='ERROR'", stuck.ID)
			w.wantStanding(c.made[:3]...)
			w.wantGone(failed)
		})
	}
}
