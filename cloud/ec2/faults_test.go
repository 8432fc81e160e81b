package ec2_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

var transientFaults = map[string]sim.Fault{
	"throttle": sim.Throttle, "500": sim.ServerError, "503": sim.Unavailable, "hang": sim.Hang,
	"reset before": sim.ResetBefore, "reset after": sim.ResetAfter, "truncated": sim.Truncate,
	"proxy page": sim.ProxyPage, "proxy 404": sim.ProxyNotFound,
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sim.Options{}, func(w *world) {
				p, volumes := w.connect(), w.addMany(cloud.Volume, 2)
				w.fail("DescribeVolumes", fault, 2)
				if inventory := p.Inventory(w.t.Context()); len(inventory.Unread) > 0 || len(ofKind(inventory, cloud.Volume)) != 2 {
					w.t.Errorf("Inventory = %+v", inventory)
				}
				w.fail("DeleteVolume", fault, 1)
				w.expect(w.delete(p, volumes[0])[0], cloud.Transient) // it is the caller who repeats a change
				err := w.delete(p, volumes[0])[0]
				if (err != nil && cloud.ClassOf(err) != cloud.NotFound) || w.exists(volumes[0]) || !w.exists(volumes[1]) {
					w.t.Errorf("Delete = %v, leaving %+v", err, w.Resources())
				}
			})
		})
	}
}

func TestLastingFaultsEndAndAreNeverSuccess(t *testing.T) {
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sim.Options{}, func(w *world) {
				p, volume := w.connect(), w.add(cloud.Resource{Kind: cloud.Volume})
				w.add(cloud.Resource{Kind: cloud.Address})
				w.fail("DescribeVolumes", fault, always)
				inventory := p.Inventory(w.t.Context())
				w.expect(inventory.Unread[cloud.Volume], cloud.Transient, "ec2:DescribeVolumes in us-east-1")
				if calls := len(w.callsOf("DescribeVolumes")); calls != 5 || len(inventory.Unread) != 1 || len(ofKind(inventory, cloud.Address)) != 1 {
					w.t.Errorf("after %d attempts, Inventory = %+v", calls, inventory)
				}
				_, err := p.Observe(w.t.Context(), cloud.Volume, []string{volume.ID})
				w.expect(err, cloud.Transient)
				w.fail("DeleteVolume", fault, always)
				w.expect(w.delete(p, volume)[0], cloud.Transient)
			})
		})
	}
}

func TestRepliesThatAreNotEC2s(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
	}{
		"empty":            {200, ""},
		"no content":       {204, ""},
		"a declaration":    {200, `<?xml version="1.0"?>`},
		"JSON":             {200, "{}"},
		"another action's": {200, "<DescribeVpcsResponse></DescribeVpcsResponse>"},
		"cut short":        {200, "<ACTIONResponse><volumeSet/>"},
		"inside a page":    {200, "<html><ACTIONResponse></ACTIONResponse></html>"},
		"before a page":    {200, "<ACTIONResponse></ACTIONResponse><html></html>"},
		"an error as 200":  {200, errorXML("InvalidVolume.NotFound", "")},
		"a redirect":       {302, ""},
		"a page as 403":    {403, "<html><Errors><Error><Code>InvalidVolume.NotFound</Code></Error></Errors></html>"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sim.Options{}, func(w *world) {
				p, volume := w.connect(), w.add(cloud.Resource{Kind: cloud.Volume})
				w.replace = func(_ *http.Request, form url.Values) *http.Response {
					return reply(c.status, strings.ReplaceAll(c.body, "ACTION", form.Get("Action")))
				}
				if inventory := p.Inventory(w.t.Context()); len(inventory.Unread) != 6 {
					w.t.Errorf("Inventory = %+v", inventory)
				}
				_, err := p.Observe(w.t.Context(), cloud.Volume, []string{volume.ID})
				w.expect(err, cloud.Transient)
				w.expect(w.delete(p, volume)[0], cloud.Transient)
			})
		})
	}
}

func TestRepliesThatConfirmNothing(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, instance := w.connect(), w.add(cloud.Resource{Kind: cloud.Instance, Lock: cloud.Locked})
		w.answer("DeleteVolume", 200, "<DeleteVolumeResponse><return>false</return></DeleteVolumeResponse>")
		w.expect(w.delete(p, cloud.Resource{Kind: cloud.Volume, ID: "vol-1"})[0], cloud.Failed, "did not make the change")

		w.answer("TerminateInstances", 200, "<TerminateInstancesResponse><instancesSet/></TerminateInstancesResponse>")
		w.expect(w.delete(p, instance)[0], cloud.Failed, "leaves out "+instance.ID)

		w.answer("DescribeInstanceAttribute", 200, "<DescribeInstanceAttributeResponse/>")
		locks, err := p.ReadLocks(w.t.Context(), []string{instance.ID}, true)
		w.expect(err, cloud.Failed, "lacks disableApiTermination")
		if len(locks) > 0 {
			w.t.Errorf("ReadLocks = %v", locks)
		}
	})
}

