package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

var everyWord = []string{"--include", "load-balancers,workload-volumes,iam,addresses,snapshots"}

// shares are the ways in which something of a cluster's can be another's too.
func shares(w *world, c, other *cluster) map[string]option {
	ways := map[string]option{"cluster": other.joining("db"), "server": serving(other.nodes...)}
	if w.cloud == "ec2" {
		ways["tag"] = tag("kubernetes.io/cluster/"+c.id, "shared")
		return ways
	}
	ways["maker"], ways["listener"] = described(other.about("db")), listening("my-own")
	ways["elsewhere"] = func(r *cloud.Resource) {
		r.Contents.Members = append(r.Contents.Members, cloud.Member{Address: "192.0.2.50"})
	}
	return ways
}

func spareWhatIsShared(w *world, ways ...string) {
	w.t.Helper()
	c, other := usual(w.model("shop")), usual(w.model("other"))
	var shown []cloud.Ref
	for name, share := range shares(w, c, other) {
		if len(ways) == 0 || slices.Contains(ways, name) {
			shown = append(shown, c.service(name, share))
		}
	}
	shown = append(shown,
		c.make(cloud.LoadBalancer, "adopted", c.joining("guest"), serving(c.nodes...)),
		c.claim(link(cloud.AttachedTo, other.nodes[0])))
	c.make(cloud.Snapshot, "of-one-handed-on", c.byCSI(), link(cloud.Pins, shown[len(shown)-1]))
	if w.cloud == "openstack" {
		c.make(cloud.Address, "", described("Floating IP for "+c.about("guest")), link(cloud.AssociatedWith, shown[len(shown)-2]))
	}
	spared := slices.Clone(c.made)
	own := c.service("web")

	// Nothing shows whose the adopted balancer is, so it counts as left.
	first := c.kill(4, everyWord...)
	for _, ref := range shown {
		first.wantItem(ref, plan.ReasonNotOwned, plan.Kept)
	}
	w.wantGone(append(c.all, own)...)
	w.forget()
	c.kill(4, everyWord...)
	w.wantStanding(append(spared, other.all...)...)
}

func TestWhatIsSharedOrAdoptedIsNeverTaken(t *testing.T) {
	withBalancers(t, func(w *world) { spareWhatIsShared(w) })
}

func TestLabWhatIsSharedOrAdoptedIsNeverTaken(t *testing.T) {
	t.Run("octavia", func(t *testing.T) {
		spareWhatIsShared(onLab(t, cloudtest.OctaviaLab(t)), "cluster", "server", "elsewhere")
	})
	t.Run("moto", func(t *testing.T) { spareWhatIsShared(onLab(t, cloudtest.MotoLab(t))) })
}

// The plan has the balancer, so only the gate can see this.
func TestWhatIsSharedAfterThePlanIsSpared(t *testing.T) {
	for _, way := range []string{"cluster", "server", "address", "protected address"} {
		t.Run(way, func(t *testing.T) {
			withBalancers(t, func(w *world) {
				c, other := usual(w.model("shop")), usual(w.model("other"))
				balancer := c.service("web")
				w.beforeFirstChange(func() {
					switch {
					case way == "address" || way == "protected address" && w.cloud == "ec2":
						w.add(cloud.Address, "", link(cloud.AssociatedWith, balancer))
					case way == "protected address":
						w.sim.Update(c.made[1], tag("reaper-keep", "true"))
					default:
						w.sim.Update(balancer, shares(w, c, other)[way])
					}
				})
				w.exec(w.t.Context(), "kill", c.uuid, "--yes", "--wait", "--include", "load-balancers")
				w.wantGone(c.nodes...)
				w.wantStanding(c.made...)
			})
		})
	}
}

func TestAVolumeHandedOnAfterThePlanIsSpared(t *testing.T) {
	withBalancers(t, func(w *world) {
		c, other := usual(w.model("shop")), usual(w.model("other"))
		volume := c.claim(link(cloud.AttachedTo, c.nodes[0]))
		w.beforeFirstChange(func() { w.sim.Update(volume, link(cloud.AttachedTo, other.nodes[0])) })
		w.exec(w.t.Context(), "kill", c.uuid, "--yes", "--wait", "--include", "workload-volumes")
		w.wantStanding(volume)
	})
}

func TestAnAddressWithNoMarkKeepsItsBalancer(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		balancer := map[string]func() cloud.Ref{"openstack": c.apiServer, "ec2": func() cloud.Ref { return c.networkService("api") }}[w.cloud]()
		address := c.make(cloud.Address, "", link(cloud.AssociatedWith, balancer))
		wantText(t, c.kill(4, "--include", "load-balancers").wantItem(balancer, plan.ReasonNotIncluded, plan.Kept).Detail, "addresses")
		w.wantStanding(c.made...)
		c.kill(4, "--include", "load-balancers,addresses", "--protect", address.ID)
		w.wantStanding(c.made...)
		c.kill(0, "--include", "load-balancers,addresses")
		w.wantGone(c.made...)
	})
}

func TestAHintIsShownAndNeverTaken(t *testing.T) {
	withOctavia(t, func(w *world) {
		c := w.model("shop").cluster("kubernetes-control-plane", "kubernetes")
		shown := []cloud.Ref{c.service("web"), c.claim(link(cloud.AttachedTo, c.nodes[0]))}
		for _, more := range [][]string{nil, everyWord} {
			planned := w.run(0, append([]string{"plan", c.uuid}, more...)...)
			for _, ref := range shown {
				planned.wantItem(ref, plan.ReasonNotOwned, "")
			}
		}
		c.kill(0, everyWord...)
		c.kill(0, everyWord...)
		w.wantStanding(c.made...)
	})
}

