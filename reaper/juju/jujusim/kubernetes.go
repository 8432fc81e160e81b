package jujusim

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud/sim"
)

const kubernetes = "kubernetes"

// runningInPods returns a hook for each unit of these models whose pod is still there.
func (c *Controller) runningInPods(models []Model) (hooks []Hook) {
	if c.options.Cluster == nil || len(models) == 0 {
		return nil
	}
	for _, pod := range c.options.Cluster.Objects() {
		for _, m := range models {
			if pod.Agent != "" && m.annotates(pod) && pod.Spec.NodeName == sim.LiveNode {
				hooks = append(hooks, Hook{Model: m.UUID, Unit: pod.Name})
			}
		}
	}
	return hooks
}

func (m Model) annotates(o sim.Object) bool {
	return o.Annotations["model.juju.is/id"] == m.UUID || o.Annotations["juju-model"] == m.UUID
}

var takenByLabel = []string{"clusterroles", "clusterrolebindings", "storageclasses", "customresourcedefinitions",
	"mutatingwebhookconfigurations", "validatingwebhookconfigurations"}

// emptyCluster heeds no protection and no age. It leaves the operator's role and binding, as Juju does.
func (c *Controller) emptyCluster(m Model) {
	for _, o := range c.options.Cluster.Objects() {
		if m.takes(o) {
			c.options.Cluster.Delete(o.Key())
		}
	}
}

func (m Model) takes(o sim.Object) bool {
	switch o.Type {
	case "namespaces":
		return o.Name == m.Name && m.annotates(o)
	case "statefulsets":
		return o.Namespace == m.Name && slices.Contains(m.Applications, o.Name)
	case "persistentvolumes":
		return !m.ReleaseStorage && m.recordsVolume(o.Name)
	}
	if !slices.Contains(takenByLabel, o.Type) {
		return false
	}
	isRBAC := o.Type == "clusterroles" || o.Type == "clusterrolebindings"
	if isRBAC && slices.ContainsFunc(m.Applications, func(application string) bool { return o.Name == m.Name+"-"+application }) {
		return true
	}
	if !m.OldLabels {
		return o.Labels["model.juju.is/id"] == m.UUID
	}
	named := o.Labels["model.juju.is/name"] == m.Name || o.Labels["juju-model"] == m.Name
	return named || slices.Contains(m.Applications, o.Labels["app.juju.is/created-by"])
}

func (m Model) recordsVolume(id string) bool {
	for _, v := range m.Volumes {
		if v.ProviderID == id {
			return true
		}
	}
	return false
}
