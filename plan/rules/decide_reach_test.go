package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// inProject adds a view of the same region in another account.
func inProject(account string) edit {
	return all(region("RegionOne"), func(s *scene) { s.view().Scope.Account = account })
}

func besideTheEnvironments(s *scene) { s.view().OtherRegion = true }

var (
	killedByName = all(shop, killShop, byName)
	givenAway    = all(inProject("theirs"), add(cloud.Volume, "stray", of(shopUUID)))
	lookAlike    = all(inProject("theirs"), add(cloud.Volume, "stray", named("juju-4b5c6d-shop-volume-1")))
)

var reachRows = []row{
	stops("in-reach", theShop, killedByName, outOfReach),
	goesDespite(theShop, killedByName, followedForLab, all(outOfReach, selecting(plan.Selection{Models: onlyShop}))),
	goesDespite(theShop, all(killed, byName), outOfReach),
	goesDespite(theShop, expired, outOfReach),
	goesDespite(whether(func(d *rules.Decision) bool { return d.Expired(d.Model(shopUUID)) }), all(shop, ttl, expire), followedForLab),
	goesDespite(whether(func(d *rules.Decision) bool { return !d.Expired(d.Model(shopUUID)) }), all(shop, ttl, expire, besideTheEnvironments), followedForLab),

	stops("in-one-project", theShop, orphan, givenAway),
	stops("in-one-project", theShop, killed, givenAway),
	stops("in-one-project", theShop, orphan, all(region("RegionTwo"), add(cloud.Volume, "stray", of(shopUUID)))),
	goesDespite(theShop, orphan, lookAlike),
	stops("in-models-project", theStray, all(killed, include(plan.Include{NameMatches: true}), region("RegionTwo"), add(cloud.Volume, "stray", named("juju-4b5c6d-shop-volume-1"))),
		func(s *scene) { s.view().Scope.Account = "theirs" }),
}

func TestWhatFollowingAndAllProjectsBringIntoView(t *testing.T) { judge(t, reachRows) }
