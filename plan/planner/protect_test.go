package planner

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func TestAProtectedPortKeepsItsServerUnlessItIsSureToOutliveIt(t *testing.T) {
	server := cloud.Resource{Kind: cloud.Instance, ID: "s", Created: now.Add(-time.Hour), Tags: map[string]string{tagModel: shopUUID}}
	for name, c := range map[string]struct {
		name    string
		created time.Time
		want    Action
	}{
		"made beforehand": {"vip", now.Add(-2 * time.Hour), Delete},
		"nameless":        {"", now.Add(-2 * time.Hour), Keep},
		"renamed":         {"vip", server.Created, Keep},
		"undated":         {"vip", time.Time{}, Keep},
	} {
		port := cloud.Resource{Kind: cloud.Port, ID: "p", Name: c.name, Created: c.created, Links: []cloud.Link{{Type: cloud.BoundTo, To: server.Ref()}}}
		doc := Build(Input{Purpose: Kill, Now: now, Policy: Policy{Protect: []string{"p"}},
			Selection: Selection{Models: []ModelRef{{UUID: shopUUID}}},
			Views:     []View{{Inventory: cloud.Inventory{Resources: []cloud.Resource{server, port}}}}})
		if doc.Resources[0].Action != c.want || doc.Resources[1].Action != Keep {
			t.Errorf("%s: %+v", name, doc.Resources)
		}
	}
}

func TestRecheck(t *testing.T) {
	server, other := cloud.Ref{Kind: cloud.Instance, ID: "s"}, cloud.Ref{Kind: cloud.Instance, ID: "other"}
	planned := cloud.Resource{Kind: cloud.Port, Name: "data", Links: []cloud.Link{{Type: cloud.BoundTo, To: server}}}
	for want, changes := range map[Reason][]func(*cloud.Resource){
		"":              {func(*cloud.Resource) {}, func(r *cloud.Resource) { r.Links, r.Status = nil, "DOWN" }},
		ReasonReleased:  {func(r *cloud.Resource) { r.Tags = ReleaseTags() }},
		ReasonNotOwned:  {func(r *cloud.Resource) { r.Tags = map[string]string{tagModel: labUUID} }, func(r *cloud.Resource) { r.Name = "mine" }},
		ReasonProtected: {func(r *cloud.Resource) { r.Tags = map[string]string{"permanent": "true"} }},
		ReasonManaged:   {func(r *cloud.Resource) { r.Manager = "network:router_interface" }},
		ReasonLocked:    {func(r *cloud.Resource) { r.Lock = cloud.Locked }},
		ReasonInUse:     {func(r *cloud.Resource) { r.Links = []cloud.Link{{Type: cloud.BoundTo, To: other}} }},
	} {
		for _, change := range changes {
			latest := planned
			change(&latest)
			if got, _ := (Policy{}).Recheck(planned, latest, now); got != want {
				t.Errorf("%+v: got %q, want %q", latest, got, want)
			}
		}
	}
}
