package rules

import (
	"fmt"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestACharmsProfileNeedsTheModelsNameAndAUserOfItsOwn(t *testing.T) {
	charms := alter("profile", called("juju-shop-3f6a9c-db-7"))
	expect(t, whose("profile"), both(container, ownProfile), outcomes{
		"it uses one of another name":   {"", alter("profile", called("juju-mall-3f6a9c"), attachedTo("box"))},
		"only a stranger uses it":       {"shop short-name", both(charms, put(cloud.Instance, "mine"), alter("profile", attachedTo("mine")))},
		"a run has set out to end both": {"shop name", both(charms, had(inJournal, "profile", plan.EvidenceName))},
	})
	takesHolds := func(f *Facts) string { return fmt.Sprint(f.Model(shopUUID).isTaggable(byID(f, "profile"))) }
	expect(t, takesHolds, both(container, ownProfile), outcomes{
		"the model's own": {"true", asItIs},
		"a charm's":       {"false", both(charms, alter("profile", attachedTo("box")))},
	})
	expect(t, tornDown, container, outcomes{
		"Juju leaves the default": {"box", put(cloud.Profile, "default", called("default"), attachedTo("box"))},
	})
}

func TestWhatIsNoSignOfACopyOnLXD(t *testing.T) {
	expect(t, whose(filesystemID), filesystem, outcomes{
		"storage with its machine's key": {"shop tag", alter(filesystemID, tagged(TagMachine, "shop-machine-1"), tagged(tagStorage, "data/0"))},
		"two records list it":            {"shop tag", both(listing(shopUUID, hasVolume(filesystemID)), listing(heirUUID, hasVolume(filesystemID)))},
	})
	expect(t, whose("box"), container, outcomes{
		"a recorded volume has its name": {"shop tag", listing(shopUUID, hasVolume("pool:juju-a4b2d6-1"))},
	})
	isReleased := func(f *Facts) string { return fmt.Sprint(byID(f, filesystemID).Signature.Released) }
	expect(t, isReleased, both(filesystem, alter(filesystemID, untagged)), outcomes{
		"no keys, under Juju's name": {"true", asItIs},
		"no keys, under the user's":  {"false", alter(filesystemID, called("mine"))},
	})
}

func TestOnlyAPortThatOutlivedItsServerStillCountsAsTheModelsMember(t *testing.T) {
	servesPort := alter("lb", withMember(cloud.Member{Ref: cloud.Ref{Kind: cloud.Port, ID: "port"}}))
	serverDeleted := both(put(cloud.Port, "port", boundTo("server")), had(inJournal, "port", plan.EvidenceInstance), drop("server"), alter("port", unlinked))
	copied := put(cloud.Instance, "copy", of(shopUUID), restored)
	expect(t, whose("lb"), shopService, outcomes{
		"a port that was only unbound":  {madeBalancer, both(servesPort, serverDeleted)},
		"which someone has renamed":     {hasAShare, both(servesPort, serverDeleted, alter("port", called("mine")))},
		"a copy of a server":            {hasAShare, both(copied, alter("lb", serving("copy")))},
		"the port of such a copy":       {hasAShare, both(servesPort, copied, put(cloud.Port, "port", of(shopUUID), boundTo("copy")))},
		"a copy with only Juju's names": {hasAShare, both(servesPort, put(cloud.Port, "port", called(serverName+"_ext-port"), restored))},
	})
}

func TestAnIntegratorsNameMustHaveAllItsDigitsOfTheModel(t *testing.T) {
	expect(t, whose("lb"), shopServer, outcomes{
		"all twelve":        {madeBalancer, put(cloud.LoadBalancer, "lb", called(integratorsName))},
		"only the last six": {"", put(cloud.LoadBalancer, "lb", called("openstack-integrator-000000a4b2d6-api"))},
	})
}

func TestOnlyAnAddressIsAModelsForBeingOnItsBalancer(t *testing.T) {
	inGroup := linked(cloud.MemberOf, cloud.SecurityGroup, "it")
	expect(t, whose("it"), shopService, outcomes{
		"an address":       {"shop address via lb also " + string(plan.EvidenceLoadBalancer), put(cloud.Address, "it", onVIP)},
		"the user's group": {"", both(put(cloud.SecurityGroup, "it", called("mine")), alter("vip", inGroup))},
	})
	strangers := both(put(cloud.SecurityGroup, "it", linked(cloud.RuleNames, cloud.SecurityGroup, "group")), put(cloud.LoadBalancer, "other", called("mine"), inGroup))
	expect(t, whose("group"), both(shopService, membersGroup), outcomes{
		"a stranger's balancer is in a group that names it": {madeBalancer, strangers},
	})
}

func TestAModelHasTheTargetOfItsResources(t *testing.T) {
	ofTarget := func(name string) step { return func(in *plan.Input) { lastView(in).Target = name } }
	scene := both(ofTarget("first"), inRegion("two"), ofTarget("second"), listing(shopUUID))
	expect(t, func(f *Facts) string { return f.Model(shopUUID).Target }, scene, outcomes{
		"it has a server": {"second", shopServer},
		"it has nothing":  {"first", asItIs},
	})
}
