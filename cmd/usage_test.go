package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestMistakesEndBeforeAnyCall(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putFile(t, "damaged.json", "{")
	putFile(t, "crowded.json", `{"format":1,"resources":[`+strings.Repeat("{},", 600_000)+"{}]}")
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{"kil shop", 1, `unknown command "kil": did you mean "kill"?`},
		{"destroy-model shop", 1, `did you mean "kill"?`},
		{"kill shop --timout 1m -y", 1, `did you mean "--timeout"?`},
		{"--debug status", 1, "--debug goes after the command"},
		{"kill shop --yes false", 1, "write --FLAG=false"},
		{"sweep -y", 1, "no Juju controller to ask"},
		{"plan --check", 1, "no Juju controller to ask"},
		{"status --check", 1, "no Juju controller to ask"},
		{"kill -y", 1, "no model was given"},
		{"wait", 1, "no model was given"},
		{"sweep Shop -y", 1, "is not a model"},
		{"kill Shop! -y", 1, "is not a model"},
		{"kill shop --tag a=b -y", 1, "one way only"},
		{"kill --tag a=b --tag a=c -y", 1, "two values"},
		{"kill --all-models -y", 1, "--all-models needs -c"},
		{"kill shop --plan damaged.json -y", 1, "give no MODEL"},
		{"kill --plan damaged.json -y", 1, "damaged.json: "},
		{"kill --plan absent.json -y", 1, "cannot read the plan"},
		{"kill shop --protect= -y", 1, "--protect: the value is empty"},
		{"kill shop --ttl 1h -y", 1, "--ttl is not a flag of kill, but of plan, status, sweep"},
		{"kill --plan damaged.json --older-than 1h -y", 1, "give no MODEL"},
		{"kill lab:alice/k8s --include ghosts -y --region two", 1, ": reaper sweep lab:alice/k8s --region two --include ghosts --wait\n"},
		{"kill --tag a=b --include snapshots,Stuck -y", 1, "--include stuck has no part in a kill"},
		{"plan shop --include unrecorded", 1, ": reaper sweep shop --include unrecorded --wait\n"},
		{"plan shop --max-instances 1", 1, ": reaper sweep shop --max-instances 1 --wait\n"},
		{"kill --plan crowded.json -y", 1, "limit of 500000 objects"},
		{"plan shop --yes", 1, "--yes is not a flag of plan"},
		{"sweep --ttl 1h -y", 1, "needs both --account ID and --match GLOB"},
		{"kill lab:shop -y", 1, "no Juju client"},
		{"kill lab:shop --no-juju -y", 1, "says to ask none"},
		{"kill shop -c " + labUUID + " -y", 1, "no Juju client"},
		{"plan --juju-credential a/b", 1, "needs a Juju client"},
		{"plan shop --save absent/plan.json", 1, "cannot write absent/plan.json"},
		{"sweep -y --metrics-file .", 1, "not a regular file"},
		{"completion tcsh", 1, "name one shell"},
		{"kill shop -y --account a --account b", 3, "conflicting accounts"},
		{"kill shop", 3, "no terminal"},
		{"sweep", 3, "no terminal"},
	} {
		t.Run(c.line, func(t *testing.T) {
			got := s.run(t, c.line)
			got.expect(t, c.code, "", c.want)
			assertEqual(t, "", got.stdout)
			assertEqual(t, 0, len(s.Calls()))
		})
	}
}

func TestEmptyArgument(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	assertEqual(t, invocation{code: 1, stderr: "reaper: a model argument is empty: give a name, a glob or a UUID (is a variable unset?)\n" +
		"See 'reaper plan --help'.\n"}, invoke(t, s.host, "plan", ""))
}

func TestAllModelsIgnoresTheFilesController(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putConfig(t, "controller: "+labUUID)
	s.run(t, "kill --all-models -y").expect(t, 1, "", "on the command line")
	s.expectStanding(t, shopUUID, blogUUID)
}

func TestErrorsAreInert(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	got := invoke(t, s.host, "plan", "--config", "\x1b[2J")
	got.expect(t, 1, "", "?[2J")
}

func TestCloudIsInferredOnlyWhenAlone(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	s.run(t, "plan shop").expect(t, 0, "shop", "")
	t.Setenv("AWS_PROFILE", "qa")
	s.run(t, "plan shop").expect(t, 1, "", "choose with --cloud")
	s.run(t, "plan shop --cloud openstack").expect(t, 0, "shop", "")
}

func TestVersion(t *testing.T) {
	version, commit = "1.2.3", "0123456789abcdef"
	t.Cleanup(func() { version, commit = "", "" })
	got := invoke(t, Host{}, "version")
	got.expect(t, 0, "reaper version 1.2.3 (commit 0123456789ab, go", "")
	assertEqual(t, got, invoke(t, Host{}, "--version"))
}

func TestCompletesFromLocalFiles(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	putStore(t)
	putConfig(t, "targets: {ci: {region: a}, shared: {region: b}}")
	putFile(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "openstack", "clouds.yaml"), `clouds: {one: {}, "o$(x)": {}}`)
	for line, want := range map[string]string{
		"kill sh":                  "shop",
		"status -c l":              "lab",
		"sweep --target ci,s":      "ci,shared",
		"plan --os-cloud o":        "one",
		"plan --format j":          "json\njunit",
		"kill --format j":          "json",
		"sweep --include stuck,gh": "stuck,ghosts",
	} {
		assertEqual(t, want+"\n:4\n", s.run(t, "__complete "+line).stdout)
	}
	assertEqual(t, 0, len(s.Calls()))
}

// putStore writes a Juju client that knows controllers lab and old.
func putStore(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("JUJU_DATA", dir)
	uuids := strings.NewReplacer("LAB", labUUID, "OLD", oldUUID, "SHOP", shopUUID)
	for name, text := range map[string]string{
		"controllers": "current-controller: lab\ncontrollers:\n  lab: {uuid: LAB, api-endpoints: ['127.0.0.1:1']}\n  old: {uuid: OLD, api-endpoints: ['127.0.0.1:1']}",
		"accounts":    "controllers: {lab: {user: admin, password: x}, old: {user: admin, password: x}}",
		"models":      "controllers: {lab: {models: {admin/shop: {uuid: SHOP}}}}",
	} {
		putFile(t, filepath.Join(dir, name+".yaml"), uuids.Replace(text))
	}
}
