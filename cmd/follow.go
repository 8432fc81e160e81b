package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju"
)

// follower settles where one target's command works: where the settings say, or
// else where its controllers' models are.
type follower struct {
	*wiring
	t           config.Target
	controllers []*juju.Controller
	// asks is false where only the client's files may tell of the controllers.
	asks bool
	// usual is the type of cloud that the settings and the environment alone lead to, if
	// they do. If not, unusual says why.
	usual   string
	unusual error
	// named means that the command is only for models that the controllers list.
	named bool
	// usualIsMeant means that whoever set up the environment may expect reaper to keep to its cloud.
	usualIsMeant bool
}

// newFollower fails at once where there is nothing to follow, and no cloud either.
func (w *wiring) newFollower(t config.Target, consulted []*juju.Controller) (*follower, error) {
	f := &follower{wiring: w, t: t, controllers: consulted, asks: len(consulted) > 0}
	f.usual, f.unusual = w.usualCloud(t)
	if _, open := errors.AsType[noOneCloud](f.unusual); f.unusual != nil && !open {
		return nil, f.unusual
	}
	if !f.asks {
		f.controllers = f.unaskedControllers()
	}
	if len(f.controllers) == 0 && f.unusual != nil {
		return nil, f.unusual
	}
	return f, nil
}

// unaskedControllers returns those whose own cloud a command covers although it asks none. So the
// kill with --no-juju, which is advised for a dead controller, looks where the first one did.
func (f *follower) unaskedControllers() (controllers []*juju.Controller) {
	names := slices.Clone(f.selection.allOf)
	for _, ref := range f.selection.models {
		if ref.Controller != "" {
			names = list.AppendNew(names, ref.Controller)
		}
	}
	byUUID := slices.ContainsFunc(f.selection.models, func(ref plan.ModelRef) bool { return ref.UUID != "" })
	if len(names) == 0 && (byUUID || f.usual == "" || f.t.Cloud != "") {
		defaults, _ := f.defaultControllers() // with none to ask, a damaged client stops nothing
		for _, want := range defaults {
			names = append(names, want.name)
		}
	}
	for _, name := range f.expandAll(names) {
		if controller, err := f.controller(name); err == nil {
			controllers = append(controllers, controller)
		}
	}
	return controllers
}

func (f *follower) uuids() (uuids []string) {
	for _, c := range f.controllers {
		uuids = append(uuids, c.UUID())
	}
	return uuids
}

// cover signs in.
func (f *follower) cover(ctx context.Context) (reaper.Coverage, error) {
	namesCredentials := f.t.NamesCredentials()
	chosen := f.t.Cloud != "" || namesCredentials
	if !chosen && !f.keepsToEnvironment(ctx) {
		return f.follow(ctx, f.unusual)
	}
	coverage, err := f.stay(ctx)
	// A type of cloud alone leaves the rest open.
	leftOpen := cloud.CodeOf(err) == cloud.NoCredentials || cloud.CodeOf(err) == cloud.NoRegion
	if !leftOpen || namesCredentials {
		return coverage, err
	}
	if f.lacksTarget(f.t) {
		return coverage, fmt.Errorf("%w; or %s", err, f.targetHint())
	}
	f.usual = ""
	return f.follow(ctx, err)
}

// keepsToEnvironment reports whether the config file has another target, and this one a place of its own.
// The controller would lead into the other's, without its protections.
func (f *follower) keepsToEnvironment(ctx context.Context) bool {
	hasOtherTarget := slices.ContainsFunc(f.cfg.Defined, func(name string) bool { return name != f.t.Name })
	if !hasOtherTarget || f.usual == "" {
		return false
	}
	return !adapters[f.usual].incidental || f.meansUsual(f.askForSites(ctx).sites)
}

// meansUsual reports whether the environment's cloud was set up with reaper in mind.
// LXD is on many machines whose controllers do not use it.
func (f *follower) meansUsual(sites []site) bool {
	if f.usual == "" {
		return false
	}
	return !adapters[f.usual].incidental || slices.ContainsFunc(sites, func(s site) bool { return s.kind() == f.usual })
}

