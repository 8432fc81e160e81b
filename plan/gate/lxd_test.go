package gate

import (
	"maps"
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

var profile = cloud.Ref{Kind: cloud.Profile, ID: "profile"}

// checkOnLXD takes the steps in a scene of three loose things that a plan has, and asks the gate.
func checkOnLXD(op string, subject cloud.Ref, steps ...step) Verdict {
	f := newFixture(op, subject)
	f.policy.Include, f.resources = nil, map[cloud.Ref]cloud.Resource{
		server:  {Name: "juju-7e41c9-0", Tags: tagged(), Serial: "first"},
		data:    {Name: "juju-7e41c9-filesystem-0", Tags: tagged()},
		profile: {Name: "juju-shop-5a61d9"},
	}
	for ref := range f.resources {
		f.edit(ref, func(*cloud.Resource) {})
	}
	f.Record.Region, f.Record.Project = "localhost", "ci"
	for _, step := range append([]step{replan}, steps...) {
		step(f)
	}
	listing := cloud.Inventory{Scope: cloud.Scope{Cloud: "lxd", Region: "ci"}, Resources: slices.Collect(maps.Values(f.resources))}
	f.Region = NewRegion(listing, start, f.gone, f.links)
	return f.check()
}

func TestOnLXDProofIsTheKeyAndTheNameTogether(t *testing.T) {
	planHolds := func(ref cloud.Ref) step { return func(f *fixture) { f.Plan.Record.Holds[ref] = true } }
	remembered := func(f *fixture) {
		f.links = []Link{{Ref: data, Model: model, Name: "mine", Evidence: "record"}}
	}
	snapshots, elsewhere := func(r *cloud.Resource) { r.Snapshots = 1 }, record(func(r *Record) { r.Project = "qa" })
	for name, scene := range map[string]struct {
		subject cloud.Ref
		steps   []step
		want    string
	}{
		"an instance":               {server, nil, ""},
		"a volume":                  {data, nil, ""},
		"a profile":                 {profile, nil, ""},
		"a charm's profile":         {profile, []step{rename(profile, "juju-shop-5a61d9-my-db-12"), replan}, ""},
		"an imported volume":        {data, []step{rename(data, "mine"), planHolds(data), holds(data), replan}, ""},
		"a copy":                    {server, []step{rename(server, "juju-7e41c9-0-backup"), planHolds(server), include("name-matches"), replan}, "not-owned"},
		"a copy with other digits":  {server, []step{rename(server, "juju-555555-0"), replan}, "not-owned"},
		"a copy with a new number":  {server, []step{tag(server, "juju-machine-id", "shop-machine-1"), replan}, "not-owned"},
		"a copy of a volume":        {data, []step{rename(data, "mine"), replan}, "not-owned"},
		"a copy in another pool":    {data, []step{planHolds(cloud.Ref{Kind: cloud.Volume, ID: "fast:juju-7e41c9-filesystem-0"})}, "not-owned"},
		"a copy in another project": {server, []step{elsewhere}, "not-owned"},
		"a volume that is shared":   {data, []step{elsewhere, set(data, func(r *cloud.Resource) { r.SharedWith = []string{"qa"} })}, ""},
		"a name and no key":         {server, []step{unmark(server), planHolds(server), replan}, "not-included"},
		"a record and no key":       {data, []step{unmark(data), rename(data, "mine"), planHolds(data), holds(data), remembered, replan}, "not-owned"},
		"a released volume":         {data, []step{unmark(data), include("name-matches"), replan}, "released"},
		"a namesake's profile":      {profile, []step{rename(profile, "juju-shop-111111-db-3"), include("name-matches"), replan}, "not-owned"},
		"a copy of the profile":     {profile, []step{rename(profile, "juju-shop-5a61d9-backup"), replan}, "not-owned"},
		"an old-style profile":      {profile, []step{rename(profile, "juju-shop"), replan}, "not-included"},
		"a nameless model's":        {profile, []step{func(f *fixture) { f.Plan.Names = []string{""} }}, "not-included"},
		"a live model's profile":    {profile, []step{grounds(Surplus), include("unrecorded")}, "alive"},
		"a name used again":         {server, []step{set(server, func(r *cloud.Resource) { r.Serial = "second" })}, "not-in-plan"},
		"snapshots":                 {server, []step{set(server, snapshots)}, "not-included"},
		"a volume's snapshots":      {data, []step{set(data, snapshots), replan}, "not-included"},
		"snapshots, included":       {data, []step{set(data, snapshots), include("snapshots")}, ""},
		"protected by a profile":    {server, []step{set(server, func(r *cloud.Resource) { r.Labels = map[string]string{"permanent": "true"} })}, "protected"},
		"protected by the config":   {server, []step{record(func(r *Record) { r.Tags = map[string]string{"reaper-keep": "yes"} })}, "protected"},
	} {
		if v := checkOnLXD(Delete, scene.subject, scene.steps...); v.Reason != scene.want || v.Allowed != (scene.want == "") {
			t.Errorf("%s: %+v, want %q", name, v, scene.want)
		}
	}
}

func TestJujusTeardownOnLXDGoesByTheStartOfAName(t *testing.T) {
	mine := func(kind cloud.Kind, name string) step { return rename(cloud.Ref{Kind: kind, ID: name}, name) }
	for name, scene := range map[string]struct {
		step    step
		allowed bool
	}{
		"another's instance":   {mine(cloud.Instance, "juju-555555-0"), true},
		"an instance":          {mine(cloud.Instance, "juju-7e41c9-mine"), false},
		"a profile":            {mine(cloud.Profile, "juju-shop-5a61d9mine"), false},
		"a copy of a volume":   {mark(disk, model), false},
		"a volume's snapshots": {set(data, func(r *cloud.Resource) { r.Snapshots = 1 }), false},
	} {
		if v := checkOnLXD(destroyModel, cloud.Ref{}, remove(server), scene.step); v.Allowed != scene.allowed {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestWhatIsGoneHidesNoSuccessorOfTheSameName(t *testing.T) {
	listing := func(serial string) cloud.Inventory {
		return cloud.Inventory{Resources: []cloud.Resource{{Kind: server.Kind, ID: server.ID, Serial: serial}}}
	}
	r := NewRegion(listing("first"), start, nil, nil)
	r.NoteGone(server)
	for _, serial := range []string{"first", "second"} {
		if r.NoteListing(listing(serial), start); r.absent(server) != (serial == "first") {
			t.Errorf("listed with the %s serial, absent is %v", serial, r.absent(server))
		}
	}
}
