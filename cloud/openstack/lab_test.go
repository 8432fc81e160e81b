package openstack_test

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/openstack"
)

func connectWith(t *testing.T, env map[string]string) cloud.Provider {
	cloudtest.Isolate(t, env)
	return connectByEnv(t)
}

func awaitGone(t *testing.T, p cloud.Provider, kind cloud.Kind, ids ...string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(250 * time.Millisecond) {
		left, err := p.Observe(t.Context(), kind, ids)
		must(t, err)
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still there: %v", left)
		}
	}
}

func wantOnStage(t *testing.T, stage cloudtest.Stage, want map[cloud.Ref]bool) {
	t.Helper()
	all := stage.Resources()
	for ref, exists := range want {
		if slices.ContainsFunc(all, func(r cloud.Resource) bool { return r.Ref() == ref }) != exists {
			t.Errorf("%s: want exists = %t", ref, exists)
		}
	}
}

func TestLabSignIn(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	byName, rescoped := lab.Env(), lab.TokenEnv()
	delete(byName, "OS_PROJECT_ID")
	byName["OS_INTERFACE"], rescoped["OS_PROJECT_ID"] = "internal", lab.Account()
	for name, env := range map[string]map[string]string{
		"project name": byName, "token": lab.TokenEnv(), "token and project": rescoped,
		"application credential": lab.ApplicationCredentialEnv(),
	} {
		t.Run(name, func(t *testing.T) {
			p := connectWith(t, env)
			if got := p.Scope().Account; got != lab.Account() {
				t.Errorf("project %s, want %s", got, lab.Account())
			}
			if quotas, err := p.Quotas(t.Context()); len(quotas) != 8 {
				t.Errorf("quotas %v: %v", quotas, err)
			}
		})
	}
	cloudtest.Isolate(t, lab.Env())
	t.Setenv("OS_PASSWORD", "wrong")
	_, err := openstack.Connect(t.Context(), openstack.Options{})
	wantClass(t, err, cloud.Unauthenticated)
}

func TestLabAdminSeesOneProject(t *testing.T) {
	lab, other := cloudtest.OpenStackLab(t), cloudtest.OpenStackLab(t)
	router := cloud.Ref{Kind: cloud.Port, ID: lab.AddRouter("interface")}
	theirs := []cloud.Ref{add(other, cloud.Port, ""), add(other, cloud.SecurityGroup, ""), add(other, cloud.Volume, "")}
	held := add(lab, cloud.Volume, "")
	lab.Reserve(held.ID, add(other, cloud.Instance, "").ID)

	admin := connectWith(t, lab.AdminEnv())
	all := inventory(t, admin)
	if got, want := len(all), len(lab.Resources()); got != want {
		t.Errorf("the administrator sees %d resources of %d", got, want)
	}
	for _, ref := range theirs {
		if _, seen := observe(t, admin, ref); seen {
			t.Errorf("observed %s of another project", ref)
		}
	}
	for _, ref := range []cloud.Ref{router, held} {
		if all[ref].Manager == "" {
			t.Errorf("%s has no manager", ref)
		}
	}
}

func TestLabVolumeRemedies(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	member, admin := connectWith(t, lab.Env()), connectWith(t, lab.AdminEnv())
	bystander := add(lab, cloud.Volume, "")
	want := map[cloud.Ref]bool{bystander: true}

	for _, stuck := range []struct {
		kind   cloud.Kind
		status string
	}{{cloud.Volume, "attaching"}, {cloud.Volume, "detaching"}, {cloud.Volume, "error_deleting"}, {cloud.Snapshot, "error_deleting"}} {
		ref := add(lab, stuck.kind, "", linkTo(bystander, cloud.Pins))
		lab.SetStatus(ref, stuck.status)
		r, _ := observe(t, member, ref)
		wantClass(t, remove(t, member, ref), cloud.InUse)
		change := r.Remedies[0].Change
		wantClass(t, member.Apply(t.Context(), r, change), cloud.Forbidden)
		must(t, admin.Apply(t.Context(), r, change))
		if change.Op == cloud.ResetState {
			must(t, remove(t, member, ref))
		}
		awaitGone(t, member, ref.Kind, ref.ID)
		want[ref] = false
	}

	stale := add(lab, cloud.Volume, "")
	attachment := lab.Reserve(stale.ID, absentID)
	r := inventory(t, member)[stale]
	if len(r.Links) != 1 || r.Links[0].ID != attachment || r.State != cloud.Busy {
		t.Fatalf("a reserved volume reads as %+v", r)
	}
	must(t, member.Apply(t.Context(), r, r.Remedies[0].Change))
	must(t, remove(t, member, stale))
	awaitGone(t, member, cloud.Volume, stale.ID)
	want[stale] = false
	wantOnStage(t, lab, want)
}

func TestLabAloneServerHeldInDeleting(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	member, admin := connectWith(t, lab.Env()), connectWith(t, lab.AdminEnv())
	held := add(lab, cloud.Instance, "")
	lab.Pause("nova-compute")
	building := add(lab, cloud.Instance, "BUILD")
	if r, _ := observe(t, member, building); r.State != cloud.Starting {
		t.Errorf("a server in BUILD reads as %+v", r)
	}

	must(t, remove(t, member, held))
	r, _ := observe(t, member, held)
	if r.State != cloud.Deleting {
		t.Fatalf("a held server reads as %+v", r)
	}
	must(t, member.Apply(t.Context(), r, r.Remedies[0].Change))
	wantClass(t, member.Apply(t.Context(), r, r.Remedies[1].Change), cloud.Forbidden)
	must(t, admin.Apply(t.Context(), r, r.Remedies[1].Change))
	if r, _ := observe(t, member, held); r.State != cloud.Down {
		t.Errorf("after a reset it reads as %+v", r)
	}
	lab.Resume("nova-compute")
	awaitGone(t, member, cloud.Instance, held.ID)
	wantOnStage(t, lab, map[cloud.Ref]bool{held: false, building: true})
}

func TestLabConfirmsServersInOneCall(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	cloudtest.Isolate(t, lab.Env())
	counter := &countingTransport{}
	p := connect(t, openstack.Options{Transport: counter})
	ids := addMany(lab, cloud.Instance, 3)
	inventory(t, p)
	for _, id := range ids {
		lab.Remove(cloud.Ref{Kind: cloud.Instance, ID: id})
	}
	counter.calls.Store(0)
	left, err := p.Observe(t.Context(), cloud.Instance, ids)
	if err != nil || len(left) > 0 || counter.calls.Load() != 1 {
		t.Errorf("%d calls left %v: %v", counter.calls.Load(), left, err)
	}
}

func TestLabAloneHungNeutron(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	p := connectWith(t, lab.Env())
	lab.Pause("neutron-server")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	wantClass(t, p.Inventory(ctx).Unread[cloud.Port], cloud.Transient)
}

type countingTransport struct{ calls atomic.Int32 }

func (c *countingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c.calls.Add(1)
	return http.DefaultTransport.RoundTrip(req)
}
