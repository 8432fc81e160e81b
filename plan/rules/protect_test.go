package rules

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
		{"permanent", "false,true"}: true, {"reaper-keep", "2020-01-01,2099-01-01"}: true, {"reaper-keep", "false,true"}: true, {"reaper-keep ", ""}: true,
	} {
		r := cloud.Resource{Tags: map[string]string{tag[0]: tag[1]}}
		if got := Protect(nil).Of(&r, now) != ""; got != want {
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
		if got := Protect([]string{pattern}).Of(&r, now) != ""; got != want {
			t.Errorf("%q protects the resource: %v", pattern, got)
		}
	}
	for pattern, want := range map[string]bool{
		"prod-*": true, "prod-shop": true, shopUUID: true, "alice/*": true, "lab:alice/prod-shop": true, "lab:prod-*": true, "*": true,
		"prod": false, "bob/prod-*": false, "3*": false, "env=prod-shop": false,
	} {
		if got := Protect([]string{pattern}).OfModel(shopUUID, "alice", []string{"prod-shop"}) != ""; got != want {
			t.Errorf("%q protects the model: %v", pattern, got)
		}
	}
	// What cannot be checked is taken to match.
	for pattern, unknown := range map[string][]string{"*": nil, "bob/shop": {"shop"}} {
		if Protect([]string{pattern}).OfModel(shopUUID, "", unknown) == "" {
			t.Errorf("%q does not protect %+v", pattern, unknown)
		}
	}
}

func TestAPatternProtectsHoweverItIsWritten(t *testing.T) {
	r := cloud.Resource{ID: "i-1", Name: "Prod-DB", Tags: map[string]string{"Owner": "db,qa", "by": "Jane Doe "}}
	names := []string{"-prod-*", "prod-* stage-*", "stage-*\nprod-*\n", "- stage-*\n- prod-*", "PROD-*", `"prod-*"`, "'prod-*", "“prod-*”",
		"stage-*,prod-*", "stage-*;prod-*", "stage-*\tprod-*", "stage-*\u00a0prod-*", "\ufeffprod-*", "[stage-*, prod-*]", "[op]rod-*"}
	for _, entry := range names {
		if Protect([]string{entry}).OfModel(shopUUID, "", []string{"prod-db"}) == "" {
			t.Errorf("%q does not protect the model", entry)
		}
	}
	for _, entry := range append(names, "owner = qa", "owner=db", "OWNER=QA", `owner="qa"`, "owner=db,qa", "a=b owner =qa", "by = jane doe", "a=b, by=jane doe", " I-1 ") {
		if Protect([]string{"other", entry}).Of(&r, now) == "" {
			t.Errorf("%q does not protect the resource", entry)
		}
	}
	for _, entry := range []string{"", " ", "-", `""`, "prdo-* stage-*", "owner=q", "team=qa", "owner", "qa"} {
		if p := Protect([]string{entry}); p.Of(&r, now) != "" || p.OfModel("", "", []string{"prod-db"}) != "" {
			t.Errorf("%q protects", entry)
		}
	}
}

func TestProtectionBeyondAResourcesOwnTags(t *testing.T) {
	kept, listener := map[string]string{tagKeep: "true"}, func(tag string) cloud.Contents {
		return cloud.Contents{Listeners: []cloud.Listener{{Name: "web", Tags: []string{tag}}}}
	}
	of := func(pattern string, r cloud.Resource) string { return Protect([]string{pattern}).Of(&r, now) }
	for name, c := range map[string]struct {
		why      string
		protects bool
	}{
		"a label":                     {of("other", cloud.Resource{Labels: kept}), true},
		"a label, by a pattern":       {of("team=db", cloud.Resource{Labels: map[string]string{"team": "db"}}), true},
		"a listener's tag":            {of("other", cloud.Resource{Contents: listener(tagKeep)}), true},
		"a name with a space":         {of("db??", cloud.Resource{Name: "db  "}), true},
		"a name, after a stray comma": {Protect([]string{"a=b,-", "prod"}).OfAnyName(), true},
		"a config":                    {Protect(nil).OfConfig(kept, now), true},
		"a name that may be any":      {Protect([]string{"a=b", shopUUID, "prod"}).OfAnyName(), true},
		"another tag of a listener":   {of("other", cloud.Resource{Contents: listener("a=b")}), false},
		"a tag's key alone":           {of("team", cloud.Resource{Tags: map[string]string{"team": ""}}), false},
		"no name":                     {of("*", cloud.Resource{ID: "i-1"}), false},
		"another config":              {Protect(nil).OfConfig(map[string]string{"a": "b"}, now), false},
		"patterns that are no name":   {Protect([]string{"a=b", shopUUID}).OfAnyName(), false},
		"a tag, for a model":          {Protect([]string{"a=b/*"}).OfModel(shopUUID, "", nil), false},
		"a lifespan is misleading":    {MisleadingKeep(&Resource{Resource: &cloud.Resource{Tags: map[string]string{tagKeep: "3d"}}}), true},
		"true is not":                 {MisleadingKeep(&Resource{Resource: &cloud.Resource{Tags: kept}}), false},
	} {
		if (c.why != "") != c.protects {
			t.Errorf("%s: %q", name, c.why)
		}
	}
}
