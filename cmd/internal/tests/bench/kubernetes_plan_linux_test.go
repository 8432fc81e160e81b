package bench

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// rolesPerNamespace gives 500 namespaces 10,000 cluster roles, and as many bindings.
const rolesPerNamespace = 20

// BenchmarkKubernetesPlan meters reaper alone, in a cluster whose every namespace is a model's. Of each
// one's roles, four are Juju's: the operator's and three applications'. The rest are strangers'.
func BenchmarkKubernetesPlan(b *testing.B) {
	path := binary(b)
	for _, namespaces := range []int{500, 5_000} {
		b.Run(fmt.Sprint(namespaces), func(b *testing.B) {
			c := sim.New(sim.Options{Cloud: "kubernetes"})
			server := httptest.NewServer(c)
			b.Cleanup(server.Close)
			cloudtest.Isolate(b, c.Env(server.URL))
			b.Setenv("KUBECONFIG", filepath.Join(b.TempDir(), "kubeconfig"))
			check.Must(b, os.WriteFile(os.Getenv("KUBECONFIG"), c.Cluster().Kubeconfig(server.URL), 0o600))

			controller := jujusim.New(jujusim.Options{UUID: controllerUUID, Provider: "kubernetes"})
			b.Cleanup(controller.Close)
			var names []string
			for i := range namespaces {
				m := populateNamespace(c.Cluster(), fmt.Sprint("model-", i))
				names = append(names, m.Name)
				if i >= goneModels {
					controller.AddModel(plan.RecordedModel{UUID: m.UUID, Name: m.Name})
				}
			}
			_, err := controller.Listen()
			check.Must(b, err)
			writeStore(b, controller)
			b.Run("kill", func(b *testing.B) { meterKubernetesPlan(b, names[goneModels:][:1], path, "plan", names[goneModels]) })
			b.Run("sweep", func(b *testing.B) { meterKubernetesPlan(b, names[:goneModels], path, "plan") })
		})
	}
}

func populateNamespace(cluster *sim.Cluster, name string) *fixture.Kube {
	m := &fixture.Kube{Cluster: cluster, Name: name, UUID: fixture.UUID(name), Controller: controllerUUID, Created: time.Now().Add(-72 * time.Hour)}
	m.Add().Storage("data", "Delete")
	applications := []string{"web", "db", "cache"}
	for _, application := range applications {
		m.Deploy(application)
	}
	for i := len(applications) + 1; i < rolesPerNamespace; i++ {
		meta := sim.Meta{Name: fmt.Sprint("chart-", name, "-", i), Labels: map[string]string{"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": name},
			Annotations: map[string]string{"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": name}}
		cluster.Put(sim.Object{Type: "clusterroles", Meta: meta})
		cluster.Put(sim.Object{Type: "clusterrolebindings", Meta: meta})
	}
	return m
}

func meterKubernetesPlan(b *testing.B, doomed []string, command ...string) {
	var cpu, memory []float64
	for b.Loop() {
		stdout, seconds, peak := metered(b, append(command, "-c", "lab", "--format", "json")...)
		cpu, memory = append(cpu, seconds), append(memory, peak)
		var doc plan.Document
		check.Must(b, json.Unmarshal(stdout, &doc))
		var planned []string
		for _, item := range doc.Resources {
			if item.Kind == cloud.Namespace && item.Action == plan.Delete {
				planned = append(planned, item.ID)
			}
		}
		if !slices.Equal(planned, doomed) {
			b.Fatalf("the plan deletes the namespaces %v, want %v", planned, doomed)
		}
	}
	b.ReportMetric(0, "ns/op") // it would count the simulator's time
	b.ReportMetric(median(cpu), "cpu-s")
	b.ReportMetric(median(memory), "peak-MiB")
}
