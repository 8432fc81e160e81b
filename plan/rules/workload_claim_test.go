package rules

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	ourModel      = "5e52c4bb-2595-4dbe-8ce7-8e65a10e0b8d"
	theirModel    = "0d0d0d0d-2595-4dbe-8ce7-555555555555"
	ourCluster    = "kubernetes-0000000000000000000000000000000a"
	theirCluster  = "kubernetes-0000000000000000000000000000000b"
	ourIntegrator = "openstack-integrator-8e65a10e0b8d-api"
)

// workloadOf gives what has the id "ours" or "theirs" to those models.
func workloadOf(cloudName string, resources ...*cloud.Resource) *Workload {
	owner := func(ref cloud.Ref) string { return map[string]string{"ours": ourModel, "theirs": theirModel}[ref.ID] }
	return newWorkload(clouds[cloudName], resources, owner, map[string]plan.Notes{ourModel: {}, theirModel: {}})
}

func withLink(kind cloud.Kind, id string, how cloud.LinkType, far *cloud.Resource) *cloud.Resource {
	return &cloud.Resource{Kind: kind, ID: id, Links: []cloud.Link{{Type: how, To: far.Ref()}}}
}

func balancerOf(cluster string, server *cloud.Resource) *cloud.Resource {
	return &cloud.Resource{Kind: cloud.LoadBalancer, ID: cluster, Name: "kube_service_" + cluster + "_default_web",
		Contents: cloud.Contents{Whole: true, Members: []cloud.Member{{Ref: server.Ref()}}}}
}

func TestNotesHoldOnlyTheModelsOwn(t *testing.T) {
	ours := &cloud.Resource{Kind: cloud.Instance, ID: "ours", IPs: []string{"192.0.2.1"}}
	theirs := &cloud.Resource{Kind: cloud.Instance, ID: "theirs", IPs: []string{"192.0.2.2"}}
	w := workloadOf("openstack", ours, theirs, balancerOf(theirCluster, theirs))
	for model, want := range map[string]plan.Notes{ourModel: {}, theirModel: {Clusters: []string{theirCluster}, Addresses: theirs.IPs}} {
		if diff := cmp.Diff(want, w.notesOn(model)); diff != "" {
			t.Errorf("the notes on %s (-want +got):\n%s", model, diff)
		}
	}
}

func TestAGroupNamesItsClusterOnEC2(t *testing.T) {
	group := &cloud.Resource{Kind: cloud.SecurityGroup, ID: "ours", Tags: map[string]string{tagCluster + ourCluster: "owned"}}
	if notes := workloadOf("ec2", group).notesOn(ourModel); !slices.Equal(notes.Clusters, []string{ourCluster}) {
		t.Errorf("the notes are %+v", notes)
	}
}

func TestTheIntegratorOfAnUnknownModelIsUnplaced(t *testing.T) {
	w := workloadOf("openstack", &cloud.Resource{Kind: cloud.LoadBalancer, Name: "openstack-integrator-777777777777-api"})
	if got := w.Unplaced(); !maps.Equal(got, map[string]int{"the integrator of model 777777777777": 1}) {
		t.Errorf("unplaced: %v", got)
	}
}

func TestWhatAnotherUsesIsOnlyAHint(t *testing.T) {
	balancer := &cloud.Resource{Kind: cloud.LoadBalancer, ID: "b", Name: ourIntegrator, Contents: cloud.Contents{Listeners: []cloud.Listener{{Name: "mine"}}}}
	group, theirs := &cloud.Resource{Kind: cloud.SecurityGroup, ID: "g", Name: ourIntegrator + "-members"}, &cloud.Resource{Kind: cloud.Instance, ID: "theirs"}
	port := withLink(cloud.Port, "p", cloud.BoundTo, theirs)
	port.Links = append(port.Links, cloud.Link{Type: cloud.MemberOf, To: group.Ref()})
	for _, scene := range [][]*cloud.Resource{{balancer}, {group, theirs, port}} {
		if got := workloadOf("openstack", scene...).judge(scene[0]); got.Evidence != plan.EvidenceHint {
			t.Errorf("%s: %+v", scene[0].Ref(), got)
		}
	}
}

func TestABalancerTakesAlongItsPortsAndLendsToNoManagedAddress(t *testing.T) {
	balancer := withLink(cloud.LoadBalancer, "b", cloud.ListensOn, &cloud.Resource{Kind: cloud.Port, ID: "unlisted"})
	balancer.Name, balancer.Tags = "a0123456789abcdef0123456789abcde", map[string]string{tagCluster + hashedCluster("k8s", ourModel): "owned"}
	port, targets := withLink(cloud.Port, "p", cloud.PartOf, balancer), withLink(cloud.TargetGroup, "t", cloud.PartOf, balancer)
	targets.Name, targets.Tags = "k8s-default-web-0123456789", balancer.Tags
	managed := withLink(cloud.Address, "a", cloud.AssociatedWith, port)
	managed.Manager = "nlb"
	w := workloadOf("ec2", balancer, port, targets, managed)
	want := Made{Model: ourModel, Evidence: plan.EvidenceLoadBalancer, With: []cloud.Ref{targets.Ref()}, Along: []cloud.Ref{port.Ref()}}
	if diff := cmp.Diff([]Made{want, {}}, []Made{w.judge(balancer), w.judge(managed)}); diff != "" {
		t.Errorf("the claims (-want +got):\n%s", diff)
	}
}
