package sim

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const lxdProtection = "security.protection.delete"

// lxdThing is an instance, a volume or a profile.
type lxdThing struct {
	Name        string                       `json:"name"`
	Description string                       `json:"description"`
	Status      string                       `json:"status,omitempty"`
	Location    string                       `json:"location"`
	Created     time.Time                    `json:"created_at"`
	Config      map[string]string            `json:"config"`
	Expanded    map[string]string            `json:"expanded_config,omitempty"`
	Devices     map[string]map[string]string `json:"expanded_devices,omitempty"`
	UsedBy      []string                     `json:"used_by,omitempty"`
}

type lxdProject struct {
	Name   string            `json:"name"`
	Config map[string]string `json:"config"`
}

func showProject(name string) lxdProject {
	return lxdProject{name, map[string]string{"features.profiles": "true", "features.storage.volumes": "true"}}
}

func (q *lxdRequest) showServer() reply {
	info := struct {
		Auth        string            `json:"auth"`
		Extensions  []string          `json:"api_extensions"`
		Config      map[string]string `json:"config"`
		Environment map[string]string `json:"environment,omitempty"`
	}{Auth: "untrusted", Extensions: []string{"container_backup", "custom_volume_backup"}}
	if !q.opts.Untrusted {
		info.Auth = "trusted"
		info.Environment = map[string]string{"certificate_fingerprint": q.face.cloud.account + strings.Repeat("0", 52),
			"server_name": projectName, "server_version": "5.0.2"}
	}
	if !q.opts.Untrusted && !q.opts.Restricted {
		info.Config = map[string]string{}
	}
	return lxdSync(info)
}

func (q *lxdRequest) listProjects() reply {
	var projects []lxdProject
	for i, name := range q.opts.Regions {
		if i == 0 || !q.opts.Restricted {
			projects = append(projects, showProject(name))
		}
	}
	return lxdSync(projects)
}

// all returns what exists of a kind. LXD's listings do not lag.
func (q *lxdRequest) all(kind cloud.Kind) []*item {
	return slices.DeleteFunc(slices.Clone(q.byKind[kind]), func(it *item) bool { return it.gone() || !q.owns(it) })
}

// poolOf returns the pool of a volume, or of an instance's own disk.
func poolOf(it *item) string {
	if pool, _, named := strings.Cut(it.ID, ":"); named {
		return pool
	}
	return lxdDefault
}

func (q *lxdRequest) pathOf(it *item) string {
	if it.Kind == cloud.Volume {
		return "/1.0/storage-pools/" + poolOf(it) + "/volumes/custom/" + url.PathEscape(it.Name)
	}
	return "/1.0/" + string(it.Kind) + "s/" + url.PathEscape(it.Name)
}

func (q *lxdRequest) inProject(path string) string {
	if q.project == lxdDefault {
		return path
	}
	return path + "?project=" + url.QueryEscape(q.project)
}

func snapshotsOf(it *item, prefix string) []string {
	names := []string{}
	for i := range it.Snapshots {
		names = append(names, fmt.Sprint(prefix, "/snap", i))
	}
	return names
}

func (q *lxdRequest) listBackups(it *item) reply {
	paths := []string{}
	for _, backup := range q.holding(it, cloud.Snapshot, cloud.Pins) {
		paths = append(paths, q.pathOf(it)+"/backups/"+backup.Name)
	}
	return lxdSync(paths)
}

func (q *lxdRequest) listPools() reply {
	paths := []string{"/1.0/storage-pools/" + lxdDefault}
	for _, it := range q.all(cloud.Volume) {
		paths = append(paths, "/1.0/storage-pools/"+poolOf(it))
	}
	slices.Sort(paths)
	return lxdSync(slices.Compact(paths))
}

func (q *lxdRequest) listPool() reply {
	paths := []string{}
	for _, it := range slices.Concat(q.all(cloud.Instance), q.all(cloud.Volume)) {
		if path := strings.Replace(q.pathOf(it), "/instances/", "/storage-pools/"+q.pool+"/volumes/container/", 1); poolOf(it) == q.pool {
			for _, path := range append(snapshotsOf(it, path+"/snapshots"), path) {
				paths = append(paths, q.inProject(path))
			}
		}
	}
	return lxdSync(paths)
}

