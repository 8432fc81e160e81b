package sim

import (
	"net/http"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

func TestIDsFollowTheSeed(t *testing.T) {
	for name, form := range map[string]string{
		"openstack": `^[0-9a-f]{32} [0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`,
		"ec2":       `^[0-9]{12} i-[0-9a-f]{17}$`,
	} {
		ids := func(seed uint64) string {
			c := New(Options{Cloud: name, Seed: seed})
			return c.Account() + " " + c.Add(cloud.Resource{Kind: cloud.Instance})
		}
		if first := ids(1); first != ids(1) || first == ids(2) || !regexp.MustCompile(form).MatchString(first) {
			t.Errorf("%s: seeds 1, 1 and 2 give %q, %q and %q", name, first, ids(1), ids(2))
		}
	}
}

func TestAddKeepsWhatIsGivenAndSharesNothing(t *testing.T) {
	s := newScene(t, Options{})
	given := func() cloud.Resource {
		return cloud.Resource{
			Kind: cloud.Volume, ID: "v", Name: "data", Description: "d", Tags: map[string]string{"a": ""}, Manager: "m",
			Status: "error_deleting", State: cloud.Busy, Lock: cloud.Unlocked, Created: time.Unix(1e9, 0), Size: cloud.Size{DiskGiB: 3},
		}
	}
	added := given()
	s.Add(added)
	added.Tags["a"] = "changed"
	s.Resources()[0].Tags["b"] = "changed"
	same(t, "resources", s.Resources(), []cloud.Resource{given()})
}

func TestUpdateKeepsStatusAndStateInStep(t *testing.T) {
	s := newScene(t, Options{})
	server := s.put(cloud.Resource{Kind: cloud.Instance, Status: "BUILD"})
	s.Update(server, func(r *cloud.Resource) {
		same(t, "state", r.State, cloud.Starting)
		r.State = cloud.Down
	})
	s.wantStatus(server, "SHUTOFF")
	s.Update(server, func(r *cloud.Resource) { r.Status = "ACTIVE" })
	got, _ := s.Get(server)
	same(t, "state", got.State, cloud.Ready)
	s.Update(server, func(r *cloud.Resource) { r.Status = "DELETED" })
	s.wantStatus(server, "gone")
}

func TestRemoveHasTheCloudsSideEffects(t *testing.T) {
	for name, unbound := range map[string]string{"openstack": "DOWN", "ec2": "available"} {
		s := newScene(t, Options{Cloud: name, DeleteTime: func(cloud.Resource) time.Duration { return Never }})
		boot := s.create(cloud.Volume)
		instance := s.create(cloud.Instance, link(cloud.TakesAlong, boot))
		data := s.create(cloud.Volume, link(cloud.AttachedTo, instance))
		port := s.create(cloud.Port, link(cloud.BoundTo, instance))
		address := s.create(cloud.Address, link(cloud.AssociatedWith, instance))
		s.wantStatus(boot, "in-use")

		s.Remove(instance)
		s.Remove(instance)
		var left []cloud.Ref
		for _, r := range s.Resources() {
			left = append(left, r.Ref())
			same(t, name+" links of "+r.ID, len(r.Links), 0)
		}
		same(t, name+" left", left, []cloud.Ref{data, port, address})
		s.wantStatus(data, "available")
		s.wantStatus(port, unbound)
		same(t, "changes", s.Changes(), nil)
	}
}

func TestDeletesTakeTheirOwnTimeAndAreRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		times := map[string]time.Duration{"slow": 10 * time.Minute, "stuck": Never}
		s := newScene(t, Options{DeleteTime: func(r cloud.Resource) time.Duration { return times[r.Name] }})
		slow := s.put(cloud.Resource{Kind: cloud.Instance, Name: "slow"})
		stuck := s.put(cloud.Resource{Kind: cloud.Instance, Name: "stuck"})
		port := s.Resources()[2].Ref()
		volume := s.create(cloud.Volume, link(cloud.AttachedTo, slow))
		start := time.Now()
		s.os("DELETE servers/"+slow.ID, http.StatusNoContent)
		s.os("DELETE servers/"+stuck.ID, http.StatusNoContent)
		time.Sleep(9 * time.Minute)
		s.wantStatus(slow, "ACTIVE")

		time.Sleep(24 * time.Hour)
		end := start.Add(times["slow"])
		same(t, "changes", s.Changes(), []Change{
			{"RegionOne", slow, Deleted, cloud.Ref{}, start}, {"RegionOne", stuck, Deleted, cloud.Ref{}, start},
			{"RegionOne", port, Deleted, slow, end}, {"RegionOne", volume, Detached, slow, end},
		})
		s.wantStatus(slow, "gone")
		s.wantStatus(stuck, "ACTIVE")
	})
}

func TestListingsLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{ListLag: time.Second, Flicker: 2 * time.Second})
		old := s.create(cloud.Instance)
		s.wantListed("servers/detail", old)
		late := s.create(cloud.Instance)
		s.Remove(old)
		s.wantListed("servers/detail")
		s.os("GET servers/"+late.ID, http.StatusOK)
		time.Sleep(time.Second)
		s.wantListed("servers/detail", old, late)
		s.os("GET servers/"+old.ID, http.StatusNotFound)
		time.Sleep(time.Second)
		s.wantListed("servers/detail", late)
	})
}

func TestRegionsAreApart(t *testing.T) {
	s := newScene(t, Options{Regions: []string{"north", "south"}})
	north := s.create(cloud.Port)
	south := cloud.Ref{Kind: cloud.Port, ID: s.Region("south").Add(cloud.Resource{Kind: cloud.Port})}
	s.wantListed("ports", north)
	s.region = "south"
	s.wantListed("ports", south)
	s.os("DELETE ports/"+north.ID, http.StatusNotFound)
}

// BenchmarkAddListAndDelete should take time in proportion to the count.
func BenchmarkAddListAndDelete(b *testing.B) {
	for name, machines := range map[string]int{"10,000": 3334, "100,000": 33334} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := newScene(b, Options{PageSize: 1000})
				group := s.create(cloud.SecurityGroup)
				for range machines {
					s.create(cloud.Volume, link(cloud.AttachedTo, s.create(cloud.Instance, link(cloud.MemberOf, group))))
				}
				var servers, ids []string
				for _, next := range []string{"ports", "volumes/detail", "servers/detail"} {
					for servers = nil; next != ""; servers = append(servers, ids...) {
						ids, next = s.list(next)
					}
				}
				for _, id := range servers {
					s.os("DELETE servers/"+id, http.StatusNoContent)
				}
				s.os("DELETE security-groups/"+group.ID, http.StatusNoContent)
			}
		})
	}
}
