package e2e

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// ingress adds what the AWS Load Balancer Controller makes.
func (c *cluster) ingress() []cloud.Ref {
	mark, hash := tag("elbv2.k8s.aws/cluster", c.id), c.serviceName("ingress")[1:11]
	front := c.make(cloud.SecurityGroup, "k8s-default-web-"+hash, mark)
	back := c.make(cloud.SecurityGroup, "k8s-traffic-"+c.id[4:]+"-"+hash, mark)
	balancer := c.make(cloud.LoadBalancer, "k8s-default-web-"+hash, mark, described(sim.NetworkBalancer), link(cloud.MemberOf, front), link(cloud.MemberOf, back))
	return []cloud.Ref{front, back, balancer, c.make(cloud.TargetGroup, "k8s-default-web-"+hash, mark, serving(c.nodes...), link(cloud.PartOf, balancer))}
}

func takeAnIngress(w *world) {
	c, others := usual(w.model("shop")), usual(w.model("other")).ingress()
	own := c.ingress()
	c.kill(4).wantLeft(own...)
	c.kill(0, "--include", "load-balancers")
	w.wantGone(own...)
	w.wantStanding(others...)
}

func TestWhatTheAWSLoadBalancerControllerMadeGoes(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, takeAnIngress)
}

func TestLabWhatTheAWSLoadBalancerControllerMadeGoes(t *testing.T) {
	takeAnIngress(onLab(t, cloudtest.MotoLab(t)))
}

func TestWhatElseBearsTheClustersNameIsNamed(t *testing.T) {
	withBalancers(t, func(w *world) {
		for _, deploy := range []func(*model) *cluster{usual, (*model).charmed} {
			c := deploy(w.model("shop", string(rune('a'+len(w.refs())))))
			c.balancer("web")
			unknown := []cloud.Ref{
				w.add(cloud.LoadBalancer, "ingress", tag("made-for", c.id)),
				w.add(cloud.SecurityGroup, "ingress-"+c.id),
				w.add(cloud.Port, "", described("pod network of "+c.id)),
				w.add(cloud.Volume, "cache", tag("cluster/"+c.id, "")),
			}
			result := c.kill(4, everyWord...)
			result.wantLeft(unknown...)
			wantText(t, result.wantItem(unknown[0], plan.ReasonNotOwned, plan.Kept).Detail, c.id)
			w.run(4, "wait", c.uuid, "--timeout", "1m").wantLeft(unknown...)
			w.run(2, "plan", c.uuid, "--check")
			var protect []string
			for _, ref := range unknown {
				protect = append(protect, "--protect", ref.ID)
			}
			c.kill(0, protect...)
			w.wantStanding(unknown...)
		}
	})
}

func TestANodeThatAnAutoscalerLaunchedIsNamed(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		c := usual(w.model("shop"))
		node, balancer := w.add(cloud.Instance, "scaled", c.owned()), c.balancer("web")
		c.kill(4, wholeWorkload...).wantLeft(node, balancer)
		w.wantStanding(node, balancer)
	})
}

func spareBackups(w *world) {
	c := usual(w.model("shop"))
	persistent := func(name string) option {
		return func(r *cloud.Resource) {
			r.Name = name
			tag(map[string]string{"openstack": "csi.storage.k8s.io/pv/name", "ec2": "CSIVolumeName"}[w.cloud], name)(r)
		}
	}
	byVelero := tag("velero.io/backup", "nightly")
	original := c.claim(persistent("pvc-a"))
	clone := c.claim(persistent("pvc-a"), byVelero)
	copies := []cloud.Ref{clone, c.make(cloud.Snapshot, "nightly", c.byCSI(), byVelero, link(cloud.Pins, clone))}
	if w.cloud == "openstack" {
		copies = append(copies, c.claim(persistent("pvc-a"), tag("src_backup_id", "8f3c")))
	}
	own := []cloud.Ref{original}
	if w.sim != nil {
		cloned := func(r *cloud.Resource) { r.CopySign = "cloned" }
		own = append(own, c.claim(persistent("pvc-b"), cloned))
		if w.cloud == "openstack" {
			copies = append(copies, c.claim(persistent("pvc-a"), cloned, named("before-the-upgrade")))
		}
	}
	for range 2 {
		result := c.kill(0, "--include", "workload-volumes,snapshots,name-matches")
		for _, ref := range copies {
			result.wantItem(ref, plan.ReasonNotOwned, plan.Kept)
		}
	}
	w.wantGone(own...)

	twins := []cloud.Ref{c.claim(persistent("pvc-c")), c.claim(persistent("pvc-c"))}
	c.kill(4, "--include", "workload-volumes").wantLeft(twins...)
	w.wantStanding(append(copies, twins...)...)
}

func TestBackupsOfAClustersVolumesStay(t *testing.T) { withBalancers(t, spareBackups) }

func TestLabBackupsOfAClustersVolumesStay(t *testing.T) {
	t.Run("cinder", func(t *testing.T) { spareBackups(onLab(t, cloudtest.OctaviaLab(t))) })
	t.Run("moto", func(t *testing.T) { spareBackups(onLab(t, cloudtest.MotoLab(t))) })
}

