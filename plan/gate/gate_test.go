package gate

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	model    = "5a61d9f7-2c83-4e0b-97f4-d3b8a67e41c9"
	stranger = "11111111-2222-4333-8444-555555555555"
)

var (
	start     = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)
	errDenied = errors.New("denied")

	server, twin = cloud.Ref{Kind: cloud.Instance, ID: "server"}, cloud.Ref{Kind: cloud.Instance, ID: "twin"}
	disk, data   = cloud.Ref{Kind: cloud.Volume, ID: "disk"}, cloud.Ref{Kind: cloud.Volume, ID: "data"}
	port, group  = cloud.Ref{Kind: cloud.Port, ID: "port"}, cloud.Ref{Kind: cloud.SecurityGroup, ID: "group"}
	address      = cloud.Ref{Kind: cloud.Address, ID: "address"}
	snapshot     = cloud.Ref{Kind: cloud.Snapshot, ID: "snapshot"}
	trunk        = cloud.Ref{Kind: cloud.Trunk, ID: "trunk"}
)

// fixture is a machine with one of everything, all of it planned to go and just read.
type fixture struct {
	Request
	Facts
	policy    Policy
	now       time.Time
	resources map[cloud.Ref]cloud.Resource
	unread    map[cloud.Kind]error
	gone      []cloud.Ref
	links     []Link
}

func tagged() map[string]string { return map[string]string{"juju-model-uuid": model} }

func to(linkType cloud.LinkType, ref cloud.Ref) []cloud.Link {
	return []cloud.Link{{Type: linkType, To: ref}}
}

func newFixture(op string, subject cloud.Ref) *fixture {
	f := &fixture{now: start, unread: map[cloud.Kind]error{}, policy: Policy{Include: []string{"addresses", "snapshots", "ghosts"}},
		resources: map[cloud.Ref]cloud.Resource{
			server:   {Name: "juju-7e41c9-shop-0", Tags: tagged(), Links: slices.Concat(to(cloud.TakesAlong, disk), to(cloud.MemberOf, group))},
			disk:     {Links: to(cloud.DiesWith, server)},
			data:     {Tags: tagged()},
			port:     {Links: to(cloud.BoundTo, server)},
			group:    {Name: "juju-" + stranger + "-" + model + "-0"},
			address:  {Links: to(cloud.AssociatedWith, port)},
			snapshot: {Links: to(cloud.Pins, data)},
			trunk:    {Links: to(cloud.ParentPort, port)},
		}}
	for ref := range f.resources {
		f.edit(ref, func(*cloud.Resource) {})
	}
	record := func() Record {
		return Record{Read: start, Listed: true, Whole: true, HasGuards: true, Version: "3.6.14",
			Machines: map[string]Machine{"0": {Instance: server}}, Holds: map[cloud.Ref]bool{}}
	}
	f.Record, f.CloudTime = record(), start
	f.Request = Request{Op: op, Arg: "0", Subject: subject, Plan: &Plan{Model: model, Names: []string{"shop"}, Grounds: Chosen, MayGrow: true,
		Takes: maps.Clone(f.resources), Keeps: map[cloud.Ref]bool{}, Filed: map[cloud.Ref]bool{}, Record: record()}}
	return f
}

func (f *fixture) edit(ref cloud.Ref, change func(*cloud.Resource)) {
	r := f.resources[ref]
	r.Kind, r.ID, r.Tags = ref.Kind, ref.ID, maps.Collect(maps.All(r.Tags))
	change(&r)
	f.resources[ref] = r
}

func (f *fixture) listing() cloud.Inventory {
	return cloud.Inventory{Scope: cloud.Scope{Cloud: "openstack", Region: "one"}, Resources: slices.Collect(maps.Values(f.resources)), Unread: f.unread}
}

func (f *fixture) check() Verdict {
	if f.Region == nil {
		f.Region = NewRegion(f.listing(), start, f.gone, f.links)
	}
	return Check(f.Request, f.Facts, f.policy, f.now)
}

type step func(*fixture)

func tag(ref cloud.Ref, key, value string) step {
	return func(f *fixture) { f.edit(ref, func(r *cloud.Resource) { r.Tags[key] = value }) }
}

