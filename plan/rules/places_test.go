package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestWhoseModelsMayGoWhereOnlyAControllerLed(t *testing.T) {
	askInEach(t, theShop, nothingElse, namedScenes{
		"the followed controller lists it":   {allowed, all(killed, byName, outOfReach)},
		"another of the client's lists it":   {"in-reach", all(killed, byName, outOfReach, aside)},
		"the plan that is followed chose it": {allowed, all(shop, killShop, planned, byName, outOfReach)},
		"its own controller says it is gone": {allowed, all(orphan, outOfReach)},
	})
}

func TestWhichSecondPlaceMakesNoCopy(t *testing.T) {
	inTheCluster := all(region(""), onCloud("kubernetes"), func(s *scene) { s.view().Scope.Account = "cluster" })
	secret := object(cloud.Secret, "vault/key-1", label("secrets.juju.is/model-id", shopUUID))
	box := all(onCloud("lxd"), add(cloud.Instance, "box", of(shopUUID), named("juju-4b5c6d-0")))
	volume := all(region("default"), onCloud("lxd"), add(cloud.Volume, "data", of(shopUUID), named("juju-4b5c6d-filesystem-0")))
	shared := set("data", func(r *cloud.Resource) { r.SharedWith = []string{"RegionOne"} })
	askInEach(t, theShop, killShop, namedScenes{
		"a cluster stores its secrets":       {allowed, all(shop, inTheCluster, secret)},
		"an LXD project shares its volume":   {allowed, all(box, volume, shared)},
		"that project keeps it to itself":    {"in-one-place", all(box, volume)},
		"another region has a tagged volume": {"in-one-project", all(shop, region("RegionTwo"), add(cloud.Volume, "stray", of(shopUUID)))},
	})
}

func TestASharedVolumeDoesNotBringAModelsProjectIntoSight(t *testing.T) {
	scene := all(onCloud("lxd"), bare, record(provider("lxd"), func(m *plan.RecordedModel) { m.Project = "dev" }),
		add(cloud.Volume, "data", of(shopUUID), named("juju-4b5c6d-filesystem-0"), func(r *cloud.Resource) { r.SharedWith = []string{"dev"} }))
	askInEach(t, theShop, scene, namedScenes{
		"its project is not searched": {"in-sight", nothingElse},
		"its project is searched too": {allowed, all(region("dev"), onCloud("lxd"))},
	})
}

func TestAModelWithNoNamespaceHereMayBeInAnotherCluster(t *testing.T) {
	askInEach(t, inSight, all(onCloud("kubernetes"), bare, record(provider("kubernetes"))), namedScenes{
		"a kill of a live one":  {isNotSo, nothingElse},
		"a kill of a dying one": {isNotSo, record(dying)},
		"a wait for a live one": {isNotSo, purpose(plan.Wait)},
		"a wait as it dies":     {isSo, all(purpose(plan.Wait), record(dying))},
	})
}
