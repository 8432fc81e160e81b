package planner

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func TestAProtectedPortKeepsItsServerUnlessItIsSureToOutliveIt(t *testing.T) {
	server := cloud.Resource{Kind: cloud.Instance, ID: "s", Created: now.Add(-time.Hour), Tags: map[string]string{tagModel: shopUUID},
		State: cloud.Ready, Lock: cloud.Unlocked}
	for name, c := range map[string]struct {
		name    string
		created time.Time
		want    plan.Action
	}{
		"made beforehand": {"vip", now.Add(-2 * time.Hour), plan.Delete},
		"nameless":        {"", now.Add(-2 * time.Hour), plan.Keep},
		"renamed":         {"vip", server.Created, plan.Keep},
		"undated":         {"vip", time.Time{}, plan.Keep},
	} {
		port := cloud.Resource{Kind: cloud.Port, ID: "p", Name: c.name, Created: c.created, Links: []cloud.Link{{Type: cloud.BoundTo, To: server.Ref()}},
			State: cloud.Ready, Lock: cloud.Unlocked}
		doc := Build(plan.Input{Purpose: plan.Kill, Now: now, Policy: plan.Policy{Protect: []string{"p"}},
			Selection: plan.Selection{Models: []plan.ModelRef{{UUID: shopUUID}}},
			Views:     []plan.View{{Inventory: cloud.Inventory{Scope: cloud.Scope{Cloud: "openstack"}, Resources: []cloud.Resource{server, port}}}}})
		if doc.Resources[0].Action != c.want || doc.Resources[1].Action != plan.Keep {
			t.Errorf("%s: %+v", name, doc.Resources)
		}
	}
}
