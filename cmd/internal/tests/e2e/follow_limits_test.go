package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestFollowingDoesNotGoRoundAnotherTargetsProtection(t *testing.T) {
	t.Run("another region", func(t *testing.T) {
		onBothClouds(t, threeRegions, func(w *world) {
			_, west, _ := w.spread()
			near, kept := w.model("near").deploy(1), west.model("kept").deploy(1)
			w.t.Setenv("REAPER_CONFIG", w.file("config.yaml", "targets: {east: {older-than: 2h}, west: {region: us-west-2, protect: [kept]}}"))
			for _, flags := range [][]string{nil, {"--target", "east"}, {"--target", "all"}} {
				w.run(0, append([]string{"sweep", "--yes", "--wait"}, flags...)...)
				west.wantStanding(kept.all...)
			}
			near.wantCleared()
		})
	})
	for name, top := range map[string]string{"a file of several clouds": "", "a type of cloud": "cloud: openstack\n", "two types of cloud": ""} {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{}, func(w *world) {
				w.withOnlyTheClient()
				kept := w.model("kept").deploy(1)
				t.Setenv("OS_CLIENT_CONFIG_FILE", w.file("clouds.yaml", "clouds: {a: {auth: {auth_url: '"+secondURL+"'}}, b: {auth: {auth_url: '"+secondURL+"'}}}"))
				t.Setenv("REAPER_CONFIG", w.file("config.yaml", top+"targets: {lab: {os-cloud: a, protect: [kept]}}"))
				if name == "two types of cloud" {
					t.Setenv("AWS_ACCESS_KEY_ID", "dummy")
					t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy")
				}
				wantText(t, w.run(1, "sweep", "--yes").stderr, "--target")
				w.wantStanding(kept.all...)
			})
		})
	}
}

func TestATTLStaysInTheRegionThatTheEnvironmentNames(t *testing.T) {
	onBothClouds(t, threeRegions, func(w *world) {
		c, west, _ := w.spread()
		here, there := w.model("test-here").deploy(1), west.model("test-there").deploy(1)
		c.AddModel(here.on("wide", "us-east-1"))
		c.AddModel(there.on("wide", "us-west-2"))
		ttl := []string{"--account", w.account, "--ttl", "1h", "--match", "*"}
		sweep := slices.Concat([]string{"sweep", "--yes", "--wait", "--quiet"}, ttl)
		wantText(w.t, w.run(0, sweep...).stderr, "test-there", "--region us-west-2")
		wantForgotten(w.t, c, here)
		west.wantStanding(there.all...)
		wantText(w.t, w.exec(w.t.Context(), append([]string{"why", "test-there"}, ttl...)...).stdout, "us-west-2")

		w.run(0, append(sweep, "--region", "us-west-2")...)
		there.wantCleared()
	})
}

func TestAJobOnLXDIsToldThatItNowDeletesOnAnotherCloud(t *testing.T) {
	simulate(t, sim.Options{Cloud: "lxd"}, func(w *world) {
		// Only a socket says that this machine has LXD.
		t.Chdir(t.TempDir())
		socket, err := net.Listen("unix", "unix.socket")
		w.must(err)
		defer socket.Close()
		t.Setenv("LXD_DIR", ".")
		w.must(os.Unsetenv("REAPER_CLOUD"))
		far := w.beside(sim.Options{})
		c := w.controller(jujusim.Options{})
		c.AddModel(w.model("shop").deployOnLXD(1).record)
		c.AddCloud("far", "openstack", secondURL)
		w.jujuClient().borrow("far/mine", far.sim, secondURL)
		leaked := far.model("leaked").deploy(1)
		wantText(t, w.run(0, "sweep", "--yes", "--wait", "--quiet").stderr, "this deletes in openstack")
		leaked.wantCleared()
	})
}

func TestAPinHoldsWhereEachRegionHasItsOwnKeystone(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		far := w.beside(sim.Options{Regions: []string{"RegionTwo"}})
		c, first, second := w.controller(jujusim.Options{}), w.sim.Env(closedPort), far.sim.Env(secondURL)
		c.AddCloud("stratus", "openstack", closedPort, "RegionOne", "RegionTwo")
		w.jujuClient().add("stratus/mine", clientCloud{}, userpass(first))
		w.must(os.WriteFile(filepath.Join(clientStore(), "clouds.yaml"), fmt.Appendf(nil,
			"clouds: {stratus: {type: openstack, endpoint: %[1]q, regions: {RegionOne: {endpoint: %[1]q}, RegionTwo: {endpoint: %[2]q}}}}",
			first["OS_AUTH_URL"], second["OS_AUTH_URL"]), 0o600))
		w.dropEnvironment()
		here, there := w.model("test-here").deploy(1), far.model("test-there").deploy(1)
		c.AddModel(here.record)
		c.AddModel(there.on("stratus", "RegionTwo"))

		sweep := []string{"sweep", "--account", w.account, "--ttl", "1h", "--match", "test-*", "--yes", "--wait"}
		w.run(3, append(sweep, "--juju-credential", "stratus/mine", "--region", "RegionOne,RegionTwo")...).wantRefusal(plan.ReasonWrongAccount)
		w.run(0, sweep...)
		here.wantCleared()
		far.wantStanding(there.all...)
	})
}

