package cmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/reaper"
)

// Ages are judged by the cloud's clock, but AWS refuses a skewed signature.
const (
	noticeableSkew = time.Minute
	harmfulSkew    = 5 * time.Minute
)

// cloudExams comes after recordExams, which opens the controllers.
func (w *wiring) cloudExams(t config.Target) []exam {
	f, err := w.newFollower(t, w.consulted[t.Name])
	if err != nil {
		return []exam{settled(failed("cloud", err.Error(), "source an openrc, or pass --os-cloud, --profile or --juju-credential; with both clouds configured, add --cloud"))}
	}
	return []exam{func(ctx context.Context) []view.Check {
		const cure = "check the credentials, the endpoint and the region; --debug shows each request"
		coverage, err := f.cover(ctx)
		if err != nil {
			return []view.Check{failed("sign-in", err.Error(), cure)}
		}
		exams := f.areaExams(coverage.Areas)
		for _, gap := range coverage.Gaps {
			if gap.Silent != "" {
				continue // the controller's own check tells
			}
			if gap.InUse && (gap.InAccount || !coverage.Chosen) {
				exams = append(exams, settled(failed("sign-in", gap.Detail, cure)))
			} else {
				exams = append(exams, settled(warned("sign-in", gap.Detail, "until then, leaks there are not looked for")))
			}
		}
		for _, scope := range slices.CompactFunc(coverage.PassedOver, func(a, b cloud.Scope) bool { return a.Account == b.Account }) {
			exams = append(exams, settled(warned("account", fmt.Sprintf("the controller also uses %s %s, which %s leaves out, so no sweep looks there", scope.Cloud, scope.Account, t.Sources["account"]),
				"give each cloud a target in the config file, and pass --target all")))
		}
		if f.asks {
			exams = append(exams, func(ctx context.Context) []view.Check { return f.checkSameCloud(ctx, coverage.Areas) })
		}
		return together(exams)(ctx)
	}}
}

func (f *follower) areaExams(areas []reaper.Area) (exams []exam) {
	for i, area := range areas {
		scope := area.Scope()
		if i == 0 || scope.Account != areas[i-1].Scope().Account {
			exams = append(exams, settled(f.checkCloud(area), checkAccount(f.t, scope)))
		}
		source := "the credentials"
		if len(area.FollowedFor) > 0 {
			source = "the controller"
		}
		exams = append(exams, prefixed(scope.Region, []exam{func(ctx context.Context) []view.Check {
			return checkRegion(ctx, area.Provider, cmp.Or(f.t.Sources["region"], source))
		}}))
	}
	return exams
}

func (f *follower) checkCloud(area reaper.Area) view.Check {
	kind := area.Scope().Cloud
	source := cmp.Or(f.t.Sources["cloud"], f.t.Sources["juju-credential"])
	if source == "" && len(area.FollowedFor) == 0 {
		return passed("cloud", kind+" (the only one configured)")
	}
	source = cmp.Or(source, "the controller")
	if area.Credential != "" {
		source += ", with the Juju client's credential " + area.Credential
	}
	return passed("cloud", fmt.Sprintf("%s (from %s)", kind, source))
}

// checkSameCloud fails where every command would find nothing of the controllers' models, and a sweep no orphan.
func (f *follower) checkSameCloud(ctx context.Context, areas []reaper.Area) []view.Check {
	sites := f.askForSites(ctx).sites
	if len(sites) == 0 {
		return nil
	}
	for _, area := range areas {
		in := &signIn{kind: area.Scope().Cloud, credential: area.Credential, providers: []cloud.Provider{area.Provider}}
		if slices.ContainsFunc(sites, in.isAt) || slices.ContainsFunc(sites, func(s site) bool { return in.shows(ctx, s) }) {
			return nil
		}
	}
	return []view.Check{failed("cloud", fmt.Sprintf("the credentials are for another cloud than %s", strings.TrimSpace(sites[0].String()+" "+sites[0].Definition.Endpoint)),
		"drop the setting that names them, or choose that cloud's controller with -c, or pass --no-juju")}
}

