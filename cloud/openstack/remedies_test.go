package openstack_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

var goneServer = linkTo(cloud.Ref{Kind: cloud.Instance, ID: absentID}, cloud.AttachedTo)

// describe puts each remedy in a line, with ID for the resource's id and ARG
// for the change's argument.
func describe(r cloud.Resource) (lines []string) {
	for _, remedy := range r.Remedies {
		command := strings.Replace(remedy.Command, r.ID, "ID", 1)
		if remedy.Change.Arg != "" {
			command = strings.Replace(command, remedy.Change.Arg, "ARG", 1)
		}
		lines = append(lines, fmt.Sprint(remedy.Change.Op, " ", remedy.After, " ", remedy.Essential, " ", command))
	}
	return lines
}

func TestStuckStorage(t *testing.T) {
	const (
		detach = "clear-attachment 3s true openstack --os-volume-api-version 3.27 volume attachment delete ARG"
		reset  = "reset-state 20s true openstack volume set --state available --detached ID"
	)
	stale := []cloud.Link{goneServer}
	for _, test := range []struct {
		kind     cloud.Kind
		status   string
		links    []cloud.Link
		state    cloud.State
		remedies []string
	}{
		{cloud.Volume, "in-use", stale, cloud.Ready, []string{detach, reset}},
		{cloud.Volume, "detaching", stale, cloud.Busy, []string{detach, reset}},
		{cloud.Volume, "reserved", stale, cloud.Busy, []string{detach, reset}},
		{cloud.Volume, "attaching", nil, cloud.Busy, []string{reset}},
		{cloud.Volume, "backing-up", stale, cloud.Busy, nil},
		{cloud.Volume, "creating", nil, cloud.Busy, nil},
		{cloud.Volume, "deleting", nil, cloud.Deleting, []string{"force-delete 5m0s false openstack volume delete --force ID"}},
		{cloud.Volume, "error_deleting", nil, cloud.Busy, []string{"force-delete 0s true openstack volume delete --force ID"}},
		{cloud.Snapshot, "error_deleting", nil, cloud.Busy, []string{"force-delete 0s true openstack volume snapshot delete --force ID"}},
	} {
		for _, admin := range []bool{false, true} {
			onSim(t, fmt.Sprint(test.kind, " ", test.status, " admin=", admin), sim.Options{Admin: admin}, func(t *testing.T, s *scene) {
				bystander, ref := add(s, cloud.Volume, "reserved", goneServer), add(s, test.kind, test.status, test.links...)
				r := inventory(t, s.p)[ref]
				if diff := cmp.Diff(test.remedies, describe(r)); diff != "" || r.State != test.state {
					t.Fatalf("state %d, remedies: %s", r.State, diff)
				}
				wantClass(t, remove(t, s.p, ref), cloud.InUse)
				if len(r.Remedies) == 0 {
					return
				}
				change := r.Remedies[0].Change
				err := s.p.Apply(t.Context(), r, change)
				if !admin && change.Op != cloud.ClearAttachment {
					wantClass(t, err, cloud.Forbidden)
					return
				}
				if must(t, err); change.Op != cloud.ForceDelete {
					must(t, s.p.Apply(t.Context(), r, change)) // repeating is harmless
					must(t, remove(t, s.p, ref))
				}
				if kept, _ := s.Get(bystander); s.exists(ref) || kept.Status != "reserved" {
					t.Errorf("the cloud holds %+v", s.Resources())
				}
			})
		}
	}
}

func TestNothingIsDetachedFromAServerThatMayExist(t *testing.T) {
	for name, quirks := range map[string]sim.Quirks{"it runs": {}, "its cell is down": {DownCell: true}} {
		onSim(t, name, sim.Options{Admin: true}, func(t *testing.T, s *scene) {
			server := add(s, cloud.Instance, "")
			r, _ := observe(t, s.p, add(s, cloud.Volume, "reserved", linkTo(server, cloud.AttachedTo)))
			s.SetQuirks(server, quirks)
			if len(r.Remedies) != 2 {
				t.Fatalf("remedies: %v", describe(r))
			}
			r.Links = nil // Apply must not rely on what it is told
			for _, change := range []cloud.Change{r.Remedies[0].Change, r.Remedies[1].Change, {Op: cloud.ForceDelete}} {
				if s.p.Apply(t.Context(), r, change) == nil {
					t.Errorf("%s went through", change.Op)
				}
			}
			for _, call := range s.Calls() {
				if call.Changing {
					t.Errorf("sent %s", call.Action)
				}
			}
		})
	}
}

