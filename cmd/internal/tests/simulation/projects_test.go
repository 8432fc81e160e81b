package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// landlord is an administrator's OpenStack, with models in several projects and two regions.
type landlord struct {
	*estate
	lodgers []*lodger
	// own are the users' own volumes.
	own []belonging
	// The rest is the command. borrows means that only the Juju client has credentials.
	verb                          string
	allProjects, asksAll, borrows bool
	cap                           int
}

// lodger is a model in one project, and the truth about it.
type lodger struct {
	fixture.Model
	home    *seat
	project int
	region  string
	alive   bool
	// guard is what keeps it from every command, if anything.
	guard string
	young bool
	parts []belonging
}

type belonging struct {
	cloud.Ref
	region *sim.Region
}

func (b belonging) exists() bool {
	_, found := b.region.Get(b.Ref)
	return found
}

const (
	sweepOrphans = "sweep"
	sweepByTTL   = "sweep --ttl"
	killByGlob   = "kill"
	// inTwoProjects is a guard only against a command that sees both.
	inTwoProjects = "it has a volume in another project"
)

func TestProjects(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	covered := coverage{}
	// Fewer than this do not meet every kind of scene.
	const leastSeeds = 34
	for seed := *firstSeed; seed < *firstSeed+max(estateSeeds(), min(*seedCount, leastSeeds)); seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newLandlord(t, seed, covered).play() })
		})
	}
	t.Log(covered)
	for _, category := range []string{"went: from another project", "went: from a followed region", "went: of the second controller", "spared: it is held"} {
		if *seedCount >= defaultSeeds && covered[category] == 0 {
			t.Errorf("no seed covered %q", category)
		}
	}
}

func newLandlord(t *testing.T, seed uint64, covered coverage) *landlord {
	w := &world{t: t, seed: seed, covered: covered, random: rand.New(rand.NewPCG(seed, 0x1a2d))}
	l := &landlord{estate: &estate{world: w}}
	w.cloudOptions = sim.Options{
		Seed: seed, Admin: true, Octavia: w.chance(50), Regions: []string{"RegionOne", "RegionTwo"}, Password: canaryPassword, Token: canaryToken,
		PageSize: pick(w, 0, 0, 5), Latency: pick(w, 0, 10*time.Millisecond, 300*time.Millisecond), Flicker: pick(w, 0, settle/2), IgnoreFilters: w.chance(15),
		DeleteTime: func(r cloud.Resource) time.Duration { return time.Duration(w.hash(r.ID) % uint64(5*time.Second)) },
	}
	w.cloud = sim.New(w.cloudOptions)
	l.verb = pick(w, sweepOrphans, sweepByTTL, killByGlob)
	l.allProjects, l.asksAll, l.borrows = w.chance(80), w.chance(50), w.chance(30)
	l.cap = pick(w, 100, 100, 100, 2)
	l.seats = []*seat{{name: "lab", uuid: labUUID}, {name: "second", uuid: secondUUID}, {name: "unknown", uuid: otherUUID}}
	for _, s := range l.seats[:2] {
		s.Controller = jujusim.New(jujusim.Options{Name: s.name, UUID: s.uuid, Version: pick(w, jujuVersions...), Password: canaryJujuPassword})
		t.Cleanup(s.Close)
	}
	// Both regions are in use, so that which are followed does not change as models go.
	l.seats[0].AddModel(plan.RecordedModel{Name: "idle", Owner: me, Region: "RegionTwo"})
	l.signIn()
	for range 5 + w.random.IntN(4) {
		l.addLodger()
	}
	return l
}

func (l *landlord) signIn() {
	env := l.cloud.Env(closedPort)
	if !l.borrows {
		cloudtest.Isolate(l.t, env)
		l.writeStore()
		return
	}
	cloudtest.Isolate(l.t, nil)
	l.writeStore()
	for name, text := range map[string]string{
		"clouds.yaml": "clouds: {stratus: {type: openstack, endpoint: '$OS_AUTH_URL'}}",
		"credentials.yaml": "credentials: {stratus: {own: {auth-type: userpass, username: $OS_USERNAME, password: $OS_PASSWORD, " +
			"tenant-name: $OS_PROJECT_NAME, user-domain-name: $OS_USER_DOMAIN_NAME, project-domain-name: $OS_PROJECT_DOMAIN_NAME}}}",
	} {
		l.must(os.WriteFile(filepath.Join(jujuStore(), name), []byte(os.Expand(text, func(key string) string { return env[key] })), 0o600))
	}
}

