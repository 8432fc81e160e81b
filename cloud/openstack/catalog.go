package openstack

import (
	"cmp"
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
	octavia
)

// apis says how to find each service. The catalog's URLs are used as they are,
// with no discovery, which would cost a call for each.
var apis = [...]struct {
	name string
	// types are its names in the catalog, best first.
	types []string
	// version is added to a URL that has none.
	version string
	// setting begins the names of its own settings.
	setting string
}{
	nova:    {"Nova", []string{"compute"}, "v2.1", "compute"},
	cinder:  {"Cinder", []string{"volumev3", "block-storage", "block-store", "volumev2", "volume"}, "v3", "block_storage"},
	neutron: {"Neutron", []string{"network"}, "v2.0", "network"},
	octavia: {"Octavia", []string{"load-balancer"}, "v2", "load_balancer"},
}

// versioned matches a URL up to the version that ends it or precedes a project.
var versioned = regexp.MustCompile(`^(.+[^/]/v\d+(?:\.\d+)?)(?:/[^/]+)?$`)

type catalog []struct {
	Type      string     `json:"type"`
	Name      string     `json:"name"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	Interface string `json:"interface"`
	RegionID  string `json:"region_id"`
	Region    string `json:"region"`
	URL       string `json:"url"`
}

func (e endpoint) region() string { return cmp.Or(e.RegionID, e.Region) }

// endpoints returns those of a service, best type first. Settings may choose
// the service by its type or its name.
func (c catalog) endpoints(a api, s settings) []endpoint {
	types, name := apis[a].types, s.of(a, "service_name")
	if chosen := s.of(a, "service_type"); chosen != "" {
		types = []string{chosen}
	}
	var found []endpoint
	for _, serviceType := range types {
		for _, entry := range c {
			if strings.EqualFold(entry.Type, serviceType) && (name == "" || name == entry.Name) {
				found = append(found, entry.Endpoints...)
			}
		}
	}
	return found
}

// mentionsCinder errs towards yes: a type may be misspelt, and endpoints filtered out.
func (c catalog) mentionsCinder() bool {
	for _, entry := range c {
		if cinderWord.MatchString(entry.Type + " " + entry.Name) {
			return true
		}
	}
	return false
}

var cinderWord = regexp.MustCompile(`(?i)cinder|volume|block.?stor`)

// regions returns those that have Nova, sorted.
func (c catalog) regions() []string {
	var names []string
	for _, e := range c.endpoints(nova, nil) {
		names = append(names, e.region())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// locate returns the root of a service's API in a region. It is empty, with no
// error, only for a Cinder that the catalog knows nothing of, or that the
// settings too say is not in this region, and for an Octavia of other regions or none.
func (t token) locate(a api, region string, s settings) (string, error) {
	if override := s.of(a, "endpoint_override", "endpoint"); override != "" {
		return t.overridden(a, override)
	}
	region = cmp.Or(s.of(a, "region_name"), region)
	all := t.Catalog.endpoints(a, s)
	inRegion := slices.Concat(
		keep(all, func(e endpoint) bool { return e.region() == region }),
		// Another spelling is another region only if it has a Nova of its own.
		keep(all, func(e endpoint) bool {
			return strings.EqualFold(e.region(), region) && !slices.Contains(t.Catalog.regions(), e.region())
		}),
		keep(all, func(e endpoint) bool { return e.region() == "" }),
	)
	for _, name := range s.interfaces(a) {
		if found := keep(inRegion, func(e endpoint) bool { return e.Interface == name }); len(found) > 0 {
			return t.withVersion(a, found[0].URL), nil
		}
	}
	cure := "check OS_INTERFACE, or interface in clouds.yaml"
	if len(inRegion) == 0 {
		if a == cinder && (!t.Catalog.mentionsCinder() || isNo(s.first("has_block_storage", "has_volume"))) {
			return "", nil
		}
		if a == octavia && len(keep(all, func(e endpoint) bool { return !slices.Contains(t.Catalog.regions(), e.region()) })) == 0 {
			return "", nil
		}
		cure = fmt.Sprintf("say where it is with %[1]s_region_name or %[1]s_endpoint_override in clouds.yaml, or as OS_* variables", apis[a].setting)
		if a == cinder {
			cure += "; if this region has none, set has_block_storage: false"
		}
	}
	return "", fmt.Errorf("the catalog has no %s endpoint for %s in region %q: %s", strings.Join(s.interfaces(a), " or "), apis[a].name, region, cure)
}

// overridden fills in what only the token knows.
func (t token) overridden(a api, override string) (string, error) {
	ids := map[string]string{"project_id": t.Project.ID, "tenant_id": t.Project.ID, "user_id": t.User.ID}
	root := tokenMark.ReplaceAllStringFunc(override, func(mark string) string {
		if mark == "%%" {
			return "%"
		}
		return cmp.Or(ids[tokenMark.FindStringSubmatch(mark)[1]], mark)
	})
	if mark := cmp.Or(tokenMark.FindString(root), settingMark.FindString(root)); mark != "" {
		return "", fmt.Errorf("%s_endpoint_override holds %s, which nothing fills: write its value, or %%(project_id)s", apis[a].setting, mark)
	}
	return t.withVersion(a, root), nil
}

var tokenMark = regexp.MustCompile(`%%|[%$]\((\w+)\)s`)

func keep(all []endpoint, wanted func(endpoint) bool) []endpoint {
	return slices.DeleteFunc(slices.Clone(all), func(e endpoint) bool { return !wanted(e) })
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
