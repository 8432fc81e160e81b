package openstack_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestServersThatTheListingOmits(t *testing.T) {
	onSim(t, "a cell is down", sim.Options{}, func(t *testing.T, s *scene) {
		up, down := add(s, cloud.Instance, ""), add(s, cloud.Instance, "")
		for _, r := range s.Resources() { // only the stub may give it away
			if r.Kind == cloud.Port {
				s.Remove(r.Ref())
			}
		}
		s.SetQuirks(down, sim.Quirks{DownCell: true})
		inv := s.p.Inventory(t.Context())
		wantError(t, inv.Unread[cloud.Instance], down.ID, "cell is down")
		if _, ok := byRef(inv)[up]; !ok {
			t.Error("the other server is not returned")
		}
		_, err := s.p.Observe(t.Context(), cloud.Instance, []string{up.ID, down.ID, absentID})
		wantError(t, err, "cell is down")
	})
	onSim(t, "its stub does not fit on the page", sim.Options{PageSize: 2}, func(t *testing.T, s *scene) {
		addMany(s, cloud.Instance, 2)
		s.SetQuirks(add(s, cloud.Instance, ""), sim.Quirks{DownCell: true})
		wantError(t, s.p.Inventory(t.Context()).Unread[cloud.Instance], "not listed")
	})
	onSim(t, "one lags and one is gone", sim.Options{}, func(t *testing.T, s *scene) {
		late, gone := add(s, cloud.Instance, ""), cloud.Ref{Kind: cloud.Instance, ID: absentID}
		s.SetQuirks(late, sim.Quirks{HiddenFor: time.Hour})
		add(s, cloud.Port, "", linkTo(gone, cloud.BoundTo))
		s.wantFullInventory(t)
		found, err := s.p.Observe(t.Context(), cloud.Instance, []string{late.ID, gone.ID, "a", "b"})
		if _, ok := found[late.ID]; !ok || len(found) != 1 {
			t.Errorf("observed %v: %v", found, err)
		}
	})
}

func TestServerThatIsDeletedButNotYetDropped(t *testing.T) {
	onSim(t, "is gone only at its 404", sim.Options{}, func(t *testing.T, s *scene) {
		ref := cloud.Ref{Kind: cloud.Instance, ID: s.Add(cloud.Resource{Kind: cloud.Instance, Tags: map[string]string{"k": "v"}})}
		ids := []string{ref.ID, "a", "b"}
		s.rewrite("", strings.NewReplacer("ACTIVE", "DELETED").Replace)
		if found, err := s.p.Observe(t.Context(), cloud.Instance, ids); found[ref.ID].State != cloud.Deleting {
			t.Errorf("observed %v: %v", found, err)
		}
		s.Remove(ref)
		s.rewrite("/detail", strings.NewReplacer(`"metadata":{}`, `"metadata":{"k":"v"}`).Replace)
		if found, err := s.p.Observe(t.Context(), cloud.Instance, ids); err != nil || len(found) > 0 {
			t.Errorf("observed %v: %v", found, err)
		}
	})
	onSim(t, "waits one poll for a read of its own while others stand", sim.Options{}, func(t *testing.T, s *scene) {
		ref := cloud.Ref{Kind: cloud.Instance, ID: s.Add(cloud.Resource{Kind: cloud.Instance})}
		ids := append(addMany(s, cloud.Instance, 2), ref.ID)
		s.Remove(ref)
		s.rewrite("/detail", strings.NewReplacer(`"metadata":{}`, `"metadata":{"k":"v"}`).Replace)
		for poll, want := range []struct{ calls, found int }{{1, 3}, {2, 2}} {
			var found map[string]cloud.Resource
			calls := s.callsOf(func() { found, _ = s.p.Observe(t.Context(), cloud.Instance, ids) })
			if len(calls) != want.calls || len(found) != want.found {
				t.Errorf("poll %d made %d calls and found %d, want %+v", poll, len(calls), len(found), want)
			}
		}
	})
}

func onlyOnLXD(kind cloud.Kind) bool { return kind == cloud.Profile }