func set(ref cloud.Ref, change func(*cloud.Resource)) step {
	return func(f *fixture) { f.edit(ref, change) }
}
func protect(ref cloud.Ref) step           { return tag(ref, "reaper-keep", "true") }
func mark(ref cloud.Ref, uuid string) step { return tag(ref, "juju-model-uuid", uuid) }
func unmark(ref cloud.Ref) step            { return set(ref, func(r *cloud.Resource) { r.Tags = nil }) }
func rename(ref cloud.Ref, name string) step {
	return set(ref, func(r *cloud.Resource) { r.Name = name })
}
func lock(ref cloud.Ref, l cloud.Lock) step { return set(ref, func(r *cloud.Resource) { r.Lock = l }) }
func state(ref cloud.Ref, s cloud.State) step {
	return set(ref, func(r *cloud.Resource) { r.State = s })
}
func relink(ref cloud.Ref, links []cloud.Link) step {
	return set(ref, func(r *cloud.Resource) { r.Links = links })
}
func after(d time.Duration) step       { return func(f *fixture) { f.now = f.now.Add(d) } }
func unlisted(kind cloud.Kind) step    { return func(f *fixture) { f.unread[kind] = errDenied } }
func hide(ref cloud.Ref) step          { return func(f *fixture) { delete(f.resources, ref) } }
func unplanned(ref cloud.Ref) step     { return func(f *fixture) { delete(f.Plan.Takes, ref) } }
func kept(ref cloud.Ref) step          { return func(f *fixture) { f.Plan.Keeps[ref] = true } }
func include(words ...string) step     { return func(f *fixture) { f.policy.Include = words } }
func grounds(g Grounds) step           { return func(f *fixture) { f.Plan.Grounds = g } }
func record(change func(*Record)) step { return func(f *fixture) { change(&f.Record) } }
func holds(ref cloud.Ref) step         { return func(f *fixture) { f.Record.Holds[ref] = true } }
func shrink(f *fixture)                { f.Plan.MayGrow = false }
func keepStorage(f *fixture)           { f.policy.KeepStorage = true }
func unlock(f *fixture)                { f.policy.Unlock = true }

// replan is a planner that takes everything as it is now.
func replan(f *fixture) { f.Plan.Takes = maps.Clone(f.resources) }

func remove(refs ...cloud.Ref) step {
	return func(f *fixture) {
		for _, ref := range refs {
			delete(f.resources, ref)
		}
		f.gone = append(f.gone, refs...)
	}
}

func remember(ref, via cloud.Ref, change func(*Link)) step {
	return func(f *fixture) {
		link := Link{Ref: ref, Model: model, Name: f.resources[ref].Name, Evidence: "instance", Via: via}
		change(&link)
		f.links = append(f.links, link)
	}
}

func vouched(*Link)     {}
func tentative(l *Link) { l.Tentative = true }

// polled reads the subject by id, at the present time.
func polled(f *fixture) {
	f.check()
	f.Region.NoteRead(f.resources[f.Subject], f.now)
}

func all(steps ...step) step {
	return func(f *fixture) {
		for _, s := range steps {
			s(f)
		}
	}
}

// scene is a change and what the gate must answer: "yes", a reason, or what to read again.
type scene struct {
	op      string
	subject cloud.Ref
	step    step
	want    string
}

func wantVerdicts(t *testing.T, scenes map[string]scene) {
	t.Helper()
	for name, s := range scenes {
		f := newFixture(s.op, s.subject)
		s.step(f)
		v := f.check()
		got := v.Reason + map[Reading]string{TheSubject: "+subject", TheRegion: "+region", TheRecord: "+record"}[v.Reread]
		if v.Allowed {
			got += "yes"
		}
		if got != s.want {
			t.Errorf("%s: %s (%s), want %s", name, got, v.Detail, s.want)
		}
	}
}

var (
	serverGone = all(remove(server, disk), relink(port, nil))
	withTwin   = all(grounds(Surplus), mark(twin, model), record(func(r *Record) { r.Machines["0"] = Machine{Instance: twin} }), holds(twin))
)

func TestTheZeroValueAllowsNothing(t *testing.T) {
	f := newFixture(Delete, data)
	f.check()
	for name, v := range map[string]Verdict{
		"request": Check(Request{}, f.Facts, f.policy, start), "facts": Check(f.Request, Facts{}, f.policy, start),
		"region": Check(f.Request, Facts{Region: &Region{}}, f.policy, start),
	} {
		if v.Allowed {
			t.Errorf("a zero %s is allowed", name)
		}
	}
	other := cloud.Ref{Kind: "teapot", ID: "pot"}
	wantVerdicts(t, map[string]scene{
		"an unknown change": {"shred", data, all(), "refused"},
		"an unknown kind":   {Delete, other, all(mark(other, model), replan), "not-included"},
		"an unknown link":   {Delete, data, all(relink(data, to(99, group)), replan), "in-use"},
		"no grounds":        {Delete, data, grounds(0), "alive"},
	})
}

