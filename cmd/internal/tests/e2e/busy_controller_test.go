package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// unknownWhenRead answers each call about a model as Juju does once it has dropped it, after running meanwhile.
func unknownWhenRead(c *jujusim.Controller, uuid string, meanwhile func()) {
	c.Intercept(func(call jujusim.Call) jujusim.Fault {
		if call.Model != uuid {
			return jujusim.Fault{}
		}
		meanwhile()
		return jujusim.Fault{Code: "model not found", Message: "unknown model"}
	})
}

func TestAModelThatGoesWhileItIsReadFailsNoSweep(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, leaving, leak := w.controller(lab), w.model("leaving").deploy(1), w.model("leak").deploy(1)
		c.AddModel(leaving.record)
		unknownWhenRead(c, leaving.uuid, func() { c.RemoveModel(leaving.uuid) })
		w.run(0, "sweep", "--yes", "--wait", "--protect", "leaving")
		leak.wantCleared()
		w.wantStanding(leaving.all...)
	})
}

func TestADyingModelThatGoesWhileItIsReadIsNotRefused(t *testing.T) {
	for _, life := range []string{"dying", "dead"} {
		t.Run(life, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, leaving, bystander := w.controller(lab), w.model("leaving").deploy(1), w.model("other").deploy(1)
				c.AddModel(bystander.record)
				leaving.record.Life = life
				c.AddModel(leaving.record)
				unknownWhenRead(c, leaving.uuid, func() { c.RemoveModel(leaving.uuid) })
				w.run(0, "kill", "leaving", "--yes", "--wait")
				leaving.wantCleared()
				w.wantStanding(bystander.all...)
			})
		})
	}
}

// tagCommands are those of the CI recipes, with the exit code of each for a model that is still there.
var tagCommands = map[string]int{"kill --yes --wait": 0, "kill --yes": 0, "plan --check": 2}

// besideAnotherJob runs each of them on a tagged model, in a scene that has another job's models too.
func besideAnotherJob(t *testing.T, scene func(*world, *jujusim.Controller)) {
	for command, code := range tagCommands {
		t.Run(command, func(t *testing.T) {
			simulate(t, openStack, func(w *world) {
				c, bystander := w.controller(lab), w.model("other").deploy(1)
				c.AddModel(bystander.record)
				mine := w.model("mine").instance(0, tag("ci-run", "7"))
				scene(w, c)
				w.run(code, append(strings.Fields(command), "--tag", "ci-run=7")...)
				if command == "kill --yes" {
					time.Sleep(time.Minute) // a kill that does not wait leaves the server going
				}
				if code == 0 {
					w.wantGone(mine)
				}
				w.wantStanding(bystander.all...)
			})
		})
	}
}

func TestATagWaitsForAnotherJobsLastGroupToGo(t *testing.T) {
	besideAnotherJob(t, func(w *world, _ *jujusim.Controller) {
		group := w.model("theirs").group("")
		time.AfterFunc(time.Second, func() { w.Remove(group) })
	})
}

func TestATagWaitsForOneTeardownAfterAnother(t *testing.T) {
	besideAnotherJob(t, func(w *world, c *jujusim.Controller) {
		first, second := w.model("first"), w.model("second")
		firstGroup, secondGroup := first.group(""), second.group("")
		c.AddModel(second.record)
		time.AfterFunc(time.Second, func() {
			w.Remove(firstGroup)
			c.RemoveModel(second.uuid)
		})
		time.AfterFunc(3*time.Second, func() { w.Remove(secondGroup) })
	})
}

func TestATagIsNotFailedByAnotherJobsModelThatGoesWhileItIsRead(t *testing.T) {
	besideAnotherJob(t, func(w *world, c *jujusim.Controller) {
		theirs := w.model("theirs")
		group := theirs.group("")
		theirs.record.Life = "dead"
		c.AddModel(theirs.record)
		unknownWhenRead(c, theirs.uuid, func() {
			w.Remove(group)
			c.RemoveModel(theirs.uuid)
		})
	})
}

func TestATagStillFailsBesideAModelWhoseTagsStayUnknown(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, theirs := w.controller(lab), w.model("theirs")
		group := theirs.group("")
		theirs.record.Life = "dead"
		c.AddModel(theirs.record)
		unknownWhenRead(c, theirs.uuid, func() {})
		wantText(t, w.run(1, "kill", "--tag", "ci-run=7", "--yes", "--wait").stderr, "resource-tags cannot be read")
		w.wantStanding(group)
	})
}

func TestAControllerIsNotKilledByAnAccountThatCannotSeeAllItsModels(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, own := w.controller(jujusim.Options{User: "alice", Ordinary: true}), w.model("controller")
		own.machine(0, tag("juju-is-controller", "true"))
		own.record.IsController, own.record.Owner = true, "alice"
		c.AddModel(own.record)
		wantText(t, w.run(3, "kill", "-c", c.Name(), "--all-models", "--kill-controller", "--yes").stdout, "cannot see")
		w.wantNoChange()
	})
}

func TestAModelThatNothingShowsMayBeOnAControllerThatIsSilent(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(lab)
		second, m := w.controller(secondController), w.model("elsewhere")
		second.AddModel(m.record)
		w.must(second.SetDown(true))
		wantText(t, w.run(1, "kill", m.uuid, "--yes", "--wait").stderr, "did not answer")
		w.run(0, "kill", m.uuid, "--yes", "--wait", "--missing-ok")
		w.run(0, "kill", m.uuid, "--yes", "--wait", "--no-juju")
	})
}

func TestATagOnACopyAloneDoesNotCallAnotherControllersModelGone(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(lab)
		second, m := w.controller(secondController), w.model("elsewhere")
		second.AddModel(m.record)
		restored := m.volume(0, tag("ci-run", "7"), named("restored"), tag("src_backup_id", "0b5c"))
		wantText(t, w.run(1, "kill", "--tag", "ci-run=7", "--yes", "--wait").stderr, "matches a copy")
		w.wantStanding(restored)
	})
}
