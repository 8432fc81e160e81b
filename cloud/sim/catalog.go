package sim

import (
	"slices"
	"strings"
)

// Listing is how OpenStack's catalog shows a service.
type Listing int

// The listings. The service answers, and keeps its resources, under each.
const (
	Listed   Listing = iota
	Unlisted         // it has no entry
	Miscased         // its regions are named in another case: "regionone"
)

// SetListing changes how the catalog shows "compute", "volume" or "network",
// from the next sign-in on. It panics at any other service.
func (c *Cloud) SetListing(service string, listing Listing) {
	if !slices.Contains([]string{nova, cinder, neutron}, service) {
		panic("sim: unknown service " + service)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listings[service] = listing
}

func otherCase(name string) string {
	if lower := strings.ToLower(name); lower != name {
		return lower
	}
	return strings.ToUpper(name)
}

type catalogEntry struct {
	Type      string     `json:"type"`
	Name      string     `json:"name"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	Interface string `json:"interface"`
	Region    string `json:"region"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
}

func (q *osRequest) catalog() []catalogEntry {
	entry := func(serviceType, name, service, suffix string) catalogEntry {
		e := catalogEntry{Type: serviceType, Name: name}
		for _, region := range q.opts.Regions {
			listed := region
			switch q.face.cloud.listings[service] {
			case Unlisted:
				continue
			case Miscased:
				listed = otherCase(region)
			}
			for _, access := range []string{"public", "internal"} {
				e.Endpoints = append(e.Endpoints, endpoint{access, listed, listed, q.serviceURL(region, service) + suffix})
			}
		}
		return e
	}
	entries := []catalogEntry{
		entry("identity", "keystone", keystone, "/v3"),
		entry("compute", "nova", nova, "/v2.1"),
		entry("network", "neutron", neutron, ""),
	}
	if !q.opts.NoCinder {
		entries = append(entries, entry("volumev3", "cinder", cinder, "/v3/"+q.face.cloud.account))
	}
	if q.opts.Octavia {
		entries = append(entries, entry("load-balancer", "octavia", octavia, ""))
	}
	return slices.DeleteFunc(entries, func(e catalogEntry) bool { return len(e.Endpoints) == 0 })
}

func (q *osRequest) serviceURL(region, service string) string {
	base := q.url.Scheme + "://" + q.url.Host + "/"
	if service == keystone {
		return base + keystone
	}
	return base + region + "/" + service
}
