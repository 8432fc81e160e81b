package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/lxd"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestLabKillOnLXD(t *testing.T) {
	for name, flags := range map[string][]string{"socket": nil, "TLS": {"--lxd-remote", "lab"}} {
		t.Run(name, func(t *testing.T) {
			lab := cloudtest.NewLXDLab(t)
			w := onLab(t, lab)
			killOnLXD(w, func(ref cloud.Ref) {
				w.must(os.RemoveAll(filepath.Join(lab.Vars["LXD_DIR"], "storage-pools", lab.Vars["LAB_LXD_POOL"], "containers", lab.Project()+"_"+ref.ID)))
			}, flags...)
		})
	}
}

func TestLabLXDsOwnTraps(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w, pool := onLab(t, lab), lab.Vars["LAB_LXD_POOL"]
	shop := w.model("shop").deployOnLXD(1)
	original, volume, profile := shop.all[0], shop.all[1], shop.all[2]
	lab.Lxc("copy", original.ID, "backup")
	snapped, guarded := shop.machine(1, snapshotted), shop.machine(2)
	w.add(cloud.Profile, "guard", usedBy(guarded))
	lab.Lxc("config", "unset", guarded.ID, "security.protection.delete")
	lab.Lxc("profile", "set", "guard", "security.protection.delete=YES")
	ephemeral := cloud.Ref{Kind: cloud.Instance, ID: shop.made().Instance(3).Name}
	lab.Lxc("launch", lab.Vars["LAB_LXD_IMAGE"], ephemeral.ID, "--ephemeral", "-c", "user.juju-model-uuid="+shop.uuid, "-c", "security.protection.delete=true")

	r := w.run(4, "kill", "shop", "--yes", "--wait")
	w.wantGone(original)
	w.wantRunning(volume, profile, snapped, guarded, ephemeral)
	r.wantItem(snapped, plan.ReasonNotIncluded, plan.Kept)
	r.wantItem(guarded, plan.ReasonLocked, plan.Kept)

	lab.Lxc("storage", "volume", "detach", pool, shop.made().Volume(0).Name, "backup")
	lab.Lxc("profile", "remove", "backup", profile.ID)
	w.run(0, "kill", "shop", "--yes", "--wait", "--unlock", "--include", "snapshots", "--keep-storage")
	w.wantGone(profile, snapped, guarded, ephemeral)
	w.run(0, "kill", shop.uuid, "--yes", "--wait")
	w.wantStanding(volume, cloud.Ref{Kind: cloud.Instance, ID: "backup"})
}

func TestLabSweepOnLXD(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w := onLab(t, lab)
	controller, leaked := w.controller(jujusim.Options{}), w.model("leaked").deployOnLXD(1)
	live := func(name, ttl string) *model {
		m := w.model(name).deployOnLXD(1)
		m.record.Project, m.record.Tags = lab.Project(), map[string]string{"reaper-ttl": ttl}
		controller.AddModel(m.record)
		return m
	}
	brief, held, long := live("brief", "1s"), live("held", "1s"), live("long", "30d")
	w.run(0, "keep", "held", "--for", "1h", "--lxd-remote", "lab")
	time.Sleep(2 * time.Second)

	w.run(0, "sweep", "--account", w.account, "--ttl-tags", "--older-than", "1s", "--yes", "--wait", "--lxd-remote", "lab")
	leaked.wantCleared()
	brief.wantCleared()
	w.wantRunning(slices.Concat(held.all, long.all)...)
	if _, listed := controller.Model(brief.uuid); listed {
		t.Error("Juju still has the expired model")
	}
}

func TestLabLXDSignIn(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w, certs := onLab(t, lab), lab.Vars
	w.model("shop").machine(0, status("Stopped"))
	store := t.TempDir()
	t.Setenv("JUJU_DATA", store)
	stranger := filepath.Join(certs["LXD_DIR"], "server") // a pair that the server does not trust as a client's
	const credential = "    %s: {auth-type: certificate, client-cert: %s, client-key: %s, server-cert: %s}\n"
	own := fmt.Sprintf(credential, "own", certs["LAB_LXD_CLIENT_CERT"], certs["LAB_LXD_CLIENT_KEY"], certs["LAB_LXD_SERVER_CERT"])
	others := fmt.Sprintf(credential+credential, "stranger", stranger+".crt", stranger+".key", certs["LAB_LXD_SERVER_CERT"],
		"mispinned", certs["LAB_LXD_CLIENT_CERT"], certs["LAB_LXD_CLIENT_KEY"], certs["LAB_LXD_CLIENT_CERT"])
	w.must(os.WriteFile(filepath.Join(store, "credentials.yaml"), []byte("credentials:\n  far:\n"+own+others+"  localhost:\n"+own+others), 0o600))
	w.must(os.WriteFile(filepath.Join(store, "clouds.yaml"), []byte("clouds:\n  far: {type: lxd, endpoint: '"+certs["LAB_LXD_URL"][len("https://"):]+"'}\n"), 0o600))

	for _, scene := range []struct{ credential, project, cause string }{
		{"far/own", lab.Project(), ""},
		{"localhost/own", lab.Project(), ""},
		{"localhost/own", "typo", "does not exist"},
		{"localhost/mispinned", lab.Project(), "not the server of Juju's credential"},
		{"far/mispinned", lab.Project(), "not the one on record"},
		{"far/stranger", lab.Project(), "does not trust"},
		{"far/own", "default", "restricted"},
		{"far/own", "all", "restricted"},
	} {
		args := []string{"plan", "shop", "--no-juju", "--juju-credential", scene.credential, "--lxd-project", scene.project}
		if scene.cause != "" {
			wantText(t, w.run(1, args...).stdout, scene.cause)
			wantText(t, w.run(1, append([]string{"doctor"}, args[2:]...)...).stdout, scene.cause)
		} else if r := w.run(0, args...); len(r.deletions()) != 1 {
			t.Errorf("%s: %s", scene.credential, r.stdout)
		} else {
			w.run(0, append([]string{"doctor"}, args[2:]...)...)
		}
	}
}