func checkAccount(t config.Target, scope cloud.Scope) view.Check {
	account := strings.TrimSpace(scope.AccountName + " " + scope.Account)
	switch t.Policy.Account {
	case "":
		return passed("account", account+" (with --account, any other would be refused)")
	case scope.Account:
		return passed("account", fmt.Sprintf("%s (as %s requires)", account, t.Sources["account"]))
	}
	return failed("account", fmt.Sprintf("the credentials are for %s, but %s requires %s", account, t.Sources["account"], t.Policy.Account),
		"use that account's credentials, or correct that setting")
}

func checkRegion(ctx context.Context, provider cloud.Provider, regionSource string) []view.Check {
	before := time.Now()
	diagnosis := provider.Diagnose(ctx)
	clock := checkClock(diagnosis.Clock, before, time.Now())
	checks := []view.Check{passed("sign-in", fmt.Sprintf("%s (region from %s)", diagnosis.Source, regionSource))}
	checks = append(checks, checkListing(provider.Inventory(ctx))...)
	if lister, ok := provider.(cloud.WorkloadLister); ok {
		checks = append(checks, checkWorkload(ctx, lister)...)
	}
	return append(append(checks, checkPermissions(diagnosis.Permissions)...), clock)
}

func checkListing(inventory cloud.Inventory) []view.Check {
	var checks []view.Check
	for _, kind := range cloud.Kinds() {
		if err := inventory.Unread[kind]; err != nil {
			cure := "check the service, and try again; --debug shows each request"
			if cloud.ClassOf(err) == cloud.Forbidden {
				cure = "grant these credentials the right to list them"
			}
			checks = append(checks, failed("list "+string(kind), err.Error(), cure))
		}
	}
	if len(checks) == 0 {
		return []view.Check{passed("list", fmt.Sprintf("every kind; %d resources", len(inventory.Resources)))}
	}
	return checks
}

// checkWorkload only warns, since only a model with a cluster, or an --include word, needs these kinds.
func checkWorkload(ctx context.Context, lister cloud.WorkloadLister) []view.Check {
	kinds := slices.DeleteFunc(cloud.Kinds(), func(kind cloud.Kind) bool { return !kind.OfWorkload() })
	var checks []view.Check
	for _, glance := range []bool{false, true} {
		unread := lister.ListWorkload(ctx, kinds, glance).Unread
		for _, kind := range kinds {
			if err := unread[kind]; err != nil && !slices.ContainsFunc(checks, func(c view.Check) bool { return c.Detail == err.Error() }) {
				checks = append(checks, warned("list "+string(kind), err.Error(), "until that is mended, reaper cannot see what a workload made, and fails on a model with a cluster"))
			}
		}
	}
	return checks
}

// checkPermissions only warns, since plan and status need no more than to list.
func checkPermissions(permissions []cloud.Permission) []view.Check {
	var allowed, unknown []string
	var checks []view.Check
	for _, p := range permissions {
		switch {
		case !p.Known:
			unknown = append(unknown, string(p.Kind))
		case p.Allowed:
			allowed = append(allowed, string(p.Kind))
		default:
			checks = append(checks, warned("delete "+string(p.Kind), "not allowed, so kill and sweep would leave them", p.Detail))
		}
	}
	if len(allowed) > 0 {
		checks = append(checks, passed("delete", strings.Join(allowed, ", ")))
	}
	if len(unknown) > 0 {
		checks = append(checks, warned("delete", "only a delete would tell for: "+strings.Join(unknown, ", "), "a kill names each delete that is refused"))
	}
	return checks
}

// checkClock takes the cloud's time, as read at some moment from before to after.
func checkClock(theirs, before, after time.Time) view.Check {
	const cure = "synchronise this machine's clock: AWS needs that, and ages go by it where the cloud tells no time"
	if theirs.IsZero() {
		return warned("clock", "the cloud did not tell its time", cure)
	}
	skew := max(before.Sub(theirs), theirs.Sub(after)).Round(time.Second)
	detail := text.FormatDuration(skew) + " away from the cloud's"
	switch {
	case skew > harmfulSkew:
		return failed("clock", detail, cure)
	case skew > noticeableSkew:
		return warned("clock", detail, cure)
	}
	return passed("clock", "agrees with the cloud's")
}
