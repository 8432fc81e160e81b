package rules

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

var shopVolume = put(cloud.Volume, "data", of(shopUUID), called(volumeName))

func daysAgo(t time.Time) string { return fmt.Sprint(float64(now.Sub(t))/float64(aDay), "d") }

func lifeOfShop(f *Facts) string {
	life := f.Model(shopUUID).Life()
	var p phrase
	p.say(!life.Youngest.IsZero(), daysAgo(life.Youngest))
	p.say(life.Undated, "undated")
	p.say(life.ageless, "ageless")
	p.say(life.spent, "spent")
	p.say(life.TTL > 0, fmt.Sprint("ttl=", life.TTL.Hours()))
	p.say(life.Partial, "partial")
	p.say(len(life.Unreadable) > 0, "unreadable")
	p.say(life.LostTTL, "lost")
	p.say(life.garbled, "garbled")
	p.say(life.Marked, fmt.Sprint("marks=", len(life.marks)))
	p.say(!life.promised.IsZero(), "promised="+daysAgo(life.promised))
	return p.String()
}

func TestHowOldAModelIs(t *testing.T) {
	group := put(cloud.SecurityGroup, "group", of(shopUUID))
	foreign := func(name string) step { return put(cloud.Volume, "data", of(shopUUID), called(name)) }
	expect(t, lifeOfShop, asItIs, outcomes{
		"as its youngest":                {"1d", both(shopServer, alter("server", aged(aDay)), shopVolume)},
		"an undated server":              {"3d undated", both(shopServer, alter("server", undated), shopVolume)},
		"an undated volume":              {"undated", both(shopVolume, alter("data", undated))},
		"only a group":                   {"3d spent", group},
		"an undated one":                 {"spent", both(group, alter("group", undated))},
		"an undated volume on LXD":       {"spent", both(filesystem, alter(filesystemID, undated))},
		"only its own volume":            {"3d", shopVolume},
		"only an imported one":           {"3d ageless", foreign("juju-0f0f0f-mall-volume-0")},
		"beside an undated group":        {"3d ageless", both(foreign("juju-0f0f0f-mall-volume-0"), group, alter("group", undated))},
		"with another's hold":            {"3d ageless", both(shopVolume, alter("data", tagged(plan.TagHold, "model="+heirUUID)))},
		"with its own hold":              {"3d", both(shopVolume, alter("data", tagged(plan.TagHold, "model="+shopUUID)))},
		"with another's name, no digits": {"3d ageless", both(foreign("juju-mall-volume-0"), listing(shopUUID))},
		"while its own name is unknown":  {"3d", foreign("juju-mall-volume-0")},
		"a volume of any name":           {"3d", foreign("data")},
		"a server is never imported":     {"3d", put(cloud.Instance, "server", of(shopUUID), called("juju-0f0f0f-mall-0"))},
	})
}

func lives(value string) trait { return tagged(plan.TagTTL, value) }

func configured(ttl string) entry { return func(m *plan.RecordedModel) { m.Tags[plan.TagTTL] = ttl } }

func TestWhichLifespanSpeaksForAWholeModel(t *testing.T) {
	second := put(cloud.Instance, "second", of(shopUUID))
	expect(t, lifeOfShop, both(shopServer, shopVolume), outcomes{
		"on every server":           {"3d ttl=2", alter("server", lives(" 2h"))},
		"the longest":               {"3d ttl=5", both(alter("server", lives("2h")), alter("data", lives("5h,1h")))},
		"on one of two":             {"3d ttl=2 partial", both(alter("server", lives("2h")), second)},
		"on a volume":               {"3d ttl=2 partial", alter("data", lives("2h"))},
		"on a volume and a group":   {"3d ttl=2 partial", both(alter("data", lives("2h")), put(cloud.SecurityGroup, "group", of(shopUUID), lives("2h")))},
		"in the config":             {"3d ttl=2", listing(shopUUID, configured("2h"))},
		"of a model with nothing":   {"spent", both(drop("server", "data"), listing(shopUUID, configured("2h")))},
		"one that cannot be read":   {"3d unreadable", alter("server", lives("soon"))},
		"on the last volume":        {"3d ttl=2", both(drop("server"), alter("data", lives("2h")))},
		"on one of the last two":    {"3d ttl=2 partial", both(drop("server"), alter("data", lives("2h")), put(cloud.Volume, "more", of(shopUUID)))},
		"of a listed model":         {"3d ttl=2 partial", both(drop("server"), alter("data", lives("2h")), listing(shopUUID))},
		"beside its untagged group": {"3d ttl=2 partial", both(drop("server"), alter("data", lives("2h")), listing(shopUUID), put(cloud.SecurityGroup, "group", of(shopUUID)))},
		"on an imported one":        {"3d ageless ttl=2 partial", both(drop("server"), alter("data", lives("2h"), called("juju-0f0f0f-mall-volume-0")))},
	})
	expect(t, lifeOfShop, both(container, filesystem, alter(filesystemID, lives("2h"))), outcomes{
		"on every LXD volume":    {"3d ttl=2", asItIs},
		"on one of two":          {"3d ttl=2 partial", put(cloud.Volume, "more", of(shopUUID), called("juju-a4b2d6-filesystem-1"))},
		"the config has lost it": {"3d ttl=2 partial", listing(shopUUID)},
		"and one container has it": {"3d ttl=2 partial", both(listing(shopUUID), alter("box", lives("2h")),
			put(cloud.Instance, "second", of(shopUUID), called("juju-a4b2d6-2")))},
	})
}

