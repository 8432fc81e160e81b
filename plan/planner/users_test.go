package planner

import (
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestAPortWithANameOfItsOwnIsTheUsers(t *testing.T) {
	scene := all(namedServer, killShop, include(plan.Include{Addresses: true}), add(cloud.Port, "port", on("server")),
		add(cloud.Address, "address", link(cloud.AssociatedWith, cloud.Port, "port")), add(cloud.Trunk, "trunk", link(cloud.ParentPort, cloud.Port, "port")))
	for name, models := range map[string]bool{
		"": true, serverName: true, serverName + "_ext-port": true, serverName + ".eth1": true, "juju-" + shopUUID + "-abcd1234": true, "juju-a4b2d6-shop-7_ext-port": true,
		"vip": false, serverName + "1": false, serverName + "x": false, "my-" + serverName: false, "juju-0f0f0f-mall-0_ext-port": false, "juju-vip": false,
	} {
		got := effects(build(all(scene, set("port", named(name)))))
		for effect, want := range map[string]bool{"delete server": true, "show port": true, "left port": false,
			"delete port": models, "delete address": models, "delete trunk": models} {
			if slices.Contains(got, effect) != want {
				t.Errorf("%q: want %q %t, got %q", name, effect, want, got)
			}
		}
	}
	changeCauses(t, map[string]contrast{
		"a subport is named": {"show vlan", all(scene, add(cloud.Port, "vlan")), set("trunk", link(cloud.SubPort, cloud.Port, "vlan"))},
	})
}

func TestACopiedTagLiftsNoInclude(t *testing.T) {
	copies := all(add(cloud.Snapshot, "backup", of(shopUUID)), add(cloud.Address, "address", of(shopUUID)))
	onlyCopies := all(withLab, departed, copies)
	changeCauses(t, map[string]contrast{
		"a snapshot in a kill":  {"delete backup", all(shop, killShop, copies), include(plan.Include{Snapshots: true})},
		"an address in a kill":  {"delete address", all(shop, killShop, copies), include(plan.Include{Addresses: true})},
		"a snapshot in a sweep": {"delete backup", onlyCopies, include(plan.Include{Snapshots: true})},
		"a sweep shows it":      {"show backup", all(withLab, departed), copies},
	})
	changeStops(t, map[string]contrast{
		"it is young": {"delete backup", all(onlyCopies, include(plan.Include{Snapshots: true})), set("backup", young)},
		"it is of a stranger's volume": {"delete backup", all(onlyCopies, include(plan.Include{Snapshots: true}), add(cloud.Volume, "mine")),
			set("backup", link(cloud.CopyOf, cloud.Volume, "mine"))},
	})
	if got := effects(build(all(liveShop, killShop, copies))); !slices.Contains(got, "destroy-model shop") || slices.Contains(got, "left backup") {
		t.Errorf("a kept copy holds up the kill: %q", got)
	}
}
