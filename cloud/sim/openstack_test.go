package sim

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

func TestKeystoneChecksCredentialsAndExpiresTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{Password: "canary", Token: "finch", NoCinder: true})
		signIn := func(identity, scope string, want int) response {
			t.Helper()
			return s.os("POST "+s.base+`/identity/v3/auth/tokens {"auth":{"identity":{`+identity+`}`+scope+`}}`, want)
		}
		const (
			password   = `"methods":["password"],"password":{"user":{"name":"demo","domain":{"id":"default"},"password":"canary"}}`
			credential = `"methods":["application_credential"],"application_credential":{"id":"1","secret":"canary"}`
			token      = `"methods":["token"],"token":{"id":"finch"}`
			scope      = `,"scope":{"project":{"name":"demo","domain":{"name":"Default"}}}`
		)
		signIn(strings.Replace(password, "canary", "crow", 1), scope, http.StatusUnauthorized)
		signIn(password, strings.Replace(scope, "demo", "other", 1), http.StatusUnauthorized)
		signIn(credential, scope, http.StatusUnauthorized)
		signIn(credential, "", http.StatusCreated)
		signIn(token, scope, http.StatusCreated)

		time.Sleep(time.Hour)
		s.os("GET ports", http.StatusUnauthorized)
		signIn(token, scope, http.StatusUnauthorized)
		got := signIn(password, scope, http.StatusCreated)
		s.token = got.header.Get("X-Subject-Token")
		s.os("GET ports", http.StatusOK)
		if !strings.HasPrefix(s.token, "finch") || !strings.Contains(got.body, "neutron") || strings.Contains(got.body, "cinder") {
			t.Errorf("token %q has %s", s.token, got.body)
		}
	})
}

func TestLocksHoldAMemberButNotAnAdmin(t *testing.T) {
	locked := cloud.Resource{Kind: cloud.Instance, ID: "s", Lock: cloud.Locked}
	s := newScene(t, Options{})
	s.SetQuirks(s.put(locked), Quirks{AdminLock: true})
	s.os("DELETE servers/s", http.StatusConflict)
	s.os(`POST servers/s/action {"forceDelete":null}`, http.StatusConflict)
	s.os(`POST servers/s/action {"unlock":null}`, http.StatusForbidden)
	s.os(`POST servers/s/action {"os-resetState":{"state":"error"}}`, http.StatusForbidden)
	same(t, "changes", s.Changes(), nil)
	s.SetQuirks(locked.Ref(), Quirks{})
	s.os(`POST servers/s/action {"unlock":null}`, http.StatusAccepted)
	s.os("DELETE servers/s", http.StatusNoContent)

	admin := newScene(t, Options{Admin: true})
	admin.os("DELETE servers/"+admin.Add(locked), http.StatusNoContent)
	admin.wantStatus(locked.Ref(), "gone")
}

func TestSoftDeletedServerIsUnlistedAndHoldsItsGroup(t *testing.T) {
	s := newScene(t, Options{SoftDelete: true})
	group := s.create(cloud.SecurityGroup)
	server := s.create(cloud.Instance, link(cloud.MemberOf, group))
	s.os("DELETE servers/"+server.ID, http.StatusNoContent)
	s.wantListed("servers/detail")
	s.os("GET servers/"+server.ID, http.StatusOK)
	s.wantStatus(server, "SOFT_DELETED")
	s.os("DELETE security-groups/"+group.ID, http.StatusConflict)
	s.os("POST servers/"+server.ID+`/action {"forceDelete":null}`, http.StatusAccepted)
	s.os("DELETE security-groups/"+group.ID, http.StatusNoContent)
	if body := s.os("GET servers/detail?changes-since=2000-01-01T00:00:00Z", http.StatusOK).body; !strings.Contains(body, `"DELETED"`) {
		t.Errorf("the changes are %s", body)
	}
}

func TestDownCellShowsOnlyInAPlainListing(t *testing.T) {
	s := newScene(t, Options{})
	down, up := s.put(cloud.Resource{Kind: cloud.Instance, Name: "secret"}), s.create(cloud.Instance)
	s.SetQuirks(down, Quirks{DownCell: true})
	s.wantListed("servers/detail", up, down)
	s.wantListed("servers/detail?limit=10", up)
	if body := s.os("GET servers/"+down.ID, http.StatusOK).body; !strings.Contains(body, "UNKNOWN") || strings.Contains(body, "secret") {
		t.Errorf("the stub is %s", body)
	}
	s.os("GET "+s.base+"/RegionOne/compute/v2.1/servers/"+down.ID, http.StatusInternalServerError)
	s.os("DELETE servers/"+down.ID, http.StatusInternalServerError)
}

func TestDeadHostYieldsToADeleteRepeatedAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{})
		server := s.create(cloud.Instance)
		s.SetQuirks(server, Quirks{DeadHost: true})
		for range 2 {
			s.os("DELETE servers/"+server.ID, http.StatusNoContent)
			time.Sleep(59 * time.Second)
		}
		s.wantStatus(server, "ACTIVE")
		s.os("DELETE servers/"+server.ID, http.StatusNoContent)
		s.wantStatus(server, "gone")
	})
}

func TestCinderRefuses(t *testing.T) {
	s := newScene(t, Options{})
	pinned := s.create(cloud.Volume)
	s.create(cloud.Snapshot, link(cloud.CopyOf, pinned))
	refused := []cloud.Ref{pinned, s.create(cloud.Volume, link(cloud.AttachedTo, s.create(cloud.Instance)))}
	for _, status := range []string{"creating", "reserved", "attaching", "detaching", "deleting", "error_deleting"} {
		refused = append(refused, s.put(cloud.Resource{Kind: cloud.Volume, Status: status}))
	}
	for _, volume := range refused {
		s.os("DELETE volumes/"+volume.ID, http.StatusBadRequest)
		s.os("POST volumes/"+volume.ID+`/action {"os-force_delete":{}}`, http.StatusForbidden)
		s.os("POST volumes/"+volume.ID+`/action {"os-reset_status":{"status":"error"}}`, http.StatusForbidden)
	}
	same(t, "changes", s.Changes(), nil)
}

