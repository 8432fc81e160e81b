package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

var homeClouds = map[string]string{"openstack": "stratus", "ec2": "aws", "lxd": "rack"}

// withOnlyTheClient leaves the user a controller, and the credential of its cloud in the Juju client.
func (w *world) withOnlyTheClient() (*jujusim.Controller, *jujuClient) {
	c, client := w.controller(jujusim.Options{CloudName: homeClouds[w.cloud]}), w.jujuClient()
	client.borrow(homeClouds[w.cloud]+"/mine", w.sim, closedPort)
	w.dropEnvironment()
	return c, client
}

// on records a model as one of another cloud than its controller's.
func (m *model) on(cloudName, region string) plan.RecordedModel {
	m.record.Provider, m.record.Cloud, m.record.Region = m.w.cloud, cloudName, region
	return m.record
}

func TestTheJujuClientsFilesAreEnough(t *testing.T) {
	for name := range homeClouds {
		t.Run(name, func(t *testing.T) {
			simulate(t, sim.Options{Cloud: name}, func(w *world) {
				c, _ := w.withOnlyTheClient()
				shop, blog, leaked := w.model("shop").deployAnywhere(), w.model("blog").deployAnywhere(), w.model("leaked").deployAnywhere()
				c.AddModel(shop.record)
				c.AddModel(blog.record)
				if r := w.run(0, "status"); r.model(shop.uuid).Usage.Instances != 1 || !r.Scopes[0].Followed || r.stderr != "" {
					t.Errorf("the status is %s%s", r.stdout, r.stderr)
				}
				wantText(t, w.run(0, "doctor").stdout, homeClouds[name]+"/mine")
				w.run(0, "status", "--cloud", name)
				w.wantNoChange()

				saved := filepath.Join(t.TempDir(), "plan.json")
				w.run(0, "plan", "shop", "--save", saved)
				w.run(0, "kill", "--plan", saved, "--yes", "--wait")
				wantForgotten(t, c, shop)
				w.run(0, "sweep", "--yes", "--wait")
				leaked.wantCleared()
				w.wantStanding(blog.all...)

				// The command that is advised for a dead controller needs no more either.
				w.must(c.SetDown(true))
				w.run(0, "kill", blog.uuid, "--no-juju", "--yes", "--wait")
				blog.wantCleared()
			})
		})
	}
}

func TestTheControllerSaysWhichCloudAndNotTheEnvironment(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		rack := w.beside(sim.Options{Cloud: "lxd", Regions: []string{"default", "ci"}})
		c := rack.controller(jujusim.Options{CloudName: "rack", Cloud: rack.sim.Region("ci")})
		w.controllers = rack.controllers
		w.jujuClient().borrow("rack/mine", rack.sim, secondURL)
		shop, namesake := rack.inCI().model("shop").deployOnLXD(1), w.model("shop", "on AWS").deploy(1)
		shop.record.Project = "ci"
		c.AddModel(shop.record)

		w.run(0, "status")
		w.run(0, "kill", "shop", "--yes", "--wait")
		wantForgotten(t, c, shop)
		if calls := w.sim.Calls(); len(calls) > 0 {
			t.Errorf("AWS was asked: %+v", calls[0])
		}
		wantText(t, w.run(1, "doctor", "--cloud", "ec2").stdout, "another cloud than cloud rack")
		// Only the environment tells where a model is that no controller has.
		w.run(0, "kill", namesake.uuid, "--yes", "--wait")
		namesake.wantCleared()
	})
}

// onTwoClouds has a controller on OpenStack, with a live and a leaked model there and on a second cloud.
func onTwoClouds(t *testing.T, test func(w, far *world, c *jujusim.Controller, client *jujuClient, live, leaked [2]*model)) {
	for _, second := range []string{"lxd", "openstack"} {
		t.Run(second, func(t *testing.T) {
			simulate(t, sim.Options{}, func(w *world) {
				far := w.beside(sim.Options{Cloud: second})
				c := w.controller(jujusim.Options{})
				c.AddCloud("stratus", "openstack", closedPort)
				c.AddCloud("far", second, secondURL)
				live := [2]*model{w.model("test-near").deploy(1), far.model("test-far").deployAnywhere()}
				c.AddModel(live[0].record)
				c.AddModel(live[1].on("far", "RegionOne"))
				test(w, far, c, w.jujuClient(), live, [2]*model{w.model("old-near").deploy(1), far.model("old-far").deployAnywhere()})
			})
		})
	}
}

