package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
)

// leakOperator leaves of a model only its operator's role and binding, as juju destroy-model does.
func (k *kube) leakOperator(m *fixture.Kube) (leaked []sim.Key) {
	k.Delete(sim.Key{Type: "statefulsets", Namespace: m.Namespace, Name: "web"})
	for _, key := range m.All {
		if key.Name == m.Name+"-modeloperator" {
			leaked = append(leaked, key)
		} else if key.Namespace == "" {
			k.Delete(key)
		}
	}
	time.Sleep(time.Minute)
	return leaked
}

func TestAKillTakesAnOperatorsRoleThatIsAllThatIsLeft(t *testing.T) {
	underEachLabelVersion(t, func(k *kube, labelled func(*fixture.Kube)) {
		leak := func(name string) []sim.Key {
			m := k.unrecorded(name)
			labelled(m)
			return k.leakOperator(m.Add())
		}
		k.live("prod")
		shop, tests, kept := leak("shop"), slices.Concat(leak("ci-1"), leak("ci-2")), leak("ci-kept")
		// A namespace that Juju did not make has taken one of the names.
		leak("ci-taken")
		k.stranger("namespaces", "ci-taken")

		k.run(4, "wait", "shop", "--timeout", "1m")
		if shown := k.exec(k.t.Context(), "plan", "shop").stdout; strings.Contains(shown, "may be alive") {
			k.t.Errorf("the plan is:\n%s", shown)
		}
		k.takes(shop, func() {
			if doubts := k.run(0, killing("shop")...).Doubts; len(doubts) > 0 {
				k.t.Errorf("it doubts: %v", doubts)
			}
		})
		k.run(0, "wait", "shop")
		k.takes(tests, func() { k.run(0, killing("ci-*", "--protect", "ci-kept")...) })
		k.takes(kept, func() { k.run(0, killing("ci-kept", "ci-taken", "--include", "name-matches")...) })
	})
}

func TestAnOperatorsRoleGoesUnderANameThatSeveralModelsHaveHad(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		for _, salt := range []string{"first", "second"} {
			k.record(k.unrecorded("ci", salt).Add())
			k.run(0, killing("ci")...)
		}
		k.takes(k.leakOperator(k.unrecorded("ci", "third").Add()), func() { k.run(0, killing("ci")...) })
	})
}

func TestAnOperatorsRoleGoesWithTheRecordOfAModelThatHasLostItsNamespace(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		shop := k.live("shop")
		leaked := k.leakOperator(shop)
		// The role alone does not show that the model is in this cluster.
		k.run(3, killing("shop")...).wantRefusal(plan.ReasonWrongProject)
		k.takes(leaked, func() { k.run(0, killing("shop", "--account", k.account)...) })
		k.wantRecord(shop, false)
	})
}
