package manual

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

type step struct {
	If, Run, Uses string
	Env, With     map[string]string
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// expand fills in the expressions that are a plain name.
func (r *runner) expand(text string, inputs map[string]string) string {
	id, attempt, _ := strings.Cut(thisRun, "-")
	contexts := map[string]map[string]string{"github": {"run_id": id, "run_attempt": attempt}, "env": r.env, "inputs": inputs}
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		context, name, _ := strings.Cut(expression.FindStringSubmatch(match)[1], ".")
		value, known := contexts[context][name]
		if !known {
			r.t.Errorf("%s has no value", match)
		}
		return value
	})
}

// runWorkflow runs the steps as GitHub would, and returns the first failure's exit code.
func (r *runner) runWorkflow(path string, inputs map[string]string) (failure int) {
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []step
		}
	}
	must(r.t, yaml.Unmarshal([]byte(read(r.t, path)), &workflow))
	delete(r.env, "CI_RUN")
	r.export(map[string]string{"GITHUB_STEP_SUMMARY": r.path("/summary.md"), "RUNNER_TEMP": r.root})
	for _, job := range workflow.Jobs {
		for name, value := range job.Env {
			r.env[name] = r.expand(value, inputs)
		}
		for _, s := range job.Steps {
			code := 0
			switch {
			case failure != 0 && s.If != "always()":
			case s.Run != "":
				code, _ = r.shell(s.Run)
			case strings.HasPrefix(s.Uses, "./"):
				for name, value := range s.With {
					s.With[name] = r.expand(value, inputs)
				}
				code, _ = r.runAction(s.Uses, s.With)
			}
			failure = cmp.Or(failure, code)
		}
	}
	return failure
}

// runAction runs a composite action of one step, and returns its exit code and log.
func (r *runner) runAction(uses string, with map[string]string) (int, string) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps [1]step }
	}
	folder, err := filepath.Abs(filepath.Join(repository, uses))
	must(r.t, err)
	must(r.t, yaml.Unmarshal([]byte(read(r.t, folder, "action.yml")), &action))
	inputs := map[string]string{}
	for name, input := range action.Inputs {
		inputs[name] = cmp.Or(with[name], input.Default)
	}
	r.export(map[string]string{"GITHUB_STEP_SUMMARY": r.path("/summary.md"), "GITHUB_ACTION_PATH": folder})
	s := action.Runs.Steps[0]
	for name, value := range s.Env {
		r.env[name] = r.expand(value, inputs)
	}
	return r.shell(r.expand(s.Run, inputs))
}
