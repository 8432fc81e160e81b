package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestARetryWithNoJournalDoesNotPassAnAbandonedCluster(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := w.model("shop").charmed()
		balancer := c.balancer("web")
		c.kill(4)
		w.forget()
		group := c.group("-7")
		// A run that wrote a journal would let the next one pass.
		for _, command := range [][]string{{"kill", c.uuid, "--yes"}, {"kill", c.uuid, "--yes", "--wait", "--include", "load-balancers"}, {"wait", c.uuid}} {
			wantText(w.t, w.run(1, command...).stderr, c.id, "--missing-ok")
		}
		w.Remove(group)
		wantText(w.t, w.run(1, "kill", "shop", "--yes", "--wait").stderr, c.id)
		wantText(w.t, w.run(1, "wait", "--tag", "ci-run=4711").stderr, c.id)
		w.run(0, "wait", c.uuid, "--missing-ok")
		c.kill(0, "--protect", balancer.ID)

		other := w.model("other").deploy(1)
		for range 2 { // by its instance, and then by its journal
			w.run(0, "kill", other.uuid, "--yes", "--wait")
		}
		w.wantStanding(balancer)
	})
}

func TestAnotherModelsHashIsNoReasonToDoubt(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := w.model("shop").canonical("k8s")
		c.balancer("web")
		c.kill(4)
		w.forget()
		w.run(0, "kill", w.model("other").uuid, "--yes", "--wait")
	})
}

func TestANameCannotRuleOutAHashedCluster(t *testing.T) {
	withBalancers(t, func(w *world) {
		c := w.model("shop").canonical("k8s")
		balancer := c.balancer("web")
		c.kill(4)
		w.forget()
		wantText(w.t, w.run(1, "kill", "shop", "--yes", "--wait").stderr, c.id, "by its UUID")
		wantText(w.t, w.run(1, "wait", "--tag", "ci-run=4711").stderr, c.id)
		w.run(0, "wait", "shop", "--missing-ok")

		// What a UUID names still goes, and a controller with no models is no cause for doubt.
		other := w.model("other")
		group := other.group("-7")
		w.run(4, "kill", other.uuid, "ci-4711-*", "--yes", "--wait")
		w.wantGone(group)
		w.controller(jujusim.Options{})
		w.run(0, "kill", "-c", "lab", "--all-models", "--yes", "--wait")

		w.wantStanding(balancer)
		c.kill(0, "--include", "workload")
		w.wantGone(balancer)
	})
}

func TestAnEarlierKillOfTheNameDoesNotAnswerForALaterCluster(t *testing.T) {
	withBalancers(t, func(w *world) {
		abandon := func(c *cluster) cloud.Ref {
			balancer := c.balancer("web", aged(time.Minute))
			for _, ref := range c.all {
				if ref != balancer {
					w.Remove(ref)
				}
			}
			return balancer
		}
		abandon(w.model("other").canonical("k8s"))
		w.model("shop", "old").instance(0, tag("ci-run", "4711"))
		commands := [][]string{{"kill", "shop", "--yes", "--wait"}, {"wait", "--tag", "ci-run=4711"}}
		w.run(0, "kill", "--tag", "ci-run=4711", "--yes", "--wait")
		for _, command := range commands {
			w.run(0, command...)
		}

		time.Sleep(time.Hour)
		c := w.model("shop", "new").canonical("k8s")
		balancer := abandon(c)
		for _, command := range commands {
			wantText(w.t, w.run(1, command...).stderr, c.id)
		}
		w.wantStanding(balancer)
	})
}

func TestAForgottenModelInAnotherOfTheControllersRegionsIsNoSuccess(t *testing.T) {
	for _, known := range []string{"controller", "model"} {
		t.Run("by its "+known, func(t *testing.T) {
			onBothClouds(t, sim.Options{Regions: []string{"us-east-1", "us-west-2", "eu-west-1"}}, func(w *world) {
				options := jujusim.Options{UUID: labUUID, Provider: w.cloud, Region: "us-east-1"}
				if known == "controller" {
					options.Region = "us-west-2"
				}
				lab := jujusim.New(options)
				defer lab.Close()
				w.must(lab.WriteStore(os.Getenv("XDG_DATA_HOME") + "/juju"))
				w.controllers = append(w.controllers, lab)
				if known == "model" {
					lab.AddModel(plan.RecordedModel{Name: "prod", Owner: "admin", Region: "us-west-2"})
				}
				near := w.model("near").deploy(1)
				w.scenery = w.sim.Region("us-west-2")
				m := w.model("shop")
				m.instance(0, tag("ci-run", "4711"))
				w.t.Setenv("REAPER_CLOUD", w.cloud) // which keeps it from following the controller

				w.denyRegion("eu-west-1")
				for _, command := range [][]string{{"kill", m.uuid, "--yes", "--wait"}, {"kill", "--tag", "ci-run=4711", "--yes"}, {"wait", m.uuid}} {
					wantText(w.t, w.run(1, command...).stderr, "--region us-west-2")
				}
				w.run(0, "kill", "unrelated", "--yes", "--wait")
				w.wantNoChange()

				w.denyRegion("us-west-2")
				wantText(w.t, w.run(1, "wait", m.uuid).stderr, "could not be listed")
				w.run(0, "wait", m.uuid, "--region", "us-east-1")
				w.run(0, "kill", near.uuid, "--yes", "--wait")

				w.denyRegion("eu-west-1")
				w.run(0, "kill", m.uuid, "--yes", "--wait", "--region", "us-west-2")
				m.wantCleared()
			})
		})
	}
}