func TestErrorClasses(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p := w.connect()
		for _, c := range []struct {
			kind                  cloud.Kind
			action, code, message string
			class                 cloud.Class
		}{
			{cloud.Port, "DeleteNetworkInterface", "InvalidParameterValue", "Network interface 'eni-1' is currently in use.", cloud.InUse},
			{cloud.Port, "DeleteNetworkInterface", "InvalidParameterValue", "Something else", cloud.Failed},
			{cloud.Port, "DeleteNetworkInterface", "OperationNotPermitted", "", cloud.Failed},
			{cloud.SecurityGroup, "DeleteSecurityGroup", "InvalidGroup.InUse", "", cloud.InUse},
			{cloud.Snapshot, "DeleteSnapshot", "InvalidSnapshot.InUse", "in use by ami-1", cloud.InUse},
			{cloud.Address, "ReleaseAddress", "InvalidAddress.NotFound", "", cloud.Failed},
			{cloud.Address, "ReleaseAddress", "AuthFailure", "", cloud.Forbidden},
		} {
			w.answer(c.action, 400, errorXML(c.code, c.message))
			w.expect(w.delete(p, cloud.Resource{Kind: c.kind, ID: "x-1"})[0], c.class, c.code, c.message)
		}
	})
}

func TestDenialNamesTheActionAndIsNotRetried(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, instances := w.connect(), w.addMany(cloud.Instance, 2)
		w.fail("DescribeSnapshots", sim.Forbidden, always)
		w.expect(p.Inventory(w.t.Context()).Unread[cloud.Snapshot], cloud.Forbidden, "the IAM action ec2:DescribeSnapshots")
		if calls := len(w.callsOf("DescribeSnapshots")); calls != 1 {
			w.t.Errorf("%d calls", calls)
		}

		w.fail("DescribeInstanceAttribute", sim.Forbidden, 1)
		locks, err := p.ReadLocks(w.t.Context(), idsOf(instances), true)
		w.expect(err, cloud.Forbidden, "ec2:DescribeInstanceAttribute")
		if len(locks) != 1 {
			w.t.Errorf("one lock could be read, and ReadLocks = %v", locks)
		}

		w.fail("DeleteVolume", sim.Forbidden, always)
		for _, permission := range p.Diagnose(w.t.Context()).Permissions {
			if !permission.Known || permission.Allowed == (permission.Kind == cloud.Volume) {
				w.t.Errorf("Diagnose says %+v", permission)
			}
		}
		for _, call := range w.Calls() {
			if call.Changing {
				w.t.Errorf("a change was asked for: %s", call.Query)
			}
		}
	})
}

func TestPaging(t *testing.T) {
	inWorld(t, sim.Options{PageSize: 2, EmptyPages: true}, func(w *world) {
		p := w.connect()
		w.addMany(cloud.Volume, 5)
		w.fail("DescribeVolumes", sim.VanishedMarker, 3)
		if inventory := p.Inventory(w.t.Context()); len(inventory.Unread) > 0 || len(ofKind(inventory, cloud.Volume)) != 5 {
			w.t.Errorf("after a stale token, Inventory = %+v", inventory)
		}
		w.fail("DescribeVolumes", sim.VanishedMarker, always)
		w.expect(p.Inventory(w.t.Context()).Unread[cloud.Volume], cloud.Failed, "InvalidPaginationToken")
		w.fail("DescribeVolumes", sim.PagingLoop, always)
		w.expect(p.Inventory(w.t.Context()).Unread[cloud.Volume], cloud.Transient, "circle")
	})
}

func TestRetryAfterAndDeadlineAreKept(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, volume := w.connect(), w.add(cloud.Resource{Kind: cloud.Volume})
		start := time.Now()
		w.replace = func(*http.Request, url.Values) *http.Response {
			if time.Since(start) >= 20*time.Second {
				return nil
			}
			busy := reply(429, "Slow down")
			busy.Header.Set("Retry-After", "20")
			return busy
		}
		w.observe(p, volume)

		w.fail("DescribeVolumes", sim.Hang, always)
		ctx, cancel := context.WithTimeout(w.t.Context(), time.Second)
		defer cancel()
		_, err := p.Observe(ctx, cloud.Volume, []string{volume.ID})
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 21*time.Second {
			w.t.Errorf("after %s of virtual time: %v", time.Since(start), err)
		}
	})
}
