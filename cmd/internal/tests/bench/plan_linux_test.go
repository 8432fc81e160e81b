package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// goneModels is how many models the controller has forgotten.
const goneModels = 4

// BenchmarkPlan meters reaper alone: the cloud and the controller are served
// from this process, over loopback.
func BenchmarkPlan(b *testing.B) {
	path := binary(b)
	for _, name := range bothClouds {
		for _, size := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				stage := cloudtest.SimStage(b, sim.New(sim.Options{Cloud: name}))
				cloudtest.Isolate(b, stage.Env())
				models := scene{scenery: stage, cloud: name}.populate(size)
				serveController(b, name, models[goneModels:])
				b.Run("kill", func(b *testing.B) { meterPlan(b, models[goneModels:][:1], path, "plan", models[goneModels].name) })
				b.Run("sweep", func(b *testing.B) { meterPlan(b, models[:goneModels], path, "plan") })
			})
		}
	}
}

func serveController(b *testing.B, cloudName string, models []model) {
	region := map[string]string{"openstack": "RegionOne", "ec2": "us-east-1"}[cloudName]
	controller := jujusim.New(jujusim.Options{UUID: controllerUUID, Provider: cloudName, Region: region})
	b.Cleanup(controller.Close)
	for _, m := range models {
		controller.AddModel(m.record())
	}
	if _, err := controller.Listen(); err != nil {
		b.Fatal(err)
	}
	writeStore(b, controller)
}

func meterPlan(b *testing.B, doomed []model, command ...string) {
	var cpu, memory []float64
	for b.Loop() {
		stdout, seconds, peak := metered(b, append(command, "-c", "lab", "--format", "json")...)
		cpu, memory = append(cpu, seconds), append(memory, peak)
		wantPlanned(b, stdout, doomed)
	}
	b.ReportMetric(0, "ns/op") // it would count the simulator's time
	b.ReportMetric(median(cpu), "cpu-s")
	b.ReportMetric(median(memory), "peak-MiB")
}

// wantPlanned checks that a plan deletes these models' instances and no others.
func wantPlanned(b *testing.B, document []byte, doomed []model) {
	var doc plan.Document
	if err := json.Unmarshal(document, &doc); err != nil {
		b.Fatal(err)
	}
	var got, want []string
	for _, item := range doc.Resources {
		if item.Kind == cloud.Instance && item.Action == plan.Delete {
			got = append(got, item.ID)
		}
	}
	for _, m := range doomed {
		for _, machine := range m.machines {
			want = append(want, machine.instance)
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		b.Fatalf("the plan deletes %d instances, want exactly the %d of %d models", len(got), len(want), len(doomed))
	}
}