func TestANameMatchInAnotherLXDProjectIsNoSuccess(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		m := w.inCI().model("shop")
		m.profile("")
		kill := []string{"kill", m.uuid, "--yes", "--wait", "--include", "name-matches"}
		wantText(w.t, w.run(1, kill...).stderr, "--lxd-project ci")
		w.run(0, "kill", m.uuid, "--yes", "--wait")
		wantText(w.t, w.run(1, "wait", m.uuid, "--include", "name-matches").stderr, "--lxd-project ci")
		w.run(0, "wait", m.uuid)
		w.wantNoChange()
		w.run(0, append(kill, "--lxd-project", "ci")...)
		m.wantCleared()
	})
}

func TestAWaitDoesNotSayThatNothingIsLeftBesideALookAlike(t *testing.T) {
	onLXD(t, func(w *world) {
		m := w.model("shop")
		renamed := m.instance(0, named("web"))
		r := w.try("wait", m.uuid)
		if r.code != 0 || strings.Contains(r.stdout, "Nothing is left") {
			t.Errorf("exit %d:\n%s", r.code, r.stdout)
		}
		wantText(t, r.stdout+r.stderr, "instance web")

		// Once a container has told the model's name, the profile is proven its own.
		profile := m.profile("", usedBy(renamed), usedBy(m.instance(1)))
		for range 2 {
			if !w.run(4, "kill", m.uuid, "--yes", "--wait").item(profile).Left {
				t.Error("the profile does not count as left")
			}
		}
		w.wantStanding(renamed, profile)
	})
}

func TestAnImportedVolumesTagDoesNotSelectAListedModel(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		prod := w.model("prod").deploy(1)
		prod.storage(1, tag("ci-run", "4711"))
		prod.record.Tags = map[string]string{"env": "prod"}
		w.controller(jujusim.Options{}).AddModel(prod.record)
		w.run(0, "kill", "--tag", "ci-run=4711", "--yes", "--wait")
		w.wantNoChange()
		w.run(0, "kill", "--tag", "env=prod", "--yes", "--wait")
		prod.wantCleared()
	})
}

func TestASilentControllerIsKilledOnlyOnTheOperatorsWord(t *testing.T) {
	kill := []string{"kill", "-c", "lab", "--all-models", "--kill-controller", "--yes", "--wait"}
	scene := func(w *world) (own, hosted *model) {
		own, hosted = w.model("controller"), w.model("shop").deploy(1)
		own.machine(0, tag("juju-is-controller", "true"))
		w.must(w.controller(jujusim.Options{}).SetDown(true))
		return own, hosted
	}
	t.Run("by the error's command", func(t *testing.T) {
		onBothClouds(t, sim.Options{}, func(w *world) {
			own, hosted := scene(w)
			r := w.run(1, kill...)
			r.wantRefusal(plan.ReasonUnproven, "controller lab")
			w.wantNoChange()
			advised := regexp.MustCompile(`run reaper (kill .*)$`).FindStringSubmatch(r.Errors[len(r.Errors)-1].Detail)
			if advised == nil {
				w.t.Fatalf("no command is advised: %s", r.stderr)
			}
			w.run(0, append(strings.Fields(advised[1]), "--yes", "--wait")...)
			own.wantCleared()
			hosted.wantCleared()
		})
	})
	t.Run("or once reaper has deleted its instances", func(t *testing.T) {
		onBothClouds(t, sim.Options{}, func(w *world) {
			own, hosted := scene(w)
			w.sim.Intercept(func(call sim.Call) sim.Fault {
				return faultIf(call.Changing && call.Kind == cloud.Volume, sim.Forbidden)
			})
			w.run(4, slices.Concat(kill, []string{"--no-juju"})...)
			own.wantCleared()
			w.refuse()
			w.run(0, kill...)
			hosted.wantCleared()
		})
	})
}

func TestLeftoversWithNoNameOrTagsInAnotherLXDProjectAreNoSuccess(t *testing.T) {
	simulate(t, twoProjects, func(w *world) {
		w.inCI().model("shop").volume(0)
		wantText(w.t, w.run(1, "kill", "shop", "--yes", "--wait").stderr, "--lxd-project ci", "no model name")
		w.run(0, "kill", "shop", "--yes", "--wait", "--missing-ok")
		w.wantNoChange()
	})
}
