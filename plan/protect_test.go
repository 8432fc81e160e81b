package plan

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func TestProtectingTags(t *testing.T) {
	for tag, want := range map[[2]string]bool{
		{"reaper-keep", "true"}: true, {"reaper-keep", ""}: true, {"reaper-keep", "no"}: true, {"Reaper-Keep", "x"}: true,
		{"reaper-keep", "false"}: false, {"reaper-keep", " False"}: false,
		{"reaper-keep", "2026-03-10"}: true, {"reaper-keep", "2026-03-09"}: false, {"reaper-keep", "09/03/2026"}: true,
		{"reaper-keep", "2026-03-10T13:00:00Z"}: true, {"reaper-keep", "2026-03-10T13:00:00+02:00"}: false,
		{"permanent", "true"}: true, {"Permanent", "True"}: true, {"permanent", "false"}: false, {"keep", "true"}: false,
	} {
		r := cloud.Resource{Tags: map[string]string{tag[0]: tag[1]}}
		if got := (Policy{}).protection(&r, now) != ""; got != want {
			t.Errorf("%q protects: %v", tag, got)
		}
	}
}

func TestProtectPatterns(t *testing.T) {
	r := cloud.Resource{ID: "vol-0abc", Name: "db/data [1]", Tags: map[string]string{"team": "payments"}}
	for pattern, want := range map[string]bool{
		"vol-0abc": true, "VOL-0ABC": true, "db*": true, "db/data [1]": true, "team=payments": true, "team=pay*": true,
		"vol-0ab": false, "data*": false, "team=ops": false, "owner=*": false,
	} {
		if got := (Policy{Protect: []string{pattern}}).protection(&r, now) != ""; got != want {
			t.Errorf("%q protects the resource: %v", pattern, got)
		}
	}
	m := &model{uuid: shopUUID, name: "prod-shop", aliases: []string{"prod-shop"}, owner: "alice"}
	for pattern, want := range map[string]bool{
		"prod-*": true, "prod-shop": true, shopUUID: true, "alice/*": true, "lab:alice/prod-shop": true, "lab:prod-*": true, "*": true,
		"prod": false, "bob/prod-*": false, "3*": false, "env=prod-shop": false,
	} {
		if got := (Policy{Protect: []string{pattern}}).modelProtection(m) != ""; got != want {
			t.Errorf("%q protects the model: %v", pattern, got)
		}
	}
	// What cannot be checked is taken to match.
	for pattern, unknown := range map[string]*model{"*": {uuid: shopUUID}, "bob/shop": {uuid: shopUUID, aliases: []string{"shop"}}} {
		if (Policy{Protect: []string{pattern}}).modelProtection(unknown) == "" {
			t.Errorf("%q does not protect %+v", pattern, unknown)
		}
	}
}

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
