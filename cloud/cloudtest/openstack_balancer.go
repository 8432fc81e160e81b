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
func (l *Lab) addBalancer(r cloud.Resource) cloud.Ref {
	subnet := l.member.first("network", "subnets?network_id="+l.vars["LAB_NETWORK_ID"], "subnets")
	var members, listeners []string
	for _, member := range r.Contents.Members {
		if member.Ref.Kind == cloud.Instance {
			member.Address = l.member.first("network", "ports?device_id="+member.Ref.ID, "ports").FixedIPs[0].Address
		}
		members = append(members, labJSON(`{"name":%s,"address":%s,"subnet_id":%s,"protocol_port":30080}`, member.Name, member.Address, subnet.ID))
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
	vip := labJSON(`"vip_subnet_id":%s`, subnet.ID)
	if len(r.Linked(cloud.ListensOn)) > 0 {
		vip = eachLinked(r, `"vip_port_id":%s`, cloud.ListensOn)
	}
	r.Tags = nil
	ref := l.create(r, vip, `"tags":`+labStrings(tags), `"listeners":[`+strings.Join(listeners, ",")+`]`)
	l.await(ref, "ACTIVE")
	if groups := eachLinked(r, "%s", cloud.MemberOf); groups != "" {
		l.changePortOf(ref, `"security_groups":[`+groups+`]`)
	}
	return ref
}

func (l *Lab) changePortOf(balancer cloud.Ref, fields string) {
	l.admin.change(http.MethodPut, "network", "ports/"+l.portOf(balancer).ID, `{"port":{`+fields+`}}`)
}

// ShapeAsOVN makes a balancer's VIP port look as the OVN provider's does. Its older releases write no owner.
func (l *Lab) ShapeAsOVN(balancer cloud.Ref, owner string) {
	device := "lb-" + balancer.ID
	if owner == "" {
		device = ""
	}
	l.changePortOf(balancer, labJSON(`"name":%s,"device_owner":%s,"device_id":%s`, "ovn-lb-vip-"+balancer.ID, owner, device))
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
