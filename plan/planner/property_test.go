package planner

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// TestMain fixes the seed, which -rapid.seed on the command line still replaces.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "600", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// twinUUID ends in the same digits as shopUUID, so their short names collide.
const twinUUID = "00000000-0000-4000-8000-000000a4b2d6"

// drawResources makes a tangle of resources, most of them nearly shop's.
func drawResources(t *rapid.T, cloudName string) []cloud.Resource {
	groupPrefix := map[string]string{"openstack": "juju-<C>-", "ec2": "juju-"}[cloudName]
	names := map[cloud.Kind][]string{
		cloud.Instance:      {"juju-a4b2d6-shop-1", "juju-shop-machine-1", "juju-a4b2d6-twin-1", "web"},
		cloud.Volume:        {"juju-a4b2d6-shop-volume-1", "juju-shop-volume-1", ""},
		cloud.Port:          {"juju-<M>-abcd1234", "juju-<M>-vip", "juju-a4b2d6-shop-1_ext-port", ""},
		cloud.SecurityGroup: {groupPrefix + "<M>", groupPrefix + "<M>-1", groupPrefix + twinUUID, groupPrefix + "<M>-copy", "default"},
	}
	targets := map[cloud.Kind]map[cloud.LinkType]cloud.Kind{
		cloud.Instance:      {cloud.MemberOf: cloud.SecurityGroup},
		cloud.Volume:        {cloud.AttachedTo: cloud.Instance, cloud.DiesWith: cloud.Instance},
		cloud.Port:          {cloud.BoundTo: cloud.Instance, cloud.AttachedTo: cloud.Instance, cloud.MemberOf: cloud.SecurityGroup},
		cloud.SecurityGroup: {cloud.RuleNames: cloud.SecurityGroup},
		cloud.Address:       {cloud.AssociatedWith: cloud.Port},
		cloud.Snapshot:      {cloud.Pins: cloud.Volume},
		cloud.Trunk:         {cloud.ParentPort: cloud.Port, cloud.SubPort: cloud.Port},
	}
	rarely := func(label string) bool { return rapid.IntRange(0, 11).Draw(t, label) == 7 }
	var resources []cloud.Resource
	for _, kind := range jujusKinds {
		for i := range rapid.IntRange(0, 4).Draw(t, "count") {
			r := cloud.Resource{Kind: kind, ID: fmt.Sprint(kind, i), Tags: map[string]string{}, Created: now.Add(-48 * time.Hour), State: cloud.Ready, Lock: cloud.Unlocked,
				Name: expand(rapid.SampledFrom(append(names[kind], "mine")).Draw(t, "name"))}
			if owner := rapid.SampledFrom([]string{"none", shopUUID, shopUUID, "none", twinUUID, "", "garbled"}).Draw(t, "tag"); owner != "none" {
				r.Tags[tagModel], r.Tags[tagController] = owner, labUUID
			}
			if rarely("kept") {
				r.Tags["reaper-keep"] = "yes"
			}
			if kind == cloud.Instance && rarely("locked") {
				r.Lock = cloud.Locked
			}
			if kind == cloud.Port && rarely("managed") {
				r.Manager = "a router"
			}
			if rarely("young") && rarely("really") {
				r.Created = now
			}
			for linkType := cloud.AttachedTo; linkType <= cloud.SubPort; linkType++ {
				if to, ok := targets[kind][linkType]; ok && rapid.Bool().Draw(t, "linked") {
					r.Links = append(r.Links, cloud.Link{Type: linkType, To: cloud.Ref{Kind: to, ID: fmt.Sprint(to, rapid.IntRange(0, 3).Draw(t, "to"))}})
				}
			}
			resources = append(resources, r)
		}
	}
	return resources
}