func TestOnlyTheModelsOwnGoes(t *testing.T) {
	const short = "juju-7e41c9-shop-volume-0"
	filed := func(f *fixture) { f.Plan.Filed[data] = true }
	recorded := func(f *fixture) { f.Plan.Record.Holds[data], f.Record.Holds[data] = true, true }
	wantVerdicts(t, map[string]scene{
		"tagged":                        {Delete, data, all(), "yes"},
		"named in full":                 {Delete, group, all(), "yes"},
		"unmarked":                      {Delete, data, all(unmark(data), replan), "not-owned"},
		"unmarked, for a nameless plan": {Delete, data, all(unmark(data), replan, func(f *fixture) { f.Plan.Model = "" }), "not-owned"},
		"another's":                     {Delete, data, all(mark(data, stranger), replan), "not-owned"},
		"another's, and recorded":       {Delete, data, all(mark(data, stranger), recorded, replan), "not-owned"},
		"released":                      {Delete, data, all(mark(data, ""), recorded, replan), "released"},
		"recorded":                      {Delete, data, all(unmark(data), recorded, replan), "yes"},
		"recorded no longer":            {Delete, data, all(unmark(data), recorded, replan, record(func(r *Record) { r.Holds = nil })), "not-owned"},
		"shed by a dying record":        {Delete, data, all(unmark(data), recorded, replan, record(func(r *Record) { r.Holds, r.Dying = nil, true })), "yes"},
		"missing from part of one":      {Delete, data, all(unmark(data), recorded, replan, record(func(r *Record) { r.Holds, r.Whole = nil, false })), "yes"},
		"recorded a while ago":          {Delete, data, all(unmark(data), recorded, replan, after(Window), polled), "+record"},
		"in a file":                     {Delete, data, all(unmark(data), rename(data, short), filed, replan), "yes"},
		"in a file, and renamed":        {Delete, data, all(unmark(data), filed, replan), "not-owned"},
		"a short name":                  {Delete, data, all(unmark(data), rename(data, short), replan), "not-included"},
		"a short name, included":        {Delete, data, all(unmark(data), rename(data, short), replan, include("name-matches")), "yes"},
		"another's short name":          {Delete, data, all(unmark(data), rename(data, "juju-aaaaaa-shop-volume-0"), replan, include("name-matches")), "not-owned"},
		"a snapshot":                    {Delete, snapshot, all(), "yes"},
		"a tagged snapshot":             {Delete, snapshot, all(mark(snapshot, model), replan, include()), "not-included"},
		"a snapshot of a short name":    {Delete, snapshot, all(unmark(data), rename(data, short), replan), "not-included"},
		"a stranger's snapshot":         {Delete, snapshot, all(mark(data, stranger), replan), "not-owned"},
		"a trunk on a part":             {Delete, trunk, all(), "yes"},
		"a trunk on a former part":      {Delete, trunk, all(serverGone, remember(port, server, vouched)), "yes"},
		"a trunk on a loose port":       {Delete, trunk, all(serverGone, mark(port, model), replan), "not-owned"},
		"not planned":                   {Delete, data, unplanned(data), "not-in-plan"},
		"shown as kept":                 {Delete, data, kept(data), "not-in-plan"},
		"retagged":                      {Delete, data, mark(data, stranger), "not-owned"},
		"managed":                       {Delete, data, set(data, func(r *cloud.Resource) { r.Manager = "a service" }), "managed"},
	})
}

