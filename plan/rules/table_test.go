package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestEveryKindAndLinkHasARow(t *testing.T) {
	for _, kind := range cloud.Kinds() {
		if row := kinds[kind]; row.despiteUnread == nil || row.take == (kind.OfWorkload() || kind == cloud.Definition) {
			t.Errorf("%s has the row %+v", kind, row)
		}
	}
	for linkType := cloud.AttachedTo; int(linkType) <= max(len(links), int(cloud.Uses)); linkType++ {
		if links[linkType].first == 0 {
			t.Errorf("link %d has no row", linkType)
		}
	}
}

func TestOnlyARowLetsAnythingGo(t *testing.T) {
	for _, c := range []struct {
		kind     cloud.Kind
		evidence plan.Evidence
		included []string
		want     bool
	}{
		{cloud.Volume, plan.EvidenceTag, nil, true}, {cloud.Port, plan.EvidenceName, nil, true}, {cloud.Instance, plan.EvidenceRecord, nil, true},
		{cloud.Trunk, plan.EvidenceInstance, nil, true}, {cloud.Port, plan.EvidenceJournal, nil, true},
		{cloud.Instance, plan.EvidenceShortName, []string{"name-matches"}, true},
		{cloud.Address, plan.EvidenceAddress, []string{"addresses"}, true}, {cloud.Snapshot, plan.EvidenceTag, []string{"snapshots"}, true},

		{"database", plan.EvidenceTag, nil, false}, {cloud.Volume, "attachment", []string{"addresses"}, false}, {cloud.Volume, "", nil, false},
		{cloud.Instance, plan.EvidenceShortName, []string{"addresses"}, false}, {cloud.Address, plan.EvidenceShortName, []string{"addresses"}, false},
		{cloud.Address, plan.EvidenceTag, []string{"snapshots"}, false}, {cloud.Snapshot, plan.EvidenceTag, nil, false},
		{cloud.LoadBalancer, plan.EvidenceTag, []string{"load-balancers"}, false}, {cloud.Volume, plan.EvidenceWorkloadVolume, []string{"workload-volumes"}, false},
	} {
		if mayTake(c.kind, c.evidence, c.included) != c.want {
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
		if got := uses(port("", to(linkType, server()))); (len(got) == 1) != serves {
			t.Errorf("link %d: %v", linkType, got)
		}
	}
}

func TestMarks(t *testing.T) {
	jujus := "juju-" + shopUUID + "-abcd1234"
	for _, c := range []struct {
		cloud, name string
		tags        map[string]string
		want        Signature
	}{
		{"openstack", jujus, nil, Signature{Model: shopUUID, By: plan.EvidenceName}},
		{"ec2", jujus, nil, Signature{}},
		{"openstack", jujus, map[string]string{TagModel: labUUID, tagOldModel: shopUUID}, Signature{Model: labUUID, By: plan.EvidenceTag}},
		{"openstack", "", map[string]string{tagOldModel: shopUUID}, Signature{Model: shopUUID, By: plan.EvidenceTag}},
		{"openstack", jujus, map[string]string{TagModel: "", tagOldModel: shopUUID}, Signature{Unownable: true, Released: true}},
		{"openstack", jujus, map[string]string{TagModel: labUUID + "," + shopUUID}, Signature{Unownable: true}},
	} {
		if got := clouds[c.cloud].signature(&cloud.Resource{Kind: cloud.Port, Name: c.name, Tags: c.tags}); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	for tag, want := range map[[2]string]bool{{TagIsController, "true"}: true, {TagIsController, "false,True"}: true, {tagOldIsController, "true"}: true, {TagIsController, "false"}: false} {
		tags := map[string]string{tag[0]: tag[1]}
		if runsController(&cloud.Resource{Kind: cloud.Instance, Tags: tags}) != want || runsController(&cloud.Resource{Kind: cloud.Volume, Tags: tags}) {
			t.Errorf("%q", tag)
		}
	}
}

func TestAUUIDHasJujusSpelling(t *testing.T) {
	wrong := []string{"", shopUUID[1:], shopUUID + "0", strings.ToUpper(shopUUID), "g" + shopUUID[1:], "-" + shopUUID[1:]}
	for _, i := range []int{8, 13, 18, 23} {
		wrong = append(wrong, shopUUID[:i]+"0-"+shopUUID[i+2:])
	}
	if !plan.IsUUID(shopUUID) || slices.ContainsFunc(wrong, plan.IsUUID) {
		t.Errorf("%q", slices.DeleteFunc(wrong, func(s string) bool { return !plan.IsUUID(s) }))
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
	if got := readAll(shortForms[cloud.Volume], "juju-a4b2d6-shop-volume-0"); !slices.Equal(got, want) {
		t.Errorf("a volume: %+v", got)
	}
	if got := readAll(shortForms[cloud.Instance], "juju-"+shopUUID+"-machine-3"); !slices.Equal(got, []Name{{UUID: shopUUID, Machine: "3"}}) {
		t.Errorf("an instance: %+v", got)
	}
}
