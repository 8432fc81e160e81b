package sim

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// onBothWires runs a test in memory, and over a loopback listener.
func onBothWires(t *testing.T, opts Options, test func(*testing.T, *scene)) {
	t.Run("memory", func(t *testing.T) { test(t, newScene(t, opts)) })
	t.Run("loopback", func(t *testing.T) {
		s := newScene(t, opts)
		server := httptest.NewServer(s.Cloud)
		defer server.Close()
		s.client, s.base = server.Client(), server.URL
		test(t, s)
	})
}

func (s *scene) always(fault Fault) { s.Intercept(func(Call) Fault { return fault }) }

func (s *scene) retagRequest(volume cloud.Ref) *http.Request {
	if s.isEC2() {
		return s.ec2Request("CreateTags&Tag.1.Key=k&Tag.1.Value=v&ResourceId.1="+volume.ID, s.opts.Password)
	}
	return s.osRequest(http.MethodPost, "volumes/"+volume.ID+"/metadata", `{"metadata":{"k":"v"}}`)
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		fault          Fault
		openstack, ec2 int
		broken, done   bool
	}{
		{NoFault, 200, 200, false, true},
		{Forbidden, 403, 403, false, false},
		{Throttle, 429, 503, false, false},
		{ServerError, 500, 500, false, false},
		{Unavailable, 503, 503, false, false},
		{ResetBefore, 0, 0, true, false},
		{ResetAfter, 0, 0, true, true},
		{Truncate, 200, 200, true, true},
		{ProxyPage, 200, 200, false, false},
		{ProxyNotFound, 404, 404, false, false},
		{ExpireToken, 401, 400, false, false},
	} {
		for name, status := range map[string]int{"openstack": c.openstack, "ec2": c.ec2} {
			onBothWires(t, Options{Cloud: name}, func(t *testing.T, s *scene) {
				volume := s.create(cloud.Volume)
				s.always(c.fault)
				got, err := s.send(s.retagRequest(volume))
				after, _ := s.Get(volume)
				if got.status != status || (err != nil) != c.broken || (after.Tags["k"] == "v") != c.done {
					t.Errorf("%s, fault %d: %d, %v, tags %v", name, c.fault, got.status, err, after.Tags)
				}
				if c.fault == Truncate && !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("a truncated body gives %v", err)
				}
				call := s.Calls()[0]
				if call.Status != status || call.Fault != c.fault || call.Throttled != (c.fault == Throttle) || call.Kind != cloud.Volume {
					t.Errorf("%s, fault %d: the call is %+v", name, c.fault, call)
				}
			})
		}
	}
}

func TestHangLastsUntilTheClientGivesUp(t *testing.T) {
	onBothWires(t, Options{}, func(t *testing.T, s *scene) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		s.Intercept(func(Call) Fault {
			giveUp()
			return Hang
		})
		if _, err := s.send(s.retagRequest(s.create(cloud.Volume)).WithContext(ctx)); !errors.Is(err, context.Canceled) {
			t.Errorf("a hung request gives %v", err)
		}
		same(t, "changes", s.Changes(), nil)
	})
}

func TestInterceptMayChangeTheCloud(t *testing.T) {
	s := newScene(t, Options{})
	port := s.create(cloud.Port)
	s.Intercept(func(call Call) Fault {
		same(t, "call", call, Call{
			Action: "DELETE ports", Kind: cloud.Port, IDs: idsOf(port), Region: "RegionOne", Changing: true, HasToken: true, Time: call.Time,
		})
		s.Remove(port)
		return NoFault
	})
	s.os("DELETE ports/"+port.ID, http.StatusNotFound)
}

func TestOneClientMayHaveFaultsOfItsOwn(t *testing.T) {
	s := newScene(t, Options{})
	s.always(Forbidden)
	other := *s
	other.client = &http.Client{Transport: s.TransportWith(func(Call) Fault { return Throttle })}
	other.os("GET ports", http.StatusTooManyRequests)
	s.os("GET ports", http.StatusForbidden)
}

func TestLatencyAndRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{Latency: time.Second, RetryAfter: 7 * time.Second})
		s.always(Throttle)
		start := time.Now()
		same(t, "Retry-After", s.os("GET ports", http.StatusTooManyRequests).header.Get("Retry-After"), "7")
		same(t, "latency", time.Since(start), time.Second)
	})
}

func TestPagingFaults(t *testing.T) {
	onBothWires(t, Options{}, func(t *testing.T, s *scene) {
		s.create(cloud.Port)
		s.always(PagingLoop)
		_, second := s.list("ports")
		_, third := s.list(second)
		same(t, "the link after "+second, third, second)

		s.always(VanishedMarker)
		s.os("GET ports", http.StatusOK)
		s.os("GET "+second, http.StatusNotFound)

		s.always(ForeignNextLink)
		_, foreign := s.list("ports")
		s.list(foreign)
		calls := s.Calls()
		before, last := calls[len(calls)-2], calls[len(calls)-1]
		if strings.HasPrefix(foreign, s.base) || before.Stray || !last.Stray || !last.HasToken {
			t.Errorf("following %s: %+v, then %+v", foreign, before, last)
		}
	})
	s := newScene(t, Options{Cloud: "ec2"})
	s.always(PagingLoop)
	token := s.ec2("DescribeVolumes", "").texts("nextToken")
	same(t, "token", s.ec2("DescribeVolumes&NextToken="+token[0], "").texts("nextToken"), token)
	s.always(VanishedMarker)
	s.ec2("DescribeVolumes&NextToken="+token[0], "InvalidPaginationToken")
}