func drawInput(t *rapid.T) plan.Input {
	cloudName := rapid.SampledFrom([]string{"openstack", "ec2"}).Draw(t, "cloud")
	view := plan.View{Inventory: cloud.Inventory{Scope: cloud.Scope{Cloud: cloudName}, Resources: drawResources(t, cloudName)}}
	if kind := rapid.IntRange(0, 40).Draw(t, "unread") - 20; kind >= 0 && kind < len(cloud.MachineKinds()) {
		view.Unread = map[cloud.Kind]error{cloud.MachineKinds()[kind]: errors.New("denied")}
	}
	in := plan.Input{Purpose: plan.Kill, Now: now, Views: []plan.View{view}, Selection: plan.Selection{Models: []plan.ModelRef{{UUID: shopUUID}}}, Policy: plan.Policy{
		OlderThan: time.Hour, Unlock: rapid.Bool().Draw(t, "unlock"), KeepStorage: rapid.Bool().Draw(t, "keep"),
		Protect: rapid.SliceOfN(rapid.SampledFrom([]string{"volume1", "port2", "web"}), 0, 1).Draw(t, "protect"),
		Include: plan.Include{Addresses: rapid.Bool().Draw(t, "addresses"), Snapshots: rapid.Bool().Draw(t, "snapshots")},
	}}
	if rapid.Bool().Draw(t, "sweep") {
		// shop is gone, and its twin is alive.
		in.Purpose, in.Selection = plan.Sweep, plan.Selection{}
		in.Record = plan.Record{Departed: []string{shopUUID}, Controllers: []plan.Controller{{Name: "lab", UUID: labUUID, Answered: true, Complete: true}},
			Models: []plan.RecordedModel{{UUID: twinUUID, Name: "twin", ControllerUUID: labUUID, HasMachines: true, HasStorage: true, HasGuards: true}}}
	}
	return in
}

// oracle restates the rules of ownership, with none of the planner's code.
type oracle struct {
	in    plan.Input
	byRef map[cloud.Ref]cloud.Resource
}

func (o oracle) anyLinked(r cloud.Resource, test func(cloud.Resource) bool, types ...cloud.LinkType) bool {
	return slices.ContainsFunc(r.Linked(types...), func(ref cloud.Ref) bool {
		to, exists := o.byRef[ref]
		return exists && test(to)
	})
}

func (o oracle) onShopsInstance(r cloud.Resource) bool {
	return o.anyLinked(r, o.shops, cloud.DiesWith) || o.anyLinked(r, func(server cloud.Resource) bool { return o.shops(server) && !o.usersOwn(r, server) }, cloud.BoundTo)
}

func (o oracle) usersOwn(port, server cloud.Resource) bool {
	_, tagged := port.Tags[tagModel]
	fits := slices.Contains([]string{shopUUID, twinUUID}, server.Tags[tagModel])
	jujus := (port.Name == expand("juju-<M>-abcd1234") && o.in.Views[0].Scope.Cloud == "openstack") || (fits && port.Name == "juju-a4b2d6-shop-1_ext-port")
	return !tagged && !jujus && port.Name != "" && port.Name != server.Name && port.Name != server.Name+"_ext-port"
}

func (o oracle) shops(r cloud.Resource) bool {
	include := o.in.Policy.Include
	if owner, tagged := r.Tags[tagModel]; tagged {
		return owner == shopUUID && (r.Kind != cloud.Address || include.Addresses) && (r.Kind != cloud.Snapshot || include.Snapshots)
	}
	exact := []string{"juju-<M>", "juju-<M>-1"}
	if o.in.Views[0].Scope.Cloud == "openstack" {
		exact = []string{"juju-<C>-<M>", "juju-<C>-<M>-1", "juju-<M>-abcd1234"}
	}
	return slices.ContainsFunc(exact, func(name string) bool { return expand(name) == r.Name }) ||
		o.onShopsInstance(r) ||
		o.anyLinked(r, o.onShopsInstance, cloud.ParentPort) ||
		(include.Addresses && o.anyLinked(r, o.onShopsInstance, cloud.AssociatedWith)) ||
		(include.Snapshots && o.anyLinked(r, o.shops, cloud.Pins))
}

