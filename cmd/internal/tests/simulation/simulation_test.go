// The collector and post-quantum key exchange would take a third of the time.
//
//go:debug tlsmlkem=0

package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	defaultSeeds = 136
	gcPercent    = 800
)

var (
	firstSeed  = flag.Uint64("first", 0, "the first seed")
	seedCount  = flag.Uint64("seeds", defaultSeeds, "how many seeds to run")
	transcript = flag.Bool("transcript", false, "print the scene, requests and output of a seed that fails")
)

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	covered, busyCovered := coverage{}, coverage{}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		runSeed(t, seed, full, covered)
		if seed%scenesPerBusyRun == 0 {
			t.Run(strconv.FormatUint(seed, 10)+"-busy", func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { playBusy(generate(t, seed, busy, busyCovered)) })
			})
		}
	}
	t.Log(covered, "\nIn busy runs:", busyCovered)
	if *seedCount < defaultSeeds {
		return
	}
	for _, category := range requiredCategories() {
		if covered[category] == 0 {
			t.Errorf("no seed covered %q", category)
		}
	}
	busyCovered.wantHindsight(t)
}

// TestSeedsThatFoundFaults holds only while the generator draws the same scenes.
func TestSeedsThatFoundFaults(t *testing.T) {
	for _, seed := range []uint64{
		765,  // the root disk of a duplicate, after its instance
		847,  // a root disk taken for storage by the rerun
		978,  // an address, all that a sweep left of its model
		1139, // an error of a sweep's first plan, lost in its second
		1810, // an unrecorded instance that is still shutting down
		2540, // a deleted disk that a lagging read shows as new
		2764, // a saved plan's stuck model, gone by the rerun
		3348, // nameless leftovers that the command names by UUID
		4391, // a volume that waited in one pass, and changes hands before the next
		7763, // the groups of a kept instance, while ports cannot be listed
	} {
		runSeed(t, seed, untwisted, coverage{})
	}
	for _, seed := range []uint64{
		600, 3052, // a port that has gone, listed without its address
		679, 1073, // an expired model on LXD, of which only volumes with no date are left
		27395, // a balancer that another run has just deleted
		31715, // a disk that is rescued between the listing of its instance and its own
		15775, // a group held by the interface of a balancer that has gone
	} {
		runSeed(t, seed, full, coverage{})
	}
}

func runSeed(t *testing.T, seed uint64, how mode, covered coverage) {
	t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { simulate(generate(t, seed, how, covered)) })
	})
}

func simulate(w *world) {
	defer w.explainFailure()
	if w.refusesSloppyProtection() {
		return
	}
	w.checkLessNeverDeletesMore()
	w.askWhy()
	if w.command.saved {
		w.savePlan()
	}

	w.judge(w.runFirst()...)
	if w.failed {
		return
	}
	w.pause()

	rerun := w.run(w.command.line(patient), patient, trouble{})
	w.judge(rerun)
	w.checkConverged(rerun)
	w.checkFilesForSecrets()
	w.countChanges()
}

func (w *world) explainFailure() {
	if !w.failed {
		return
	}
	for _, r := range w.runs {
		w.t.Logf("reaper %s: exit %d after %s, with %s", strings.Join(r.args, " "), r.code, r.took.Round(time.Millisecond), r.trouble)
	}
	w.t.Logf("twists: %s", strings.Join(w.twisted, ", "))
	w.t.Logf("to repeat: go test ./cmd/internal/tests/simulation -run %s -first %d -seeds 1 -transcript", w.t.Name(), w.seed)
	if *transcript {
		w.t.Log(w.transcript())
	}
}

func (w *world) transcript() string {
	var text strings.Builder
	fmt.Fprintf(&text, "cloud: %+v\ncontroller: %+v\n", w.cloudOptions, w.jujuOptions)
	for _, m := range w.models {
		fmt.Fprintf(&text, "model %s %s: %s, doomed %t, lingers %t\n", m.uuid, m.name, m.standing, m.doomed, m.lingers)
	}
	for _, th := range w.things {
		fmt.Fprintf(&text, "%s: %s\n", th, th.fate)
	}
	for _, c := range w.claims {
		fmt.Fprintln(&text, c)
	}
	for _, call := range w.cloud.Calls() {
		fmt.Fprintf(&text, "%s %s %v: %d %s %s\n", call.Time.Format("04:05.000"), call.Action, call.IDs, call.Status, call.Code, faultNames[call.Fault])
	}
	if w.juju != nil {
		for _, call := range w.juju.Calls() {
			fmt.Fprintf(&text, "%s.%s %s: answered %t %s\n", call.Facade, call.Method, call.Model, call.Response != nil, call.Error)
		}
	}
	for _, path := range journals() {
		data, err := os.ReadFile(path)
		w.must(err)
		fmt.Fprintf(&text, "--- journal\n%s", data)
	}
	for _, r := range w.runs {
		fmt.Fprintf(&text, "--- %s\n%s%s", r.args[0], r.stderr, r.stdout)
	}
	return text.String()
}

// coverage counts what the seeds did, by "topic: case".
type coverage map[string]int

func (w *world) cover(topic, instance string) { w.covered[topic+": "+instance]++ }

func (c coverage) String() string {
	var text strings.Builder
	last := ""
	for _, category := range slices.Sorted(maps.Keys(c)) {
		topic, instance, _ := strings.Cut(category, ": ")
		separator := ","
		if topic != last {
			separator, last = "\n"+topic+":", topic
		}
		fmt.Fprintf(&text, "%s %s %d", separator, instance, c[category])
	}
	return text.String()
}

func requiredCategories() []string {
	var kinds []string
	for _, kind := range cloud.MachineKinds() {
		kinds = append(kinds, string(kind))
	}
	// What a deed finds depends on the order of requests, so the rare ones need more seeds.
	deeds := []string{"protected", "released", "given to another model", "rescued", "made as a kept volume"}
	if *seedCount >= 1000 {
		deeds = deedNames()
	}
	var categories []string
	for topic, instances := range map[string][]string{
		"cloud":            {"openstack", "ec2", "lxd", "admin", "several regions"},
		"controller":       append([]string{"none", "ordinary account"}, jujuVersions...),
		"command":          {"kill", "sweep", "sweep --ttl", "saved plan"},
		"first exit":       {"0", "1", "3", "4", "130", "crash"},
		"rerun exit":       {"0", "1", "3", "4"},
		"journal":          {"torn"},
		"cloud fault":      slices.Collect(maps.Values(faultNames)),
		"controller fault": slices.Collect(maps.Keys(controllerFaults)),
		"deleted":          kinds,
		"changed":          {"retagged", "unlocked", "rule-revoked", "detached", "stopped"},
		"juju":             {"launch", "teardown", "record removed"},
		"meanwhile":        {"model grows", "model is born", "third party removes", "freed resource is taken"},
		"deed":             deeds,
		"claim":            {"binding by its age", "binding by a read", "too late"},
		"twist": {
			"skewed clock", "long Retry-After", "prompt", "two at once", "edited plan", "service missing", "sloppy protection",
			"port named by its user", "copied tags", "copy of an instance", "tag with two values", "plan with a failed read", "plan with a selector",
			"second controller", "restored volume", "why",
		},
	} {
		for _, instance := range instances {
			categories = append(categories, topic+": "+instance)
		}
	}
	return categories
}