func TestAdministratorsAreHeldToTheProject(t *testing.T) {
	for name, ignored := range map[string]bool{"filters work": false, "filters are ignored": true} {
		onSim(t, name, sim.Options{Admin: true, IgnoreFilters: ignored}, func(t *testing.T, s *scene) {
			s.addOneOfEach()
			for _, kind := range slices.DeleteFunc(cloud.MachineKinds(), onlyOnLXD) {
				id := s.AddForeign(cloud.Resource{Kind: kind, Name: "theirs"})
				r, seen := observe(t, s.p, cloud.Ref{Kind: kind, ID: id})
				if seen != (kind == cloud.Instance) || seen && r.Manager == "" {
					t.Errorf("another project's %s is observed as %+v", kind, r)
				}
				if found, err := s.p.Observe(t.Context(), kind, []string{absentID, "a", "b"}); err != nil || len(found) > 0 {
					t.Errorf("asked for none that exist, got %v: %v", found, err)
				}
			}
			s.wantFullInventory(t)
		})
	}
	onSim(t, "what their server uses is managed", sim.Options{Admin: true}, func(t *testing.T, s *scene) {
		theirs := cloud.Ref{Kind: cloud.Instance, ID: s.AddForeign(cloud.Resource{Kind: cloud.Instance})}
		lent := []cloud.Ref{add(s, cloud.Port, "", linkTo(theirs, cloud.BoundTo)), add(s, cloud.Volume, "", linkTo(theirs, cloud.AttachedTo))}
		all := inventory(t, s.p)
		for _, ref := range lent {
			again, _ := observe(t, s.p, ref)
			if !strings.Contains(all[ref].Manager, theirs.ID) || again.Manager != all[ref].Manager {
				t.Errorf("%s has manager %q, then %q", ref, all[ref].Manager, again.Manager)
			}
			if err := s.p.Delete(t.Context(), []cloud.Deletion{{Resource: again}})[0]; err == nil || !s.exists(ref) {
				t.Errorf("%s was deleted", ref)
			}
		}
	})
}

func TestOptionalServices(t *testing.T) {
	onSim(t, "not offered is empty", sim.Options{NoCinder: true, NoTrunks: true}, func(t *testing.T, s *scene) {
		add(s, cloud.Instance, "")
		s.wantFullInventory(t)
		if quotas, err := s.p.Quotas(t.Context()); err != nil || len(quotas) != 6 {
			t.Errorf("quotas %v: %v", quotas, err)
		}
	})
	onSim(t, "on another interface is unread", sim.Options{}, func(t *testing.T, s *scene) {
		t.Setenv("OS_INTERFACE", "admin")
		wantError(t, connect(t, openstack.Options{Transport: s}).Inventory(t.Context()).Unread[cloud.Volume], "no admin endpoint for Cinder")
	})
	onSim(t, "URLs without versions", sim.Options{}, func(t *testing.T, s *scene) {
		s.addOneOfEach()
		s.rewrite("/tokens", strings.NewReplacer("/v2.1", "/", "/v3/"+s.Account(), "", "volumev3", "block-storage").Replace)
		s.p = connect(t, openstack.Options{Transport: s})
		s.wantFullInventory(t)
	})
}

