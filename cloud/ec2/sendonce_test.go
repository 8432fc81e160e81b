package ec2_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestAChangeIsSentOnce(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Throttle, sim.ServerError, sim.ResetBefore} {
		for kind, action := range map[cloud.Kind]string{cloud.Instance: "TerminateInstances", cloud.Volume: "DeleteVolume"} {
			inWorld(t, sim.Options{}, func(w *world) {
				r, p := w.add(cloud.Resource{Kind: kind}), w.connect()
				w.fail(action, fault, 1)
				errs := p.Delete(cloud.SendOnceBy(w.t.Context(), time.Now().Add(time.Hour)), []cloud.Deletion{{Resource: r}})
				if w.expect(errs[0], cloud.Transient); len(w.callsOf(action)) != 1 || !w.exists(r) {
					w.t.Errorf("%s was repeated after fault %d", action, fault)
				}
			})
		}
	}
}

func TestAChangeThatWaitsForItsTurnExpires(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		groups, p := w.addMany(cloud.SecurityGroup, 60), w.connect()
		latest := time.Now().Add(time.Second)
		errs := p.Delete(cloud.SendOnceBy(w.t.Context(), latest), deletions(groups))
		if errs[0] != nil || !errors.Is(errs[59], cloud.ErrExpired) || !w.exists(groups[59]) {
			w.t.Errorf("the first delete gave %v, and the last %v", errs[0], errs[59])
		}
		for _, call := range w.callsOf("DeleteSecurityGroup") {
			if call.Time.After(latest) {
				w.t.Errorf("a delete was sent %v late", call.Time.Sub(latest))
			}
		}
	})
}

func TestInventoryTellsTheCloudsClock(t *testing.T) {
	inWorld(t, sim.Options{Skew: -4 * time.Minute}, func(w *world) {
		p := w.connect()
		time.Sleep(10 * time.Minute)
		if clock := p.Inventory(w.t.Context()).Clock; !clock.Equal(time.Now().Add(-4 * time.Minute)) {
			w.t.Errorf("the clock reads %v at %v", clock, time.Now())
		}
	})
}

func TestABrokenLinkIsNotPassedOver(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		if err := os.Symlink("unmounted", filepath.Join(os.Getenv("HOME"), ".aws")); err != nil {
			w.t.Fatal(err)
		}
		_, err := ec2.Connect(w.t.Context(), ec2.Options{Transport: w})
		w.expect(err, cloud.Failed, "is a link to unmounted")
	})
}
