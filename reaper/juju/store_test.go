package juju

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestSampleStore(t *testing.T) {
	store := openStore(t, filepath.Join("testdata", "store"))
	same(t, store.ControllerNames(), []string{"lab"})
	same(t, store.ModelNames(), []string{"admin/controller", "admin/metrics", "admin/old-ci", "admin/shop", "alice/shop", "controller", "metrics", "old-ci", "shop"})
	c, err := store.Controller(labUUID, Options{})
	must(t, err)
	same(t, c.Name()+" "+c.UUID(), "lab "+labUUID)
	for _, unknown := range []string{"prod", ""} {
		_, err = store.Controller(unknown, Options{})
		fails(t, err, "has lab")
		same(t, errors.Is(err, ErrUnknownController), true)
	}
}

func TestStoreIsFoundAsJujuFindsIt(t *testing.T) {
	cloudtest.Isolate(t, nil)
	store, err := OpenStore()
	must(t, err)
	same(t, store == nil, true)
	dir := filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju")
	for _, name := range []string{"lab", "edge"} {
		sim := jujusim.New(jujusim.Options{Name: name})
		must(t, sim.WriteStore(dir))
		sim.Close()
	}
	store, err = OpenStore()
	must(t, err)
	same(t, store.dir, dir)
	same(t, store.ControllerNames(), []string{"edge", "lab"})
	same(t, store.ModelNames(), []string{"admin/controller", "controller", "edge:admin/controller"})
	for _, c := range []struct{ model, controller, want string }{
		{"", "", "lab"}, {"shop", "", "lab"}, {"shop", "edge", "edge"}, {"edge:shop", "", "edge"}, {"edge:shop", "lab", ""},
	} {
		t.Setenv("JUJU_MODEL", c.model)
		t.Setenv("JUJU_CONTROLLER", c.controller)
		got, err := store.Default()
		same(t, got, c.want)
		same(t, err != nil, c.want == "")
	}
}

const storedCredentials = `credentials:
  stratus:
    default-credential: ci
    default-region: south
    ci: {auth-type: userpass, username: ci, password: 0123, tenant-name: qa, tenant-id: "5e52", user-domain-name: u, project-domain-name: p, domain-name: d}
    half: {auth-type: userpass, password: CANARY}
    odd: {auth-type: userpass, password: [CANARY]}
  aws:
    qa: {auth-type: access-key, access-key: AKIA, secret-key: CANARY}
    role: {auth-type: instance-role}
  aws-gov:
    qa: {auth-type: access-key, access-key: AKIA, secret-key: CANARY}
  nowhere:
    qa: {auth-type: userpass, username: ci, password: CANARY}
`

var builtIn = map[string]Credential{"aws": {Type: "ec2", DefaultRegion: "us-east-1"}}

func TestCredential(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "credentials.yaml", storedCredentials)
	write(t, dir, "public-clouds.yaml", "clouds: {aws-gov: {type: ec2, regions: {us-gov-east-1: }}}")
	write(t, dir, "clouds.yaml", `clouds:
  stratus:
    type: openstack
    endpoint: https://127.0.0.1:1/v3
    ca-certificates: [PEM]
    skip-tls-verify: true
    regions: {west: {}, south: {endpoint: "https://127.0.0.1:2/v3"}}
`)
	store := openStore(t, dir)
	keys := map[string]string{"auth-type": "access-key", "access-key": "AKIA", "secret-key": "CANARY"}
	for name, want := range map[string]Credential{
		"stratus/ci": {
			Type: "openstack", Endpoint: "https://127.0.0.1:1/v3", DefaultRegion: "south", CACerts: []string{"PEM"}, Insecure: true,
			Regions: []Region{{"west", "https://127.0.0.1:1/v3"}, {"south", "https://127.0.0.1:2/v3"}},
			Attributes: map[string]string{"auth-type": "userpass", "username": "ci", "password": "0123", "tenant-name": "qa", "tenant-id": "5e52",
				"domain-name": "d", "user-domain-name": "u", "project-domain-name": "p"},
		},
		"aws/qa":     {Type: "ec2", DefaultRegion: "us-east-1", Attributes: keys},
		"aws-gov/qa": {Type: "ec2", DefaultRegion: "us-gov-east-1", Regions: []Region{{Name: "us-gov-east-1"}}, Attributes: keys},
	} {
		got, err := store.Credential(name, builtIn)
		must(t, err)
		same(t, got, want)
	}
	for name, want := range map[string]string{
		"stratus": "CLOUD/NAME", "stratus/default-region": "it has ci, half, odd", "stratus/odd": "line 7",
		"nowhere/qa": "add-cloud", "gce/qa": "it has none",
	} {
		_, err := store.Credential(name, builtIn)
		fails(t, err, want)
	}
}

func TestDamagedStoreKeepsItsSecrets(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "controllers.yaml", sample(t, "store/controllers.yaml"))
	store := openStore(t, dir)
	for _, value := range []string{"CANARY", "*CANARY", "!!int CANARY", "{CANARY: 1, CANARY: 2}", `"CANARY`} {
		write(t, dir, "credentials.yaml", "credentials:\n  aws: "+value)
		write(t, dir, "accounts.yaml", "controllers:\n  lab: "+value)
		_, err := store.Credential("aws/qa", builtIn)
		fails(t, err, "credentials.yaml")
		_, err = store.Controller("lab", Options{})
		fails(t, err, "accounts.yaml")
	}
}

func FuzzCredential(f *testing.F) {
	f.Add(storedCredentials)
	f.Add("credentials: {aws: *CANARY}")
	store := &Store{dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		write(t, store.dir, "credentials.yaml", text)
		c, err := store.Credential("aws/qa", builtIn)
		same(t, err == nil, c.Type != "")
		// A credential's name is not a secret, and is listed.
		if err != nil && !strings.Contains(err.Error(), "has no credential") {
			fails(t, err, "")
		}
	})
}
