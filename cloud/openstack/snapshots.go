package openstack

import "github.com/juju-reaper/reaper/cloud"

var snapshots = &collection{
	kind: cloud.Snapshot, api: cinder, path: "snapshots", plural: "snapshots", singular: "snapshot",
	decode: decodeAs[snapshot],
}

type snapshot struct {
	stored
	Project string `json:"os-extended-snapshot-attributes:project_id"`
	Volume  string `json:"volume_id"`
}

func (s snapshot) item() item {
	it := s.itemOf(cloud.Snapshot, s.Project, "volume", "snapshot")
	it.Links = []cloud.Link{link(cloud.Pins, cloud.Volume, s.Volume)}
	return it
}
