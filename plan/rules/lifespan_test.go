package rules_test

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

var shopHasExpired = ofTheShop((*rules.Decision).Expired)

func TestTheLongerOfATagAndAPatternCounts(t *testing.T) {
	longPattern := func(s *scene) { s.Policy.TTL = 100 * hour }
	askInEach(t, shopHasExpired, all(expired, ttlTags), namedScenes{
		"it has no tag":                   {isSo, nothingElse},
		"it is past both":                 {isSo, record(config(plan.TagTTL, "1h"))},
		"it is past only its tag":         {isNotSo, all(longPattern, record(config(plan.TagTTL, "1h")))},
		"past a server's tag, in a file":  {isSo, all(record(fromFile), set("server", tag(plan.TagTTL, "1h")))},
		"the file's config gives it more": {isNotSo, all(record(fromFile, config(plan.TagTTL, "100h")), set("server", tag(plan.TagTTL, "1h")))},
	})
}

func TestAPatternThatMayMatchLengthensATTL(t *testing.T) {
	patterns := func(short, long string) edit {
		return func(s *scene) {
			s.Policy.Account = "project"
			s.Policy.TTLs = []plan.PatternTTL{{Match: short, Seconds: hour.Seconds()}, {Match: long, Seconds: (100 * hour).Seconds()}}
		}
	}
	nameIsLost := all(set("server", untag(rules.TagMachine)), record(func(m *plan.RecordedModel) { m.Name = "" }))
	askInEach(t, shopHasExpired, live, namedScenes{
		"its owner's, and its name is lost":    {isNotSo, all(nameIsLost, patterns("*", "admin/prod-*"))},
		"another owner's":                      {isSo, all(nameIsLost, patterns("*", "eve/prod-*"))},
		"another name's":                       {isSo, patterns("*", "prod-*")},
		"the same name, narrowed to its owner": {isSo, patterns("admin/sho?", "sho?")},
	})
}

func TestWhatAMarkRecallsInACluster(t *testing.T) {
	role := object(cloud.ClusterRole, "shop-web", tag("model.juju.is/id", shopUUID), label("app.kubernetes.io/name", "web"))
	ofApplications := marked(rules.Due{Since: ago(longAgo), TTL: hour})
	ofNamespace := marked(rules.Due{Since: ago(longAgo), TTL: hour, FromNamespace: true})
	askInEach(t, shopHasExpired, all(onCloud("kubernetes"), namespaceOf(shopUUID, "shop"), role, ttlTags), namedScenes{
		"its deleted applications had the tag": {isSo, set("shop", ofApplications)},
		"its deleted namespace had the tag":    {isSo, all(remove("shop"), set("shop-web", ofNamespace))},
		"the tag was taken off its namespace":  {isNotSo, set("shop", ofNamespace)},
		"an application is still at work":      {isNotSo, all(set("shop", ofApplications), application("web"))},
		"its last application is on its way":   {isSo, all(set("shop", ofApplications), application("web"), set("shop/web", deleting))},
	})
	fromNamespace := ofTheShop(func(_ *rules.Decision, m *rules.Model) bool { return rules.DueOf(m, plan.Mark{}).FromNamespace })
	askInEach(t, fromNamespace, inCluster, namedScenes{
		"the tag is on the namespace":  {isSo, set("shop", tag(plan.TagTTL, "1h"))},
		"it is in the config too":      {isNotSo, all(set("shop", tag(plan.TagTTL, "1h")), record(config(plan.TagTTL, "1h")))},
		"it is only on an application": {isNotSo, all(record(fromFile), set("shop/web", tag(plan.TagTTL, "1h")))},
	})
}

func TestWhatJujuRenewsTellsNoAge(t *testing.T) {
	askInEach(t, shopHasExpired, all(inCluster, purpose(plan.Sweep), ttl), namedScenes{
		"a new webhook":          {isSo, set("admission", young)},
		"a new application":      {isNotSo, set("shop/web", young)},
		"only a webhook is left": {isNotSo, remove("shop", "shop/web", "data", "shop-web", "shop-modeloperator", "shop-fast")},
	})
}

func TestANewApplicationBringsBackTheRulesOfAge(t *testing.T) {
	askInEach(t, theShop, all(inCluster, minAge, planned, underway, begun(shopUUID)), namedScenes{
		"Juju has replaced one of the plan's": {allowed, set("shop/web", young)},
		"someone has deployed another":        {"older-than", all(application("db"), set("shop/db", young))},
	})
}

func TestANoticeIsDueWhenItSaysOrAGraceAfterIt(t *testing.T) {
	for name, c := range map[string]struct{ grace, want time.Duration }{
		"a shorter grace": {hour, 2 * hour},
		"a longer grace":  {6 * hour, 5 * hour},
	} {
		d := decide(all(expired, set("group", announced(hour, -2*hour))))
		if got := d.TermOf(d.Model(shopUUID)).Notice(c.grace).Due.Sub(now); got != c.want {
			t.Errorf("%s: it is due in %s, want %s", name, got, c.want)
		}
	}
}
