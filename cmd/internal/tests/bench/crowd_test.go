package bench

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/gate"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var crowdSize = flag.Int("crowd", 8, "how many models, or volumes, TestCrowd has")

// crowd is a cloud and a controller that hold much, of which one command must remove all but the bystanders.
type crowd struct {
	sim        *sim.Cloud
	controller *jujusim.Controller
	bystanders []string
}

// crowdScene fills a crowd, and returns that command.
type crowdScene struct {
	name   string
	clouds []string
	// sizes are those of the benchmark.
	sizes []int
	fill  func(c *crowd, size int) []string
}

var everyCloud = []string{"openstack", "ec2", "lxd", "kubernetes"}

var crowdScenes = []crowdScene{
	{"ttl", everyCloud, []int{300, 3000}, func(c *crowd, size int) []string {
		c.addModels(size)
		return []string{"sweep", "--ttl", "1d", "--match", "model-*", "--account", c.sim.Account(), "--max-instances", fmt.Sprint(size)}
	}},
	{"glob", everyCloud, []int{300, 3000}, func(c *crowd, size int) []string {
		c.addModels(size)
		return []string{"kill", "model-*"}
	}},
	// Half of the models are leaked, and the controller must be asked after each.
	{"grace", []string{"openstack"}, []int{300, 3000}, func(c *crowd, size int) []string {
		for i := range size / 2 {
			c.addModel(fmt.Sprint("model-live-", i))
		}
		c.bystanders = c.contents()
		for i := range size / 2 {
			m, _ := c.addModel(fmt.Sprint("model-leaked-", i))
			c.controller.RemoveModel(m.UUID)
		}
		return []string{"sweep", "--ttl", "1d", "--grace", "1d", "--match", "model-*", "--account", c.sim.Account(), "--max-instances", fmt.Sprint(size)}
	}},
	// Half of the models stay until their records are dropped, and two slow destroys make the others outwait their facts.
	{"kill", []string{"openstack"}, []int{300, 3000}, func(c *crowd, size int) []string {
		var destroys atomic.Int64
		c.controller.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Changes() && destroys.Add(1) <= 2 {
				time.Sleep(gate.Window * 2 / 3)
			}
			return jujusim.Fault{}
		})
		command := []string{"kill"}
		for i := range size {
			m, _ := c.addModel(fmt.Sprint("model-", i))
			c.controller.Update(m.UUID, func(m *jujusim.Model) { m.Linger = i%2 == 0 })
			command = append(command, m.Name)
		}
		return command
	}},
	{"workload", bothClouds, []int{100, 1000}, func(c *crowd, size int) []string {
		m, node := c.addModel("shop")
		c.addWorkload(m, node, size, size/2)
		return []string{"kill", "shop", "--include", "workload"}
	}},
	{"clusters", bothClouds, []int{300, 3000}, func(c *crowd, size int) []string {
		for i := range size / 2 {
			m, node := c.addModel(fmt.Sprint("model-", i))
			c.addWorkload(m, node, 1, 1)
		}
		return []string{"kill", "model-*", "--include", "workload"}
	}},
}

func newCrowd(t testing.TB, cloudName string) *crowd {
	return newCrowdOn(t, sim.Options{Cloud: cloudName, Octavia: true})
}

func newCrowdOn(t testing.TB, options sim.Options) *crowd {
	cloudName := options.Cloud
	region := map[string]string{"openstack": "RegionOne", "ec2": "us-east-1", "lxd": "default"}[cloudName]
	c := &crowd{sim: sim.New(options),
		controller: jujusim.New(jujusim.Options{UUID: controllerUUID, Provider: cloudName, Region: region})}
	t.Cleanup(c.controller.Close)
	c.addModel("bystander")
	c.bystanders = c.contents()
	return c
}

func (c *crowd) add(r cloud.Resource, links ...cloud.Link) cloud.Ref {
	r.Created = time.Now().Add(-72 * time.Hour)
	r.Links = append(r.Links, links...)
	return cloud.Ref{Kind: r.Kind, ID: c.sim.Add(r)}
}