func TestOneCommandCoversEachCloudOfAController(t *testing.T) {
	onTwoClouds(t, func(w, far *world, c *jujusim.Controller, client *jujuClient, live, leaked [2]*model) {
		client.borrow("far/mine", far.sim, secondURL)
		if r := w.run(0, "status"); r.model(live[0].uuid).Account != w.account || r.model(live[1].uuid).Account != far.account {
			w.t.Errorf("the status is %s", r.stdout)
		}
		if r := w.run(0, "plan", "--account", w.account); len(r.Scopes) != 1 || r.Scopes[0].Account != w.account {
			w.t.Errorf("a pin leaves %+v", r.Scopes)
		}
		wantText(w.t, w.run(0, "doctor", "--account", w.account).stdout, "also uses "+far.cloud+" "+far.account)
		if r := w.run(0, "plan", "--cloud", "openstack"); len(r.Scopes) != 1 || r.Scopes[0].Account != w.account {
			w.t.Errorf("a flag leaves %+v", r.Scopes)
		}
		w.run(3, "plan", "--account", "neither").wantRefusal(plan.ReasonWrongAccount)

		saved := filepath.Join(w.t.TempDir(), "plan.json")
		wantText(w.t, w.run(0, "plan", "test-*", "--save", saved).stderr, "this deletes in "+far.cloud+" "+far.account)
		w.run(0, "kill", "--plan", saved, "--yes", "--wait")
		wantForgotten(w.t, c, live[:]...)

		// With no model left there, the cloud is still the controller's.
		wantText(w.t, w.run(0, "sweep", "--yes", "--wait", "--quiet").stderr, "this deletes in "+far.cloud+" "+far.account)
		leaked[0].wantCleared()
		leaked[1].wantCleared()
	})
}

func TestACloudThatCannotBeSignedInToIsUnknown(t *testing.T) {
	for _, cause := range []string{"no credential", "refused"} {
		t.Run(cause, func(t *testing.T) {
			onTwoClouds(t, func(w, far *world, c *jujusim.Controller, client *jujuClient, live, leaked [2]*model) {
				if cause == "refused" {
					client.borrow("far/mine", far.sim, secondURL)
					far.sim.Intercept(func(sim.Call) sim.Fault { return sim.Forbidden })
				}
				for _, command := range [][]string{{"status"}, {"plan", "--check"}, {"kill", "test-far", "--yes"}, {"wait", "test-far"},
					{"kill", leaked[1].uuid, "--yes", "--wait"}, {"wait", "--tag", "ci-run=4711"}, {"keep", "test-far", "--forever"}} {
					wantText(w.t, w.run(1, command...).stderr, "cloud far")
				}
				wantText(w.t, w.run(1, "doctor").stdout, "cloud far")
				w.wantNoChange()

				// It holds up nothing that is known to be elsewhere.
				w.run(0, "kill", "test-near", "--yes", "--wait")
				wantText(w.t, w.run(4, "sweep", "--yes", "--wait").stderr, "cloud far")
				leaked[0].wantCleared()

				c.RemoveModel(live[1].uuid)
				wantText(w.t, w.run(0, "sweep", "--yes", "--quiet").stderr, "warning: cloud far")
				w.run(1, "kill", live[1].uuid, "--yes", "--wait")
				w.run(0, "kill", live[1].uuid, "--yes", "--wait", "--missing-ok")
				far.wantStanding(slices.Concat(live[1].all, leaked[1].all)...)
			})
		})
	}
}