func TestPortOwners(t *testing.T) {
	server := linkTo(cloud.Ref{Kind: cloud.Instance, ID: absentID}, cloud.BoundTo)
	for owner, want := range map[string]cloud.Resource{
		"compute:az1":   {Links: []cloud.Link{server}},
		"":              {Links: []cloud.Link{server}},
		"trunk:subport": {},
		"network:dhcp":  {Manager: "network:dhcp " + absentID},
		"Octavia":       {Manager: "Octavia " + absentID},
	} {
		onSim(t, owner, sim.Options{}, func(t *testing.T, s *scene) {
			s.rewrite("/ports", func(string) string {
				return `{"ports":[{"id":"p","tenant_id":"` + s.Account() + `","device_owner":"` + owner + `","device_id":"` + absentID +
					`","tags":["keep","m=b","m=a","sum=1=1"]},{"id":"nobody's"}]}`
			})
			want.Kind, want.ID, want.Tags = cloud.Port, "p", map[string]string{"keep": "", "m": "a,b", "sum": "1=1"}
			want.State, want.Lock = cloud.Ready, cloud.Unlocked
			got := slices.DeleteFunc(s.p.Inventory(t.Context()).Resources, func(r cloud.Resource) bool { return r.Kind != cloud.Port })
			if diff := cmp.Diff([]cloud.Resource{want}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestServerThatBootsFromAVolume(t *testing.T) {
	onSim(t, "has no root disk of its own", sim.Options{}, func(t *testing.T, s *scene) {
		boot, size := add(s, cloud.Volume, ""), cloud.Size{VCPUs: 4, RAMMiB: 512, DiskGiB: 30}
		plain := s.Add(cloud.Resource{Kind: cloud.Instance, Size: size})
		booted := s.Add(cloud.Resource{Kind: cloud.Instance, Image: cloud.FromVolume, Size: cloud.Size{VCPUs: 4, RAMMiB: 512}, Links: []cloud.Link{linkTo(boot, cloud.TakesAlong)}})
		s.rewrite("/servers/detail", strings.NewReplacer(`"disk":0`, `"disk":30`).Replace) // both have one flavor
		all := inventory(t, s.p)
		for id, disk := range map[string]int{plain: 30, booted: 0} {
			size.DiskGiB = disk
			if got := all[cloud.Ref{Kind: cloud.Instance, ID: id}].Size; got != size {
				t.Errorf("size %+v, want %+v", got, size)
			}
		}
		if links := all[boot].Links; len(links) != 1 || links[0].Type != cloud.DiesWith || links[0].ID == "" {
			t.Errorf("the volume's links are %+v", links)
		}
	})
}

func TestCallBudgets(t *testing.T) {
	// poll returns the calls of one Observe, which must find as many as are left.
	poll := func(t *testing.T, s *scene, kind cloud.Kind, ids []string, left int) []sim.Call {
		t.Helper()
		return s.callsOf(func() {
			if found, err := s.p.Observe(t.Context(), kind, ids); err != nil || len(found) != left {
				t.Errorf("found %d of %s, want %d: %v", len(found), kind, left, err)
			}
		})
	}
	onSim(t, "a round costs one call for each kind", sim.Options{}, func(t *testing.T, s *scene) {
		model := map[cloud.Kind][]string{}
		for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume, cloud.SecurityGroup} {
			model[kind] = addMany(s, kind, 30)
		}
		if inventory(t, s.p); len(s.Calls()) != 1+len(slices.DeleteFunc(slices.DeleteFunc(cloud.MachineKinds(), cloud.Kind.OfWorkload), onlyOnLXD)) {
			t.Errorf("signing in and listing took %d calls", len(s.Calls()))
		}
		for kind, ids := range model {
			for _, id := range ids[5:] {
				must(t, remove(t, s.p, cloud.Ref{Kind: kind, ID: id}))
			}
			if calls := poll(t, s, kind, ids, 5); len(calls) != 1 {
				t.Errorf("polling %s took %d calls", kind, len(calls))
			}
		}
	})
	onSim(t, "servers that do not change", sim.Options{}, func(t *testing.T, s *scene) {
		ids := addMany(s, cloud.Instance, 30)
		time.Sleep(time.Minute)
		s.p = connect(t, openstack.Options{Transport: s})
		if calls := poll(t, s, cloud.Instance, ids, 30); len(calls) != 2 {
			t.Errorf("%d calls", len(calls))
		}
	})
	onSim(t, "a small model in a large project", sim.Options{}, func(t *testing.T, s *scene) {
		servers, volumes := addMany(s, cloud.Instance, 500)[:5], addMany(s, cloud.Volume, 500)[:5]
		inventory(t, s.p)
		poll(t, s, cloud.Instance, servers, 5) // finds that all 500 have just changed
		calls := append(poll(t, s, cloud.Instance, servers, 5), poll(t, s, cloud.Volume, volumes, 5)...)
		if slices.ContainsFunc(calls, func(call sim.Call) bool { return call.Listing }) {
			t.Errorf("a round lists the project: %+v", calls)
		}
	})
	onSim(t, "Neutron takes 100 ids at a time", sim.Options{}, func(t *testing.T, s *scene) {
		calls := poll(t, s, cloud.Port, addMany(s, cloud.Port, 250), 250)
		if len(calls) != 3 || slices.ContainsFunc(calls, func(call sim.Call) bool { return len(call.IDs) > 100 }) {
			t.Errorf("%d calls", len(calls))
		}
	})
}