func TestAttachments(t *testing.T) {
	onSim(t, "all pages are read", sim.Options{PageSize: 2, IgnoreFilters: true}, func(t *testing.T, s *scene) {
		var links []cloud.Link
		for _, id := range []string{"a", "b", "c"} {
			links = append(links, linkTo(cloud.Ref{Kind: cloud.Instance, ID: id}, cloud.AttachedTo))
		}
		add(s, cloud.Volume, "reserved", goneServer)
		if r, _ := observe(t, s.p, add(s, cloud.Volume, "reserved", links...)); len(r.Links) != 3 {
			t.Errorf("links: %+v", r.Links)
		}
	})
	onSim(t, "a volume is unread without them", sim.Options{}, func(t *testing.T, s *scene) {
		add(s, cloud.Volume, "reserved", goneServer)
		s.failOnce(sim.Forbidden, func(call sim.Call) bool { return call.Action == "GET attachments" })
		wantClass(t, s.p.Inventory(t.Context()).Unread[cloud.Volume], cloud.Forbidden)
	})
	onSim(t, "one that the volume does not show stops a reset", sim.Options{Admin: true}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Volume, "reserved", linkTo(add(s, cloud.Instance, ""), cloud.AttachedTo))
		s.rewrite("/volumes/"+ref.ID, strings.NewReplacer("reserved", "in-use").Replace)
		r, _ := observe(t, s.p, ref)
		wantClass(t, s.p.Apply(t.Context(), r, cloud.Change{Op: cloud.ResetState}), cloud.InUse)
	})
	onSim(t, "one to a host makes it managed", sim.Options{}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Volume, "in-use", goneServer)
		s.rewrite("/volumes/detail", strings.NewReplacer(`"`+absentID+`"`, "null").Replace)
		if r := inventory(t, s.p)[ref]; r.Manager == "" || len(r.Remedies) > 0 {
			t.Errorf("reads as %+v", r)
		}
	})
}

func TestStuckServers(t *testing.T) {
	// stick deletes a server, which must then linger in the given way.
	stick := func(t *testing.T, s *scene, ref cloud.Ref, state cloud.State, remedies ...string) cloud.Resource {
		must(t, remove(t, s.p, ref))
		r, _ := observe(t, s.p, ref)
		if diff := cmp.Diff(remedies, describe(r)); diff != "" || r.State != state || inventory(t, s.p)[ref].State != state {
			t.Fatalf("state %d, remedies: %s", r.State, diff)
		}
		return r
	}
	held := []string{"repeat-delete 1m5s false openstack server delete ID", "reset-state 5m0s false openstack server set --state error ID"}

	onSim(t, "soft-deleted", sim.Options{SoftDelete: true}, func(t *testing.T, s *scene) {
		r := stick(t, s, add(s, cloud.Instance, ""), cloud.SoftDeleted, "force-delete 0s true openstack server delete --force ID")
		if found, _ := s.p.Observe(t.Context(), cloud.Instance, []string{r.ID, "a", "b"}); len(found) != 1 {
			t.Error("a listing of changes calls it gone")
		}
		if must(t, s.p.Apply(t.Context(), r, r.Remedies[0].Change)); s.exists(r.Ref()) {
			t.Error("it is left")
		}
	})
	onSim(t, "on a dead host", sim.Options{}, func(t *testing.T, s *scene) {
		ref := add(s, cloud.Instance, "")
		s.SetQuirks(ref, sim.Quirks{DeadHost: true})
		r := stick(t, s, ref, cloud.Deleting, held...)
		wantClass(t, s.p.Apply(t.Context(), r, r.Remedies[1].Change), cloud.Forbidden)
		time.Sleep(r.Remedies[0].After)
		if must(t, s.p.Apply(t.Context(), r, r.Remedies[0].Change)); s.exists(ref) {
			t.Error("it is left")
		}
	})
	never := sim.Options{Admin: true, DeleteTime: func(cloud.Resource) time.Duration { return sim.Never }}
	onSim(t, "reset by an administrator", never, func(t *testing.T, s *scene) {
		r := stick(t, s, add(s, cloud.Instance, ""), cloud.Deleting, held...)
		must(t, s.p.Apply(t.Context(), r, r.Remedies[1].Change))
		if r, _ := observe(t, s.p, r.Ref()); r.State != cloud.Down {
			t.Errorf("reads as %+v", r)
		}
	})
}

func TestAnIDNeverNamesTheCollection(t *testing.T) {
	onSim(t, "empty or dots", sim.Options{}, func(t *testing.T, s *scene) {
		for _, id := range []string{"", ".."} {
			_, err := s.p.Observe(t.Context(), cloud.Port, []string{id})
			wantError(t, err, "not an id")
			wantError(t, remove(t, s.p, cloud.Ref{Kind: cloud.Port, ID: id}), "not an id")
		}
	})
}