// stay covers only what the settings and the environment name.
func (f *follower) stay(ctx context.Context) (reaper.Coverage, error) {
	in, err := f.signInAsSet(ctx)
	if err != nil {
		return reaper.Coverage{}, err
	}
	beyond := func(ctx context.Context) ([]reaper.Area, []reaper.Gap) {
		if !f.asks || !f.mayHaveOtherRegions(in) {
			return f.otherRegions(ctx, in)
		}
		known := f.askForSites(ctx)
		in.sites = slices.DeleteFunc(known.sites, func(s site) bool { return !in.isAt(s) })
		areas, gaps := f.otherRegions(ctx, in)
		// The survey tells of a controller that is silent.
		return areas, append(gaps, slices.DeleteFunc(known.gaps, func(gap reaper.Gap) bool { return gap.Silent != "" })...)
	}
	return reaper.Coverage{Areas: f.areasOf(in), Beyond: beyond, Chosen: true}, nil
}

// follow covers each cloud of the controllers. Where they have none that reaper can
// look at, it stays, unless there is an error that says why it cannot.
func (f *follower) follow(ctx context.Context, cannotStay error) (reaper.Coverage, error) {
	known := f.askForSites(ctx)
	sites := f.narrow(known.sites)
	f.usualIsMeant = f.meansUsual(known.sites)
	if len(sites) == 0 && cannotStay != nil {
		return reaper.Coverage{}, cannotStay
	}
	if len(sites) == 0 {
		return f.stay(ctx)
	}
	if own := f.ofNamedModels(sites); len(own) > 0 {
		sites = own
		f.named = true
		known.gaps = nil
	}
	entered, gaps := f.enterAll(ctx, sites)
	if len(entered) == 0 {
		return reaper.Coverage{}, errorOf(gaps)
	}
	coverage := reaper.Coverage{Gaps: append(gaps, known.gaps...)}

	// A pin keeps the command to that account. One that fits none is refused in the run.
	var aside []reaper.Area
	coverage.Chosen = slices.ContainsFunc(entered, f.isPinned)
	for _, in := range entered {
		for _, area := range f.areasOf(in) {
			if coverage.Chosen && !f.isPinnedIn(in, area.Scope().Region) {
				aside = append(aside, area)
				coverage.PassedOver = append(coverage.PassedOver, area.Scope())
			} else {
				coverage.Areas = append(coverage.Areas, area)
			}
		}
	}
	if f.named {
		return coverage, nil
	}
	coverage.Beyond = func(ctx context.Context) ([]reaper.Area, []reaper.Gap) {
		areas := slices.Clone(aside)
		spare, gaps := f.bySpareCredentials(ctx, entered)
		for _, in := range spare {
			areas = append(areas, f.areasOf(in)...)
		}
		for _, in := range slices.Concat(entered, spare) {
			more, unreached := f.otherRegions(ctx, in)
			areas = append(areas, more...)
			gaps = append(gaps, unreached...)
		}
		return areas, gaps
	}
	return coverage, nil
}

func (f *follower) isPinned(in *signIn) bool {
	return slices.ContainsFunc(regionsOf(in.providers), func(region string) bool { return f.isPinnedIn(in, region) })
}

func (f *follower) isPinnedIn(in *signIn, region string) bool {
	return strings.EqualFold(in.accountIn(region), f.t.Policy.Account)
}