func (q *lxdRequest) list() reply {
	things, paths := []lxdThing{}, []string{}
	if q.ref.Kind == cloud.Profile {
		things = append(things, lxdThing{Name: lxdDefault, Config: map[string]string{}})
	}
	for _, it := range q.all(q.ref.Kind) {
		if it.Kind == cloud.Volume && poolOf(it) != q.pool {
			continue
		}
		thing := q.show(it)
		things, paths = append(things, thing), append(paths, q.inProject(q.pathOf(it)))
		if it.Kind == cloud.Volume {
			for _, thing.Name = range snapshotsOf(it, it.Name) {
				thing.UsedBy = nil
				things = append(things, thing)
			}
		}
	}
	if q.query.Has("recursion") {
		return lxdSync(things)
	}
	return lxdSync(paths)
}

func macOf(it *item) string {
	return fmt.Sprintf("00:16:3e:%02x:%02x:%02x", byte(it.position>>16), byte(it.position>>8), byte(it.position))
}

// listLeases answers for the one network, which all instances are on.
func (q *lxdRequest) listLeases() reply {
	leases := []map[string]string{}
	for _, it := range q.all(cloud.Instance) {
		for _, ip := range it.IPs {
			leases = append(leases, map[string]string{"hostname": it.Name, "hwaddr": macOf(it), "address": ip, "type": "dynamic"})
		}
	}
	return lxdSync(leases)
}

func userKeys(tags map[string]string) map[string]string {
	config := map[string]string{}
	for key, value := range tags {
		if value != "" {
			config["user."+key] = value
		}
	}
	return config
}

func (q *lxdRequest) show(it *item) lxdThing {
	thing := lxdThing{Name: it.Name, Description: it.Description, Status: it.Status, Location: "none", Config: userKeys(it.Tags)}
	if it.Serial != "" {
		thing.Config["volatile.uuid"], thing.Created = it.Serial, q.opts.told(it.Created)
	}
	for _, user := range it.Linked(attachmentTypes...) {
		if instance := q.live(user); instance != nil {
			thing.UsedBy = append(thing.UsedBy, q.inProject(q.pathOf(instance)))
		}
	}
	switch {
	case it.quirks.DownCell && it.Kind == cloud.Instance:
		return lxdThing{Name: it.Name, Status: "Error", Location: "member-2"}
	case it.Kind == cloud.Volume:
		thing.Config["size"] = fmt.Sprint(it.Size.DiskGiB, "GiB")
	case it.Kind == cloud.Instance:
		thing.Config["user.user-data"] = "#cloud-config\npassword: " + q.opts.Password
		thing.Config["limits.cpu"], thing.Config["limits.memory"] = fmt.Sprint(it.Size.VCPUs), fmt.Sprint(it.Size.RAMMiB, "MiB")
		if it.Lock == cloud.Locked {
			thing.Config[lxdProtection] = "true"
		}
		thing.Config["volatile.eth0.hwaddr"] = macOf(it)
		thing.Devices = map[string]map[string]string{"eth0": {"type": "nic", "name": "eth0", "network": "lxdbr0"}}
		thing.Config["volatile.last_state.power"] = "STOPPED"
		if it.Status == "Running" || it.Status == "Frozen" {
			thing.Config["volatile.last_state.power"] = "RUNNING"
		}
		if it.quirks.DeadHost {
			thing.Status = "Error"
		}
		if it.CopySign != "" {
			thing.Config["volatile.apply_template"] = "copy"
		}
		thing.Expanded = userKeys(it.Labels)
		for _, profile := range q.holding(it, cloud.Profile, cloud.AttachedTo) {
			maps.Copy(thing.Expanded, userKeys(profile.Tags))
		}
		maps.Copy(thing.Expanded, thing.Config)
	}
	return thing
}
