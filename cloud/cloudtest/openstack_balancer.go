package cloudtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

// OctaviaLab is OpenStackLab for a test that needs load balancers.
func OctaviaLab(t testing.TB) *Lab {
	t.Helper()
	lab := OpenStackLab(t)
	if lab.member.roots[labKinds[cloud.LoadBalancer].service] == "" {
		t.Fatal("the lab has no Octavia: run LAB_OCTAVIA=1 cloud/cloudtest/lab/openstack up")
	}
	return lab
}

// addBalancer makes the whole tree in one call. The members go into the first listener's pool.
func (l *Lab) addBalancer(r cloud.Resource) (string, error) {
	subnets, err := l.member.list("network", "subnets?network_id="+l.vars["LAB_NETWORK_ID"], "subnets")
	if err != nil || len(subnets) == 0 {
		return "", fmt.Errorf("the project has no subnet: %w", err)
	}
	var members, listeners []string
	for _, member := range r.Contents.Members {
		if member.Ref.Kind == cloud.Instance {
			ports, err := l.member.list("network", "ports?device_id="+member.Ref.ID, "ports")
			if err != nil || len(ports) == 0 {
				return "", fmt.Errorf("%s has no port: %w", member.Ref, err)
			}
			member.Address = ports[0].FixedIPs[0].Address
		}
		members = append(members, labJSON(`{"name":%s,"address":%s,"subnet_id":%s,"protocol_port":30080}`, member.Name, member.Address, subnets[0].ID))
	}
	pool := `,"default_pool":{"name":"pool","protocol":"TCP","lb_algorithm":"ROUND_ROBIN","members":[` + strings.Join(members, ",") + `]}`
	for i, listener := range r.Contents.Listeners {
		listeners = append(listeners, fmt.Sprintf(`{%s,"tags":%s,"protocol":"TCP","protocol_port":%d%s}`,
			labJSON(`"name":%s`, listener.Name), labStrings(listener.Tags), 80+i, pool))
		pool = ""
	}
	var tags []string
	for _, key := range slices.Sorted(maps.Keys(r.Tags)) {
		tags = append(tags, strings.TrimSuffix(key+"="+r.Tags[key], "="))
	}
	vip := labJSON(`"vip_subnet_id":%s`, subnets[0].ID)
	if len(r.Linked(cloud.ListensOn)) > 0 {
		vip = eachLinked(r, `"vip_port_id":%s`, cloud.ListensOn)
	}
	r.Tags = nil
	ref, err := l.create(r, vip, `"tags":`+labStrings(tags), `"listeners":[`+strings.Join(listeners, ",")+`]`)
	if err != nil {
		return ref.ID, err
	}
	if err = l.await(ref, "ACTIVE"); err == nil && len(r.Linked(cloud.MemberOf)) > 0 {
		groups := `{"port":{"security_groups":[` + eachLinked(r, "%s", cloud.MemberOf) + `]}}`
		err = l.admin.send(http.MethodPut, l.portOf(ref), "", groups)
	}
	return ref.ID, err
}

// ShapeAsOVN makes a balancer's VIP port look as the OVN provider's does. Its older releases write no owner.
func (l *Lab) ShapeAsOVN(balancer cloud.Ref, owner string) {
	device := "lb-" + balancer.ID
	if owner == "" {
		device = ""
	}
	port := labJSON(`{"port":{"name":%s,"device_owner":%s,"device_id":%s}}`, "ovn-lb-vip-"+balancer.ID, owner, device)
	l.check("changing the port of "+balancer.String(), l.admin.send(http.MethodPut, l.portOf(balancer), "", port))
}

// portOf returns a balancer's VIP port, and any other reference as it is.
func (l *Lab) portOf(ref cloud.Ref) cloud.Ref {
	if ref.Kind != cloud.LoadBalancer {
		return ref
	}
	balancer, err := l.member.get(ref)
	l.check("reading "+ref.String(), err)
	return cloud.Ref{Kind: cloud.Port, ID: balancer.VIPPort}
}

func labStrings(words []string) string {
	text, _ := json.Marshal(append([]string{}, words...)) // strings cannot fail
	return string(text)
}
