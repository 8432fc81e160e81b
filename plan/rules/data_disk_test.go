package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

func TestADataDiskThatDiesWithItsInstance(t *testing.T) {
	asDataDisk := func(r *cloud.Resource) { r.DataDisk = true }
	ownDisk := set("data", unlinked, diesWith("server"), asDataDisk)
	strangersDisk := add(cloud.Volume, "stray", diesWith("server"), asDataDisk)
	askInEach(t, theShop, expired, namedScenes{
		"the model's own":                    {allowed, ownDisk},
		"the model's own, with storage kept": {"expires-whole", all(ownDisk, keepStorage)},
		"a stranger's":                       {"expires-whole", strangersDisk},
		"a root disk, with storage kept":     {allowed, all(rootDisk, keepStorage)},
	})
	askInEach(t, theServer, killed, namedScenes{
		"the model's own":                    {allowed, ownDisk},
		"the model's own, with storage kept": {"takes-nothing-kept", all(ownDisk, keepStorage)},
		"a stranger's":                       {"takes-nothing-kept", strangersDisk},
	})
	fromSnapshot := func(r *cloud.Resource) { r.CopySign = "it was made from a snapshot" }
	askInEach(t, theStray, all(onEC2, add(cloud.Volume, "stray", of(shopUUID), fromSnapshot, diesWith("server"))), namedScenes{
		"on EC2, as the root device": {allowed, nothingElse},
		"on EC2, as another device":  {"no-doubt", set("stray", asDataDisk)},
	})
}

func TestARetainedVolumeIsReleasedWithNoIncludeWord(t *testing.T) {
	askInEach(t, isReleased("data"), all(inCluster, set("data", retained)), namedScenes{
		"with --keep-storage": {isSo, keepStorage},
		"without it":          {isNotSo, nothingElse},
	})
}