func TestAMemoryProvesOnlyWhatADeleteBroke(t *testing.T) {
	const derived = "juju-7e41c9-shop-0_eth1"
	relisted := func(steps ...step) step {
		return func(f *fixture) {
			f.check()
			all(steps...)(f)
			f.Region.NoteListing(f.listing(), start)
		}
	}
	wantVerdicts(t, map[string]scene{
		"none":                          {Delete, port, serverGone, "not-owned"},
		"vouched":                       {Delete, port, all(serverGone, remember(port, server, vouched)), "yes"},
		"only planned":                  {Delete, port, all(serverGone, remember(port, server, tentative)), "not-owned"},
		"planned, and named after":      {Delete, port, all(rename(port, derived), replan, serverGone, remember(port, server, tentative)), "yes"},
		"named after, on nothing":       {Delete, port, all(rename(port, derived), replan, serverGone, remember(port, cloud.Ref{}, tentative)), "not-owned"},
		"another model's":               {Delete, port, all(serverGone, remember(port, server, func(l *Link) { l.Model = stranger })), "not-owned"},
		"of a mark that has gone":       {Delete, port, all(serverGone, remember(port, server, func(l *Link) { l.Evidence = "tag" })), "not-owned"},
		"of another name":               {Delete, port, all(serverGone, remember(port, server, func(l *Link) { l.Name = "old" })), "not-owned"},
		"off a live server":             {Delete, port, all(relink(port, nil), remember(port, server, vouched)), "not-owned"},
		"of a record":                   {Delete, data, all(unmark(data), replan, remember(data, cloud.Ref{}, vouched)), "yes"},
		"of a record, on a gone server": {Delete, data, all(unmark(data), remember(data, cloud.Ref{}, vouched), relink(data, to(cloud.AttachedTo, server)), replan, serverGone), "yes"},
		"of a record, on the model's":   {"set-tags", data, all(unmark(data), remember(data, cloud.Ref{}, vouched), relink(data, to(cloud.AttachedTo, server)), replan), "yes"},
		"of a record, now a stranger's": {Delete, data, all(unmark(data), remember(data, cloud.Ref{}, vouched), mark(twin, stranger),
			relink(data, to(cloud.AttachedTo, twin)), replan), "not-owned"},
		"seen rescued": {Delete, port, all(rename(port, derived), replan, remember(port, server, tentative),
			relisted(relink(port, nil)), relisted(hide(server))), "not-owned"},
		"an address, seen off its port": {Delete, address, all(remember(address, port, func(l *Link) { l.Indirect = true }),
			relisted(relink(address, nil)), relisted(hide(port))), "not-owned"},
		"a port, by an old look at its address": {Delete, port, all(serverGone, remember(port, server, vouched),
			remember(address, port, func(l *Link) { l.Indirect = true }), after(Window), polled), "+region"},
		"seen in place": {Delete, port, all(rename(port, derived), replan, remember(port, server, tentative),
			relisted(), relisted(relink(port, nil), hide(server))), "yes"},
		"seen loose by a listing that lags": {Delete, port, all(remember(port, server, vouched), relisted(relink(port, nil)), relisted(hide(server))), "yes"},
	})
}

func TestProtectionWinsOverEveryChange(t *testing.T) {
	scenes := map[string]scene{
		"by a pattern":       {Delete, data, func(f *fixture) { f.policy.Protect = []string{"data"} }, "protected"},
		"its model":          {Delete, data, func(f *fixture) { f.policy.Protect = []string{"sho*"} }, "protected"},
		"by the cloud's day": {Delete, data, all(tag(data, "reaper-keep", "2026-03-02"), func(f *fixture) { f.CloudTime = start.AddDate(0, 0, -1) }), "protected"},
		"locked":             {Delete, server, all(lock(server, cloud.Locked), replan), "locked"},
		"to be unlocked":     {"unlock", server, all(lock(server, cloud.Locked), replan, unlock), "yes"},
		"locked since":       {"unlock", server, all(lock(server, cloud.Locked), unlock), "locked"},
		"a lock never read":  {Delete, server, all(lock(server, cloud.LockUnread), replan), "unread"},
		"a lock read once":   {Delete, server, lock(server, cloud.LockUnread), "yes"},
		"a controller":       {Delete, server, tag(server, "juju-is-controller", "true"), "controller"},
		"a doomed controller": {Delete, server, all(tag(server, "juju-is-controller", "true"),
			func(f *fixture) { f.policy.KillController = true }), "yes"},
		"storage":               {Delete, data, keepStorage, "keep-storage"},
		"storage, released":     {"set-tags", data, all(keepStorage, relink(data, to(cloud.AttachedTo, server)), replan), "yes"},
		"a tagged root disk":    {Delete, data, all(keepStorage, remove(server), remember(data, server, vouched)), "yes"},
		"a group is no storage": {Delete, group, keepStorage, "yes"},
	}
	for _, op := range []string{Delete, "repeat-delete", "force-delete", "unlock", "reset-state", "clear-attachment", "revoke-rule", "set-tags"} {
		scenes[op] = scene{op, data, all(), "yes"}
		scenes[op+", protected"] = scene{op, data, protect(data), "protected"}
		scenes[op+", groundless"] = scene{op, data, grounds(Forgotten), "alive"}
		if op != "revoke-rule" && op != "set-tags" {
			scenes[op+", in use"] = scene{op, disk, all(), "in-use"}
			scenes[op+", with a kept part"] = scene{op, server, protect(disk), "holds-kept"}
		}
	}
	wantVerdicts(t, scenes)
}

