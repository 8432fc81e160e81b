package cloudtest

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	scenePatience = time.Minute
	scenePoll     = 200 * time.Millisecond
)

// scene is the state that the contract's steps share.
type scene struct {
	t        *testing.T // of the present step
	stage    Stage
	provider cloud.Provider
	// staged is what each resource was asked to be.
	staged map[cloud.Ref]cloud.Resource
	// before is the truth once all was staged; bystanders, once only they were.
	before, bystanders map[cloud.Ref]fact

	server, stopped, locked, vanishing       cloud.Ref
	root, data, copied, snapshot             cloud.Ref
	group, namingGroup, bystanderGroup       cloud.Ref
	port, address, looseAddress              cloud.Ref
	trunk, parentPort, subPort, removedGroup cloud.Ref
}

// fact is what a Stage must tell of a resource.
type fact struct {
	Name, Status string
	Tags         map[string]string
}

func (s *scene) onEC2() bool { return s.stage.Cloud() == "ec2" }

func (s *scene) onLXD() bool { return s.stage.Cloud() == "lxd" }

// either picks the value for the stage's cloud.
func either[T any](s *scene, onOpenStack, onEC2 T) T {
	if s.onEC2() {
		return onEC2
	}
	return onOpenStack
}

func linkTo(how cloud.LinkType, to cloud.Ref) cloud.Link { return cloud.Link{Type: how, To: to} }

func (s *scene) put(r cloud.Resource) cloud.Ref {
	r.Tags = map[string]string{"owner": "contract", "released": "", "formula": "a=b"}
	if s.onLXD() {
		delete(r.Tags, "released") // LXD keeps no empty value
	}
	r.Lock = max(r.Lock, cloud.Unlocked) // a scene names only its locks
	r.ID = s.stage.Add(r)
	s.staged[r.Ref()] = r
	return r.Ref()
}

func (s *scene) add(kind cloud.Kind, name string, links ...cloud.Link) cloud.Ref {
	return s.put(cloud.Resource{Kind: kind, Name: name, Links: links})
}

func (s *scene) build() {
	// The bystanders have the same tags as the rest, and one the same name.
	s.bystanderGroup = s.add(cloud.SecurityGroup, "bystander")
	bystander := s.add(cloud.Instance, "server", linkTo(cloud.MemberOf, s.bystanderGroup))
	s.add(cloud.Volume, "bystander", linkTo(cloud.AttachedTo, bystander))
	s.add(cloud.Port, "bystander", linkTo(cloud.MemberOf, s.bystanderGroup))
	s.add(cloud.Address, "")
	s.bystanders = s.truth()

	s.group = s.add(cloud.SecurityGroup, "group")
	s.namingGroup = s.add(cloud.SecurityGroup, "naming", linkTo(cloud.RuleNames, s.group), linkTo(cloud.RuleNames, s.bystanderGroup))
	s.root = s.add(cloud.Volume, "root")
	s.server = s.add(cloud.Instance, "server", linkTo(cloud.MemberOf, s.group), linkTo(cloud.TakesAlong, s.root))
	s.data = s.add(cloud.Volume, "data", linkTo(cloud.AttachedTo, s.server))
	s.port = s.add(cloud.Port, "port", linkTo(either(s, cloud.BoundTo, cloud.AttachedTo), s.server), linkTo(cloud.MemberOf, s.group))
	s.address = s.add(cloud.Address, "", linkTo(cloud.AssociatedWith, s.port))
	s.looseAddress = s.add(cloud.Address, "")
	s.copied = s.add(cloud.Volume, "copied")
	s.snapshot = s.add(cloud.Snapshot, "snapshot", linkTo(either(s, cloud.Pins, cloud.CopyOf), s.copied))
	s.stopped = s.put(cloud.Resource{Kind: cloud.Instance, Name: "stopped", Status: either(s, "SHUTOFF", "stopped")})
	s.locked = s.put(cloud.Resource{Kind: cloud.Instance, Name: "locked", Lock: cloud.Locked})
	s.vanishing = s.add(cloud.Instance, "vanishing")
	if !s.onEC2() {
		s.parentPort = s.add(cloud.Port, "parent")
		s.subPort = s.add(cloud.Port, "sub")
		s.trunk = s.add(cloud.Trunk, "trunk", linkTo(cloud.ParentPort, s.parentPort), linkTo(cloud.SubPort, s.subPort))
	}
	s.removedGroup = s.add(cloud.SecurityGroup, "removed")
	s.stage.Remove(s.removedGroup)
	delete(s.staged, s.removedGroup)
	s.before = s.truth()
}