func (c *crowd) addModels(count int) {
	for i := range count {
		c.addModel(fmt.Sprint("model-", i))
	}
}

// addModel adds a live one, of one machine with a volume, and returns that machine's instance too.
func (c *crowd) addModel(name string) (m fixture.Model, instance cloud.Ref) {
	m = fixture.Model{Cloud: c.sim.Name(), Name: name, UUID: fixture.UUID(name), Controller: controllerUUID}
	record := plan.RecordedModel{UUID: m.UUID, Name: name}
	switch m.Cloud {
	case "kubernetes":
		kube := &fixture.Kube{Cluster: c.sim.Cluster(), Name: name, UUID: m.UUID, Controller: controllerUUID, Created: time.Now().Add(-72 * time.Hour)}
		kube.Add().Deploy("app")
		c.controller.AddModel(record)
		return m, instance
	case "lxd":
		instance = c.add(m.Instance(0))
		c.add(m.Profile("", instance))
	default:
		instance = c.add(m.Instance(0), cloud.Link{Type: cloud.MemberOf, To: c.add(m.Group(""))})
	}
	volume := c.add(m.Volume(0), cloud.Link{Type: cloud.AttachedTo, To: instance})
	record.Machines = []plan.Machine{{ID: "0", Type: plan.CloudMachine, InstanceID: instance.ID, Agent: "started", Units: []string{"app/0"}}}
	record.Volumes = []plan.RecordedVolume{{ID: "0", ProviderID: volume.ID}}
	c.controller.AddModel(record)
	return m, instance
}

// addWorkload adds what a cluster of Canonical Kubernetes makes. Each balancer has a group.
func (c *crowd) addWorkload(m fixture.Model, node cloud.Ref, volumes, balancers int) {
	cluster := fmt.Sprintf("k8s-%.16x", sha256.Sum256([]byte("k8s-"+m.UUID)))
	owned := "kubernetes.io/cluster/" + cluster
	for i := range volumes {
		volume := cloud.Resource{Kind: cloud.Volume, Name: fmt.Sprint("pvc-", i), Description: "Created by OpenStack Cinder CSI driver",
			Tags: map[string]string{"cinder.csi.openstack.org/cluster": cluster}}
		if m.Cloud == "ec2" {
			volume.Tags = map[string]string{owned: "owned", "ebs.csi.aws.com/cluster": "true"}
		}
		c.add(volume)
	}
	for i := range balancers {
		service := fmt.Sprint("web-", i)
		balancer := cloud.Resource{Kind: cloud.LoadBalancer, Contents: cloud.Contents{Members: []cloud.Member{{Name: "node", Ref: node}}}}
		if m.Cloud == "ec2" {
			balancer.Name = fmt.Sprintf("a%x", sha256.Sum256([]byte(cluster+service)))[:32]
			balancer.Tags = map[string]string{owned: "owned"}
			group := c.add(cloud.Resource{Kind: cloud.SecurityGroup, Name: "k8s-elb-" + balancer.Name, Tags: balancer.Tags})
			c.add(balancer, cloud.Link{Type: cloud.MemberOf, To: group})
			continue
		}
		balancer.Name = "kube_service_" + cluster + "_default_" + service
		balancer.Contents.Listeners = []cloud.Listener{{Name: "listener_0_" + balancer.Name}}
		c.add(balancer)
		c.add(cloud.Resource{Kind: cloud.SecurityGroup, Name: "lb-sg-0c6f7e1a-default-" + service,
			Description: "Security Group for default/" + service + " Service LoadBalancer in cluster " + cluster})
	}
}