// A project without volumes and profiles of its own shows those of "default".
func TestLabLXDProjectThatShares(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	lab.Lxc("project", "set", lab.Project(), "features.profiles=false", "features.storage.volumes=false")
	w := onLab(t, lab)
	shop := w.model("shop", lab.Project())
	t.Cleanup(func() { // or the lab's own would empty "default" too
		for _, ref := range slices.DeleteFunc(shop.all, func(ref cloud.Ref) bool { return !w.exists(ref) }) {
			lab.Remove(ref)
		}
		lab.Lxc("project", "set", lab.Project(), "features.profiles=true", "features.storage.volumes=true")
	})
	shop.deployOnLXD(1).storage(1)
	if r := w.run(0, "plan", shop.uuid, "--lxd-project", "default"); len(r.deletions()) != 1 {
		t.Errorf("from the other project, only the loose volume can go: %s", r.stdout)
	}
	r := w.run(0, "kill", shop.uuid, "--yes", "--wait", "--lxd-project", "default,"+lab.Project())
	if shop.wantCleared(); len(r.Resources) != len(shop.all) {
		t.Errorf("want each resource once: %s", r.stdout)
	}
}

func TestLabBackupsOnLXD(t *testing.T) {
	backupsOnLXD(onLab(t, cloudtest.NewLXDLab(t)), "--lxd-remote", "lab")
}

func TestLabAnAdoptedContainerStays(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w := onLab(t, lab)
	adoptionOnLXD(w, func(ref cloud.Ref, ip string) {
		lab.Lxc("config", "device", "add", ref.ID, "eth0", "nic", "nictype=p2p")
		lab.Lxc("exec", ref.ID, "--", "/bin/busybox", "ip", "address", "add", ip+"/24", "dev", "eth0")
	})
}

// The lab's socket shows every project, and its TLS endpoint only one. So a refusal tells which was used.
func TestLabLXDIsReachedWhereLxcReachesIt(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	w, vars := onLab(t, lab), lab.Vars
	global := filepath.Dir(w.file("config.yml", fmt.Sprintf("remotes: {site: {addr: %q}}", vars["LAB_LXD_URL"])))
	w.must(os.Mkdir(filepath.Join(global, "servercerts"), 0o700))
	w.must(os.Symlink(vars["LAB_LXD_SERVER_CERT"], filepath.Join(global, "servercerts", "site.crt")))
	const credentials = "credentials: {far: {own: {auth-type: certificate, client-cert: %q, client-key: %q}}}"
	store := filepath.Dir(w.file("credentials.yaml", fmt.Sprintf(credentials, vars["LAB_LXD_CLIENT_CERT"], vars["LAB_LXD_CLIENT_KEY"])))
	w.must(os.WriteFile(filepath.Join(store, "clouds.yaml"), fmt.Appendf(nil, "clouds: {far: {type: lxd, endpoint: %q}}", vars["LAB_LXD_URL"]), 0o600))

	for name, scene := range map[string]struct{ env, flags []string }{
		"LXC_REMOTE":      {[]string{"LXC_REMOTE=lab"}, nil},
		"LXD_GLOBAL_CONF": {[]string{"LXD_GLOBAL_CONF=" + global}, []string{"--lxd-remote", "site"}},
		"no server-cert":  {[]string{"JUJU_DATA=" + store, "SSL_CERT_FILE=" + vars["LAB_LXD_SERVER_CERT"]}, []string{"--juju-credential", "far/own"}},
	} {
		for project, want := range map[string]int{lab.Project(): 0, "default": 1} {
			r := w.withEnv(scene.env...).exec(t.Context(), append([]string{"status", "--no-juju", "--lxd-project", project}, scene.flags...)...)
			if r.code != want {
				t.Errorf("%s, in project %s: exit %d, want %d\n%s%s", name, project, r.code, want, r.stdout, r.stderr)
			}
		}
	}
}

func TestLabOnlyACopyBearsTheSignOfOne(t *testing.T) {
	lab := cloudtest.NewLXDLab(t)
	cloudtest.Isolate(t, lab.Env())
	lab.Add(cloud.Resource{Kind: cloud.Instance, Name: "new", Status: "Stopped"})
	lab.Add(cloud.Resource{Kind: cloud.Instance, Name: "old"})
	lab.Lxc("copy", "old", "copy")
	lab.Lxc("stop", "--force", "old")
	lab.Lxc("move", "old", "renamed")
	providers, err := lxd.Connect(t.Context(), lxd.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var copies []string
	for _, r := range providers[0].Inventory(t.Context()).Resources {
		if r.CopySign != "" {
			copies = append(copies, r.ID)
		}
	}
	if !slices.Equal(copies, []string{"copy"}) {
		t.Errorf("%v bear the sign of a copy", copies)
	}
}
