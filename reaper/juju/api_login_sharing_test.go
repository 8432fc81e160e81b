package juju

import (
	"testing"

	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestAModelAndItsConfigShareALogin(t *testing.T) {
	for name, logins := range map[string]int{"nothing": 1, "List": 2} {
		bubble(t, "the connection is lost at "+name, jujusim.Options{}, func(t *testing.T, s *scene) {
			s.sim.Intercept(func(call jujusim.Call) jujusim.Fault { return jujusim.Fault{Disconnect: call.Method == name} })
			// More than there are slots, so that one which is not given back would hang.
			const reads = maxModelSessions + 1
			for range reads {
				m := s.DescribeWithConfig(t.Context(), namesake())
				same(t, m.HasMachines && m.Tags != nil, true)
			}
			toModel := list.Filter(s.sim.Calls(), func(call jujusim.Call) bool { return call.Method == "Login" && call.Model != "" })
			same(t, len(toModel), reads*logins)
		})
	}
}
