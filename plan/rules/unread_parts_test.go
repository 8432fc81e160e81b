package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

func TestAnUnreadRecordMayListAProtectedVolumeOfAnyName(t *testing.T) {
	namedForAnother := named("juju-000000-wiki-volume-1")
	askInEach(t, theTeardown, noStorage, namedScenes{
		"a protected one may have been imported": {"record-hides-nothing", add(cloud.Volume, "stray", protected, namedForAnother)},
		"a released one is the other model's":    {allowed, add(cloud.Volume, "stray", released, namedForAnother)},
	})
}

func TestAnApplicationGoesOnlyIfAllOfTheClusterWasListed(t *testing.T) {
	askInEach(t, onResource("shop/web"), inCluster, namedScenes{
		"all was listed":       {allowed, nothingElse},
		"the volumes were not": {"surroundings-read", unread(cloud.Volume)},
	})
}
