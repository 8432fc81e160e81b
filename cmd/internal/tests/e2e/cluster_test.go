package e2e

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// cluster puts resources in the cloud with the names that Kubernetes and the integrator charms give them.
type cluster struct {
	*model
	id    string
	nodes []cloud.Ref
	// made is what its workload has added so far.
	made []cloud.Ref
}

// canonical deploys a cluster whose name is a hash of the application and the model.
func (m *model) canonical(application string) *cluster {
	return m.cluster(application, fmt.Sprintf("k8s-%x", sha256.Sum256([]byte(application+"-"+m.uuid)))[:36])
}

// charmed deploys a cluster whose name tells nothing.
func (m *model) charmed() *cluster { return m.cluster("kubernetes-control-plane", m.randomName()) }

func (m *model) randomName() string {
	return fmt.Sprintf("kubernetes-%.16x", sha256.Sum256([]byte(m.uuid)))
}

func (m *model) cluster(application, id string) *cluster {
	c := &cluster{model: m, id: id}
	options := []option{tag("juju-units-deployed", application+"/0"), link(cloud.MemberOf, m.group(""))}
	if m.w.cloud == "ec2" {
		options = append(options, c.owned())
	}
	c.nodes = []cloud.Ref{m.machine(0, options...)}
	return c
}

func (c *cluster) owned() option { return tag("kubernetes.io/cluster/"+c.id, "owned") }

func described(text string) option { return func(r *cloud.Resource) { r.Description = text } }

func serving(servers ...cloud.Ref) option {
	return func(r *cloud.Resource) {
		for _, server := range servers {
			r.Contents.Members = append(r.Contents.Members, cloud.Member{Name: "node", Ref: server})
		}
	}
}

func listening(name string) option {
	return func(r *cloud.Resource) {
		r.Contents.Listeners = append(r.Contents.Listeners, cloud.Listener{Name: name})
	}
}

func (c *cluster) make(kind cloud.Kind, name string, options ...option) cloud.Ref {
	ref := c.w.add(kind, name, append([]option{aged(c.age / 2)}, options...)...)
	c.made = append(c.made, ref)
	return ref
}

func (c *cluster) serviceName(service string) string {
	if c.w.cloud == "ec2" {
		return fmt.Sprintf("a%x", sha256.Sum256([]byte(c.uuid+c.id+service)))[:32]
	}
	return "kube_service_" + c.id + "_default_" + service
}

// joining is what a Service adds to a balancer, its own or another's.
func (c *cluster) joining(service string) option {
	if c.w.cloud == "ec2" {
		return c.owned()
	}
	return func(r *cloud.Resource) {
		tag(c.serviceName(service), "")(r)
		listening("listener_0_" + c.serviceName(service))(r)
	}
}

func (c *cluster) about(service string) string {
	return "Kubernetes external service default/" + service + " from cluster " + c.id
}

func (c *cluster) balancer(service string, options ...option) cloud.Ref {
	return c.make(cloud.LoadBalancer, c.serviceName(service),
		append([]option{described(c.about(service)), c.joining(service), serving(c.nodes...)}, options...)...)
}

// service adds a balancer with all that comes with it.
func (c *cluster) service(name string, options ...option) cloud.Ref {
	if c.w.cloud == "ec2" {
		group := c.make(cloud.SecurityGroup, "k8s-elb-"+c.serviceName(name), c.owned())
		return c.balancer(name, append(options, link(cloud.MemberOf, group))...)
	}
	balancer := c.balancer(name, options...)
	c.make(cloud.Address, "", described("Floating IP for "+c.about(name)), link(cloud.AssociatedWith, balancer))
	c.make(cloud.SecurityGroup, "lb-sg-0c6f7e1a-default-"+name, described("Security Group for default/"+name+" Service LoadBalancer in cluster "+c.id))
	return balancer
}

func (c *cluster) networkService(name string, options ...option) cloud.Ref {
	balancer := c.make(cloud.LoadBalancer, c.serviceName(name), append(options, described(sim.NetworkBalancer), c.owned())...)
	c.make(cloud.TargetGroup, "k8s-default-"+name+"-"+c.serviceName(name)[1:11], c.owned(), serving(c.nodes...), link(cloud.PartOf, balancer))
	return balancer
}

func (c *cluster) byCSI() option {
	if c.w.cloud == "ec2" {
		return func(r *cloud.Resource) {
			c.owned()(r)
			tag("ebs.csi.aws.com/cluster", "true")(r)
			if r.Kind == cloud.Snapshot {
				tag("CSIVolumeSnapshotName", r.Name)(r)
			}
		}
	}
	return func(r *cloud.Resource) {
		tag("cinder.csi.openstack.org/cluster", c.id)(r)
		r.Description = "Created by OpenStack Cinder CSI driver"
	}
}

func (c *cluster) claim(options ...option) cloud.Ref {
	return c.make(cloud.Volume, fmt.Sprint("pvc-", len(c.made)), append(options, c.byCSI())...)
}

func (c *cluster) integratorName() string {
	return "openstack-integrator-" + c.uuid[24:] + "-api-server-external"
}

// apiServer adds the OpenStack integrator's balancer and groups.
func (c *cluster) apiServer() cloud.Ref {
	name := c.integratorName()
	c.make(cloud.SecurityGroup, name+"-members")
	return c.make(cloud.LoadBalancer, name, listening(name), serving(c.nodes...), link(cloud.MemberOf, c.make(cloud.SecurityGroup, name)))
}

// identity adds the AWS integrator's policy, role and profile, and returns them.
func (c *cluster) identity(shared cloud.Ref) []cloud.Ref {
	name := "charm.aws." + c.uuid + ".k8s"
	policy := c.w.add(cloud.Policy, name+".s3-read")
	role := c.w.add(cloud.Role, name, tag("juju-model-uuid", c.uuid), link(cloud.Uses, policy), link(cloud.Uses, shared))
	return []cloud.Ref{policy, role, c.w.add(cloud.InstanceProfile, name, link(cloud.Uses, role))}
}

// furnish adds one of everything that the two words take.
func (c *cluster) furnish() *cluster {
	c.service("web")
	if c.w.cloud == "ec2" {
		c.networkService("api")
	}
	c.claim(link(cloud.AttachedTo, c.nodes[0]))
	c.make(cloud.Snapshot, "snapshot", c.byCSI(), link(cloud.Pins, c.claim()))
	return c
}

func (c *cluster) kill(wantCode int, more ...string) *result {
	c.w.t.Helper()
	return c.w.run(wantCode, append([]string{"kill", c.uuid, "--yes", "--wait"}, more...)...)
}

var bothWords = []string{"--include", "load-balancers,workload-volumes"}

func withBalancers(t *testing.T, test func(*world)) {
	t.Helper()
	onBothClouds(t, sim.Options{Octavia: true}, test)
}

func withOctavia(t *testing.T, test func(*world)) {
	t.Helper()
	simulate(t, sim.Options{Octavia: true}, test)
}

// forget gives the user an empty home.
func (w *world) forget() { w.t.Setenv("XDG_STATE_HOME", w.t.TempDir()) }

// refuse has the cloud forbid each call about these kinds.
func (w *world) refuse(kinds ...cloud.Kind) {
	w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(slices.Contains(kinds, call.Kind), sim.Forbidden) })
}

func (r *result) warningsAbout(text string) []string {
	return slices.DeleteFunc(slices.Clone(r.Warnings), func(warning string) bool { return !strings.Contains(warning, text) })
}
