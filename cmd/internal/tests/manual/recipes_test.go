package manual

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

const (
	recipeFolder = repository + "/docs/recipes"
	// What the job's own tests do.
	testsPass    = "true"
	testsFail    = "exit 7"
	jobCancelled = "kill -TERM $PPID"
	// These pass only if the framework is told how to mark its models.
	testsWantPrefix = `case "$*" in *"--juju-model jubilant-` + thisRun + `") ;; *) exit 9 ;; esac`
	testsWantTag    = `for a; do case $a in --model-config=*) exec grep -qx "resource-tags: ci-run=` + thisRun + `" "${a#*=}" ;; esac; done; exit 9`
)

func (r *runner) runRecipe(file, tests string) int {
	r.program("/home/run-tests", tests)
	r.program("/usr/bin/functest-run-suite", tests)
	r.program("/usr/bin/pytest", tests)
	r.env["DESTROY_TIMEOUT"] = "1s"
	path := filepath.Join(recipeFolder, file)
	if filepath.Ext(file) == ".yaml" {
		return r.runWorkflow(path, nil)
	}
	r.write("/home/recipe", read(r.t, path))
	code, _ := r.shell("bash recipe ./run-tests")
	return code
}

type recipeCase struct {
	name  string
	scene func(*runner) []string
	tests string
	code  int
}

var recipeCases = map[string][]recipeCase{
	"teardown": {
		{"no leak", noModels, testsPass, 0},
		{"a leak fails the job", taggedModels, testsPass, 2},
		{"tests fail", taggedModels, testsFail, 7},
		{"cancelled", taggedModels, jobCancelled, 143},
	},
	"controller-per-run": {
		{"tests pass", ownController, testsPass, 0},
		{"tests fail", ownController, testsFail, 7},
		{"cancelled", ownController, jobCancelled, 143},
		{"the controller dies", deadController, testsFail, 7},
	},
	"jubilant": {
		{"no leak", noModels, testsWantPrefix, 0},
		{"a leak fails the job", jubilantModels, testsPass, 2},
		{"tests fail", jubilantModels, testsFail, 7},
		{"cancelled", jubilantModels, jobCancelled, 143},
	},
	"pytest-operator": {
		{"no leak", noModels, testsWantTag, 0},
		{"a leak fails the job", taggedModels, testsPass, 2},
		{"tests fail", taggedModels, testsFail, 7},
		{"cancelled", taggedModels, jobCancelled, 143},
	},
	"zaza": {
		{"tests pass", zazaModels, testsPass, 0},
		{"tests fail before adding a model", noModels, testsFail, 7},
		{"cancelled", zazaModels, jobCancelled, 143},
	},
}

func TestRecipesRemoveOnlyTheirOwnRun(t *testing.T) {
	files, err := os.ReadDir(recipeFolder)
	must(t, err)
	for _, file := range files {
		recipe, extension, _ := strings.Cut(file.Name(), ".")
		if recipeCases[recipe] == nil {
			t.Errorf("%s has no test", file.Name())
		}
		for _, c := range recipeCases[recipe] {
			if c.tests == jobCancelled && extension == "yaml" {
				continue // to the steps that follow, a cancelled step is a failed one
			}
			t.Run(file.Name()+"/"+c.name, func(t *testing.T) {
				r := newRunner(t)
				added := c.scene(r)
				r.write("/home/.zaza.yaml", "model_name: earlier\nregion: east")
				if code := r.runRecipe(file.Name(), c.tests); code != c.code {
					t.Errorf("exit %d, want %d", code, c.code)
				}
				r.project.wantGone(added...)
				if slices.ContainsFunc(r.lab.Models(), func(m jujusim.Model) bool { return slices.Contains(added, m.Name) }) {
					t.Error("Juju still has a model of the run")
				}
				if got := read(t, r.path("/home/.zaza.yaml")); recipe == "zaza" && got != "region: east\nmodel_name: zaza-"+thisRun+"-$UUID\n" {
					t.Errorf("zaza's settings are:\n%s", got)
				}
			})
		}
	}
}

func TestFailedTeardownFailsTheJob(t *testing.T) {
	for _, file := range []string{"controller-per-run.sh", "controller-per-run.yaml", "zaza.sh", "zaza.yaml"} {
		t.Run(file, func(t *testing.T) {
			r := newRunner(t)
			ownController(r)
			zazaModels(r)
			r.env["REAPER_ACCOUNT"] = newProject(t, 2).cloud.Account()
			if code := r.runRecipe(file, testsPass); code != 3 {
				t.Errorf("exit %d, want the refusal's 3", code)
			}
			r.project.wantGone()
			if told, _ := os.ReadFile(r.path("/home/juju.log")); strings.Contains(string(told), "unregister") {
				t.Error("the client forgot a controller that still runs")
			}
		})
	}
}
