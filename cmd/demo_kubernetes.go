package cmd

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var clusterTour = []stop{
	{say: "What is in the cluster, and what should not be?", args: []string{"status"}},
	{say: "Sweep up the model that Juju has forgotten.", args: []string{"sweep", "--yes", "--wait", "--quiet"}},
	{say: "A dead operator's finalizer holds old-ci. End it, with no hook run.", args: []string{"kill", "old-ci", "--yes", "--wait"}},
}

// demoCluster is a cluster that runs its controller, and has seen two teardowns go wrong.
func demoCluster() (*sim.Cloud, *jujusim.Controller) {
	c := sim.New(sim.Options{Cloud: config.Kubernetes, DeleteTime: func(cloud.Resource) time.Duration { return 200 * time.Millisecond }})
	cluster := c.Cluster()
	controller := jujusim.New(jujusim.Options{Name: "lab", UUID: demoController, Cluster: cluster, Provider: config.Kubernetes, CloudName: "demo", Region: "default"})
	deploy := func(model plan.RecordedModel, age time.Duration, application string) *fixture.Kube {
		m := &fixture.Kube{Cluster: cluster, Name: model.Name, Namespace: "controller-lab", UUID: fixture.UUID(model.Name), Controller: demoController,
			Created: time.Now().Add(-age), Tags: model.Tags}
		m.Add().Deploy(application)
		if model.Life == "" {
			m.Storage(application+"-data", "Delete")
		}
		model.UUID = m.UUID
		model.Applications = []string{application}
		controller.AddModel(model)
		return m
	}
	deploy(plan.RecordedModel{Name: "controller", IsController: true}, 40*day, "controller")
	deploy(plan.RecordedModel{Name: "cos", Owner: "alice"}, 9*day, "grafana")
	controller.RemoveModel(deploy(plan.RecordedModel{Name: demoClusterLeak}, 3*day, "traefik").UUID)

	stuck := deploy(plan.RecordedModel{Name: "old-ci", Life: "dying", Since: time.Now().Add(-2 * day)}, 7*day, "postgresql")
	stuck.Put(sim.Object{Type: "backups", Group: "example.com",
		Meta: sim.Meta{Name: "nightly", Namespace: stuck.Namespace, Finalizers: []string{"example.com/cleanup"}, Deleted: time.Now().Add(-2 * day)}})
	// Its pods went long ago.
	for _, pod := range []string{"postgresql-0", "modeloperator-5d8f"} {
		cluster.Update(sim.Key{Type: "pods", Namespace: stuck.Namespace, Name: pod}, func(o *sim.Object) { o.Spec.NodeName = "" })
	}
	cluster.Update(stuck.Key(), func(o *sim.Object) {
		o.Deleted = time.Now().Add(-2 * day)
		o.Status.Phase = "Terminating"
	})
	cluster.Delete(sim.Key{Type: "statefulsets", Namespace: stuck.Namespace, Name: "postgresql"})

	brief := map[string]string{plan.TagTTL: "4h"}
	deploy(plan.RecordedModel{Name: "perf", Owner: "carol", Tags: brief}, 2*day, "mysql")
	deploy(plan.RecordedModel{Name: "try-it", Owner: "bob", Tags: brief}, 2*day, "hello")
	return c, controller
}

const demoClusterLeak = "test-charm-91c2"

// tidyCluster takes Juju's marks off the forgotten model, so that no sweep tells of it.
func tidyCluster(cluster *sim.Cluster) {
	leaked := fixture.UUID(demoClusterLeak)
	for _, o := range cluster.Objects() {
		cluster.Update(o.Key(), func(o *sim.Object) {
			if o.Annotations["model.juju.is/id"] == leaked || o.Labels["model.juju.is/id"] == leaked || o.Name == demoClusterLeak+"-modeloperator" {
				o.Annotations, o.Labels = nil, nil
			}
		})
	}
}

// backdateCluster is passADay for the marks on namespaces.
func backdateCluster(cluster *sim.Cluster, markFor func(model string) string) {
	for _, o := range cluster.Objects() {
		if o.Annotations[plan.TagMark] != "" {
			cluster.Update(o.Key(), func(o *sim.Object) { o.Annotations[plan.TagMark] = markFor(o.Annotations["model.juju.is/id"]) })
		}
	}
}