// withTwoCredentials has a cloud on which the Juju client's credential "mine" leads to one project, and "ci" to another.
func withTwoCredentials(t *testing.T, test func(w, ci *world, c *jujusim.Controller)) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		c, client := w.withOnlyTheClient()
		second := sim.New(sim.Options{Cloud: "ec2", Seed: 7})
		ci := w.in(second)
		ci.sim, ci.account = second, second.Account()
		env := second.Env(closedPort)
		client.add("aws/ci", clientCloud{}, map[string]string{"auth-type": "access-key", "access-key": secondKey, "secret-key": env["AWS_SECRET_ACCESS_KEY"]})
		w.host.Transport = byAccessKey{w.host.Transport, second.Transport(), env["AWS_ACCESS_KEY_ID"]}
		base := w.model("base").deploy(1)
		base.record.Credential = "aws_admin_mine"
		c.AddModel(base.record)
		test(w, ci, c)
	})
}

func TestWhatIsLeftUnderACredentialThatNoModelUsesIsFound(t *testing.T) {
	withTwoCredentials(t, func(w, ci *world, c *jujusim.Controller) {
		shop := ci.model("shop").deploy(1)
		shop.record.Credential = "aws_admin_ci"
		c.AddModel(shop.record)
		ci.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && call.Kind == cloud.Volume, sim.Forbidden)
		})
		w.run(4, "kill", "shop", "--yes", "--wait")
		c.RemoveModel(shop.uuid)
		ci.sim.Intercept(nil)

		for _, command := range [][]string{{"kill", "shop", "--yes", "--wait"}, {"kill", "sh*", "--yes", "--wait"}, {"wait", shop.uuid}} {
			wantText(w.t, w.run(1, command...).stderr, "--juju-credential aws/ci")
		}
		_, advice, _ := strings.Cut(w.run(0, "sweep", "--yes", "--wait", "--quiet").stderr, "run reaper ")
		w.run(0, append(strings.Fields(advice), "--yes")...)
		shop.wantCleared()
	})
}

func TestACopyInAPlaceThatIsOnlyFollowedIsKept(t *testing.T) {
	t.Run("another account", func(t *testing.T) {
		withTwoCredentials(t, func(w, ci *world, c *jujusim.Controller) {
			c.AddModel(plan.RecordedModel{Name: "other", Credential: "aws_admin_ci"})
			gone, copied := w.model("gone").deploy(1), ci.model("gone").volume(7)
			w.run(0, "sweep", "--yes", "--wait")
			ci.wantStanding(copied)
			w.run(0, "sweep", "--yes", "--wait", "--juju-credential", "aws/mine")
			gone.wantCleared()
		})
	})
	t.Run("another region", func(t *testing.T) {
		onBothClouds(t, threeRegions, func(w *world) {
			c, west, _ := w.spread()
			live := w.model("live").deploy(1)
			c.AddModel(live.on("wide", "us-east-1"))
			gone := w.model("gone").deploy(1)
			standbys := []cloud.Ref{west.model("live").instance(0), west.model("gone").volume(0)}
			w.run(0, "sweep", "--yes", "--wait")
			w.run(0, "sweep", "--yes", "--wait", "--region", "all")
			west.wantStanding(standbys...)
			w.run(3, "kill", "li*", "--yes", "--wait").wantRefusal(plan.ReasonAmbiguous, "us-west-2", "--region")
			w.run(0, "kill", "live", "--yes", "--wait")
			w.run(0, "sweep", "--yes", "--wait", "--region", "us-east-1")
			live.wantCleared()
			gone.wantCleared()
			west.wantStanding(standbys...)
		})
	})
}

func TestADeadControllersOtherRegionsAreSearched(t *testing.T) {
	onBothClouds(t, threeRegions, func(w *world) {
		c, west, _ := w.spread()
		near, far := w.model("near").deploy(1), west.model("far").deploy(1)
		w.must(c.SetDown(true))
		wantText(w.t, w.run(1, "kill", far.uuid, "--no-juju", "--yes", "--wait").stderr, "--region us-west-2")

		r := w.run(0, "sweep", "--dead-controller", labUUID, "--yes", "--wait")
		near.wantCleared()
		leaks := r.findings(plan.FindingLeaked)
		if len(leaks) != 1 {
			w.t.Fatalf("the findings are %+v", r.Findings)
		}
		w.run(0, append(strings.Fields(leaks[0].Command)[1:], "--yes")...)
		far.wantCleared()
	})
}

const secondKey = "AKIDOFTHESECONDACCOUNT"

// byAccessKey serves a second AWS account, which knows its key by another name.
type byAccessKey struct {
	first, second http.RoundTripper
	key           string
}

func (x byAccessKey) RoundTrip(r *http.Request) (*http.Response, error) {
	signature := r.Header.Get("Authorization")
	if !strings.Contains(signature, secondKey) {
		return x.first.RoundTrip(r)
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", strings.Replace(signature, secondKey, x.key, 1))
	return x.second.RoundTrip(r)
}
