package cloudtest

import (
	"cmp"
	"encoding/json"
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
	id, err := map[cloud.Kind]func(cloud.Resource) (string, error){
		cloud.Instance:      l.addServer,
		cloud.Volume:        l.addVolume,
		cloud.Snapshot:      l.addSnapshot,
		cloud.Port:          l.addPort,
		cloud.SecurityGroup: l.addGroup,
		cloud.Address:       l.addAddress,
		cloud.Trunk:         l.addTrunk,
		cloud.LoadBalancer:  l.addBalancer,
	}[r.Kind](r)
	l.check(fmt.Sprintf("adding %s %q", r.Kind, r.Name), err)
	return id
}

// create adds the kind's own fields to the name and the tags.
func (l *Lab) create(r cloud.Resource, fields ...string) (cloud.Ref, error) {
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
	id, err := l.member.create(kind.service, kind.path, kind.key, "{"+strings.Join(fields, ",")+"}")
	ref := cloud.Ref{Kind: r.Kind, ID: id}
	if err != nil || kind.service != "network" || len(r.Tags) == 0 {
		return ref, err
	}
	var tags []string
	for key, value := range r.Tags {
		tags = append(tags, labJSON("%s", key+"="+value))
	}
	return ref, l.member.send(http.MethodPut, ref, "/tags", `{"tags":[`+strings.Join(tags, ",")+`]}`)
}

// eachLinked fills a JSON template with the far end of each link, and joins them.
func eachLinked(r cloud.Resource, template string, types ...cloud.LinkType) string {
	var filled []string
	for _, ref := range r.Linked(types...) {
		filled = append(filled, labJSON(template, ref.ID))
	}
	return strings.Join(filled, ",")
}

func (l *Lab) addServer(r cloud.Resource) (string, error) {
	source := labJSON(`"imageRef":%s`, l.vars["LAB_IMAGE_ID"])
	if boot := r.Linked(cloud.TakesAlong); len(boot) > 0 {
		if err := l.member.act(boot[0], `{"os-set_bootable":{"bootable":true}}`); err != nil {
			return "", err
		}
		source = labJSON(`"block_device_mapping_v2":[{"uuid":%s,"boot_index":0,
			"source_type":"volume","destination_type":"volume","delete_on_termination":true}]`, boot[0].ID)
	}
	r.Name = cmp.Or(r.Name, "unnamed")
	ref, err := l.create(r, source,
		labJSON(`"flavorRef":%s,"networks":[{"uuid":%s}]`, l.vars["LAB_FLAVOR_ID"], l.vars["LAB_NETWORK_ID"]),
		`"security_groups":[`+eachLinked(r, `{"name":%s}`, cloud.MemberOf)+`]`)
	if err != nil || r.Status == "BUILD" {
		return ref.ID, err
	}
	err = l.await(ref, "ACTIVE")
	switch {
	case err == nil && r.Status == "ERROR":
		err = l.admin.act(ref, `{"os-resetState":{"state":"error"}}`)
	case err == nil && (r.Status == "SHUTOFF" || r.Status == "stopped"):
		if err = l.member.act(ref, `{"os-stop":null}`); err == nil {
			err = l.await(ref, "SHUTOFF")
		}
	}
	if err == nil && r.Lock == cloud.Locked {
		err = l.member.act(ref, `{"lock":null}`)
	}
	return ref.ID, err
}

func (l *Lab) addVolume(r cloud.Resource) (string, error) {
	fields := `"size":1`
	if r.CopySign != "" {
		source, err := l.addVolume(cloud.Resource{Kind: cloud.Volume, Name: "source"})
		if err != nil {
			return "", err
		}
		fields += labJSON(`,"source_volid":%s`, source)
	}
	ref, err := l.create(r, fields)
	if err == nil {
		err = l.await(ref, "available")
	}
	holders := r.Linked(cloud.AttachedTo, cloud.DiesWith)
	if err != nil || len(holders) == 0 {
		return ref.ID, err
	}
	body := fmt.Sprintf(`{"volumeAttachment":{"volumeId":%q,"delete_on_termination":%t}}`, ref.ID, len(r.Linked(cloud.DiesWith)) > 0)
	if err := l.member.send(http.MethodPost, holders[0], "/os-volume_attachments", body); err != nil {
		return ref.ID, err
	}
	return ref.ID, l.await(ref, "in-use")
}

func (l *Lab) addSnapshot(r cloud.Resource) (string, error) {
	ref, err := l.create(r, `"force":true`, eachLinked(r, `"volume_id":%s`, cloud.Pins, cloud.CopyOf))
	if err != nil {
		return ref.ID, err
	}
	return ref.ID, l.await(ref, "available")
}

func (l *Lab) addPort(r cloud.Resource) (string, error) {
	ref, err := l.create(r, labJSON(`"network_id":%s`, l.vars["LAB_NETWORK_ID"]),
		`"security_groups":[`+eachLinked(r, "%s", cloud.MemberOf)+`]`)
	holders := r.Linked(cloud.BoundTo, cloud.AttachedTo, cloud.DiesWith)
	if err != nil || len(holders) == 0 {
		return ref.ID, err
	}
	return ref.ID, l.bind(ref, holders[0])
}