func TestTheEnvironmentsCredentialsComeFirst(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		c, client := w.controller(jujusim.Options{}), w.jujuClient()
		c.AddCloud("stratus", "openstack", closedPort)
		stale := userpass(w.sim.Env(closedPort))
		stale["password"] = "stale"
		client.add("stratus/mine", clientCloud{"openstack", os.Getenv("OS_AUTH_URL")}, stale)
		leaked := w.model("leaked").deploy(1)
		w.run(0, "status")

		// Those that fail are not passed over for somebody else's.
		client.borrow("stratus/mine", w.sim, closedPort)
		t.Setenv("OS_PASSWORD", "wrong")
		wantText(t, w.run(1, "sweep", "--yes").stderr, "cannot sign in", "--juju-credential stratus/mine")
		w.wantStanding(leaked.all...)

		// A file of several clouds names none.
		w.dropEnvironment()
		t.Setenv("OS_CLIENT_CONFIG_FILE", w.file("clouds.yaml", "clouds: {a: {auth: {auth_url: '"+secondURL+"'}}, b: {auth: {auth_url: '"+secondURL+"'}}}"))
		w.run(0, "sweep", "--yes", "--wait")
		leaked.wantCleared()
	})
}

func TestCredentialsForAnotherCloudOfTheSameType(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		own := w.beside(sim.Options{})
		c := w.controller(jujusim.Options{Cloud: own.sim})
		c.AddCloud("stratus", "openstack", secondURL)
		leaked := own.model("leaked").deploy(1)
		for _, flags := range [][]string{nil, {"--cloud", "openstack"}} {
			wantText(t, w.run(1, append([]string{"doctor"}, flags...)...).stdout, "another cloud", "127.0.0.1:3")
		}
		w.run(0, "doctor", "--no-juju")
		wantText(t, w.run(1, "plan", "--check").stderr, "another cloud")
		wantText(t, w.run(1, "kill", leaked.uuid, "--yes", "--wait").stderr, "another cloud")

		// The client's own cloud of that name may be the wrong one too.
		client := w.jujuClient()
		client.borrow("stratus/mine", w.sim, closedPort)
		wantText(t, w.run(1, "plan", "--check").stderr, "stratus/mine is for another cloud")

		client.borrow("stratus/mine", own.sim, secondURL)
		wantText(t, w.run(0, "sweep", "--yes", "--wait").stderr, "the Juju client's are used")
		leaked.wantCleared()
	})
}

func TestACloudIsKnownByItsModelsWhereItHasAnotherAddress(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		c, shop := w.controller(jujusim.Options{}), w.model("shop").deploy(1)
		c.AddCloud("stratus", "openstack", secondURL)
		c.AddModel(shop.record)
		w.run(0, "doctor")
		w.run(0, "kill", "shop", "--yes", "--wait")
		wantForgotten(t, c, shop)
	})
}

func TestWhichOfTheClientsCredentialsIsUsed(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		c, client := w.controller(jujusim.Options{}), w.jujuClient()
		c.AddCloud("stratus", "openstack", os.Getenv("OS_AUTH_URL"))
		good, other := userpass(w.sim.Env(closedPort)), userpass(w.sim.Env(closedPort))
		other["tenant-name"] = "production"
		// As for a user who was given an account, only the controller defines the cloud.
		client.add("stratus/for_ci", clientCloud{}, good)
		client.add("stratus/prod", clientCloud{}, other)
		w.dropEnvironment()
		c.AddModel(plan.RecordedModel{Name: "theirs", Owner: "alice", Credential: "stratus_alice_prod"})
		wantText(t, w.run(1, "status").stderr, "several (for_ci, prod)", "juju default-credential")

		path := filepath.Join(clientStore(), "credentials.yaml")
		plain, err := os.ReadFile(path)
		w.must(err)
		w.must(os.WriteFile(path, []byte(strings.Replace(string(plain), `"for_ci"`, `"default-credential":"for_ci","for_ci"`, 1)), 0o600))
		w.run(0, "status")

		w.must(os.WriteFile(path, []byte(strings.Replace(string(plain), `"for_ci"`, `"default-credential":"prod","for_ci"`, 1)), 0o600))
		wantText(t, w.run(1, "status").stderr, "stratus/prod")
		c.AddModel(plan.RecordedModel{Name: "mine", Credential: "stratus_admin_for%5fci"})
		w.run(0, "status")
	})
}

