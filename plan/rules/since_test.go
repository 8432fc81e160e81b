package rules

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

func TestWhatHasChangedSinceThePlan(t *testing.T) {
	bound := func() *cloud.Resource { return port("data", to(cloud.BoundTo, server())) }
	locked := func() *cloud.Resource { return with(server(), func(r *cloud.Resource) { r.Lock = cloud.Locked }) }
	for name, c := range map[string]struct {
		planned func() *cloud.Resource
		change  func(*cloud.Resource)
		want    string
	}{
		"nothing":           {bound, func(*cloud.Resource) {}, ""},
		"freed":             {bound, func(r *cloud.Resource) { r.Links = nil }, ""},
		"renamed":           {bound, func(r *cloud.Resource) { r.Name = "mine" }, "not-owned"},
		"tagged":            {bound, func(r *cloud.Resource) { r.Tags = map[string]string{TagModel: labUUID} }, "not-owned"},
		"locked":            {bound, func(r *cloud.Resource) { r.Lock = cloud.Locked }, "locked"},
		"moved":             {bound, func(r *cloud.Resource) { r.Links[0].To.ID = "other" }, "in-use"},
		"renamed, with tag": {locked, func(r *cloud.Resource) { r.Name = "mine" }, ""},
		"untagged":          {locked, func(r *cloud.Resource) { r.Tags = nil }, "not-owned"},
		"released":          {locked, func(r *cloud.Resource) { r.Tags[TagModel] = "" }, "released"},
	} {
		if got, _ := ChangedSince("openstack", c.planned(), with(c.planned(), c.change)); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhenAMemoryHolds(t *testing.T) {
	other := with(server(), func(r *cloud.Resource) { r.ID = "other" })
	stranger := with(server(), func(r *cloud.Resource) { r.ID = "stranger" })
	bearer := with(port(""), func(r *cloud.Resource) { r.ID = "bearer" })
	going := func(r *cloud.Resource, state cloud.State) *cloud.Resource {
		return with(new(*r), func(r *cloud.Resource) { r.State = state })
	}
	onServer, onBearer := Memory{Via: server().Ref()}, Memory{Via: bearer.Ref()}
	tentative := func(name string) Memory { return Memory{Name: name, Via: server().Ref(), Tentative: true} }
	for name, c := range map[string]struct {
		memory Memory
		r, via *cloud.Resource
		want   bool
	}{
		"freed by the delete":           {onServer, port(""), nil, true},
		"as the delete goes on":         {onServer, port(""), going(server(), cloud.Deleting), true},
		"after a soft delete":           {onServer, port("", to(cloud.BoundTo, server())), going(server(), cloud.SoftDeleted), true},
		"still on a living port":        {onBearer, port("", to(cloud.AssociatedWith, bearer)), bearer, true},
		"recorded, and on the model's":  {Memory{}, port("", to(cloud.AttachedTo, other)), nil, true},
		"tentative, and still linked":   {tentative(""), port("", to(cloud.BoundTo, server())), nil, true},
		"tentative, and named after it": {tentative(serverName + "-data"), port(serverName + "-data"), nil, true},

		"renamed":                        {onServer, port("mine"), nil, false},
		"taken off a living server":      {onServer, port(""), server(), false},
		"merely attached to it now":      {onServer, port("", to(cloud.AttachedTo, server())), server(), false},
		"taken off a living port":        {onBearer, port(""), bearer, false},
		"on another of the model's":      {onServer, port("", to(cloud.AttachedTo, other)), nil, false},
		"and while the delete goes on":   {onServer, port("", to(cloud.AttachedTo, other)), going(server(), cloud.Deleting), false},
		"its bearer has changed hands":   {Memory{Via: stranger.Ref()}, port("", to(cloud.BoundTo, stranger)), going(stranger, cloud.Deleting), false},
		"recorded, and on a stranger's":  {Memory{}, port("", to(cloud.AttachedTo, stranger)), nil, false},
		"tentative":                      {tentative(""), port(""), nil, false},
		"tentative, with another's name": {tentative("juju-0f0f0f-shop-0-data"), port("juju-0f0f0f-shop-0-data"), nil, false},
		"tentative, named, and no port":  {tentative(serverName), with(port(serverName), func(r *cloud.Resource) { r.Kind = cloud.Volume }), nil, false},
		"tentative, with no separator":   {tentative(serverName + "x"), port(serverName + "x"), nil, false},
	} {
		c.memory.Model = shopUUID
		isModels := func(ref cloud.Ref) bool { return ref != stranger.Ref() && (c.via != nil || ref != server().Ref()) }
		if c.memory.Holds(c.r, c.via, isModels) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