func (l *Lab) addGroup(r cloud.Resource) (string, error) {
	ref, err := l.create(r)
	for _, other := range r.Linked(cloud.RuleNames) {
		if err == nil {
			_, err = l.member.create("network", "security-group-rules", "security_group_rule",
				labJSON(`{"direction":"ingress","security_group_id":%s,"remote_group_id":%s}`, ref.ID, other.ID))
		}
	}
	return ref.ID, err
}

func (l *Lab) addAddress(r cloud.Resource) (string, error) {
	for _, holder := range r.Linked(cloud.AssociatedWith) {
		r.Links = []cloud.Link{linkTo(cloud.AssociatedWith, l.portOf(holder))}
	}
	ref, err := l.create(r, labJSON(`"floating_network_id":%s`, l.vars["LAB_EXTERNAL_NETWORK_ID"]),
		`"port_id":`+cmp.Or(eachLinked(r, "%s", cloud.AssociatedWith), "null"))
	return ref.ID, err
}

func (l *Lab) addTrunk(r cloud.Resource) (string, error) {
	var subPorts []string
	for i, port := range r.Linked(cloud.SubPort) {
		subPorts = append(subPorts, fmt.Sprintf(`{"port_id":%q,"segmentation_type":"vlan","segmentation_id":%d}`, port.ID, 100+i))
	}
	ref, err := l.create(r, eachLinked(r, `"port_id":%s`, cloud.ParentPort), `"sub_ports":[`+strings.Join(subPorts, ",")+`]`)
	return ref.ID, err
}

// AddRouter adds a router, and returns the id of its interface: a port with the
// given name, which belongs to Neutron.
func (l *Lab) AddRouter(portName string) string {
	l.t.Helper()
	port := l.Add(cloud.Resource{Kind: cloud.Port, Name: portName})
	router, err := l.member.create("network", "routers", "router", `{"name":"extra"}`)
	if err == nil {
		body := labJSON(`{"port_id":%s}`, port)
		_, err = l.member.do(http.MethodPut, "network", "routers/"+router+"/add_router_interface", body)
	}
	l.check("adding a router", err)
	return port
}

// SetStatus sets a volume's or snapshot's status, as the administrator.
func (l *Lab) SetStatus(ref cloud.Ref, status string) {
	l.t.Helper()
	l.check("setting the status of "+ref.String(), l.admin.act(ref, labJSON(`{"os-reset_status":{"status":%s}}`, status)))
}

// Reserve attaches a volume to a server behind Nova's back, whether or not the
// server exists, and returns the attachment's id. The volume becomes "reserved".
func (l *Lab) Reserve(volumeID, serverID string) string {
	l.t.Helper()
	id, err := l.member.create("volumev3", "attachments", "attachment",
		labJSON(`{"volume_uuid":%s,"instance_uuid":%s}`, volumeID, serverID))
	l.check("reserving volume "+volumeID, err)
	return id
}

// Attach is Reserve with a connection, which makes Cinder ask Nova about the
// server before it lets the attachment go.
func (l *Lab) Attach(volumeID, serverID string) {
	l.t.Helper()
	_, err := l.member.create("volumev3", "attachments", "attachment", labJSON(`{"volume_uuid":%s,"instance_uuid":%s,
		"connector":{"host":"lab","initiator":"iqn.lab","ip":"127.0.0.1"}}`, volumeID, serverID))
	l.check("attaching volume "+volumeID, err)
}

// await waits for a status with no task, and gives up at once on a failed one.
func (l *Lab) await(ref cloud.Ref, status string) error {
	var failed error
	err := labWait(func() error {
		item, err := l.member.get(ref)
		if item.Status = cmp.Or(item.Provisioning, item.Status); err != nil || item.Status == status && item.Task == "" {
			return err
		}
		err = fmt.Errorf("%s is %s, not %s", ref, item.Status, status)
		if slices.Contains([]string{"ERROR", "error"}, item.Status) {
			failed, err = err, nil
		}
		return err
	})
	return cmp.Or(failed, err)
}

// OpenNetwork returns the id of the project's network without port security,
// which it makes when first asked.
func (l *Lab) OpenNetwork() string {
	l.t.Helper()
	found, err := l.member.list("network", "networks?name=open&project_id="+l.Account(), "networks")
	if l.check("listing networks", err); len(found) > 0 {
		return found[0].ID
	}
	id, err := l.member.create("network", "networks", "network", `{"name":"open","port_security_enabled":false}`)
	if err == nil {
		_, err = l.member.create("network", "subnets", "subnet", labJSON(`{"network_id":%s,"ip_version":4,"cidr":"10.30.0.0/20"}`, id))
	}
	l.check("adding a network", err)
	return id
}
