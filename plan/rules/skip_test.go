package rules_test

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

func TestWhichModelsAKillPassesOver(t *testing.T) {
	skipping := func(uuid string) question {
		return question{ask: func(d *rules.Decision) rules.Verdict {
			if v := d.WhySkipped(d.Model(uuid)); v != nil {
				return *v
			}
			return rules.Verdict{Allowed: true}
		}}
	}
	askInEach(t, skipping(shopUUID), killed, namedScenes{
		"nothing keeps it":            {allowed, nothingElse},
		"it matches --protect":        {"not-protected", protect("shop")},
		"its config has reaper-keep":  {"not-protected", record(config("reaper-keep", "true"))},
		"it is held":                  {"not-held", set("group", held)},
		"it is older than asked":      {allowed, minAge},
		"it is younger than asked":    {"older-than", all(minAge, set("data", young))},
		"a blocked one is not hidden": {allowed, record(blocked)},
	})
	askInEach(t, skipping(controllerUUID), allKilled, namedScenes{
		"the controller is held": {"not-held", set("brain", held)},
		"only its model is":      {allowed, set("group", held)},
	})
}

func TestAKillWithOlderThanNeedsTheModelsOwnAge(t *testing.T) {
	imported := add(cloud.Volume, "imported", of(shopUUID), named("juju-7f1b53-blog-volume-0"))
	pendingForLong := record(launching, lastMachine(func(m *plan.Machine) { m.Since = ago(longAgo) }))
	halfRemoved := all(killed, remove("server", "group"), journal(shopUUID, plan.ReasonRequested))
	askInEach(t, theShop, minAge, namedScenes{
		"nothing is left of it":                   {allowed, killShop},
		"only a new snapshot is left":             {"older-than", all(killShop, withSnapshots, add(cloud.Snapshot, "backup", of(shopUUID), young))},
		"half removed, with an old volume":        {allowed, halfRemoved},
		"half removed, with a new volume":         {"older-than", all(halfRemoved, set("data", young))},
		"half removed, with an undated volume":    {"older-than", all(halfRemoved, set("data", undated))},
		"only an imported volume has a date":      {"older-than", all(bare, imported)},
		"only a pending machine has a date":       {"older-than", all(bare, typedAccount, pendingForLong)},
		"old in Juju, with an old import":         {allowed, all(bare, record(since(longAgo)), imported)},
		"old in Juju, with a new import":          {"older-than", all(bare, record(since(longAgo)), imported, set("imported", young))},
		"a new volume beside an old pending one":  {"older-than", all(killed, pendingForLong, set("data", young))},
		"an old volume beside an old pending one": {allowed, all(killed, pendingForLong)},
	})
}
