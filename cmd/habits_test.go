package cmd

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
)

func TestHabitsThatDifferGetAPointerAndChangeNothing(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	for line, want := range map[string]string{
		"kill shop -y --destroy-storage":     "drop --force, --no-wait and --destroy-storage",
		"kill shop --force":                  "always forces",
		"kill shop -f":                       "always forces",
		"kill shop -y --no-wait":             "runs no hook",
		"kill shop --no-prompt":              "use --yes",
		"sweep --no-prompt":                  "use --yes",
		"kill -y --destroy-all-models":       "--all-models",
		"kill shop -y --keep-instance":       "use --protect",
		"status --output table":              "use --format",
		"wait shop --release-storage":        "--release-storage is not a flag of wait, but of kill",
		"doctor -m shop":                     "-m is not a flag of doctor, but of history, keep, kill",
		"kill -m shop blog -y":               "no argument beside it",
		"kill -m shop -m blog -y":            "-m takes one model",
		"kill -m shop --tag a=b -y":          "one way only",
		"kill -m shop --plan plan.json -y":   "give no MODEL",
		"sweep --model= -y --no-juju":        "a model argument is empty",
		"sweep -m --no-juju -y":              "is not a model",
		"kill shop -y --cloud serverstack":   "--os-cloud",
		"kill shop -y --cloud localhost":     "is not one of openstack, ec2, lxd",
		"kill shop -y --format oneline":      "is not one of tabular",
		"kill shop -y --release-storage=nay": "neither true nor false",
	} {
		t.Run(line, func(t *testing.T) {
			s.run(t, line).expect(t, 1, "", want)
			assertEqual(t, 0, len(s.Calls()))
		})
	}
}

func TestHabitsThatMeanTheSameAreAccepted(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	for habit, own := range map[string]string{
		"plan -m shop":                "plan shop",
		"status --model shop":         "status shop",
		"plan shop --format table":    "plan shop",
		"plan shop --release-storage": "plan shop --keep-storage",
		"plan shop --cloud aws":       "plan shop --cloud ec2",
	} {
		assertEqual(t, s.run(t, own), s.run(t, habit))
	}
}

func TestAcceptedHabitsStillNeedConsent(t *testing.T) {
	s := newTwoModels(t, sim.Options{})
	volume := cloud.Ref{Kind: cloud.Volume, ID: s.Add(fixture.Model{Name: "shop", UUID: shopUUID, Controller: labUUID}.Volume(0))}
	s.run(t, "kill -m shop --release-storage").expect(t, 3, "", "no terminal")
	s.expectStanding(t, shopUUID, blogUUID)

	s.run(t, "kill -m shop --release-storage --yes --wait").expect(t, 0, "", "")
	s.expectStanding(t, blogUUID)
	if r, exists := s.Get(volume); !exists || r.Tags["juju-model-uuid"] != "" {
		t.Errorf("the volume was not released: exists is %t, with tags %v", exists, r.Tags)
	}
}
