package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestAModelThatGoesWhileItIsReadFailsNoSweep(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, leaving, leak := w.controller(lab), w.model("leaving").deploy(1), w.model("leak").deploy(1)
		c.AddModel(leaving.record)
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Model != leaving.uuid {
				return jujusim.Fault{}
			}
			c.RemoveModel(leaving.uuid)
			return jujusim.Fault{Code: "model not found", Message: "unknown model"}
		})
		w.run(0, "sweep", "--yes", "--wait", "--protect", "leaving")
		leak.wantCleared()
		w.wantStanding(leaving.all...)
	})
}

func TestADyingModelThatGoesWhileItIsReadIsNotRefused(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		c, leaving, bystander := w.controller(lab), w.model("leaving").deploy(1), w.model("other").deploy(1)
		c.AddModel(bystander.record)
		leaving.record.Life = "dying"
		c.AddModel(leaving.record)
		c.Intercept(func(call jujusim.Call) jujusim.Fault {
			if call.Model != leaving.uuid {
				return jujusim.Fault{}
			}
			c.RemoveModel(leaving.uuid)
			return jujusim.Fault{Code: "model not found", Message: "unknown model"}
		})
		w.run(0, "kill", "leaving", "--yes", "--wait")
		leaving.wantCleared()
		w.wantStanding(bystander.all...)
	})
}

func TestATagWaitsForAnotherJobsLastGroupToGo(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.controller(lab)
		mine := w.model("mine").instance(0, tag("ci-run", "7"))
		group := w.model("theirs").group("")
		time.AfterFunc(time.Second, func() { w.Remove(group) })
		w.run(0, "kill", "--tag", "ci-run=7", "--yes", "--wait")
		w.wantGone(mine)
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