var threeRegions = sim.Options{Regions: []string{"us-east-1", "us-west-2", "eu-west-1"}}

// spread has a controller in the first of threeRegions, which is the environment's, with a model in the second.
func (w *world) spread() (c *jujusim.Controller, west, europe *world) {
	c = jujusim.New(jujusim.Options{UUID: labUUID, Provider: w.cloud, CloudName: "wide", Region: "us-east-1"})
	w.t.Cleanup(c.Close)
	w.must(c.WriteStore(clientStore()))
	w.controllers = append(w.controllers, c)
	c.AddCloud("wide", w.cloud, "", threeRegions.Regions...)
	c.AddModel(plan.RecordedModel{Name: "prod", Region: "us-west-2"})
	return c, w.in(w.sim.Region("us-west-2")), w.in(w.sim.Region("eu-west-1"))
}

func TestFollowingTakesOnlyTheControllersOwnModels(t *testing.T) {
	onBothClouds(t, threeRegions, func(w *world) {
		c, west, _ := w.spread()
		strangerIn := func(w *world, name string) *model {
			m := w.model(name)
			m.controller = otherUUID
			m.instance(0, tag("team", name))
			return m
		}
		own, here, there := west.model("test-own").deploy(1), strangerIn(w, "test-here"), strangerIn(west, "test-there")
		c.AddModel(own.on("wide", "us-west-2"))

		w.run(3, "kill", "--tag", "team=test-there", "--yes").wantRefusal(plan.ReasonForeign, "reaper kill "+there.uuid)
		sweep := []string{"sweep", "--account", w.account, "--ttl", "1h", "--match", "test-*", "--yes", "--wait", "--quiet"}
		w.run(0, sweep...)
		here.wantCleared()
		// With no region in the environment, a TTL follows the controller too.
		w.t.Setenv("OS_REGION_NAME", "")
		w.t.Setenv("AWS_REGION", "")
		wantText(w.t, w.run(0, sweep...).stderr, "this deletes in", "us-west-2")
		wantForgotten(w.t, c, own)
		west.wantStanding(there.all...)

		w.run(0, append(sweep, "--region", "us-west-2")...)
		there.wantCleared()
	})
}

func TestLeaksAreLookedForInEveryRegionOfTheControllersCloud(t *testing.T) {
	onBothClouds(t, threeRegions, func(w *world) {
		_, west, europe := w.spread()
		near, far, stranger := west.model("near").deploy(1), europe.model("far").deploy(1), europe.model("stranger")
		stranger.controller = otherUUID
		stranger.deploy(1)

		r := w.run(0, "sweep", "--yes", "--wait", "--quiet")
		near.wantCleared()
		wantText(w.t, r.stderr, "model far", "reaper sweep --cloud "+w.cloud+" --region eu-west-1")
		if strings.Contains(r.stderr, "stranger") {
			w.t.Errorf("another controller's model is called leaked: %s", r.stderr)
		}
		w.run(2, "status", "--check")
		for _, command := range [][]string{{"kill", far.uuid, "--yes", "--wait"}, {"kill", "f*", "--yes"}, {"wait", "far"}} {
			wantText(w.t, w.run(1, command...).stderr, "--region eu-west-1")
		}
		europe.wantStanding(far.all...)

		// A region that bars these credentials is named, and fails no teardown.
		w.denyRegion("eu-west-1")
		wantText(w.t, w.run(0, "kill", "unrelated", "--yes", "--wait").stderr, "eu-west-1")
		w.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Region == "eu-west-1", sim.Unavailable) })
		w.run(1, "wait", far.uuid)
		w.sim.Intercept(nil)

		w.run(0, "sweep", "--yes", "--wait", "--cloud", w.cloud, "--region", "eu-west-1")
		far.wantCleared()
		europe.wantStanding(stranger.all...)
	})
}

func TestALeakInAnotherLXDProjectIsNamed(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		w.withOnlyTheClient()
		leaked := w.inCI().model("leaked").deployOnLXD(1)
		const flags = "--juju-credential rack/mine --lxd-project ci"
		wantText(t, w.run(0, "sweep", "--yes", "--quiet").stderr, "reaper sweep "+flags)
		w.wantNoChange()
		w.run(0, append([]string{"sweep", "--yes", "--wait"}, strings.Fields(flags)...)...)
		leaked.wantCleared()
	})
}

