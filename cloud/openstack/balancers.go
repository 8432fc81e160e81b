package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// balancerRole is what Octavia's default policy asks of a project's member.
const balancerRole = "load-balancer_member"

var balancers = &collection{
	kind: cloud.LoadBalancer, api: octavia, path: "lbaas/loadbalancers", plural: "loadbalancers",
	decode: decodeAs[balancer],
}

type balancer struct {
	networked
	Provisioning string       `json:"provisioning_status"`
	Port         string       `json:"vip_port_id"`
	Subnet       string       `json:"vip_subnet_id"`
	Address      string       `json:"vip_address"`
	Listeners    []identified `json:"listeners"`
	Pools        []identified `json:"pools"`
}

type identified struct {
	ID string `json:"id"`
}

func idsOf(parts []identified) []string {
	var ids []string
	for _, part := range parts {
		ids = append(ids, part.ID)
	}
	slices.Sort(ids)
	return ids
}

func (b balancer) item() item {
	it := b.itemOf(cloud.LoadBalancer)
	it.Status, it.deleted = b.Provisioning, b.Provisioning == "DELETED"
	it.Contents.Pools, it.listeners = idsOf(b.Pools), idsOf(b.Listeners)
	if b.Port != "" {
		it.IPs, it.Links = []string{b.Address}, []cloud.Link{link(cloud.ListensOn, cloud.Port, b.Port)}
		it.places = []place{{b.Subnet, b.Address}}
	}
	if strings.HasPrefix(it.Status, "PENDING_") {
		if it.State = cloud.Busy; it.Status == "PENDING_DELETE" {
			it.State = cloud.Deleting
		}
		it.Remedies = []cloud.Remedy{{
			Change: cloud.Change{Op: cloud.ResetState}, After: deleteTimeout, Essential: true, Command: resetInDatabase(b.ID),
		}}
	}
	return it
}

var plainID = regexp.MustCompile(`^[0-9a-f-]+$`)

// resetInDatabase is the only way out of a PENDING state: Octavia has no call for it.
func resetInDatabase(id string) string {
	if !plainID.MatchString(id) {
		return ""
	}
	return fmt.Sprintf(`mysql octavia -e "UPDATE load_balancer SET provisioning_status='ERROR' WHERE id='%s'"`, id)
}

func (p *provider) ListWorkload(ctx context.Context, kinds []cloud.Kind, glance bool) cloud.Inventory {
	inventory := cloud.Inventory{Scope: p.scope, Unread: map[cloud.Kind]error{}}
	if !slices.Contains(kinds, cloud.LoadBalancer) || glance && p.services[octavia].absent() {
		return inventory
	}
	items, err := p.listBalancers(ctx)
	if err != nil {
		inventory.Unread[cloud.LoadBalancer] = err
	}
	for _, it := range items {
		inventory.Resources = append(inventory.Resources, it.Resource)
	}
	return inventory
}

// listBalancers checks each one's project: an administrator is shown them all.
func (p *provider) listBalancers(ctx context.Context) ([]item, error) {
	if p.services[octavia].absent() {
		return nil, p.checkNoOctavia(ctx)
	}
	all, err := p.listProject(ctx, balancers)
	if cloud.ClassOf(err) == cloud.Forbidden {
		err = fmt.Errorf("%w; grant these credentials the role %s", err, balancerRole)
	}
	return slices.DeleteFunc(all, func(it item) bool { return it.deleted || it.project != p.scope.Account }), err
}

// checkNoOctavia does not take the catalog's word, since a VIP port would disprove it.
func (p *provider) checkNoOctavia(ctx context.Context) error {
	all, err := p.listProject(ctx, ports)
	if slices.ContainsFunc(all, func(it item) bool { return p.owns(ports, it) && len(it.Linked(cloud.PartOf)) > 0 }) {
		return errors.New("there are balancers' ports, but the catalog has no Octavia for this region: " +
			"give its address as load_balancer_endpoint_override in clouds.yaml, or in OS_LOAD_BALANCER_ENDPOINT_OVERRIDE")
	}
	return err
}

func (p *provider) inProject() url.Values { return url.Values{"project_id": {p.scope.Account}} }

// observeBalancers takes absence from the listing as proof, since it omits nothing.
func (p *provider) observeBalancers(ctx context.Context, _ *collection, wanted pending) ([]item, error) {
	all, err := p.listBalancers(ctx)
	if err != nil {
		return nil, err
	}
	found := wanted.claim(all)
	var standing []*item
	for i := range found {
		if found[i].State != cloud.Deleting {
			standing = append(standing, &found[i])
		}
	}
	return found, p.readContents(ctx, standing)
}
