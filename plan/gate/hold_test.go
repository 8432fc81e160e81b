package gate

import (
	"strconv"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	day       = 24 * time.Hour
	putTags   = string(cloud.PutTags)
	dropTags  = string(cloud.RemoveTags)
	aWeekHold = "until=2026-03-10T12:00:00Z;by=alice"
)

func stamp(ago time.Duration) string { return start.Add(-ago).Format(time.RFC3339) }

func hold(ref cloud.Ref, value string) step { return tag(ref, "reaper-hold", value) }

func notice(ago time.Duration) string { return "at=" + stamp(ago) + ";due=" + stamp(ago-time.Hour) }

func announced(ref cloud.Ref, ago time.Duration) step { return tag(ref, "reaper-due", notice(ago)) }

func born(ref cloud.Ref, ago time.Duration) step {
	return set(ref, func(r *cloud.Resource) { r.Created = start.Add(-ago) })
}

func policy(change func(*Policy)) step { return func(f *fixture) { change(&f.policy) } }

func changing(key, value string) step {
	return func(f *fixture) { f.Tags = map[string]string{key: value} }
}

func begun(f *fixture) { f.Plan.Begun = true }

var (
	// expired is a model of ten days, with a tag that gives it four hours.
	expired = all(grounds(Expired), policy(func(p *Policy) { p.TTLTags = true }), tag(server, "reaper-ttl", "4h"),
		born(server, 10*day), born(disk, 10*day), born(data, 10*day), replan)
	withGrace = all(expired, policy(func(p *Policy) { p.Grace = day }))
	byKeep    = policy(func(p *Policy) { p.SetsHolds = true })
)

func TestAHoldAnywhereInAModelStopsEveryChange(t *testing.T) {
	const controller = stranger
	held, noGroups := hold(group, aWeekHold), all(hide(group), unlisted(cloud.SecurityGroup))
	controls := func(f *fixture) { f.Plan.Hosts = controller }
	hosted := func(by string) step {
		return all(mark(twin, stranger), tag(twin, "juju-controller-uuid", by), hold(twin, aWeekHold))
	}
	full := func(f *fixture) {
		for i := range mostTags {
			tag(data, strconv.Itoa(i), "")(f)
		}
	}
	elsewhere := func(f *fixture) { f.Record.Region, f.Plan.Takes = "two", nil }
	listedLongAgo := func(f *fixture) { f.Region = NewRegion(f.listing(), start.Add(-Window), nil, nil) }
	wantVerdicts(t, map[string]scene{
		"a delete":                 {Delete, data, held, "held"},
		"an instance's":            {Delete, server, held, "held"},
		"a release":                {string(cloud.SetTags), data, held, "held"},
		"an unlock":                {string(cloud.Unlock), server, held, "held"},
		"a duplicate's":            {Delete, server, all(withTwin, held), "held"},
		"a destroy":                {destroyModel, cloud.Ref{}, all(serverGone, held), "held"},
		"a ghost's removal":        {removeGhost, cloud.Ref{}, all(serverGone, held), "held"},
		"once deletes have gone":   {Delete, data, all(expired, begun, held), "held"},
		"one that is garbled":      {Delete, data, hold(group, "until=monday"), "held"},
		"the longer of two":        {Delete, data, all(held, hold(server, "until="+stamp(day))), "held"},
		"one that has ended":       {Delete, data, hold(group, "until="+stamp(time.Second)), "yes"},
		"by the cloud's clock":     {Delete, data, all(held, func(f *fixture) { f.CloudTime = start.Add(8 * day) }), "yes"},
		"another model's":          {Delete, data, all(mark(twin, stranger), hold(twin, aWeekHold)), "yes"},
		"on an old listing":        {string(cloud.SetTags), data, all(after(Window), polled), "+region"},
		"what would show none":     {Delete, data, all(unmark(data), replan, remember(data, cloud.Ref{}, vouched), after(Window), polled), "+region"},
		"what would show one":      {Delete, data, all(after(Window), polled), "yes"},
		"what may have refused it": {Delete, data, all(after(Window), state(data, cloud.Down), polled), "+region"},
		"what has no room for it":  {Delete, data, all(after(Window), full, polled), "+region"},
		"and does":                 {Delete, data, all(after(Window), func(f *fixture) { f.check() }, hold(data, aWeekHold), polled), "held"},
		"an old expiry":            {Delete, data, all(expired, after(Window), polled), "+region"},
		"an old controller":        {Delete, data, all(controls, after(Window), polled), "+region"},
		"where none could show":    {Delete, port, all(serverGone, remember(port, server, vouched), hide(data), hide(group), unlisted(cloud.Volume)), "unread+region"},
		"where a volume would":     {Delete, data, all(serverGone, hide(group), unlisted(cloud.Instance)), "yes"},
		"where the first would":    {Delete, data, noGroups, "yes"},
		"a later machine":          {Delete, data, all(noGroups, rename(server, "juju-7e41c9-shop-1"), replan), "unread+region"},
		"a broken first machine":   {Delete, data, all(noGroups, state(server, cloud.Down)), "unread+region"},
		"some groups are shown":    {Delete, data, all(serverGone, unlisted(cloud.SecurityGroup)), "yes"},
		"this run deleted those":   {Delete, data, all(noGroups, serverGone, begun), "yes"},
		"only ports are left":      {Delete, port, all(serverGone, remember(port, server, vouched), hide(data), hide(group), unlisted(cloud.Snapshot)), "yes"},
		"a hosted model's":         {Delete, data, all(controls, hosted(controller)), "held"},
		"a hosted one that ended":  {Delete, data, all(controls, hosted(controller), hold(twin, "until="+stamp(day))), "yes"},
		"another controller's":     {Delete, data, all(controls, hosted(model)), "yes"},
		"not a controller":         {Delete, data, all(hosted("")), "yes"},
		"seen from elsewhere":      {Heed, cloud.Ref{}, held, "held"},
		"none, from elsewhere":     {Heed, cloud.Ref{}, all(), "yes"},
		"a hosted one elsewhere":   {Heed, cloud.Ref{}, all(elsewhere, controls, hosted(controller)), "held"},
		"not its region":           {destroyModel, cloud.Ref{}, all(expired, elsewhere, held, hide(server), hide(data), hide(group), unlisted(cloud.Volume), listedLongAgo), "yes"},
		"after a failed read": {Delete, data, all(held, polled, hide(group), unlisted(cloud.SecurityGroup),
			func(f *fixture) { f.Region.NoteListing(f.listing(), start) }), "held"},
	})
}

