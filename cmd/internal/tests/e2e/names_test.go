package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

func TestNamesakesAreRefused(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		mine, theirs := w.model("shop").deploy(1), w.model("shop", "theirs")
		theirs.controller = otherUUID
		theirs.deploy(1)
		w.run(3, "kill", "shop", "--yes").wantRefusal(plan.ReasonAmbiguous, mine.uuid, theirs.uuid)
		w.wantNoChange()

		w.controller(lab).AddModel(mine.record)
		w.run(0, "kill", "lab:shop", "--yes", "--wait")
		w.run(3, "kill", "shop", "--yes").wantRefusal(plan.ReasonNamesake, theirs.uuid)
		w.run(3, "kill", "sh*", "--yes").wantRefusal(plan.ReasonNamesake, theirs.uuid)
		w.wantStanding(theirs.all...)
	})
}

func TestRepeatingAKillDoesNotMoveOnToANamesake(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c := w.controller(lab)
		mine, alices := w.model("shop").deploy(1), w.model("shop", "alice").deploy(1)
		alices.record.Owner = "alice"
		c.AddModel(mine.record)
		c.AddModel(alices.record)
		w.run(3, "kill", "shop", "--yes").wantRefusal(plan.ReasonAmbiguous)
		w.run(0, "kill", "admin/shop", "--yes", "--wait")
		w.run(0, "kill", "admin/shop", "--yes", "--wait")
		w.run(3, "kill", "shop", "--yes").wantRefusal(plan.ReasonNamesake, "alice/shop")
		w.wantStanding(alices.all...)
	})
}

func TestAModelThatItsControllerProvesGoneIsKilledByName(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		c, shop, moved := w.controller(lab), w.model("shop").deploy(1), w.model("moved").deploy(1)
		c.AddModel(moved.record)
		c.Migrate(moved.uuid)
		w.run(0, "kill", "shop", "--yes", "--wait")
		shop.wantCleared()
		w.run(3, "kill", moved.uuid, "--yes").wantRefusal(plan.ReasonMigrating)
		w.wantStanding(moved.all...)
	})
}

func TestANameWithNoModel(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		w.model("shop").deploy(1)
		wantText(w.t, strings.Join(w.run(0, "kill", "shpo", "--yes").Warnings, "\n"), w.account, "did you mean shop")

		nameless := w.model("lost")
		nameless.group("")
		wantText(w.t, w.run(1, "kill", "lost", "--yes", "--wait").stdout, nameless.uuid, "--missing-ok")
		w.run(0, "kill", "lost", "--yes", "--wait", "--missing-ok")
		w.wantNoChange()
	})
}

func TestTheJournalRemembersWhatANameOrTagMeant(t *testing.T) {
	for _, selection := range [][]string{{"shop"}, {"sh*"}, {"--tag", "ci=42", "--missing-ok"}} {
		onBothClouds(t, sim.Options{}, func(w *world) {
			shop, stranger := w.model("shop"), w.model("stranger").group("")
			shop.instance(0, tag("ci", "42"), link(cloud.MemberOf, shop.group("")))
			other := w.model("other").instance(0, tag("ci", "43"))
			w.sim.Intercept(func(call sim.Call) sim.Fault {
				if call.Changing && call.Kind == cloud.SecurityGroup {
					return sim.Forbidden
				}
				return sim.NoFault
			})
			args := append([]string{"kill", "--yes", "--wait"}, selection...)
			w.run(4, args...)
			w.sim.Intercept(nil)
			w.run(0, args...)
			shop.wantCleared()
			w.run(0, args...)
			w.wantStanding(stranger, other)
		})
	}
}

func TestTheJournalDoesNotExplainNewLeftovers(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		w.model("shop").deploy(1)
		w.run(0, "kill", "shop", "--yes", "--wait")
		time.Sleep(time.Hour)
		again := w.model("shop", "again")
		again.group("", aged(time.Minute))
		wantText(t, w.run(1, "kill", "shop", "--yes", "--wait").stdout, again.uuid)
	})
}

func TestAnImportedVolumeFollowsItsTagAndNotItsName(t *testing.T) {
	onBothClouds(t, sim.Options{}, func(w *world) {
		heir := w.model("heir")
		imported := w.model("shop").volume(0, tag("juju-model-uuid", heir.uuid))
		w.run(0, "kill", "shop", "--yes", "--wait", "--missing-ok", "--include", "name-matches")
		w.wantStanding(imported)
		w.run(0, "kill", heir.uuid, "--yes", "--wait")
		w.wantGone(imported)
	})
}

func TestAModelOfShortNamesAlone(t *testing.T) {
	simulate(t, openStack, func(w *world) {
		old, other := w.add(cloud.Instance, "juju-shop-machine-3"), w.add(cloud.Instance, "juju-shop-2-machine-3")
		w.run(0, "kill", "shop", "--yes", "--wait").wantItem(old, plan.ReasonNotIncluded, plan.Kept)
		w.wantNoChange()
		w.run(0, "kill", "shop", "--yes", "--wait", "--include", "name-matches")
		w.wantGone(old)
		w.wantStanding(other)
	})
}
