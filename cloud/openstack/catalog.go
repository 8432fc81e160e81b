package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// api is one of the services that hold resources.
type api int

const (
	nova api = iota
	cinder
	neutron
)

// apis says how to find each service. The catalog's URLs are used as they are,
// with no discovery, which would cost a call for each.
var apis = [...]struct {
	name string
	// types are its names in the catalog, best first.
	types []string
	// version is added to a URL that has none.
	version string
}{
	nova:    {"Nova", []string{"compute"}, "v2.1"},
	cinder:  {"Cinder", []string{"volumev3", "block-storage", "block-store", "volumev2", "volume"}, "v3"},
	neutron: {"Neutron", []string{"network"}, "v2.0"},
}

// versioned matches a URL up to the version that ends it or precedes a project.
var versioned = regexp.MustCompile(`^(.+[^/]/v\d+(?:\.\d+)?)(?:/[^/]+)?$`)

type catalog []struct {
	Type      string     `json:"type"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	Interface string `json:"interface"`
	RegionID  string `json:"region_id"`
	Region    string `json:"region"`
	URL       string `json:"url"`
}

func (e endpoint) region() string { return cmp.Or(e.RegionID, e.Region) }

func (c catalog) endpoints(a api) []endpoint {
	var found []endpoint
	for _, serviceType := range apis[a].types {
		for _, entry := range c {
			if entry.Type == serviceType {
				found = append(found, entry.Endpoints...)
			}
		}
	}
	return found
}

// regions returns those that have Nova, sorted.
func (c catalog) regions() []string {
	var names []string
	for _, e := range c.endpoints(nova) {
		names = append(names, e.region())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c catalog) chooseRegions(wanted []string) ([]string, error) {
	known := c.regions()
	switch {
	case len(known) == 0:
		return nil, errors.New("the catalog has no compute service for this project")
	case len(wanted) == 0 && len(known) > 1:
		return nil, fmt.Errorf("the cloud has several regions: choose among %q with --region, or pass --region all", known)
	case len(wanted) == 0, slices.Contains(wanted, "all"):
		return known, nil
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown region %q: the cloud has %q", name, known)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(wanted))), nil
}

// locate returns the root of a service's API in a region. It is empty, with no
// error, only for a region that has no Cinder on any interface.
func (t token) locate(a api, region string, s settings) (string, error) {
	for _, serviceType := range apis[a].types {
		if override := s[strings.ReplaceAll(serviceType, "-", "_")+"_endpoint_override"]; override != "" {
			return t.withVersion(a, override), nil
		}
	}
	offered := false
	for _, place := range []string{region, ""} { // an endpoint with no region serves all
		for _, e := range t.Catalog.endpoints(a) {
			if e.region() != place {
				continue
			}
			if e.Interface == s.endpointInterface() {
				return t.withVersion(a, e.URL), nil
			}
			offered = true
		}
	}
	if a == cinder && !offered {
		return "", nil
	}
	return "", fmt.Errorf("the catalog has no %s endpoint for %s in region %q: check OS_INTERFACE, or interface in clouds.yaml",
		s.endpointInterface(), apis[a].name, region)
}

func (t token) withVersion(a api, root string) string {
	root = strings.TrimRight(root, "/")
	if versioned.MatchString(root) {
		return root
	}
	root += "/" + apis[a].version
	if a == cinder {
		root += "/" + t.Project.ID
	}
	return root
}
