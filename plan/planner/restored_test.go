package planner

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func launchedFrom(image string) trait { return func(r *cloud.Resource) { r.Image = image } }
func fromSnapshot(r *cloud.Resource)  { r.CopySign = "it was made from a snapshot" }

func TestARestoredMachineStays(t *testing.T) {
	soonAfter := func(r *cloud.Resource) { r.Created = r.Created.Add(time.Minute) }
	twin := all(set("server", launchedFrom("ubuntu")), shopMachine("twin", "0"), set("twin", soonAfter, launchedFrom("ubuntu")))
	restored, copiedRoot := set("twin", launchedFrom("backup")), set("root", fromSnapshot)
	onVolume := all(set("server", launchedFrom(cloud.FromVolume)), add(cloud.Volume, "root"))
	takesRoot := all(onVolume, set("server", link(cloud.TakesAlong, cloud.Volume, "root")))
	leavesRoot := all(onVolume, set("root", link(cloud.AttachedTo, cloud.Instance, "server")))
	changeStops(t, map[string]contrast{
		"another image than the earliest": {"delete twin", all(shop, killShop, twin), restored},
		"another image than the recorded": {"delete twin", all(liveShop, twin), restored},
		"another image than the deleted":  {"delete twin", all(shop, killShop, twin, remove("twin"), set("server", named("juju-"+shopUUID[30:]+"-shop-0")), journalled, twin, remove("server")), restored},
		"a root that is a copy":           {"delete server", all(shop, killShop, takesRoot), copiedRoot},
		"only copies to boot from":        {"delete server", all(shop, killShop, leavesRoot, remove("data")), copiedRoot},
	})
	changeCauses(t, map[string]contrast{
		"its image is not told":         {"delete twin", all(shop, killShop, twin, restored), set("twin", launchedFrom(""))},
		"the original's is not told":    {"delete twin", all(shop, killShop, twin, restored), set("server", launchedFrom(""))},
		"it boots from an image":        {"delete server", all(shop, killShop, takesRoot, copiedRoot), set("server", launchedFrom("ubuntu"))},
		"another volume may be root":    {"delete server", all(shop, killShop, leavesRoot, copiedRoot, set("data", unlinked)), set("data", link(cloud.AttachedTo, cloud.Instance, "server"))},
		"the record lists the restored": {"delete server", all(shop, killShop, takesRoot, copiedRoot), all(withLab, listed(shopUUID, "shop", machine("0", plan.CloudMachine, "server")))},
	})
}

func TestACopyInAnotherLXDProjectStays(t *testing.T) {
	container, volume := "juju-"+shopUUID[30:]+"-0", "juju-"+shopUUID[30:]+"-filesystem-0"
	scene := all(killShop, func(in *plan.Input) {
		in.Views[0].Scope = cloud.Scope{Cloud: "lxd", Account: "host", Region: "backups"}
	},
		shopMachine("container", "0"), set("container", named(container)), add(cloud.Volume, "data", of(shopUUID), named(volume)))
	deleted := func(kind cloud.Kind, name, host, project string) edit {
		return func(in *plan.Input) {
			in.Memory.Gone = append(in.Memory.Gone, plan.Item{Kind: kind, ID: name, Name: name, ModelUUID: shopUUID, Action: plan.Delete,
				Place: plan.Place{Cloud: "lxd", Account: host, Region: project}})
		}
	}
	copied := set("container", fromSnapshot)
	volumeDeleted := deleted(cloud.Volume, volume, "host", "default")
	changeStops(t, map[string]contrast{
		"its only container is a copy":    {"delete data", scene, copied},
		"the model's own were elsewhere":  {"delete data", all(scene, deleted(cloud.Instance, container, "host", "default"), remove("container")), shopMachine("copy", "0")},
		"it went from another project":    {"delete data", all(scene, deleted(cloud.Volume, volume, "host", "backups")), volumeDeleted},
		"it went from another server":     {"delete data", scene, deleted(cloud.Volume, volume, "other", "backups")},
		"the container went from another": {"delete container", scene, deleted(cloud.Instance, container, "host", "default")},
	})
	changeCauses(t, map[string]contrast{
		"the model has a container here": {"delete data", all(scene, copied), all(shopMachine("own", "1"), set("own", named("juju-"+shopUUID[30:]+"-1")))},
		"the model had a container here": {"delete data", all(scene, copied), deleted(cloud.Instance, container, "host", "backups")},
		"the copy is another model's":    {"delete data", all(scene, copied), set("container", of(heirUUID))},
		"both projects share the volume": {"delete data", all(scene, volumeDeleted), set("data", func(r *cloud.Resource) { r.SharedWith = []string{"default"} })},
	})
}