func TestWhatAModelsMarksTell(t *testing.T) {
	notice := plan.Mark{At: now.Add(-2 * aDay), Due: now.Add(-aDay)}
	mark := func(id string, marks ...Due) step {
		var texts []string
		for _, due := range marks {
			texts = append(texts, due.Value())
		}
		return alter(id, tagged(plan.TagMark, strings.Join(texts, ",")))
	}
	own, early := Due{Model: shopUUID, Notice: notice}, Due{Model: shopUUID, Notice: plan.Mark{At: now.Add(-5 * aDay), Due: now.Add(-4 * aDay)}}
	ended := func(d time.Duration) Due { return Due{Model: shopUUID, Ended: now.Add(-d)} }
	whole := Due{Model: shopUUID, Since: now.Add(-2 * aDay), Name: "shop", TTL: 2 * time.Hour}
	ofConfig := Due{Model: shopUUID, Since: now.Add(-4 * aDay), TTL: 2 * time.Hour, FromConfig: true}
	const stands, void = "3d marks=1 promised=1d", "3d marks=0 promised=1d"
	expect(t, lifeOfShop, both(shopServer, shopVolume), outcomes{
		"its own":                  {stands, mark("server", own)},
		"the latest promise":       {"3d marks=2 promised=1d", both(mark("server", own), mark("data", early))},
		"another's":                {"3d", mark("data", Due{Model: heirUUID, Notice: notice})},
		"one that cannot be read":  {"3d garbled marks=0", alter("server", tagged(plan.TagMark, "soon"))},
		"ended since":              {void, mark("server", own, ended(aDay))},
		"ended before":             {stands, mark("server", own, ended(3*aDay))},
		"ended twice":              {void, both(mark("server", ended(aDay)), mark("data", own, ended(3*aDay)))},
		"of no model, on a server": {stands, both(mark("server", Due{Notice: notice}), alter("server", called("web")))},
		"on a volume made for it":  {stands, mark("data", Due{Notice: notice})},
		"on one with no digits":    {void, both(mark("data", Due{Notice: notice}), alter("data", called("juju-shop-volume-0")))},
		"on one with other digits": {void, both(mark("data", Due{Notice: notice}), alter("data", called("juju-0f0f0f-shop-volume-0")))},
		"its own, on any volume":   {stands, both(mark("data", own), alter("data", called("data")))},
		"the tag was taken away":   {"3d lost marks=1", mark("data", whole)},
		"from some of it":          {"3d ttl=2 partial lost marks=1", both(mark("data", whole), alter("data", lives("2h")))},
		"the tag is still there":   {"3d ttl=2 marks=1", both(mark("data", whole), alter("server", lives("2h")))},
		"the config was not read":  {"3d marks=1", mark("data", ofConfig)},
		"the config has lost it":   {"3d lost marks=1", both(mark("data", ofConfig), listing(shopUUID))},
	})
	launching := listing(shopUUID, func(m *plan.RecordedModel) { m.Machines = []plan.Machine{{Type: plan.PendingMachine}} })
	imported := alter("data", called("juju-0f0f0f-mall-volume-0"))
	expect(t, lifeOfShop, shopVolume, outcomes{
		"its machines have gone":         {"2d ttl=2 marks=1", mark("data", whole)},
		"one is being launched":          {"3d lost marks=1", both(mark("data", whole), launching)},
		"its controller lists it":        {"2d ttl=2 marks=1", both(mark("data", whole), listing(shopUUID))},
		"its config has gone too":        {"3d ttl=2 marks=1", mark("data", ofConfig)},
		"its config has been changed":    {"3d lost marks=1", both(mark("data", ofConfig), listing(shopUUID))},
		"an imported volume is left":     {"2d ttl=2 marks=1", both(mark("data", whole), imported)},
		"with a mark that tells nothing": {"3d ageless ttl=2 partial marks=1 promised=1d", both(mark("data", own), imported, alter("data", lives("2h")))},
	})
}

