package rules

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

func TestWhatHasChangedSinceThePlan(t *testing.T) {
	bound := func() *cloud.Resource { return port("data", to(cloud.BoundTo, server())) }
	locked := func() *cloud.Resource { return with(server(), func(r *cloud.Resource) { r.Lock = cloud.Locked }) }
	for name, c := range map[string]struct {
		planned func() *cloud.Resource
		change  func(*cloud.Resource)
		want    plan.Reason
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
	stranger := with(server(), func(r *cloud.Resource) { r.ID, r.Name, r.Tags = "stranger", "", nil })
	parent := with(port(""), func(r *cloud.Resource) { r.ID, r.Tags = "parent", server().Tags })
	going := func(r *cloud.Resource, state cloud.State) *cloud.Resource {
		return with(new(*r), func(r *cloud.Resource) { r.State = state })
	}
	onServer, onParent := memory{Item: &plan.Item{Via: server().Ref()}}, memory{Item: &plan.Item{Via: parent.Ref()}}
	tentative := func(name string) memory { return memory{&plan.Item{Name: name, Via: server().Ref()}, true} }
	for name, c := range map[string]struct {
		memory memory
		r, via *cloud.Resource
		want   bool
	}{
		"freed by the delete":           {onServer, port(""), nil, true},
		"as the delete goes on":         {onServer, port(""), going(server(), cloud.Deleting), true},
		"after a soft delete":           {onServer, port("", to(cloud.BoundTo, server())), going(server(), cloud.SoftDeleted), true},
		"still on a living port":        {onParent, port("", to(cloud.AssociatedWith, parent)), parent, true},
		"recorded, and on the model's":  {memory{Item: &plan.Item{}}, port("", to(cloud.AttachedTo, other)), nil, true},
		"tentative, and still linked":   {tentative(""), port("", to(cloud.BoundTo, server())), nil, true},
		"tentative, and named after it": {tentative(serverName + "-data"), port(serverName + "-data"), nil, true},

		"renamed":                        {onServer, port("mine"), nil, false},
		"taken off a living server":      {onServer, port(""), server(), false},
		"merely attached to it now":      {onServer, port("", to(cloud.AttachedTo, server())), server(), false},
		"taken off a living port":        {onParent, port(""), parent, false},
		"on another of the model's":      {onServer, port("", to(cloud.AttachedTo, other)), nil, false},
		"and while the delete goes on":   {onServer, port("", to(cloud.AttachedTo, other)), going(server(), cloud.Deleting), false},
		"its parent has changed hands":   {memory{Item: &plan.Item{Via: stranger.Ref()}}, port("", to(cloud.BoundTo, stranger)), going(stranger, cloud.Deleting), false},
		"recorded, and on a stranger's":  {memory{Item: &plan.Item{}}, port("", to(cloud.AttachedTo, stranger)), nil, false},
		"tentative":                      {tentative(""), port(""), nil, false},
		"tentative, with another's name": {tentative("juju-0f0f0f-shop-0-data"), port("juju-0f0f0f-shop-0-data"), nil, false},
		"tentative, named, and no port":  {tentative(serverName), with(port(serverName), func(r *cloud.Resource) { r.Kind = cloud.Volume }), nil, false},
		"tentative, with no separator":   {tentative(serverName + "x"), port(serverName + "x"), nil, false},
	} {
		listed := []*cloud.Resource{c.r, other, stranger}
		if c.via != nil {
			listed = append(listed, c.via)
		}
		f := Index(plan.Input{Views: []plan.View{viewOf("openstack", listed...)}})
		r := f.Regions[0].Resource(c.r.Ref())
		c.memory.ModelUUID = shopUUID
		f.memories[r.Key()] = c.memory
		if (f.recall(r) != nil) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