func TestAChangeIsJudgedWithAllThatItTouches(t *testing.T) {
	late := relink(data, to(cloud.DiesWith, server))
	wantVerdicts(t, map[string]scene{
		"a whole machine":             {Delete, server, all(), "yes"},
		"a protected port":            {Delete, server, protect(port), "holds-kept"},
		"a disk that only Nova knows": {Delete, server, all(relink(disk, nil), protect(disk)), "holds-kept"},
		"another model's disk":        {Delete, server, all(mark(disk, stranger), replan), "holds-kept"},
		"a kept disk":                 {Delete, server, kept(disk), "holds-kept"},
		"a late disk":                 {Delete, server, all(late, unplanned(data)), "yes"},
		"a late disk, unapproved":     {Delete, server, all(late, unplanned(data), shrink), "holds-kept"},
		"a protected attachment":      {Delete, server, all(relink(data, to(cloud.AttachedTo, server)), protect(data)), "yes"},
		"the user's port":             {Delete, server, all(rename(port, "mine"), unplanned(port), kept(port)), "yes"},
		"a port that was renamed":     {Delete, server, rename(port, "mine"), "holds-kept"},
		"the user's protected port":   {Delete, server, all(rename(port, "mine"), unplanned(port), protect(port)), "holds-kept"},
		"ports unread":                {Delete, server, unlisted(cloud.Port), "unread+region"},
		"snapshots unread":            {Delete, server, unlisted(cloud.Snapshot), "yes"},
		"a disk that is not listed":   {Delete, server, hide(disk), "unread+region"},
		"a disk that has gone":        {Delete, server, remove(disk), "yes"},

		"a port on its server":                 {Delete, port, all(), "in-use"},
		"a disk whose server has gone":         {Delete, data, all(late, replan, remove(server)), "yes"},
		"a disk whose server is not listed":    {Delete, data, all(late, replan, hide(server)), "yes"},
		"a disk on an unread server":           {Delete, data, all(late, replan, hide(server), unlisted(cloud.Instance)), "in-use"},
		"a snapshot of a volume kept":          {Delete, snapshot, protect(data), "in-use"},
		"a snapshot of a volume not taken":     {Delete, snapshot, unplanned(data), "in-use"},
		"a copy of a volume that goes":         {Delete, snapshot, all(relink(snapshot, to(cloud.CopyOf, data)), replan), "yes"},
		"a snapshot of an unread volume":       {Delete, snapshot, all(mark(snapshot, model), replan, hide(data), unlisted(cloud.Volume)), "unread+region"},
		"a trunk, by an old listing":           {Delete, trunk, all(after(Window), polled), "+region"},
		"a trunk on a server with a kept disk": {Delete, trunk, protect(disk), "in-use"},
		"storage on a server that stays":       {"set-tags", data, all(relink(data, to(cloud.AttachedTo, server)), replan, protect(server)), "in-use"},
		"a trunk on a server that stays":       {Delete, trunk, protect(server), "in-use"},

		"the rules of a free group":    {"revoke-rule", group, all(), "yes"},
		"the rules of a group in use":  {"revoke-rule", group, relink(twin, to(cloud.MemberOf, group)), "in-use"},
		"the rules of a group named":   {"revoke-rule", group, relink(twin, to(cloud.RuleNames, group)), "yes"},
		"the rules, with ports unread": {"revoke-rule", group, unlisted(cloud.Port), "unread+region"},
		"the rules, instances unread":  {"revoke-rule", group, unlisted(cloud.Instance), "unread+region"},
		"the rules, by an old listing": {"revoke-rule", group, all(after(Window), polled), "+region"},
	})
}

func TestFactsMustBeFresh(t *testing.T) {
	wantVerdicts(t, map[string]scene{
		"just in time":               {Delete, data, after(Window - 1), "yes"},
		"too late":                   {Delete, data, after(Window), "+subject"},
		"read again":                 {Delete, data, all(after(Window), func(f *fixture) { f.Region = NewRegion(f.listing(), f.now, nil, nil) }), "yes"},
		"not read since":             {Delete, data, func(f *fixture) { f.Since = start.Add(1) }, "+subject"},
		"not listed":                 {Delete, data, hide(data), "+subject"},
		"confirmed gone, and listed": {Delete, data, func(f *fixture) { f.gone = []cloud.Ref{data} }, "+subject"},
		"an instance, by its id":     {Delete, server, all(after(Window), polled), "+region"},
		"so does a sweep":            {Delete, data, all(grounds(Forgotten), after(Window), polled), "+record"},
		"an older listing undoes no poll": {Delete, data, all(after(time.Second), protect(data), polled, func(f *fixture) {
			f.Region.NoteListing(newFixture("", data).listing(), start)
		}), "protected"},
		"an older poll undoes no listing": {Delete, data, all(protect(data), polled, func(f *fixture) {
			f.Region.NoteRead(f.Plan.Takes[data], start.Add(-time.Second))
		}), "protected"},
		"a newer listing undoes a poll": {Delete, data, all(polled, protect(data), func(f *fixture) {
			f.Region.NoteListing(f.listing(), start)
		}), "protected"},
	})
	f := newFixture(Delete, server)
	all(after(20*time.Second), polled)(f)
	if v := f.check(); !v.Until.Equal(start.Add(Window)) {
		t.Errorf("it may be sent until %s", v.Until)
	}
}