func TestAMarkRemembersOnlyALifespanOfTheWhole(t *testing.T) {
	marked := func(f *Facts) string {
		_, rest, _ := strings.Cut(DueOf(f.Model(shopUUID), plan.Mark{}).Value(), "name=")
		return rest
	}
	expect(t, marked, both(shopServer, shopVolume), outcomes{
		"none":       {"shop", asItIs},
		"a tag's":    {"shop;ttl=2h", alter("server", lives("2h"))},
		"a config's": {"shop;ttl=2h;from=config", listing(shopUUID, configured("2h"))},
		"a part's":   {"shop", alter("data", lives("2h"))},
		"in doubt":   {"shop", alter("server", lives("2h,soon"))},
	})
}

func TestOnlyAMarkThatReaperCouldHaveWrittenIsRead(t *testing.T) {
	const then, later = "2026-03-01T00:00:00Z", "2026-03-02T00:00:00Z"
	for text, readable := range map[string]bool{
		"at=" + then + ";due=" + later + ";model=": true, "model=<M>;ended=" + then: true,
		"at=" + then + ";due=" + later + ";model=<M>;since=" + then + ";name=a%3Bb;ttl=2h;from=config": true, "model=<M>;since=" + then: true,

		"": false, "model=<M>": false, "since=" + then: false, "model=shop;since=" + then: false, "model=<M>;since=9999-01-01T00:00:00Z": false,
		"at=" + later + ";due=" + then: false, "model=<M>;since=" + then + ";due=" + later: false, "model=<M>;since=" + then + ";at=" + then: false,
		"at=" + then + ";due=" + later + ";due=" + later: false,
	} {
		if mark, ok := readDue(expand(text)); ok != readable || (ok && mark.Value() != expand(text)) {
			t.Errorf("%q is read as %q, %t", text, mark.Value(), ok)
		}
	}
	if text := (Due{Name: strings.Repeat("a", maxName+1)}).Value(); text != "model=" {
		t.Errorf("part of a name is written: %q", text)
	}
}

func TestTheLongestOfAModelsHoldsCounts(t *testing.T) {
	hold := func(f *Facts) string {
		return strings.TrimPrefix(cmp.Or(f.Model(shopUUID).Life().Hold, &plan.Hold{By: "nobody"}).String(), "held ")
	}
	holds := func(id, value string) step { return alter(id, tagged(" Reaper-Hold", expand(value))) }
	const april, may = "2026-04-01T00:00:00Z", "2026-05-01T00:00:00Z"
	expect(t, hold, both(shopServer, shopVolume), outcomes{
		"the longer comes first": {"until " + may, both(holds("server", "until="+may), holds("data", "until="+april))},
		"or last":                {"until " + may, both(holds("server", "until="+april), holds("data", "until="+may+";model=<M>"))},
		"without end":            {"for ever by 5%", holds("data", "until=forever;by=5%")},
		"of a garbled model":     {"for ever", holds("data", "until=forever;model=shop")},
		"garbled":                {"for ever (the tag reaper-hold=yes cannot be read)", holds("data", "yes")},
		"another's":              {"for ever by nobody", holds("data", "until=forever;model="+heirUUID)},
	})
	for _, want := range []plan.Hold{{}, {Until: now, By: "José", Reason: "a;b,c/d\n%41"}} {
		text, err := HoldValue(want, shopUUID)
		plain := !strings.ContainsAny(text, ",/é\n") && !strings.HasSuffix(text, "reason=")
		if got := readHold(text); err != nil || got != want || !plain {
			t.Errorf("%q is read as %+v: %v", text, got, err)
		}
	}
	for _, bad := range []plan.Hold{{Until: now.AddDate(farYear, 0, 0)}, {Reason: strings.Repeat("a", maxReason+1)}} {
		if text, err := HoldValue(bad, shopUUID); err == nil {
			t.Errorf("%q is written", text)
		}
	}
}

func TestOnlyAFreshClaimStands(t *testing.T) {
	claims := func(id, sweeper string, age time.Duration) step {
		return alter(id, tagged(plan.TagClaim, ClaimValue(sweeper, now.Add(-age))))
	}
	expect(t, func(f *Facts) string { return Claimant(f.Resources, now) }, both(shopServer, shopVolume, claims("data", "a", 0)), outcomes{
		"the greater": {"b", claims("server", "b", time.Minute)},
		"a stale one": {"a", claims("server", "b", claimLife)},
	})
	r := &cloud.Resource{Tags: map[string]string{"Reaper-Claim": "", "other": ""}}
	if got := fmt.Sprint(TagKeys(r, plan.TagClaim)); got != "[Reaper-Claim]" {
		t.Errorf("its keys are %s", got)
	}
}
