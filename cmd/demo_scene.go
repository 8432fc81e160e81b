package cmd

import (
	"strconv"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	day            = 24 * time.Hour
	demoController = "6f2a8c14-90b3-4d57-8e61-7c3b5a19d0e2"
	demoLeak       = "5a61d9f7-2c83-4e0b-97f4-d3b8a67e41c9"
	// demoUser is the id of dave, in the cloud.
	demoUser = "b0b7c2e94a1d4f6385e0d97a3c51f288"
)

// demoScene is a project that has seen a few teardowns go wrong.
func demoScene(kind string) (*sim.Cloud, *jujusim.Controller) {
	if kind == config.Kubernetes {
		return demoCluster()
	}
	region := map[string]string{config.OpenStack: "RegionOne", config.EC2: "us-east-1", config.LXD: "default"}[kind]
	c := sim.New(sim.Options{
		Cloud: kind, Regions: []string{region}, Quotas: map[string]int{"vcpus": 52},
		Admin: true, Users: map[string]string{demoUser: "dave"},
		DeleteTime: func(cloud.Resource) time.Duration { return 150 * time.Millisecond },
	})
	controller := jujusim.New(jujusim.Options{Name: "lab", UUID: demoController, Cloud: c, Provider: kind, CloudName: "demo", Region: region})
	deploy := func(model plan.RecordedModel, age time.Duration, application string, machines int) *deployment {
		d := &deployment{RecordedModel: model, cloud: c, created: time.Now().Add(-age)}
		d.made = fixture.Model{Cloud: kind, Name: model.Name, UUID: model.UUID, Controller: demoController}
		d.start(application, machines)
		return d
	}

	own := deploy(plan.RecordedModel{Name: "controller", UUID: "1d7e4b90-3a52-4c86-9f17-b20c6e58f3a1", IsController: true}, 40*day, "controller", 1)
	controller.AddModel(own.RecordedModel)

	// Juju launched machine 1 twice, and machine 3 was terminated behind its back.
	k8s := deploy(plan.RecordedModel{Name: "k8s", Owner: "alice", UUID: "84c0f6d3-5e19-4b72-a3d8-09e7f1c25b64"}, 9*day, "worker", 4)
	if kind != config.LXD { // where no two instances have one name
		k8s.launch(1)
	}
	c.Remove(cloud.Ref{Kind: cloud.Instance, ID: k8s.Machines[3].InstanceID})
	k8s.Consumed = []string{"db"}
	controller.Update(controller.AddModel(k8s.RecordedModel), func(m *jujusim.Model) { m.Shared = true })

	// The offer that k8s consumes holds this model in destroying.
	stuck := deploy(plan.RecordedModel{
		Name: "old-ci", UUID: "c93b27e8-6f40-41d5-b8a9-4e5d10a4b2d6", Life: "dying", Since: time.Now().Add(-2 * day),
		Offers: []plan.Offer{{Name: "db", URL: "admin/old-ci.db", Connected: 1, Connections: []plan.Connection{
			{ConsumerUUID: k8s.UUID, RelationID: 7, Endpoint: "database", User: "alice", Status: "joined"},
		}}},
	}, 7*day, "postgresql", 2)
	stuck.addVolume(0)
	controller.AddModel(stuck.RecordedModel)
	// A real one would linger once its offer is broken, which a demo need not sit through.
	controller.Intercept(func(jujusim.Call) jujusim.Fault {
		controller.Update(stuck.UUID, func(m *jujusim.Model) { m.Linger = false })
		return jujusim.Fault{}
	})

	// Juju has forgotten this one.
	leaked := deploy(plan.RecordedModel{Name: "zaza-91c2", UUID: demoLeak}, 3*day, "ceph-osd", 3)
	leaked.addVolume(0)
	leaked.addVolume(1)

	if kind == config.LXD { // someone has made a copy, which has Juju's keys too
		backup := leaked.made.Instance(2)
		backup.Name, backup.Status = backup.Name+"-backup", "Stopped"
		leaked.add(backup, cloud.Size{})
	}

	// These two were added with --config resource-tags=reaper-ttl=4h.
	for _, model := range []plan.RecordedModel{
		{Name: "perf", Owner: "carol", UUID: "2b8e5c71-d4a9-4f36-8c20-71f9a3e60d58"},
		{Name: "try-it", Owner: "bob", UUID: "e07a3f58-91cd-4b24-b6e3-5d82c4f197a0"},
	} {
		brief := deploy(model, 2*day, "ubuntu", 1)
		c.Update(cloud.Ref{Kind: cloud.Instance, ID: brief.Machines[0].InstanceID}, func(r *cloud.Resource) { r.Tags["reaper-ttl"] = "4h" })
		controller.AddModel(brief.RecordedModel)
	}

	c.Add(cloud.Resource{Kind: cloud.Instance, Name: "bastion", Created: own.created, Size: cloud.Size{VCPUs: 2, RAMMiB: 4096}})
	c.Add(cloud.Resource{Kind: cloud.Volume, Name: "backups", Created: own.created, Size: cloud.Size{DiskGiB: 500}})
	return c, controller
}

// deployment puts a model into the cloud, and keeps Juju's record of it.
type deployment struct {
	plan.RecordedModel
	made    fixture.Model
	cloud   *sim.Cloud
	created time.Time
	groups  []cloud.Link
}

func (d *deployment) add(r cloud.Resource, size cloud.Size) cloud.Ref {
	r.Created, r.Size = d.created, size
	if d.UUID == demoLeak {
		r.Creator = demoUser
	}
	return cloud.Ref{Kind: r.Kind, ID: d.cloud.Add(r)}
}

func (d *deployment) start(application string, machines int) {
	if d.made.Cloud == config.LXD {
		d.add(d.made.Profile(""), cloud.Size{})
	} else {
		d.groups = []cloud.Link{{Type: cloud.MemberOf, To: d.add(d.made.Group(""), cloud.Size{})}}
	}
	for n := range machines {
		id := strconv.Itoa(n)
		d.Machines = append(d.Machines, plan.Machine{
			ID: id, Type: plan.CloudMachine, InstanceID: d.launch(n).ID, Agent: "started", Units: []string{application + "/" + id},
		})
	}
}

func (d *deployment) launch(machine int) cloud.Ref {
	instance := d.made.Instance(machine, d.groups...)
	if d.IsController {
		instance.Tags["juju-is-controller"] = "true"
	}
	return d.add(instance, cloud.Size{VCPUs: 4, RAMMiB: 8192})
}

func (d *deployment) addVolume(machine int) {
	n, instance := len(d.Volumes), cloud.Ref{Kind: cloud.Instance, ID: d.Machines[machine].InstanceID}
	volume := d.add(d.made.Volume(n, cloud.Link{Type: cloud.AttachedTo, To: instance}), cloud.Size{DiskGiB: 100})
	d.Volumes = append(d.Volumes, plan.RecordedVolume{ID: strconv.Itoa(n), ProviderID: volume.ID})
}