// put adds to a project, of which the first is the administrator's own.
func (l *landlord) put(region string, project int, r cloud.Resource) belonging {
	where := l.cloud.Region(region)
	add := where.Add
	if project > 0 {
		add = where.Project(fmt.Sprint("team-", project)).Add
	}
	return belonging{cloud.Ref{Kind: r.Kind, ID: add(r)}, where}
}

func (l *landlord) addLodger() {
	w := l.world
	m := &lodger{home: pick(w, l.seats[0], l.seats[0], l.seats[1], l.seats[2]), project: w.random.IntN(4), alive: w.chance(45), young: w.chance(10),
		region: pick(w, "RegionOne", "RegionOne", "RegionTwo")}
	m.guard = pick(w, "", "", "", "", "", "", "it is held", "its name is protected", inTwoProjects)
	name := pick(w, "test-", "test-", "test-", "shop-") + strconv.Itoa(len(l.lodgers))
	if m.guard == "its name is protected" {
		name += "-prod"
	}
	// A kill that meets a stranger's name, or a model that it cannot place, is refused whole.
	if l.verb == killByGlob && (!l.asks(m.home) || m.guard == inTwoProjects || !l.allProjects && m.project > 0) {
		name = "other-" + name
	}
	m.Model = fixture.Model{Cloud: "openstack", Name: name, UUID: fixture.UUID(fmt.Sprint(l.seed, name)), Controller: m.home.uuid}
	put := func(r cloud.Resource) belonging {
		r.Created = time.Now().Add(-month)
		if m.young {
			r.Created = time.Now()
		}
		if m.guard == "it is held" {
			r = withTag(r, "reaper-hold", "until=forever;model="+m.UUID)
		}
		m.parts = append(m.parts, l.put(m.region, m.project, r))
		return m.parts[len(m.parts)-1]
	}
	instance := put(m.Instance(0, cloud.Link{Type: cloud.MemberOf, To: put(m.Group("")).Ref}))
	attached := cloud.Link{Type: cloud.AttachedTo, To: instance.Ref}
	volume := put(m.Volume(0, attached))
	l.own = append(l.own, l.put(m.region, m.project, cloud.Resource{Kind: cloud.Volume, Name: "my-data", Links: []cloud.Link{attached}}))
	// Alone in the administrator's own project, nothing would show that it was given away.
	if m.guard == inTwoProjects {
		l.own = append(l.own, l.put(m.region, m.project%3+1, m.Volume(7)))
	}
	if m.alive && m.home.known() {
		m.home.AddModel(plan.RecordedModel{UUID: m.UUID, Name: name, Owner: me, Region: m.region,
			Machines: []plan.Machine{{ID: "0", Type: plan.CloudMachine, InstanceID: instance.ID, Agent: "started"}},
			Volumes:  []plan.RecordedVolume{{ID: "0", ProviderID: volume.ID}}})
	}
	l.lodgers = append(l.lodgers, m)
}

func (l *landlord) asks(s *seat) bool { return s == l.seats[0] || s.known() && l.asksAll }

// whyStays returns "" for a model that the command must take.
func (l *landlord) whyStays(m *lodger) string {
	matches := strings.HasPrefix(m.Name, "test-")
	followed := l.borrows || m.region != "RegionOne"
	switch {
	case m.project > 0 && !l.allProjects:
		return "it is in another project"
	case m.guard != "" && (m.guard != inTwoProjects || l.allProjects):
		return m.guard
	case l.verb == killByGlob && !matches:
		return "it is not selected"
	case l.verb == killByGlob:
		return ""
	case m.young:
		return "it is young"
	case !m.alive && l.asks(m.home):
		return ""
	case l.verb != sweepByTTL || !matches:
		return "nothing shows it gone, and it has no TTL"
	case followed && !l.borrows:
		return "the environment names another region"
	case followed && !l.asks(m.home):
		return "another controller has led to its region"
	}
	return ""
}

