package gate

import (
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

const randomCluster = "kubernetes-0123456789abcdefghijklmnopqrstuv"

var (
	balancer = cloud.Ref{Kind: cloud.LoadBalancer, ID: "balancer"}
	vip      = cloud.Ref{Kind: cloud.Port, ID: "vip"}
	claimed  = cloud.Ref{Kind: cloud.Volume, ID: "claimed"}
)

// madeBy gives the fixture a cluster's balancer, address and volume, and a planner that takes them.
func madeBy(cluster string) step {
	return all(remove(trunk), serverGone, include("load-balancers", "workload-volumes"),
		set(balancer, func(r *cloud.Resource) {
			r.Name, r.Links, r.Contents.Whole = "kube_service_"+cluster+"_default_web", to(cloud.ListensOn, vip), true
		}),
		set(vip, func(r *cloud.Resource) { r.Manager, r.Links = "Octavia", to(cloud.PartOf, balancer) }),
		set(address, func(r *cloud.Resource) {
			r.Description, r.Links = "Floating IP for Kubernetes external service default/web from cluster "+cluster, to(cloud.AssociatedWith, vip)
		}),
		tag(claimed, "cinder.csi.openstack.org/cluster", cluster),
		set(claimed, func(r *cloud.Resource) { r.Description = "Created by OpenStack Cinder CSI driver" }), replan)
}

func serves(member cloud.Member) step {
	return set(balancer, func(r *cloud.Resource) { r.Contents.Members = append(r.Contents.Members, member) })
}

func servesRemembered(tentative bool) step {
	gone := cloud.Ref{Kind: cloud.Instance, ID: "gone"}
	return all(serves(cloud.Member{Ref: gone}), func(f *fixture) { f.links = append(f.links, Link{Ref: gone, Model: model, Tentative: tentative}) })
}

func noted(notes rules.Notes) step { return func(f *fixture) { f.Plan.Notes = notes } }

func TestAWorkloadsResourceNeedsItsOwnProof(t *testing.T) {
	own, random := madeBy(rules.HashedCluster("k8s", model)), all(madeBy(randomCluster), noted(rules.Notes{Clusters: []string{randomCluster}}))
	foreign := mark(twin, stranger)
	bare := set(address, func(r *cloud.Resource) { r.Description = "" })
	balancerGone := all(remove(balancer, vip), relink(address, nil))
	far := serves(cloud.Member{Address: "192.0.2.50"})
	integrators := all(own, rename(balancer, "openstack-integrator-"+model[24:]+"-api"), replan)
	wantVerdicts(t, map[string]scene{
		"its own":                 {Delete, balancer, own, "yes"},
		"without the word":        {Delete, balancer, all(own, include("workload-volumes", "addresses")), "not-included"},
		"another model's hash":    {Delete, balancer, madeBy(rules.HashedCluster("k8s", stranger)), "not-owned"},
		"a known model's hash":    {Delete, balancer, all(madeBy(rules.HashedCluster("k8s", stranger)), foreign), "not-owned"},
		"the integrator's":        {Delete, balancer, integrators, "yes"},
		"two models end alike":    {Delete, balancer, all(integrators, mark(twin, stranger[:24]+model[24:])), "not-owned"},
		"a copied tag alone":      {Delete, balancer, all(own, rename(balancer, "mine"), mark(balancer, model), replan), "not-owned"},
		"another model's tag":     {Delete, balancer, all(own, mark(balancer, stranger), replan), "not-owned"},
		"a random name":           {Delete, balancer, madeBy(randomCluster), "not-owned"},
		"a random name, noted":    {Delete, balancer, random, "yes"},
		"the common name, noted":  {Delete, balancer, all(madeBy("kubernetes"), noted(rules.Notes{Clusters: []string{"kubernetes"}})), "not-owned"},
		"a noted application":     {Delete, balancer, all(madeBy(rules.HashedCluster("brain", model)), noted(rules.Notes{Applications: []string{"brain"}})), "yes"},
		"only listed":             {Delete, balancer, all(own, set(balancer, func(r *cloud.Resource) { r.Contents.Whole = false })), "+subject"},
		"an old listing":          {Delete, balancer, all(own, polled, after(Window), polled), "+region"},
		"a listing before a wait": {Delete, balancer, all(own, after(time.Second), func(f *fixture) { f.Since = f.now }, polled), "+region"},
		"addresses unread":        {Delete, balancer, all(own, unlisted(cloud.Address)), "unread+region"},
		"a live model":            {Delete, balancer, all(own, grounds(Surplus), include("load-balancers", "unrecorded")), "alive"},

		"another cluster's tag":  {Delete, balancer, all(own, tag(balancer, "kube_service_other_default_db", "")), "not-owned"},
		"a stranger's server":    {Delete, balancer, all(own, foreign, serves(cloud.Member{Ref: twin})), "not-owned"},
		"an unlisted server":     {Delete, balancer, all(own, serves(cloud.Member{Ref: cloud.Ref{Kind: cloud.Instance, ID: "unlisted"}})), "not-owned"},
		"a server that it took":  {Delete, balancer, all(own, serves(cloud.Member{Ref: twin}), mark(twin, model), replan, remove(twin)), "yes"},
		"one in the journal":     {Delete, balancer, all(own, servesRemembered(false)), "yes"},
		"one in a saved plan":    {Delete, balancer, all(own, servesRemembered(true)), "not-owned"},
		"a vacant member":        {Delete, balancer, all(own, serves(cloud.Member{Vacant: true})), "yes"},
		"another model's, gone":  {Delete, balancer, all(own, serves(cloud.Member{Vacant: true, Name: "juju-555555-other-0"})), "not-owned"},
		"a member out of sight":  {Delete, balancer, all(own, far), "not-owned"},
		"but at a noted address": {Delete, balancer, all(own, far, noted(rules.Notes{Addresses: []string{"192.0.2.50"}})), "yes"},
		"a machine is not gone":  {Delete, balancer, all(own, mark(twin, model), replan), "in-use"},
		"an unmarked address":    {Delete, balancer, all(own, bare), "not-included"},
		"that is included":       {Delete, balancer, all(own, bare, include("load-balancers", "addresses")), "yes"},
		"its address unplanned":  {Delete, balancer, all(own, unplanned(address)), "holds-kept"},
		"its address kept":       {Delete, balancer, all(own, kept(address)), "holds-kept"},
		"its address protected":  {Delete, balancer, all(own, protect(address)), "holds-kept"},
		"its port protected":     {Delete, balancer, all(own, protect(vip)), "holds-kept"},

		"an address, too soon":     {Delete, address, own, "in-use"},
		"an address, afterwards":   {Delete, address, all(own, balancerGone), "yes"},
		"one whose service lives":  {Delete, address, all(own, relink(address, nil)), "in-use"},
		"a volume":                 {Delete, claimed, own, "yes"},
		"without its word":         {Delete, claimed, all(own, include("load-balancers")), "not-included"},
		"handed on":                {Delete, claimed, all(own, foreign, relink(claimed, to(cloud.AttachedTo, twin)), replan), "not-owned"},
		"while a machine stays":    {Delete, claimed, all(own, mark(twin, model)), "in-use"},
		"its cluster lives on":     {Delete, claimed, all(random, foreign, serves(cloud.Member{Ref: twin})), "not-owned"},
		"its snapshot, the user's": {Delete, snapshot, all(own, relink(snapshot, to(cloud.Pins, claimed)), replan), "not-included"},
	})
}

func TestAnUnmarkedAddressIsNotedBeforeItsBalancerGoes(t *testing.T) {
	f := newFixture(Delete, balancer)
	own := all(madeBy(rules.HashedCluster("k8s", model)), include("load-balancers", "addresses"))
	own(f)
	if erases := f.check().Erases; len(erases) > 0 {
		t.Errorf("with a mark on the address, the delete erases %+v", erases)
	}
	f = newFixture(Delete, balancer)
	all(own, set(address, func(r *cloud.Resource) { r.Description = "" }))(f)
	if erases := f.check().Erases; len(erases) != 1 || erases[0].Ref != address || erases[0].Via != balancer {
		t.Errorf("the delete erases %+v", erases)
	}
}