func TestASweepsGroundsMustStillHold(t *testing.T) {
	forgotten := all(grounds(Forgotten), record(func(r *Record) { r.Listed, r.Gone = false, true }))
	wantVerdicts(t, map[string]scene{
		"gone":                        {Delete, data, forgotten, "yes"},
		"not surely gone":             {Delete, data, all(forgotten, record(func(r *Record) { r.Gone = false })), "alive"},
		"no answer":                   {Delete, data, all(forgotten, record(func(r *Record) { r.Failure = "down" })), "unread+record"},
		"chosen, and now blocked":     {Delete, server, record(func(r *Record) { r.Blocks = []string{"all"} }), "blocked"},
		"chosen, with no answer":      {Delete, server, record(func(r *Record) { *r = Record{Read: start, Failure: "down"} }), "yes"},
		"chosen, by an old record":    {Delete, server, record(func(r *Record) { r.Read = start.Add(-Window) }), "+record"},
		"chosen, and never listed":    {Delete, server, func(f *fixture) { f.Record, f.Plan.Record = Record{}, Record{} }, "yes"},
		"of a dead controller":        {Delete, data, all(grounds(Abandoned), record(func(r *Record) { r.Silent = true })), "yes"},
		"of one that refuses a login": {Delete, data, all(grounds(Abandoned), record(func(r *Record) { r.Failure = "no" })), "alive"},
		"with a recorded disk":        {Delete, server, all(withTwin, holds(disk)), "holds-kept"},
		"a removed ghost's group":     {Delete, group, all(grounds(Surplus), record(func(r *Record) { r.Machines = nil })), "yes"},
		"the model's own group":       {Delete, group, all(grounds(Surplus), rename(group, "juju-"+stranger+"-"+model), replan), "alive"},
		"a duplicate":                 {Delete, server, withTwin, "yes"},
		"of a model that has gone":    {Delete, server, all(withTwin, record(func(r *Record) { r.Listed, r.Gone = false, true })), "alive"},
		"of a model that moves":       {Delete, server, all(withTwin, record(func(r *Record) { r.Migrating = true })), "migrating"},
		"by part of a record":         {Delete, server, all(withTwin, record(func(r *Record) { r.Whole = false })), "unread+record"},
		"recorded":                    {Delete, server, all(withTwin, holds(server)), "alive"},
		"its twin is going":           {Delete, server, all(withTwin, state(twin, cloud.Deleting)), "alive"},
		"its twin is soft-deleted":    {Delete, server, all(withTwin, state(twin, cloud.SoftDeleted)), "alive"},
		"itself going":                {Delete, server, all(withTwin, remove(twin), state(server, cloud.Deleting)), "yes"},
		"unrecorded":                  {Delete, server, all(withTwin, remove(twin), include("unrecorded")), "yes"},
		"of no recorded machine":      {Delete, server, all(grounds(Surplus), include("unrecorded"), record(func(r *Record) { r.Machines = nil })), "yes"},
		"a pending machine's":         {Delete, server, all(grounds(Surplus), include("unrecorded"), record(func(r *Record) { r.Machines["0"] = Machine{} })), "alive"},
		"a duplicate's trunk":         {Delete, trunk, withTwin, "yes"},
		"a duplicate's former port":   {Delete, port, all(withTwin, serverGone, remember(port, server, vouched)), "yes"},
		"off a server that stays":     {Delete, data, all(withTwin, remember(data, twin, vouched)), "alive"},
		"a stray volume":              {Delete, data, withTwin, "alive"},
		"a recorded one's snapshot":   {Delete, snapshot, all(withTwin, holds(data), include("unrecorded", "snapshots")), "alive"},
		"a live machine's group":      {Delete, group, withTwin, "alive"},
		"a ghost's group":             {Delete, group, all(grounds(Surplus), serverGone), "yes"},
		"a ghost's group, not asked":  {Delete, group, all(grounds(Surplus), serverGone, include()), "alive"},
	})
}