func (l *landlord) flags() []string {
	flags := []string{"--protect", "*-prod"}
	if l.allProjects {
		flags = append(flags, "--all-projects")
	}
	if l.asksAll {
		flags = append(flags, "-c", "all")
	}
	if l.verb == sweepByTTL {
		flags = append(flags, "--account", l.cloud.Account(), "--ttl", "8h", "--match", "test-*")
	}
	return flags
}

func (l *landlord) line() []string {
	args := []string{"sweep", "--max-instances", strconv.Itoa(l.cap)}
	if l.verb == killByGlob {
		args = []string{"kill", "test-*"}
	}
	return slices.Concat(args, l.flags(), []string{"--yes", "--wait", "--timeout", "5m"}, asJSON)
}

func (l *landlord) play() {
	defer l.explainFailure()
	doomed := slices.DeleteFunc(slices.Clone(l.lodgers), func(m *lodger) bool { return l.whyStays(m) != "" })
	overCap := l.verb != killByGlob && len(doomed) > l.cap
	l.cover("command", fmt.Sprintf("%s (all projects %t; all controllers %t; over the cap %t)", l.verb, l.allProjects, l.asksAll, overCap))
	l.checkWhy(pick(l.world, l.lodgers...).UUID, l.flags(), func(args ...string) *result { return l.reaper(trouble{}, args...) })
	if overCap {
		if run := l.reaper(trouble{}, l.line()...); run.code != 3 || len(l.cloud.Changes()) > 0 {
			l.failf(wrongDelete, "%d instances are over the cap, and the sweep exits %d after %d changes", len(doomed), run.code, len(l.cloud.Changes()))
		}
		return
	}
	weather := pick(l.world, trouble{}, trouble{cloudRate: 8}, trouble{controllerRate: 12}, trouble{crashAt: 20 + l.random.IntN(80)},
		trouble{brokenKind: pick(l.world, cloud.Instance, cloud.Volume, cloud.SecurityGroup, cloud.Port), brokenBy: sim.Forbidden, cloudOutage: outage{from: 1, lasts: time.Hour}})
	for _, t := range []trouble{weather, {}} {
		l.judge(l.reaper(t, l.line()...))
		time.Sleep(2 * time.Minute)
	}
	for _, m := range doomed {
		l.countWent(m)
	}
}

// owes reports whether a run may not leave a part of a doomed model. In trouble a sweep may put one off, if it shows that.
func (l *landlord) owes(run *result, part belonging) bool {
	if run.trouble == (trouble{}) {
		return true
	}
	putOff := l.verb != killByGlob && strings.Contains(run.stdout, part.ID)
	return run.code == 0 && !run.crashed && !putOff
}

func (l *landlord) judge(run *result) {
	for _, volume := range l.own {
		if !volume.exists() {
			l.failf(wrongDelete, "%s is lost, although it is a user's own", volume.Ref)
		}
	}
	for _, m := range l.lodgers {
		why := l.whyStays(m)
		if why != "" {
			l.cover("spared", why)
		}
		for _, part := range m.parts {
			if why != "" && !part.exists() {
				l.failf(wrongDelete, "%s of %s is lost, although %s", part.Ref, m.Name, why)
			}
			if why == "" && part.exists() && l.owes(run, part) {
				l.failf(undone, "%s of %s is left, and the exit is %d", part.Ref, m.Name, run.code)
			}
		}
	}
}

func (l *landlord) countWent(m *lodger) {
	if m.project > 0 {
		l.cover("went", "from another project")
	}
	if m.region != "RegionOne" {
		l.cover("went", "from a followed region")
	}
	if m.home == l.seats[1] && l.asksAll {
		l.cover("went", "of the second controller")
	}
}

func (l *landlord) explainFailure() {
	if !l.failed {
		return
	}
	for _, m := range l.lodgers {
		l.t.Logf("model %s %s of %s, in project %d of %s: alive %t, stays since %q", m.Name, m.UUID, m.home.name, m.project, m.region, m.alive, l.whyStays(m))
	}
	l.t.Log(strings.Join(l.diary, "\n"))
	l.t.Logf("to repeat: go test ./cmd/internal/tests/simulation -run Projects -first %d -seeds 1 -transcript", l.seed)
}
