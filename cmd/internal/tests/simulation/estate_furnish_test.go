package simulation

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// resourceTags are those that the model has had in its config from the start.
func (r *resident) resourceTags() map[string]string { return map[string]string{"ci-run": r.suffix()} }

// addTaggedMachine adds a machine, on which Juju writes the resource tags everywhere but on LXD.
func (r *resident) addTaggedMachine(instance cloud.Resource) *thing {
	if !r.e.isLXD() {
		r.tags = r.resourceTags()
	}
	return r.addMachine(instance)
}

func (r *resident) furnishInEstate() {
	e := r.e
	var machine *thing
	var spec cloud.Resource
	c := cluster{model: r.model, id: fmt.Sprintf("k8s-%.16x", sha256.Sum256([]byte("k8s-"+r.uuid)))}
	isCluster := !e.isLXD() && r.has("a cluster", 20)
	if isCluster {
		spec = c.marked(spec)
	}
	if e.isOpenStack() && !e.order.sweep && r.has("with a pinned root disk", 15) {
		root := r.gain(pinned, func() { r.beside("root disk", cloud.Resource{Kind: cloud.Volume}) })[0].thing
		r.gain(stranger, func() {
			r.beside("snapshot", cloud.Resource{Kind: cloud.Snapshot, Name: "nightly", Links: link(cloud.Pins, root), Created: time.Now().Add(-month)})
		})
		spec.Links = link(cloud.TakesAlong, root)
	}
	r.gain(proper, func() { machine = r.addTaggedMachine(spec) })
	if r.has("with storage", 65) {
		r.gain(proper, func() {
			r.addStorage("storage", cloud.Resource{Tags: r.resourceTags(), Links: link(cloud.AttachedTo, machine)})
		})
	}
	if isCluster {
		c.node = machine
		r.addWorkload(c)
	}
	if e.isOpenStack() && r.has("with a renamed port", 12) {
		r.find(cloud.Port).update(func(port *cloud.Resource) { port.Name = "uplink" })
	}
	if !e.isLXD() && r.alive && r.has("with a duplicate", 15) {
		r.gain(duplicate, func() { r.addInstance("duplicate", "0", cloud.Resource{}) })
	}
	if e.isLXD() && r.has("with a backup that LXD holds", 12) {
		original := cmp.Or(pick(e.world, r.storage(), nil), r.find(cloud.Instance))
		original.region.Add(cloud.Resource{Kind: cloud.Snapshot, Name: "backup-" + r.name, Links: link(cloud.Pins, original.thing)})
		original.stays = &reason{copyTaken, "its backup would die with it"}
	} else if e.isLXD() && r.has("with a container that cannot be stopped", 8) {
		machine.region.SetQuirks(machine.Ref, sim.Quirks{DeadHost: true})
		r.find(cloud.Instance).stays = &reason{untrue, "its processes run on"}
	}
	if r.has("copied", 25) {
		r.makeCopy()
	}
}

func (r *resident) addWorkload(c cluster) {
	for _, p := range r.gain(workload, func() { c.addService("web", false, c.node) }) {
		p.word = "load-balancers"
	}
	if r.e.isEC2() && r.has("with a balancer of the AWS Load Balancer Controller", 40) {
		ingress := withTag(cloud.Resource{Name: "k8s-default-ingress-" + r.suffix() + "0123", Description: sim.NetworkBalancer}, "elbv2.k8s.aws/cluster", c.id)
		for _, p := range r.gain(workload, func() { c.addBalancer("ingress", false, ingress) }) {
			p.word = "load-balancers"
		}
	}
	claim := c.byCSI(cloud.Volume, link(cloud.AttachedTo, c.node))
	r.gain(workload, func() { c.made("claimed volume", false, claim) })[0].word = "workload-volumes"
	if r.has("with a claim that Velero cloned", 40) {
		clone := withTag(c.byCSI(cloud.Volume, nil), "velero.io/backup", "nightly")
		r.gain(copied, func() { c.made("clone", false, clone) })
	}
}

// strip leaves what a forced destroy most often leaks: no instance, and perhaps no volume.
func (r *resident) strip() {
	volumeToo := !r.protected() && r.e.chance(30)
	for _, p := range r.partsOf(proper) {
		if p.Kind == cloud.Instance || p.storage && volumeToo {
			p.region.Remove(p.Ref)
		}
	}
	for _, p := range r.partsOf(pinned) {
		p.nature = stranger // nothing shows any more whose it was
	}
}

// makeCopy is a backup tool at work, which copies the tags.
func (r *resident) makeCopy() {
	e := r.e
	volume, instance := r.storage(), r.find(cloud.Instance)
	// No copy is older than its model.
	made := time.Now().Add(-min(2*day, r.age/2))
	likeness := func(p *part) cloud.Resource {
		original, _ := p.region.Get(p.Ref)
		return cloud.Resource{Kind: p.Kind, Name: original.Name, Tags: maps.Clone(original.Tags), Created: made}
	}
	switch {
	case e.isLXD() && instance != nil:
		backup, region := likeness(instance), e.cloud.Region(backupProject)
		backup.CopySign, backup.Status = "copied", "Stopped"
		r.parts = append(r.parts, &part{nature: copied, thing: &thing{Ref: cloud.Ref{Kind: backup.Kind, ID: region.Add(backup)}, region: region, role: "backup"}})
	case e.isEC2() && instance != nil && e.chance(25):
		launched := likeness(instance)
		launched.CopySign = "launched from a template"
		r.gain(copied, func() { r.beside("launched machine", launched) })
	case e.isEC2() && instance != nil && r.alive:
		r.gain(lateTwin, func() { r.beside("restored machine", likeness(instance)) })
	case !e.isLXD() && volume != nil:
		restored := likeness(volume)
		restored.Name, restored.CopySign = pick(e.world, "restored", restored.Name), "restored"
		r.gain(copied, func() { r.beside("restored volume", restored) })
	}
}

// entangle has one model adopt an instance that another has let go.
func (e *estate) entangle() {
	former, adopter := pick(e.world, e.residents...), pick(e.world, e.residents...)
	canAdopt := adopter.alive && adopter.home.known() && adopter.away != "kubernetes" && !adopter.record.IsController
	canGive := former != adopter && former.find(cloud.Instance) != nil && !former.record.IsController
	if !canAdopt || !canGive || !former.has("with an instance that another adopted", 30) {
		return
	}
	original, _ := former.find(cloud.Instance).region.Get(former.find(cloud.Instance).Ref)
	number := former.nextMachine()
	original.Tags["juju-machine-id"] = former.name + "-machine-" + number
	released := cloud.Resource{Kind: cloud.Instance, Name: original.Name[:len(original.Name)-1] + number, Tags: original.Tags,
		Created: original.Created, IPs: []string{"192.0.2.44"}}
	parts := former.gain(adopted, func() { former.beside("adopted instance", released) })
	for _, p := range parts {
		p.adopter = adopter
	}
	adopter.record.Machines = append(adopter.record.Machines, plan.Machine{ID: adopter.nextMachine(), Type: plan.ManualMachine, Addresses: released.IPs})
}