func TestTheGateProvesAnExpiryItself(t *testing.T) {
	byPolicy := policy(func(p *Policy) { p.TTL, p.Match = 30*day, []string{"sh*"} })
	resumed := func(f *fixture) { f.Plan.Resumed = true }
	spent := all(serverGone, remove(data), replan)
	bare := all(remember(port, server, vouched), remove(group), spent)
	wantVerdicts(t, map[string]scene{
		"by its tag":                {Delete, data, expired, "yes"},
		"without --ttl-tags":        {Delete, data, all(expired, policy(func(p *Policy) { p.TTLTags = false })), "alive"},
		"a longer tag":              {Delete, data, all(expired, tag(group, "reaper-ttl", "2w")), "alive"},
		"a longer policy":           {Delete, data, all(expired, byPolicy), "alive"},
		"an unreadable tag":         {Delete, data, all(expired, tag(group, "reaper-ttl", "4 hours")), "alive"},
		"a machine with no tag":     {Delete, data, all(expired, mark(twin, model), born(twin, 10*day)), "alive"},
		"new activity":              {Delete, data, all(expired, born(group, time.Minute)), "alive"},
		"an unknown age":            {Delete, data, all(expired, set(data, func(r *cloud.Resource) { r.Created = time.Time{} })), "alive"},
		"an unread kind":            {Delete, data, all(expired, unlisted(cloud.SecurityGroup)), "unread+region"},
		"a protected instance":      {Delete, data, all(expired, protect(server)), "protected"},
		"a locked instance":         {Delete, data, all(expired, lock(server, cloud.Locked)), "protected"},
		"what lands late":           {Delete, data, all(expired, begun, born(group, time.Minute)), "yes"},
		"a call to Juju":            {destroyModel, cloud.Ref{}, all(expired, serverGone, born(group, time.Minute)), "alive"},
		"a journal, with machines":  {Delete, data, all(withGrace, resumed), "grace"},
		"a journal, and new use":    {Delete, data, all(expired, resumed, born(group, time.Minute)), "alive"},
		"a journal, and a group":    {Delete, group, all(expired, spent, resumed), "yes"},
		"a group with no journal":   {Delete, group, all(expired, spent), "alive"},
		"a group with no mark":      {Delete, group, all(withGrace, spent, resumed), "grace"},
		"nothing to bear a mark":    {Delete, port, all(withGrace, bare, resumed), "yes"},
		"nor a journal":             {Delete, port, all(withGrace, bare, born(port, 40*day), byPolicy), "grace"},
		"the mark has been deleted": {Delete, data, all(withGrace, begun), "yes"},
		"a later time was named":    {Delete, data, all(expired, announced(group, time.Minute)), "grace"},
		"under a shorter TTL":       {Delete, data, all(expired, tag(group, "reaper-due", "at="+stamp(10*day)+";due="+stamp(-time.Hour))), "grace"},
		"no notice":                 {Delete, data, withGrace, "grace"},
		"a notice, and the grace":   {Delete, data, all(withGrace, announced(group, day)), "yes"},
		"a notice too recent":       {Delete, data, all(withGrace, announced(group, day-time.Second)), "grace"},
		"a later one beside it":     {Delete, data, all(withGrace, announced(group, 2*day), announced(server, time.Hour)), "grace"},
		"a garbled one beside it":   {Delete, data, all(withGrace, announced(group, 2*day), tag(server, "reaper-due", "soon")), "grace"},
		"activity since the notice": {Delete, data, all(withGrace, announced(group, 3*day), born(group, 2*day)), "grace"},
		"a hold since the notice":   {Delete, data, all(withGrace, announced(group, 3*day), hold(server, "until="+stamp(2*day))), "grace"},
	})
}

