package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

func TestEveryKindAndLinkHasARow(t *testing.T) {
	for _, kind := range cloud.Kinds() {
		if row := Kind(kind); row.DespiteUnread == nil || row.Take == kind.OfWorkload() {
			t.Errorf("%s has the row %+v", kind, row)
		}
	}
	for linkType := range cloud.LinkType(max(len(links), int(cloud.Uses)+1)) {
		if Link(linkType).First == 0 {
			t.Errorf("link %d has no row", linkType)
		}
	}
}

func TestOnlyARowLetsAnythingGo(t *testing.T) {
	for _, c := range []struct {
		kind     cloud.Kind
		evidence string
		included []string
		want     bool
	}{
		{cloud.Volume, ByTag, nil, true}, {cloud.Port, ByName, nil, true}, {cloud.Instance, ByRecord, nil, true},
		{cloud.Trunk, ByInstance, nil, true}, {cloud.Port, ByJournal, nil, true},
		{cloud.Instance, ByShortName, []string{"name-matches"}, true},
		{cloud.Address, ByAddress, []string{"addresses"}, true}, {cloud.Snapshot, ByTag, []string{"snapshots"}, true},

		{"database", ByTag, nil, false}, {cloud.Volume, "attachment", []string{""}, false}, {cloud.Volume, "", nil, false},
		{cloud.Instance, ByShortName, []string{"addresses"}, false}, {cloud.Address, ByShortName, []string{"addresses"}, false},
		{cloud.Address, ByTag, []string{"snapshots"}, false}, {cloud.Snapshot, ByTag, nil, false},
		{cloud.LoadBalancer, ByTag, []string{"load-balancers"}, false}, {cloud.Volume, ByClusterVolume, []string{"workload-volumes"}, false},
	} {
		if MayTake(c.kind, c.evidence, c.included) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestWhatAResourceServes(t *testing.T) {
	const noRow cloud.LinkType = 99
	for linkType, serves := range map[cloud.LinkType]bool{
		cloud.AttachedTo: true, cloud.BoundTo: true, cloud.DiesWith: true, cloud.AssociatedWith: true, cloud.CopyOf: true, cloud.Pins: true,
		cloud.ParentPort: true, noRow: true, cloud.TakesAlong: false, cloud.MemberOf: false, cloud.RuleNames: false, cloud.SubPort: false,
	} {
		if got := Uses(port("", to(linkType, server()))); (len(got) == 1) != serves {
			t.Errorf("link %d: %v", linkType, got)
		}
	}
}

func TestMarks(t *testing.T) {
	jujus := "juju-" + shopUUID + "-abcd1234"
	for _, c := range []struct {
		cloud, name string
		tags        map[string]string
		want        Mark
	}{
		{"openstack", jujus, nil, Mark{Model: shopUUID, By: ByName}},
		{"elsewhere", jujus, nil, Mark{}},
		{"openstack", jujus, map[string]string{TagModel: labUUID, tagOldModel: shopUUID}, Mark{Model: labUUID, By: ByTag}},
		{"openstack", "", map[string]string{tagOldModel: shopUUID}, Mark{Model: shopUUID, By: ByTag}},
		{"openstack", jujus, map[string]string{TagModel: "", tagOldModel: shopUUID}, Mark{Unownable: true, Released: true}},
		{"openstack", jujus, map[string]string{TagModel: labUUID + "," + shopUUID}, Mark{Unownable: true}},
	} {
		if got := MarkOf(c.cloud, &cloud.Resource{Kind: cloud.Port, Name: c.name, Tags: c.tags}); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	for tag, want := range map[[2]string]bool{{TagIsController, "true"}: true, {TagIsController, "false,True"}: true, {tagOldIsController, "true"}: true, {TagIsController, "false"}: false} {
		tags := map[string]string{tag[0]: tag[1]}
		if IsController(&cloud.Resource{Kind: cloud.Instance, Tags: tags}) != want || IsController(&cloud.Resource{Kind: cloud.Volume, Tags: tags}) {
			t.Errorf("%q", tag)
		}
	}
}

func TestAUUIDHasJujusSpelling(t *testing.T) {
	wrong := []string{"", shopUUID[1:], shopUUID + "0", strings.ToUpper(shopUUID), "g" + shopUUID[1:], "-" + shopUUID[1:]}
	for _, i := range []int{8, 13, 18, 23} {
		wrong = append(wrong, shopUUID[:i]+"0-"+shopUUID[i+2:])
	}
	if !IsUUID(shopUUID) || slices.ContainsFunc(wrong, IsUUID) {
		t.Errorf("%q", slices.DeleteFunc(wrong, func(s string) bool { return !IsUUID(s) }))
	}
}

func TestAReadingFitsOnlyWhatItNames(t *testing.T) {
	for _, c := range []struct {
		reading    Name
		uuid, name string
		want       bool
	}{
		{Name{UUID: "a4b2d6", Model: "shop"}, shopUUID, "", true}, {Name{UUID: "a4b2d6", Model: "shop"}, "", "shop", true},
		{Name{UUID: "a4b2d6"}, shopUUID, "shop", true}, {Name{Model: "shop"}, shopUUID, "shop", true},
		{Name{UUID: "a4b2d6", Model: "shop"}, shopUUID, "mall", false}, {Name{UUID: "a4b2d6", Model: "shop"}, labUUID, "shop", false},
		{Name{UUID: "a4b2d6"}, "", "", false}, {Name{Model: "shop"}, shopUUID, "", false}, {Name{}, shopUUID, "", false},
	} {
		if c.reading.Fits(c.uuid, c.name) != c.want {
			t.Errorf("%+v", c)
		}
	}
	want := []Name{{UUID: "a4b2d6", Model: "shop"}, {Model: "a4b2d6-shop", Portable: true}}
	if got := ShortNames(cloud.Volume, "juju-a4b2d6-shop-volume-0"); !slices.Equal(got, want) {
		t.Errorf("a volume: %+v", got)
	}
	if got := ShortNames(cloud.Instance, "juju-"+shopUUID+"-machine-3"); !slices.Equal(got, []Name{{UUID: shopUUID, Machine: "3"}}) {
		t.Errorf("an instance: %+v", got)
	}
}