// enterAll signs in to each site, and to the environment's own cloud if that may matter.
func (f *follower) enterAll(ctx context.Context, sites []site) (entered []*signIn, gaps []reaper.Gap) {
	for _, s := range sites {
		ins, err := f.enter(ctx, s)
		entered = append(entered, ins...)
		if err != nil {
			// With none to ask, the current controller's cloud is only a guess beside the environment's.
			isGuess := !f.asks && f.usual != "" && len(f.selection.allOf) == 0
			gaps = append(gaps, reaper.Gap{Detail: fmt.Sprintf("%s cannot be searched: %v", s, err),
				InUse: len(s.models) > 0 && !isGuess, InAccount: slices.ContainsFunc(ins, f.isPinned)})
		}
	}
	covered := slices.ContainsFunc(entered, func(in *signIn) bool { return in.kind == f.usual && in.credential == "" })
	if f.usual == "" || covered || !f.mayMeanStrangers() {
		return entered, gaps
	}
	in, err := f.signInAsSet(ctx)
	if err == nil {
		return slices.Insert(entered, 0, in), gaps
	}
	told := slices.ContainsFunc(gaps, func(gap reaper.Gap) bool { return gap.InUse }) && len(entered) == 0
	if !told && !adapters[f.usual].incidental {
		gaps = append(gaps, reaper.Gap{InUse: !f.asks, Detail: "the environment's cloud cannot be searched: " + err.Error()})
	}
	return entered, gaps
}

// mayMeanStrangers reports whether the command may be for a model that none of the controllers
// has had. The environment is then all that tells where such a one is.
func (f *follower) mayMeanStrangers() bool {
	if f.named {
		return false
	}
	byUUID := slices.ContainsFunc(f.selection.models, func(ref plan.ModelRef) bool { return ref.UUID != "" })
	bySelection := byUUID || len(f.selection.tags) > 0 || f.saved != nil
	byPolicy := f.t.Policy.Expires() || len(f.t.Policy.DeadControllers) > 0
	return !f.asks || bySelection || byPolicy || len(f.t.Records) > 0
}

func errorOf(gaps []reaper.Gap) error {
	var details []string
	for _, gap := range gaps {
		details = append(details, gap.Detail)
	}
	return errors.New(strings.Join(details, "; and "))
}

// areasOf marks each region that only the controllers have led to.
func (f *follower) areasOf(in *signIn) (areas []reaper.Area) {
	for _, provider := range in.providers {
		scope := provider.Scope()
		area := reaper.Area{Provider: provider, Credential: in.credential, OtherProject: scope.Account != in.accountIn(scope.Region)}
		if !slices.Contains(in.usualRegions, scope.Region) {
			area.FollowedFor = f.uuids()
			area.Widens = f.usualIsMeant
			area.OtherRegion = len(in.usualRegions) > 0
		}
		areas = append(areas, area)
	}
	return areas
}

func (f *follower) mayHaveOtherRegions(in *signIn) bool {
	return adapters[in.kind].regional && len(f.t.Regions) == 0
}

// otherRegions signs in to the regions of a sign-in's sites that it leaves out. A default
// region is nobody's choice, so where no site tells its regions that is every other one.
func (f *follower) otherRegions(ctx context.Context, in *signIn) (areas []reaper.Area, gaps []reaper.Gap) {
	var left, used []string
	for _, s := range in.sites {
		left = append(left, s.regions()...)
		used = append(used, s.usedRegions()...)
	}
	left = slices.DeleteFunc(left, func(name string) bool { return hasRegion(regionsOf(in.providers), name) })
	unguided := len(in.sites) == 0 || slices.ContainsFunc(in.sites, func(s site) bool { return len(s.Definition.Regions) == 0 })
	if (len(left) == 0 && !unguided) || !f.mayHaveOtherRegions(in) {
		return nil, nil
	}
	// Juju knows of regions that an account has never opted into.
	providers, err := in.connect(ctx, []string{config.All})
	if err != nil {
		return nil, []reaper.Gap{{Detail: fmt.Sprintf("the other regions of %s cannot be searched: %v; say where to look with --region", adapters[in.kind].title, err)}}
	}
	for _, provider := range providers {
		if region := provider.Scope().Region; unguided || hasRegion(left, region) {
			areas = append(areas, reaper.Area{Provider: provider, Credential: in.credential, Unused: !hasRegion(used, region)})
		}
	}
	return areas, nil
}