func TestASnapshotWithOnlyTheVolumesTagsIsNotTheDrivers(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := usual(w.model("shop"))
		volume := c.claim()
		made, _ := w.sim.Get(volume)
		snapshot := w.add(cloud.Snapshot, "mine", link(cloud.Pins, volume), func(r *cloud.Resource) { r.Tags = maps.Clone(made.Tags) })
		w.exec(w.t.Context(), "kill", c.uuid, "--yes", "--wait", "--include", "workload-volumes")
		w.wantStanding(snapshot)
	})
}

func TestBalancersOfTheOVNProviderGo(t *testing.T) {
	for _, owner := range []string{"", "ovn-lb:vip"} {
		withOctavia(t, func(w *world) {
			c := usual(w.model("shop"))
			balancer := c.service("web")
			made, _ := w.sim.Get(balancer)
			vip := made.Linked(cloud.ListensOn)[0]
			w.sim.Update(vip, func(r *cloud.Resource) {
				r.Name, r.Manager = "ovn-lb-vip-"+balancer.ID, owner
				if owner == "" {
					r.Links = nil
				}
			})
			w.sim.Intercept(func(sim.Call) sim.Fault {
				if !w.exists(balancer) && w.exists(vip) {
					w.Remove(vip) // as the provider does
				}
				return sim.NoFault
			})
			c.kill(0, "--include", "load-balancers")
			w.wantGone(c.made...)
		})
	}
}

func TestLabBalancersOfTheOVNProviderGo(t *testing.T) {
	stage := cloudtest.OctaviaLab(t)
	w := onLab(t, stage)
	c := usual(w.model("shop"))
	older, newer := c.service("old"), c.service("new")
	stage.ShapeAsOVN(older, "")
	stage.ShapeAsOVN(newer, "ovn-lb:vip")
	// The lab has no OVN provider to delete such a port, so the addresses on them are left.
	c.kill(4, "--include", "load-balancers").wantLeft(c.made[1], c.made[4])
	w.wantGone(older, newer)
}

func TestAnAddressOnAPortThatOutlivedItsBalancerIsLeft(t *testing.T) {
	withOctavia(t, func(w *world) {
		c := usual(w.model("shop"))
		vip := w.add(cloud.Port, "ovn-lb-vip-0c6f7e1a-2595-4dbe-8ce7-8e65a10e0b8d")
		address := c.make(cloud.Address, "", described("Floating IP for "+c.about("web")), link(cloud.AssociatedWith, vip))
		c.kill(4, "--include", "load-balancers").wantLeft(address)
		w.wantStanding(vip, address)
		w.Remove(vip)
		c.kill(0, "--include", "load-balancers")
		w.wantGone(address)
	})
}

// controllerIdentity adds the role and the profile of a bootstrap with instance-role=auto.
func (w *world) controllerIdentity(name, uuid string) (role, profile cloud.Ref) {
	path := described("/juju/controller/" + uuid + "/")
	inline := func(r *cloud.Resource) { r.Contents.Members = []cloud.Member{{Name: "juju-controller-" + name}} }
	role = w.add(cloud.Role, "juju-controller-"+name, path, inline)
	return role, w.add(cloud.InstanceProfile, "juju-controller-"+name, path, link(cloud.Uses, role))
}

func takeAControllersRole(w *world) {
	role, profile := w.controllerIdentity("ci", labUUID)
	otherRole, otherProfile := w.controllerIdentity("prod", w.model("prod").uuid)
	own, hosted := w.model("controller"), w.model("shop").deploy(1)
	own.machine(0, tag("juju-is-controller", "true"), link(cloud.Uses, profile))
	w.run(0, "kill", hosted.uuid, "--yes", "--wait", "--include", "iam")
	kill := []string{"kill", own.uuid, "--kill-controller", "--yes", "--wait"}
	w.run(4, kill...).wantLeft(role, profile)
	w.wantStanding(role, profile)
	w.run(0, slices.Concat(kill, []string{"--include", "iam"})...)
	w.wantGone(role, profile)
	w.wantStanding(otherRole, otherProfile)
}

func TestAControllersRoleGoesWithIt(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, takeAControllersRole)
}

func TestLabAControllersRoleGoesWithIt(t *testing.T) {
	takeAControllersRole(onLab(t, cloudtest.MotoLab(t)))
}

func TestAProfileInUseInARegionThatWasNotAskedForStays(t *testing.T) {
	for _, readable := range []bool{true, false} {
		simulate(t, twoRegions, func(w *world) {
			c := usual(w.model("shop"))
			own := c.identity(w.add(cloud.Policy, "charm.aws.elb"))
			w.scenery = w.sim.Region("us-west-2")
			w.add(cloud.Instance, "borrower", link(cloud.Uses, own[2]))
			w.scenery = w.sim
			if !readable {
				w.denyRegion("us-west-2")
			}
			wantText(t, c.kill(4, "--include", "iam", "--region", "us-east-1").item(own[2]).Detail, "us-west-2")
			w.wantStanding(own...)
		})
	}
}

func TestLabIAMAcceptsTheManualsPolicies(t *testing.T) {
	w := onLab(t, cloudtest.MotoLab(t))
	for _, name := range []string{"iam-read", "iam-delete"} {
		document, err := os.ReadFile("../../../../docs/deploy/" + name + ".json")
		w.must(err)
		w.wantStanding(w.add(cloud.Policy, name, described(string(document))))
	}
}
