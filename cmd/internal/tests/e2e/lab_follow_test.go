package e2e

import (
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestLabOnLXDTheJujuClientsFilesAreEnough(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w, certs := onLab(t, lab), lab.Vars
	c := w.controller(jujusim.Options{Name: "lab", UUID: fixture.UUID(lab.Project()), CloudName: "rack"})
	c.AddCloud("rack", "lxd", certs["LAB_LXD_URL"])
	live := func(name string) *model {
		m := w.model(name, lab.Project())
		m.controller, m.record.Project = c.UUID(), lab.Project()
		c.AddModel(m.deployOnLXD(1).record)
		return m
	}
	old, demo, shop := live("jubilant-1a2b"), live("jubilant-demo"), live("shop")

	// The socket is known for the controller's server by the addresses that it listens on.
	if r := w.run(0, "status"); r.model(shop.uuid).Usage.Instances != 1 || r.Scopes[0].Followed {
		t.Errorf("the status is %s", r.stdout)
	}
	c.AddCloud("rack", "lxd", "https://127.0.0.1:1")
	wantText(t, w.run(0, "doctor").stdout, "lxd") // and else by its models
	c.AddCloud("rack", "lxd", certs["LAB_LXD_URL"])

	w.jujuClient().add("rack/mine", clientCloud{"lxd", certs["LAB_LXD_URL"]}, map[string]string{"auth-type": "certificate",
		"client-cert": certs["LAB_LXD_CLIENT_CERT"], "client-key": certs["LAB_LXD_CLIENT_KEY"], "server-cert": certs["LAB_LXD_SERVER_CERT"]})
	w.env = []string{"HOME=" + os.Getenv("HOME"), "AWS_EC2_METADATA_DISABLED=true", "LXD_DIR=" + t.TempDir()}
	if r := w.run(0, "status"); r.model(old.uuid).Usage.Instances != 1 || r.Scopes[0].Region != lab.Project() {
		t.Errorf("the status is %s", r.stdout)
	}
	why := w.try("why", "jubilant-demo")
	if why.code != 0 {
		t.Errorf("why exits %d", why.code)
	}
	wantText(t, why.stdout, demo.uuid)

	kill := []string{"kill", "jubilant-*", "--protect", "jubilant-demo", "--yes", "--wait", "--older-than"}
	w.run(0, append(kill, "1d")...)
	w.wantRunning(old.all...)
	time.Sleep(2 * time.Second)
	wantText(t, w.try(append(kill, "1s")...).stdout, "jubilant-demo")
	wantForgotten(t, c, old)
	w.wantRunning(slices.Concat(demo.all, shop.all)...)
}

func TestLabAloneOneSweepTakesTheOrphansOfThreeProjects(t *testing.T) {
	labs := []*cloudtest.Lab{cloudtest.OpenStackLab(t), cloudtest.OpenStackLab(t), cloudtest.OpenStackLab(t)}
	w := onLab(t, labs[0])
	// No other scene in the lab has this controller, so no other model can be proven gone.
	c := w.controller(jujusim.Options{Name: "lab", UUID: fixture.UUID(w.account)})
	var tenants []tenant
	keep := []string{"keep", "--for", "1h", "--all-projects"}
	for _, lab := range labs {
		there := w.in(lab)
		there.account = lab.Account()
		tenant := settle(there, c, 1)
		tenants = append(tenants, tenant)
		keep = append(keep, tenant.held.uuid)
	}
	// Cinder shows another project's unfinished attachments only if it is asked for all projects'.
	lent := tenants[1].model("lent", w.account)
	lent.controller = c.UUID()
	labs[1].Reserve(lent.volume(0).ID, tenants[1].add(cloud.Instance, "mine").ID)
	for name, value := range labs[0].AdminEnv() {
		t.Setenv(name, value)
	}
	w.run(0, keep...)
	time.Sleep(2 * time.Second)

	var mu sync.Mutex
	listings, changed := map[string]int{}, false
	counted := w.throughProxy(tampering{refuse: func(r *http.Request) int {
		mu.Lock()
		defer mu.Unlock()
		changed = changed || r.Method == http.MethodDelete
		isPoll := r.URL.Query().Has("id") || r.URL.Query().Has("changes-since") || r.URL.Query().Has("marker")
		if !changed && !isPoll {
			listings[path.Base(strings.TrimSuffix(r.URL.Path, "/detail"))]++
		}
		return 0
	}})
	r := counted.run(0, "sweep", "--all-projects", "--older-than", "1s", "--yes", "--wait")
	for _, tenant := range tenants {
		tenant.wantOnlyTheOrphanGone()
	}
	r.wantItem(lent.all[0], plan.ReasonInUse, plan.Kept)
	tenants[1].wantStanding(lent.all...)
	for _, kind := range []string{"servers", "volumes", "snapshots", "ports", "security-groups", "floatingips"} {
		if listings[kind] != 1 {
			t.Errorf("%s were listed %d times before the first delete", kind, listings[kind])
		}
	}
	t.Logf("%d resources went from %d projects in %.0f s", len(r.deletions()), len(r.Scopes), r.Run.Seconds)
}
