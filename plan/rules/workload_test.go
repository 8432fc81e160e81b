package rules

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestAClustersNameIsTheCharmsHash(t *testing.T) {
	if got := hashedCluster("k8s", "5e52c4bb-2595-4dbe-8ce7-8e65a10e0b8d"); got != "k8s-c390a66c6fdc89b8e300362bba9a3fc2" {
		t.Errorf("the name is %s", got)
	}
}

func TestOnlyAWorkloadsExactMarksCount(t *testing.T) {
	const (
		uuid    = "5e52c4bb-2595-4dbe-8ce7-8e65a10e0b8d"
		cluster = "k8s-c390a66c6fdc89b8e300362bba9a3fc2"
		elb     = "a0123456789abcdef0123456789abcde"
		address = "Floating IP for Kubernetes external service default/web from cluster " + cluster
	)
	owned := map[string]string{tagCluster + cluster: "owned"}
	for _, c := range []struct {
		cloud string
		cloud.Resource
		want plan.Evidence
	}{
		{"openstack", cloud.Resource{Kind: cloud.LoadBalancer, Name: "kube_service_" + cluster + "_default_web"}, plan.EvidenceLoadBalancer},
		{"openstack", cloud.Resource{Kind: cloud.LoadBalancer, Name: "kube_service_" + cluster + "0_default_web"}, ""},
		{"openstack", cloud.Resource{Kind: cloud.LoadBalancer, Name: "my_kube_service_" + cluster + "_default_web"}, plan.EvidenceHint},
		{"openstack", cloud.Resource{Kind: cloud.LoadBalancer, Name: "openstack-integrator-8e65a10e0b8d-api-server-external"}, plan.EvidenceLoadBalancer},
		{"openstack", cloud.Resource{Kind: cloud.LoadBalancer, Name: "openstack-integrator-0e0b8d-api-server-external"}, ""},
		{"openstack", cloud.Resource{Kind: cloud.Address, Description: address}, plan.EvidenceLoadBalancer},
		{"openstack", cloud.Resource{Kind: cloud.Address, Description: address + " (mine now)"}, plan.EvidenceHint},
		{"openstack", cloud.Resource{Kind: cloud.SecurityGroup, Name: "lb-sg-1-default-web"}, ""},
		{"openstack", cloud.Resource{Kind: cloud.Volume, Name: "pvc-1"}, ""},
		{"openstack", cloud.Resource{Kind: cloud.Volume, Tags: map[string]string{tagCinderCSI: cluster}}, plan.EvidenceHint},
		{"openstack", cloud.Resource{Kind: cloud.Volume, Description: "Created by OpenStack Cinder CSI driver", Tags: map[string]string{tagCinderCSI: cluster}}, plan.EvidenceWorkloadVolume},
		{"openstack", cloud.Resource{Kind: cloud.Volume, Tags: map[string]string{tagCinderCSI: cluster, TagModel: ""}}, ""},
		{"ec2", cloud.Resource{Kind: cloud.LoadBalancer, Name: elb, Tags: owned}, plan.EvidenceLoadBalancer},
		{"ec2", cloud.Resource{Kind: cloud.LoadBalancer, Name: elb}, ""},
		{"ec2", cloud.Resource{Kind: cloud.LoadBalancer, Name: "mine", Tags: owned}, plan.EvidenceHint},
		{"ec2", cloud.Resource{Kind: cloud.SecurityGroup, Name: "mine", Tags: owned}, plan.EvidenceHint},
		{"ec2", cloud.Resource{Kind: cloud.Volume, Tags: owned}, plan.EvidenceHint},
		{"ec2", cloud.Resource{Kind: cloud.Volume, Tags: map[string]string{tagEBSCSI: "true"}}, ""},
		{"ec2", cloud.Resource{Kind: cloud.Role, Name: "charm.aws." + uuid + ".kuberne...plane"}, plan.EvidenceIAMName},
		{"ec2", cloud.Resource{Kind: cloud.Role, Name: "backup-" + uuid, Tags: map[string]string{TagModel: uuid}}, plan.EvidenceHint},
		{"ec2", cloud.Resource{Kind: cloud.Policy, Name: "charm.aws.elb"}, ""},
		{"lxd", cloud.Resource{Kind: cloud.LoadBalancer, Name: "kube_service_" + cluster + "_default_web"}, plan.EvidenceHint},
	} {
		w := newWorkload(clouds[c.cloud], []*cloud.Resource{&c.Resource}, func(cloud.Ref) string { return "" }, map[string]plan.Notes{uuid: {}})
		if got := w.judge(&c.Resource); got.Evidence != c.want || (got.Model == uuid) != (c.want != "") {
			t.Errorf("on %s, %s %q %q %v: %+v, want %q", c.cloud, c.Kind, c.Name, c.Description, c.Tags, got, c.want)
		}
	}
}