func TestOnlyReapersOwnTagsChangeAndOnlyOnTheModelsOwn(t *testing.T) {
	holding, marking := changing("reaper-hold", aWeekHold), changing("reaper-due", notice(0))
	claiming, protectedModel := changing("reaper-claim", "by=a"), policy(func(p *Policy) { p.Protect = []string{"sh*"} })
	wantVerdicts(t, map[string]scene{
		"a hold":                   {putTags, server, all(byKeep, holding), "yes"},
		"lifting one":              {dropTags, group, all(byKeep, holding, hold(group, aWeekHold)), "yes"},
		"a sweep lifting one":      {dropTags, group, all(expired, holding), "refused"},
		"Juju's tag":               {dropTags, server, all(byKeep, changing("juju-model-uuid", "")), "refused"},
		"a protection":             {putTags, server, all(byKeep, changing("reaper-keep", "false")), "refused"},
		"two at once":              {putTags, server, all(byKeep, holding, func(f *fixture) { f.Tags["permanent"] = "no" }), "refused"},
		"on another model's":       {putTags, data, all(byKeep, holding, mark(data, stranger)), "not-owned"},
		"on what has no mark":      {putTags, disk, all(byKeep, holding), "not-owned"},
		"on an old listing":        {putTags, server, all(byKeep, holding, after(Window)), "+region"},
		"a mark":                   {putTags, server, all(withGrace, marking), "yes"},
		"a backdated mark":         {putTags, server, all(withGrace, changing("reaper-due", notice(day))), "refused"},
		"a mark before it is due":  {putTags, server, all(withGrace, marking, born(group, time.Minute)), "alive"},
		"a mark on a held model":   {putTags, server, all(withGrace, marking, hold(group, aWeekHold)), "held"},
		"a garbled mark":           {putTags, server, all(withGrace, changing("reaper-due", "at="+stamp(0))), "refused"},
		"a mark beside its twin":   {putTags, server, all(withGrace, marking, announced(group, 0)), "yes"},
		"a mark despite --protect": {putTags, server, all(withGrace, marking, protectedModel), "protected"},
		"a sweep placing a hold":   {putTags, server, all(withGrace, changing("reaper-hold", aWeekHold)), "refused"},
		"clearing any mark":        {dropTags, data, all(marking, protect(data)), "yes"},
		"a claim":                  {putTags, server, claiming, "yes"},
		"a claim despite that":     {putTags, server, all(claiming, protectedModel), "protected"},
		"a sweep's other tag":      {dropTags, server, changing("reaper-keep", ""), "refused"},
		"on what has gone":         {putTags, data, all(byKeep, holding, remove(data)), "not-owned"},
		"a mark on protected data": {putTags, data, all(withGrace, marking, protect(data)), "protected"},
	})
}