func (s *scene) truth() map[cloud.Ref]fact {
	facts := map[cloud.Ref]fact{}
	for _, r := range s.stage.Resources() {
		f := fact{Name: r.Name, Tags: map[string]string{}}
		maps.Copy(f.Tags, r.Tags)
		// The status of anything on a network changes by itself.
		if r.Kind == cloud.Instance || r.Kind == cloud.Volume {
			f.Status = r.Status
		}
		facts[r.Ref()] = f
	}
	return facts
}

func (s *scene) expectTruth(want map[cloud.Ref]fact) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.truth()); diff != "" {
		s.t.Errorf("the cloud holds (-want +got):\n%s", diff)
	}
}

// stagedIDs returns the ids of the staged resources of a kind.
func (s *scene) stagedIDs(kind cloud.Kind) []string {
	var ids []string
	for ref := range s.staged {
		if ref.Kind == kind {
			ids = append(ids, ref.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// neverExisted returns a well-formed reference to nothing.
func (s *scene) neverExisted(kind cloud.Kind) cloud.Ref {
	if s.onLXD() {
		return cloud.Ref{Kind: kind, ID: map[cloud.Kind]string{cloud.Volume: "default:"}[kind] + "never"}
	}
	prefix := map[cloud.Kind]string{
		cloud.Instance: "i", cloud.Volume: "vol", cloud.Port: "eni",
		cloud.SecurityGroup: "sg", cloud.Address: "eipalloc", cloud.Snapshot: "snap",
	}[kind]
	return cloud.Ref{Kind: kind, ID: either(s, "01234567-89ab-4cde-8f01-23456789abcd", prefix+"-0123456789abcdef0")}
}

func (s *scene) inventory() map[cloud.Ref]cloud.Resource {
	s.t.Helper()
	inventory := s.provider.Inventory(s.t.Context())
	if len(inventory.Unread) > 0 {
		s.t.Fatalf("Unread = %v", inventory.Unread)
	}
	if inventory.Scope != s.provider.Scope() {
		s.t.Errorf("the inventory's scope is %+v, and the provider's %+v", inventory.Scope, s.provider.Scope())
	}
	listed := map[cloud.Ref]cloud.Resource{}
	for _, r := range inventory.Resources {
		if _, twice := listed[r.Ref()]; twice {
			s.t.Errorf("%s is listed twice", r.Ref())
		}
		listed[r.Ref()] = r
	}
	return listed
}

func (s *scene) observe(ref cloud.Ref) (cloud.Resource, bool) {
	s.t.Helper()
	present, err := s.provider.Observe(s.t.Context(), ref.Kind, []string{ref.ID})
	if err != nil {
		s.t.Fatalf("observing %s: %v", ref, err)
	}
	r, ok := present[ref.ID]
	return r, ok
}

func (s *scene) current(ref cloud.Ref) cloud.Resource {
	s.t.Helper()
	r, ok := s.observe(ref)
	if !ok {
		s.t.Fatalf("Observe leaves out %s", ref)
	}
	return r
}

func (s *scene) delete(r cloud.Resource) error {
	s.t.Helper()
	errs := s.provider.Delete(s.t.Context(), []cloud.Deletion{{Resource: r}})
	if len(errs) != 1 {
		s.t.Fatalf("Delete of %s gave %d results", r.Ref(), len(errs))
	}
	return errs[0]
}

func (s *scene) apply(ref cloud.Ref, change cloud.Change) {
	s.t.Helper()
	if err := s.provider.Apply(s.t.Context(), s.current(ref), change); err != nil {
		s.t.Fatalf("%s on %s: %v", change.Op, ref, err)
	}
}

func (s *scene) eventually(what string, holds func() bool) {
	s.t.Helper()
	await(s.t, what, holds)
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(scenePatience); !holds(); time.Sleep(scenePoll) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// awaitGone waits until Observe leaves the resources out, which must be true.
func (s *scene) awaitGone(refs ...cloud.Ref) {
	s.t.Helper()
	for _, ref := range refs {
		s.eventually(ref.String()+" is gone", func() bool {
			_, present := s.observe(ref)
			return !present
		})
	}
	truth := s.truth()
	for _, ref := range refs {
		if _, exists := truth[ref]; exists {
			s.t.Errorf("Observe leaves out %s, which exists", ref)
		}
	}
}
