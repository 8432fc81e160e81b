package manual

import (
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	thisRun  = "4711-1"
	otherRun = "4711-12"
	jujuData = "/home/.local/share/juju"
)

// project is a simulated OpenStack project on loopback.
type project struct {
	t     *testing.T
	cloud *sim.Cloud
	env   map[string]string
	// owned is what each model, and the bastion, had at the start.
	owned map[string][]cloud.Ref
}

func newProject(t *testing.T, seed uint64) *project {
	p := &project{t: t, cloud: sim.New(sim.Options{Seed: seed}), owned: map[string][]cloud.Ref{}}
	server := httptest.NewServer(p.cloud)
	t.Cleanup(server.Close)
	p.env = p.cloud.Env(server.URL)
	p.add("bastion", cloud.Resource{Kind: cloud.Instance, Name: "bastion"})
	return p
}

// controller starts one with its own model, which the result knows by the controller's name.
func (p *project) controller(name string, tags ...string) *jujusim.Controller {
	c := jujusim.New(jujusim.Options{Name: name, Cloud: p.cloud, Provider: "openstack", Region: p.env["OS_REGION_NAME"]})
	p.t.Cleanup(c.Close)
	_, err := c.Listen()
	must(p.t, err)
	own := p.leak(c, name, append(tags, "juju-is-controller", "true")...)
	own.Name, own.IsController = "controller", true
	c.AddModel(own)
	return c
}

// deploy adds a live model.
func (p *project) deploy(c *jujusim.Controller, name string, tags ...string) {
	c.AddModel(p.leak(c, name, tags...))
}

// leak adds the resources of a model that c does not list. tags are keys and values in turn.
func (p *project) leak(c *jujusim.Controller, name string, tags ...string) plan.RecordedModel {
	m := fixture.Model{Name: name, UUID: fixture.UUID(name), Controller: c.UUID()}
	tagged := func(r cloud.Resource) cloud.Resource {
		for pair := range slices.Chunk(tags, 2) {
			r.Tags[pair[0]] = pair[1]
		}
		return r
	}
	group := p.add(name, m.Group(""))
	instance := p.add(name, tagged(m.Instance(0, cloud.Link{Type: cloud.MemberOf, To: group})))
	volume := p.add(name, tagged(m.Volume(0, cloud.Link{Type: cloud.AttachedTo, To: instance})))
	return plan.RecordedModel{Name: name, UUID: m.UUID,
		Machines: []plan.Machine{{ID: "0", Type: plan.CloudMachine, InstanceID: instance.ID, Agent: "started"}},
		Volumes:  []plan.RecordedVolume{{ID: "0", ProviderID: volume.ID}}}
}

func (p *project) add(owner string, r cloud.Resource) cloud.Ref {
	r.Created = time.Now().Add(-25 * time.Hour)
	ref := cloud.Ref{Kind: r.Kind, ID: p.cloud.Add(r)}
	p.owned[owner] = append(p.owned[owner], ref)
	return ref
}

// wantGone checks that these owners have lost everything, and the others nothing.
func (p *project) wantGone(owners ...string) {
	p.t.Helper()
	for _, owner := range owners {
		if p.owned[owner] == nil {
			p.t.Errorf("the project never had %s", owner)
		}
	}
	for owner, refs := range p.owned {
		for _, ref := range refs {
			if _, exists := p.cloud.Get(ref); exists == slices.Contains(owners, owner) {
				p.t.Errorf("%s of %s: exists is %t", ref, owner, exists)
			}
		}
	}
}

// runner is a machine with an openrc and a Juju client, whose project has only bystanders so far.
type runner struct {
	*machine
	project *project
	lab     *jujusim.Controller
}

func newRunner(t *testing.T) *runner {
	r := &runner{machine: newMachine(t), project: newProject(t, 1)}
	r.export(r.project.env)
	r.export(map[string]string{"CI_RUN": thisRun})
	r.lab = r.project.controller("lab")
	r.register(r.lab)
	r.project.deploy(r.lab, "shop")
	r.project.deploy(r.lab, "zaza-"+otherRun+"-77e0", "ci-run", otherRun)
	r.project.leak(r.lab, "orphan")
	return r
}

func (m *machine) register(c *jujusim.Controller) { must(m.t, c.WriteStore(m.path(jujuData))) }

// The scenes add what a run has made, and return the owners that its teardown must remove.

func taggedModels(r *runner) []string {
	r.project.deploy(r.lab, "test-31f2", "ci-run", thisRun)
	r.project.leak(r.lab, "test-9a07", "ci-run", thisRun)
	return []string{"test-31f2", "test-9a07"}
}

// modelOnItsWayOut goes by itself, but only once it has been seen and polled.
// A poll may be a listing or a read by id, so both count.
func modelOnItsWayOut(r *runner) []string {
	const name = "test-d2e8"
	p := r.project
	p.leak(r.lab, name, "ci-run", thisRun)
	var looks atomic.Int32
	p.cloud.Intercept(func(call sim.Call) sim.Fault {
		if call.Kind == cloud.Instance && looks.Add(1) == 3 {
			for _, ref := range p.owned[name] {
				p.cloud.Remove(ref)
			}
		}
		return sim.NoFault
	})
	return []string{name}
}

func zazaModels(r *runner) []string { return prefixedModels(r, "zaza-") }

func jubilantModels(r *runner) []string {
	r.project.deploy(r.lab, "jubilant-"+otherRun+"-test-charm")
	return prefixedModels(r, "jubilant-")
}

func prefixedModels(r *runner, prefix string) []string {
	live, leaked := prefix+thisRun+"-c4d1", prefix+thisRun+"-08be"
	r.project.deploy(r.lab, live)
	r.project.leak(r.lab, leaked)
	return []string{live, leaked}
}

func ownController(r *runner) []string {
	c := r.project.controller("ci-"+thisRun, "ci-run", thisRun)
	r.register(c)
	r.project.deploy(c, "test-5b6c")
	return []string{c.Name(), "test-5b6c"}
}

func deadController(r *runner) []string {
	c := r.project.controller("ci-"+thisRun, "ci-run", thisRun)
	r.register(c)
	r.project.deploy(c, "test-5b6c")
	must(r.project.t, c.SetDown(true))
	return []string{c.Name(), "test-5b6c"}
}

func halfBootstrapped(r *runner) []string {
	return []string{r.project.controller("ci-"+thisRun, "ci-run", thisRun).Name()}
}

func noModels(*runner) []string { return nil }
