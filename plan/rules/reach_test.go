package rules

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const serverName = "juju-a4b2d6-shop-0"

func server(links ...cloud.Link) *cloud.Resource {
	return &cloud.Resource{Kind: cloud.Instance, ID: "server", Name: serverName, Created: now, Tags: map[string]string{TagModel: shopUUID}, Links: links,
		State: cloud.Ready, Lock: cloud.Unlocked}
}

func port(name string, links ...cloud.Link) *cloud.Resource {
	return &cloud.Resource{Kind: cloud.Port, ID: "port", Name: name, Created: now, Links: links, State: cloud.Ready, Lock: cloud.Unlocked}
}

func to(linkType cloud.LinkType, far *cloud.Resource) cloud.Link {
	return cloud.Link{Type: linkType, To: far.Ref()}
}

func with(r *cloud.Resource, change func(*cloud.Resource)) *cloud.Resource { change(r); return r }

func viewOf(cloudName string, resources ...*cloud.Resource) plan.View {
	view := plan.View{Inventory: cloud.Inventory{Scope: cloud.Scope{Cloud: cloudName}}}
	for _, r := range resources {
		view.Resources = append(view.Resources, *r)
	}
	return view
}

func TestWhatIsPartOfAnInstanceAndWhatMayDieWithIt(t *testing.T) {
	bound := to(cloud.BoundTo, server())
	older := func(r *cloud.Resource) { r.Created = now.Add(-time.Hour) }
	renamed := func(name string) *cloud.Resource { return with(server(), func(r *cloud.Resource) { r.Name = name }) }
	for name, c := range map[string]struct {
		r, instance *cloud.Resource
		part, dies  bool
	}{
		"nameless":                     {port("", bound), server(), true, true},
		"nameless and older":           {with(port("", bound), older), server(), false, true},
		"nameless and a second older":  {with(port("", bound), func(r *cloud.Resource) { r.Created = now.Add(-time.Second) }), server(), false, true},
		"nameless, in the same second": {port("", bound), with(server(), func(r *cloud.Resource) { r.Created = now.Add(time.Second / 2) }), true, true},
		"nameless and undated":         {with(port("", bound), func(r *cloud.Resource) { r.Created = time.Time{} }), server(), true, true},
		"named after it":               {port("web_eth1", bound), renamed("web"), true, true},
		"named as it, and older":       {with(port("web", bound), older), renamed("web"), true, false},
		"with Juju's full name":        {port("juju-"+shopUUID+"-abcd1234", bound), server(), true, true},
		"with Juju's short name":       {port(serverName+"_ext-port", bound), renamed("web"), true, true},
		"with another's short name":    {port("juju-0f0f0f-shop-0_ext-port", bound), server(), false, true},
		"another name, after a dash":   {port("-vip", bound), renamed("web"), false, true},
		"a longer word":                {port("webs", bound), renamed("web"), false, true},
		"a longer number":              {port("web-10", bound), renamed("web-1"), false, true},
		"on a nameless server":         {port("-vip", bound), renamed(""), false, true},
		"the user's, and older":        {with(port("vip", bound), older), server(), false, false},
		"the user's, and undated":      {with(port("vip", bound), func(r *cloud.Resource) { r.Created = time.Time{} }), server(), false, true},
		"deleted on termination":       {with(port("vip", to(cloud.DiesWith, server())), older), server(), true, true},
		"as the instance tells it":     {port("vip"), server(to(cloud.TakesAlong, port(""))), true, true},
		"told the wrong way round":     {port("", to(cloud.TakesAlong, server())), server(to(cloud.DiesWith, port(""))), false, false},
		"merely attached":              {port("", to(cloud.AttachedTo, server())), server(), false, false},
		"a link that holds it":         {port("", to(cloud.MemberOf, server()), to(cloud.RuleNames, server())), server(), false, false},
		"a link with no row":           {port("", to(99, server())), server(), false, true},
		"on another server":            {port("", bound), with(server(), func(r *cloud.Resource) { r.ID = "other" }), false, false},
	} {
		if part, dies := isPartOf("openstack", c.r, c.instance), MayDieWith(c.r, c.instance); part != c.part || dies != c.dies {
			t.Errorf("%s: part %t, dies %t", name, part, dies)
		}
	}
}

func TestTheReachOfJujusTeardown(t *testing.T) {
	thing := func(kind cloud.Kind, id, name string, links ...cloud.Link) *cloud.Resource {
		return &cloud.Resource{Kind: kind, ID: id, Name: expand(name), Links: links, State: cloud.Ready, Lock: cloud.Unlocked}
	}
	tagged := func(r *cloud.Resource) { r.Tags = map[string]string{TagModel: shopUUID} }
	own, first := with(thing(cloud.SecurityGroup, "own", "juju-<M>"), tagged), with(thing(cloud.SecurityGroup, "first", "juju-<M>-0"), tagged)
	used, guests := thing(cloud.SecurityGroup, "used", ""), thing(cloud.SecurityGroup, "guests", "")
	visitor, visitors := thing(cloud.Instance, "visitor", ""), thing(cloud.SecurityGroup, "visitors", "")
	resources := []*cloud.Resource{own, first, used, guests, visitor, server(to(cloud.MemberOf, used)),
		thing(cloud.Instance, "guest", "", to(cloud.MemberOf, own), to(cloud.MemberOf, guests)),
		thing(cloud.Instance, "stranger", "juju-<M>", to(cloud.MemberOf, first)),
		thing(cloud.Port, "eni", "", to(cloud.AttachedTo, visitor), to(cloud.MemberOf, own)),
		thing(cloud.Port, "second", "", to(cloud.AttachedTo, visitor), to(cloud.MemberOf, visitors)), visitors,
		thing(cloud.SecurityGroup, "copy", "juju-<C>-<M>-backup"), thing(cloud.SecurityGroup, "mine", "my-<M>"), thing(cloud.SecurityGroup, "others", "juju-<C>"),
		thing(cloud.Volume, "recorded", ""), with(thing(cloud.Snapshot, "backup", ""), tagged),
	}
	for on, beyondTheMarks := range map[[2]string]string{
		{"openstack", "3.6.0"}: "", {"openstack", "4.0.1"}: "", {"openstack", "3.5.9"}: "copy", {"openstack", "2.9.50"}: "copy", {"openstack", ""}: "copy",
		{"ec2", "3.0.0"}: "used", {"ec2", "2.9.50"}: "used guest guests visitor visitors", {"ec2", "unknown"}: "used guest guests visitor visitors",
	} {
		var got []string
		m := &Model{UUID: shopUUID, Controller: &plan.Controller{Version: on[1]}, recorded: map[cloud.Ref]bool{{Kind: cloud.Volume, ID: "recorded"}: true}}
		for _, r := range clouds[on[0]].teardown(m, indexRegion(viewOf(on[0], resources...)).around(m)) {
			got = append(got, r.ID)
		}
		want := strings.Fields("own first server recorded " + beyondTheMarks)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%q: got %q", on, got)
		}
	}
}
