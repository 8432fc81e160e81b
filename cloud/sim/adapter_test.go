package sim_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func connect(t *testing.T, c *sim.Cloud) cloud.Provider {
	t.Helper()
	cloudtest.Isolate(t, c.Env("http://127.0.0.1:1"))
	var providers []cloud.Provider
	var err error
	if c.Name() == "ec2" {
		providers, err = ec2.Connect(t.Context(), ec2.Options{Transport: c.Transport()})
	} else {
		providers, err = openstack.Connect(t.Context(), openstack.Options{Transport: c.Transport()})
	}
	if err != nil {
		t.Fatal(err)
	}
	return providers[0]
}

// view is what both clouds tell of a resource.
type view struct {
	Name, Model string
	State       cloud.State
	Managed     bool
	Holds       []string
}

func views(resources []cloud.Resource) map[cloud.Ref]view {
	all := map[cloud.Ref]view{}
	for _, r := range resources {
		v := view{Name: r.Name, Model: r.Tags["model"], State: r.State, Managed: r.Manager != ""}
		for _, link := range r.Links {
			if r.Kind != cloud.Instance {
				v.Holds = append(v.Holds, link.To.ID)
			}
		}
		slices.Sort(v.Holds)
		all[r.Ref()] = v
	}
	return all
}

func TestAdaptersSeeTheTruthOnVirtualTime(t *testing.T) {
	for _, name := range []string{"openstack", "ec2"} {
		synctest.Test(t, func(t *testing.T) {
			c := sim.New(sim.Options{Cloud: name, PageSize: 2, Latency: time.Second, Password: "canary", Token: "finch"})
			add := func(r cloud.Resource, how cloud.LinkType, to ...cloud.Ref) cloud.Ref {
				r.Tags = map[string]string{"model": "<m & n>"}
				for _, ref := range to {
					r.Links = append(r.Links, cloud.Link{Type: how, To: ref})
				}
				return cloud.Ref{Kind: r.Kind, ID: c.Add(r)}
			}
			group := add(cloud.Resource{Kind: cloud.SecurityGroup, Name: "group"}, 0)
			instance := add(cloud.Resource{Kind: cloud.Instance, Name: "up"}, cloud.MemberOf, group)
			for _, state := range []cloud.State{cloud.Starting, cloud.Down, cloud.Deleting} {
				add(cloud.Resource{Kind: cloud.Instance, State: state}, 0)
			}
			volume := add(cloud.Resource{Kind: cloud.Volume, Name: "data"}, cloud.DiesWith, instance)
			add(cloud.Resource{Kind: cloud.Volume, Status: "attaching"}, cloud.AttachedTo, cloud.Ref{Kind: cloud.Instance, ID: "i-0"})
			add(cloud.Resource{Kind: cloud.Snapshot}, cloud.Pins, volume)
			add(cloud.Resource{Kind: cloud.Port, Manager: "Octavia"}, cloud.MemberOf, group)
			add(cloud.Resource{Kind: cloud.Address}, cloud.AssociatedWith, add(cloud.Resource{Kind: cloud.Port}, cloud.BoundTo, instance))
			c.AddForeign(cloud.Resource{Kind: cloud.Snapshot})

			inventory := connect(t, c).Inventory(t.Context())
			if diff := cmp.Diff(views(c.Resources()), views(inventory.Resources)); diff != "" || len(inventory.Unread) > 0 {
				t.Errorf("%s: unread %v (-truth +inventory):\n%s", name, inventory.Unread, diff)
			}
		})
	}
}

func TestSkewShiftsTheClockAndTheDatesTogether(t *testing.T) {
	for _, name := range []string{"openstack", "ec2"} {
		synctest.Test(t, func(t *testing.T) {
			const skew = -3 * time.Hour
			c := sim.New(sim.Options{Cloud: name, Skew: skew})
			for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume, cloud.Snapshot} {
				c.Add(cloud.Resource{Kind: kind, Created: time.Now().Add(-time.Minute)})
			}
			inventory := connect(t, c).Inventory(t.Context())
			if want := time.Now().Add(skew); !inventory.Clock.Equal(want) || len(inventory.Resources) < 4 {
				t.Errorf("%s: %d resources at %s, want 4 or more at %s", name, len(inventory.Resources), inventory.Clock, want)
			}
			for _, r := range inventory.Resources {
				undated := name == "ec2" && r.Kind == cloud.Port
				if age := inventory.Clock.Sub(r.Created); age != time.Minute && !undated {
					t.Errorf("%s: by the cloud's clock, %s is %s old", name, r.Ref(), age)
				}
			}
		})
	}
}

func TestQuotasCountWhatExists(t *testing.T) {
	c := sim.New(sim.Options{Quotas: map[string]int{"vcpus": 9}})
	c.Add(cloud.Resource{Kind: cloud.Instance, Size: cloud.Size{VCPUs: 8}})
	c.Add(cloud.Resource{Kind: cloud.Volume, Size: cloud.Size{DiskGiB: 7}})
	c.Add(cloud.Resource{Kind: cloud.SecurityGroup})
	quotas, err := connect(t, c).Quotas(t.Context())
	for _, want := range []cloud.Quota{
		{Name: "vcpus", Used: 8, Limit: 9}, {Name: "disk_gib", Used: 7, Limit: 10000}, {Name: "security_groups", Used: 1, Limit: 100},
	} {
		if !slices.Contains(quotas, want) {
			t.Errorf("Quotas = %v, %v; want %v among them", quotas, err, want)
		}
	}
}
