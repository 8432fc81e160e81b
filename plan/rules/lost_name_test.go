package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestASweepGoesOnWhenItsOwnDeletesEraseTheName(t *testing.T) {
	// On EC2 a volume's name may be an earlier model's, so a plan does not take it for the model's own.
	careful := all(orphan, onCloud("ec2"), protect("prod"), remove("server"), set("group", named("juju-"+shopUUID)), set("data", unlinked),
		add(cloud.Volume, "named", of(shopUUID), named("juju-shop-volume-0")))
	volumeGone := all(careful, planned, underway, remove("named"))
	onlyAGroup := all(careful, remove("named", "data"), planned, underway, begun(shopUUID))
	askInEach(t, theShop, nothingElse, namedScenes{
		"the run deleted the volume":      {allowed, all(volumeGone, begun(shopUUID))},
		"somebody else did":               {"not-protected", volumeGone},
		"a volume shows up after a group": {"not-protected", all(onlyAGroup, add(cloud.Volume, "late", of(shopUUID)))},
	})
}

func TestOnlyTheDeleteOfItsOwnDataExplainsALostName(t *testing.T) {
	onlyAGroup := all(orphan, onCloud("ec2"), protect("prod"), remove("server", "data"), set("group", named("juju-"+shopUUID)))
	lateVolume := all(onlyAGroup, planned, underway, begun(shopUUID), add(cloud.Volume, "late", of(shopUUID)))
	planHad := func(kind cloud.Kind, model string, evidence plan.Evidence, action plan.Action) edit {
		return all(lateVolume, func(s *scene) {
			item := plan.Item{Kind: kind, ID: "earlier", Place: s.view().Place(), ModelUUID: model, Evidence: evidence, Action: action}
			s.Earlier.Resources = append(s.Earlier.Resources, item)
			s.Earlier.Models[0].Action = plan.Delete
		})
	}
	askInEach(t, theShop, nothingElse, namedScenes{
		"its instance":           {allowed, planHad(cloud.Instance, shopUUID, plan.EvidenceTag, plan.Delete)},
		"its port":               {"not-protected", planHad(cloud.Port, shopUUID, plan.EvidenceName, plan.Delete)},
		"its workload's volume":  {"not-protected", planHad(cloud.Volume, shopUUID, plan.EvidenceWorkloadVolume, plan.Delete)},
		"a volume that it kept":  {"not-protected", planHad(cloud.Volume, shopUUID, plan.EvidenceTag, plan.Keep)},
		"another model's volume": {"not-protected", planHad(cloud.Volume, blogUUID, plan.EvidenceTag, plan.Delete)},
	})
}

func TestAKillDoesNotTakeAnUnlistedNameForNone(t *testing.T) {
	onlyAGroup := all(orphan, killShop, remove("server", "data"))
	hidden := all(onlyAGroup, unread(cloud.Volume))
	askInEach(t, theShop, nothingElse, namedScenes{
		"all was listed":          {allowed, all(onlyAGroup, protect("prod"))},
		"the volumes were not":    {"not-protected", all(hidden, protect("prod"))},
		"no pattern is of a name": {allowed, all(hidden, protect("team=db"))},
		"a server tells the name": {allowed, all(hidden, protect("prod"), shopMachine("second", "1"))},
		"the kill has begun":      {allowed, all(hidden, protect("prod"), begun(shopUUID))},
	})
}
