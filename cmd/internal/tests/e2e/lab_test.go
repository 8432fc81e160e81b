package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// buildEnv is the environment from before any test isolated itself, which has Go's caches.
var buildEnv = os.Environ()

// onLab is a world whose commands are run by the built binary, with only the
// variables that the stage needs.
func onLab(t *testing.T, stage cloudtest.Stage) *world {
	t.Helper()
	binary := labBinary(t)
	cloudtest.Isolate(t, stage.Env())
	return &world{t: t, scenery: stage, cloud: stage.Cloud(), account: stage.Account(), binary: binary}
}

func labBinary(t *testing.T) string {
	t.Helper()
	binary := os.Getenv("LAB_BINARY")
	if binary == "" {
		binary = filepath.Join(t.TempDir(), "reaper")
		build := exec.Command("go", "build", "-o", binary, "../../../reaper")
		build.Env = buildEnv
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("go build: %v\n%s", err, output)
		}
	}
	return binary
}

func sorted(refs []cloud.Ref) []cloud.Ref {
	return slices.SortedFunc(slices.Values(refs), func(a, b cloud.Ref) int { return strings.Compare(a.String(), b.String()) })
}

func (w *world) refs() []cloud.Ref {
	var refs []cloud.Ref
	for _, r := range w.Resources() {
		refs = append(refs, r.Ref())
	}
	return sorted(refs)
}

func TestLabAloneKillAsAMember(t *testing.T) {
	for _, pageSize := range []int{0, 2} {
		t.Run(fmt.Sprint("pages of ", pageSize), func(t *testing.T) {
			stage := cloudtest.OpenStackLab(t)
			if pageSize > 0 {
				stage.SetPageSize(pageSize)
			}
			w := onLab(t, stage)
			shop := w.model("shop")
			w.model("shop-2").deploy(1)
			w.model("shop").volume(7, released)
			w.add(cloud.Instance, "juju-"+shop.suffix()+"-shop-9")
			stage.AddRouter("juju-" + shop.suffix() + "-shop-8_ext-port")
			active := shop.deploy(1).first(cloud.Instance)
			own := w.add(cloud.Volume, "my-data", link(cloud.AttachedTo, active))
			before := w.refs()

			shop.instance(1, status("SHUTOFF"), link(cloud.MemberOf, shop.all[0]))
			shop.instance(2, status("ERROR"))
			shop.instance(3, link(cloud.TakesAlong, w.add(cloud.Volume, "")))
			shop.volume(1)
			shop.port("abcd1234", link(cloud.MemberOf, shop.all[0]))
			shop.port("efgh5678", link(cloud.BoundTo, active))
			parent := w.add(cloud.Port, "juju-"+shop.suffix()+"-shop-0_data")
			w.add(cloud.Trunk, "vlans", link(cloud.ParentPort, parent))
			stage.Bind(parent, active)
			stage.Pause("nova-compute")
			shop.instance(4, status("BUILD"))

			// All that was added since, and the first machine with the port that Nova made for it.
			want := slices.DeleteFunc(w.refs(), func(ref cloud.Ref) bool { return slices.Contains(before, ref) && !slices.Contains(shop.all, ref) })
			planned := w.run(0, "plan", "shop")
			for _, item := range planned.Resources {
				if item.Kind == cloud.Port && item.Via == active && item.Name == "" {
					want = append(want, item.Ref())
				}
			}
			if diff := cmp.Diff(sorted(want), sorted(planned.deletions())); diff != "" {
				t.Errorf("the plan: %s", diff)
			}
			wantText(t, planned.stdout, `"ACTIVE"`, `"SHUTOFF"`, `"ERROR"`, `"BUILD"`)
			planned.wantItem(own, plan.ReasonNotOwned, "")

			// The server in BUILD is deleted before its host comes back.
			defer time.AfterFunc(5*time.Second, func() { stage.Resume("nova-compute") }).Stop()
			w.run(0, "kill", "shop", "--yes", "--wait")
			standing := slices.DeleteFunc(before, func(ref cloud.Ref) bool { return slices.Contains(want, ref) })
			if diff := cmp.Diff(standing, w.refs()); diff != "" {
				t.Errorf("afterwards: %s", diff)
			}
			w.run(0, "kill", "shop", "--yes", "--wait")
		})
	}
}

func TestLabBlockersAreNamed(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	group, volume := shop.group(""), shop.volume(0)
	own, vip := shop.port("abcd1234", link(cloud.MemberOf, group)), w.add(cloud.Port, "vip", link(cloud.MemberOf, group))
	snapshot := w.add(cloud.Snapshot, "before-upgrade", link(cloud.Pins, volume))

	r := w.run(4, "kill", "shop", "--yes", "--wait")
	if got := slices.Concat(r.item(group).BlockedBy, r.item(volume).BlockedBy); len(got) != 2 || got[0].Ref != vip || got[1].Ref != snapshot {
		t.Errorf("the blockers are %+v", got)
	}
	w.wantGone(own)
	w.wantStanding(group, vip, volume, snapshot)
	w.run(4, "kill", "shop", "--yes", "--wait", "--include", "snapshots")
	w.wantGone(volume, snapshot)
	w.wantStanding(group, vip)
}

