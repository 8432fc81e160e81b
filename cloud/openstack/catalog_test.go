package openstack_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// cinderEntry matches Cinder in the simulator's catalog.
var cinderEntry = regexp.MustCompile(`\{"type":"volumev3".*?\]\}`)

func TestCinderIsNeverEmptyForWantOfAnEndpoint(t *testing.T) {
	type env = map[string]string
	inRegion := func(name string) []string {
		return []string{`"region":"RegionOne"`, `"region":"` + name + `"`, `"region_id":"RegionOne"`, `"region_id":"` + name + `"`}
	}
	for name, test := range map[string]struct {
		edits   []string
		env     env
		wantErr string
	}{
		"region in lower case":  {edits: inRegion("regionone")},
		"no region":             {edits: inRegion("")},
		"type in upper case":    {edits: []string{"volumev3", "VolumeV3"}},
		"another region":        {edits: inRegion("Two"), wantErr: "block_storage_region_name"},
		"another region, named": {edits: inRegion("Two"), env: env{"OS_BLOCK_STORAGE_REGION_NAME": "Two"}},
		"another interface":     {edits: []string{"public", "admin"}, wantErr: "no public endpoint for Cinder"},
		"its own interface":     {edits: []string{"public", "admin"}, env: env{"OS_VOLUME_INTERFACE": "internal"}},
		"a list of interfaces":  {edits: []string{"public", "admin"}, env: env{"OS_INTERFACE": "public, internal"}},
		"an unknown type":       {edits: []string{"volumev3", "disks"}, wantErr: "endpoint for Cinder"},
		"that type, named":      {edits: []string{"volumev3", "disks"}, env: env{"OS_VOLUME_SERVICE_TYPE": "disks"}},
		"another name":          {env: env{"OS_VOLUME_SERVICE_NAME": "other"}, wantErr: "endpoint for Cinder"},
		"endpoints filtered":    {edits: []string{`"endpoints"`, `"hidden"`}, wantErr: "endpoint for Cinder"},
		"denied, yet there":     {env: env{"OS_HAS_BLOCK_STORAGE": "false"}},
		"an override":           {edits: inRegion("Two"), env: env{"OS_VOLUME_ENDPOINT_OVERRIDE": simURL + "/RegionOne/volume/v3/%(project_id)s"}},
	} {
		onSim(t, name, sim.Options{}, func(t *testing.T, s *scene) {
			volume := add(s, cloud.Volume, "")
			setenv(t, test.env)
			s.rewrite("/tokens", func(body string) string {
				return cinderEntry.ReplaceAllStringFunc(body, strings.NewReplacer(test.edits...).Replace)
			})
			p := connect(t, openstack.Options{Transport: s})
			if test.wantErr == "" {
				if _, listed := inventory(t, p)[volume]; !listed {
					t.Error("the volume is not listed")
				}
				return
			}
			unread := p.Inventory(t.Context()).Unread
			_, err := p.Observe(t.Context(), cloud.Volume, []string{volume.ID})
			for _, err := range []error{unread[cloud.Volume], unread[cloud.Snapshot], err} {
				wantError(t, err, test.wantErr)
			}
		})
	}
}

func TestARegionWithoutCinder(t *testing.T) {
	onSim(t, "is empty once the settings say so", sim.Options{}, func(t *testing.T, s *scene) {
		t.Setenv("OS_HAS_BLOCK_STORAGE", "false")
		s.rewrite("/tokens", func(body string) string {
			return cinderEntry.ReplaceAllStringFunc(body, strings.NewReplacer("RegionOne", "Two").Replace)
		})
		inventory(t, connect(t, openstack.Options{Transport: s}))
	})
	onSim(t, "is unread if a server has a volume", sim.Options{}, func(t *testing.T, s *scene) {
		volume := add(s, cloud.Volume, "", linkTo(add(s, cloud.Instance, ""), cloud.AttachedTo))
		s.SetListing("volume", sim.Unlisted)
		p := connect(t, openstack.Options{Transport: s})
		wantError(t, p.Inventory(t.Context()).Unread[cloud.Volume], "the catalog has no Cinder")
		_, err := p.Observe(t.Context(), cloud.Volume, []string{volume.ID})
		wantError(t, err, "the catalog has no Cinder")
	})
	onSim(t, "does not borrow that of a region spelt alike", sim.Options{Regions: []string{"one", "ONE"}}, func(t *testing.T, s *scene) {
		s.rewrite("/tokens", func(body string) string {
			return cinderEntry.ReplaceAllStringFunc(body, strings.NewReplacer(`"one"`, `"ONE"`).Replace)
		})
		wantError(t, connect(t, openstack.Options{Transport: s}).Inventory(t.Context()).Unread[cloud.Volume], "endpoint for Cinder")
	})
}
