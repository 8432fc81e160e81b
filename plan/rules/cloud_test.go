package rules

import (
	"fmt"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestOnEC2OnlyItsInstanceTellsARootDiskFromACopy(t *testing.T) {
	const sure, doubted = "shop tag", "shop tag doubt"
	scene := both(onCloud("ec2"), shopServer, put(cloud.Volume, "disk", of(shopUUID), called(serverName+"-root"), restored))
	expect(t, whose("disk"), scene, outcomes{
		"loose":                        {doubted, asItIs},
		"it dies with its instance":    {sure + " via server", alter("disk", diesWith("server"))},
		"as the instance tells it":     {sure + " via server", alter("server", linked(cloud.TakesAlong, cloud.Volume, "disk"))},
		"with one that is not listed":  {sure, alter("disk", diesWith("lost"))},
		"it is being deleted":          {sure, alter("disk", being(cloud.Deleting))},
		"on the instance of its name":  {sure, alter("disk", attachedTo("server"))},
		"on another":                   {doubted, both(heirServer, alter("disk", attachedTo("heirs")))},
		"this run saw it on":           {sure, both(had(inPlan, "disk", plan.EvidenceTag), underway)},
		"only a saved plan deletes it": {doubted, had(inPlan, "disk", plan.EvidenceTag)},
		"the record lists it":          {sure, listing(shopUUID, hasVolume("disk"))},
		"named as storage":             {aCopy, alter("disk", called(volumeName))},
		"tagged as storage":            {aCopy, alter("disk", tagged(tagStorage, "data/0"))},
	})
	expect(t, whose("it"), onCloud("ec2"), outcomes{
		"a plain volume":                {sure, put(cloud.Volume, "it", of(shopUUID))},
		"with a machine's tags":         {doubted, put(cloud.Volume, "it", of(shopUUID), tagged(TagMachine, "shop-machine-0"))},
		"a restored instance":           {aCopy, put(cloud.Instance, "it", of(shopUUID), restored)},
		"an instance of any name":       {sure, put(cloud.Instance, "it", of(shopUUID), called("web"))},
		"Juju's group":                  {sure, put(cloud.SecurityGroup, "it", of(shopUUID), called("juju-<M>"))},
		"a group with a copy of a tag":  {aCopy, put(cloud.SecurityGroup, "it", of(shopUUID), called("mine"))},
		"a balancer with a copy of one": {"ex-shop shared", both(shopServer, put(cloud.LoadBalancer, "it", of(shopUUID)))},
	})
}

func TestJujusTeardownGoesByTheModelsOwnSigns(t *testing.T) {
	expect(t, tornDown, shopServer, outcomes{
		"a copy":                  {"server data", put(cloud.Volume, "data", of(shopUUID), restored)},
		"a port with its UUID":    {"server", put(cloud.Port, "port", called("juju-<M>-vip"))},
		"a group of another name": {"server", put(cloud.SecurityGroup, "group", called("juju-web"))},
	})
}

func TestWhereEachCloudKeepsDatesAndTags(t *testing.T) {
	for name, want := range map[string]string{
		"openstack": "instance dated tags retags, volume dated tags retags, security-group retags, snapshot dated retags,",
		"ec2":       "instance dated tags retags, volume dated tags retags, security-group tags retags, snapshot dated retags,",
		"lxd":       "instance dated retags, volume tags, security-group retags, snapshot dated retags,",
	} {
		var p phrase
		for _, kind := range []cloud.Kind{cloud.Instance, cloud.Volume, cloud.SecurityGroup, cloud.Snapshot} {
			p.say(true, string(kind))
			p.say(clouds[name].dates(kind), "dated")
			p.say(clouds[name].showsTags(kind), "tags")
			p.say(clouds[name].retags(kind), "retags")
			p[len(p)-1] += ","
		}
		if p.String() != want || clouds[name].dates(cloud.Profile) || TraitsOf(name).UniqueIDs == (name == "lxd") {
			t.Errorf("%s: %s", name, p)
		}
	}
	if Knows("azure") || TraitsOf("azure") != (Traits{}) {
		t.Error("an unknown cloud passes for a known one")
	}
	if f := factsOf(onCloud("azure"), shopServer); len(f.Resources) > 0 {
		t.Error("an unknown cloud's resources are judged")
	}
}

func TestWhatWouldShowAModelsHold(t *testing.T) {
	shows := func(f *Facts) string {
		var p phrase
		r, m := byID(f, "it"), f.Model(shopUUID)
		p.say(r.Region.cloud.isTaggable(r, m), "taggable")
		p.say(r.Region.cloud.isThereFromTheStart(r, m), "early")
		return p.String()
	}
	first := put(cloud.Instance, "it", of(shopUUID), called(serverName))
	expect(t, shows, shopServer, outcomes{
		"any instance":    {"taggable early", put(cloud.Instance, "it", of(shopUUID))},
		"one with no tag": {"early", both(put(cloud.Instance, "it"), listing(shopUUID, hasMachine("it")))},
		"a port":          {"early", put(cloud.Port, "it", of(shopUUID))},
	})
	expect(t, shows, unlistable(cloud.SecurityGroup), outcomes{
		"the first machine":    {"taggable early", first},
		"while it starts":      {"taggable", both(first, alter("it", being(cloud.Starting)))},
		"the second":           {"taggable", both(first, alter("it", called("juju-a4b2d6-shop-1")))},
		"the first one's disk": {"taggable", put(cloud.Volume, "it", of(shopUUID), called(serverName+"-root"))},
		"a group":              {"taggable early", put(cloud.SecurityGroup, "it", of(shopUUID))},
	})
	box := put(cloud.Instance, "it", of(shopUUID), called("juju-a4b2d6-0"))
	expect(t, shows, container, outcomes{
		"one with no key":          {"early", put(cloud.Instance, "it", called("juju-a4b2d6-0"))},
		"a container":              {"taggable early", box},
		"with the profiles unread": {"taggable", both(box, unlistable(cloud.Profile))},
		"its profile":              {"taggable early", both(put(cloud.Profile, "it", called("juju-shop-3f6a9c")), unlistable(cloud.Profile))},
		"a charm's":                {"early", put(cloud.Profile, "it", called("juju-shop-3f6a9c-db-7"))},
		"a stranger's":             {"early", put(cloud.Profile, "it", called("mine-3f6a9c"))},
	})
}

func TestWhereARecordPutsItsModel(t *testing.T) {
	here := func(f *Facts) string { return fmt.Sprint(f.Model(shopUUID).RecordedIn(f.Regions[0])) }
	at := func(provider, region string) step {
		return listing(shopUUID, func(m *plan.RecordedModel) { m.Provider, m.Region = provider, region })
	}
	expect(t, here, asItIs, outcomes{
		"it does not tell":    {"true", at("", "")},
		"here":                {"true", at("openstack", "One")},
		"another region":      {"false", at("openstack", "two")},
		"the cloud has none":  {"true", both(at("openstack", "two"), func(in *plan.Input) { in.Views[0].Scope.Region = "" })},
		"another cloud":       {"false", at("ec2", "one")},
		"any LXD project":     {"true", both(onCloud("lxd"), at("lxd", "localhost"))},
		"another LXD project": {"false", both(onCloud("lxd"), listing(shopUUID, inProjectTwo))},
	})
}