func TestOnlyAStaleAttachmentCanBeDeleted(t *testing.T) {
	s := newScene(t, Options{})
	server := s.create(cloud.Instance)
	volume := s.create(cloud.Volume, cloud.Link{Type: cloud.AttachedTo, To: server, ID: "a"})
	s.SetQuirks(volume, Quirks{StuckDetach: true})
	s.os("DELETE attachments/a", http.StatusConflict)
	s.Remove(server)
	s.wantStatus(volume, "detaching")
	s.wantListed("attachments?volume_id="+volume.ID, cloud.Ref{ID: "a"})
	s.os("DELETE attachments/"+volume.ID, http.StatusNotFound)
	s.os("DELETE attachments/a", http.StatusOK)
	s.wantStatus(volume, "available")
}

func TestAcceptedVolumeDeletesCanFail(t *testing.T) {
	s := newScene(t, Options{Admin: true})
	volume := s.create(cloud.Volume)
	s.SetQuirks(volume, Quirks{FallBacks: 2, FailedDeletes: 1})
	for _, want := range []string{"available", "available", "error_deleting"} {
		s.os("DELETE volumes/"+volume.ID, http.StatusAccepted)
		s.wantStatus(volume, want)
	}
	s.os("POST volumes/"+volume.ID+`/action {"os-force_delete":{}}`, http.StatusAccepted)
	s.wantStatus(volume, "gone")
}

func TestSnapshotMakesABootVolumeLeak(t *testing.T) {
	s := newScene(t, Options{})
	volume := s.create(cloud.Volume)
	s.create(cloud.Snapshot, link(cloud.Pins, volume))
	s.os("DELETE servers/"+s.create(cloud.Instance, link(cloud.TakesAlong, volume)).ID, http.StatusNoContent)
	s.wantStatus(volume, "available")
}

func TestNeutronGuardsSomeThingsOnly(t *testing.T) {
	s := newScene(t, Options{})
	server, group := s.create(cloud.Instance), s.create(cloud.SecurityGroup)
	parent, sub := s.create(cloud.Port, link(cloud.BoundTo, server)), s.create(cloud.Port, link(cloud.MemberOf, group))
	trunk := s.create(cloud.Trunk, link(cloud.ParentPort, parent), link(cloud.SubPort, sub))
	for _, path := range []string{
		"ports/" + parent.ID, "ports/" + sub.ID, "trunks/" + trunk.ID, "security-groups/" + group.ID,
		"ports/" + s.Add(cloud.Resource{Kind: cloud.Port, Manager: "network:router_interface"}),
		"security-groups/" + s.Add(cloud.Resource{Kind: cloud.SecurityGroup, Name: "default"}),
	} {
		s.os("DELETE "+path, http.StatusConflict)
	}
	same(t, "changes", s.Changes(), nil)

	s.os("DELETE ports/"+s.create(cloud.Port, link(cloud.BoundTo, server)).ID, http.StatusNoContent)
	named := s.create(cloud.SecurityGroup)
	naming := s.create(cloud.SecurityGroup, link(cloud.RuleNames, named))
	s.os("DELETE security-groups/"+named.ID, http.StatusNoContent)
	last := s.Changes()[2]
	same(t, "side effect", last, Change{"RegionOne", naming, RuleRevoked, named, last.Time})
}

func TestOnlyAnAdminReachesOtherProjects(t *testing.T) {
	for _, admin := range []bool{false, true} {
		s := newScene(t, Options{Admin: admin})
		own, foreign := s.create(cloud.Port), cloud.Ref{Kind: cloud.Port, ID: s.AddForeign(cloud.Resource{Kind: cloud.Port})}
		s.AddForeign(cloud.Resource{Kind: cloud.Volume})
		same(t, "resources", len(s.Resources()), 1)
		s.wantListed("ports?project_id="+s.Account(), own)
		s.wantListed("volumes/detail")
		if admin {
			s.wantListed("ports", own, foreign)
			s.os("DELETE ports/"+foreign.ID, http.StatusNoContent)
		} else {
			s.wantListed("ports", own)
			s.os("DELETE ports/"+foreign.ID, http.StatusNotFound)
		}
	}
}

func TestOnlyNovaSurvivesADeletedMarker(t *testing.T) {
	for path, want := range map[string]int{"servers": http.StatusOK, "volumes": http.StatusNotFound, "ports": http.StatusNotFound} {
		s := newScene(t, Options{PageSize: 2})
		kind := collectionKinds[path]
		first, second, third := s.create(kind), s.create(kind), s.create(kind)
		ids, next := s.list(path)
		same(t, path, ids, idsOf(first, second))
		s.wantListed(next, third)
		s.Remove(second)
		s.os("GET "+next, want)
	}
}

func TestFiltersCanBeIgnoredAndTrunksAbsent(t *testing.T) {
	strict, lax := newScene(t, Options{}), newScene(t, Options{IgnoreFilters: true, NoTrunks: true})
	wanted, other := strict.create(cloud.Port), strict.create(cloud.Port)
	strict.wantListed("ports?id=none&id="+wanted.ID, wanted)
	strict.wantListed("ports?id=", wanted, other)
	lax.wantListed("ports?id=none", lax.create(cloud.Port))
	lax.os("GET trunks", http.StatusNotFound)
}
