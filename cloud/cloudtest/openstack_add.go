package cloudtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// Add is Stage.Add. An instance with Status "BUILD" is not waited for, and so
// stays in BUILD while nova-compute is paused.
func (l *Lab) Add(r cloud.Resource) string {
	l.t.Helper()
	return map[cloud.Kind]func(cloud.Resource) cloud.Ref{
		cloud.Instance:      l.addServer,
		cloud.Volume:        l.addVolume,
		cloud.Snapshot:      l.addSnapshot,
		cloud.Port:          l.addPort,
		cloud.SecurityGroup: l.addGroup,
		cloud.Address:       l.addAddress,
		cloud.Trunk:         l.addTrunk,
		cloud.LoadBalancer:  l.addBalancer,
	}[r.Kind](r).ID
}

// create adds the kind's own fields to the name and the tags.
func (l *Lab) create(r cloud.Resource, fields ...string) cloud.Ref {
	kind := labKinds[r.Kind]
	if r.Kind != cloud.Address {
		fields = append(fields, labJSON(`"name":%s`, r.Name))
	}
	if r.Description != "" {
		fields = append(fields, labJSON(`"description":%s`, r.Description))
	}
	if kind.service != "network" && len(r.Tags) > 0 {
		metadata, _ := json.Marshal(r.Tags)
		fields = append(fields, `"metadata":`+string(metadata))
	}
	id := l.member.create(kind.service, kind.path, kind.key, "{"+strings.Join(fields, ",")+"}")
	ref := cloud.Ref{Kind: r.Kind, ID: id}
	if kind.service != "network" || len(r.Tags) == 0 {
		return ref
	}
	var tags []string
	for key, value := range r.Tags {
		tags = append(tags, key+"="+value)
	}
	l.Send(http.MethodPut, ref, "/tags", `{"tags":`+labStrings(tags)+`}`)
	return ref
}

// eachLinked fills a JSON template with the far end of each link, and joins them.
func eachLinked(r cloud.Resource, template string, types ...cloud.LinkType) string {
	var filled []string
	for _, ref := range r.Linked(types...) {
		filled = append(filled, labJSON(template, ref.ID))
	}
	return strings.Join(filled, ",")
}

func (l *Lab) addServer(r cloud.Resource) cloud.Ref {
	source := labJSON(`"imageRef":%s`, l.vars["LAB_IMAGE_ID"])
	if boot := r.Linked(cloud.TakesAlong); len(boot) > 0 {
		l.member.act(boot[0], `{"os-set_bootable":{"bootable":true}}`)
		source = labJSON(`"block_device_mapping_v2":[{"uuid":%s,"boot_index":0,
			"source_type":"volume","destination_type":"volume","delete_on_termination":true}]`, boot[0].ID)
	}
	r.Name = cmp.Or(r.Name, "unnamed")
	ref := l.create(r, source,
		labJSON(`"flavorRef":%s,"networks":[{"uuid":%s}]`, l.vars["LAB_FLAVOR_ID"], l.vars["LAB_NETWORK_ID"]),
		`"security_groups":[`+eachLinked(r, `{"name":%s}`, cloud.MemberOf)+`]`)
	if r.Status == "BUILD" {
		return ref
	}
	l.await(ref, "ACTIVE")
	switch r.Status {
	case "ERROR":
		l.admin.act(ref, `{"os-resetState":{"state":"error"}}`)
	case "SHUTOFF", "stopped":
		l.member.act(ref, `{"os-stop":null}`)
		l.await(ref, "SHUTOFF")
	}
	if r.Lock == cloud.Locked {
		l.member.act(ref, `{"lock":null}`)
	}
	return ref
}

func (l *Lab) addVolume(r cloud.Resource) cloud.Ref {
	fields := `"size":1`
	if r.CopySign != "" {
		fields += labJSON(`,"source_volid":%s`, l.addVolume(cloud.Resource{Kind: cloud.Volume, Name: "source"}).ID)
	}
	ref := l.create(r, fields)
	l.await(ref, "available")
	if holders := r.Linked(cloud.AttachedTo, cloud.DiesWith); len(holders) > 0 {
		body := fmt.Sprintf(`{"volumeAttachment":{"volumeId":%q,"delete_on_termination":%t}}`, ref.ID, len(r.Linked(cloud.DiesWith)) > 0)
		l.Send(http.MethodPost, holders[0], "/os-volume_attachments", body)
		l.await(ref, "in-use")
	}
	return ref
}

func (l *Lab) addSnapshot(r cloud.Resource) cloud.Ref {
	ref := l.create(r, `"force":true`, eachLinked(r, `"volume_id":%s`, cloud.Pins, cloud.CopyOf))
	l.await(ref, "available")
	return ref
}

func (l *Lab) addPort(r cloud.Resource) cloud.Ref {
	ref := l.create(r, labJSON(`"network_id":%s`, l.vars["LAB_NETWORK_ID"]),
		`"security_groups":[`+eachLinked(r, "%s", cloud.MemberOf)+`]`)
	if holders := r.Linked(cloud.BoundTo, cloud.AttachedTo, cloud.DiesWith); len(holders) > 0 {
		l.Bind(ref, holders[0])
	}
	return ref
}