func TestLabKeepStorageUnlockAndAddresses(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	instance := shop.instance(0)
	volume := shop.volume(0, link(cloud.AttachedTo, instance))
	address := w.add(cloud.Address, "", link(cloud.AssociatedWith, w.portNamedAfter(instance)))
	held, spare := shop.instance(1, locked), w.add(cloud.Address, "")

	w.run(4, "kill", "shop", "--yes", "--wait", "--keep-storage", "--include", "addresses").wantItem(held, plan.ReasonLocked, plan.Kept)
	w.wantGone(instance, address)
	w.run(0, "kill", "shop", "--yes", "--wait", "--unlock").wantItem(volume, plan.ReasonReleased, plan.Kept)
	w.wantGone(held)
	w.wantStanding(volume, spare)
}

// sureLaunches makes a launch land even if reaper deletes its groups meanwhile.
type sureLaunches struct{ scenery }

func (s sureLaunches) Add(r cloud.Resource) string {
	if r.Kind == cloud.Instance {
		r.Status, r.Links = "BUILD", nil
	}
	return s.scenery.Add(r)
}

func TestLabKillWithAControllerWhileAMachineLandsLate(t *testing.T) {
	stage := cloudtest.OpenStackLab(t)
	w := onLab(t, stage)
	shop, other := w.model("shop").deploy(2), w.model("other").deploy(1)
	c := w.controller(jujusim.Options{Cloud: sureLaunches{stage}, ToldToDie: stage.ToldToDie, LaunchDelay: 10 * time.Second})
	shop.pending(2)
	c.AddModel(other.record)
	c.AddModel(shop.record)

	r := w.run(0, "kill", "shop", "--yes", "--wait")
	if !slices.ContainsFunc(r.Resources, func(item plan.Item) bool { return strings.HasSuffix(item.Name, "-shop-2") && item.Outcome == plan.Gone }) {
		t.Errorf("the late instance is not in the report: %s", r.stdout)
	}
	if hooks := c.Hooks(); len(hooks) > 0 {
		t.Errorf("hooks ran: %+v", hooks)
	}
	c.Close()
	wantForgotten(t, c, shop)
	w.wantStanding(other.all...)
}

func TestLabSweepFromCron(t *testing.T) {
	stage := cloudtest.OpenStackLab(t)
	w := onLab(t, stage)
	c := w.controller(lab)
	gone, live, foreign, own := w.model("gone").deploy(1), w.model("live").deploy(1), w.model("foreign"), w.model("controller")
	foreign.controller = otherUUID
	standing := slices.Concat(live.all, []cloud.Ref{foreign.instance(0), own.instance(0, tag("juju-is-controller", "true")),
		live.instance(7), w.model("gone").volume(8, released)})
	duplicate := live.instance(0)
	c.AddModel(live.record)

	// A real cloud's dates cannot be set back, so the old are left to age.
	const olderThan = 45 * time.Second
	time.Sleep(olderThan + time.Second)
	young := w.model("young")
	standing = append(standing, young.volume(0))

	home, env := t.TempDir(), stage.Env()
	w.must(c.WriteStore(filepath.Join(home, ".local", "share", "juju")))
	for name, text := range map[string]string{
		"reaper/config.yaml": fmt.Sprintf("older-than: %s\nwait: true\ntargets:\n  lab: {os-cloud: lab, account: %q, controller: [lab]}\n", olderThan, w.account),
		"openstack/clouds.yaml": fmt.Sprintf("clouds:\n  lab:\n    auth: {auth_url: %q, username: %q, password: %q, project_id: %q, user_domain_name: Default}\n",
			env["OS_AUTH_URL"], env["OS_USERNAME"], env["OS_PASSWORD"], w.account),
	} {
		path := filepath.Join(home, ".config", name)
		w.must(os.MkdirAll(filepath.Dir(path), 0o700))
		w.must(os.WriteFile(path, []byte(text), 0o600))
	}
	w.env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}

	w.run(0, "sweep", "--yes", "--target", "all").wantItem(young.all[0], plan.ReasonYoung, plan.Kept)
	if r := w.exec(t.Context(), "sweep", "--yes", "--target", "all", "-q"); r.code != 0 || r.stdout+r.stderr != "" {
		t.Errorf("the next sweep: exit %d, %s%s", r.code, r.stdout, r.stderr)
	}
	gone.wantCleared()
	w.wantGone(duplicate)
	w.wantStanding(standing...)
}