// contents is what the cloud and the controller hold now, by their own account.
func (c *crowd) contents() (all []string) {
	if c.sim.Name() == "kubernetes" {
		for _, o := range c.sim.Cluster().Objects() {
			all = append(all, fmt.Sprint(o.Key()))
		}
	} else {
		all = scene{scenery: c.sim}.refs()
	}
	for _, m := range c.controller.Models() {
		all = append(all, m.UUID)
	}
	slices.Sort(all)
	return all
}

func (c *crowd) wantOnlyBystanders(t testing.TB) {
	t.Helper()
	if left := c.contents(); !slices.Equal(left, c.bystanders) {
		t.Fatalf("%d things are left, want exactly the %d bystanders: %q", len(left), len(c.bystanders), left[:min(len(left), 20)])
	}
}

// isolate points the environment at the cloud alone.
func (c *crowd) isolate(t testing.TB, url string) {
	cloudtest.Isolate(t, c.sim.Env(url))
	if c.sim.Name() == "kubernetes" {
		t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "kubeconfig"))
		check.Must(t, os.WriteFile(os.Getenv("KUBECONFIG"), c.sim.Cluster().Kubeconfig(url), 0o600))
	}
	writeStore(t, c.controller)
}

// wholeLists counts the times that the controller has sent all of its models.
func (c *crowd) wholeLists() (count int) {
	for _, call := range c.controller.Calls() {
		if call.Method == "ListModelSummaries" || call.Method == "AllModels" {
			count++
		}
	}
	return count
}

func (scene crowdScene) run(t *testing.T, cloudName string, size int) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, cloudName)
		command := append(scene.fill(c, size), "--cloud", cloudName, "--yes", "--wait")
		c.isolate(t, closedPort)
		s := simulation{t: t, sim: c.sim, host: cmd.Host{Transport: c.sim.Transport(), Dial: c.controller.Dial}}
		t.Log(s.run(plan.ExitDone, command...), "and", c.wholeLists(), "lists of the models")
		c.wantOnlyBystanders(t)
		atMost(t, "lists of all the models", c.wholeLists(), 50)
	})
}

func TestCrowd(t *testing.T) {
	for _, scene := range crowdScenes {
		for _, cloudName := range scene.clouds {
			t.Run(scene.name+"-"+cloudName, func(t *testing.T) { scene.run(t, cloudName, *crowdSize) })
		}
	}
}

func TestAKillOfManyModelsSharesItsLists(t *testing.T) {
	list.First(crowdScenes, func(scene crowdScene) bool { return scene.name == "kill" }).run(t, "openstack", 200)
}

// The servers go one by one over 40 s, and Juju must never have heard of more models than have lost theirs.
func TestModelsThatEmptyOneByOneShareTheirReads(t *testing.T) {
	const models = 200
	synctest.Test(t, func(t *testing.T) {
		var takes time.Duration
		c := newCrowdOn(t, sim.Options{Cloud: "openstack", DeleteTime: func(r cloud.Resource) time.Duration {
			if r.Kind != cloud.Instance {
				return 0
			}
			takes += 40 * time.Second / models
			return takes
		}})
		c.addModels(models)
		c.isolate(t, closedPort)
		var destroys atomic.Int64
		c.controller.Intercept(func(call jujusim.Call) jujusim.Fault {
			if !call.Changes() {
				return jujusim.Fault{}
			}
			told := int(destroys.Add(1))
			servers := list.Filter(c.sim.Resources(), func(r cloud.Resource) bool { return r.Kind == cloud.Instance })
			if gone := models + 1 - len(servers); told > gone {
				t.Errorf("Juju is told of %d models when %d servers have gone", told, gone)
			}
			return jujusim.Fault{}
		})
		s := simulation{t: t, sim: c.sim, host: cmd.Host{Transport: c.sim.Transport(), Dial: c.controller.Dial}}
		t.Log(s.run(plan.ExitDone, "kill", "model-*", "--cloud", "openstack", "--yes", "--wait"), "and", c.wholeLists(), "lists of the models")
		c.wantOnlyBystanders(t)
		atMost(t, "lists of all the models", c.wholeLists(), 50)
	})
}