func TestJujuIsToldOnlyWhatHarmsNothing(t *testing.T) {
	late := all(serverGone, mark(twin, model))
	release := all(serverGone, keepStorage, mark(data, ""), holds(data))
	consumer := record(func(r *Record) { r.Consumers = []string{stranger} })
	elsewhere := func(change func(*Record)) step {
		return all(unlisted(cloud.Volume), record(change), func(f *fixture) { f.Plan.Takes = nil })
	}
	scenes := map[string]scene{
		"an instance that is only unlisted": {destroyModel, server, hide(server), "in-use"},
		"an old record":                     {destroyModel, server, all(serverGone, after(Window)), "+record"},
		"a record from before":              {destroyModel, server, all(serverGone, func(f *fixture) { f.Since = start.Add(1) }), "+record"},
		"a listing from before":             {destroyModel, server, all(serverGone, func(f *fixture) { f.Since, f.Record.Read = start.Add(1), start.Add(1) }), "+region"},
		"no answer":                         {destroyModel, server, all(serverGone, record(func(r *Record) { r.Failure = "down" })), "unread+record"},
		"not listed":                        {destroyModel, server, all(serverGone, record(func(r *Record) { r.Listed = false })), "refused"},
		"migrating":                         {destroyModel, server, all(serverGone, record(func(r *Record) { r.Migrating = true })), "migrating"},
		"only to be pruned":                 {destroyModel, server, all(serverGone, grounds(Surplus)), "alive"},
		"guards unread":                     {destroyModel, server, all(serverGone, record(func(r *Record) { r.HasGuards = false })), "unread+record"},
		"guards unread, as it dies":         {destroyModel, server, all(serverGone, record(func(r *Record) { r.HasGuards, r.Dying = false, true })), "yes"},
		"a new consumer":                    {destroyModel, server, all(serverGone, consumer), "offer"},
		"a new consumer, with consent":      {destroyModel, server, all(serverGone, consumer, func(f *fixture) { f.policy.BreakOffers = true }), "yes"},
		"a consumer that the plan judged":   {destroyModel, server, all(serverGone, consumer, func(f *fixture) { f.Plan.Record = f.Record }), "yes"},
		"volumes unread":                    {destroyModel, server, all(serverGone, unlisted(cloud.Volume)), "unread+region"},
		"snapshots unread":                  {destroyModel, server, all(serverGone, unlisted(cloud.Snapshot)), "yes"},
		"unread in another cloud":           {destroyModel, server, elsewhere(func(r *Record) { r.Cloud = "ec2" }), "yes"},
		"unread in another region":          {destroyModel, server, elsewhere(func(r *Record) { r.Region = "two" }), "yes"},
		"unread in its region":              {destroyModel, server, elsewhere(func(r *Record) { r.Cloud, r.Region = "openstack", "ONE" }), "unread+region"},
		"unread in no known region":         {destroyModel, server, elsewhere(func(*Record) {}), "unread+region"},
		"here, whatever the record says":    {destroyModel, server, all(serverGone, protect(data), record(func(r *Record) { r.Region = "two" })), "protected"},
		"a kept volume":                     {destroyModel, server, all(serverGone, kept(data)), "not-in-plan"},
		"a protected one that is going":     {destroyModel, server, all(serverGone, protect(data), state(data, cloud.Deleting)), "yes"},
		"a protected stranger":              {destroyModel, server, all(serverGone, protect(twin)), "yes"},
		"a stranger that is recorded":       {destroyModel, server, all(serverGone, mark(twin, stranger), holds(twin)), "not-owned"},
		"a stranger that was recorded":      {destroyModel, server, all(serverGone, mark(twin, stranger), func(f *fixture) { f.Plan.Record.Holds[twin] = true }), "not-owned"},
		"a late instance":                   {destroyModel, server, late, "yes"},
		"a late instance, unapproved":       {destroyModel, server, all(late, shrink), "not-in-plan"},
		"a late instance with an agent":     {destroyModel, server, all(late, record(func(r *Record) { r.Machines["1"] = Machine{twin, true} })), "not-in-plan"},
		"a late instance, still booting":    {destroyModel, server, all(late, record(func(r *Record) { r.Machines = map[string]Machine{"0": {server, true}, "1": {twin, false}} })), "yes"},
		"a late instance's kept disk":       {destroyModel, server, all(late, state(twin, cloud.Deleting), relink(twin, to(cloud.TakesAlong, data)), mark(data, stranger)), "holds-kept"},
		"released storage":                  {destroyModel, server, release, "yes"},
		"released, but not to be kept":      {destroyModel, server, all(release, func(f *fixture) { f.policy.KeepStorage = false }), "released"},
		"released, to a Juju that ignores":  {destroyModel, server, all(release, record(func(r *Record) { r.IgnoresRelease = true })), "not-in-plan"},
		"a released instance":               {destroyModel, server, all(release, mark(twin, ""), holds(twin)), "released"},
		"storage not yet released":          {destroyModel, server, all(serverGone, keepStorage), "not-in-plan"},
		"a drop over leftovers":             {dropRecord, server, serverGone, "in-use"},
		"a drop over released storage":      {dropRecord, server, all(release, remove(group)), "yes"},

		"a ghost":                     {removeGhost, server, all(serverGone, holds(data), protect(group), holds(group)), "yes"},
		"a ghost, by an old record":   {removeGhost, server, all(serverGone, after(Window)), "+record"},
		"a ghost, by part of one":     {removeGhost, server, all(serverGone, record(func(r *Record) { r.Whole = false })), "unread+record"},
		"a ghost, instances unread":   {removeGhost, server, all(serverGone, unlisted(cloud.Instance)), "unread+region"},
		"a ghost, not asked for":      {removeGhost, server, all(serverGone, include()), "not-included"},
		"a ghost that is back":        {removeGhost, server, all(), "alive"},
		"a ghost with a new instance": {removeGhost, server, all(serverGone, record(func(r *Record) { r.Machines["0"] = Machine{Instance: twin} })), "alive"},
		"no such machine":             {removeGhost, server, all(serverGone, func(f *fixture) { f.Arg = "7" }), "alive"},
		"a ghost's kept storage":      {removeGhost, server, all(serverGone, holds(data), protect(data)), "protected"},
		"an unrecorded kept volume":   {removeGhost, server, all(serverGone, protect(data)), "yes"},
	}
	for _, op := range []string{removeOffer, destroyModel, removeMachine, removeConsumed, dropRecord} {
		scenes[op] = scene{op, server, all(serverGone, remove(data, group)), "yes"}
		scenes[op+", with an agent up"] = scene{op, server, all(), "in-use"}
		scenes[op+", blocked"] = scene{op, server, all(serverGone, record(func(r *Record) { r.Blocks = []string{"all"} })), "blocked"}
	}
	wantVerdicts(t, scenes)
}

