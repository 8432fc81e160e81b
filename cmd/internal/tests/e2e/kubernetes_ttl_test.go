package e2e

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
)

// foreign adds a model whose controller the client does not know, so that only its tags give it a TTL.
func (k *kube) foreign(name string, tags map[string]string) *fixture.Kube {
	m := k.unrecorded(name)
	m.Controller = otherUUID
	m.Tags = tags
	return m.Add()
}

func TestATTLOutlastsTheStatefulSetsThatHadIt(t *testing.T) {
	for _, cutShort := range []bool{false, true} {
		onKubernetes(t, func(k *kube) {
			shop := k.foreign("shop", map[string]string{"reaper-ttl": "1d"})
			shop.Deploy("web")
			sweep := []string{"sweep", "--yes", "--wait", "--account", k.account, "--ttl-tags"}
			if cutShort {
				k.sim.Intercept(func(call sim.Call) sim.Fault { return faultIf(call.Action == "DELETE namespaces", sim.Forbidden) })
				k.run(4, sweep...)
				k.sim.Intercept(nil)
				k.t.Setenv("XDG_STATE_HOME", k.t.TempDir())
			}
			k.takes(shop.All, func() { k.run(0, sweep...) })
		})
	}
}

func TestATTLThatIsTakenOffANamespaceSparesIt(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		spared, doomed := k.foreign("spared", nil), k.foreign("doomed", nil)
		k.annotate(spared.Key(), "reaper-ttl", "1d")
		k.annotate(doomed.Key(), "reaper-ttl", "1d")
		nightly := []string{"sweep", "--yes", "--wait", "--account", k.account, "--ttl-tags", "--grace", "1d"}
		k.run(0, nightly...)
		k.Update(spared.Key(), func(o *sim.Object) { delete(o.Annotations, "reaper-ttl") })
		time.Sleep(day + time.Minute)
		k.run(0, nightly...)
		if !k.has(spared.Key()) || k.has(doomed.Key()) {
			t.Errorf("spared is there: %t, and doomed: %t", k.has(spared.Key()), k.has(doomed.Key()))
		}
	})
}
