package bench

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
)

const controllerUUID = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"

var bothClouds = []string{"openstack", "ec2"}

// scenery is what the labs, the simulator and each of its regions have in common.
type scenery interface {
	Add(cloud.Resource) string
	Resources() []cloud.Resource
}

// scene is a project that is being filled.
type scene struct {
	scenery
	cloud string
	// builders is how many machines are added at once. With one, ids repeat from run to run.
	builders int
}

// machine holds the ids of an instance, its volume and its group.
type machine struct{ instance, volume, group string }

type model struct {
	name, uuid string
	machines   []machine
}

// deploy adds a model, with the names and tags that Juju gives.
func (s scene) deploy(name string, machines int) model {
	m := model{name, fixture.UUID(name), make([]machine, machines)}
	inParallel(max(s.builders, 1), machines, func(i int) { m.machines[i] = s.addMachine(m, i) })
	return m
}

func (s scene) addMachine(m model, number int) machine {
	made := fixture.Model{Cloud: s.cloud, Name: m.name, UUID: m.uuid, Controller: controllerUUID}
	return s.assemble(made.Instance(number), made.Volume(number), made.Group(fmt.Sprint("-", number)))
}

func (s scene) assemble(instance, volume, group cloud.Resource) machine {
	add := func(r cloud.Resource, links ...cloud.Link) cloud.Resource {
		r.Created, r.Links = time.Now().Add(-72*time.Hour), links
		r.ID = s.Add(r)
		return r
	}
	group = add(group)
	instance = add(instance, cloud.Link{Type: cloud.MemberOf, To: group.Ref()})
	volume = add(volume, cloud.Link{Type: cloud.AttachedTo, To: instance.Ref()})
	return machine{instance.ID, volume.ID, group.ID}
}

// populate adds about so many resources: nine tenths in models of 20 machines,
// and the rest in machines that are not Juju's.
func (s scene) populate(resources int) []model {
	const modelSize = 20
	// An instance brings a port, and on EC2 a root volume.
	machines := resources / map[string]int{"openstack": 4, "ec2": 5}[s.cloud]
	models := make([]model, machines*9/10/modelSize)
	for i := range models {
		models[i] = s.deploy(fmt.Sprint("model-", i), modelSize)
	}
	for i := range machines - len(models)*modelSize {
		name := fmt.Sprint("web-", i)
		s.assemble(cloud.Resource{Kind: cloud.Instance, Name: name}, cloud.Resource{Kind: cloud.Volume, Name: name},
			cloud.Resource{Kind: cloud.SecurityGroup, Name: name})
	}
	return models
}

func (m model) record() plan.RecordedModel {
	record := plan.RecordedModel{UUID: m.uuid, Name: m.name, Owner: "admin"}
	for i, machine := range m.machines {
		id := strconv.Itoa(i)
		record.Machines = append(record.Machines, plan.Machine{ID: id, Type: plan.CloudMachine,
			InstanceID: machine.instance, Agent: "started", Units: []string{"app/" + id}})
		record.Volumes = append(record.Volumes, plan.RecordedVolume{ID: id, ProviderID: machine.volume})
	}
	return record
}

func (m model) kill() []string { return []string{"kill", m.uuid, "--no-juju", "--yes", "--wait"} }

// refs is what the cloud holds now, by its own account and not by reaper's.
func (s scene) refs() []string {
	var refs []string
	for _, r := range s.Resources() {
		refs = append(refs, r.Ref().String())
	}
	slices.Sort(refs)
	return refs
}

// wantOnly checks that the bystanders stand, and that nothing else does.
func (s scene) wantOnly(t testing.TB, bystanders []string) {
	t.Helper()
	if left := s.refs(); !slices.Equal(left, bystanders) {
		t.Fatalf("the cloud holds %d resources, want exactly the %d bystanders: %.40q", len(left), len(bystanders), left[:min(len(left), 20)])
	}
}

func inParallel(workers, jobs int, do func(job int)) {
	var group errgroup.Group
	group.SetLimit(workers)
	for job := range jobs {
		group.Go(func() error {
			do(job)
			return nil
		})
	}
	_ = group.Wait() // no job returns an error
}
