package cloudtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

// clusterScene has nothing in common with a cloud of machines but the Provider.
type clusterScene struct {
	*scene
	c                      *Cluster
	shop, stuck, bystander *ClusterModel
	data, retained, kept   cloud.Ref
	// paths holds each object that is to be listed, and before the version that it was staged at.
	paths                 map[cloud.Ref]string
	before                map[string]string
	widget, pod, balancer string
}

// ClusterContract is Contract for Kubernetes. Its steps are no subtests, so that the simulator can run it on virtual time.
func ClusterContract(t *testing.T, c *Cluster, connect func(*testing.T) cloud.Provider) {
	Isolate(t, c.Env())
	s := &clusterScene{scene: &scene{t: t}, c: c, paths: map[cloud.Ref]string{}}
	s.build()
	s.provider = connect(t)
	for _, step := range []step{
		{"the scope and the diagnosis are the cluster's", s.checkSignIn},
		{"a listing and a read by name describe alike, and hold no secret", s.checkReads},
		{"links say what holds what", s.checkLinks},
		{"late changes, and changes to a namesake, are refused", s.checkRefusals},
		{"own tags are written and removed", s.checkOwnTags},
		{"deletes in the right order succeed", s.checkRightOrder},
		{"a volume is kept, or goes, by its policy", s.checkVolumes},
		{"a stuck namespace is freed of all but what guards a balancer", s.checkStuck},
		{"the bystander is untouched", func() { s.expectUnchanged(s.bystander.Paths) }},
	} {
		t.Log(step.name)
		step.run()
	}
}

func (s *clusterScene) build() {
	const id = "00000000-0000-4000-8000-00000000000"
	c, backend := s.c, s.c.AddBackend()
	s.shop = c.AddModel("shop", id+"1", id+"0")
	s.stuck = c.AddModel("stuck", id+"2", id+"0")
	s.bystander = c.AddModel("shop-2", id+"3", id+"0")
	s.shop.addWebhook(cloud.ValidatingWebhook, "ValidatingWebhookConfiguration", s.shop.Name)
	s.data = s.shop.AddVolume("data", "Delete")
	s.retained = s.shop.AddVolume("retained", "Retain")
	s.kept = s.shop.AddVolume("kept", "Delete")
	s.bystander.AddVolume("data", "Delete")
	s.shop.AddSecret(backend)
	s.bystander.AddSecret(backend)
	definition := c.DefineWidgets(s.shop.labels())
	s.widget = c.AddHeldWidget(s.stuck.Name)
	s.pod = c.AddStrandedPod(s.stuck.Name)
	s.balancer = c.make("v1", "Service", metadata{Name: "front", Namespace: s.stuck.Name, Finalizers: []string{"service.kubernetes.io/load-balancer-cleanup"}},
		`"spec": {"clusterIP": "None"}`)
	c.make(rbacVersion, "ClusterRole", metadata{Name: c.Prefix + "unmarked"})

	s.paths[cloud.Ref{Kind: cloud.Definition, ID: path.Base(definition)}] = definition
	s.paths[cloud.Ref{Kind: cloud.Namespace, ID: backend}] = "/api/v1/namespaces/" + backend
	for _, m := range []*ClusterModel{s.shop, s.stuck, s.bystander} {
		maps.Copy(s.paths, m.Paths)
	}
	time.Sleep(time.Second) // the controllers fill in each status
	s.before = map[string]string{}
	for _, address := range s.paths {
		o, _ := c.Get(address)
		s.before[address] = o.Metadata.ResourceVersion
	}
}

func (s *clusterScene) expectUnchanged(paths map[cloud.Ref]string) {
	s.t.Helper()
	for ref, address := range paths {
		if o, _ := s.c.Get(address); o.Metadata.ResourceVersion != s.before[address] {
			s.t.Errorf("%s has changed: %+v", ref, o)
		}
	}
}

func (s *clusterScene) exists(address string) bool {
	_, found := s.c.Get(address)
	return found
}

func (s *clusterScene) awaitGone(ref cloud.Ref) {
	s.t.Helper()
	s.eventually(ref.String()+" is gone", func() bool {
		_, present := s.observe(ref)
		return !present
	})
	if s.exists(s.paths[ref]) {
		s.t.Errorf("Observe leaves out %s, which exists", ref)
	}
}

