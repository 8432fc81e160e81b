package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// Each command runs with no more than the roles that docs/deploy gives for it.
func TestLabKillOnKubernetesWithTheLeastRights(t *testing.T) {
	lab := cloudtest.NewKubernetesLab(t)
	w := &world{t: t, cloud: "kubernetes", binary: labBinary(t)}
	cloudtest.Isolate(t, nil)
	as := func(name string, rules []cloudtest.Rule) *world {
		return w.withEnv("KUBECONFIG=" + lab.Kubeconfig(name, rules))
	}
	reading := cloudtest.ShippedRules(t, "reaper-read")
	nobody, partial, reader := as("nobody", nil), as("partial", reading[:4]), as("reader", reading)
	deleter := as("deleter", cloudtest.ShippedRules(t, "reaper-read", "reaper-delete"))

	backend := lab.AddBackend()
	shop, bystander := lab.AddModel("shop", fixture.UUID(lab.Prefix), labUUID), lab.AddModel("shop-web", fixture.UUID(lab.Prefix+"2"), labUUID)
	for _, m := range []*cloudtest.ClusterModel{shop, bystander} {
		m.AddSecret(backend)
		m.AddVolume("data", "Delete")
	}
	retained := shop.AddVolume("logs", "Retain")
	lab.AddStrandedPod(shop.Name)
	scene := func() map[string]string {
		versions := lab.Versions()
		maps.DeleteFunc(versions, func(address, _ string) bool { return !strings.Contains(address, lab.Prefix) })
		return versions
	}
	var said strings.Builder
	run := func(user *world, wantCode int, args ...string) *result {
		t.Helper()
		r := user.run(wantCode, append(args, "--debug")...)
		said.WriteString(r.stdout + r.stderr)
		return r
	}

	if r := run(reader, 0, "plan", shop.Name); len(r.deletions()) != len(shop.Paths)-1 {
		t.Errorf("the plan deletes %v", r.deletions())
	}
	before := scene()
	wantText(t, run(nobody, 1, "kill", shop.Name, "--yes").stdout, "forbidden")
	wantText(t, run(partial, 1, "plan", shop.Name).stdout, "clusterroles")
	wantText(t, run(reader, 4, "kill", shop.Name, "--yes", "--wait").stdout, "forbidden")
	if diff := cmp.Diff(before, scene()); diff != "" {
		t.Fatalf("without the right to delete (-before +after):\n%s", diff)
	}

	run(deleter, 0, "doctor")
	run(deleter, 0, "keep", shop.Name, "--for", "1h")
	run(deleter, 3, "kill", shop.Name, "--yes")
	run(deleter, 0, "unkeep", shop.Name)
	run(deleter, 4, "kill", shop.Name, "--yes", "--wait")
	if _, kept := lab.Get(shop.Paths[retained]); !kept {
		t.Error("the retained volume has gone")
	}
	run(deleter, 0, "kill", shop.UUID, "--yes", "--wait", "--include", "workload-volumes")

	for _, address := range shop.Paths {
		delete(before, address)
	}
	maps.DeleteFunc(before, func(address, _ string) bool { return strings.Contains(address, "/namespaces/"+shop.Name+"/") })
	if diff := cmp.Diff(before, scene()); diff != "" {
		t.Errorf("the cluster holds (-want +got):\n%s", diff)
	}
	w.must(filepath.WalkDir(os.Getenv("HOME"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			said.WriteString(check.Read(t, path))
		}
		return err
	}))
	const startOfAToken = "eyJhbGci"
	if strings.Contains(said.String(), cloudtest.SecretText) || strings.Contains(said.String(), startOfAToken) {
		t.Error("the output or the journal holds a secret")
	}
}
