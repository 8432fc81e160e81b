package jujusim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const lxd = "lxd"

func (x *exchange) modelConfig(struct{}) (wire.ModelConfig, *wire.Error) {
	var tags []string
	for _, key := range slices.Sorted(maps.Keys(x.model.Tags)) {
		tags = append(tags, key+"="+x.model.Tags[key])
	}
	config := wire.Config{}
	for key, value := range map[string]string{"uuid": x.model.UUID, "project": cmp.Or(x.model.Project, "default"), "resource-tags": strings.Join(tags, " ")} {
		quoted, _ := json.Marshal(value) // a string always can be
		config[key] = wire.ConfigValue{Value: quoted}
	}
	if x.model.Provider != lxd {
		delete(config, "project")
	}
	return wire.ModelConfig{Config: config}, nil
}

func (c *client) printConfig() error {
	reply, err := ask[wire.ModelConfig](c, "ModelConfig", "ModelGet", struct{}{})
	delete(reply.Config, "uuid") // the command leaves out the model's UUID, name and type
	return printJSON(c, reply.Config, err)
}

// filesystems are what Juju calls the model's Volumes on LXD.
func (r *record) filesystems() (filesystems []wire.Filesystem) {
	for _, v := range r.Volumes {
		if f := (wire.Filesystem{Tag: "filesystem-" + v.ID}); r.Provider == lxd {
			f.Info.ID = v.ProviderID
			filesystems = append(filesystems, f)
		}
	}
	return filesystems
}

func (x *exchange) listFilesystems(query wire.VolumeQuery) (list wire.Results[wire.Item[[]wire.Filesystem]], refusal *wire.Error) {
	list.Results = slices.Repeat([]wire.Item[[]wire.Filesystem]{{Result: x.model.filesystems()}}, len(query.Filters))
	return list, nil
}

func (m Model) profileName() string { return "juju-" + m.Name + "-" + m.UUID[:6] }

// launchOnLXD first makes the model's profile, if that is missing.
func (c *Controller) launchOnLXD(model Model, instance cloud.Resource) string {
	instance.ID = c.options.Cloud.Add(instance)
	profile := cloud.Resource{Kind: cloud.Profile, Name: model.profileName()}
	for _, r := range c.options.Cloud.Resources() {
		if r.Kind == profile.Kind && r.Name == profile.Name {
			profile = r
		}
	}
	profile.Links = append(profile.Links, cloud.Link{Type: cloud.AttachedTo, To: instance.Ref()})
	c.options.Cloud.Add(profile)
	return instance.ID
}

// emptyLXD takes instances and profiles by the start of their names, and volumes
// by their key. It stops an instance before it learns that it is protected.
func (c *Controller) emptyLXD(model Model) {
	for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume, cloud.Profile} {
		for _, r := range c.options.Cloud.Resources() {
			takes := map[cloud.Kind]bool{
				cloud.Instance: strings.HasPrefix(r.Name, model.namePrefix()),
				cloud.Volume:   r.Tags[modelTag] == model.UUID || model.records(r),
				cloud.Profile:  strings.HasPrefix(r.Name, model.profileName()) && !c.is2(),
			}
			switch {
			case r.Kind != kind || !takes[kind]:
			case kind == cloud.Volume && model.records(r) && model.ReleaseStorage && !c.is4():
				c.release(r.Ref())
			case r.Lock == cloud.Locked:
				c.update(r.Ref(), func(r *cloud.Resource) { r.Status = "Stopped" })
				return
			case len(r.Linked(cloud.AttachedTo)) == 0:
				c.options.Cloud.Remove(r.Ref())
			}
		}
	}
}
