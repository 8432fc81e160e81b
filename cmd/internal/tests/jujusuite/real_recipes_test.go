//go:build juju

package jujusuite

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
)

// framework makes a model as each recipe tells its framework to, gives it a machine, and ends as $END says.
const framework = `set -eu
name=test-$CI_RUN config=resource-tags=ci-run=$CI_RUN
case ${1:-} in
  --juju-model) name=$2-test config=test-mode=true ;;
  --keep-all-models) name=$(sed -n 's/^model_name: \(.*\)$UUID/\11/p' ~/.zaza.yaml) config=test-mode=true ;;
  --model-config=*) config=${1#*=} ;;
esac
juju add-model "$name" openstack-lab --no-switch --config "$config"
juju model-config -m "$name" "resource-tags=$(juju model-config -m "$name" resource-tags | sed -n 's/^ci-run: /ci-run=/p') lab-guest=none"
juju show-model "$name" | sed -n 's/^  model-uuid: //p' >~/uuid
juju add-machine -m "$name"
until juju machines -m "$name" --format json | grep -Eq '"instance-id":"[0-9a-f-]{36}"'; do sleep 2; done
case $END in
  destroy) juju destroy-model "$name" --no-prompt --destroy-storage --force --no-wait ;;
  fail) exit 7 ;;
  cancel) kill -TERM $PPID ;;
esac`

// runRecipe runs a recipe's shell form in home, with these scripts first on PATH. It returns the exit code.
func runRecipe(t *testing.T, recipe, home string, env []string, scripts map[string]string) int {
	for name, script := range scripts {
		check.Must(t, os.Chmod(write(t, home, name, "#!/bin/bash\n"+script+"\n"), 0o700))
	}
	path, err := filepath.Abs("../../../../docs/recipes/" + recipe + ".sh")
	check.Must(t, err)
	command := exec.CommandContext(t.Context(), "bash", "-c", `PATH=$HOME:$PATH exec bash "$0" tests`, path)
	command.Dir, command.Env = home, env
	out, _ := command.CombinedOutput() // the exit code tells
	t.Logf("%s", out)
	return command.ProcessState.ExitCode()
}

func TestRecipesOnRealJuju(t *testing.T) {
	l := openLab(t)
	// Its run's id begins with that of a run below.
	bystander := &model{name: "jubilant-jubilant-leak2-test", owner: admin, apps: oneMachine}
	l.stage(t).deploy(bystander)
	for _, c := range []struct {
		recipe, end string
		code        int
	}{
		{"teardown", "destroy", 0}, {"teardown", "leak", 2}, {"teardown", "cancel", 143},
		{"jubilant", "destroy", 0}, {"jubilant", "leak", 2},
		{"pytest-operator", "leak", 2}, {"pytest-operator", "fail", 7},
		{"zaza", "leak", 0},
	} {
		run := c.recipe + "-" + c.end
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			s := l.stage(t)
			w := newWorld(t, s, run, false)
			defer w.watch(bystander)()
			write(t, w.store, "credentials.yaml", check.Read(t, l.stores[admin], "credentials.yaml"))
			env := append(s.command(t.Context(), w.store, "bash").Env, "CI_RUN="+run, "END="+c.end, "DESTROY_TIMEOUT=10s")
			scripts := map[string]string{"tests": framework, "functest-run-suite": framework, "reaper": "exec " + cloud.Command(l.binary) + ` "$@"`}
			if code := runRecipe(t, c.recipe, s.home, env, scripts); code != c.code {
				t.Errorf("exit %d, want %d", code, c.code)
			}
			m := &model{name: run, uuid: strings.TrimSpace(check.Read(t, s.home, "uuid"))}
			w.wantCloudClear(m)
			for name, uuid := range w.controller.listed(t, w.dial) {
				if uuid == m.uuid {
					t.Errorf("Juju still has %s", name)
				}
			}
		})
	}
}

// The recipe's bootstrap goes through the lab's script, which adds what the lab needs.
func TestControllerPerRunOnRealJuju(t *testing.T) {
	home := t.TempDir()
	script, err := filepath.Abs(labScript)
	check.Must(t, err)
	own := []string{"env", "LAB_JUJU_NAME=ci-recipe", "LAB_JUJU_PORT=17171", script}
	t.Cleanup(func() { output(t, "", append(own, "reset")...) })
	binary := filepath.Join(t.TempDir(), "reaper")
	output(t, "", "go", "build", "-o", binary, "../../../reaper")
	lab := cloud.Command(own...)
	enter := `exports=$(` + lab + ` env) || exit; eval "$exports"; exec `
	env := slices.DeleteFunc(slices.Clone(labEnv), func(entry string) bool {
		return !strings.HasPrefix(entry, "LAB_") && !slices.Contains([]string{"PATH", "TMPDIR", "JUJU_BIN", "MONGO_BIN"}, strings.Split(entry, "=")[0])
	})
	code := runRecipe(t, "controller-per-run", home, append(env, "HOME="+home, "CI_RUN=recipe", "END=fail"), map[string]string{
		"juju":   `[[ $1 != bootstrap ]] || exec ` + lab + ` up "${@:4}"` + "\n" + enter + `juju "$@"`,
		"reaper": enter + cloud.Command(binary) + ` "$@"`,
		"tests":  framework,
	})
	if code != 7 {
		t.Errorf("exit %d, want the tests' 7", code)
	}
	for _, r := range cloudtest.OpenStackProject(t, output(t, "", append(own, "env")...)).Resources() {
		if r.Kind == cloud.Instance || strings.HasPrefix(r.Name, "juju-") {
			t.Errorf("%s (%s) is still there", r.Ref(), r.Name)
		}
	}
	if known := output(t, "", append(own, "client", "controllers", "--format=json")...); strings.Contains(known, "ci-recipe") {
		t.Errorf("the client still has the controller: %s", known)
	}
}
