package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// everyOutput runs each command in each format, and returns all that they printed or stored.
func (w *world) everyOutput(target string) map[string]string {
	dir := w.t.TempDir()
	outputs := map[string]string{}
	for _, command := range [][]string{
		{"doctor"}, {"status"}, {"status", target}, {"plan", "--save", filepath.Join(dir, "sweep.json")},
		{"plan", target, "--save", filepath.Join(dir, "kill.json")}, {"wait", target, "--timeout", "5s"},
		{"sweep", "--yes", "--metrics-file", filepath.Join(dir, "reaper.prom")}, {"kill", target, "--yes", "--wait", "--timeout", "1m"},
	} {
		for _, format := range []string{"tabular", "json", "yaml", "markdown"} {
			args := slices.Concat(command, []string{"--format", format, "--debug"})
			if command[0] != "doctor" {
				args = append(args, "-v")
			}
			r := w.exec(w.t.Context(), args...)
			if strings.Contains(r.stderr, "--help") {
				w.t.Fatalf("%v: %s", command, r.stderr)
			}
			outputs[strings.Join(command, " ")+" as "+format] = r.stdout + r.stderr
		}
	}
	for _, root := range []string{dir, os.Getenv("XDG_STATE_HOME")} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				outputs[path] = w.read(path)
			}
			return nil
		})
	}
	return outputs
}

func TestSecretsReachNoOutputAndNoFile(t *testing.T) {
	for name, fault := range map[string]sim.Fault{"working": sim.NoFault, "denied": sim.Forbidden, "failing": sim.ServerError, "expired": sim.ExpireToken} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, sim.Options{Password: "canary-password", Token: "canary-token"}, func(w *world) {
				w.controller(jujusim.Options{Password: "canary-juju"}).AddModel(w.model("shop").deploy(1).record)
				w.model("gone").deploy(1)
				w.sim.Intercept(func(call sim.Call) sim.Fault {
					if call.Changing {
						return fault
					}
					return sim.NoFault
				})
				outputs := w.everyOutput("shop")
				for where, text := range outputs {
					if strings.Contains(text, "canary") {
						w.t.Errorf("a secret is in %s:\n%s", where, text)
					}
				}
				if len(w.journals()) == 0 {
					w.t.Error("nothing was journalled, so little was checked")
				}
			})
		})
	}
}

func TestHostileNamesStayInert(t *testing.T) {
	const hostile = "x\x1b[2J\u009b1m\u202e\nFORGED | `id` $(id) '; id <b>"
	onBothClouds(t, sim.Options{}, func(w *world) {
		shop := w.model("shop")
		group := shop.group("")
		instance := shop.machine(0, named(hostile), tag("juju-machine-id", hostile+"-machine-0"), tag("reaper-keep", hostile))
		shop.volume(0, named(hostile), link(cloud.AttachedTo, instance))
		shop.volume(1, named(hostile))
		w.add(cloud.Port, hostile, link(cloud.MemberOf, shop.group("-5")), func(r *cloud.Resource) { r.Description = hostile })
		w.add(cloud.SecurityGroup, hostile, link(cloud.RuleNames, group))
		w.model("foreign").instance(0, tag("juju-controller-uuid", hostile))
		shop.record.Machines[0].Units = []string{hostile}
		w.controller(lab).AddModel(shop.record)

		seen := false
		for where, text := range w.everyOutput("shop") {
			seen = seen || strings.Contains(text, "FORGED")
			active := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) })
			if active >= 0 || strings.Contains(text, "\nFORGED") {
				w.t.Errorf("%s is not inert near %q", where, text[max(active-30, 0):min(active+30, len(text))])
			}
		}
		if !seen {
			w.t.Error("the hostile name was never shown, so nothing was checked")
		}
	})
}