func TestLabAlonePausedServices(t *testing.T) {
	stage := cloudtest.OpenStackLab(t)
	w := onLab(t, stage)
	shop, other := w.model("shop").deploy(2), w.model("other").deploy(1)

	stage.Pause("neutron-server")
	wantText(t, w.run(1, "kill", "shop", "--yes", "--wait", "--timeout", "8s").stdout, "could not be listed")
	stage.Resume("neutron-server")
	w.wantStanding(shop.all...)

	stage.Pause("nova-compute")
	r := w.exec(t.Context(), "kill", "shop", "--yes", "--wait", "--timeout", "20s")
	stage.Resume("nova-compute")
	if r.code != 4 {
		t.Errorf("exit %d", r.code)
	}
	wantText(t, r.stdout, shop.record.Machines[0].InstanceID, shop.record.Machines[1].InstanceID)
	w.run(0, "kill", "shop", "--yes", "--wait")
	shop.wantCleared()
	w.wantStanding(other.all...)
}

func TestLabStuckVolumes(t *testing.T) {
	stage := cloudtest.OpenStackLab(t)
	w := onLab(t, stage)
	shop := w.model("shop")
	failed, stale, other := shop.volume(0), shop.volume(1), w.model("other").volume(0)
	stage.SetStatus(failed, "error_deleting")
	stage.SetStatus(other, "error_deleting")
	stage.Reserve(stale.ID, vanishedServer.ID)
	stage.SetStatus(stale, "detaching")

	wantText(t, w.run(4, "kill", "shop", "--yes", "--wait").wantItem(failed, plan.ReasonRequested, plan.Blocked).Command, "openstack", failed.ID)
	w.wantGone(stale)
	for name, value := range stage.AdminEnv() {
		t.Setenv(name, value)
	}
	w.run(0, "kill", "shop", "--yes", "--wait")
	w.wantGone(failed)
	w.wantStanding(other)
}

func TestLabAKilledRunIsFinishedByTheNext(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	w.model("other").deploy(1)
	standing := w.refs()
	// The run is killed once its journal has so many outcomes, or at once.
	for _, outcomes := range []int{-1, 0, 1, 3} {
		shop := w.model(fmt.Sprint("shop", outcomes+1)).deploy(1)
		port := w.portNamedAfter(shop.first(cloud.Instance))
		earlier := len(w.journals())
		victim := w.command(t.Context(), "kill", shop.name, "--yes", "--wait")
		w.must(victim.Start())
		var journal string
		for giveUp := time.Now().Add(2 * time.Minute); outcomes >= 0 && time.Now().Before(giveUp); time.Sleep(2 * time.Millisecond) {
			if files := w.journals(); len(files) > earlier {
				if text := w.read(files[earlier]); text != "" && strings.Count(text, `"event":"outcome"`) >= outcomes {
					journal = files[earlier]
					break
				}
			}
		}
		w.must(victim.Process.Kill())
		if victim.Wait() == nil {
			t.Fatal("the run ended before it could be killed")
		}
		if journal != "" {
			w.must(os.WriteFile(journal, []byte(w.read(journal)+`{"format":1,"time":"20`), 0o600))
		}
		if outcomes == 1 && (!w.exists(port) || w.exists(shop.first(cloud.Instance))) {
			t.Log("the port did not outlive its server this time")
		}
		w.run(0, "kill", shop.name, "--yes", "--wait")
		if diff := cmp.Diff(standing, w.refs()); diff != "" {
			t.Errorf("killed after %d outcomes: %s", outcomes, diff)
		}
	}
}

func TestLabMotoKillsAHundredMachinesBesideTwenty(t *testing.T) {
	w := onLab(t, cloudtest.MotoLab(t))
	deploy := func(name string, machines int) {
		var adding sync.WaitGroup
		for worker := range 4 {
			adding.Go(func() {
				m := w.model(name)
				for i := worker; i < machines; i += 4 {
					m.volume(i, link(cloud.AttachedTo, m.instance(i, link(cloud.MemberOf, m.group(fmt.Sprint("-", i))))))
				}
			})
		}
		adding.Wait()
	}
	state := func() map[cloud.Ref]cloud.Resource {
		byRef := map[cloud.Ref]cloud.Resource{}
		for _, r := range w.Resources() {
			byRef[r.Ref()] = r
		}
		return byRef
	}
	deploy("other", 20)
	before := state()
	deploy("shop", 100)

	r := w.run(0, "kill", "shop", "--yes", "--wait")
	if usage := r.Models[0].Usage; usage.Instances != 100 || !r.Run.Confirmed {
		t.Errorf("%+v, confirmed %v", usage, r.Run.Confirmed)
	}
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Error(diff)
	}
}