func TestAKillIsFinishedInARegionThatTheControllerNoLongerUses(t *testing.T) {
	onBothClouds(t, threeRegions, func(w *world) {
		c, _, europe := w.spread()
		shop := europe.model("shop").deploy(1)
		c.AddModel(shop.on("wide", "eu-west-1"))
		w.sim.Intercept(func(call sim.Call) sim.Fault {
			return faultIf(call.Changing && call.Kind == cloud.Volume, sim.Forbidden)
		})
		w.run(4, "kill", "shop", "--yes", "--wait")
		c.RemoveModel(shop.uuid)
		w.sim.Intercept(nil)
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
	})
}

func TestAControllerThatDoesNotTellItsCloudsProvesNothingAbsent(t *testing.T) {
	for _, method := range []string{"Clouds", "ListModelSummaries"} {
		t.Run(method, func(t *testing.T) {
			onTwoClouds(t, func(w, far *world, c *jujusim.Controller, client *jujuClient, live, leaked [2]*model) {
				client.borrow("far/mine", far.sim, secondURL)
				c.RemoveModel(live[1].uuid)
				failed := false
				c.Intercept(func(call jujusim.Call) jujusim.Fault {
					strikes := call.Method == method && !failed
					failed = failed || strikes
					return faultIf(strikes, jujusim.Fault{Message: "try again"})
				})
				w.run(1, "kill", leaked[1].uuid, "--yes", "--wait")
				w.run(0, "kill", leaked[1].uuid, "--yes", "--wait")
				leaked[1].wantCleared()
			})
		})
	}
}

func TestTheClientIsNotFollowedPastTheTargetsOfAFile(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		w.withOnlyTheClient()
		kept := w.model("kept").deploy(1)
		t.Setenv("REAPER_CONFIG", w.file("config.yaml", "targets: {lab: {protect: [kept]}}"))
		wantText(t, w.run(1, "sweep", "--yes").stderr, "--target")
		w.run(0, "sweep", "--yes", "--target", "lab")
		w.wantStanding(kept.all...)
	})
}

func TestAllMeansEveryControllerOfTheClient(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		wantText(t, w.run(1, "status", "-c", "all").stderr, "no Juju client")
		far := w.beside(sim.Options{Cloud: "lxd"})
		first := w.controller(jujusim.Options{})
		second := far.controller(jujusim.Options{Name: "second", UUID: otherUUID, CloudName: "rack"})
		w.controllers = append(w.controllers, second)
		w.jujuClient().borrow("rack/mine", far.sim, secondURL)
		theirs := func(name string) *model {
			m := far.model(name)
			m.controller = otherUUID
			return m.deployOnLXD(1)
		}
		shop, blog, leaked := w.model("shop").deploy(1), theirs("blog"), theirs("leaked")
		first.AddModel(shop.record)
		second.AddModel(blog.record)

		w.run(0, "sweep", "--yes", "--wait")
		far.wantStanding(leaked.all...)
		w.run(0, "sweep", "-c", "all", "--yes", "--wait")
		leaked.wantCleared()
		far.wantStanding(blog.all...)

		w.must(second.SetDown(true))
		wantText(t, w.run(1, "plan", "-c", "all").stderr, "controller second")
		w.must(second.SetDown(false))
		time.Sleep(time.Second)
		w.run(0, "kill", "-c", "all", "--all-models", "--yes", "--wait")
		wantForgotten(t, first, shop)
		wantForgotten(t, second, blog)
	})
}

func TestAControllerThatIsNamedAllIsOnlyItself(t *testing.T) {
	simulate(t, sim.Options{}, func(w *world) {
		shop := w.model("shop").deploy(1)
		w.controller(jujusim.Options{}).AddModel(shop.record)
		w.controller(jujusim.Options{Name: "all", UUID: otherUUID})
		w.run(0, "kill", "-c", "all", "--all-models", "--yes", "--wait")
		w.wantNoChange()
	})
}
