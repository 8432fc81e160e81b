package openstack_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func (s *scene) deleteBy(t *testing.T, within time.Duration, ref cloud.Ref) (sent int, err error) {
	calls := s.callsOf(func() {
		ctx := cloud.SendOnceBy(t.Context(), time.Now().Add(within))
		err = s.p.Delete(ctx, []cloud.Deletion{{Resource: cloud.Resource{Kind: ref.Kind, ID: ref.ID}}})[0]
	})
	return len(slices.DeleteFunc(calls, func(call sim.Call) bool { return !call.Changing })), err
}

func TestAChangeIsSentOnceAndInTime(t *testing.T) {
	changing := func(call sim.Call) bool { return call.Changing }
	for name, fault := range map[string]sim.Fault{"429": sim.Throttle, "500": sim.ServerError, "reset": sim.ResetBefore} {
		onSim(t, name, sim.Options{}, func(t *testing.T, s *scene) {
			ref := add(s, cloud.Instance, "")
			s.failOnce(fault, changing)
			sent, err := s.deleteBy(t, time.Hour, ref)
			if wantClass(t, err, cloud.Transient); sent != 1 || !s.exists(ref) {
				t.Errorf("%d deletes were sent", sent)
			}
		})
	}
	onSim(t, "a token is renewed in time", sim.Options{Latency: time.Second}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Port, "")
		s.failOnce(sim.ExpireToken, changing)
		if _, err := s.deleteBy(t, 3*time.Second, ref); err != nil || s.exists(ref) {
			t.Errorf("the port is left: %v", err)
		}
	})
	onSim(t, "a token is renewed too late", sim.Options{Latency: 2 * time.Second}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Port, "")
		s.failOnce(sim.ExpireToken, changing)
		if _, err := s.deleteBy(t, 3*time.Second, ref); !errors.Is(err, cloud.ErrExpired) || !s.exists(ref) {
			t.Errorf("the delete was sent again after its time: %v", err)
		}
	})
}

func TestInventoryTellsTheCloudsClock(t *testing.T) {
	onSim(t, "three hours behind", sim.Options{Skew: -3 * time.Hour}, func(t *testing.T, s *scene) {
		time.Sleep(10 * time.Minute)
		if clock := s.p.Inventory(t.Context()).Clock; !clock.Equal(time.Now().Add(-3 * time.Hour)) {
			t.Errorf("the clock reads %v at %v", clock, time.Now())
		}
	})
}

func TestCindersRefusalOfAnApplicationCredentialIsFinal(t *testing.T) {
	for secret, class := range map[string]cloud.Class{"OS_PASSWORD": cloud.Transient, "OS_APPLICATION_CREDENTIAL_SECRET": cloud.Forbidden} {
		onSim(t, secret, sim.Options{Password: "p"}, func(t *testing.T, s *scene) {
			setenv(t, map[string]string{"OS_PASSWORD": "", "OS_APPLICATION_CREDENTIAL_ID": "a"})
			t.Setenv(secret, "p")
			p := connect(t, openstack.Options{Transport: s})
			r, _ := observe(t, p, add(s, cloud.Volume, "in-use", goneServer))
			s.failOnce(sim.ServerError, func(call sim.Call) bool { return call.Changing })
			wantClass(t, p.Apply(cloud.SendOnceBy(t.Context(), time.Now().Add(time.Hour)), r, r.Remedies[0].Change), class)
		})
	}
}

func TestEveryValueOfATagIsVisible(t *testing.T) {
	onSim(t, "tags and metadata", sim.Options{}, func(t *testing.T, s *scene) {
		for kind, want := range map[cloud.Kind][]string{cloud.Instance: {"db", "ops", "qa"}, cloud.Port: {"db", "ops", "qa"}} {
			ref := cloud.Ref{Kind: kind, ID: s.Add(cloud.Resource{Kind: kind, Tags: map[string]string{"team": "qa"}})}
			s.SetQuirks(ref, sim.Quirks{StringTags: "team=ops,team=qa,team=db"})
			observed, _ := observe(t, s.p, ref)
			for _, r := range []cloud.Resource{inventory(t, s.p)[ref], observed} {
				if got := slices.Sorted(strings.SplitSeq(r.Tags["team"], ",")); !slices.Equal(got, want) {
					t.Errorf("%s has the teams %q", ref, got)
				}
			}
		}
	})
}
