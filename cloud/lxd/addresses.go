package lxd

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// nic is a network device of an instance.
type nic struct {
	// name is the interface's in the guest.
	name, mac string
	// network is one of LXD's, or an interface of the host.
	network string
}

func (i instance) nics() []nic {
	var nics []nic
	for key, device := range i.Devices {
		if device["type"] != "nic" {
			continue
		}
		nics = append(nics, nic{
			name:    cmp.Or(device["name"], i.Config["volatile."+key+".name"]),
			mac:     strings.ToLower(cmp.Or(device["hwaddr"], i.Config["volatile."+key+".hwaddr"])),
			network: cmp.Or(device["network"], device["parent"]),
		})
	}
	return nics
}

// leases holds the addresses that LXD's networks have given out, by MAC address.
type leases map[string][]string

// readLeases asks each network that the instances are on. One that does not answer
// is usually not LXD's own, and is passed over: its instances are then asked themselves.
func (p *provider) readLeases(ctx context.Context, instances []instance) leases {
	type lease struct {
		MAC     string `json:"hwaddr"`
		Address string `json:"address"`
	}
	found, asked := leases{}, map[string]bool{}
	for _, i := range instances {
		for _, n := range i.nics() {
			if n.network == "" || asked[n.network] {
				continue
			}
			asked[n.network] = true
			given, _ := getOnce[[]lease](ctx, p.client, p.at("networks", n.network, "leases"))
			for _, l := range given {
				if mac := strings.ToLower(l.MAC); mac != "" {
					found[mac] = append(found[mac], l.Address)
				}
			}
		}
	}
	return found
}

// readAddresses goes by the leases where it can, since an instance's state takes LXD far longer to tell.
func (p *provider) readAddresses(ctx context.Context, i instance, leased leases) ([]string, error) {
	var addresses []string
	allLeased := true
	for _, n := range i.nics() {
		addresses = append(addresses, leased[n.mac]...)
		// LXD lists an IPv6 address that it works out from the MAC, even for a guest that has taken no lease.
		if !slices.ContainsFunc(leased[n.mac], isIPv4) {
			allLeased = false
		}
	}
	if !allLeased && i.hasProcesses() {
		held, err := p.askForAddresses(ctx, i)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, held...)
	}
	slices.Sort(addresses)
	addresses = slices.Compact(addresses)
	p.addresses.Store(i.identity(), addresses)
	return addresses, nil
}

// knownAddresses spares the reads before and after each change from asking again.
func (p *provider) knownAddresses(ctx context.Context, i instance) ([]string, error) {
	if known, listed := p.addresses.Load(i.identity()); listed {
		addresses, _ := known.([]string)
		return slices.Clone(addresses), nil
	}
	return p.readAddresses(ctx, i, p.readLeases(ctx, []instance{i}))
}

// askForAddresses leaves out the guest's inner bridges, such as Docker's, whose addresses many guests share.
func (p *provider) askForAddresses(ctx context.Context, i instance) ([]string, error) {
	state, err := get[struct {
		Network map[string]struct {
			MAC       string `json:"hwaddr"`
			Addresses []struct {
				Address string `json:"address"`
				Scope   string `json:"scope"`
			} `json:"addresses"`
		} `json:"network"`
	}](ctx, p.client, p.addressOf(cloud.Ref{Kind: cloud.Instance, ID: i.Name}, "state"))
	if err != nil {
		return nil, err
	}
	var addresses []string
	for name, link := range state.Network {
		isOwn := func(n nic) bool { return n.name == name || (n.mac != "" && n.mac == link.MAC) }
		if !slices.ContainsFunc(i.nics(), isOwn) {
			continue
		}
		for _, a := range link.Addresses {
			if a.Scope == "global" {
				addresses = append(addresses, a.Address)
			}
		}
	}
	return addresses, nil
}

func isIPv4(text string) bool {
	ip, err := netip.ParseAddr(text)
	return err == nil && ip.Is4()
}
