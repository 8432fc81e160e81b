package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// blockLines returns the lines of a page's code blocks in one language.
func blockLines(t *testing.T, page, language string) []string {
	var lines []string
	for _, block := range fencedBlock.FindAllStringSubmatch(read(t, repository, page), -1) {
		if block[1] == language {
			lines = append(lines, strings.Split(strings.TrimSpace(block[2]), "\n")...)
		}
	}
	return lines
}

// example is what a command of the manual should do.
type example struct {
	scene func(*runner) []string
	code  int
	says  string
	// tearsDown means that what the scene added goes. gone is what else does.
	tearsDown bool
	gone      []string
}

var examples = map[string]example{
	"reaper demo":                       {says: "confirmed gone"},
	"reaper plan":                       {says: "orphan"},
	"reaper plan --check":               {code: 2},
	"reaper plan shop":                  {says: "Plan: delete"},
	"reaper kill shop --wait":           {gone: []string{"shop"}},
	"reaper status":                     {says: "shop"},
	"reaper status --check":             {code: 2},
	"reaper sweep --yes --wait":         {gone: []string{"orphan"}},
	"reaper sweep --yes --wait --quiet": {gone: []string{"orphan"}},
	"reaper doctor --target all":        {scene: withTargets, says: "Every check passed"},
	"reaper plan --target all":          {scene: withTargets, says: "zaza-expired"},

	"reaper status shop":                      {says: "MACHINE"},
	"reaper plan shop --format json":          {says: `"evidence": "tag"`},
	"reaper plan shop --protect '*-volume-0'": {says: "Plan: delete 3 resources"},
	"reaper kill 'test-*' --wait":             {scene: modelsOfTwoOwners, gone: []string{"test-mine"}},
	"reaper kill '*/test-*' --wait":           {scene: modelsOfTwoOwners, tearsDown: true},
	"reaper kill blog --wait":                 {scene: modelWithKeptVolume, code: 4, says: "Juju is not told", gone: []string{"blog"}},

	"reaper doctor":        {says: "complete list of models"},
	"reaper status -c all": {says: "shop"},
	"reaper why shop":      {says: "a kill would delete it, and the next sweep would keep it"},

	"reaper kill 'jubilant-*' --older-than 1d --protect jubilant-demo --wait": {scene: modelsWithADemo, says: "Skipped", gone: []string{"jubilant-5e1f"}},

	"reaper plan shop --save plan.json && reaper kill --plan plan.json --yes --wait": {gone: []string{"shop"}},

	"reaper keep shop --for 7d --reason 'demo on Monday'": {says: "shop: held until"},
	"reaper status --by owner":                            {says: "OWNER"},
	"reaper history --since 7d":                           {says: "Nothing is on record"},
	"reaper plan --sweep shop --include ghosts":           {says: "Nothing to delete"},
	"reaper sweep shop --include ghosts --yes":            {says: "Nothing to delete"},

	`reaper plan --tag "ci-run=$CI_RUN" --check`:                   {scene: taggedModels, code: 2},
	`reaper wait --tag "ci-run=$CI_RUN" --timeout 10m`:             {scene: modelOnItsWayOut, tearsDown: true, says: "test-d2e8 confirmed gone"},
	`reaper kill --tag "ci-run=$CI_RUN" --yes --wait --timeout 4m`: {scene: taggedModels, tearsDown: true},

	`reaper kill "zaza-$CI_RUN-*" --missing-ok --yes --wait --timeout 4m`:                      {scene: zazaModels, tearsDown: true},
	`reaper kill -c "ci-$CI_RUN" --all-models --kill-controller --yes --wait --timeout 4m`:     {scene: ownController, tearsDown: true},
	`reaper kill --tag "ci-run=$CI_RUN" --no-juju --kill-controller --yes --wait --timeout 4m`: {scene: halfBootstrapped, tearsDown: true},
}

func withTargets(r *runner) []string {
	addFleet(r, "/home/.config/reaper", "/home/.config/openstack")
	return nil
}

func modelsOfTwoOwners(r *runner) []string {
	r.project.deploy(r.lab, "test-mine")
	theirs := r.project.leak(r.lab, "test-theirs")
	theirs.Owner = "bob"
	r.lab.AddModel(theirs)
	return []string{"test-mine", "test-theirs"}
}

func modelsWithADemo(r *runner) []string {
	r.project.deploy(r.lab, "jubilant-5e1f")
	r.project.deploy(r.lab, "jubilant-demo")
	return nil
}

// modelWithKeptVolume counts the volume as a bystander, so that it must outlast the rest.
func modelWithKeptVolume(r *runner) []string {
	p := r.project
	p.deploy(r.lab, "blog")
	last := len(p.owned["blog"]) - 1
	volume := p.owned["blog"][last]
	p.cloud.Update(volume, func(v *cloud.Resource) { v.Tags["reaper-keep"] = "true" })
	p.owned["blog"] = p.owned["blog"][:last]
	p.owned["kept volume"] = []cloud.Ref{volume}
	return nil
}

func TestCommandsOfThePages(t *testing.T) {
	shown := map[string]bool{}
	for _, page := range []string{"../README", "ci", "commands", "configuration", "matching", "safety", "sweep", "tutorial"} {
		for _, line := range blockLines(t, "docs/"+page+".md", "sh") {
			command, _, _ := strings.Cut(line, " #")
			if command = strings.TrimSpace(command); strings.HasPrefix(command, "reaper ") {
				shown[command] = true
			}
		}
	}
	for command := range examples {
		if !shown[command] {
			t.Errorf("no page shows %s", command)
		}
	}
	for command := range shown {
		t.Run(command, func(t *testing.T) {
			want, known := examples[command]
			if !known {
				t.Fatal("add what it should do to examples")
			}
			r := newRunner(t)
			r.env[atTerminal] = "true"
			if want.scene != nil {
				if added := want.scene(r); want.tearsDown {
					want.gone = added
				}
			}
			wantText(t, r.wantExit(want.code, command), want.says)
			r.project.wantGone(want.gone...)
		})
	}
}