func (o oracle) protected(r cloud.Resource) bool {
	policy := o.in.Policy
	return r.Tags["reaper-keep"] != "" || r.Manager != "" || (r.Lock == cloud.Locked && !policy.Unlock) ||
		slices.Contains(policy.Protect, r.ID) || slices.Contains(policy.Protect, r.Name) ||
		(o.in.Purpose == plan.Sweep && r.Created.Equal(now))
}

var jujusKinds = slices.DeleteFunc(cloud.MachineKinds(), cloud.Kind.OfWorkload)

func TestNothingUnprovenOrProtectedIsEverPlanned(t *testing.T) {
	deleted := map[cloud.Kind]int{}
	rapid.Check(t, func(t *rapid.T) {
		in := drawInput(t)
		o := oracle{in: in, byRef: map[cloud.Ref]cloud.Resource{}}
		for _, r := range in.Views[0].Resources {
			o.byRef[r.Ref()] = r
		}
		doc := Build(in)
		items := map[cloud.Ref]plan.Item{}
		for _, item := range doc.Resources {
			if items[item.Ref()] = item; item.Reason == "" || item.Evidence == "" {
				t.Fatalf("no reason or no evidence: %+v", item)
			}
		}
		stays := func(r cloud.Resource) bool { return items[r.Ref()].Action != plan.Delete }
		for _, r := range in.Views[0].Resources {
			item, listed := items[r.Ref()]
			switch {
			case r.Tags[tagModel] == shopUUID && !listed:
				t.Fatalf("%s is shop's and is not in the plan", r.Ref())
			case stays(r) && o.anyLinked(r, func(host cloud.Resource) bool {
				return !stays(host) && (r.Kind != cloud.Port || !o.usersOwn(r, host) || r.Tags["reaper-keep"] != "" || slices.Contains(in.Policy.Protect, r.ID))
			}, cloud.DiesWith, cloud.BoundTo):
				t.Fatalf("%s stays, and its instance would take it along", r.Ref())
			case stays(r) && len(item.Steps) == 0:
			case !o.shops(r) || o.protected(r):
				t.Fatalf("%s is unproven or protected: %+v", r.Ref(), item)
			case o.anyLinked(r, stays, cloud.AttachedTo, cloud.BoundTo, cloud.DiesWith, cloud.AssociatedWith, cloud.ParentPort):
				t.Fatalf("%s would be taken from something that stays", r.Ref())
			default:
				deleted[r.Kind]++
			}
		}
		checkOrder(t, items)
	})
	for _, kind := range jujusKinds {
		if deleted[kind] < 20 {
			t.Errorf("only %d of kind %s were ever deleted: the generator has gone hollow", deleted[kind], kind)
		}
	}
}

// checkOrder fails unless the deletions can be carried out in some order.
func checkOrder(t *rapid.T, items map[cloud.Ref]plan.Item) {
	var visit func(item plan.Item, depth int)
	visit = func(item plan.Item, depth int) {
		for _, ref := range item.After {
			if items[ref].Action != plan.Delete || depth > len(items) {
				t.Fatalf("%s waits for %s for ever", item.Ref(), ref)
			}
			visit(items[ref], depth+1)
		}
	}
	for _, item := range items {
		visit(item, 0)
	}
}

func TestTheOrderOfTheInputDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawInput(t)
		in.Policy.Include.NameMatches = rapid.Bool().Draw(t, "names")
		want := Build(in)
		resources := rapid.Permutation(in.Views[0].Resources).Draw(t, "order")
		for i := range resources {
			resources[i].Links = rapid.Permutation(resources[i].Links).Draw(t, "links")
		}
		in.Views[0].Resources = resources
		if diff := cmp.Diff(want, Build(in)); diff != "" {
			t.Fatal(diff)
		}
	})
}
