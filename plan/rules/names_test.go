package rules

import (
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const (
	shopUUID = "3f6a9c10-5d2e-4b87-9a43-71c0e8a4b2d6"
	labUUID  = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
)

func expand(name string) string {
	return strings.NewReplacer("<M>", shopUUID, "<C>", labUUID).Replace(name)
}

func TestOnlyJujusExactFormsProveAnOwner(t *testing.T) {
	for _, c := range []struct {
		cloud string
		kind  cloud.Kind
		name  string
		want  *Name
	}{
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>", &Name{UUID: shopUUID, Controller: labUUID}},
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>-12", &Name{UUID: shopUUID, Controller: labUUID, Machine: "12"}},
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>-global", &Name{UUID: shopUUID, Controller: labUUID}},
		{"openstack", cloud.Port, "juju-<M>-k3x9a0zz", &Name{UUID: shopUUID}},
		{"ec2", cloud.SecurityGroup, "juju-<M>", &Name{UUID: shopUUID}},
		{"ec2", cloud.SecurityGroup, "juju-<M>-3", &Name{UUID: shopUUID, Machine: "3"}},
		{"ec2", cloud.SecurityGroup, "juju-<M>-global", &Name{UUID: shopUUID}},

		{"openstack", cloud.SecurityGroup, "juju-<M>", nil},
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>-backup", nil},
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>-copy-3", nil},
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>-", nil},
		{"openstack", cloud.SecurityGroup, "juju-<C>-<M>\n", nil},
		{"openstack", cloud.SecurityGroup, "my-juju-<C>-<M>", nil},
		{"openstack", cloud.Port, "juju-<M>-k3x9a0z", nil},
		{"openstack", cloud.Port, "juju-<M>-K3X9A0ZZ", nil},
		{"openstack", cloud.Port, "juju-<M>", nil},
		{"openstack", cloud.Instance, "juju-<M>-machine-3", nil},
		{"openstack", cloud.Volume, "juju-<C>-<M>", nil},
		{"ec2", cloud.SecurityGroup, "juju-<C>-<M>", nil},
		{"ec2", cloud.SecurityGroup, "-<M>", nil},
		{"ec2", cloud.SecurityGroup, "juju_<M>", nil},
		{"ec2", cloud.SecurityGroup, "juju-global", nil},
		{"ec2", cloud.SecurityGroup, "juju-3f6a9c10-5d2e-4b87-9a43-71c0e8a4b2dz", nil},
		{"ec2", cloud.SecurityGroup, "juju-3f6a9c105-d2e-4b87-9a43-71c0e8a4b2d6", nil},
		{"ec2", cloud.SecurityGroup, "juju-3f6a9c10-5d2e-4b87-9a43-71c0e8-4b2d6", nil},
		{"openstack", cloud.Port, "juju-<M>_k3x9a0zz", nil},
		{"ec2", cloud.Port, "juju-<M>-k3x9a0zz", nil},
	} {
		got := clouds[c.cloud].fullName(&cloud.Resource{Kind: c.kind, Name: expand(c.name)})
		ok := got != Name{}
		if ok != (c.want != nil) || (ok && got != *c.want) {
			t.Errorf("%s %s %q: got %+v, %v; want %+v", c.cloud, c.kind, c.name, got, ok, c.want)
		}
	}
}

func TestShortNamesOfEachEra(t *testing.T) {
	for _, c := range []struct {
		kind cloud.Kind
		name string
		fits bool
	}{
		{cloud.Instance, "juju-a4b2d6-shop-3", true},
		{cloud.Instance, "juju-a4b2d6-3", true},
		{cloud.Instance, "juju-shop-machine-3", true},
		{cloud.Instance, "juju-<M>-machine-3", true},
		{cloud.Port, "juju-a4b2d6-shop-3_ext-port", true},
		{cloud.Volume, "juju-a4b2d6-shop-volume-0", true},
		{cloud.Volume, "juju-shop-volume-0", true},
		{cloud.Volume, "juju-shop-machine-3-root", true},
		{cloud.SecurityGroup, "juju-shop", true},
		{cloud.SecurityGroup, "juju-shop-3", true},

		{cloud.Instance, "juju-a4b2d6-shop-2-3", false},
		{cloud.Instance, "juju-ffffff-shop-3", false},
		{cloud.Instance, "juju-a4b2d6-shop", false},
		{cloud.Instance, "juju-a4b2d6-1-lxd-0", false},
		{cloud.Instance, "juju-my-shop-machine-3", false},
		{cloud.Port, "juju-a4b2d6-shop-3", false},
		{cloud.Instance, "a4b2d6-shop-3", false},
		{cloud.Instance, "juju-b2d6-shop-3", false},
		{cloud.Instance, "juju-shop-3", false},
		{cloud.Volume, "juju-shop-volume", false},
		{cloud.Volume, "juju-shop-0", false},
		{cloud.Snapshot, "juju-a4b2d6-shop-volume-0", false},
	} {
		fits := false
		for _, r := range readAll(shortForms[c.kind], expand(c.name)) {
			fits = fits || r.Fits(shopUUID, "shop")
		}
		if fits != c.fits {
			t.Errorf("%s %q fits: %v", c.kind, c.name, fits)
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{"juju-<C>-<M>-3", "juju-<M>-k3x9a0zz", "juju-a4b2d6-shop-3_ext-port", "juju-shop-volume-0", "juju--1", "juju-"} {
		f.Add(expand(name))
	}
	f.Fuzz(func(t *testing.T, name string) {
		for _, kind := range cloud.Kinds() {
			for _, cloudName := range []string{"openstack", "ec2"} {
				if full := clouds[cloudName].fullName(&cloud.Resource{Kind: kind, Name: name}); full != (Name{}) && (!plan.IsUUID(full.UUID) || !strings.Contains(name, full.UUID)) {
					t.Errorf("%q proves %q", name, full.UUID)
				}
			}
			for _, r := range readAll(shortForms[kind], name) {
				if !strings.Contains(name, r.Model) || !strings.Contains(name, r.UUID) || !strings.Contains(name, r.Machine) {
					t.Errorf("%q is read as %+v", name, r)
				}
			}
		}
		if r, ok := machineTag(&cloud.Resource{Tags: map[string]string{TagMachine: name}}); ok && r.Model+"-machine-"+r.Machine != name {
			t.Errorf("%q is read as %+v", name, r)
		}
	})
}