func TestARandomNameNeedsMoreThanAnAddressOrAnOldVolume(t *testing.T) {
	withOctavia(t, func(w *world) {
		// A dead cluster's balancer names an address that a newer server has now, and its volume was imported.
		dead := w.model("dead").charmed()
		heir := w.model("heir")
		heir.age = time.Hour
		dead.nodes = []cloud.Ref{heir.machine(0)}
		dead.furnish()
		w.run(0, append([]string{"kill", heir.uuid, "--yes", "--wait"}, everyWord...)...)
		w.wantStanding(dead.made...)
	})
}

func TestAClusterThatSpansTwoModelsIsNeithers(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := w.model("shop").charmed()
		workers := w.model("workers").cluster("kubernetes-worker", c.id)
		c.furnish()
		workers.balancer("db")
		c.kill(0, everyWord...)
		c.kill(0, everyWord...)
		w.wantStanding(append(c.made, workers.made...)...)
	})
}

func TestTwoModelsThatEndAlikeShareNoIntegrator(t *testing.T) {
	withOctavia(t, func(w *world) {
		c, twin := usual(w.model("shop")), w.model("twin")
		twin.uuid = twin.uuid[:24] + c.uuid[24:]
		twin.machine(0)
		group := c.make(cloud.SecurityGroup, c.integratorName()+"-members")
		c.kill(0, everyWord...)
		w.wantStanding(group)
	})
}

func TestNothingOfAClusterGoesWhileAMachineStays(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop")).furnish()
		c.machine(1, tag("reaper-keep", "true"))
		c.kill(4, bothWords...)
		w.wantStanding(c.made...)
	})
}

func TestAPortThatTheUserSuppliedOutlivesItsBalancer(t *testing.T) {
	withOctavia(t, func(w *world) {
		c, port := usual(w.model("shop")), w.add(cloud.Port, "my-vip")
		plain := c.balancer("web", link(cloud.ListensOn, port))
		c.service("public", link(cloud.ListensOn, w.add(cloud.Port, "my-public-vip")))
		if orphans := c.kill(0, everyWord...).warningsAbout(port.ID); len(orphans) > 0 {
			t.Errorf("a port in use is called loose: %q", orphans)
		}
		w.wantGone(plain)
		w.wantStanding(append(c.made[1:], port)...)
	})
}

func TestDeletionProtectionNeedsUnlock(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		c := usual(w.model("shop"))
		balancer := c.networkService("api", locked)
		c.kill(4, bothWords...).wantItem(balancer, plan.ReasonLocked, plan.Kept)
		w.wantStanding(c.made...)
		c.kill(0, append(bothWords, "--unlock")...)
		w.wantGone(c.made...)
	})
}

func TestAVolumeAloneSuggestsOnlyTheSoleClusterOfItsNode(t *testing.T) {
	for name, host := range map[string]func(*model) *cluster{
		"no cluster":      func(m *model) *cluster { return m.cluster("tools", "") },
		"a hashed one":    usual,
		"a charmed other": func(m *model) *cluster { c := m.charmed(); c.service("web"); return c },
	} {
		t.Run(name, func(t *testing.T) {
			withOctavia(t, func(w *world) {
				old := w.model("old")
				old.age = 100 * day
				c, lender := host(old), w.model("prod").charmed()
				lent := lender.claim(link(cloud.AttachedTo, c.nodes[0]))
				lender.claim()
				c.kill(0, bothWords...).wantItem(lent, plan.ReasonNotOwned, plan.Kept)
				w.wantStanding(lender.made...)
			})
		})
	}
	withOctavia(t, func(w *world) {
		c := w.model("shop").charmed()
		c.claim(link(cloud.AttachedTo, c.nodes[0]))
		c.claim()
		// Just so would a dead cluster look, one of whose volumes this one had imported.
		for range 2 {
			wantText(t, c.kill(4, bothWords...).item(c.made[1]).Detail, "--include name-matches")
			w.wantStanding(c.made...)
		}
		c.kill(0, "--include", "workload-volumes,name-matches")
		w.wantGone(c.made...)
	})
}

func TestASnapshotOfAnImportedVolumeIsAHint(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		snapshot := c.make(cloud.Snapshot, "snapshot", c.byCSI(), link(cloud.Pins, w.add(cloud.Volume, "mine")))
		c.kill(0, bothWords...).wantItem(snapshot, plan.ReasonNotOwned, plan.Kept)
		w.wantStanding(snapshot)
	})
}

func TestADetachedVolumeStaysWhileAMachineWillNotGo(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		c := usual(w.model("shop"))
		volume := c.claim()
		w.sim.SetQuirks(c.nodes[0], sim.Quirks{StopProtection: true})
		c.kill(4, bothWords...)
		w.wantStanding(volume)
	})
}

func TestAProtectedListenerKeepsItsBalancer(t *testing.T) {
	withOctavia(t, func(w *world) {
		c := usual(w.model("shop"))
		balancer := c.balancer("web", func(r *cloud.Resource) { r.Contents.Listeners[0].Tags = []string{"reaper-keep"} })
		c.kill(4, bothWords...).wantItem(balancer, plan.ReasonProtected, plan.Kept)
		w.wantStanding(balancer)
	})
}
