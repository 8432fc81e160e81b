package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestTheJujuClientsFilesAreEnoughForMachinesAndACluster(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		k, client := w.withCluster(sim.New(sim.Options{Cloud: "kubernetes", Token: "canary"})), w.jujuClient()
		k.juju.AddCloud("k8s", "kubernetes", "https://"+clusterAddress)
		client.borrow("stratus/mine", w.sim, closedPort)
		client.add("k8s/mine", clientCloud{"kubernetes", "https://" + clusterAddress}, map[string]string{"auth-type": "oauth2", "Token": "canary"})
		w.dropEnvironment()
		// The current context is often some other cluster's.
		other := w.beside(sim.Options{Cloud: "kubernetes"})
		t.Setenv("KUBECONFIG", w.file("kubeconfig", string(other.sim.Cluster().Kubeconfig("https://127.0.0.1:3"))))

		machines, pods := w.model("test-db").deploy(1), k.live("test-web")
		k.juju.AddModel(machines.record)
		leaked, leakedPods := w.model("old-db").deploy(1), k.unrecorded("old-web").Add()
		k.takes(slices.Concat(pods.All, leakedPods.All), func() {
			w.run(0, "kill", "test-*", "--yes", "--wait")
			w.run(0, "sweep", "--yes", "--wait")
		})
		wantForgotten(t, k.juju, machines, leaked)
		other.wantLeftAlone()
	})
}

func (w *world) wantLeftAlone() {
	w.t.Helper()
	if slices.ContainsFunc(w.sim.Calls(), func(call sim.Call) bool { return call.Changing || call.Listing }) {
		w.t.Error("another cloud was listed or changed")
	}
}

func TestMicroK8sNeedsNoCredentialInTheClient(t *testing.T) {
	simulate(t, sim.Options{Cloud: "kubernetes"}, func(w *world) {
		k := &kube{world: w, Cluster: w.sim.Cluster(), juju: w.controller(jujusim.Options{CloudName: "microk8s"})}
		leaked := k.unrecorded("old").Add()
		w.dropEnvironment()
		snap := t.TempDir()
		t.Setenv("SNAP_DATA", snap)
		w.must(os.MkdirAll(filepath.Join(snap, "microk8s", "credentials"), 0o700))
		w.must(os.WriteFile(filepath.Join(snap, "microk8s", "credentials", "client.config"), k.Kubeconfig("https://"+clusterAddress), 0o600))
		w.run(0, "status", "--juju-credential", "microk8s/microk8s")
		k.takes(leaked.All, func() { w.run(0, "sweep", "--yes", "--wait") })
	})
}