func (s *clusterScene) mustDelete(ref cloud.Ref) {
	s.t.Helper()
	if err := s.delete(s.current(ref)); err != nil {
		s.t.Fatalf("deleting %s: %v", ref, err)
	}
}

func (s *clusterScene) checkSignIn() {
	if scope := s.provider.Scope(); scope.Cloud != "kubernetes" || scope.Account != s.c.Account() {
		s.t.Errorf("Scope = %+v, want the account %s", scope, s.c.Account())
	}
	diagnosis := s.provider.Diagnose(s.t.Context())
	for _, clock := range []time.Time{diagnosis.Clock, s.provider.Inventory(s.t.Context()).Clock} {
		if time.Since(clock).Abs() > time.Minute {
			s.t.Errorf("the cluster runs on this machine, and its clock reads %v", clock)
		}
	}
	refused := func(p cloud.Permission) bool { return !p.Known || !p.Allowed }
	if len(diagnosis.Permissions) == 0 || slices.ContainsFunc(diagnosis.Permissions, refused) {
		s.t.Errorf("these credentials may delete everything, and Diagnose says %+v", diagnosis)
	}
}

func (s *clusterScene) checkReads() {
	listed := s.inventory()
	for ref := range listed {
		if strings.Contains(ref.ID, s.c.Prefix) && s.paths[ref] == "" {
			s.t.Errorf("%s is listed, and concerns no model", ref)
		}
	}
	for ref, address := range s.paths {
		r := listed[ref]
		if diff := cmp.Diff(r, s.current(ref)); diff != "" {
			s.t.Errorf("%s (-listed +observed):\n%s", ref, diff)
		}
		o, _ := s.c.Get(address)
		asStaged := strings.HasPrefix(r.Serial, o.Metadata.UID) && r.State == cloud.Ready && time.Since(r.Created).Abs() < time.Hour
		if !asStaged || r.Tags["model.juju.is/id"] != o.Metadata.Annotations["model.juju.is/id"] || r.Labels["model.juju.is/id"] != o.Metadata.Labels["model.juju.is/id"] {
			s.t.Errorf("%+v is described as %+v", o, r)
		}
		if strings.Contains(fmt.Sprint(r), SecretText) {
			s.t.Errorf("%s holds a secret", ref)
		}
		if _, present := s.observe(cloud.Ref{Kind: ref.Kind, ID: ref.ID + "-never"}); present {
			s.t.Errorf("Observe finds a %s that never existed", ref.Kind)
		}
	}
}

func (s *clusterScene) checkLinks() {
	links := map[cloud.Kind]cloud.LinkType{
		cloud.StatefulSet: cloud.Inside, cloud.Volume: cloud.ClaimedIn, cloud.MutatingWebhook: cloud.Calls, cloud.ValidatingWebhook: cloud.Calls,
	}
	for ref := range s.shop.Paths {
		r := s.current(ref)
		if how, linked := links[ref.Kind]; linked {
			s.expectLinked(r, how, s.shop.Namespace())
		}
		if ref.Kind == cloud.Volume && (r.Size.DiskGiB != 2 || r.Retained != (ref == s.retained)) {
			s.t.Errorf("%s is described as %+v", ref, r)
		}
	}
}

func (s *clusterScene) checkRefusals() {
	late := cloud.SendOnceBy(s.t.Context(), time.Now().Add(-time.Second))
	once := cloud.SendOnceBy(s.t.Context(), time.Now().Add(time.Hour))
	change := func(ctx context.Context, r cloud.Resource) error {
		switch {
		case r.Kind == cloud.Namespace:
			return s.provider.Apply(ctx, r, cloud.Change{Op: cloud.PutTags, Tags: map[string]string{"late": "yes"}})
		case r.Kind == cloud.Volume && !r.Retained:
			return s.provider.Apply(ctx, r, cloud.Change{Op: cloud.SetTags, Tags: map[string]string{"late": "yes"}})
		}
		return s.provider.Delete(ctx, []cloud.Deletion{{Resource: r}})[0]
	}
	for ref := range s.shop.Paths {
		r := s.current(ref)
		if err := change(late, r); !errors.Is(err, cloud.ErrExpired) {
			s.t.Errorf("a late change of %s gave %v", ref, err)
		}
		r.Serial = "00000000-0000-4000-8000-00000000dead"
		if err := change(once, r); err == nil || cloud.ClassOf(err) == cloud.NotFound {
			s.t.Errorf("a change that was meant for a namesake of %s gave %v", ref, err)
		}
	}
	if err := s.delete(s.current(s.shop.Namespace())); cloud.ClassOf(err) != cloud.InUse {
		s.t.Errorf("deleting a namespace that has a StatefulSet gave %v", err)
	}
	s.expectUnchanged(s.paths)
}

