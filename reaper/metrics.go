package reaper

import (
	"bytes"
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

const (
	metricPrefix      = "reaper_sweep_"
	lastSuccessMetric = "last_success_timestamp_seconds"
	// defaultTarget labels a sweep that uses no target of the config file.
	defaultTarget = "default"
)

// WriteMetrics replaces a file for the node exporter's textfile collector with
// a sweep's figures. A target that failed keeps the time of its last success.
func WriteMetrics(path string, doc *plan.Document) error {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string) *prometheus.GaugeVec {
		vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: metricPrefix + name, Help: help}, []string{"target"})
		registry.MustRegister(vec)
		return vec
	}
	lastSuccess := gauge(lastSuccessMetric, "When a sweep last ended with exit code 0; 0 if none has.")
	lastRun := gauge("last_run_timestamp_seconds", "When the latest sweep ended.")
	exitCode := gauge("exit_code", "The exit code that the target alone would have given.")
	duration := gauge("duration_seconds", "How long the latest sweep took.")
	found := gauge("found_resources", "Resources that the latest sweep set out to delete.")
	deleted := gauge("deleted_resources", "Resources whose deletion the cloud accepted or confirmed.")
	left := gauge("left_resources", "Resources that should have gone and did not.")

	now := float64(time.Now().Unix())
	earlier := lastSuccesses(path)
	for _, target := range targetRuns(doc) {
		label := cmp.Or(strings.ToValidUTF8(target.Name, "?"), defaultTarget)
		lastSuccess.WithLabelValues(label).Set(earlier[label])
		if target.ExitCode == plan.ExitDone && !doc.Run.Interrupted {
			lastSuccess.WithLabelValues(label).Set(now)
		}
		lastRun.WithLabelValues(label).Set(now)
		exitCode.WithLabelValues(label).Set(float64(target.ExitCode))
		duration.WithLabelValues(label).Set(target.Seconds)
		count := func(counts func(plan.Item) bool) float64 {
			return float64(len(list.Filter(doc.Resources, func(i plan.Item) bool { return i.Target == target.Name && counts(i) })))
		}
		found.WithLabelValues(label).Set(count(func(i plan.Item) bool { return i.Action == plan.Delete }))
		deleted.WithLabelValues(label).Set(count(func(i plan.Item) bool { return i.Outcome == plan.Gone || i.Outcome == plan.Accepted }))
		left.WithLabelValues(label).Set(count(func(i plan.Item) bool { return i.Left }))
	}
	return prometheus.WriteToTextfile(path, registry)
}

// targetRuns returns how each target fared, also for a sweep that never began.
func targetRuns(doc *plan.Document) []plan.TargetRun {
	if doc.Run != nil {
		return doc.Run.Targets
	}
	var names []string
	for _, scope := range doc.Scopes {
		names = list.AppendNew(names, scope.Target)
	}
	for _, problem := range doc.Errors {
		names = list.AppendNew(names, problem.Target)
	}
	runs := make([]plan.TargetRun, len(names))
	for i, name := range names {
		runs[i] = plan.TargetRun{Name: name, ExitCode: max(doc.ExitCode(false), plan.ExitUnseen)}
	}
	return runs
}

// lastSuccesses reads an earlier metrics file. One that is missing or damaged
// tells of no success, which can only make an alert fire.
func lastSuccesses(path string) map[string]float64 {
	times := map[string]float64{}
	text, _ := os.ReadFile(path)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, _ := parser.TextToMetricFamilies(bytes.NewReader(text))
	for _, metric := range families[metricPrefix+lastSuccessMetric].GetMetric() {
		for _, label := range metric.GetLabel() {
			times[label.GetValue()] = metric.GetGauge().GetValue()
		}
	}
	return times
}