func TestAVerdictNamesTheProofsThatTheChangeErases(t *testing.T) {
	recorded := func(ref cloud.Ref) step {
		return all(unmark(ref), replan, holds(ref), func(f *fixture) { f.Plan.Record.Holds[ref] = true })
	}
	for name, c := range map[string]struct {
		scene
		want []string
	}{
		"a server":                    {scene{Delete, server, all(), ""}, []string{"address address port", "disk instance server", "port instance server", "trunk instance port"}},
		"the user's port":             {scene{Delete, server, all(rename(port, "mine"), unplanned(port)), ""}, []string{"disk instance server"}},
		"a stranger's copy":           {scene{Delete, data, mark(snapshot, stranger), ""}, nil},
		"an unlock":                   {scene{"unlock", server, all(), ""}, nil},
		"a disk that says it is free": {scene{Delete, server, relink(disk, nil), ""}, []string{"address address port", "port instance server", "trunk instance port"}},
		"a recorded volume":           {scene{Delete, data, recorded(data), ""}, []string{"data record ", "snapshot snapshot data"}},
		"a tagged one":                {scene{Delete, data, all(recorded(data), mark(data, model), replan), ""}, []string{"snapshot snapshot data"}},
		"Juju's record":               {scene{destroyModel, server, all(recorded(data), serverGone), ""}, []string{"data record "}},
	} {
		f := newFixture(c.op, c.subject)
		c.step(f)
		var got []string
		for _, link := range f.check().Erases {
			got = append(got, link.ID+" "+link.Evidence+" "+link.Via.ID)
			if link.Indirect != (link.Via == port) {
				t.Errorf("%s: %+v", name, link)
			}
		}
		if slices.Sort(got); !cmp.Equal(got, c.want) {
			t.Errorf("%s erases %q, want %q", name, got, c.want)
		}
	}
}

func TestALateRescueIsToldWithoutBeingNoted(t *testing.T) {
	indirect := func(l *Link) { l.Indirect = true }
	for name, c := range map[string]struct {
		link func(*Link)
		then step
		want bool
	}{
		"off its port":      {indirect, relink(address, nil), true},
		"in place":          {indirect, all(), false},
		"its port has gone": {indirect, all(relink(address, nil), hide(port)), false},
		"merely planned":    {func(l *Link) { l.Indirect, l.Tentative = true, true }, relink(address, nil), false},
	} {
		f := newFixture(Delete, address)
		remember(address, port, c.link)(f)
		f.check()
		c.then(f)
		if got := f.Region.ShowsLateRescue(f.listing()); got != c.want || len(f.Region.remembered) != 1 {
			t.Errorf("%s: got %t, with the links %v", name, got, f.Region.remembered)
		}
	}
}
