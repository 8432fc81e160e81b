package openstack

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// addressesPerRequest keeps a URL well under the usual limit of 8 KiB.
const addressesPerRequest = 80

// These are read only for a balancer's Contents.
var (
	listeners = &collection{api: octavia, path: "lbaas/listeners", plural: "listeners", decode: decodeAs[listener]}
	subnets   = &collection{api: neutron, path: "subnets", plural: "subnets", decode: decodeAs[subnet]}
)

// place is an address on a subnet. For a subnet itself, the address is its CIDR.
type place struct {
	Subnet  string `json:"subnet_id"`
	Address string `json:"ip_address"`
}

type listener struct{ networked }

func (l listener) item() item {
	return item{Resource: cloud.Resource{ID: l.ID, Contents: cloud.Contents{Listeners: []cloud.Listener{{Name: l.Name, Tags: l.Tags}}}}}
}

type poolMember struct {
	networked
	Subnet  string `json:"subnet_id"`
	Address string `json:"address"`
}

func (m poolMember) item() item {
	return item{Resource: cloud.Resource{ID: m.ID, Name: m.Name}, places: []place{{m.Subnet, m.Address}}}
}

type subnet struct {
	networked
	CIDR string `json:"cidr"`
}

func (s subnet) item() item {
	it := s.itemOf("")
	it.places = []place{{s.ID, s.CIDR}}
	return it
}

// readContents gives each balancer its listeners, and its members with what they lead to.
func (p *provider) readContents(ctx context.Context, all []*item) error {
	if len(all) == 0 {
		return nil
	}
	if err := p.readListeners(ctx, all); err != nil {
		return err
	}
	members, held, err := p.readMembers(ctx, all)
	if err != nil {
		return err
	}
	var own listing
	if len(slices.Concat(members...)) > 0 {
		query := p.inProject()
		query["fields"] = []string{"id", "project_id", "tenant_id", "cidr"}
		if own, err = p.list(ctx, subnets, query); err != nil {
			return err
		}
	}
	own.items = slices.DeleteFunc(own.items, func(it item) bool { return it.project != p.scope.Account })
	heldAt := map[string][]item{}
	for _, port := range held {
		for _, at := range port.places {
			heldAt[at.Address] = append(heldAt[at.Address], port)
		}
	}
	for i, b := range all {
		b.Contents.Members, b.Contents.Whole = p.trace(members[i], b.places, heldAt, own.items), true
	}
	return nil
}

func (p *provider) readListeners(ctx context.Context, all []*item) error {
	listed, err := p.list(ctx, listeners, p.inProject())
	if err != nil {
		return err
	}
	byID := map[string][]cloud.Listener{}
	for _, it := range listed.items {
		byID[it.ID] = it.Contents.Listeners
	}
	for _, b := range all {
		for _, id := range b.listeners {
			if byID[id] == nil {
				return listingFailed(listeners, "one of balancer "+b.ID+" is missing")
			}
			b.Contents.Listeners = append(b.Contents.Listeners, byID[id]...)
		}
	}
	return nil
}

// readMembers returns the members of each balancer, and the ports that have their addresses.
func (p *provider) readMembers(ctx context.Context, all []*item) (members [][]item, held []item, err error) {
	members = make([][]item, len(all))
	err = inParallel(ctx, len(all), func(ctx context.Context, i int) error {
		for _, id := range all[i].Contents.Pools {
			path, err := pathTo("lbaas/pools", id)
			if err != nil {
				return err
			}
			listed, err := p.list(ctx, &collection{api: octavia, path: path + "/members", plural: "members", decode: decodeAs[poolMember]}, nil)
			if statusOf(err) == http.StatusNotFound {
				return withClass(cloud.Transient, err) // the pool has just gone
			} else if err != nil {
				return err
			}
			members[i] = append(members[i], listed.items...)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	var filters []string
	for _, m := range slices.Concat(members...) {
		filters = append(filters, "ip_address="+canonical(m.places[0].Address))
	}
	slices.Sort(filters)
	// With no project named, another's port shows too, to an administrator or the network's owner.
	for batch := range slices.Chunk(slices.Compact(filters), addressesPerRequest) {
		fields := []string{"id", "project_id", "tenant_id", "device_id", "device_owner", "fixed_ips"}
		listed, err := p.list(ctx, ports, url.Values{"fixed_ips": batch, "fields": fields})
		if err != nil {
			return nil, nil, err
		}
		held = append(held, listed.items...)
	}
	return members, held, nil
}

// trace finds what each member leads to. Networks may repeat an address, so its
// subnet counts. Only on the project's own subnets does every port show.
func (p *provider) trace(members []item, vip []place, heldAt map[string][]item, ownSubnets []item) []cloud.Member {
	var traced []cloud.Member
	for _, m := range members {
		at := place{m.places[0].Subnet, canonical(m.places[0].Address)}
		if at.Subnet == "" && len(vip) > 0 {
			at.Subnet = vip[0].Subnet
		}
		held := heldAt[at.Address]
		onIts := slices.ContainsFunc(ownSubnets, func(s item) bool { return s.ID == at.Subnet && covers(s, at.Address) })
		found := holdersOf(held, func(_ item, other place) bool { return other == at })
		if len(found) == 0 && !onIts { // it may be reached through a router
			found = holdersOf(held, func(port item, other place) bool {
				return other.Address == at.Address && port.project == p.scope.Account
			})
		}
		for _, ref := range found {
			traced = append(traced, cloud.Member{Name: m.Name, Address: at.Address, Ref: ref})
		}
		if len(found) == 0 {
			vacant := onIts || m.places[0].Subnet == "" && slices.ContainsFunc(ownSubnets, func(s item) bool { return covers(s, at.Address) })
			traced = append(traced, cloud.Member{Name: m.Name, Address: at.Address, Vacant: vacant})
		}
	}
	slices.SortFunc(traced, func(a, b cloud.Member) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Ref.ID, b.Ref.ID))
	})
	return slices.Compact(traced)
}

// holdersOf returns the server of each port that matches, or the port if it has none.
func holdersOf(held []item, matches func(item, place) bool) []cloud.Ref {
	var found []cloud.Ref
	for _, port := range held {
		if slices.ContainsFunc(port.places, func(at place) bool { return matches(port, at) }) {
			found = append(found, append(port.Linked(cloud.BoundTo), port.Ref())[0])
		}
	}
	return found
}

func covers(subnet item, address string) bool {
	prefix, _ := netip.ParsePrefix(subnet.places[0].Address)
	ip, _ := netip.ParseAddr(address)
	return prefix.Contains(ip) // false if either is invalid
}

// canonical spells an IPv6 address as Neutron does.
func canonical(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.String()
	}
	return address
}
