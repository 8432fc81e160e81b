package manual

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/juju-reaper/reaper/cloud"
)

const deployFolder = repository + "/docs/deploy"

// addFleet gives the runner the sample config in place of its openrc. Its own
// project is the target "shared", and the result is the target "ci".
func addFleet(r *runner, configFolder, cloudsFolder string) *project {
	ci := newProject(r.t, 2)
	c := ci.controller("ci")
	r.register(c)
	ci.deploy(c, "zaza-expired")
	ci.deploy(c, "staging")
	ci.leak(c, "prod-db")

	config, clouds := read(r.t, deployFolder, "config.yaml"), "clouds:\n"
	for name, p := range map[string]*project{"shared": r.project, "ci": ci} {
		pin := regexp.MustCompile(`(os-cloud: ` + name + `\s+account: )\w+`)
		config = pin.ReplaceAllString(config, "${1}"+p.cloud.Account())
		clouds += fmt.Sprintf("  %s:\n    auth: {auth_url: %q, username: %q, password: %q, project_name: %q}\n",
			name, p.env["OS_AUTH_URL"], p.env["OS_USERNAME"], p.env["OS_PASSWORD"], p.env["OS_PROJECT_NAME"])
	}
	r.write(configFolder+"/config.yaml", config)
	r.write(cloudsFolder+"/clouds.yaml", clouds)
	maps.DeleteFunc(r.env, func(name, _ string) bool { return strings.HasPrefix(name, "OS_") })
	return ci
}

func TestSetupForASharedCloud(t *testing.T) {
	r := newRunner(t)
	addFleet(r, "/home/.config/reaper", "/home/.config/openstack")
	setup := strings.Join(blockLines(t, "docs/sweep.md", "yaml"), "\n")
	r.write("/home/.config/reaper/config.yaml", regexp.MustCompile(`account: \w+`).ReplaceAllString(setup, "account: "+r.project.cloud.Account()))
	wantText(t, r.wantExit(0, "reaper plan --ttl 1h --match shop"), "announce that it is due")
}

func TestCrontabLine(t *testing.T) {
	r := newRunner(t)
	ci := addFleet(r, "/home/.config/reaper", "/home/.config/openstack")
	const metrics = "/var/lib/prometheus/node-exporter/reaper.prom"
	r.write(metrics, "")
	const scheduleFields = 5
	command := r.rooted(strings.Join(strings.Fields(blockLines(t, "docs/sweep.md", "crontab")[0])[scheduleFields:], " "))

	wantText(t, r.wantExit(0, command), "confirmed gone")
	r.project.wantGone("orphan")
	ci.wantGone("zaza-expired")
	if mail := r.wantExit(0, command); mail != "" {
		t.Error("a sweep with nothing to do is not silent")
	}

	must(t, r.lab.SetDown(true))
	wantText(t, r.wantExit(1, command), "controller lab")
	written := read(t, r.path(metrics))
	wantText(t, written, `reaper_sweep_exit_code{target="shared"} 1`)
	wantText(t, written, `reaper_sweep_exit_code{target="ci"} 0`)

	if documented, actual := metricNames(read(t, repository, "docs/sweep.md")), metricNames(written); !slices.Equal(documented, actual) {
		t.Errorf("the page has the metrics %v, and the file %v", documented, actual)
	}
	for _, name := range metricNames(read(t, deployFolder, "reaper-alerts.yaml")) {
		wantText(t, written, name+"{")
	}
}

func metricNames(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`reaper_sweep_\w+`).FindAllString(text, -1))))
}

func TestSystemdService(t *testing.T) {
	r := newRunner(t)
	ci := addFleet(r, "/etc/reaper", "/home/.config/openstack")
	var command string
	for line := range strings.Lines(r.rooted(read(t, deployFolder, "reaper-sweep.service"))) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "ExecStart":
			command = value
		case "Environment":
			name, value, _ := strings.Cut(value, "=")
			r.env[name] = value
		}
	}
	r.wantExit(0, command)
	r.project.wantGone("orphan")
	ci.wantGone("zaza-expired")
	r.wantJournalIn("/var/lib/reaper")
}

func (m *machine) wantJournalIn(folder string) {
	m.t.Helper()
	if files, err := os.ReadDir(m.path(folder + "/journal")); len(files) == 0 {
		m.t.Errorf("%s has no journal: %v", folder, err)
	}
}

type container struct {
	Command []string
	Env     []struct{ Name, Value string }
}

type cronJob struct {
	Spec struct {
		JobTemplate struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers []container }
				}
			}
		} `yaml:"jobTemplate"`
	}
}

func TestCronJobSweepsItsTargetAlone(t *testing.T) {
	r := newRunner(t)
	ci := addFleet(r, "/etc/reaper", "/etc/reaper")
	for _, file := range []string{"controllers.yaml", "accounts.yaml"} {
		r.write("/etc/reaper/"+file, read(t, r.path(jujuData), file))
	}
	must(t, os.RemoveAll(filepath.Dir(r.path(jujuData))))

	_, manifest, _ := strings.Cut(r.rooted(read(t, deployFolder, "reaper-cronjob.yaml")), "\n---\n")
	var job cronJob
	must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "TARGET", "ci")), &job))
	for _, c := range job.Spec.JobTemplate.Spec.Template.Spec.Containers {
		for _, variable := range c.Env {
			r.env[variable.Name] = variable.Value
		}
		r.wantExit(0, cloud.Command(c.Command...))
	}
	ci.wantGone("zaza-expired")
	r.project.wantGone()
	r.wantJournalIn("/var/lib/reaper/reaper")
}