func (l *Lab) addGroup(r cloud.Resource) cloud.Ref {
	ref := l.create(r)
	for _, other := range r.Linked(cloud.RuleNames) {
		l.member.create("network", "security-group-rules", "security_group_rule",
			labJSON(`{"direction":"ingress","security_group_id":%s,"remote_group_id":%s}`, ref.ID, other.ID))
	}
	return ref
}

func (l *Lab) addAddress(r cloud.Resource) cloud.Ref {
	fields := labJSON(`"floating_network_id":%s`, l.vars["LAB_EXTERNAL_NETWORK_ID"])
	if holders := r.Linked(cloud.AssociatedWith); len(holders) > 0 {
		fields += labJSON(`,"port_id":%s`, l.portOf(holders[0]).ID)
	}
	return l.create(r, fields)
}

func (l *Lab) addTrunk(r cloud.Resource) cloud.Ref {
	var subPorts []string
	for i, port := range r.Linked(cloud.SubPort) {
		subPorts = append(subPorts, fmt.Sprintf(`{"port_id":%q,"segmentation_type":"vlan","segmentation_id":%d}`, port.ID, 100+i))
	}
	return l.create(r, eachLinked(r, `"port_id":%s`, cloud.ParentPort), `"sub_ports":[`+strings.Join(subPorts, ",")+`]`)
}

// AddRouter adds a router, and returns the id of its interface: a port with the
// given name, which belongs to Neutron.
func (l *Lab) AddRouter(portName string) string {
	port := l.Add(cloud.Resource{Kind: cloud.Port, Name: portName})
	router := l.member.create("network", "routers", "router", `{"name":"extra"}`)
	l.member.change(http.MethodPut, "network", "routers/"+router+"/add_router_interface", labJSON(`{"port_id":%s}`, port))
	return port
}

// SetStatus sets a volume's or snapshot's status, as the administrator.
func (l *Lab) SetStatus(ref cloud.Ref, status string) {
	l.admin.act(ref, labJSON(`{"os-reset_status":{"status":%s}}`, status))
}

// Reserve attaches a volume to a server behind Nova's back, whether or not the
// server exists, and returns the attachment's id. The volume becomes "reserved".
func (l *Lab) Reserve(volumeID, serverID string) string {
	return l.member.create("volumev3", "attachments", "attachment", labJSON(`{"volume_uuid":%s,"instance_uuid":%s}`, volumeID, serverID))
}

// Attach is Reserve with a connection, which makes Cinder ask Nova about the
// server before it lets the attachment go.
func (l *Lab) Attach(volumeID, serverID string) {
	l.member.create("volumev3", "attachments", "attachment", labJSON(`{"volume_uuid":%s,"instance_uuid":%s,
		"connector":{"host":"lab","initiator":"iqn.lab","ip":"127.0.0.1"}}`, volumeID, serverID))
}

// await waits for a status with no task, and gives up at once on a failed one.
func (l *Lab) await(ref cloud.Ref, status string) {
	if ref.ID == "" {
		return // it could not be made, which has been reported
	}
	var failed error
	err := labWait(func() error {
		item, err := l.member.get(ref)
		if item.Status = cmp.Or(item.Provisioning, item.Status); err != nil || item.Status == status && item.Task == "" {
			return err
		}
		err = fmt.Errorf("it is %s, not %s", item.Status, status)
		if slices.Contains([]string{"ERROR", "error"}, item.Status) {
			failed, err = err, nil
		}
		return err
	})
	l.check("waiting for "+ref.String(), cmp.Or(failed, err))
}

// OpenNetwork returns the id of the project's network without port security,
// which it makes when first asked.
func (l *Lab) OpenNetwork() string {
	found, err := l.member.list("network", "networks?name=open&project_id="+l.Account(), "networks")
	if l.check("listing networks", err); len(found) > 0 {
		return found[0].ID
	}
	id := l.member.create("network", "networks", "network", `{"name":"open","port_security_enabled":false}`)
	l.member.create("network", "subnets", "subnet", labJSON(`{"network_id":%s,"ip_version":4,"cidr":"10.30.0.0/20"}`, id))
	return id
}

// Bind attaches an existing port to a server, as a trunk's parent must be.
func (l *Lab) Bind(port, server cloud.Ref) {
	l.t.Helper()
	l.Send(http.MethodPost, server, "/os-interface", labJSON(`{"interfaceAttachment":{"port_id":%s}}`, port.ID))
}

// ToldToDie reports whether Nova has accepted a server's delete.
func (l *Lab) ToldToDie(serverID string) bool {
	item, err := l.member.get(cloud.Ref{Kind: cloud.Instance, ID: serverID})
	return errors.Is(err, errLabAbsent) || item.Task == "deleting" || item.Status == "DELETED"
}

// SetLock locks or unlocks a server. The lock is the administrator's, which a
// member's delete does not pass.
func (l *Lab) SetLock(server cloud.Ref, locked bool) {
	l.t.Helper()
	action := `{"unlock":null}`
	if locked {
		action = `{"lock":null}`
	}
	l.admin.act(server, action)
}