func (s *clusterScene) checkOwnTags() {
	const key, hold = "reaper-hold", "until=2031-02-03T04:05:06Z;by=zo%C3%AB as z@host.example;reason=a 'b' {c}"
	ref := s.shop.Namespace()
	before := s.current(ref).Tags
	s.apply(ref, cloud.Change{Op: cloud.PutTags, Tags: map[string]string{key: hold}})
	if tags := s.current(ref).Tags; tags[key] != hold || len(tags) != len(before)+1 {
		s.t.Errorf("after a hold, the tags are %v", tags)
	}
	s.apply(ref, cloud.Change{Op: cloud.RemoveTags, Tags: map[string]string{key: ""}})
	if tags := s.current(ref).Tags; !maps.Equal(tags, before) {
		s.t.Errorf("the tags are %v, and were %v", tags, before)
	}
}

// takeApart deletes all of a model but its volumes, with the namespace last, and ends its pods.
func (s *clusterScene) takeApart(m *ClusterModel) {
	for ref := range m.Paths {
		if ref.Kind == cloud.Namespace || ref.Kind == cloud.Volume {
			continue
		}
		r := s.current(ref)
		s.mustDelete(ref)
		s.awaitGone(ref)
		if err := s.delete(r); cloud.ClassOf(err) != cloud.NotFound {
			s.t.Errorf("a second delete of %s gave %v", ref, err)
		}
	}
	s.mustDelete(m.Namespace())
	s.applyRemedy(m.Namespace(), cloud.EndPods)
}

// applyRemedy waits until the namespace offers one.
func (s *clusterScene) applyRemedy(ref cloud.Ref, op cloud.Op) {
	s.t.Helper()
	s.eventually(fmt.Sprint(ref, " offers ", op), func() bool {
		r := s.current(ref)
		i := slices.IndexFunc(r.Remedies, func(remedy cloud.Remedy) bool { return remedy.Change.Op == op })
		if i >= 0 {
			s.apply(ref, r.Remedies[i].Change)
		}
		return i >= 0 && r.State == cloud.Deleting
	})
}

func (s *clusterScene) checkRightOrder() {
	s.apply(s.kept, cloud.Change{Op: cloud.SetTags, Tags: map[string]string{"released": "yes"}})
	s.takeApart(s.shop)
	s.takeApart(s.stuck)
	s.awaitGone(s.shop.Namespace())
}

func (s *clusterScene) checkVolumes() {
	s.awaitGone(s.data)
	for _, ref := range []cloud.Ref{s.retained, s.kept} {
		s.eventually(ref.String()+" is released", func() bool { return s.current(ref).Status == "Released" })
		if r := s.current(ref); !r.Retained || r.State != cloud.Ready || (r.Tags["released"] == "yes") != (ref == s.kept) {
			s.t.Errorf("%s is described as %+v", ref, r)
		}
		s.mustDelete(ref)
		s.awaitGone(ref)
	}
}

func (s *clusterScene) checkStuck() {
	ref := s.stuck.Namespace()
	s.applyRemedy(ref, cloud.ForcePods)
	if s.exists(s.pod) {
		s.t.Error("the pod on a dead node is still there")
	}
	s.applyRemedy(ref, cloud.RemoveFinalizers)
	s.eventually("the widget is gone", func() bool { return !s.exists(s.widget) })
	if !s.exists(s.balancer) {
		s.t.Error("the balancer's service has gone")
	}
	r := s.current(ref)
	strips := func(remedy cloud.Remedy) bool { return remedy.Change.Op == cloud.RemoveFinalizers }
	if !strings.Contains(r.Obstacle.Why, "load-balancer-cleanup") || slices.ContainsFunc(r.Remedies, strips) {
		s.t.Errorf("only a balancer's finalizer holds it, and it is described as %+v", r)
	}
}
